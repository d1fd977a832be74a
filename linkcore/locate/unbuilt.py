"""The links that only the sources show: those of a project with no build, and those to drafts."""

import os
import re
from collections.abc import Iterator

from linkcore import urls
from linkcore.files import relative
from linkcore.generators.base import Generator
from linkcore.generators.link_syntax import Odds, Stands
from linkcore.generators.registry import placeholder_of
from linkcore.locate.layout import Layout
from linkcore.locate.typed import named_file
from linkcore.model import Place, Problem, Use, Verdict
from linkcore.source import format_of
from linkcore.source.files import SourceFile
from linkcore.source.occurrences import UNUSED
from linkcore.verdict.lookup import InternalCode


def web_links(source: SourceFile, generator: Generator) -> list[str]:
    """All that a reader of the source would take for links, each once."""
    links = []
    for occurrence in source.scan.occurrences:
        if occurrence.is_setting and generator.link_syntax.use_of(occurrence.keys).odds is Odds.NEVER:
            continue
        is_whole = source.text[occurrence.start : occurrence.start + 4].lower() == "http"
        if is_whole and _is_checkable(occurrence.link):
            links.append(occurrence.link)
    return list(dict.fromkeys(links))


def _is_checkable(link: str) -> bool:
    """A template's link is not known until it is built."""
    return bool(re.match(r"(?i)https?://.", link)) and not re.search(r"\{[{%]|\$\{", link)


def links_to_unpublished(layout: Layout) -> Iterator[Problem]:
    """Yields a problem, with its place, for each link from a published page to a source that has no URL."""
    project = layout.project
    drafts = set(map(os.path.normpath, project.unpublished[""]))
    names = {os.path.basename(draft) for draft in drafts}
    for path, source in _published_sources(layout):
        text = urls.decode(source.text)
        if not any(name in text for name in names):  # which spares most sources a scan
            continue
        page = layout.pages_by_source.get(path)
        for occurrence in source.scan.occurrences:
            link, placeholder = occurrence.link, placeholder_of(occurrence.link)
            if not placeholder or placeholder.stands is not Stands.FOR_PAGE or occurrence.used_at == UNUSED:
                continue
            draft = named_file(link, os.path.dirname(path), layout)
            target = urls.page_url(relative(draft or path, layout.content_dir), layout.site_url)
            if draft and draft in drafts and not layout.settings.ignores_link(link, target):
                reason = (
                    f"{relative(draft, project.root)} is not published, so the link leads to the home page"
                )
                verdict = Verdict("missing", reason, code=InternalCode.UNPUBLISHED)
                place = Place(source.name, source.line(occurrence.start), source.typed(occurrence))
                yield Problem(target, verdict, [Use(page, link)] if page else [], place=place)


def _published_sources(layout: Layout) -> Iterator[tuple[str, SourceFile]]:
    project, settings = layout.project, layout.settings
    for path in layout.pages_by_source if project.has_source_map else layout.content:
        page = layout.pages_by_source.get(path, "")
        if format_of(path) not in ("markdown", "rst") or not project.is_checked(page, path, settings):
            continue
        source = layout.files.get(path)
        if source and (page or not project.generator.is_draft(project, path, source.text)):
            yield path, source

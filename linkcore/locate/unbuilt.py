"""The links that only the sources show: those of a project with no build, and those to drafts."""

import os
import re
from collections.abc import Iterator

from linkcore import urls
from linkcore.errors import LinkguardError
from linkcore.files import relative
from linkcore.generators.base import Generator
from linkcore.generators.link_syntax import LinkLikelihood, PlaceholderKind
from linkcore.generators.registry import placeholder_of
from linkcore.locate.typed import named_file
from linkcore.model import Place, Problem, Use, Verdict
from linkcore.site.map import SiteMap
from linkcore.source import is_prose
from linkcore.source.files import SourceFile
from linkcore.source.occurrences import UNUSED
from linkcore.verdict.lookup import InternalCode


def _web_links(source: SourceFile, generator: Generator) -> list[str]:
    """Returns all that a reader of the source would take for links, each once."""
    links = []
    for occurrence in source.scan.occurrences:
        if (
            occurrence.is_setting
            and generator.link_syntax.use_of(occurrence.keys).likelihood is LinkLikelihood.NEVER
        ):
            continue
        is_whole = source.text[occurrence.start : occurrence.start + 4].lower() == "http"
        if is_whole and _is_checkable(occurrence.link):
            links.append(occurrence.link)
    return list(dict.fromkeys(links))


def _is_checkable(link: str) -> bool:
    """Whether a link is a whole web address. A template's link is not known until it is built."""
    return bool(re.match(r"(?i)https?://.", link)) and not re.search(r"\{[{%]|\$\{", link)


def links_to_unpublished(site: SiteMap) -> Iterator[Problem]:
    """Yields a problem, with its place, for each link from a published page to a source that has no URL."""
    project = site.project
    drafts = set(map(os.path.normpath, project.unpublished[""]))
    names = {os.path.basename(draft) for draft in drafts}
    for path, source in _published_sources(site):
        text = urls.decode(source.text)
        if not any(name in text for name in names):  # which spares most sources a scan
            continue
        page = site.pages_by_source.get(path)
        for occurrence in source.scan.occurrences:
            link, placeholder = occurrence.link, placeholder_of(occurrence.link)
            if (
                not placeholder
                or placeholder.kind is not PlaceholderKind.PAGE
                or occurrence.used_at == UNUSED
            ):
                continue
            draft = named_file(link, os.path.dirname(path), site)
            target = urls.page_url(relative(draft or path, site.sources.content_dir), site.url)
            if draft and draft in drafts and not site.settings.ignores_link(link, target):
                reason = (
                    f"{relative(draft, project.root)} is not published, so the link leads to the home page"
                )
                verdict = Verdict("missing", reason, code=InternalCode.UNPUBLISHED)
                place = Place(source.name, source.line(occurrence.start), source.typed(occurrence))
                yield Problem(target, verdict, [Use(page, link)] if page else [], place=place)


def _published_sources(site: SiteMap) -> Iterator[tuple[str, SourceFile]]:
    project, settings = site.project, site.settings
    for path in site.pages_by_source if project.has_source_map else site.sources.content:
        page = site.pages_by_source.get(path, "")
        if not is_prose(path) or not project.is_checked(page, path, settings):
            continue
        source = site.sources.get(path)
        if source and (page or not project.generator.is_draft(project, path, source)):
            yield path, source


def links_in_sources(site: SiteMap) -> dict[str, list[str]]:
    """Returns each content file, with its distinct absolute http(s) links."""
    project, settings = site.project, site.settings
    links = {}
    for path in filter(os.path.isfile, site.sources.unbuilt_sources()):
        name = relative(path, project.root)
        if settings.ignores_page(name) or not site.sources.may_read(path):
            continue
        source = site.sources.get(path)
        if source is None:
            why = site.sources.failures[path]
            raise LinkguardError(f"cannot read {name}: {why}; `ignore_pages` leaves a file out")
        links[source.name] = _web_links(source, project.generator)
    if not links:
        wanted = "*.md, *.rst, *.html or *.ipynb"
        if settings.content:
            wanted = f"`content` ({', '.join(settings.content)})"
        raise LinkguardError(f"no file in {project.content_dir or project.root} matches {wanted}")
    return links

"""Tells which broken internal links a change explains. A site may have had others for years."""

import os
import re
from functools import cache, cached_property

from linkcore import urls
from linkcore.excuses.since import Additions
from linkcore.extra_files.relative import path_of_target
from linkcore.files import relative
from linkcore.locate.locator import Locator
from linkcore.locate.typed import SourceLink, named_file
from linkcore.model import Finding
from linkcore.source import is_prose
from linkcore.source.files import SourceFile
from linkcore.source.names import page_slug, route, slug


class Blame:
    def __init__(self, additions: Additions, locator: Locator) -> None:
        self._additions, self._locator, self._site = additions, locator, locator.site
        self._before_and_after = cache(additions.before_and_after)

    def explains(self, finding: Finding) -> bool:
        """Whether the change typed or moved the link, or took away what it leads to."""
        links = self._locator.matches(finding)
        if self._additions.has(finding) or any(map(self._is_in_a_new_place, links)):
            return True
        if finding.kind == "anchor":
            return self._took_anchor(finding.target)
        return any(map(self._took_named_file, links)) or self._took_page(finding.target)

    def _is_in_a_new_place(self, link: SourceLink) -> bool:
        """Whether the link came from another file or folder, from which it led elsewhere."""
        change, text = self._additions.changes.get(link.source.path), link.occurrence.link
        if change is None or change.new not in self._additions.versions or urls.is_web(text):
            return False
        if os.path.dirname(change.old) != os.path.dirname(change.new):
            return not text.startswith(("/", "#"))
        old, new = self._additions.versions[change.new]
        return self._additions.is_certain and new.counts[text] > old.counts[text]

    def _took_anchor(self, target: str) -> bool:
        """Whether the page, or a file that it includes, has lost the heading, or code the documented name."""
        anchor = urls.decode(target.partition("#")[2])
        paths = {self._source_of(target), *(part.source.path for part in self._site.parts_of(target))}
        for path in filter(None, paths & self._additions.changes.keys()):
            old, new = self._before_and_after(path)
            if old and old.headings.may_give(anchor) and not (new and new.headings.may_give(anchor)):
                return True
        return "." in anchor and slug(anchor.rpartition(".")[2]) in self._lost_code_names

    def _took_named_file(self, link: SourceLink) -> bool:
        file = named_file(link.occurrence.link, link.folder, self._site)
        if file is None:
            return False
        if os.path.realpath(file) in self._vacated:
            return True
        source, project = self._site.sources.get(file), self._site.project
        if source is None:
            return False
        was_left_out = project.generator.is_draft(self._additions.old_project, file, source)
        return project.generator.is_draft(project, file, source) and not was_left_out

    def _took_page(self, target: str) -> bool:
        path = self._site.path_of(target)
        if path is None:
            return self._source_of(target) in self._vacated
        if self._has_new_urls or route(path) in self._vacated_routes:
            return True
        return page_slug(path) in self._lost_page_names

    def _source_of(self, target: str) -> str | None:
        if (path := path_of_target(urls.without_fragment(target))) is not None:
            return os.path.realpath(self._site.sources.readable_folder / path)
        source = self._site.source_of(target)
        return source and os.path.realpath(source)

    @cached_property
    def _vacated(self) -> set[str]:
        """The paths of the files that were deleted, moved or made drafts."""
        changes, versions = self._additions.changes.values(), self._additions.versions
        drafts = {path for path, (old, new) in versions.items() if old.source and not new.source}
        return drafts | {change.old for change in changes if change.status in "DR"}

    @cached_property
    def _vacated_routes(self) -> set[str]:
        content = os.path.realpath(self._site.sources.content_dir)
        return {route(relative(path, content)) for path in self._vacated}

    @cached_property
    def _lost_page_names(self) -> set[str]:
        """The slugs that pages' metadata and the config no longer name, such as a tag's or a redirect's."""
        config = os.path.realpath(self._site.project.config_file or "")
        lost: set[str] = set()
        for path in self._additions.changes:
            if is_prose(path) or path == config:
                old, new = map(_words if path == config else self._page_names, self._before_and_after(path))
                lost |= old - new
        return lost - {""}

    def _page_names(self, source: SourceFile | None) -> set[str]:
        """Returns the slugs in the URLs that a page's metadata makes: its own, and those of its listings."""
        if source is None:
            return set()
        generator = self._site.project.generator
        keys = (generator.link_syntax.url_key, generator.link_syntax.output_key)
        stated = [page_slug(url) for url in map(source.metadata.value, keys) if url]
        return {*(stated or (source.slugs if generator.is_post(source) else ())), *source.metadata.listings()}

    @cached_property
    def _lost_code_names(self) -> set[str]:
        modules = [
            self._before_and_after(path) for path in self._additions.changes if path.endswith((".py", ".pyi"))
        ]
        return {word for old, new in modules for word in _words(old) - _words(new)}

    @cached_property
    def _has_new_urls(self) -> bool:
        """Whether the config has changed in a setting that shapes pages' URLs."""
        project = self._site.project
        versions = self._additions.versions.get(os.path.realpath(project.config_file or ""))
        if not (versions and self._additions.is_certain):
            return False
        line = rf"(?m)^.*\b(?:{'|'.join(project.generator.url_settings)})\b.*"
        old, new = (re.findall(line, version.source.text if version.source else "") for version in versions)
        return old != new


def _words(source: SourceFile | None) -> set[str]:
    return set(map(slug, re.findall(r"[\w-]+", source.text))) if source else set()

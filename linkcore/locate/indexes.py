"""Looks a built link up in its page's own sources, in those that feed many pages, or in all."""

import os
import re
from functools import cached_property
from typing import NamedTuple

from linkcore import urls
from linkcore.locate.file_index import FileIndex, KeyIndex
from linkcore.locate.keys import BuiltLink
from linkcore.locate.layout import Layout, is_document
from linkcore.locate.readings import Surroundings
from linkcore.locate.typed import SourceLink
from linkcore.source import format_of
from linkcore.source.files import SourceFile

_MOST_SEARCHES = 50  # through the text of all sources; beyond these, scanning them all costs less
_THEME_FORMATS = ("html", "template", "yaml")


class PagePart(NamedTuple):
    """A stretch of a file that a page shows."""

    source: SourceFile
    offsets: range
    at: Surroundings


class Indexes:
    def __init__(self, layout: Layout) -> None:
        self.files = layout.files
        self.layout = layout
        self._parts: dict[str, list[PagePart]] = {}
        self._by_file: dict[SourceFile, FileIndex] = {}
        self._shared: dict[str, KeyIndex] = {}  # by the URL of the site's root
        self._content = KeyIndex(layout)
        self._searches = 0

    def parts(self, page: str) -> list[PagePart]:
        """A page's own source, then all that it includes; empty if it has none."""
        if page not in self._parts:
            self._parts[page] = self._find_parts(page)
        return self._parts[page]

    def _find_parts(self, page: str) -> list[PagePart]:
        layout = self.layout
        is_unbuilt = layout.project.site_dir is None and not urls.is_web(page)
        path = os.path.normpath(layout.project.root / page) if is_unbuilt else layout.source_of(page)
        if path is None or not (is_unbuilt or format_of(path)):
            return []
        source = self.files.get(path)
        if source is None:
            return []
        at = Surroundings(os.path.dirname(path), layout.root_url(page), layout.page_url(page), path)
        whole = PagePart(source, range(len(source.text)), at)
        return [whole] if is_unbuilt else self._with_includes(whole)

    def _with_includes(self, whole: PagePart) -> list[PagePart]:
        parts = [whole]
        seen = {(whole.source, whole.offsets)}
        for parent in parts:  # it grows as includes are found
            folder = whole.at.folder if parent is whole else os.path.dirname(parent.source.path)
            for include in parent.source.includes:
                child = self.files.included(include, parent.source, folder)
                if child is None or (child, offsets := child.part(include)) in seen:
                    continue
                seen.add((child, offsets))
                at = parent.at._replace(folder=os.path.dirname(child.path)) if include.rebased else parent.at
                parts.append(PagePart(child, offsets, at))
        return parts

    def in_file(self, source: SourceFile, built: BuiltLink, at: Surroundings) -> list[SourceLink]:
        if source not in self._by_file:
            self._by_file[source] = FileIndex(source, self.layout)
        return self._by_file[source].look_up(built, at)

    def in_page(self, page: str, built: BuiltLink) -> list[SourceLink]:
        links: list[SourceLink] = []
        for source, offsets, at in self.parts(page):
            links += (link for link in self.in_file(source, built, at) if link.occurrence.start in offsets)
        return links

    def in_shared(self, page: str, built: BuiltLink) -> list[SourceLink]:
        # Most themes' links are in none of the project's files, and then those need no scan.
        if not self._shared and not any(built.may_be_in(source.text) for source in self.shared_sources):
            return []
        roots = [self.layout.root_url(page)]
        if language := re.match(r"[a-z]{2}(?:[-_]\w{2,4})?/", page):  # a translation has a root of its own
            roots.append(roots[0] + language[0])
        for root in roots:
            if links := self._shared_index(root).look_up(built):
                return links
        return []

    def _shared_index(self, root_url: str) -> KeyIndex:
        if root_url not in self._shared:
            index = self._shared[root_url] = KeyIndex(self.layout)
            for source in self.shared_sources:
                index.add(source, source.all_occurrences, Surroundings(self.layout.content_dir, root_url))
        return self._shared[root_url]

    @cached_property
    def shared_sources(self) -> list[SourceFile]:
        layout = self.layout
        named = set(map(os.path.normpath, layout.project.shared_sources))
        paths = [path for path in layout.shared if path in named or format_of(path) in _THEME_FORMATS]
        if not layout.project.has_source_map:
            paths += filter(self._feeds_many_pages, layout.content)
        sources = [self.files.get(path) for path in paths if format_of(path) and not path.endswith(".svg")]
        sources += (self.files.get(path, "yaml") for path in layout.data_files)
        return list(dict.fromkeys(filter(None, sources)))

    def _feeds_many_pages(self, path: str) -> bool:
        if format_of(path) != "html":
            return format_of(path) in ("template", "yaml", "strings")
        source = self.files.get(path)
        is_template = source is not None and ("{{" in source.text or "{%" in source.text)
        return is_template and not self.layout.project.is_built_file(path)

    def in_content(self, built: BuiltLink) -> list[SourceLink]:
        self._searches += 1
        for source in list(self._unscanned):
            if self._searches > _MOST_SEARCHES or built.may_be_in(source.text):
                at = Surroundings(self._unscanned.pop(source), self.layout.site_url)
                self._content.add(source, source.all_occurrences, at)
        return self._content.look_up(built)

    @cached_property
    def _unscanned(self) -> dict[SourceFile, str]:
        """The content that is not yet in its index, and the folder of each file."""
        layout = self.layout
        paths = [*layout.pages_by_source, *layout.content]
        if layout.project.has_source_map:  # other HTML is a theme or an old build
            paths = [path for path in paths if path in layout.pages_by_source or format_of(path) != "html"]
        folders = {}
        for path in filter(is_document, paths):
            if source := self.files.get(path):
                folders[source] = os.path.dirname(path)
        return folders

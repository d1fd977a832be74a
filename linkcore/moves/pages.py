"""The site as it is now: each page's source, URL and sections."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache, cached_property

from linkcore import urls
from linkcore.extract import Document
from linkcore.extract.html import extract
from linkcore.files import is_under, relative
from linkcore.locate.layout import Layout
from linkcore.locate.typed import built_spellings, split_link
from linkcore.moves.likeness import phrases_of, share, telling_name, words_of
from linkcore.moves.outline import Outline, outline_of_html, tree_of
from linkcore.moves.past import PROSE
from linkcore.source import format_of
from linkcore.source.files import SourceFile, Unreadable, read_bytes
from linkcore.source.folders import walk
from linkcore.verdict.anchors import has_anchor

_TELLING_WORDS = 30
_LIKELY_PAGES = 5
_A_GOOD_PART = 0.3
_MOST_PARTS = 50


class Pages:
    """A page is a built file's path from the site's root; a file is a source's absolute path."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._site_dir = layout.project.site_dir
        self._outlines: dict[str, Outline] = {}
        self._documents: dict[str, Document] = {}
        self._phrases = cache(lambda page: phrases_of(self._text(page)))

    def is_built(self, page: str) -> bool:
        if self._site_dir is None or page in self.layout.project.leftovers:
            return False
        return os.path.isfile(self._site_dir / page)

    def page_at(self, url: str) -> str | None:
        path = self.layout.built_path(url)
        if path is None:
            return None
        return next(filter(self.is_built, self.spellings(path)), None)

    @staticmethod
    def spellings(path: str) -> tuple[str, ...]:
        """The pages that a path may mean."""
        return path, f"{path.rstrip('/')}/index.html".lstrip("/"), f"{path}.html"

    def url_of(self, page: str) -> str:
        if page.rpartition("/")[2] == "index.html":
            page = page.removesuffix("index.html")
        return urls.page_url(page, self.layout.site_url)

    def page_of(self, file: str) -> str | None:
        if page := self.layout.pages_by_source.get(file):
            return page
        return next(filter(self.is_built, self.pages_by_path(file)), None) or self._inferred.get(file)

    def former_page(self, file: str, former_file: str) -> str | None:
        """The page that a source had under its old name. None where URLs do not follow paths."""
        if self.page_of(file) not in self.pages_by_path(file):
            return None
        choices = self.pages_by_path(former_file)
        return choices[0] if self._has_folder_urls else choices[-1]

    def as_mounted(self, file: str) -> str:
        """The file; or, if a hook adds it from elsewhere, where it would lie in the content folder."""
        page = self.layout.pages_by_source.get(file)
        if page is None or is_under(file, self.layout.content_dir):
            return file
        folder = posixpath.dirname(page)
        if telling_name(file) and page.endswith("/index.html"):
            folder = posixpath.dirname(folder)
        return os.path.normpath(os.path.join(self.layout.content_dir, folder, os.path.basename(file)))

    def pages_by_path(self, file: str) -> list[str]:
        """As a folder, then as a file."""
        path = relative(file, self.layout.content_dir)
        if format_of(path) != "markdown":
            return [path]
        _, folder, name = built_spellings(path)
        return [folder.removeprefix("./") + "index.html", name]

    def files_by_path(self, page: str) -> list[str]:
        """The Markdown sources that would make that page, where URLs follow paths."""
        if not page.endswith(".html") or self.layout.project.generator.names_pages_by_slug:
            return []
        stems = dict.fromkeys(
            [page.removesuffix("/index.html").removesuffix(".html"), page.removesuffix(".html")]
        )
        return [os.path.normpath(os.path.join(self.layout.content_dir, f"{stem}.md")) for stem in stems]

    @cached_property
    def _has_folder_urls(self) -> bool:
        for file in self.layout.content:
            choices = self.pages_by_path(file)
            if choices[0] != choices[-1] and (page := self.page_of(file)):
                return page == choices[0]
        return True

    @cached_property
    def _inferred(self) -> dict[str | None, str]:
        if self.layout.pages_by_source:
            return {}
        return {self.layout.source_of(page): page for page in self.all}

    @cached_property
    def all(self) -> list[str]:
        """The pages with content of their own."""
        project = self.layout.project
        if project.page_sources or self._site_dir is None:
            pages = list(project.page_sources)
        else:
            pages = [
                relative(path, self._site_dir)
                for path in walk(str(self._site_dir), self.layout.files.may_read)
            ]
        pages = [page for page in pages if page.endswith(".html") and page not in project.unchecked]
        return sorted(page for page in pages if not project.is_listing(page))

    def html(self, page: str) -> bytes:
        try:
            return read_bytes(f"{self._site_dir}/{page}")[0] if self._site_dir else b""
        except Unreadable:
            return b""

    def document(self, page: str) -> Document:
        if page not in self._documents:
            self._documents[page] = extract(tree_of(self.html(page) if page.endswith(".html") else b""))
        return self._documents[page]

    def anchors(self, page: str) -> Collection[str]:
        return self.document(page).anchors

    def has_anchor(self, page: str, anchor: str) -> bool:
        """In another kind of file, a fragment is for the viewer to read."""
        return not page.endswith(".html") or has_anchor(self.anchors(page), anchor)

    def has_page_for(self, file: str) -> bool:
        """By its path alone: a plugin may make a page that has no source on disk, or no known one."""
        pages = self.pages_by_path(file) if is_under(file, self.layout.content_dir) else []
        return any(self.is_built(page) and not self.document(page).refresh for page in pages)

    def outline(self, page: str) -> Outline:
        if page not in self._outlines:
            self._outlines[page] = outline_of_html(self.html(page))
        return self._outlines[page]

    def sources(self, page: str) -> list[SourceFile]:
        """The page's own source, then the files that it includes."""
        file = self.layout.source_of(page)
        first = self.layout.files.get(file) if file and format_of(file) in PROSE else None
        parts = [first] if first else []
        for part in parts:
            for include in part.includes:
                included = self.layout.files.included(include, part, os.path.dirname(part.path))
                if included and included not in parts and len(parts) < _MOST_PARTS:
                    parts.append(included)
        return parts

    def is_linked_by_url(self, page: str) -> bool:
        """Whether a source spells out the page's path, so that the link would not follow it."""
        path = page.removesuffix("/index.html")
        for other in self.all:
            for source in self.sources(other):
                if path not in source.text:  # far cheaper than a scan
                    continue
                for occurrence in source.scan.occurrences:
                    typed = split_link(occurrence.link).path.removesuffix("/index.html").rstrip("/")
                    if f"/{typed}".endswith(f"/{path}"):
                        return True
        return False

    def likely_to_have(self, text: str) -> list[str]:
        """The few pages that have most of a text's rarest words."""
        holders = [self._by_word[word] for word in sorted(set(words_of(text))) if word in self._by_word]
        votes: Counter[str] = Counter()
        for pages in sorted(holders, key=len)[:_TELLING_WORDS]:
            votes.update(pages)
        return [page for page, _ in votes.most_common(_LIKELY_PAGES)]

    def quoting(self, text: str) -> list[str]:
        """Those of them that have a good part of its phrases too."""
        phrases = phrases_of(text)
        return [
            page for page in self.likely_to_have(text) if share(phrases, self._phrases(page)) >= _A_GOOD_PART
        ]

    def _text(self, page: str) -> str:
        """From the sources where there are any, since they hold no navigation."""
        return " ".join(part.text for part in self.sources(page)) or self.html(page).decode(errors="replace")

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for page in self.all:
            for word in set(words_of(self._text(page))):
                index[word].append(page)
        return dict(index)

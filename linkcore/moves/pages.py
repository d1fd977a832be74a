"""What following a move asks of today's pages, beyond the site map: their text, and their former names."""

import os
import posixpath
from collections import Counter, defaultdict
from functools import cache, cached_property

from linkcore import urls
from linkcore.files import is_under
from linkcore.locate.typed import split_link
from linkcore.moves.likeness import phrases_of, share, telling_name, words_of
from linkcore.moves.sections import Outline
from linkcore.site.map import SiteMap
from linkcore.source import PROSE
from linkcore.source.files import Part
from linkcore.source.names import sources_for
from linkcore.verdict.anchors import has_anchor
from linkcore.verdict.lookup import Page

_TELLING_WORDS = 30
_LIKELY_PAGES = 5
_A_GOOD_PART = 0.3


class Pages:
    """A page is a built file's path from the site's root; a file is a source's absolute path."""

    def __init__(self, site: SiteMap) -> None:
        self.site = site
        self.outline = cache(lambda page: Outline.of_page(site.content(page)))
        self.outline_of_source = cache(Outline.of_source)
        self._phrases = cache(lambda page: phrases_of(self._text(page)))

    @cached_property
    def all(self) -> list[str]:
        return self.site.content_pages()

    def prose_parts(self, page: str) -> list[Part]:
        """Returns the page's own source and what that includes, if it is Markdown or rST."""
        parts = self.site.parts_of(page)
        return parts if parts and parts[0].source.form in PROSE else []

    def former_page(self, file: str, former_file: str) -> str | None:
        """Returns the page that a source had under its old name. None where URLs do not follow paths."""
        if self.site.page_of(file) not in self.site.pages_by_path(file):
            return None
        choices = self.site.pages_by_path(former_file)
        return choices[0] if self._has_folder_urls else choices[-1]

    def as_mounted(self, file: str) -> str:
        """Returns the file or, if a hook adds it from elsewhere, where it would lie in the content folder."""
        page = self.site.pages_by_source.get(file)
        if page is None or is_under(file, self.site.sources.content_dir):
            return file
        folder = posixpath.dirname(page)
        if telling_name(file) and urls.address_of(page).endswith("/"):
            folder = posixpath.dirname(folder)
        return os.path.normpath(os.path.join(self.site.sources.content_dir, folder, os.path.basename(file)))

    def files_by_path(self, page: str) -> list[str]:
        """Returns the Markdown sources that would make that page, where URLs follow paths."""
        if self.site.project.generator.names_pages_by_slug:
            return []
        names = sources_for(page, folder_urls=self._has_folder_urls)
        return [os.path.normpath(os.path.join(self.site.sources.content_dir, name)) for name in names]

    @cached_property
    def _has_folder_urls(self) -> bool:
        for file in self.site.sources.content:
            choices = self.site.pages_by_path(file)
            if choices[0] != choices[-1] and (page := self.site.page_of(file)):
                return page == choices[0]
        return True

    def has_anchor(self, page: str, anchor: str) -> bool:
        """Whether a page has the anchor. In another kind of file, a fragment is for the viewer to read."""
        found = self.site.file_named(page)
        return not isinstance(found, Page) or has_anchor(found.anchors or (), anchor)

    def has_page_for(self, file: str) -> bool:
        """Whether the page that a file's path would give is built.

        A plugin may make a page that has no source on disk, or no known one.
        """
        pages = self.site.pages_by_path(file) if is_under(file, self.site.sources.content_dir) else []
        return any(page in self.site.files.names and page not in self.site.index.refreshes for page in pages)

    def is_linked_by_url(self, page: str) -> bool:
        """Whether a source spells out the page's path, so that the link would not follow it."""
        path = urls.address_of(page).rstrip("/") or page
        for other in self.all:
            for source, _, _ in self.prose_parts(other):
                if path not in source.text:  # far cheaper than a scan
                    continue
                for occurrence in source.scan.occurrences:
                    typed = urls.address_of(split_link(occurrence.link).path).rstrip("/")
                    if f"/{typed}".endswith(f"/{path}"):
                        return True
        return False

    def likely_to_have(self, text: str) -> list[str]:
        """Returns the few pages that have most of a text's rarest words."""
        holders = [self._by_word[word] for word in sorted(set(words_of(text))) if word in self._by_word]
        votes: Counter[str] = Counter()
        for pages in sorted(holders, key=len)[:_TELLING_WORDS]:
            votes.update(pages)
        return [page for page, _ in votes.most_common(_LIKELY_PAGES)]

    def quoting(self, text: str) -> list[str]:
        """Returns the pages that have a text's rarest words, and a good part of its phrases too."""
        phrases = phrases_of(text)
        return [
            page for page in self.likely_to_have(text) if share(phrases, self._phrases(page)) >= _A_GOOD_PART
        ]

    def _text(self, page: str) -> str:
        """Returns a page's text, from its sources where it has any, since those hold no navigation."""
        text = " ".join(part.text for part in self.prose_parts(page))
        return text or self.site.content(page).decode(errors="replace")

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for page in self.all:
            for word in set(words_of(self._text(page))):
                index[word].append(page)
        return dict(index)

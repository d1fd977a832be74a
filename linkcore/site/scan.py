"""Reads pages, and settles each link that plainly leads to a file. The rest are kept for the judge."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from linkcore import urls
from linkcore.extract import Document, LimitError, Refresh
from linkcore.extract.css import extract_sheet
from linkcore.extract.rules import Usage
from linkcore.site.documents import EarlyDocuments, read_page
from linkcore.site.files import SiteFiles
from linkcore.site.memory import LinkEnd, Memory
from linkcore.verdict.lookup import Link

SEPARATOR = "\0"  # no parsed text holds it; one joined string is far smaller than a list
_MAX_REMEMBERED = 200_000
_REMEMBERED_PER_FILE = 8  # or a large site would forget look-ups that it is about to need again
_NOTHING_TO_JUDGE = tuple(scheme for scheme in urls.NO_TARGET if scheme != "mailto:")


class DeepLinks(NamedTuple):
    """The links of one page that lead to a file and have a fragment."""

    base: str
    usage: Usage
    joined: str


class LinkIndex:
    """What some pages define and use. Those of different pages merge."""

    def __init__(self) -> None:
        self.anchors: dict[str, str] = {}  # page: its anchors, joined
        self.refreshes: dict[str, Refresh] = {}
        self.manifests: set[str] = set()  # URLs
        self.reached: set[str] = set()  # files that links lead to
        self.fragments: defaultdict[str, set[str]] = defaultdict(set)  # file: fragments that links name
        self.deep_links: defaultdict[str, list[DeepLinks]] = defaultdict(list)  # by page
        self.unsettled: defaultdict[Link, list[str]] = defaultdict(list)  # link: the pages that have it
        self.unread: dict[str, str] = {}  # file: why
        # Only in an outline:
        self.headings: dict[str, str] = {}  # page: the anchors that it promises, joined
        self.hyperlinks: dict[str, tuple[str, ...]] = {}  # page: the files that a reader can go to from it

    def merge(self, other: LinkIndex) -> None:
        self.anchors |= other.anchors
        self.refreshes |= other.refreshes
        self.manifests |= other.manifests
        self.reached |= other.reached
        self.deep_links |= other.deep_links
        self.unread |= other.unread
        self.headings |= other.headings
        self.hyperlinks |= other.hyperlinks
        for file, fragments in other.fragments.items():
            self.fragments[file] |= fragments
        for link, pages in other.unsettled.items():
            self.unsettled[link] += pages


class Scanner:
    def __init__(self, files: SiteFiles, unchecked: Collection[str], outline: bool = False) -> None:
        self.files = files
        self.unchecked = unchecked  # pages that only define anchors
        self.outline = outline
        self.index = LinkIndex()
        self._memory = Memory()

    def read(self, names: Iterable[str]) -> None:
        """Scans pages and style sheets into the index."""
        for name in names:
            try:
                content = self.files.read(name)
                if name.endswith(".css"):
                    self.add_links(name, extract_sheet(content))
                else:
                    self._add_page(name, read_page(content, outline=self.outline))
            except (OSError, LimitError) as error:
                self.add_unread(name, error)

    def take_early(self, pages: Iterable[str], early: EarlyDocuments) -> list[str]:
        """Returns the pages or sheets that are still to be read."""
        left = []
        for page in pages:
            document = None
            with contextlib.suppress(OSError, LimitError):  # `read` will report it
                document = early.document_of(self.files.read(page))
            if document and page.endswith(".css"):
                self.add_links(page, document)
            elif document is None or (self.outline and document.headings is None):
                left.append(page)
            else:
                self._add_page(page, document)
        return left

    def add_unread(self, name: str, error: Exception) -> None:
        if name not in self.unchecked:
            self.index.unread[name] = getattr(error, "strerror", None) or str(error)

    def _add_page(self, page: str, document: Document) -> None:
        self.index.anchors[page] = SEPARATOR.join(document.anchors)
        if self.outline:
            self.index.headings[page] = SEPARATOR.join(document.headings or ())
        self.add_links(page, document)

    def add_links(self, page: str, document: Document) -> None:
        index = self.index
        own_url = urls.page_url(page, self.files.url)
        base = document.base_url(own_url)
        if refresh := document.refresh_from(base):
            index.refreshes[page] = refresh
        if page in self.unchecked:
            return
        if document.manifest and (url := urls.resolve(document.manifest, base)):
            index.manifests.add(url)
        if self._memory.size > max(_MAX_REMEMBERED, _REMEMBERED_PER_FILE * len(self.files.names)):
            self._memory.forget()
        for usage, links in document.links.items():
            if usage is Usage.SYMBOL and document.base:  # `#icon` means this page, whatever its base
                self._look_up(page, own_url, [link for link in links if link.startswith("#")], usage)
                self._look_up(page, base, [link for link in links if not link.startswith("#")], usage)
            else:
                self._look_up(page, base, links, usage)

    def _look_up(self, page: str, base: str, links: Collection[str], usage: Usage) -> None:
        """Settles a page's links, or keeps them for the judge.

        This is the hot loop: navigation repeats on every page, so pages share their look-ups.
        """
        tables, absolute = self._memory.tables_for(base), self._memory.absolute
        fragments, unsettled, needs_anchor = self.index.fragments, self.index.unsettled, usage.needs_anchor
        deep_links = []
        linked = tables.files_of_settled(links) if self.outline and usage is Usage.LINK else None
        for link in tables.not_settled(links):
            path, mark, fragment = link.partition("#")
            if mark and path[-1:] == " ":
                path += mark  # a browser trims a link, but not its path
            known = tables[path[: path.rfind("../") + 3]]
            destination = known.get(path) or absolute.get(path) or self._destination(path, base, known)
            file = destination.file
            if file is None:
                if not link.startswith(_NOTHING_TO_JUDGE):
                    url = urls.resolve(link, base) if mark else destination.url
                    unsettled[Link(link, url, usage)].append(page)
                continue
            if fragment and needs_anchor:
                fragments[file].add(fragment)
                deep_links.append(link)
            elif not mark:
                tables.settle(link, file)
            if linked is not None:
                linked.add(file)
        if deep_links:
            self.index.deep_links[page].append(DeepLinks(base, usage, SEPARATOR.join(deep_links)))
        if linked:
            self.index.hyperlinks[page] = tuple(linked)

    def _destination(self, path: str, base: str, known: dict[str, LinkEnd]) -> LinkEnd:
        url = urls.resolve(path, base)
        destination = self._memory.absolute.get(url or "")
        if destination is None:
            destination = LinkEnd(url and self.plain_file_at(url), url)
            if destination.file:
                self.index.reached.add(destination.file)
        self._memory.remember(path, destination, known)
        return destination

    def plain_file_at(self, url: str) -> str | None:
        """Returns the file, unless the host's rules or the link's scheme may stand in its way."""
        files = self.files
        if not url.startswith(files.url):
            return None
        file = files.file_at(url)
        if file and files.hosting.overrides_files and files.hosting.route(url, True):
            return None
        return file

"""Reads pages, and settles each link that plainly leads to a file. The rest are kept for the judge."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, filterfalse
from typing import NamedTuple

from linkcore import urls
from linkcore.extract import Document, LimitError, Refresh
from linkcore.extract.css import extract_sheet
from linkcore.extract.rules import Usage
from linkcore.site.documents import EarlyDocuments, read_page
from linkcore.site.files import SiteFiles
from linkcore.verdict.lookup import Link

_DEPENDS_ON_PAGE = "? \t\n\r\f"  # an empty path, a query alone, or padding that may hide either
_WEB = ("https://", "http://")
_SAME_FOR_SIBLINGS = ("../", "/", *_WEB)

SEPARATOR = "\0"  # no parsed text holds it; one joined string is far smaller than a list
_MAX_REMEMBERED = 200_000
_REMEMBERED_PER_FILE = 8  # or a large site would forget look-ups that it is about to need again
_NOTHING_TO_JUDGE = tuple(scheme for scheme in urls.NO_TARGET if scheme != "mailto:")


class LinkEnd(NamedTuple):
    file: str | None  # None if the judge must look at the link
    url: str | None  # None if the link does not parse


LinkTable = dict[str, LinkEnd]  # by the link, less its fragment


class Memory:
    def __init__(self) -> None:
        self.size = 0  # roughly, the number of its entries
        self.absolute: LinkTable = {}
        self.on_page: LinkTable = {}
        self.shared: defaultdict[str, LinkTable] = defaultdict(dict)  # by FolderTables._scope
        self.settled_for_siblings: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by their parent
        self._by_folder: dict[str, FolderTables] = {}
        self._base = ""

    def tables_for(self, base: str) -> FolderTables:
        if base != self._base:
            self._base = base
            self.on_page.clear()
        folder = urls.without_query(base).rpartition("/")[0]
        if folder not in self._by_folder:
            self._by_folder[folder] = FolderTables(folder, self)
        return self._by_folder[folder]

    def remember(self, link: str, destination: LinkEnd, table: LinkTable) -> None:
        self.size += 1
        if link.startswith(_WEB):
            table = self.absolute
        table[link] = destination
        if destination.url and destination.url.startswith(_WEB):
            self.absolute[destination.url] = destination

    def forget(self) -> None:
        for table in (self.absolute, self.shared, self.settled_for_siblings, self._by_folder):
            table.clear()
        self.size = 0


class FolderTables(dict[str, LinkTable]):
    """The tables for one folder's pages, by a link's start: all up to its last `../`, or two characters."""

    def __init__(self, folder: str, memory: Memory) -> None:
        self._folder = folder
        self._memory = memory
        parent = folder.rpartition("/")[0] if folder.count("/") > 2 else f"{folder} itself"
        # Links with no fragment that lead to a file, and so need no second look. Link: file
        self._for_siblings = memory.settled_for_siblings[parent]
        self._for_folder: dict[str, str] = {}

    def __missing__(self, start: str) -> LinkTable:
        if start[:1] in _DEPENDS_ON_PAGE:
            self[start] = self._memory.on_page
        else:
            self[start] = self._memory.shared[self._scope(start)]
        return self[start]

    def _scope(self, start: str) -> str:
        """Returns a key that two folders share only if links that start so lead from both to the same URL."""
        folder = self._folder
        if start.startswith("/"):
            return "/".join(folder.split("/", 3)[:3]) + " rooted"
        steps = len(start) // 3
        if start == "../" * steps and steps <= folder.count("/") - 2:
            return f"{folder.rsplit('/', steps)[0]} {start}"
        return folder

    def settle(self, link: str, file: str) -> None:
        self._memory.size += 1
        if link.startswith(_SAME_FOR_SIBLINGS):
            self._for_siblings[link] = file
        elif link[:1] not in _DEPENDS_ON_PAGE:
            self._for_folder[link] = file

    def not_settled(self, links: Iterable[str]) -> Iterator[str]:
        """Returns the links that need a look.

        Most of a page's links are its menu's, and they are dropped here with no step in Python.
        """
        links = filterfalse(self._for_siblings.__contains__, links)
        return filterfalse(self._for_folder.__contains__, links)

    def files_of_settled(self, links: Collection[str]) -> set[str]:
        return set(filter(None, chain(map(self._for_siblings.get, links), map(self._for_folder.get, links))))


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
        """Looks up a page's links, and notes its refresh and its manifest, all in the index."""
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

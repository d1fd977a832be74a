"""Remembers where links lead, in tables that all pages share for which a link means the same."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, filterfalse
from typing import NamedTuple

_DEPENDS_ON_PAGE = "? \t\n\r\f"  # an empty path, a query alone, or padding that may hide either
_WEB = ("https://", "http://")
_SAME_FOR_SIBLINGS = ("../", "/", *_WEB)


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
        folder = base.partition("?")[0].partition("#")[0].rpartition("/")[0]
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

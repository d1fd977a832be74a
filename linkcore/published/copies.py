"""Reads the published site: as it is deployed, or from a copy in a folder or in a git ref."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from linkcore import log, urls
from linkcore.extract import LimitError
from linkcore.extract.feeds import extract_sitemap, is_sitemap_index
from linkcore.extract.rules import Usage
from linkcore.published import inventory as inventories
from linkcore.published.inventory import Inventory, is_promised_page
from linkcore.site.documents import read_file
from linkcore.site.map import SiteMap
lazy from linkcore.git.history import Repository
lazy from linkcore.git.objects import GitError

_BLOBS_AT_ONCE = 500  # git's output is held whole

MAX_SITEMAPS = 20
MAX_PAGES_ASKED = 50


class Unavailable(Exception):
    """There is nothing to compare with. The text says why, for a note."""


class LiveSite(NamedTuple):
    inventory: Inventory  # it may leave out what the build is known to keep
    page: Callable[[str], bytes | None]  # the published HTML of a built file, if it can be had
    notes: tuple[str, ...] = ()


class Copy(Protocol):
    def names(self) -> list[str]:
        """Returns the names of its files, with forward slashes. It raises Unavailable."""

    def has(self, name: str) -> bool:
        """Whether it has a file, without listing them all where that is slow."""

    def read(self, names: list[str]) -> Iterator[bytes]:
        """Yields the content of each file, which is empty for one that cannot be read."""

    def below(self, folder: str) -> Copy: ...


class FolderCopy:
    def __init__(self, folder: Path, label: str) -> None:
        self._folder = os.path.realpath(folder)
        self._label = label

    def names(self) -> list[str]:
        if not os.path.isdir(self._folder):
            raise Unavailable(f"there is no folder {self._label}")
        names = []
        folders = [""]
        for folder in folders:
            for entry in self._entries(folder):
                if entry.is_file(follow_symlinks=False):
                    names.append(folder + entry.name)
                elif entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                    folders.append(f"{folder}{entry.name}/")
        return names

    def has(self, name: str) -> bool:
        """Whether it has a file.

        The name may come from an inventory, so it is not trusted to stay in the folder.
        """
        path = f"{self._folder}/{name}"
        return os.path.isfile(path) and Path(os.path.realpath(path)).is_relative_to(self._folder)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(f"{self._folder}/{folder}"))
        except OSError as error:
            raise Unavailable(f"{self._label}/{folder} cannot be listed: {error.strerror}") from None

    def read(self, names: list[str]) -> Iterator[bytes]:
        for name in names:
            try:
                yield read_file(f"{self._folder}/{name}")
            except OSError, LimitError:
                yield b""

    def below(self, folder: str) -> FolderCopy:
        return FolderCopy(Path(self._folder, folder), f"{self._label}/{folder}")


class GitCopy:
    def __init__(self, git: Repository, tree: str) -> None:
        """`tree` is a ref, or `ref:folder`."""
        self._git = git
        self._tree = tree

    def names(self) -> list[str]:
        return list(self._blobs)

    def has(self, name: str) -> bool:
        return name in self._blobs

    @cached_property
    def _blobs(self) -> dict[str, str]:
        try:
            listing = self._git.run("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", self._tree)
        except GitError as error:
            raise Unavailable(f"git cannot read {self._tree} ({error}); fetch it if it exists") from None
        blobs = {}
        for entry in listing.decode(errors="surrogateescape").split("\0"):
            header, _, name = entry.partition("\t")
            if header.startswith("100"):  # the mode of a regular file
                blobs[name] = header.split()[2]
        return blobs

    def read(self, names: list[str]) -> Iterator[bytes]:
        for start in range(0, len(names), _BLOBS_AT_ONCE):
            blobs = [self._blobs[name] for name in names[start : start + _BLOBS_AT_ONCE]]
            self._git.download_blobs(blobs)
            try:
                contents = self._git.blobs(blobs)
            except GitError as error:
                raise Unavailable(f"git cannot read the files of {self._tree} ({error})") from None
            for content in contents:
                if content is None:
                    raise Unavailable(f"this partial clone lacks the files of {self._tree}")
                yield content

    def below(self, folder: str) -> GitCopy:
        ref, _, path = self._tree.partition(":")
        return GitCopy(self._git, f"{ref}:{path.rstrip('/')}/{folder}" if path else f"{ref}:{folder}")


class Download(NamedTuple):
    body: bytes = b""
    is_gone: bool = False
    trouble: str = ""  # why no answer came, or none that tells anything


Get = Callable[[list[str]], list[Download]]


class DeployedSite:
    def __init__(self, url: str, site: SiteMap, get: Get) -> None:
        self._url = _own_version(url, site)
        self._site = site
        self._get = get
        self._pages: dict[str, Download] = {}

    def read(self) -> LiveSite:
        """Fetches the inventory, or else makes one of the sitemap. Raises Unavailable."""
        [answer] = self._get([self._url + inventories.FILE])
        if answer.trouble:
            raise Unavailable(f"{self._url} cannot be reached ({answer.trouble})")
        try:
            return LiveSite(inventories.decode(answer.body), self._page)
        except ValueError as error:
            log.debug("%s has no inventory to use: %s", self._url, error if answer.body else "none is there")
        pages = self._pages_in_sitemap()
        # A sitemap may list what was never deployed.
        absent = [page for page in pages if self._site.file_at(self._site.url_of(page)) is None]
        self._ask_for(absent)
        never_there = {page for page, download in self._pages.items() if download.is_gone}
        note = "the published site has no inventory yet, so only the pages in its sitemap were compared"
        inventory = Inventory(pages={page: [] for page in pages if page not in never_there})
        return LiveSite(inventory, self._page, (note,))

    def _pages_in_sitemap(self) -> list[str]:
        [answer] = self._get([self._url + "sitemap.xml"])
        if answer.trouble:
            raise Unavailable(f"{self._url} cannot be reached ({answer.trouble})")
        paths = self._paths_in(answer.body)
        if is_sitemap_index(answer.body):
            parts = self._get([urls.page_url(path, self._url) for path in paths[:MAX_SITEMAPS]])
            paths = [path for part in parts for path in self._paths_in(part.body)]
        if not paths:
            hint = ""
            if self._site.project.versions and not self._site.project.versions.current:
                hint = ", or has versions, and this build names none"
            raise Unavailable(f"{self._url} has no inventory and no sitemap: it is not yet deployed{hint}")
        pages = dict.fromkeys(map(urls.file_for, paths))
        return [page for page in pages if is_promised_page(_as_page(page), self._site.project)]

    def _paths_in(self, sitemap: bytes) -> list[str]:
        """Returns the paths in a sitemap.

        Its URLs start with the site_url that it was built for, which may not be where it is read.
        """
        roots = [root.partition(":")[2] for root in (self._url, self._site.url)]
        paths = []
        for link in extract_sitemap(sitemap).links.get(Usage.UNSEEN, ()):
            address = urls.without_fragment(urls.resolve(link, self._url) or "").partition(":")[2]
            root = next((root for root in roots if address.startswith(root)), None)
            if root and "?" not in address:
                paths.append(urls.decode(address[len(root) :]))
        return paths

    def _page(self, name: str) -> bytes | None:
        self._ask_for([name])
        return self._pages.get(name, Download()).body or None

    def _ask_for(self, names: list[str]) -> None:
        new = [name for name in names if name not in self._pages][: MAX_PAGES_ASKED - len(self._pages)]
        if new:
            answers = self._get([urls.page_url(urls.address_of(name), self._url) for name in new])
            self._pages.update(zip(new, answers, strict=True))


def _own_version(url: str, site: SiteMap) -> str:
    """Returns the URL of the deployed site to compare with.

    A version is compared with itself, though its site_url may name the root or an alias.
    """
    versions = site.project.versions
    if versions and versions.current and url in (versions.root_url, site.url):
        return urls.page_url(versions.current + "/", versions.root_url or url)
    return url


def _as_page(name: str) -> str:
    """Returns a name with a page's ending. A sitemap may name `tag/x.html` by its clean URL."""
    return name if name.lower().endswith(urls.PAGE_ENDINGS) else name + ".html"

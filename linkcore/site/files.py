"""The files of a built site, and which of them a URL is served from."""

import os
import re
from pathlib import Path

from linkcore import urls
from linkcore.errors import LinkguardError
from linkcore.files import relative
from linkcore.hosting.routing import Hosting
from linkcore.site.documents import read_file

_NEVER_DEPLOYED = (".git", ".hg", ".svn")
_HTML_START = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)")


class SiteFiles:
    """The files of a built folder.

    Names come from one listing and are compared in Python, so exactly on every file system.
    """

    def __init__(self, folder: Path | None, hosting: Hosting, leftovers: frozenset[str]) -> None:
        self.folder = os.path.realpath(folder or "")
        self._folder_bytes = os.fsencode(self.folder) + b"/"
        self._leftovers = leftovers
        self.hosting = hosting
        self.url = hosting.site_url
        self.names: set[str] = set()
        self.pages: list[str] = []
        self.outside: list[str] = []  # symlinks that leave the folder: they exist, but are not read
        self._linked_folders: tuple[str, ...] = ()
        if folder and folder.is_dir():
            self._list()
        self.pages.sort()

    def _list(self) -> None:
        folders = [""]
        for folder in folders:
            try:
                entries = list(os.scandir(os.fsdecode(self._path(folder))))
            except OSError as error:
                raise LinkguardError(f"cannot list {error.filename}: {error.strerror}") from None
            for entry in entries:
                name = folder + _as_utf8(entry.name)
                if entry.is_symlink():
                    self._add_symlink(name, entry.path)
                elif entry.is_dir():
                    if entry.name not in _NEVER_DEPLOYED:
                        folders.append(name + "/")
                elif entry.is_file() and name not in self._leftovers:
                    self._add_file(name)

    def _add_file(self, name: str) -> None:
        self.names.add(name)
        has_ending = "." in name.rpartition("/")[2]
        if name.lower().endswith(urls.PAGE_ENDINGS) or (not has_ending and self._is_html(name)):
            self.pages.append(name)

    def _add_symlink(self, name: str, path: str) -> None:
        inside = (os.path.realpath(path) + os.sep).startswith(self.folder + os.sep)
        if os.path.isdir(path):
            self._linked_folders += (name + "/",)
        elif not os.path.isfile(path):
            return
        elif inside:
            self._add_file(name)
        else:
            self.names.add(name)
        if not inside and (os.path.isdir(path) or name.endswith((*urls.PAGE_ENDINGS, ".css"))):
            self.outside.append(name)

    def _is_html(self, name: str) -> bool:
        return bool(_HTML_START.match(self.start_of(name)))

    def start_of(self, name: str) -> bytes:
        try:
            with open(self._path(name), "rb") as file:
                return file.read(2000)
        except OSError:
            return b""

    def _path(self, name: str) -> bytes:
        return self._folder_bytes + name.encode(errors="surrogateescape")

    def size(self, name: str) -> int:
        try:
            return os.path.getsize(self._path(name))
        except OSError:
            return 0

    def read(self, name: str) -> bytes:
        """Returns a file's bytes, or raises OSError or LimitError."""
        return read_file(self._path(name))

    def is_inside(self, name: str) -> bool:
        return name in self.names and name not in self.outside

    def file_at(self, url: str) -> str | None:
        """Returns the file that the host would serve, were there no redirect rules."""
        path = urls.path_below(self.url, url)
        if path is None:
            return None
        for name in self.hosting.platform.spellings(path):
            if name in self.names:
                return name
            if name.startswith(self._linked_folders) and (real := self._through_symlink(name)):
                return real
        return None

    def is_left_over(self, url: str) -> bool:
        """Whether it names a page that only an earlier build wrote."""
        path = urls.path_below(self.url, url)
        return path is not None and not self._leftovers.isdisjoint(self.hosting.platform.spellings(path))

    def _through_symlink(self, name: str) -> str | None:
        """Returns the file that a name in a symlinked folder leads to.

        Linked folders are never walked, since they can form cycles or hold a whole disk.
        """
        if ".." in name.split("/") or not os.path.isfile(self._path(name)):
            return None
        real = _as_utf8(relative(os.fsdecode(os.path.realpath(self._path(name))), self.folder))
        return real if real in self.names else name


def _as_utf8(name: str) -> str:
    """Returns a file's name as URLs have it, in UTF-8 whatever the locale."""
    return name if name.isascii() else os.fsencode(name).decode(errors="surrogateescape")

"""The files of a built site, and which of them a URL is served from."""

import os
import re

from linkcore import urls
from linkcore.errors import LinkguardError
from linkcore.extract.limits import check_size

_PAGE_ENDINGS = (".html", ".htm", ".xhtml")
_NEVER_DEPLOYED = (".git", ".hg", ".svn")
_HTML_START = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)")


class Site:
    """Names come from one listing and are compared in Python, so exactly on every file system."""

    def __init__(self, folder: str, url: str, clean_urls: bool, leftovers: frozenset[str]) -> None:
        self.folder = os.path.realpath(folder)
        self.url = url or urls.NO_SITE
        self.clean_urls = clean_urls
        self.files: set[str] = set()
        self.pages: list[str] = []
        self.outside: list[str] = []  # symlinks that leave the folder: they exist, but are not read
        self._linked_folders: tuple[str, ...] = ()
        self._prefix = "://" + self.url.partition("://")[2]
        self._list(leftovers)
        self.pages.sort()

    def _list(self, leftovers: frozenset[str]) -> None:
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
                elif entry.is_file() and name not in leftovers:
                    self._add_file(name)

    def _add_file(self, name: str) -> None:
        self.files.add(name)
        if name.lower().endswith(_PAGE_ENDINGS) or (
            "." not in name.rpartition("/")[2] and self._is_html(name)
        ):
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
            self.files.add(name)
        if not inside and (os.path.isdir(path) or name.endswith((*_PAGE_ENDINGS, ".css"))):
            self.outside.append(name)

    def _is_html(self, name: str) -> bool:
        try:
            with open(self._path(name), "rb") as file:
                return bool(_HTML_START.match(file.read(256)))
        except OSError:
            return False

    def _path(self, name: str) -> bytes:
        return os.fsencode(self.folder) + b"/" + name.encode(errors="surrogateescape")

    def size(self, name: str) -> int:
        try:
            return os.path.getsize(self._path(name))
        except OSError:
            return 0

    def read(self, name: str) -> bytes:
        """Raises OSError or LimitError."""
        with open(self._path(name), "rb", buffering=0) as file:
            check_size(os.fstat(file.fileno()).st_size)
            return file.readall()

    def is_inside(self, name: str) -> bool:
        return name in self.files and name not in self.outside

    def path_of(self, url: str) -> str | None:
        """The decoded path below the site's root, or None for a URL that lies elsewhere."""
        rest = url.partition("#")[0].partition("?")[0].removeprefix("http").removeprefix("s")
        if not rest.startswith(self._prefix):
            return "" if rest == self._prefix[:-1] else None
        path = urls.decode(rest[len(self._prefix) :])
        # Static hosts take a doubled slash for one.
        return re.sub("/+", "/", path).lstrip("/") if "//" in path or path[:1] == "/" else path

    def spellings(self, path: str) -> tuple[str, ...]:
        """The files that a host tries for a path, in order."""
        if not path or path.endswith("/"):
            return (path + "index.html", path + "index.htm")
        clean = (path + ".html",) if self.clean_urls else ()
        return (path, path + "/index.html", *clean, path + "/index.htm")

    def file_at(self, path: str) -> str | None:
        for name in self.spellings(path):
            if name in self.files:
                return name
            if name.startswith(self._linked_folders) and (real := self._through_symlink(name)):
                return real
        return None

    def _through_symlink(self, name: str) -> str | None:
        """Linked folders are never walked, since they can form cycles or hold a whole disk."""
        if ".." in name.split("/") or not os.path.isfile(self._path(name)):
            return None
        real = os.path.relpath(os.fsdecode(os.path.realpath(self._path(name))), self.folder)
        real = _as_utf8(real).replace(os.sep, "/")
        return real if real in self.files else name


def _as_utf8(name: str) -> str:
    """URLs name files in UTF-8, whatever the locale takes the file system's bytes for."""
    return name if name.isascii() else os.fsencode(name).decode(errors="surrogateescape")

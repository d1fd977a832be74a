"""The published site, and a copy of it in a folder or in a git ref."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from linkcore.extract import LimitError
from linkcore.published.inventory import Inventory
from linkcore.site.documents import read_file
lazy from linkcore.git.history import Repository
lazy from linkcore.git.objects import GitError

_BLOBS_AT_ONCE = 500  # git's output is held whole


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

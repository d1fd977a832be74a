"""The repository's files, looked up by their exact names on any file system."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from linkcore.git.objects import Git, GitError
from linkcore.verdict.nearest import Names


class Tree:
    """The files of a repository. Paths start at `top`, have forward slashes, and are normal."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._folders: dict[str, set[str]] = {}
        self._names: dict[str, Names] = {}
        self._git = Git(top) if (top / ".git").exists() else None

    def entries(self, folder: str) -> set[str]:
        if folder not in self._folders:
            try:
                self._folders[folder] = set(os.listdir(self.top / folder)) - {".git"}
            except OSError, ValueError:
                self._folders[folder] = set()
            self._folders[folder] |= self._off_disk.get(folder, set())
        return self._folders[folder]

    @cached_property
    def _off_disk(self) -> dict[str, set[str]]:
        """The entries of each folder that a sparse checkout leaves out, and that the code host has."""
        entries = defaultdict(set)
        with suppress(GitError):
            for path in self._git.off_disk if self._git else ():
                while path:
                    path, _, name = path.rpartition("/")
                    entries[path].add(name)
        return entries

    def is_off_disk(self, path: str) -> bool:
        return self.has(path) and not os.path.lexists(self.top / path)

    def has(self, path: str) -> bool:
        return self.known_part(path) == path

    def known_part(self, path: str) -> str:
        """Returns as much of the path's start as is there."""
        known = ""
        for name in filter(None, path.split("/")):
            if name not in self.entries(known):
                break
            known = _joined(known, name)
        return known

    def is_in_a_submodule(self, path: str) -> bool:
        """Whether a path lies in a submodule that is not checked out, which is git's only empty folder."""
        known = self.known_part(path)
        return (
            known != path
            and (self.top / known).is_dir()
            and not self.entries(known)
            and self.has(".gitmodules")
        )

    def in_other_case(self, path: str) -> str | None:
        """Returns the one file whose path differs only in letter case."""
        found = ""
        for name in path.split("/"):
            spellings = [name] if name in self.entries(found) else self._names_in(found).other_cases(name)
            if len(spellings) != 1:
                return None
            found = _joined(found, spellings[0])
        return found

    def nearest(self, path: str) -> str | None:
        """Returns a file whose path differs by a typo in one name."""
        known = self.known_part(path)
        name, _, rest = path[len(known) :].lstrip("/").partition("/")
        meant = self._names_in(known).nearest(name, typos=1 if len(name) < 10 else 2)
        if meant is None:
            return None
        candidate = _joined(_joined(known, meant), rest)
        return candidate if self.has(candidate) else None

    def ignored_by_git(self, paths: Iterable[str]) -> set[str]:
        """Returns the paths that git ignores. A file that git tracks is never among them."""
        listed = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths if path and "\0" not in path)
        if not listed or self._git is None:
            return set()
        try:
            answer = self._git.run("--no-literal-pathspecs", "check-ignore", "-z", "--stdin", given=listed)
        except GitError:  # also its way of saying "none"
            return set()
        return {os.fsdecode(path).removeprefix("./") for path in answer.split(b"\0") if path}

    def _names_in(self, folder: str) -> Names:
        if folder not in self._names:
            self._names[folder] = Names(self.entries(folder))
        return self._names[folder]


def _joined(folder: str, name: str) -> str:
    return f"{folder}/{name}".strip("/")

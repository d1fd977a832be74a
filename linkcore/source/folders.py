"""Finds the files under a folder, or those that a glob names."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from linkcore.files import is_under, leads_out, relative
from linkcore.source import format_of

_INSTALLED = {"node_modules", "site-packages", "__pycache__", ".git"}
_GLOB_PARTS = {
    "**/": "(?:.*/)?",
    "**": ".*",
    "*": "[^/]*",
    "?": "[^/]",
    "[!": "[^",
    "[": "[",
    "]": "]",
    "-": "-",
}


MayRead = Callable[[str], bool]


def walk(
    folder: str,
    may_read: MayRead,
    *,
    depth: int = 100,
    hidden: Collection[str] = (),
    skip: Collection[str] = (),
) -> Iterator[str]:
    """Yields the files under a folder, but for installed packages, `skip` and hidden names.

    Those in `hidden` are yielded all the same.
    """
    if not may_read(folder):
        return
    top = os.path.realpath(folder)
    followed: set[str] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        is_left_out = parent != folder and (
            parent in skip or "pyvenv.cfg" in names or "conda-meta" in folders
        )
        if parent != folder and os.path.islink(parent):
            # A symlink to a folder that the walk reaches anyway would only give its files a second name.
            real = os.path.realpath(parent)
            is_left_out |= (
                is_under(real, top) or is_under(top, real) or real in followed or not may_read(parent)
            )
            followed.add(real)
        if is_left_out or parent.count(os.sep) - folder.count(os.sep) >= depth:
            folders.clear()
        if is_left_out:
            continue
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _INSTALLED)
        for name in sorted(names):
            if name[0] != "." or name in hidden:
                yield os.path.join(parent, name)


def is_installed(name: str) -> bool:
    return not _INSTALLED.isdisjoint(name.split("/"))


class Glob(NamedTuple):
    """A glob that, unlike the standard library's, stays out of installed packages and symlink cycles."""

    folder: str  # where it starts
    pattern: str  # the rest of it

    @classmethod
    def parse(cls, text: str, root: Path) -> Glob:
        text = text.replace(os.sep, "/")
        whole = os.path.normpath(os.path.join(root, text))
        if os.path.isdir(whole):
            return cls(whole, "**")
        fixed = re.split(r"[*?\[]", text)[0]
        start = fixed[: fixed.rfind("/") + 1]
        return cls(os.path.normpath(os.path.join(root, start)), text.removeprefix(start))

    def files(self, may_read: MayRead) -> list[str]:
        path = os.path.join(self.folder, self.pattern)
        if os.path.isfile(path):
            return [path]
        try:
            expression = re.compile(re.sub(r"\*\*/?|\[!|.", _as_expression, self.pattern), re.S)
        except re.error:
            return []
        if "**" in self.pattern:
            paths = walk(self.folder, may_read)
        else:
            paths = walk(self.folder, may_read, depth=self.pattern.count("/"))
        return [path for path in paths if expression.fullmatch(relative(path, self.folder))]

    def sources(self, may_read: MayRead) -> list[str]:
        """Returns the sources that it names.

        A glob that names no ending means the formats that have a scanner.
        """
        files = self.files(may_read)
        return list(filter(format_of, files)) if self.pattern.endswith("*") else files


def _as_expression(part: re.Match[str]) -> str:
    return _GLOB_PARTS.get(part[0], re.escape(part[0]))


def names_under(folder: Path, start: Path) -> Iterator[str]:
    """Yields the files under a folder as paths from `start`. It follows no symlink out of the folder."""
    for path in walk(str(folder), lambda path: not leads_out(path, folder)):
        yield relative(path, start)

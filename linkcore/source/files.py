"""Reads and scans each source file, once."""

import os
import re
import stat
import time
from bisect import bisect_right
from functools import cached_property
from pathlib import Path

from linkcore import log
from linkcore.files import leads_out, readable_folder, relative
from linkcore.generators.base import Project
from linkcore.source import format_of, scan
from linkcore.source.occurrences import Include, Occurrence, ScannedText

MAX_MEGABYTES = 32
BOM = "\ufeff"
_INCLUDE_MARKS = {"markdown": ("8<-", "{!", "{%"), "rst": ("include::", ":file:")}


class Unreadable(Exception):
    """The message says why, to follow the file's name."""


def read_bytes(path: str) -> tuple[bytes, os.stat_result]:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("it is not a regular file")
        if status.st_size > MAX_MEGABYTES << 20:
            raise Unreadable(f"it is larger than {MAX_MEGABYTES} MB")
        with open(path, "rb") as file:
            return file.read(), status
    except (OSError, ValueError) as error:
        raise Unreadable(getattr(error, "strerror", None) or str(error)) from None


class Scans:
    """Scans each text once. One that was made before a build serves after it, if the file is the same."""

    def __init__(self) -> None:
        self._done: dict[tuple[str, str, bool], ScannedText] = {}

    def of(self, text: str, form: str, python_markdown: bool) -> ScannedText:
        key = text, form, python_markdown
        if key not in self._done:
            self._done[key] = scan(*key)
        return self._done[key]


class SourceFile:
    """A file's content. Offsets count in `text`, which has no BOM and only `\\n` line ends."""

    def __init__(
        self,
        path: str,
        name: str,
        data: bytes,
        form: str,
        python_markdown: bool = False,
        scans: Scans | None = None,
    ) -> None:
        self.path = path  # past any symlinks
        self.name = name  # as findings show it
        self.form = form
        self.python_markdown = python_markdown
        self.exact = data.decode("utf-8", "surrogateescape")  # encodes back to the same bytes
        self.text = self.exact.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")
        self.changed = False  # since the run began
        self._scans = scans or Scans()

    @cached_property
    def scan(self) -> ScannedText:
        return self._scans.of(self.text, self.form, self.python_markdown)

    @property
    def all_occurrences(self) -> list[Occurrence]:
        return self.scan.occurrences + self.scan.ignored

    @cached_property
    def ignored_offsets(self) -> set[int]:
        return {occurrence.start for occurrence in self.scan.ignored}

    @cached_property
    def includes(self) -> list[Include]:
        """Most files have none, which takes no scan to see."""
        if not any(mark in self.text for mark in _INCLUDE_MARKS.get(self.form, ())):
            return []
        return self.scan.includes

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer("\n", self.text))]

    def line(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def typed(self, occurrence: Occurrence) -> str:
        return "".join(map(str.strip, self.text[occurrence.start : occurrence.end].split("\n")))

    def part(self, include: Include) -> range:
        """The offsets that an include shows."""
        lines = range(len(self.line_starts))[slice(*include.lines)]
        if not lines:
            return range(0)
        start = self.line_starts[lines[0]]
        end = self.line_starts[lines.stop] if lines.stop < len(self.line_starts) else len(self.text)
        start = max(self.text.find(include.after, start, end), start)
        stop = self.text.find(include.before, start + len(include.after), end) if include.before else -1
        return range(start, end if stop < 0 else stop)


class Files:
    def __init__(self, project: Project, scans: Scans | None = None) -> None:
        self.project = project
        self.scans = scans or Scans()
        self.led_out: set[str] = set()  # paths that were not followed
        self.began = time.time_ns()
        self.failures: dict[str, str] = {}  # path: why it could not be read
        self.served: dict[str, bytes] = {}  # URL: body, in a crawl
        self._by_path: dict[str, SourceFile | None] = {}
        self._by_reading: dict[tuple[str, str, bool], SourceFile] = {}

    def get(self, path: str, form: str = "markdown") -> SourceFile | None:
        """`form` applies to a file whose name does not tell. Symlinks to one file share a SourceFile."""
        if path not in self._by_path:
            python_markdown = self.project.generator.python_markdown
            self._by_path[path] = self._get(path, format_of(path) or form, python_markdown)
        return self._by_path[path]

    def get_outside(self, path: str) -> SourceFile | None:
        """A file that is no part of the site, as a code host shows it."""
        form = format_of(path)
        return self._get(path, form if form in ("markdown", "rst") else "text", python_markdown=False)

    def get_docstrings(self, path: str) -> SourceFile | None:
        return self._get(path, "docstrings", python_markdown=True)

    def may_read(self, path: str) -> bool:
        """A symlink may come with a stranger's pull request."""
        if leads_out(path, self.readable_folder):
            self.led_out.add(path)
            return False
        return True

    @cached_property
    def readable_folder(self) -> Path:
        return readable_folder(self.project.root)

    def _get(self, path: str, form: str, python_markdown: bool) -> SourceFile | None:
        try:
            return self._read(path, form, python_markdown)
        except Unreadable as why:
            log.debug("%s is not read: %s", path, why)
            self.failures[path] = str(why)
            return None

    def _read(self, path: str, form: str, python_markdown: bool) -> SourceFile:
        if "\0" in path:
            raise Unreadable("no file can have that name")
        real = os.path.realpath(path)
        if real != path and not self.may_read(path):
            raise Unreadable("a symlink leads it out of the project")
        if known := self._by_reading.get((real, form, python_markdown)):
            return known
        data, status = read_bytes(real)
        if b"\0" in data[:64]:
            raise Unreadable("it is not UTF-8 text (UTF-16, perhaps)")
        source = SourceFile(real, relative(path, self.project.root), data, form, python_markdown, self.scans)
        # A time in the future comes from a wrong clock, not from an edit.
        now = time.time_ns()
        source.changed = self.began < status.st_mtime_ns <= now or self.began < status.st_ctime_ns <= now
        self._by_reading[real, form, python_markdown] = source
        return source

    def included(self, include: Include, parent: SourceFile, folder: str) -> SourceFile | None:
        """The file that `parent`, which is in `folder`, includes."""
        project = self.project
        starts = list(map(str, [*project.include_dirs, project.root, project.content_dir or project.root]))
        starts.insert(0 if include.beside else len(starts), folder)
        for start in starts:
            path = os.path.normpath(os.path.join(start, include.path))
            if os.path.isfile(path):
                return self.get(path, parent.form)
        return None

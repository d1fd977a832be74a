"""A source file with all that is read from it, and the files of one run, each read once."""

import os
import re
import stat
import time
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from linkcore import log
from linkcore.files import leads_out, readable_folder, relative
from linkcore.source import PROSE, format_of, is_prose
from linkcore.source.names import page_slug, slug
from linkcore.source.occurrences import Include, Occurrence, ScannedText
lazy from linkcore.source.headings import Headings
lazy from linkcore.source.metadata import Metadata
lazy from linkcore.source.scanning import scan

MAX_MEGABYTES = 32
BOM = "\ufeff"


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


def may_include(text: str) -> bool:
    """Whether a text has the mark of some kind of include. Most have none, and so need no scan."""
    if "8<-" in text or "{!" in text or ":file:" in text or "include::" in text:
        return True
    return "{%" in text and "include" in text


class SourceFile:
    """A file's content. Offsets count in `text`, which has no BOM and only `\\n` line ends."""

    def __init__(
        self,
        path: str,
        name: str,
        data: bytes,
        form: str,
        python_markdown: bool = False,
    ) -> None:
        self.path = path  # past any symlinks
        self.name = name  # as findings show it
        self.form = form
        self.python_markdown = python_markdown
        self.exact = data.decode("utf-8", "surrogateescape")  # encodes back to the same bytes
        self.text = self.exact.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")
        self.changed = False  # since the run began

    @cached_property
    def scan(self) -> ScannedText:
        return scan(self.text, self.form, self.python_markdown, self.metadata)

    @property
    def all_occurrences(self) -> list[Occurrence]:
        return self.scan.occurrences + self.scan.ignored

    @cached_property
    def ignored_offsets(self) -> set[int]:
        return {occurrence.start for occurrence in self.scan.ignored}

    @cached_property
    def includes(self) -> list[Include]:
        return self.scan.includes if self.form in PROSE and may_include(self.text) else []

    @cached_property
    def metadata(self) -> Metadata:
        return Metadata(self.text, self.form)

    @cached_property
    def headings(self) -> Headings:
        return Headings(self.text, self.form, self.python_markdown, self.metadata)

    @property
    def title(self) -> str:
        """The title in the metadata, or else the first heading."""
        return self.metadata.value("title") or (self.headings[0].words if self.headings else "")

    @cached_property
    def slugs(self) -> list[str]:
        """What a blog may name the page after: its stated slug, or else the file's name and its title."""
        if stated := self.metadata.value("slug"):
            return [page_slug(stated)]
        name = slug(os.path.splitext(os.path.basename(self.name))[0])
        if self.form == "markdown" and not self.metadata.fields:  # no blog takes that for a post
            return [name]
        return [name, slug(self.title)]

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer("\n", self.text))]

    def line(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def end_of_line(self, offset: int) -> int:
        line = self.line(offset)
        return self.line_starts[line] - 1 if line < len(self.line_starts) else len(self.text)

    def typed(self, occurrence: Occurrence) -> str:
        return "".join(map(str.strip, self.text[occurrence.start : occurrence.end].split("\n")))

    def with_text(self, text: str) -> SourceFile:
        """Returns the file as it would be with another text."""
        data = text.encode("utf-8", "surrogateescape")
        return SourceFile(self.path, self.name, data, self.form, self.python_markdown)

    def offsets_shown(self, include: Include) -> range:
        """Returns the offsets that an include shows."""
        lines = range(len(self.line_starts))[slice(*include.lines)]
        if not lines:
            return range(0)
        start = self.line_starts[lines[0]]
        end = self.line_starts[lines.stop] if lines.stop < len(self.line_starts) else len(self.text)
        start = max(self.text.find(include.after, start, end), start)
        stop = self.text.find(include.before, start + len(include.after), end) if include.before else -1
        return range(start, end if stop < 0 else stop)


class Part(NamedTuple):
    """A stretch of a file that a page shows."""

    source: SourceFile
    offsets: range
    folder: str  # where its relative links start

    @property
    def text(self) -> str:
        return self.source.text[self.offsets.start : self.offsets.stop]


class SourceFiles:
    """Reads each file once.

    Make it at the start of a run, since a file that changes after that is never written.
    """

    def __init__(
        self, root: Path, python_markdown: bool, include_dirs: list[Path], earlier: SourceFiles | None = None
    ) -> None:
        """What `earlier` has read from a file before the build serves again, if the file is unchanged."""
        self.root = root
        self.led_out: set[str] = set()  # paths that were not followed
        self.failures: dict[str, str] = {}  # path: why it could not be read
        self._python_markdown, self._include_dirs = python_markdown, list(map(str, include_dirs))
        self._began = time.time_ns()
        self._by_path: dict[str, SourceFile | None] = {}
        self._by_reading: dict[tuple[str, str, bool], SourceFile] = {}
        self._read_earlier = earlier._by_reading if earlier else {}
        self._parts: dict[str, list[Part]] = {}

    def get(self, path: str, form: str = "markdown") -> SourceFile | None:
        """Returns a source of the site, or None if it cannot be read.

        `form` applies to a file whose name does not tell. Symlinks to one file share a SourceFile.
        """
        if path not in self._by_path:
            self._by_path[path] = self._get(path, format_of(path) or form, self._python_markdown)
        return self._by_path[path]

    def named(self, name: str | Path) -> SourceFile | None:
        """Returns the source with this path from the project's root, as a finding names it."""
        return self.get(os.path.normpath(self.root / name))

    def get_outside(self, path: str) -> SourceFile | None:
        """Returns a file that is no part of the site, read as a code host shows it."""
        return self._get(path, format_of(path) if is_prose(path) else "text", python_markdown=False)

    def get_docstrings(self, path: str) -> SourceFile | None:
        """Returns a Python module, of which only the docstrings are read."""
        return self._get(path, "docstrings", python_markdown=True)

    def earlier_version(self, path: str, data: bytes, form: str = "markdown") -> SourceFile:
        """Returns the source that a file was when it had this content."""
        return SourceFile(path, path, data, format_of(path) or form, self._python_markdown)

    def parts(self, path: str) -> list[Part]:
        """Returns all of a source, and then each stretch that it includes, however indirectly."""
        if path not in self._parts:
            source = self.get(path)
            whole = source and Part(source, range(len(source.text)), os.path.dirname(path))
            self._parts[path] = self._with_includes(whole) if whole else []
        return self._parts[path]

    def may_read(self, path: str) -> bool:
        """Whether a path stays in the repository. A symlink may come with a stranger's pull request."""
        if leads_out(path, self.readable_folder):
            self.led_out.add(path)
            return False
        return True

    @cached_property
    def readable_folder(self) -> Path:
        return readable_folder(self.root)

    def _get(self, path: str, form: str, python_markdown: bool) -> SourceFile | None:
        try:
            return self._read(path, form, python_markdown)
        except Unreadable as why:
            log.debug("%s is not read: %s", path, why)
            self.failures[path] = str(why)
            return None

    def _read(self, path: str, form: str, python_markdown: bool) -> SourceFile:
        """Returns a file as a source, the same object for the same reading. Raises Unreadable."""
        if "\0" in path:
            raise Unreadable("no file can have that name")
        real = os.path.realpath(path)
        if real != path and not self.may_read(path):
            raise Unreadable("a symlink leads it out of the project")
        reading = real, form, python_markdown
        if known := self._by_reading.get(reading):
            return known
        data, status = read_bytes(real)
        if b"\0" in data[:64]:
            raise Unreadable("it is not UTF-8 text (UTF-16, perhaps)")
        source = SourceFile(real, relative(path, self.root), data, form, python_markdown)
        earlier = self._read_earlier.get(reading)
        if earlier and (earlier.name, earlier.exact) == (source.name, source.exact):
            source = earlier
        # A time in the future comes from a wrong clock, not from an edit.
        now = time.time_ns()
        source.changed = self._began < status.st_mtime_ns <= now or self._began < status.st_ctime_ns <= now
        self._by_reading[reading] = source
        return source

    def _with_includes(self, whole: Part) -> list[Part]:
        """Returns a part, and then what it includes at any depth, each once."""
        parts = [whole]
        seen = {(whole.source, whole.offsets)}
        for parent in parts:  # it grows as includes are found
            beside = whole.folder if parent is whole else os.path.dirname(parent.source.path)
            for include in parent.source.includes:
                child = (
                    self._included(include, parent.source, beside)
                    if include.start in parent.offsets
                    else None
                )
                if child is None or (child, offsets := child.offsets_shown(include)) in seen:
                    continue
                seen.add((child, offsets))
                parts.append(
                    Part(child, offsets, os.path.dirname(child.path) if include.rebased else parent.folder)
                )
        return parts

    def _included(self, include: Include, parent: SourceFile, beside: str) -> SourceFile | None:
        starts = [beside, *self._include_dirs] if include.beside else [*self._include_dirs, beside]
        for start in starts:
            path = os.path.normpath(os.path.join(start, include.path))
            if os.path.isfile(path):
                return self.get(path, parent.form)
        return None

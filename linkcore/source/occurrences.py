"""What the scanners find, and which of it the author has marked to be left alone."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Literal, NamedTuple
lazy from html import unescape
lazy from html.entities import html5

from linkcore.extract.rules import IGNORE_FROM, IGNORE_UNTIL
from linkcore.model import Role

KeyPath = tuple[str | int, ...]  # the keys and list positions that lead to a value
UNUSED = -1

Syntax = Literal[
    "markdown",  # an inline link or a definition: the only kind that a generator may rewrite
    "autolink",
    "bare",  # a URL in Markdown prose, which only some sites turn into a link
    "html",
    "css",
    "rst",
    "rst-bare",
    "value",  # a whole string in settings, metadata or a template
    "rooted",  # a string that a template resolves against the site's root
]


class Occurrence(NamedTuple):
    """One link in a text."""

    start: int
    end: int
    link: str  # with the escapes of its syntax undone
    syntax: Syntax
    unsafe: str = ""  # characters that would end the link here, beyond those that do anywhere
    used_at: int | None = None  # for a definition: where it is first used, or UNUSED
    refusal: str = ""  # why no other link can be written here
    role: Role | None = None  # None where the markup does not show it
    keys: KeyPath = ()  # of the setting or metadata that holds it
    owner: str = ""  # the dotted name, within its module, of the object whose docstring holds it

    @property
    def is_setting(self) -> bool:
        """Whether it is a value that only looks like a link. What reads the value decides if it is one."""
        return bool(self.keys) and self.syntax in ("value", "bare", "rst-bare")


class Include(NamedTuple):
    """Another file that is shown in this one, whole or in part."""

    path: str
    start: int  # where the including text names it
    beside: bool = True  # the path starts at the including file, sooner than at an include folder
    rebased: bool = False  # its links are relative to itself, not to the page
    after: str = ""
    before: str = ""
    lines: tuple[int | None, int | None] = (None, None)  # a slice


class ScannedText(NamedTuple):
    occurrences: list[Occurrence]
    includes: list[Include]
    ignored: list[Occurrence]  # links that the author has marked to be left alone


BARE_URL = r"""https?://(?>(?:[^\s<>"`|\\()\[\]。，、；！？“”]+|\([^\s<>()]*\)|\[[^\s\[\]]*\](?![(\[]))+)"""
_SENTENCE_END = ".,;:!?&'*_~：）」』’»…"


def trim_bare(url: str) -> str:
    """Drops the punctuation that belongs to the sentence."""
    return url.rstrip(_SENTENCE_END)


def stripped(text: str, start: int, end: int) -> tuple[int, int]:
    """Returns the span without the white space at its ends."""
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def blank(text: str) -> str:
    """Hides text from a later pass, and keeps every offset and line."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def unescape_entities(text: str) -> str:
    """Decodes as in an attribute, where `&copy=1` is no entity."""
    if "&" not in text:
        return text

    def decode(entity: re.Match[str]) -> str:
        if name := entity["name"]:
            return html5.get(name, entity[0])
        return unescape(entity[0])

    return re.sub(r"&(?:#\d{1,8};?|#[xX][0-9a-fA-F]{1,8};?|(?P<name>\w++(?:;|(?!=))))", decode, text)


def embedded(occurrences: Iterable[Occurrence], offset: int, unsafe: str = "") -> Iterator[Occurrence]:
    """Occurrences that were found in a part of a text, as the whole text has them."""
    for occurrence in occurrences:
        yield occurrence._replace(
            start=occurrence.start + offset, end=occurrence.end + offset, unsafe=occurrence.unsafe + unsafe
        )


class IgnoredRanges:
    """A scanner adds them as it goes. One may come after those that it holds."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []  # the furthest end so far, so that ranges may nest
        self._off_at: int | None = None
        self._definitions: set[int] = set()

    def __bool__(self) -> bool:
        return bool(self._starts) or self._off_at is not None

    def add(self, start: int, end: int) -> None:
        if self._off_at is not None:
            return
        inner = bisect_right(self._starts, start)
        furthest = max([end, *self._ends[-1:]])
        self._starts[inner:] = [start]
        self._ends[inner:] = [furthest]

    def switch(self, directive: str, position: int) -> None:
        """Obeys a comment that turns checking off, or on again."""
        if directive == IGNORE_FROM and self._off_at is None:
            self._off_at = position
        elif directive == IGNORE_UNTIL and self._off_at is not None:
            start, self._off_at = self._off_at, None
            self.add(start, position)

    def add_definitions(self, definitions: list[tuple[str, Occurrence]], uses: dict[str, list[int]]) -> None:
        """Marks the definitions all of whose uses are left alone. Both come with their labels."""
        if not self:
            return
        labels = {label for label, offsets in uses.items() if offsets and all(map(self.covers, offsets))}
        self._definitions = {definition.start for label, definition in definitions if label in labels}

    def covers(self, offset: int) -> bool:
        if self._off_at is not None and offset >= self._off_at:
            return True
        count = bisect_right(self._starts, offset)
        return count > 0 and offset < self._ends[count - 1]

    def sort_out(self, occurrences: Iterable[Occurrence], includes: Iterable[Include] = ()) -> ScannedText:
        """Puts the links in the order of the text, and drops empty ones."""
        links = sorted(filter(attrgetter("link"), occurrences), key=attrgetter("start"))
        if not self:
            return ScannedText(links, list(includes), [])
        scanned = ScannedText([], list(includes), [])
        for occurrence in links:
            if self.covers(occurrence.start) or occurrence.start in self._definitions:
                scanned.ignored.append(occurrence)
            else:
                scanned.occurrences.append(occurrence)
        return scanned


def in_order(occurrences: Iterable[Occurrence]) -> ScannedText:
    """Returns the links in the order of the text, for a format that has no way to mark one."""
    return IgnoredRanges().sort_out(occurrences)

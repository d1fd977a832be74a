"""A typed link, as one rule reads it."""

from collections.abc import Iterable
from typing import NamedTuple

from linkcore.locate.files import SourceFile
from linkcore.markup.occurrences import Occurrence
from linkcore.model import Place


class Position(NamedTuple):
    source: SourceFile
    offset: int


class SourceLink(NamedTuple):
    source: SourceFile
    occurrence: Occurrence
    folder: str  # where its path starts among the sources
    base: str | None  # the URL that it was read against; None if it was read as a source's path
    weak: bool = False  # counts only where nothing better explains the built link
    rule: str = ""  # for the debug log
    ignored: bool = False  # by a comment in the source

    @property
    def position(self) -> Position:
        return Position(self.source, self.occurrence.start)

    @property
    def place(self) -> Place:
        source, occurrence = self.source, self.occurrence
        return Place(source.name, source.line(occurrence.start), source.typed(occurrence))

    def refusing(self, why: str) -> SourceLink:
        """The same link, which `fix` must leave to the author."""
        return self._replace(occurrence=self.occurrence._replace(refusal=why))


def distinct(links: Iterable[SourceLink]) -> list[SourceLink]:
    """The first reading of each."""
    first: dict[Position, SourceLink] = {}
    for link in links:
        first.setdefault(link.position, link)
    return list(first.values())


def strong(links: list[SourceLink]) -> list[SourceLink]:
    return distinct(link for link in links if not link.weak)


def best(links: list[SourceLink]) -> list[SourceLink]:
    return strong(links) or distinct(links)

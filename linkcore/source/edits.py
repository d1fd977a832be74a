"""Changes to a text."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    """The new text for a span. An empty span makes it an insertion."""

    start: int
    end: int
    text: str


def splice(text: str, edits: list[Edit], start: int = 0, end: int | None = None) -> str:
    """Returns a part of the text with the edits made, which are in order and lie within it."""
    parts: list[str] = []
    for edit in edits:
        parts += text[start : edit.start], edit.text
        start = edit.end
    return "".join(parts) + text[start:end]


def without_overlaps(edits: Iterable[Edit]) -> list[Edit]:
    """Returns the edits in the text's order, each once. Of two that overlap, the one given first stays."""
    kept: list[Edit] = []
    for edit in dict.fromkeys(edits):
        at = bisect_right(kept, (edit.start, edit.end), key=lambda other: (other.start, other.end))
        neighbours = kept[max(at - 1, 0) : at + 1]
        if not any(other.start < edit.end and edit.start < other.end for other in neighbours):
            kept.insert(at, edit)
    return kept

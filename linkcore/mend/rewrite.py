"""Puts new text into a source, and checks that its markup still reads as it did."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

lazy import yaml

from linkcore.source.edits import Edit, splice
from linkcore.source.files import BOM, SourceFile

_LINE_END = re.compile("\r\n?|\n")


class _Span(NamedTuple):
    start: int
    end: int
    syntax: str


def sound_edits(source: SourceFile, edits: list[Edit]) -> list[Edit]:
    """Returns the edits of links after which the file reads as before, but for those links."""
    misread = _misread(source, edits)
    if not misread:
        return edits
    others = [edit for edit in edits if edit.start not in misread]
    return [] if _misread(source, others) else others


def _misread(source: SourceFile, edits: list[Edit]) -> set[int]:
    """Returns the offsets of the links that a new scan does not find in place, and -1 for a new link."""
    ends = [edit.end for edit in edits]
    shifts = [0, *accumulate(len(edit.text) - (edit.end - edit.start) for edit in edits)]

    def moved(offset: int) -> int:
        return offset + shifts[bisect_right(ends, offset)]

    expected = {
        _Span(moved(occurrence.start), moved(occurrence.end), occurrence.syntax): occurrence.start
        for occurrence in source.scan.occurrences
    }
    occurrences = source.with_text(splice(source.text, edits)).scan.occurrences
    found = {_Span(occurrence.start, occurrence.end, occurrence.syntax) for occurrence in occurrences}
    return {expected.get(span, -1) for span in found ^ expected.keys()}


def breaks_syntax(source: SourceFile, mended: str) -> bool:
    """Whether the edits make a YAML file unreadable, which one wrong character can."""
    return source.form == "yaml" and not _is_yaml(mended) and _is_yaml(source.exact)


def _is_yaml(text: str) -> bool:
    try:
        yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError, RecursionError:
        return False
    return True


def exact_edits(source: SourceFile, edits: list[Edit]) -> list[Edit]:
    """Returns the same edits, for the text that still has its BOM and its own line ends."""
    line_ends = list(_LINE_END.finditer(source.exact))
    starts = [len(BOM) if source.exact.startswith(BOM) else 0, *(end.end() for end in line_ends)]
    newline = line_ends[0][0] if line_ends else "\n"

    def exact(offset: int) -> int:
        line = source.line(offset) - 1
        return starts[line] + offset - source.line_starts[line]

    return [Edit(exact(edit.start), exact(edit.end), edit.text.replace("\n", newline)) for edit in edits]

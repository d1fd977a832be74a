"""Shows edits as a unified diff. It is built from them, since difflib takes quadratic time to find them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from linkcore.source.edits import Edit, splice

_CONTEXT = 3  # lines


class _Replacement(NamedTuple):
    """The old lines from `first` to just before `stop`, and what takes their place."""

    first: int
    stop: int
    new: list[str]


def diff(name: str, text: str, edits: list[Edit]) -> str:
    """Returns a unified diff of these edits to a file's text."""
    lines = _lines(text)
    hunks: list[list[_Replacement]] = []
    for replacement in _replacements(text, lines, edits):
        if not hunks or replacement.first - hunks[-1][-1].stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(replacement)
    out = [f"--- {_quoted('a/' + name)}\n+++ {_quoted('b/' + name)}\n"]
    shift = 0
    for hunk in hunks:
        first, stop = max(hunk[0].first - _CONTEXT, 0), min(hunk[-1].stop + _CONTEXT, len(lines))
        growth = sum(len(part.new) - (part.stop - part.first) for part in hunk)
        old_start = first + 1 if lines else 0
        out.append(f"@@ -{old_start},{stop - first} +{first + 1 + shift},{stop - first + growth} @@\n")
        shift += growth
        for part in hunk:
            out += _marked(" ", lines[first : part.first])
            out += _marked("-", lines[part.first : part.stop]) + _marked("+", part.new)
            first = part.stop
        out += _marked(" ", lines[first:stop])
    return "".join(out)


def _replacements(text: str, lines: list[str], edits: list[Edit]) -> Iterator[_Replacement]:
    """Yields each line that changes; lines that one link is wrapped over count as one."""
    pending = edits[::-1]
    first = start = end = 0
    here: list[Edit] = []
    for number, line in enumerate(lines or [""]):
        end += len(line)
        while pending and (pending[-1].start < end or end == len(text)):
            here.append(pending.pop())
        if here and here[-1].end > end:
            continue
        if here:
            yield _narrowed(first, lines[first : number + 1], _lines(splice(text, here, start, end)))
        first, start, here = number + 1, end, []


def _narrowed(first: int, old: list[str], new: list[str]) -> _Replacement:
    """Returns the replacement without the lines that an insertion leaves as they were."""
    if new[-len(old) :] == old:
        return _Replacement(first, first, new[: -len(old)])
    if new[: len(old)] == old:
        return _Replacement(first + len(old), first + len(old), new[len(old) :])
    return _Replacement(first, first + len(old), new)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)  # git ends lines at \n alone


def _marked(mark: str, lines: list[str]) -> list[str]:
    marked = [mark + line for line in lines]
    if marked and not marked[-1].endswith("\n"):
        marked.append("\n\\ No newline at end of file\n")
    return marked


def _quoted(name: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda char: f"\\{ord(char[0]):03o}", name)
    if escaped != name:
        return f'"{escaped}"'
    return f"{name}\t" if " " in name else name

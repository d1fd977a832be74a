"""Links in the Markdown cells of a Jupyter notebook, at their offsets in its JSON."""

import json
import re
from bisect import bisect_right
from collections import defaultdict

from linkcore.source import markdown
from linkcore.source.occurrences import Occurrence, ScannedText
from linkcore.source.strings import QuotedString, quoted_strings

# A run of plain characters, a surrogate pair, or another escape.
_PIECE = re.compile(r"""[^\\]++|\\u[dD][89abAB]\w\w\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]""")
_SPLIT = "the link is split over several of the notebook's strings"


def scan(text: str) -> ScannedText:
    scanned = ScannedText([], [], [])
    for cell in markdown_cells(text):
        found = markdown.scan(cell.text, python_markdown=False)
        scanned.occurrences.extend(map(cell.in_file, found.occurrences))
        scanned.ignored.extend(map(cell.in_file, found.ignored))
    return scanned


def markdown_cells(text: str) -> list[Cell]:
    sources: defaultdict[int, list[QuotedString]] = defaultdict(list)
    numbers = []
    for string in quoted_strings(text):
        match string.keys:
            case ("cells", int(number), "source", *_):
                sources[number].append(string)
            case ("cells", int(number), "cell_type") if text[string.start : string.end] == "markdown":
                numbers.append(number)
    return [Cell(text, sources[number]) for number in numbers]


class Cell:
    """A cell's decoded text, and the way back from it to the file."""

    def __init__(self, file_text: str, strings: list[QuotedString]) -> None:
        self._file_text = file_text
        self._pieces: list[re.Match[str]] = []
        self._starts: list[int] = []  # of each piece, in the decoded text
        parts = []
        length = 0
        for string in strings:
            for piece in _PIECE.finditer(file_text, string.start, string.end):
                decoded = piece[0]
                if decoded.startswith("\\"):
                    decoded = json.loads(f'"{decoded}"').replace("\r", " ")
                self._pieces.append(piece)
                self._starts.append(length)
                parts.append(decoded)
                length += len(decoded)
        self.text = "".join(parts)

    def in_file(self, occurrence: Occurrence) -> Occurrence:
        start, end = self.span(occurrence.start)[0], self.span(occurrence.end - 1)[1]
        occurrence = occurrence._replace(start=start, end=end)
        if occurrence.used_at is not None and occurrence.used_at >= 0:
            occurrence = occurrence._replace(used_at=self.span(occurrence.used_at)[0])
        if re.search(r'(?<!\\)"', self._file_text[start:end]):
            return occurrence._replace(refusal=_SPLIT)
        return occurrence

    def span(self, offset: int) -> tuple[int, int]:
        """Returns where the file has one character of the cell."""
        number = bisect_right(self._starts, offset) - 1
        piece = self._pieces[number]
        if piece[0].startswith("\\"):
            return piece.span()
        start = piece.start() + offset - self._starts[number]
        return start, start + 1

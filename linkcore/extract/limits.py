"""The limits on one document, set far above real sites.

The HTML standard has a parser copy each unclosed formatting element (`<font>`, `<b>`) into every later
paragraph, and search the open elements at most tags. So a small page can take gigabytes, or minutes.
"""

import re
from collections import Counter
from typing import NamedTuple

from linkcore.extract import LimitError

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 20_000
MAX_ATTRIBUTES = 5000
MAX_COPIES = 1_000_000  # of elements and attributes, which take about 200 bytes each
_MAX_SEARCH_STEPS = 500_000_000


def _names(text: bytes) -> frozenset[bytes]:
    return frozenset(text.split())


_FORMATTING = _names(b"a b big code em font i nobr s small strike strong tt u")
_VOID = _names(b"area base basefont br col embed frame hr image img input link meta param source track wbr")
_IMPLIED = _names(b"html head body")
_OPTIONAL_END = _names(b"p li dd dt rb rp rt rtc option optgroup caption colgroup thead tbody tfoot tr td th")
_CELLS = _names(b"td th caption object marquee template")  # formatting neither enters nor leaves them

_ATTRIBUTES = rb"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+"""
_TOKEN = (
    rb"(?is)<!--.*?(?:-->|\Z)|<(script|style|textarea|title)[\s>].*?(?:</\1|\Z)"
    rb"|<(?P<end>/?)(?P<name>[a-z][^\s/>]*+)(?P<attributes>" + _ATTRIBUTES + rb")"
)
# A formatting element that is not plainly closed: within a few tags, and in its own paragraph.
_PAST_OTHER_TAGS = rb"(?:[^<]*+<(?!/?(?:\1|p|li|dd)[\s/>])){0,100}+[^<]*+<"
_NESTED_PAIR = rb"\1[\s>]" + _PAST_OTHER_TAGS + rb"/\1>" + _PAST_OTHER_TAGS
_LEFT_OPEN = re.compile(
    rb"<(?=[abcefinstuABCEFINSTU])(?i:(" + b"|".join(sorted(_FORMATTING)) + rb")(?=[\s/>])"
    rb"(?!" + _PAST_OTHER_TAGS + rb"(?:" + _NESTED_PAIR + rb"){0,5}/\1[\s>]))(?P<attributes>[^>]*+)"
)
_WINDOW, _WINDOW_EVERY = 256, 4096
_STRETCH, _STRETCH_EVERY = 2048, 32_768


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")


def looks_harmless(page: bytes, *, by_samples: bool) -> bool:
    """Whether a quick look shows a page to be within the limits.

    `check_markup` costs many times as much as parsing.
    """
    for at in range(_STRETCH_EVERY, len(page), _STRETCH_EVERY):
        if _is_odd(page, at, at + _STRETCH):
            return False
    if len(page) < 2 * _WINDOW_EVERY or (by_samples and not _samples_leave_open(page)):
        return True
    copies = 0
    for element in _LEFT_OPEN.finditer(page):
        copies += _copies(element["attributes"])
    return not copies or copies * page.count(b"<") <= MAX_COPIES


def _is_odd(page: bytes, start: int, end: int) -> bool:
    """Whether a stretch only opens elements, or may be all attributes."""
    tags = page.count(b"<", start, end)
    if tags:
        return tags - 2 * page.count(b"</", start, end) >= 30
    before = max(0, start - 2 * _STRETCH_EVERY)
    is_in_tag = page.rfind(b"<", before, start) > page.rfind(b">", before, start)
    return is_in_tag and len(page[start:end].split()) >= 30


def _samples_leave_open(page: bytes) -> bool:
    for at in range(0, len(page), _WINDOW_EVERY):
        in_window = _LEFT_OPEN.search(page, at, at + _WINDOW)
        if in_window and _LEFT_OPEN.match(page, in_window.start()):
            return True
    return False


def check_markup(page: bytes) -> None:
    """Raises LimitError if the parser would pass a limit."""
    parser = _ParserModel()
    for token in re.finditer(_TOKEN, page):
        if token["end"]:
            parser.end(token["name"].lower())
        elif token["name"]:
            _check_attributes(token["attributes"])
            parser.start(token["name"].lower(), token["attributes"])


def _check_attributes(attributes: bytes) -> None:
    if len(attributes) > MAX_ATTRIBUTES and _count(attributes) > MAX_ATTRIBUTES:
        raise LimitError(f"an element has more than the limit of {MAX_ATTRIBUTES:,} attributes")


def _count(attributes: bytes) -> int:
    return len(re.sub(rb"""=\s*+(?:"[^"]*+"|'[^']*+')""", b" ", attributes).split())


def _copies(attributes: bytes) -> int:
    """Returns what one copy of an element counts for."""
    return 1 + _count(attributes) + len(attributes) // 200


class _Formatting(NamedTuple):
    name: bytes
    attributes: bytes
    depth: int
    copies: int = 0  # known once it is carried


class _CellFormatting:
    """The formatting elements of one table cell, or of the page outside any."""

    def __init__(self) -> None:
        self.open: list[_Formatting] = []
        self.carried: list[_Formatting] = []  # still open when their block ended


class _ParserModel:
    """Follows the standard's tree construction just far enough to know its cost."""

    def __init__(self) -> None:
        self._stack: list[bytes] = []  # the open elements, other than formatting ones
        self._open: Counter[bytes] = Counter()
        self._cells = [_CellFormatting()]
        self._copies = self._steps = 0

    def start(self, name: bytes, attributes: bytes) -> None:
        """Follows what a start tag does to the open elements."""
        is_foreign = self._open[b"svg"] or self._open[b"math"] or name in (b"svg", b"math")
        if name in _VOID or name in _IMPLIED or (is_foreign and attributes.endswith(b"/")):
            return
        if name in _FORMATTING:
            self._start_formatting(name, attributes)
        else:
            if name in _OPTIONAL_END:
                self._end_sibling(name)
            self._stack.append(name)
            self._open[name] += 1
            if name in _CELLS:
                self._cells.append(_CellFormatting())
        self._search()

    def end(self, name: bytes) -> None:
        self._search()
        if name in _FORMATTING:
            self._end_formatting(name)
        elif self._open[name]:
            while self._pop() != name:
                pass

    def _start_formatting(self, name: bytes, attributes: bytes) -> None:
        cell = self._cells[-1]
        if name in (b"a", b"nobr"):
            self._end_formatting(name)
        cell.open.append(_Formatting(name, attributes, len(self._stack)))

    def _end_formatting(self, name: bytes) -> None:
        cell = self._cells[-1]
        for elements in (cell.open, cell.carried):
            for position in reversed(range(len(elements))):
                self._steps += 100  # this loop is slower than the parser's
                if elements[position].name == name:
                    del elements[position]
                    return

    def _end_sibling(self, name: bytes) -> None:
        """Ends the open element that this start tag implies the end of, as `<p>` ends a paragraph."""
        for position in range(1, min(len(self._stack), 5) + 1):
            element = self._stack[-position]
            if element == name or {element, name} == {b"td", b"th"}:
                for _ in range(position):
                    self._pop()
                return
            if element not in _OPTIONAL_END and element != b"span":
                return

    def _pop(self) -> bytes:
        """Closes the innermost element and returns its name. Raises LimitError past MAX_COPIES."""
        name = self._stack.pop()
        self._open[name] -= 1
        if name in _CELLS:
            self._cells.pop()
            return name
        cell = self._cells[-1]
        while cell.open and cell.open[-1].depth > len(self._stack):
            self._carry(cell, cell.open.pop())
        for element in cell.carried:
            self._copies += element.copies
        if self._copies > MAX_COPIES:
            raise LimitError(
                f"its unclosed formatting elements, such as <font>, pass the limit of {MAX_COPIES:,} copies"
            )
        return name

    def _carry(self, cell: _CellFormatting, element: _Formatting) -> None:
        """Carries an unclosed formatting element into later blocks.

        The standard keeps only three that are alike.
        """
        element = element._replace(depth=0, copies=_copies(element.attributes))
        self._steps += 10 * len(cell.carried)
        if cell.carried.count(element) < 3:
            cell.carried.append(element)

    def _search(self) -> None:
        depth = len(self._stack) + len(self._cells[-1].open)
        self._steps += depth
        if depth > MAX_DEPTH:
            raise LimitError(f"its elements nest deeper than the limit of {MAX_DEPTH:,}")
        if self._steps > _MAX_SEARCH_STEPS:
            raise LimitError(f"it has too many tags for elements that nest {depth:,} deep")

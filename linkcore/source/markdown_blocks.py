"""Splits a Markdown text into blocks, and hides its code: fences, indented blocks and spans."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from linkcore.source.occurrences import blank

TAB = 4
BlockKind = Literal["code", "html", "text", "blank"]
_FENCE = re.compile(r"(?:(?:[-*+:]|\d+[.)])[ \t]+)?(`{3,}+(?!.*`)|~{3,}+(?!.*~~~))")
_PROSE_FENCE = re.compile(
    r"(?:`{3,}+|~{3,}+)\{(?:admonition|attention|caution|danger|error|hint|important|note|seealso|tip|warning)\}"
)
_ITEM = re.compile(r"(?:[-*+]|\d+[.)])(?:[ \t]|$)")
# An admonition, a tab, a footnote, a definition or a directive's options: what follows is indented.
_CONTAINER = re.compile(r"(?:!!!|\?\?\?\+?) ?\w|===[+!]{0,2} +\"|\[\^[^\]]*\]:|:(?:::)?[ \t]")
_ONE_LINER = re.compile(r"#|(?:[-*_=][ \t]*+){3,}$|///")
HTML_BLOCK = re.compile(
    r"<(address|article|aside|blockquote|center|details|div|dl|figure|footer|form|h[1-6]|header|iframe|main"
    r"|nav|object|ol|p|pre|section|table|ul|video)(?=[\s>]|$)(?![^>]*\smarkdown)",
    re.I,
)
_HIGHLIGHT_TAG = re.compile(r"\{(?:%-?|\{[<%])\s*(highlight|code|codeblock)\s")


class Line(NamedTuple):
    quotes: int
    indent: int  # not counting the marks of block quotes
    body: str
    length: int  # of the whole line


class _Container(NamedTuple):
    quotes: int
    indent: int  # of its marker


class Block(NamedTuple):
    """A run of lines that are all code, all raw HTML, or one paragraph, heading or list item."""

    kind: BlockKind
    first: int  # the number of its first line, from 0
    lines: list[Line]


def read_blocks(text: str, python_markdown: bool, *, indented_code: bool = True) -> Iterator[Block]:
    """Yields the blocks of a text, which together have all its lines."""
    lines = [_split(line) for line in text.split("\n")]
    reader = _BlockReader(lines, python_markdown, indented_code)
    number = 0
    while number < len(lines):
        end, kind = reader.read(number)
        yield Block(kind, number, lines[number:end])
        number = end


def hide_code(text: str, python_markdown: bool, *, indented_code: bool = True) -> str:
    """Returns the text with blanks for its code, and for the marks of its block quotes."""
    shown = []
    for kind, _, lines in read_blocks(text, python_markdown, indented_code=indented_code):
        block = "\n".join([line.body.rjust(line.length) for line in lines])
        if kind == "code":
            block = blank(block)
        elif kind == "text" and "`" in block:
            block = hide_spans(block)
        shown.append(block)
    return "\n".join(shown)


def _split(line: str) -> Line:
    body = line.lstrip(" \t>")
    if len(body) == len(line):
        return Line(0, 0, line, len(line))
    margin = line[: len(line) - len(body)].expandtabs(TAB)
    return Line(margin.count(">"), len(margin.replace("> ", "").replace(">", "")), body, len(line))


class _BlockReader:
    """Reads one block after another, and tracks the lists and admonitions that they are in."""

    def __init__(self, lines: list[Line], python_markdown: bool, indented_code: bool) -> None:
        self.indented_code = indented_code
        self.lines = lines
        self.python_markdown = python_markdown
        self.prose_closer = -1  # the line that ends the last fence around prose
        self.containers: list[_Container] = []
        self.unclosed: set[str] = set()  # each is searched to the end of the text only once

    def read(self, number: int) -> tuple[int, BlockKind]:
        """Returns the line after the block that starts at this one, and the block's kind."""
        line = self.lines[number]
        if not line.body:
            return number + 1, "blank"
        while self.containers and not self._holds(self.containers[-1], line):
            self.containers.pop()
        margin = self.containers[-1].indent + TAB if self.containers else 0
        if self.indented_code and line.indent >= margin + TAB:
            return number + 1, "code"
        if _ONE_LINER.match(line.body):
            return number + 1, "text"
        if _ITEM.match(line.body) or _CONTAINER.match(line.body):
            self.containers.append(_Container(line.quotes, margin if self.python_markdown else line.indent))
        if self._bounds_fenced_prose(number):
            return number + 1, "code"
        if end := self._fence_end(number) or self._highlight_end(number):
            return end, "code"
        if end := self._html_end(number):
            return end, "text" if line.indent else "html"
        if line.body.startswith(("!!!", "???", "===")):
            return number + 1, "text"
        return self._paragraph_end(number), "text"

    def _bounds_fenced_prose(self, number: int) -> bool:
        """Whether a line is a fence of one of MyST's admonitions, whose content is no code."""
        if number > self.prose_closer and _PROSE_FENCE.match(self.lines[number].body):
            if end := self._fence_end(number):
                self.prose_closer = end - 1
                return True
            return False
        return number == self.prose_closer and bool(_FENCE.match(self.lines[number].body))

    def _holds(self, container: _Container, line: Line) -> bool:
        needed = TAB if self.python_markdown else 2
        return line.quotes >= container.quotes and line.indent >= container.indent + needed

    def _paragraph_end(self, number: int) -> int:
        """Returns the number of the first line after the paragraph that starts at this one."""
        first = self.lines[number]
        lists_interrupt = bool(self.containers) or not self.python_markdown
        for end in range(number + 1, len(self.lines)):
            quotes, indent, body, _ = self.lines[end]
            if not body or quotes > first.quotes:
                return end
            if body[0].isalpha():
                continue
            if _FENCE.match(body) or _HIGHLIGHT_TAG.match(body):
                return end
            if indent < first.indent + (2 * TAB if self.containers else TAB) and (
                body[0] == "|"
                or _ONE_LINER.match(body)
                or _CONTAINER.match(body)
                or HTML_BLOCK.match(body)
                or (lists_interrupt and _ITEM.match(body))
            ):
                return end
        return len(self.lines)

    def _fence_end(self, number: int) -> int | None:
        """Returns the number of the line after a fenced block, or None if this line opens none."""
        opener = self.lines[number]
        fence = _FENCE.match(opener.body)
        if fence is None or fence[1][0] in self.unclosed:
            return None
        deepest = opener.indent + fence.start(1) + TAB - 1
        for end in range(number + 1, len(self.lines)):
            quotes, indent, body, _ = self.lines[end]
            if quotes < opener.quotes and body:
                return end
            closes = body.startswith(fence[1]) and not body.rstrip().strip(fence[1][0])
            if closes and quotes == opener.quotes and indent <= deepest:
                return end + 1
        if not self.python_markdown:
            return len(self.lines)
        self.unclosed.add(fence[1][0])
        return None

    def _highlight_end(self, number: int) -> int | None:
        """Returns the line after a code sample in Jekyll's or Hugo's tags, if one starts here."""
        tag = _HIGHLIGHT_TAG.match(self.lines[number].body)
        return tag and self._balanced_end(number, rf"\{{[{{<%-]{{1,2}}\s*(end|/)?{tag[1]}\b")

    def _html_end(self, number: int) -> int | None:
        """Returns the line after a block of raw HTML, if one starts here.

        Indentation means nothing inside raw HTML.
        """
        body = self.lines[number].body
        if body.startswith("<!--"):
            return self._balanced_end(number, "<!--|(-->)")
        tag = HTML_BLOCK.match(body)
        return tag and self._balanced_end(number, rf"(?i)<(/)?{tag[1].lower()}(?=[\s>]|$)")

    def _balanced_end(self, number: int, pattern: str) -> int | None:
        """Returns the line after the one on which the tags balance.

        `pattern` matches opening and closing tags; its group tells the closing ones.
        """
        if pattern in self.unclosed:
            return None
        depth, tags = 0, re.compile(pattern)
        for end in range(number, len(self.lines)):
            for closing in tags.findall(self.lines[end].body):
                depth += -1 if closing else 1
            if depth <= 0:
                return end + 1
        self.unclosed.add(pattern)
        return None


def hide_spans(block: str) -> str:
    """Returns a block with blanks for its code spans.

    A span runs from some backticks to the next run of as many.
    """
    runs = [run.span() for run in re.finditer("`+", block)]
    starts: defaultdict[int, deque[int]] = defaultdict(deque)
    for start, end in runs:
        starts[end - start].append(start)
    parts: list[str] = []
    position = 0
    for start, end in runs:
        if start < position:
            continue
        if block[start - 1 : start] == "\\" and block[start - 2 : start] != "\\\\":
            start += 1
        closers = starts[end - start]
        while closers and closers[0] < end:
            closers.popleft()
        if closers:
            stop = closers[0] + end - start
            parts += block[position:start], blank(block[start:stop])
            position = stop
    return "".join(parts) + block[position:]


def paragraph_end(text: str, position: int) -> int:
    """Returns the end of the next heading, paragraph, or list or admonition with all that it holds."""
    first: Line | None = None
    after_gap = False
    for found in re.compile(".*\n?").finditer(text, position):
        line = _split(found[0].rstrip())
        if first is None:
            if line.body.startswith("#"):
                return found.end()
            if line.body:
                first = line
        elif not line.body:
            after_gap = not line.quotes
        elif _continues(first, line, after_gap):
            after_gap = False
        else:
            return found.start()
    return len(text)


def _continues(first: Line, line: Line, after_gap: bool) -> bool:
    is_inside = line.indent > first.indent
    if not after_gap:
        return is_inside or not line.body.startswith("#")
    if _ITEM.match(first.body):
        return is_inside or (line.indent == first.indent and bool(_ITEM.match(line.body)))
    return is_inside and bool(_CONTAINER.match(first.body))

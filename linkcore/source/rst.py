"""Links and includes in reStructuredText."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from linkcore.extract.rules import IGNORE_NEXT, directive_of
from linkcore.model import Role
from linkcore.source import values
from linkcore.source.html import HtmlScanner
from linkcore.source.metadata import Metadata
from linkcore.source.occurrences import (
    BARE_URL,
    UNUSED,
    IgnoredRanges,
    Include,
    Occurrence,
    ScannedText,
    blank,
    stripped,
    trim_bare,
)

_BULLETS = re.compile(r"[ \t]*+(?>(?:(?:[-*+•]|\(?(?:\d+|[a-zA-Z#])[.)])[ \t]+)*)")
_DIRECTIVE = re.compile(r"\.\.\s+(?:\|[^|]+\|\s+)?([\w.+:-]+?) ?::(?:\s|$)")
_TARGET = re.compile(r"\.\.\s+_(?P<name>`[^`]+`|(?:[^:\\]|\\.|:(?=\S))+):(?:\s|$)|__\s")
_COMMENT = re.compile(r"\.\.(?:\s*$|\s++(?!\[[^\]\s]+\]))")
_OPTION = re.compile(r"^[ \t]++:([\w-]+):(.*(?:\n[ \t]++[^\s:].*)*)", re.M)
_TABLE_BORDER = re.compile(r"\+[-=]{2}[-=+]*\+$|=+(?: +=+)+$")
_UNDERLINE = re.compile(r"([!-/:-@\[-`{-~])\1{3,}\s*$")
_IN_PARAGRAPH = r"(?:[^`\n]|\n(?![ \t]*+\n))"
_INLINE = re.compile(
    rf"""\\. | (?<!\w)``(?=\S)(?:{_IN_PARAGRAPH}|`(?!`))*?``+
      | (?<!\w)`(?P<phrase>(?=\S)(?>{_IN_PARAGRAPH}+))`(?P<reference>_)?
      | (?<![\w/])(?P<bare>{BARE_URL})""",
    re.X,
)
_REFERENCE = re.compile(r"(`[^`<]++`|(?<![\w.-])[^\W_]++(?:[-._][^\W_]++)*+)_(?!\w)")
_NEVER_LAST = "-.,;:!?#&%@$'()[]{}^"  # docutils leaves these out of a bare URL
_PAST_THE_END = re.compile(r"[&?#][?#].*|(#[^#?]*+(?=#)|[#?][^#?]*+(?=\?)).*")  # and stops at these
_RIGID = "the link is in a table or title whose borders would have to be redrawn"
_SAMPLES = {"code", "code-block", "sourcecode", "literalinclude", "math", "graphviz", "mermaid", "ipython"}
_SAMPLES |= {"doctest", "testcode", "testoutput", "testsetup", "testcleanup", "productionlist", "prompt"}


def scan(text: str, metadata: Metadata) -> ScannedText:
    document = _BlockScanner(text)
    prose = document.read_blocks()
    occurrences = document.occurrences + document.html.occurrences
    if in_head := list(values.in_fields(prose, metadata.line_values)):
        for occurrence in in_head:
            if "://" in occurrence.link:  # docutils makes a link of it, by its own rules
                occurrence = occurrence._replace(syntax="rst-bare")
            occurrences.append(occurrence)
        prose = values.without(prose, in_head)
    rigid = document.rigid_lines()
    line = position = 0
    for occurrence in _inline(prose):
        line += text.count("\n", position, occurrence.start)
        position = occurrence.start
        if line in rigid:
            occurrence = occurrence._replace(refusal=_RIGID)
        occurrences.append(occurrence)
    occurrences += _with_uses(document, prose)
    return document.ignored.sort_out(occurrences, document.includes)


def _with_uses(document: _BlockScanner, prose: str) -> list[Occurrence]:
    """Returns the named targets, each with the place of its first use.

    It marks as ignored those whose uses all are.
    """
    if not document.targets:
        return []
    uses = defaultdict(list)
    for reference in _REFERENCE.finditer(prose):
        uses[_target_name(reference[1])].append(reference.start())
    document.ignored.add_definitions(document.targets, uses)
    return [target._replace(used_at=next(iter(uses[name]), UNUSED)) for name, target in document.targets]


def _target_name(typed: str) -> str:
    return " ".join(typed.strip("`").lower().split())


def _inline(prose: str) -> Iterator[Occurrence]:
    for token in _INLINE.finditer(prose):
        if token["bare"]:
            url = trim_bare(_PAST_THE_END.sub(r"\1", token["bare"])).rstrip(_NEVER_LAST)
            yield Occurrence(token.start(), token.start() + len(url), url, "rst-bare", role="link")
        elif token["reference"] and token["phrase"].endswith(">") and "<" in token["phrase"]:
            start = token.start("phrase") + token["phrase"].rindex("<") + 1
            yield _address(prose, start, token.end("phrase") - 1)


def _address(text: str, start: int, end: int, role: Role = "link") -> Occurrence:
    """Returns the address at a span, whose link is empty where it only names another target."""
    start, end = stripped(text, start, end)
    typed = text[start:end]
    if typed.endswith("_") and not typed.endswith("\\_") and "://" not in typed:
        return Occurrence(start, end, "", "rst")
    link = re.sub(r"\\(.)|\s", r"\1", typed)
    return Occurrence(start, end, link, "rst", role=role)


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())


def _is_item(line: str) -> bool:
    bullets = _BULLETS.match(line)
    return bullets is not None and bool(bullets[0].strip())


class _BlockScanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.occurrences: list[Occurrence] = []
        self.includes: list[Include] = []
        self.targets: list[tuple[str, Occurrence]] = []  # with their names
        self.ignored = IgnoredRanges()
        self.html = HtmlScanner(text, self.ignored)

    def read_blocks(self) -> str:
        """Reads targets and directives; returns the text with all but its prose hidden."""
        shown = list(self.lines)
        number = 0
        while number < len(self.lines):
            first, end = self._read_block(number)
            shown[first:end] = map(blank, shown[first:end])
            number = max(end, number + 1)
        return "\n".join(shown)

    def _read_block(self, number: int) -> tuple[int, int]:
        """Records what the block at this line holds, and returns the range of lines that are no prose."""
        line = self.lines[number]
        bullets = _BULLETS.match(line)
        column = bullets.end() if bullets else 0
        depth = len(line[:column].expandtabs())
        if directive := _DIRECTIVE.match(line, column):
            return number, self._directive(directive[1].lower(), number, directive.end(), depth)
        if target := _TARGET.match(line, column):
            end = self._block_end(number, depth, to_blank=True)
            address = _address(self.text, self.starts[number] + target.end(), self.starts[end] - 1)
            if target["name"] in (None, "_"):  # anonymous
                self.occurrences.append(address)
            else:
                self.targets.append((_target_name(target["name"]), address))
            return number, end
        opens_block = not number or not self.lines[number - 1].strip() or self.lines[number - 1][:2] == ".."
        if (comment := _COMMENT.match(line, column)) and opens_block:
            end = self._block_end(number, depth, to_blank=self._is_empty_comment(number))
            self._obey(line[comment.end() :], end)
            return number, end
        if line.startswith(">>> ", column):
            return number, self._block_end(number, -1, to_blank=True)
        if line.rstrip().endswith("::") and not _UNDERLINE.match(line):
            return number + 1, self._literal_end(number, depth)
        return number, number

    def _obey(self, comment: str, following: int) -> None:
        """Obeys a comment that marks links to be left alone.

        `following` is the first line after the comment.
        """
        directive = directive_of(comment.removeprefix("<!--"))
        if directive == IGNORE_NEXT and following < len(self.lines):
            self.ignored.add(self.starts[following], self.starts[self._element_end(following)])
        elif directive:
            self.ignored.switch(directive, self.starts[following])

    def _element_end(self, number: int) -> int:
        """Returns the line after a paragraph, a directive with its body, or a whole list."""
        depth = _indent(self.lines[number])
        is_list = _is_item(self.lines[number])
        for end in range(number + 1, len(self.lines)):
            line = self.lines[end]
            starts_block = line.strip() and not self.lines[end - 1].strip()
            if starts_block and _indent(line) <= depth and not (is_list and _is_item(line)):
                return end
        return len(self.lines)

    def _is_empty_comment(self, number: int) -> bool:
        return "".join(self.lines[number : number + 2]).strip() == ".."

    def _block_end(self, number: int, depth: int, to_blank: bool = False) -> int:
        """Returns the first line after `number` that is indented no deeper than `depth`."""
        for end in range(number + 1, len(self.lines)):
            is_blank = not self.lines[end].strip()
            if (is_blank and to_blank) or (not is_blank and _indent(self.lines[end]) <= depth):
                return end
        return len(self.lines)

    def _literal_end(self, number: int, depth: int) -> int:
        following = self.lines[number + 1 : number + 3]
        if len(following) < 2 or following[0].strip():
            return number + 1
        if _indent(following[1]) == depth and re.match(r"\s*[>$%#!|]", following[1]):  # a quoted block
            return self._block_end(number + 1, -1, to_blank=True)
        return self._block_end(number, depth)

    def _directive(self, name: str, number: int, column: int, depth: int) -> int:
        """Returns the line at which prose goes on."""
        if name not in _SAMPLES and name not in ("raw", "image", "figure", "include"):
            ends_in_colons = self.lines[number][column:].rstrip().endswith("::")
            return self._literal_end(number, depth + 3) if ends_in_colons else number
        end = self._block_end(number, depth, to_blank=name not in _SAMPLES and name != "raw")
        start, stop = self.starts[number] + column, self.starts[end] - 1
        options = {option[1]: option for option in _OPTION.finditer(self.text, start, stop)}
        argument_end = min((option.start() for option in options.values()), default=stop)
        if name == "raw" and self.text.startswith("html", stripped(self.text, start, stop)[0]):
            self.html.read(start, stop)
        elif name in ("image", "figure"):
            self.occurrences.append(_address(self.text, start, argument_end, "media"))
            if "target" in options:
                self.occurrences.append(_address(self.text, *options["target"].span(2)))
        settings = {key: option[2].strip() for key, option in options.items()}
        if name == "raw" and "file" in settings:
            self.includes.append(Include(settings["file"], start))
        elif name == "include" and not settings.keys() & {"literal", "code"}:
            self.includes.append(_include(self.text[start:argument_end].strip(), start, settings))
        return end

    def rigid_lines(self) -> set[int]:
        """Returns the lines of tables, and titles: their borders are drawn to fit."""
        rigid: set[int] = set()
        in_table = False
        stripped_lines = [line.strip() for line in self.lines]
        for number, line in enumerate(stripped_lines):
            if _TABLE_BORDER.match(line):
                in_table = any(stripped_lines[number + 1 : number + 2])
            elif in_table:
                rigid.add(number)
            elif _UNDERLINE.match(line):
                rigid.add(number - 1)
        return rigid


def _include(path: str, start: int, options: dict[str, str]) -> Include:
    lines = _line_number(options.get("start-line", "")), _line_number(options.get("end-line", ""))
    return Include(
        path, start, after=options.get("start-after", ""), before=options.get("end-before", ""), lines=lines
    )


def _line_number(option: str) -> int | None:
    return int(option) if re.fullmatch(r"-?\d{1,9}", option) else None

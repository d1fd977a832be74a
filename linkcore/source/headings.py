"""Reads the headings of a source, and the other anchors that it states."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser
lazy from markdown_it import MarkdownIt

from linkcore.source.markdown_blocks import TAB, Line, hide_spans, read_blocks
from linkcore.source.metadata import Metadata
from linkcore.source.names import hyphenated, slug
from linkcore.source.occurrences import blank
lazy from linkcore.source.notebooks import markdown_cells

_HASHES = re.compile(r"(?:(?:[-*+]|\d+\.)[ \t]+)*(?P<marks>#{1,6})[ \t]*+(?P<title>.*)")
_UNDERLINE = re.compile(r"[=-]++[ \t]*+$")
_ATTRIBUTES = re.compile(r"[ \t]\{:?[^{}\n]*\}$")
_LISTED_ID = re.compile(r"\{:?(?:[^{}\n]*?\s)?(?:#|id=\"?)([^\s}\"]+)")
_MAY_HAVE_HTML = re.compile(r"(?i)\s(?:id|name)\s*=|<h[1-6]")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_HTML_HEADING = re.compile(r"(?is)<h([1-6])(?:\s[^<>]*+)?>((?:(?!</?h[1-6]).)*+)(?:</h[1-6]>)?")
# All but the first group is not shown as text: pictures, links' addresses, tags and entities.
_MARKUP = re.compile(r"(`[^`]*+`)|(?:!\[[^\[\]]*+)?\](?:\([^()]*+\)|\[[^\[\]]*+\])|<[^<>]*+>|&\w+;")
_EMOJI = re.compile(r"(?<![\w:]):[a-z][\w+-]*:(?!\w)")
_RST_TITLE = re.compile(
    r"""(?mx) ^ (?: (?P<over>(?P<overmark>[!-/:-@\[-`{-~])(?P=overmark)*+) [ \t]*+ \n [ \t]*+ )?
    (?![-*+][ ]|\.\.[ ]|:[^:\n]+:\s) (?P<title>\S.*) \n
    (?P<under>(?P<mark>[!-/:-@\[-`{-~])(?P=mark)*+) [ \t]*+ $"""
)
_RST_TARGET = re.compile(r"(?m)^[ \t]*+(?:\.\. _`?([^:`\n]+)`?:|:name: (.+))|(?<!\w)_`([^`\n]+)`")
_RST_MARKUP = re.compile(r"\s<[^<>]*+>`_++|:[\w-]++:(?=`)|(?<=`)_++")
_RST_ENDS_BLOCK = ("..", "* ", "- ", "+ ")  # a line that is not indented does not continue these
_SHORTEST_RST_UNDERLINE = 4  # that counts even under a longer title
_REPEAT = re.compile(r"(.+)[_-]([1-9]\d{0,5})")  # how generators number a title that a page has again


class Heading(NamedTuple):
    level: int
    title: str  # as typed, without its attribute list
    words: str  # the title without the markup that hides text
    start: int  # of its first line
    title_start: int
    end: int  # where the section's text begins
    attributes: str = ""  # such as ` {#id}`
    is_html: bool = False  # its title is then no Markdown

    @property
    def name(self) -> str:
        return name_of_title(self.words)

    @property
    def stated_id(self) -> str:
        stated = _LISTED_ID.search(self.attributes)
        return stated[1] if stated else ""

    @property
    def inner_ids(self) -> list[str]:
        """The ids of elements inside the title, which is where old anchors are kept."""
        return _html_ids(self.title)


def name_of_title(words: str) -> str:
    """Returns what a title in a source, that title on the built page and its anchor have in common."""
    return slug(_EMOJI.sub("", words))


class Headings(list[Heading]):
    """The headings of one source, in their order."""

    def __init__(self, text: str, form: str, python_markdown: bool, metadata: Metadata) -> None:
        self.ids: set[str] = set()  # that raw HTML, attribute lists or rST's targets state
        self.link_definitions: dict[str, Any] = {}  # of CommonMark, with which a title can be rendered
        if form == "rst":
            self._read_rst(text)
        elif form == "notebook":
            self._read_notebook(text)
        elif form == "markdown":
            # To CommonMark, `Key: value` lines are a paragraph.
            hidden = metadata.end + len(metadata.fence) if python_markdown or metadata.fence else 0
            body = blank(text[:hidden]) + text[hidden:]
            starts = [0, *accumulate(len(line) + 1 for line in body.split("\n"))]
            if python_markdown:
                self._read_python_markdown(body, starts)
            else:
                self._read_commonmark(body, starts)

    def position_of(self, anchor: str) -> int | None:
        """Returns the position of the heading that states this anchor, or whose title would give it."""
        if anchor in self._by_id:
            return self._by_id[anchor]
        if named := self.named(slug(anchor)):  # `Set up` and `Setup` have one name
            return next((n for n in named if hyphenated(self[n].words) == anchor), named[0])
        repeat = _REPEAT.fullmatch(anchor)
        if repeat and int(repeat[2]) < len(named := self.named(slug(repeat[1]))):
            return named[int(repeat[2])]
        return None

    def may_give(self, anchor: str) -> bool:
        """Whether a generator would give the source this anchor, on a heading or elsewhere."""
        return anchor in self.ids or self.position_of(anchor) is not None

    def named(self, name: str) -> list[int]:
        """Returns the positions of the headings that state no id, and whose titles have this name."""
        return self._by_name.get(name, []) if name else []

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {
            anchor: position
            for position, heading in reversed(list(enumerate(self)))
            for anchor in filter(None, (heading.stated_id, *heading.inner_ids))
        }

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, heading in enumerate(self):
            if not heading.stated_id:  # Python-Markdown drops the letters that are not ASCII
                for name in {heading.name, heading.name.encode("ascii", "ignore").decode()}:
                    positions[name].append(position)
        return positions

    def _read_python_markdown(self, text: str, starts: list[int]) -> None:
        above: tuple[int, Line] | None = None  # the last line, if it opens a paragraph
        for kind, first, lines in read_blocks(text, python_markdown=True):
            if kind in ("code", "blank"):
                above = None
                continue
            start, end = starts[first], starts[first + len(lines)] - 1
            if kind == "text" and not lines[0].body.startswith("<!--"):
                for number, line in enumerate(lines, first):
                    is_heading = self._read_line(number, line, above, starts)
                    above = (number, line) if number == first and not is_heading else None
            else:
                above = None
            if _MAY_HAVE_HTML.search(text, start, end):
                self._read_html(text, start, end)
            if text.find("{", start, end) >= 0:
                self.ids.update(_LISTED_ID.findall(hide_spans(text[start:end])))

    def _read_line(self, number: int, line: Line, above: tuple[int, Line] | None, starts: list[int]) -> bool:
        """Adds the heading that this line is or underlines, and returns whether there is one."""
        if line.indent % TAB:
            return False
        end = starts[number + 1] - 1
        if hashes := _HASHES.match(line.body):
            title_start = end - len(hashes["title"])
            title = hashes["title"].rstrip().rstrip("#")
            self._add_markdown(len(hashes["marks"]), title, starts[number], title_start, end)
            return True
        if above and _UNDERLINE.match(line.body) and above[1].quotes == line.quotes:
            title = above[1].body
            level = 1 if line.body.startswith("=") else 2
            self._add_markdown(level, title, starts[above[0]], starts[number] - 1 - len(title), end)
            return True
        return False

    def _read_commonmark(self, text: str, starts: list[int]) -> None:
        tokens = _block_parser().parse(text, self.link_definitions)
        for number, token in enumerate(tokens):
            if token.map is None:
                continue
            start, end = starts[token.map[0]], starts[token.map[1]] - 1
            if token.type == "heading_open":
                title = tokens[number + 1].content
                after_marks = (
                    text.find(token.markup, start) + len(token.markup) if "#" in token.markup else start
                )
                title_start = max(text.find(title.partition("\n")[0], after_marks, end), after_marks)
                self._add_markdown(int(token.tag[1]), title, start, title_start, end)
            elif token.type in ("html_block", "inline") and _MAY_HAVE_HTML.search(token.content):
                self._read_html(text, start, end)

    def _read_html(self, text: str, start: int, end: int) -> None:
        markup = _COMMENT.sub(lambda comment: blank(comment[0]), hide_spans(text[start:end]))
        self.ids.update(_html_ids(markup))
        for found in _HTML_HEADING.finditer(markup):
            title_start = start + found.start(2)
            title = text[title_start : start + found.end(2)]
            words = _MARKUP.sub(r"\1", title)
            span = start + found.start(), title_start, start + found.end()
            self.append(Heading(int(found[1]), title, words, *span, is_html=True))

    def _add_markdown(self, level: int, typed: str, start: int, title_start: int, end: int) -> None:
        typed = typed.rstrip()
        attributes = _ATTRIBUTES.search(typed)
        title = typed[: attributes.start()].rstrip() if attributes else typed
        self.append(
            Heading(level, title, _MARKUP.sub(r"\1", title), start, title_start, end, typed[len(title) :])
        )

    def _read_notebook(self, text: str) -> None:
        for cell in markdown_cells(text):
            in_cell = Headings(cell.text, "markdown", False, Metadata("", ""))
            self.ids |= in_cell.ids
            for heading in in_cell:
                start, title_start = cell.span(heading.start)[0], cell.span(heading.title_start)[0]
                self.append(
                    heading._replace(start=start, title_start=title_start, end=cell.span(heading.end - 1)[1])
                )

    def _read_rst(self, text: str) -> None:
        levels: dict[tuple[str, bool], int] = {}  # each new style of underline opens a deeper level
        for found in _rst_titles(text):
            title = found["title"].rstrip()
            level = levels.setdefault((found["mark"], bool(found["over"])), len(levels) + 1)
            words = _RST_MARKUP.sub("", title)
            self.append(Heading(level, title, words, found.start(), found.start("title"), found.end()))
        self.ids.update(docutils_id("".join(groups)) for groups in _RST_TARGET.findall(text))


def _rst_titles(text: str) -> Iterator[re.Match[str]]:
    position = after_title = 0
    while found := _RST_TITLE.search(text, position):
        start = found.start()
        above = text[text.rfind("\n", 0, max(start - 1, 0)) + 1 : start]
        opens_block = start == after_title or above[:1].isspace() or above.startswith(_RST_ENDS_BLOCK)
        is_long_enough = len(found["under"]) >= min(len(found["title"].rstrip()), _SHORTEST_RST_UNDERLINE)
        if opens_block and is_long_enough and found["over"] in (None, found["under"]):
            yield found
            position = after_title = found.end() + 1
        else:
            position = start + 1
        if position > len(text):
            return


def docutils_id(name: str) -> str:
    """Returns the id that docutils makes of a title or of a target's name."""
    letters = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    return re.sub("[^a-z0-9]+", "-", letters).lstrip("-0123456789").rstrip("-")


def _html_ids(markup: str) -> list[str]:
    if not _MAY_HAVE_HTML.search(markup):
        return []
    elements = LexborHTMLParser(markup).css("[id], a[name]")
    return [anchor for node in elements for key in ("id", "name") if (anchor := node.attributes.get(key))]


@cache
def _block_parser() -> MarkdownIt:
    """Returns a parser that leaves inline markup alone, which would take most of the time."""
    return MarkdownIt().enable("table").disable("inline")

"""A page as its sections, read from a source or from HTML. Pure."""

import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser
lazy from bs4 import BeautifulSoup
lazy from bs4.element import NavigableString, Tag

from linkcore.extract import LimitError
from linkcore.extract.html import parse
from linkcore.locate.routes import slug
from linkcore.moves.likeness import words_of
from linkcore.source.files import SourceFile
from linkcore.source.headings import Heading, headings_of, possible_headings_of

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = ("p", "li", "pre", "tr", "dt", "dd", "div", "blockquote")
_AROUND_THE_TEXT = ["nav", "footer", "script", "style"]
_ID = re.compile(r"""<\w+ (?:id|name)=["']([^"']+)""")
_EMOJI = re.compile(r":[a-z][\w-]*:")
_REPEAT = re.compile(r"(.+)[_-](\d{1,3})")  # how generators number a title that a page has again


class Section(NamedTuple):
    level: int  # 0 for what comes before the first heading
    title: str
    text: str  # up to the next heading of any level
    anchor: str  # from a source, only if it states one
    heading: Heading | None = None  # if it is from a source
    kept_anchors: tuple[str, ...] = ()  # older ones, inside the heading

    def has(self, anchor: str) -> bool:
        return anchor == self.anchor or anchor in self.kept_anchors

    @property
    def name(self) -> str:
        """What the title in a source, the title in HTML and an anchor made of it have in common."""
        return _name_of(self.title)


@lru_cache(maxsize=4096)
def _name_of(title: str) -> str:
    return slug("".join(words_of(_EMOJI.sub("", title))))


Outline = list[Section]


def outline_of_source(source: SourceFile) -> Outline:
    return _outline(source, headings_of(source.text, source.form, source.python_markdown))


def rough_outline_of_source(source: SourceFile) -> Outline:
    """It may have sections that the true one lacks."""
    return _outline(source, possible_headings_of(source.text, source.form))


def _outline(source: SourceFile, headings: list[Heading]) -> Outline:
    ends = [*(heading.start for heading in headings), len(source.text)][1:]
    outline = []
    for heading, end in zip(headings, ends, strict=True):
        text, kept = source.text[heading.end : end], tuple(_ID.findall(heading.title))
        outline.append(Section(heading.level, heading.title, text, heading.stated_id, heading, kept))
    return outline


def tree_of(html: bytes) -> LexborHTMLParser:
    """A page past the parser's limits counts as empty."""
    try:
        return parse(html)
    except LimitError:
        return parse(b"")


def outline_of_html(html: bytes) -> Outline:
    # The fast parser cuts the text out of the theme, which is most of a page.
    tree = tree_of(html)
    tree.strip_tags(_AROUND_THE_TEXT)
    content = tree.css_first("main, [role=main]") or tree.body
    main = BeautifulSoup((content.html if content else None) or "", "html.parser")
    for permalink in main.select(".headerlink"):
        permalink.extract()
    outline = [Section(0, "", "", "")]
    texts: list[list[str]] = [[]]
    in_title: set[int] = set()
    for node in main.descendants:
        if isinstance(node, Tag) and node.name in _HEADINGS:
            anchor = node.get("id")
            # docutils puts the id on the element around the section.
            if not anchor and node.parent and node.parent.find(_HEADINGS) is node:
                anchor = node.parent.get("id")
            kept = tuple(str(mark["id"]) for mark in node.select("[id]"))
            title = node.get_text().strip()
            outline.append(Section(int(node.name[1]), title, "", str(anchor or ""), kept_anchors=kept))
            texts.append([])
            in_title = set(map(id, node.descendants))
        elif isinstance(node, Tag) and node.name in _BLOCKS:
            texts[-1].append("\n\n")
        elif type(node) is NavigableString and id(node) not in in_title:
            texts[-1].append(node)
    return [section._replace(text="".join(parts)) for section, parts in zip(outline, texts, strict=True)]


def index_of_anchor(outline: Outline, anchor: str) -> int | None:
    """The section that has this anchor, or of whose title a generator would make it."""
    for index, section in enumerate(outline):
        if section.has(anchor):
            return index
    if named := _named(outline, anchor):
        return named[0]
    if repeat := _REPEAT.fullmatch(anchor):
        named, number = _named(outline, repeat[1]), int(repeat[2])
        if 0 < number < len(named):
            return named[number]
    return None


def _named(outline: Outline, anchor: str) -> list[int]:
    name = slug(anchor)
    indexes = []
    for index, section in enumerate(outline):
        in_ascii = section.name.encode("ascii", "ignore").decode()  # Python-Markdown drops the other letters
        if name and not section.anchor and name in (section.name, in_ascii):
            indexes.append(index)
    return indexes


def counterpart(outline: Outline, index: int, other: Outline) -> Section | None:
    """The same section in the page's other form: built for a source, or the source for a built page."""
    section = outline[index]
    for candidate in other:
        if section.anchor and candidate.anchor == section.anchor:
            return candidate
    own = [n for n, candidate in enumerate(outline) if candidate.level and candidate.name == section.name]
    namesakes = [candidate for candidate in other if candidate.level and candidate.name == section.name]
    if index in own and len(own) == len(namesakes):
        return namesakes[own.index(index)]
    linkable = [candidate for candidate in namesakes if candidate.anchor]  # a theme may repeat the title
    return linkable[0] if len(own) == len(linkable) == 1 else None

"""The outline of a built page: its sections, and the anchors that readers link to from elsewhere."""

import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode
lazy from bs4 import BeautifulSoup
lazy from bs4.element import NavigableString, Tag

from linkcore.extract import html

_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_SECTIONS = frozenset(("section", "div"))
_MARKERS = frozenset(("a", "span"))
_OTHERS = _SECTIONS | _MARKERS | {"dt"}
# What a theme puts around the content, and what a listing repeats of other pages.
_AROUND_CONTENT = frozenset(("nav", "aside", "footer", "dialog"))
_NOT_CONTENT = re.compile(r"(?:^|\s)modal(?:\s|$)|excerpt")
# Footnotes, code lines, tabs, a theme's own ids, a tag's listing, and headings that got only a number.
_NO_PROMISE = re.compile(r"fn(?:ref)?\d*[:-]|footnote-|tag:|__(?!\w+__)|(?:_|id|section-|cell-id=.*)\d+$")
_NUMBERED = re.compile(r"(?m)^(.+)([_-])(\d+)$")

_BLOCKS = ("p", "li", "pre", "tr", "dt", "dd", "div", "blockquote")
_AROUND_THE_TEXT = ["nav", "footer", "script", "style"]


class Section(NamedTuple):
    level: int  # 0 for what comes before the first heading
    title: str
    text: str  # up to the next heading of any level
    anchor: str  # from a source, only if it states one
    kept_anchors: tuple[str, ...] = ()  # older ones, inside the heading


def sections_of(page: bytes) -> list[Section]:
    """Returns the sections of a page's own text."""
    # The fast parser cuts the text out of the theme, which is most of a page.
    tree = html.parse_or_empty(page)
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
            if not anchor and node.parent and node.parent.find(list(_HEADINGS)) is node:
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


def promised_anchors(tree: LexborHTMLParser, with_ids: list[LexborNode] | None = None) -> list[str]:
    """Returns the anchors of a page's headings and API objects, in their order.

    `with_ids` are the elements that have an id, if the caller has them.
    """
    found: dict[str, LexborNode] = {}
    for node in tree.css("[id]") if with_ids is None else with_ids:
        tag = node.tag
        if tag in _HEADINGS or (tag in _OTHERS and _names_a_section(node, tag)):
            found[node.id or ""] = node
    anchors = list(filter(_may_be_promised, found))
    # A theme's headings stand before the content or after it, so only the ends need a look.
    while anchors and not _is_content(found[anchors[-1]]):
        anchors.pop()
    start = 0
    while start < len(anchors) - 1 and not _is_content(found[anchors[start]]):
        start += 1
    repeats = _repeats(found)
    return [anchor for anchor in anchors[start:] if anchor not in repeats] if repeats else anchors[start:]


@lru_cache(4096)
def _may_be_promised(anchor: str) -> bool:
    return bool(anchor) and not _NO_PROMISE.match(anchor)


def _is_content(node: LexborNode) -> bool:
    outer = node.parent
    while outer is not None and (tag := outer.tag) not in ("body", "main"):
        if tag in _AROUND_CONTENT:
            return False
        attributes = outer.attributes
        if attributes.get("role") == "dialog" or _NOT_CONTENT.search(attributes.get("class") or ""):
            return False
        outer = outer.parent
    return True


def _names_a_section(node: LexborNode, tag: str | None) -> bool:
    if tag in _MARKERS:  # an old anchor kept in a heading, or an API object that is shown without one
        parent = node.parent
        return parent is not None and (parent.tag in _HEADINGS or "doc-object" in _classes(parent))
    if tag == "dt":
        return "sig" in _classes(node)
    classes = _classes(node)  # sections, as docutils writes them
    return (classes == ["section"] or (tag == "section" and not classes)) and _is_named_by_heading(node)


def _classes(node: LexborNode) -> list[str]:
    return (node.attributes.get("class") or "").split()


def _is_named_by_heading(section: LexborNode) -> bool:
    """Whether a section's id was made from its first heading.

    A theme's `<section id="content">` may start with a heading too.
    """
    for child in section.iter():
        if child.tag in _HEADINGS:
            return section.tag == "div" or (section.id or "")[:2] in child.text().lower().replace(" ", "-")
        if child.tag != "span":
            break
    return False


def _repeats(found: dict[str, LexborNode]) -> set[str]:
    """Returns the anchors that are only numbered repeats.

    The second "Example" is `example_1` or `example-1`, until one is added above it.
    """
    repeats = set()
    for first, mark, number in _NUMBERED.findall("\n".join(found)):
        node = found.get(first + mark + number)
        if node and first in found and (mark == "_" or number not in node.text().strip().partition("\n")[0]):
            repeats.add(first + mark + number)
    return repeats

"""The anchors that GitHub gives a Markdown or rST file."""

import re
import unicodedata
from collections import Counter
from functools import cache

lazy from markdown_it import MarkdownIt
lazy from selectolax.lexbor import LexborHTMLParser

from linkcore.source.documents import metadata_span

_RST_TITLE = re.compile(r"(?m)^[ \t]*+(\S.*)\n([!-/:-@\[-`{-~])\2++[ \t]*$")
_RST_TARGET = re.compile(r"(?m)^[ \t]*+(?:\.\. _`?([^:`\n]+)`?:|:name: (.+))|(?<!\w)_`([^`\n]+)`")
_RST_ADDRESS = re.compile(r"\s<[^<>]*+>`_++|:[\w-]++:(?=`)|(?<=`)_++")


def anchors_of(text: str, form: str) -> set[str]:
    if form == "rst":
        return _in_rst(text)
    return _in_markdown(text)


def slug(heading: str) -> str:
    kept = [char for char in heading.lower() if char in " -" or _is_word_character(char)]
    return "".join(kept).replace(" ", "-")


def _is_word_character(char: str) -> bool:
    category = unicodedata.category(char)
    return category[0] in "LM" or category in ("Nd", "Nl", "Pc")


def _heading_ids(headings: list[str]) -> set[str]:
    seen: Counter[str] = Counter()
    ids = set()
    for heading in headings:
        name = slug(heading)
        ids.add(f"{name}-{seen[name]}" if seen[name] else name)
        ids.add(slug(heading.strip()))  # hosts differ on the space that an image leaves at either end
        seen[name] += 1
    return ids


def _in_markdown(text: str) -> set[str]:
    _, end, fence = metadata_span(text)
    body = text[end + len(fence) :] if fence else text
    headings: list[str] = []
    anchors: set[str] = set()
    for markup in _headings_and_html(body):
        tree = LexborHTMLParser(markup)
        headings += [heading.text() for heading in tree.css("h1, h2, h3, h4, h5, h6")]
        for element in tree.css("[id], a[name]"):
            anchors.update(filter(None, (element.attributes.get("id"), element.attributes.get("name"))))
    return anchors | _heading_ids(headings)


def _headings_and_html(text: str) -> list[str]:
    """Only these are rendered: a long changelog's prose would take most of the time, and has no anchor."""
    blocks, inlines = _parsers()
    references: dict[str, object] = {}
    tokens = blocks.parse(text, references)
    parts = []
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            parts.append(f"<h1>{inlines.renderInline(tokens[number + 1].content, references)}</h1>")
        elif token.type == "html_block":
            parts.append(token.content)
        elif token.type == "inline" and re.search(r"(?i)\s(?:id|name)\s*=|<h[1-6]", token.content):
            parts.append(inlines.renderInline(token.content, references))
    return parts


@cache
def _parsers() -> tuple[MarkdownIt, MarkdownIt]:
    return MarkdownIt().enable("table").disable("inline"), MarkdownIt().enable("strikethrough")


def _in_rst(text: str) -> set[str]:
    """A section has both docutils' id and GitHub's own."""
    titles = [_RST_ADDRESS.sub("", title[1]) for title in _RST_TITLE.finditer(text)]
    targets = ["".join(groups) for groups in _RST_TARGET.findall(text)]
    return _heading_ids(titles) | set(map(_docutils_id, titles + targets))


def _docutils_id(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    return re.sub("[^a-z0-9]+", "-", letters).lstrip("-0123456789").rstrip("-")

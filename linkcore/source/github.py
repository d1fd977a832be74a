"""The anchors that GitHub gives a Markdown or rST file."""

import re
import unicodedata
from collections import Counter
from functools import cache

from selectolax.lexbor import LexborHTMLParser
lazy from markdown_it import MarkdownIt

from linkcore.source.files import SourceFile
from linkcore.source.headings import docutils_id

_ENCLOSED_LETTER = "[Ⓐ-ⓩ🄰-🅉🅐-🅩🅰-🆉]"  # symbols that Unicode counts as alphabetic


def github_anchors(source: SourceFile) -> set[str]:
    """Returns all that a fragment may name in the file, as GitHub shows it."""
    titles = _titles(source)
    anchors = {*source.headings.ids, *_numbered(titles)}
    # Hosts differ on the space that an image leaves at either end.
    anchors.update(github_slug(title.strip()) for title in titles)
    if source.form == "rst":  # a section has docutils' id as well
        anchors.update(map(docutils_id, titles))
    return anchors


def heading_anchors(source: SourceFile) -> list[str]:
    """Returns the anchor of each of the file's headings."""
    return _numbered(_titles(source))


def github_slug(title: str) -> str:
    kept = [char for char in title.lower() if char in " -" or _is_word_character(char)]
    return "".join(kept).replace(" ", "-")


def _is_word_character(char: str) -> bool:
    category = unicodedata.category(char)
    return category[0] in "LM" or category in ("Nd", "Nl", "Pc") or bool(re.match(_ENCLOSED_LETTER, char))


def _numbered(titles: list[str]) -> list[str]:
    """Returns the titles' slugs. As in github-slugger, a repeat gets the next number that is still free."""
    repeats: Counter[str] = Counter()
    anchors: dict[str, None] = {}
    for name in map(github_slug, titles):
        anchor = name
        while anchor in anchors:
            repeats[name] += 1
            anchor = f"{name}-{repeats[name]}"
        anchors[anchor] = None
    return list(anchors)


def _titles(source: SourceFile) -> list[str]:
    """Returns the text that each heading shows. GitHub has no attribute lists, and shows one as text."""
    headings = source.headings
    if source.form == "rst":
        return [heading.words for heading in headings]
    titles = []
    for heading in headings:
        markup = heading.title + heading.attributes
        if not heading.is_html:
            markup = _inline_parser().renderInline(markup, headings.link_definitions)
        titles.append(LexborHTMLParser(f"<h1>{markup}</h1>").text())
    return titles


@cache
def _inline_parser() -> MarkdownIt:
    return MarkdownIt().enable("strikethrough")

"""The headings of a Markdown or reStructuredText source."""

import re
from typing import NamedTuple

from linkcore.source.documents import metadata_span
from linkcore.source.markdown_code import hide_code
from linkcore.source.occurrences import blank

_MARKDOWN = re.compile(
    r"(?m)^[ \t>]*+(?P<marks>\#{1,6})(?!\#)[ \t]*(?P<atx>.+)$"
    r"|^(?<![^\n]\n)(?P<setext>[^\n]+)\n(?P<rule>=+|-+)[ \t]*$"
)
_ATTRIBUTES = re.compile(r"(?<!\{)\{:?[^{}\n]*\}$")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_ADORNMENT = r"""[=~^"'`#*+:._-]"""
_RST = re.compile(
    rf"(?m)^(?P<over>{_ADORNMENT}{{2,}}\n)?[ ]*+(?P<title>\S.*)\n"
    rf"(?P<rule>(?P<mark>{_ADORNMENT})(?P=mark)+)[ ]*$"
)


class Heading(NamedTuple):
    level: int
    title: str  # as typed, without its attributes
    stated_id: str  # from `{#id}`
    start: int  # of its first line
    title_start: int
    end: int  # where the section's text begins


def headings_of(text: str, form: str, python_markdown: bool) -> list[Heading]:
    if form == "markdown":
        return _in_markdown(text, _prose_of(text, python_markdown))
    if form == "rst":
        return _in_rst(text)
    return []


def possible_headings_of(text: str, form: str) -> list[Heading]:
    """Much quicker, since it takes code and comments for text."""
    return _in_rst(text) if form == "rst" else _in_markdown(text, text)


def _prose_of(text: str, python_markdown: bool) -> str:
    """With blanks for the metadata, code and comments."""
    _, end, fence = metadata_span(text)
    end += len(fence)
    shown = hide_code(blank(text[:end]) + text[end:], python_markdown)
    return _COMMENT.sub(lambda comment: blank(comment[0]), shown)


def _in_markdown(text: str, shown: str) -> list[Heading]:
    headings = []
    for found in _MARKDOWN.finditer(shown):
        if found["marks"]:
            start, stop, level = found.end("marks"), found.end(), len(found["marks"])
        elif found["setext"].strip() or text[found.start()] == "`":
            start, stop, level = found.start(), found.end("setext"), "=-".index(found["rule"][0]) + 1
        else:
            continue
        typed = text[start:stop]  # with the code spans that are hidden in `shown`
        title = typed.strip().rstrip("#").rstrip()
        stated_id = None
        if attributes := _ATTRIBUTES.search(title):
            stated_id = re.search(r"#([^\s}]+)", attributes[0])
            title = title[: attributes.start()].rstrip()
        title_start = stop - len(typed.lstrip())
        headings.append(
            Heading(level, title, stated_id[1] if stated_id else "", found.start(), title_start, found.end())
        )
    return headings


def _in_rst(text: str) -> list[Heading]:
    """Each new style of underline opens a deeper level."""
    headings = []
    levels: dict[tuple[str, bool], int] = {}
    for found in _RST.finditer(text):
        title = found["title"].rstrip()
        if len(found["rule"]) >= min(len(title), 4):
            level = levels.setdefault((found["mark"], bool(found["over"])), len(levels) + 1)
            headings.append(Heading(level, title, "", found.start(), found.start("title"), found.end()))
    return headings

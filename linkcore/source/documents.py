"""Scans a whole file: its metadata, then its body."""

import re
from importlib import import_module
from typing import NamedTuple

from linkcore.source import css, markdown, values
from linkcore.source.occurrences import Occurrence, ScannedText, blank, in_order
lazy from linkcore.source import templates

_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n(?=\s*+(?:[#\[]|[^\n:=]*+[:=]))(.*?)^(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_HEADER = re.compile(r"\s*+(?>(?: {0,3}[\w-]+[ \t]*:(?!//).*\n?(?:(?: {4}|\t).*\n?)*)+)")
_RARER_SCANNERS = {  # imported when first needed
    "rst": "linkcore.source.rst",
    "notebook": "linkcore.source.notebooks",
    "docstrings": "linkcore.source.docstrings",
    "text": "linkcore.source.text",
}


class MetadataSpan(NamedTuple):
    start: int
    end: int
    fence: str  # `---`, `+++` or none


def metadata_span(text: str) -> MetadataSpan:
    """Where the metadata of a Markdown file is."""
    if fenced := _FRONT_MATTER.match(text):
        return MetadataSpan(*fenced.span(2), fenced[1])
    header = _HEADER.match(text)
    return MetadataSpan(0, header.end() if header else 0, "")


def scan(text: str, form: str, python_markdown: bool) -> ScannedText:
    if form == "css":
        return in_order(css.scan(text))
    if form == "yaml":
        return in_order(values.in_yaml(text) or [])
    if form == "strings":
        return in_order(values.in_strings(text))
    if form in _RARER_SCANNERS:
        scanned: ScannedText = import_module(_RARER_SCANNERS[form]).scan(text)
        return scanned
    metadata, body = _split_metadata(text)
    scanned = templates.scan(body) if form in ("html", "template") else markdown.scan(body, python_markdown)
    if not metadata:
        return scanned
    return scanned._replace(occurrences=in_order(metadata + scanned.occurrences).occurrences)


def _split_metadata(text: str) -> tuple[list[Occurrence], str]:
    """The links in the metadata, and the text with those hidden."""
    start, end, fence = metadata_span(text)
    head = blank(text[:start]) + text[start:end]
    if fence == "+++":
        return list(values.in_strings(head)), blank(head) + text[end:]
    if fence and (occurrences := values.in_yaml(head)) is not None:
        return occurrences, blank(head) + text[end:]
    # In `Key: value` lines, values such as the summary are Markdown, so they stay in the body.
    occurrences = list(values.in_fields(head))
    return occurrences, values.without(text, occurrences)

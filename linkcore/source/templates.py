"""Links in Jinja templates and their like: those of the HTML, and the strings of the expressions."""

import re
from collections.abc import Iterator

from linkcore.source.html import HtmlScanner
from linkcore.source.occurrences import IgnoredRanges, Occurrence, ScannedText, blank, embedded

# A tag ends before the next one of its kind starts, so that an unclosed one costs little.
_TAG = re.compile(r"(?s)\{#(?:(?!\{#).)*?#\}|\{\{(?:(?!\{\{).)*?\}\}|\{%(?:(?!\{%).)*?%\}")
_HAS_VALUES = re.compile(r"\{\{|\{%-?\s*(?:set|with|for)\b")
_STRING = re.compile(
    r"""(?P<joined_to>[~+]\s*+)? (?P<quote>["']) (?P<body>(?>(?:(?!(?P=quote))[^\\\n])*)) (?P=quote) \s*+
    (?: (?P<joined_with>[~+%])(?!\}) | \|\s*(?P<filter>\w+) )?""",
    re.X,
)


def scan(text: str) -> ScannedText:
    strings: list[Occurrence] = []

    def defuse(tag: re.Match[str]) -> str:
        """Keeps the template's quotes and brackets from being taken for the page's."""
        if tag[0].startswith("{#"):
            return blank(tag[0])
        if _HAS_VALUES.match(tag[0]):
            strings.extend(embedded(_strings(tag[0]), tag.start()))
        return re.sub(r"""["'<>]""", "_", tag[0])

    page = HtmlScanner(_TAG.sub(defuse, text), IgnoredRanges())
    page.read(0, len(text))
    return page.ignored.sort_out(strings + page.occurrences)


def _strings(tag: str) -> Iterator[Occurrence]:
    for string in _STRING.finditer(tag):
        if string["joined_to"] or string["joined_with"]:  # only a part of a link
            continue
        if (string["filter"] or "").lower().endswith("url"):
            yield Occurrence(*string.span("body"), string["body"], "rooted", "'")
        elif re.fullmatch(r"(?=.*[./])\S+", string["body"]):
            yield Occurrence(*string.span("body"), string["body"], "value", "'")

"""Links in the docstrings of Python code.

Python's own parser is slower, and refuses the syntax of later versions.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from linkcore.source import markdown
from linkcore.source.occurrences import KeyPath, Occurrence, ScannedText
from linkcore.source.strings import STRING, QuotedString, unquoted

_TOKEN = rf"""(?mx) \#[^\n]*
  | ^(?P<indent>[ \t]*+) (?:
        (?:(?:async[ \t]+)?def|class)[ \t]+(?P<scope>\w+)
      | [rRuU]?(?P<alone>{STRING}) (?P<line_end>[ \t]*+(?:\#.*)?$)?
      | (?:self\.)?(?P<attribute>\w++)(?=[ \t]*+[:=])
    )
  | {STRING} | (?P<open>[(\[{{]) | (?P<close>[)\]}}])"""
_MAY_HAVE_LINK = re.compile(r"\][(:{]|://|www\.|<\w")


class _Scope(NamedTuple):
    indent: int
    name: str


def scan(text: str) -> ScannedText:
    scanned = ScannedText([], [], [])
    for docstring in _docstrings(text):
        if not _MAY_HAVE_LINK.search(text, docstring.start, docstring.end):
            continue
        # The sections of a docstring are indented, and are no code.
        found = markdown.scan(text[docstring.start : docstring.end], True, indented_code=False)
        scanned.occurrences.extend(_in_file(occurrence, docstring) for occurrence in found.occurrences)
        scanned.ignored.extend(_in_file(occurrence, docstring) for occurrence in found.ignored)
    return scanned


def _docstrings(text: str) -> Iterator[QuotedString]:
    """Yields the strings that are statements. One that follows an assignment describes that attribute."""
    scopes: list[_Scope] = []
    attribute = ""
    open_brackets = 0
    for token in re.finditer(_TOKEN, text):
        if token["open"]:
            open_brackets += 1
        elif token["close"]:
            open_brackets = max(open_brackets - 1, 0)
        if token["indent"] is None or open_brackets:
            continue
        indent = len(token["indent"].expandtabs())
        while scopes and scopes[-1].indent >= indent:
            scopes.pop()
        if token["scope"]:
            scopes.append(_Scope(indent, token["scope"]))
        elif token["line_end"] is not None:
            yield unquoted(text, *token.span("alone"))._replace(keys=_name(scopes, attribute))
        attribute = token["attribute"] or ""


def _name(scopes: list[_Scope], attribute: str) -> KeyPath:
    """Returns the dotted name that a docstring describes.

    A constructor's docstring and attributes are shown as those of its class.
    """
    names = [*(scope.name for scope in scopes), attribute]
    return tuple(name for name in names if name not in ("", "__init__"))


def _in_file(occurrence: Occurrence, docstring: QuotedString) -> Occurrence:
    used_at = occurrence.used_at
    if used_at is not None and used_at >= 0:
        used_at += docstring.start
    return occurrence._replace(
        start=occurrence.start + docstring.start,
        end=occurrence.end + docstring.start,
        used_at=used_at,
        unsafe=occurrence.unsafe + docstring.quote[0],
        owner=".".join(map(str, docstring.keys)),
    )

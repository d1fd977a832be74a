"""Links in style sheets."""

import re
import sys
from collections.abc import Iterator

from linkcore.model import Role
from linkcore.source.occurrences import Occurrence, stripped

_STRING = r"""(?>"(?:[^"\\\n]+|\\.)*"?|'(?:[^'\\\n]+|\\.)*'?)"""
_TOKEN = rf"""(?isx)
    /\*.*?(?:\*/|\Z) | @namespace[^;]*
  | (?:url\(|@import|image-set\(|\dx\s*+,)\s*+(?P<quoted>{_STRING})
  | url\((?P<plain>(?>(?:[^()\\"']+|\\.)*))\)
  | {_STRING}"""
_IMPORT = re.compile(r"""(?i)@import\s*+(?:url\()?[\s"']*+$""")
_LEAD_IN = 20  # characters before `url(` that may hold `@import`


def scan(text: str) -> Iterator[Occurrence]:
    for token in re.finditer(_TOKEN, text):
        if token["quoted"]:
            start, end = stripped(text, token.start("quoted") + 1, token.end("quoted") - 1)
            unsafe = "'"
        elif token["plain"]:
            start, end = stripped(text, *token.span("plain"))
            unsafe = "'()"
        else:
            continue
        lead_in = text[max(token.start() - _LEAD_IN, 0) : start]
        role: Role = "active" if _IMPORT.search(lead_in) else "media"
        yield Occurrence(start, end, _unescape(text[start:end]), "css", unsafe, role=role)


def _unescape(link: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return escape["literal"] or chr(min(int(escape["code"], 16), sys.maxunicode))

    if "\\" not in link:
        return link
    return re.sub(r"(?s)\\(?:(?P<code>[0-9a-fA-F]{1,6})\s?|(?P<literal>.))", character, link)

"""The quoted strings of Python, TOML and JSON, which write them much alike, each with its keys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from linkcore.source.occurrences import KeyPath

STRING = r"""(?: \"{3}(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:\"{3})? | '{3}(?:[^'\\]++|\\[\s\S]|'(?!''))*+(?:'{3})?
    | "(?:[^"\\\n]++|\\[\s\S])*+"? | '(?:[^'\\\n]++|\\[\s\S])*+'? )"""
_TOKEN = rf"""(?mx) \#[^\n]* | (?P<string>{STRING})
  | (?P<table>^\[\[?+[\w.-]++\]\]?[ \t]*$)
  | (?P<name>[A-Za-z_][\w.-]*+) (?P<assigned>[ \t]*+=(?!=))?
  | (?P<open>[(\[{{]) | (?P<close>[)\]}}]) | (?P<comma>,) | (?P<newline>(?<!\\)\n)"""
_ENDS_KEY = re.compile(r"[ \t]*+(?::|=(?!=))")
_DEEPEST = 50  # keys that are kept


class QuotedString(NamedTuple):
    start: int  # of what is between the quotes
    end: int
    quote: str
    keys: KeyPath


@dataclass
class Level:
    """A mapping or a list that is being read."""

    key: str | None = None
    position: int = 0


def key_path(levels: list[Level]) -> KeyPath:
    return tuple(level.position if level.key is None else level.key for level in levels[:_DEEPEST])


def unquoted(text: str, start: int, end: int) -> QuotedString:
    """The inside of the string at that span, which may lack its closing quote."""
    quote = text[start] * 3
    if not text.startswith(quote, start, end):
        quote = text[start]
    start += len(quote)
    if text.endswith(quote, start, end):
        end -= len(quote)
    return QuotedString(start, end, quote, ())


def quoted_strings(text: str) -> Iterator[QuotedString]:
    """All but those that are keys themselves."""
    table: KeyPath = ()
    levels = [Level("")]
    for token in re.finditer(_TOKEN, text):
        level = levels[-1]
        if token["string"]:
            string = unquoted(text, *token.span())
            if _ENDS_KEY.match(text, token.end()):
                level.key = text[string.start : string.end]
            else:
                keys = tuple(key for key in table + key_path(levels) if key != "")
                yield string._replace(keys=keys)
        elif token["table"] and len(levels) == 1:
            table = tuple(token["table"].strip("[] \t").split("."))
        elif token["assigned"] and not text.endswith((":", ": "), 0, token.start()):  # that is a type
            level.key = token["name"]
        elif token["name"] and level.key == "":  # `NAME: type =`, `NAME +=` or `NAME.append(`
            level.key = token["name"].partition(".")[0]
        else:
            _follow_punctuation(token.lastgroup, levels)


def _follow_punctuation(mark: str | None, levels: list[Level]) -> None:
    if mark == "open":
        levels.append(Level())
    elif len(levels) == 1:
        if mark == "newline":
            levels[0].key = ""
    elif mark == "close":
        levels.pop()
    elif mark == "comma":
        levels[-1] = Level(position=levels[-1].position + 1)

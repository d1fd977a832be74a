"""The values of YAML, and the quoted strings of Python, TOML and JSON, each with its keys and its span."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

lazy import yaml

from linkcore.source.occurrences import KeyPath

STRING = r"""(?: \"{3}(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:\"{3})? | '{3}(?:[^'\\]++|\\[\s\S]|'(?!''))*+(?:'{3})?
    | "(?:[^"\\\n]++|\\[\s\S])*+"? | '(?:[^'\\\n]++|\\[\s\S])*+'? )"""
_TOKEN = rf"""(?mx) \#[^\n]* | (?P<string>{STRING})
  | (?P<table>^\[\[?+[\w.-]++\]\]?[ \t]*$)
  | (?P<name>[A-Za-z_][\w.-]*+) (?P<assigned>[ \t]*+=(?!=))?
  | (?P<open>[(\[{{]) | (?P<close>[)\]}}]) | (?P<comma>,) | (?P<newline>(?<!\\)\n)"""
_ENDS_KEY = re.compile(r"[ \t]*+(?::|=(?!=))")
_DEEPEST = 50  # keys that are kept
_DEEPEST_YAML = 100  # the parser slows with the square of the depth
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]"
_NODE_PROPERTIES = re.compile(r"(?:[!&]\S*+\s++)*+")


class QuotedString(NamedTuple):
    start: int  # of what is between the quotes
    end: int
    quote: str
    keys: KeyPath


class Scalar(NamedTuple):
    """One value in settings or metadata. Its span leaves any quotes out."""

    keys: KeyPath
    value: str
    start: int
    end: int
    unsafe: str = ""  # characters that would end it
    anchor: str | None = None  # the YAML anchor that it defines, or is an alias of
    is_alias: bool = False

    @property
    def name(self) -> str:
        """Its keys, in lower case and joined by dots, without the positions in lists."""
        return ".".join(key for key in self.keys if isinstance(key, str)).lower()


@dataclass
class _Level:
    """A mapping or a list that is being read."""

    key: str | None = None
    position: int = 0


def _key_path(levels: list[_Level]) -> KeyPath:
    return tuple(level.position if level.key is None else level.key for level in levels[:_DEEPEST])


def unquoted(text: str, start: int, end: int) -> QuotedString:
    """Returns the inside of the string at that span, which may lack its closing quote."""
    quote = text[start] * 3
    if not text.startswith(quote, start, end):
        quote = text[start]
    start += len(quote)
    if text.endswith(quote, start, end):
        end -= len(quote)
    return QuotedString(start, end, quote, ())


def quoted_strings(text: str) -> Iterator[QuotedString]:
    """Yields all quoted strings but those that are keys themselves."""
    table: KeyPath = ()
    levels = [_Level("")]
    for token in re.finditer(_TOKEN, text):
        level = levels[-1]
        if token["string"]:
            string = unquoted(text, *token.span())
            if _ENDS_KEY.match(text, token.end()):
                level.key = text[string.start : string.end]
            else:
                keys = tuple(key for key in table + _key_path(levels) if key != "")
                yield string._replace(keys=keys)
        elif token["table"] and len(levels) == 1:
            table = tuple(token["table"].strip("[] \t").split("."))
        elif token["assigned"] and not text.endswith((":", ": "), 0, token.start()):  # that is a type
            level.key = token["name"]
        elif token["name"] and level.key == "":  # `NAME: type =`, `NAME +=` or `NAME.append(`
            level.key = token["name"].partition(".")[0]
        else:
            _follow_punctuation(token.lastgroup, levels)


def _follow_punctuation(mark: str | None, levels: list[_Level]) -> None:
    if mark == "open":
        levels.append(_Level())
    elif len(levels) == 1:
        if mark == "newline":
            levels[0].key = ""
    elif mark == "close":
        levels.pop()
    elif mark == "comma":
        levels[-1] = _Level(position=levels[-1].position + 1)


def yaml_scalars(text: str) -> list[Scalar] | None:
    """Returns the values of a YAML text in their order, or None if it is not YAML."""
    reader = _YamlReader(text)
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        for event in yaml.parse(re.sub(_UNPRINTABLE, "_", text), loader):
            reader.read(event)
            if len(reader.levels) > _DEEPEST_YAML:
                return None
    except yaml.YAMLError:
        return None
    return reader.scalars


class _YamlReader:
    """Follows the parser's events, which unlike loaded values say where they stand."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.scalars: list[Scalar] = []
        self.levels: list[_Level] = []
        self._openers: list[Any] = []  # the event that started each level
        self._anchored: dict[str, str] = {}  # an anchor's name: its value

    def read(self, event: Any) -> None:
        """Takes in one of the parser's events, and keeps track of the keys that lead to it."""
        if isinstance(event, yaml.CollectionStartEvent):
            self.levels.append(_Level())
            self._openers.append(event)
            return
        if isinstance(event, yaml.CollectionEndEvent):
            self.levels.pop()
            self._openers.pop()
        elif not isinstance(event, yaml.NodeEvent):
            return
        elif self._awaits_key():
            self.levels[-1].key = getattr(event, "value", "")
            return
        else:
            self._add(event)
        if self.levels:
            self.levels[-1] = _Level(position=self.levels[-1].position + 1)

    def _awaits_key(self) -> bool:
        in_mapping = bool(self.levels) and isinstance(self._openers[-1], yaml.MappingStartEvent)
        return in_mapping and self.levels[-1].key is None

    def _add(self, event: Any) -> None:
        """Adds a scalar or an alias, with the span of its bare value."""
        keys, start, end = _key_path(self.levels), event.start_mark.index, event.end_mark.index
        if not hasattr(event, "value"):
            value = self._anchored.get(event.anchor, "")
            self.scalars.append(Scalar(keys, value, start, end, anchor=event.anchor, is_alias=True))
            return
        if properties := _NODE_PROPERTIES.match(self.text, start, end):
            start = properties.end()
        unsafe = ""
        if event.style in ("|", ">"):
            start = self.text.find("\n", start, end) + 1 or end
        elif event.style:
            start, end = start + 1, end - 1
            unsafe = event.style.strip('"')
        elif self._openers and self._openers[-1].flow_style:
            unsafe = ","
        self._anchored[event.anchor] = event.value
        self.scalars.append(Scalar(keys, event.value, start, end, unsafe, event.anchor))

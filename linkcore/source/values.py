"""Values that look like links, in settings and metadata: YAML, TOML, Python and `Key: value` lines."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

lazy import yaml

from linkcore.source.markdown import scan_inline
from linkcore.source.markdown_code import hide_spans
from linkcore.source.occurrences import KeyPath, Occurrence, embedded, stripped
from linkcore.source.strings import Level, key_path, quoted_strings

_CONTINUED = re.compile(r"""\s*+(?:[rRfFuU]?["']|[+%]|\.format\b)""")
_FORMATTED = "the link is in a Python string that is formatted with %"
_SHARED = "other values are aliases of this one"
_ALIAS = "the link is an alias of another value"
_DEEPEST_YAML = 100
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]"
_NODE_PROPERTIES = re.compile(r"(?:[!&]\S*+\s++)*+")
_FIELD = r"(?m)^(?: {0,3}:?(?P<key>[\w-]+)[ \t]*:(?!//)|[ \t])(?P<value>.*)"
_ADDRESS_KEY = re.compile(r"(?i)(?:url|link|href|save_as)$")  # its value may be a single word


def in_yaml(text: str) -> list[Occurrence] | None:
    """None if it is not YAML."""
    if not re.search(r"[./#]|url|link", text):
        return []
    reader = _YamlReader(text)
    try:
        for event in yaml.parse(
            re.sub(_UNPRINTABLE, "_", text), getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        ):
            reader.read(event)
            if len(reader.levels) > _DEEPEST_YAML:  # the parser slows with the square of it
                return None
    except yaml.YAMLError:
        return None
    return reader.occurrences


class _YamlReader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.occurrences: list[Occurrence] = []
        self.levels: list[Level] = []
        self._openers: list[Any] = []  # the event that started each level
        self._anchored: dict[str, int] = {}  # an anchor's name: its value's place in `occurrences`

    def read(self, event: Any) -> None:
        kind = type(event).__name__
        if kind in ("MappingStartEvent", "SequenceStartEvent"):
            self.levels.append(Level())
            self._openers.append(event)
            return
        if kind in ("MappingEndEvent", "SequenceEndEvent"):
            self.levels.pop()
            self._openers.pop()
        elif kind not in ("ScalarEvent", "AliasEvent"):
            return
        elif self._awaits_key():
            self.levels[-1].key = getattr(event, "value", "")
            return
        elif kind == "ScalarEvent":
            self._scalar(event)
        elif event.anchor in self._anchored:
            self._alias(event)
        if self.levels:
            self.levels[-1] = Level(position=self.levels[-1].position + 1)

    def _awaits_key(self) -> bool:
        in_mapping = bool(self.levels) and type(self._openers[-1]).__name__ == "MappingStartEvent"
        return in_mapping and self.levels[-1].key is None

    def _scalar(self, event: Any) -> None:
        start, end = event.start_mark.index, event.end_mark.index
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
        found = _in_value(self.text, start, end, event.value, unsafe, key_path(self.levels))
        if event.anchor and found and found[0].syntax == "value":
            self._anchored[event.anchor] = len(self.occurrences)
        self.occurrences += found

    def _alias(self, event: Any) -> None:
        place = self._anchored[event.anchor]
        original = self.occurrences[place] = self.occurrences[place]._replace(refusal=_SHARED)
        start, end = event.start_mark.index, event.end_mark.index
        self.occurrences.append(
            original._replace(start=start, end=end, refusal=_ALIAS, keys=key_path(self.levels))
        )


def in_strings(text: str) -> Iterator[Occurrence]:
    """A string that is joined to another may hold only a part of a link, which is left out."""
    follows_string = False
    for string in quoted_strings(text):
        after = _CONTINUED.match(text, string.end + len(string.quote))
        joint = after[0] if after else ""
        if re.search(r"\n[\"']$", joint):  # TOML's next key
            joint = ""
        value = text[string.start : string.end].replace("\\/", "/")
        unsafe = "'" if "'" in string.quote else ""
        for occurrence in _in_value(text, string.start, string.end, value, unsafe, string.keys):
            lacks_end = joint and occurrence.end == string.end
            lacks_start = follows_string and occurrence.syntax == "value"
            if lacks_start or lacks_end:
                continue
            if joint.endswith("%"):
                occurrence = occurrence._replace(refusal=_FORMATTED)
            yield occurrence
        follows_string = joint.endswith(("'", '"'))


def in_fields(text: str) -> Iterator[Occurrence]:
    """Values of `Key: value` or `:key: value` lines that are links, alone or in a list."""
    key = ""
    for field in re.finditer(_FIELD, text):
        key = field["key"] or key
        items = list(re.compile(r"(?:[^\s,;]|[,;](?=\S))+").finditer(text, *field.span("value")))
        is_single_address = len(items) == 1 and bool(_ADDRESS_KEY.search(key))
        if all(_is_plain(item[0]) and (is_single_address or re.search("[./]", item[0])) for item in items):
            for item in items:
                yield Occurrence(*item.span(), item[0], "value", keys=(key,))


def without(text: str, occurrences: Iterable[Occurrence]) -> str:
    """The text with those links hidden, and its indentation as it was."""
    parts: list[str] = []
    position = 0
    for occurrence in occurrences:
        parts += text[position : occurrence.start], "x" * (occurrence.end - occurrence.start)
        position = occurrence.end
    return "".join(parts) + text[position:]


def _is_plain(value: str) -> bool:
    """Whether it is neither markup nor a sentence. A file's name may have spaces."""
    if re.search(r"[<>`\n\"]|\]\(|^\[", value):
        return False
    return " " not in value or bool(re.fullmatch(r"[^:]*\.[a-z]\w{1,4}", value))


def _in_value(text: str, start: int, end: int, value: str, unsafe: str, keys: KeyPath) -> list[Occurrence]:
    start, end = stripped(text, start, end)
    value = value.strip()
    if _is_plain(value):
        if re.search(r"[./#]", value) or (keys and _ADDRESS_KEY.search(str(keys[-1]))):
            return [Occurrence(start, end, value, "value", unsafe, keys=keys)]
        return []
    if not re.search(r"[<\]]|://", value):
        return []
    markup = text[start:end].replace('\\"', ' "').replace("\\'", " '").replace("''", " '")
    found = embedded(scan_inline(hide_spans(markup), markup).occurrences, start, unsafe + "'")
    return [occurrence._replace(keys=keys) for occurrence in found]

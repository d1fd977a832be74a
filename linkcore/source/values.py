"""Values that look like links, in settings and metadata: YAML, TOML, Python and `Key: value` lines."""

import re
from collections.abc import Iterable, Iterator

from linkcore.source.markdown import scan_inline
from linkcore.source.markdown_blocks import hide_spans
from linkcore.source.occurrences import KeyPath, Occurrence, embedded, stripped
from linkcore.source.strings import Scalar, quoted_strings, yaml_scalars

_CONTINUED = re.compile(r"""\s*+(?:[rRfFuU]?["']|[+%]|\.format\b)""")
_FORMATTED = "the link is in a Python string that is formatted with %"
_SHARED = "other values are aliases of this one"
_ALIAS = "the link is an alias of another value"
_ADDRESS_KEY = re.compile(r"(?i)(?:url|link|href|save_as)$")  # its value may be a single word


def in_yaml(text: str) -> list[Occurrence]:
    if not re.search(r"[./#]|url|link", text):
        return []
    return in_scalars(text, yaml_scalars(text) or [])


def in_scalars(text: str, scalars: list[Scalar]) -> list[Occurrence]:
    """Returns the links in YAML's values. `fix` edits neither an alias nor the value that it stands for."""
    aliased = {scalar.anchor for scalar in scalars if scalar.is_alias}
    occurrences = []
    for scalar in scalars:
        for occurrence in _in_value(text, scalar.start, scalar.end, scalar.value, scalar.unsafe, scalar.keys):
            if scalar.anchor in aliased and occurrence.syntax == "value":
                occurrence = occurrence._replace(refusal=_ALIAS if scalar.is_alias else _SHARED)
            occurrences.append(occurrence)
    return occurrences


def in_strings(text: str) -> Iterator[Occurrence]:
    """Yields the links in the strings of Python, TOML or JSON.

    A string that is joined to another may hold only a part of a link, which is left out.
    """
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


def in_fields(text: str, fields: Iterable[Scalar]) -> Iterator[Occurrence]:
    """Yields the values of `Key: value` or `:key: value` lines that are links, alone or in a list."""
    for field in fields:
        items = list(re.compile(r"(?:[^\s,;]|[,;](?=\S))+").finditer(text, field.start, field.end))
        is_single_address = len(items) == 1 and bool(_ADDRESS_KEY.search(field.name))
        if all(_is_plain(item[0]) and (is_single_address or re.search("[./]", item[0])) for item in items):
            for item in items:
                yield Occurrence(*item.span(), item[0], "value", keys=field.keys)


def without(text: str, occurrences: Iterable[Occurrence]) -> str:
    """Returns the text with those links hidden, and its indentation as it was."""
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

"""Reads the metadata at the head of a source: front matter, `Key: value` lines, rST's fields or HTML's."""

import re
from collections.abc import Iterator
from functools import cached_property

from linkcore.source.names import slug
from linkcore.source.occurrences import blank, stripped
from linkcore.source.strings import Scalar, yaml_scalars

_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n(?=\s*+(?:[#\[]|[^\n:=]*+[:=]))(.*?)^(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_HEADER = re.compile(r"\s*+(?>(?: {0,3}[\w-]+[ \t]*:(?!//).*\n?(?:(?: {4}|\t).*\n?)*)+)")
_HEADER_LINE = r"(?m)^(?: {0,3}(?P<key>[\w-]+)[ \t]*:(?!//)|[ \t])(?P<value>.*)"
_TOML_LINE = r"""(?mx) ^[ \t]*+ (?: \[+(?P<table>[^\]\n]*)\]
    | ["']?(?P<key>[\w.-]+)["']? [ \t]*+ = [ \t]*+
      (?P<quote>["']?) (?P<value>.*?) (?P=quote) [ \t]*+ (?:\#.*)? $ )"""
# docutils takes a list of fields for metadata if only titles, comments and targets come before it.
_RST_FIELDS = r"""(?x)
    (?: [ \t]*+\n | \.\.(?!\S).*\n (?:[ \t].*\n|\n)*+
      | (?!:[^:\n]+:\s) (?:[!-/:-@\[-`{-~]++[ \t]*+\n)? .+\n [!-/:-@\[-`{-~]++[ \t]*+\n )*+
    (?P<fields> (?: :[^:\s][^:\n]*+:(?!\S).*\n? (?:[ \t].*\n?|\n)*+ )*+ )"""
_RST_LINE = r"(?m)^(?::(?P<key>[^:\n]+):|[ \t])(?P<value>.*)"
_HTML_FIELD = r"""(?isx) <!--.*?(?:-->|\Z) | (?P<body><body) | <title>(?P<title>[^<]*+)
    | <meta\s (?=[^<>]*?\bname=["']?(?P<key>[^"'\s>]++))
      [^<>]*? \bcontent=(?:"(?P<double>[^"]*+)|'(?P<single>[^']*+)|(?P<bare>[^\s>]*+))"""
_LISTING_KEYS = ("tag", "tags", "category", "categories", "author", "authors")


class Metadata:
    """The metadata of one text. Nothing in the body counts, however much it looks like metadata."""

    def __init__(self, text: str, form: str) -> None:
        self._text, self._form = text, form
        self.fence = ""  # `---` or `+++`, around front matter
        self.start = self.end = 0  # within any fences
        if form == "rst" and (head := re.match(_RST_FIELDS, text)):
            self.start, self.end = head.span("fields")
        elif form not in ("markdown", "html", "template"):
            return
        elif head := _FRONT_MATTER.match(text):
            self.fence, (self.start, self.end) = head[1], head.span(2)
        elif head := _HEADER.match(text):
            self.end = head.end()

    @property
    def head(self) -> str:
        """The text up to the metadata's end, with all before its start hidden."""
        return blank(self._text[: self.start]) + self._text[self.start : self.end]

    @cached_property
    def yaml_values(self) -> list[Scalar] | None:
        """The values of YAML front matter. None for any other kind, or if it does not parse."""
        return yaml_scalars(self.head) if self.fence == "---" else None

    @cached_property
    def line_values(self) -> list[Scalar]:
        """The values of `Key: value` or `:key: value` lines. Each line that continues one is one more."""
        values, key = [], ""
        pattern = re.compile(_RST_LINE if self._form == "rst" else _HEADER_LINE)
        for line in pattern.finditer(self._text, self.start, self.end):
            key = line["key"] or key
            values.append(self._scalar((key,), *line.span("value")))
        return values

    @cached_property
    def fields(self) -> list[Scalar]:
        """All values that are not empty, in the text's order."""
        if self.fence == "+++":
            values = list(self._toml_values())
        else:
            values = list(self.line_values if self.yaml_values is None else self.yaml_values)
        if self._form == "html":
            values += self._html_values()
        return [value for value in values if value.value]

    def get(self, name: str) -> Scalar | None:
        """Returns the first value of a key, in any letter case. A nested key is named with dots."""
        return next((field for field in self.fields if field.name == name.lower()), None)

    def value(self, name: str) -> str:
        """Returns the text of a key's first value, which is empty if it has none."""
        field = self.get(name)
        return field.value if field else ""

    def listings(self) -> dict[str, Scalar]:
        """Returns the slug of each tag, category and author, with the value that names it."""
        fields = [field for field in reversed(self.fields) if field.name in _LISTING_KEYS]
        return {slug(name): field for field in fields for name in re.split("[,;]", field.value) if slug(name)}

    def _scalar(self, keys: tuple[str, ...], start: int, end: int) -> Scalar:
        start, end = stripped(self._text, start, end)
        return Scalar(keys, self._text[start:end], start, end)

    def _toml_values(self) -> Iterator[Scalar]:
        table: list[str] = []
        for line in re.compile(_TOML_LINE).finditer(self._text, self.start, self.end):
            if line["key"]:
                yield self._scalar((*table, *line["key"].split(".")), *line.span("value"))
            else:
                table = line["table"].strip().split(".")

    def _html_values(self) -> Iterator[Scalar]:
        for found in re.finditer(_HTML_FIELD, self._text):
            if found["body"]:
                return
            if found.lastgroup:
                yield self._scalar((found["key"] or "title",), *found.span(found.lastgroup))

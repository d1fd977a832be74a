"""A redirect rule, whichever file it came from, and an index that finds those for a path."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from linkcore import urls

PLACEHOLDER = r":([A-Za-z_]\w*)[*+]?|\$(\d+|[A-Za-z]\w*)"  # in a destination


class Effect(Enum):
    REDIRECT = auto()
    REWRITE = auto()  # or a proxy: the reader's address stays
    UNKNOWN = auto()  # the host may well serve it, by a rule that cannot be evaluated
    GONE = auto()  # the rule answers with an error, or with the 404 page
    FALLBACK = auto()  # one page stands in for every path that has no file
    LOOP = auto()


class Pattern(Struct, frozen=True, gc=False):
    """The decoded paths that a rule is for."""

    regex: str = ""  # empty if it is for one path
    path: str = ""  # that one path; else one that it matches, if any is known
    literals: tuple[str, ...] = ()  # segments that each of those paths has
    names: tuple[str, ...] = ()  # of the regex's groups, in their order


class Rule(Struct, frozen=True, kw_only=True, gc=False):
    file: str  # the one to edit, relative to the project's root
    line: int | None
    source: str  # as typed
    destination: str  # as typed
    pattern: Pattern
    status: int = 301
    forced: bool = False  # it wins over a file
    conditional: bool = False  # on the reader's country, cookies or the like
    query: tuple[str, ...] = ()  # parameters that the URL must have
    understood: bool = True  # if not, its pattern matches more than the rule does
    origin: str = ""  # if it is for one scheme and host alone

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class RuleMatch(NamedTuple):
    rule: Rule
    destination: str  # with its placeholders filled in


class RuleIndex:
    """Files each rule under one segment of its path, so that a look-up meets only a few rules."""

    def __init__(self, rules: Sequence[Rule], *, ignores_slash: bool) -> None:
        self._rules = rules
        self._ignores_slash = ignores_slash
        self._by_path: dict[str, list[int]] = {}
        self._by_segment: dict[str, list[int]] = {}
        for number, rule in enumerate(rules):
            pattern = rule.pattern
            if pattern.regex:
                # Every path has an empty segment, before its first slash.
                rarest = min(pattern.literals, key=self._count, default="")
                self._by_segment.setdefault(rarest, []).append(number)
            else:
                self._by_path.setdefault(self._key(pattern.path), []).append(number)

    def _count(self, segment: str) -> int:
        return len(self._by_segment.get(segment, ()))

    def _key(self, path: str) -> str:
        return path.rstrip("/") if self._ignores_slash else path

    def matches(self, path: str) -> Iterator[RuleMatch]:
        """Yields the rules that fit a path, in the order in which the host tries them."""
        segments = set(path.split("/"))
        numbers = list(self._by_path.get(self._key(path), ()))
        for segment in segments:
            numbers += self._by_segment.get(segment, ())
        for number in sorted(numbers):
            rule = self._rules[number]
            if not rule.pattern.regex:
                yield RuleMatch(rule, rule.destination)
            elif segments.issuperset(rule.pattern.literals) and (match := self._match(rule.pattern, path)):
                yield RuleMatch(rule, _fill(rule, match))

    def _match(self, pattern: Pattern, path: str) -> re.Match[str] | None:
        regex = _compiled(pattern.regex)
        match = regex.fullmatch(path)
        if match or not self._ignores_slash:
            return match
        return regex.fullmatch(path[:-1] if path.endswith("/") else path + "/")


@cache  # re's own cache holds too few
def _compiled(regex: str) -> re.Pattern[str]:
    return re.compile(regex, re.DOTALL)


def _fill(rule: Rule, match: re.Match[str]) -> str:
    groups = match.groups("")
    values = match.groupdict("")
    for number, value in enumerate(groups, 1):
        values[str(number)] = value
    for name, value in zip(rule.pattern.names, groups, strict=False):
        values.setdefault(name, value)

    def value_of(placeholder: re.Match[str]) -> str:
        name = placeholder[1] or placeholder[2]
        if name not in values:
            return placeholder[0]
        return urls.page_url("_" + values[name], urls.NO_SITE).removeprefix(urls.NO_SITE + "_")  # encodes it

    return re.sub(PLACEHOLDER, value_of, rule.destination)

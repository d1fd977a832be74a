"""Reads `_redirects`, which Netlify, Cloudflare and GitLab share, and the rules in netlify.toml."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from linkcore import log, urls
from linkcore.hosting.rules import Pattern, Rule

_WILDCARD = re.compile(r"(\*|:[A-Za-z]\w*)")
_STATUS = re.compile(r"([0-9]{3})(!?)")
_ORIGIN = re.compile(r"https?://[^/]*")
_TABLE = re.compile(r"""\s*\[\[\s*["']?redirects["']?\s*\]\]""")
_DESTINATION_KEY = re.compile(r"\s*(?:to|destination)\s*=")


def parse_redirects(text: str, file: str) -> list[Rule]:
    """Returns the rules of a `_redirects` file.

    Each line is `from [name=value ...] [to] [status[!]] [condition ...]`.
    """
    rules = []
    for number, line in enumerate(text.split("\n"), 1):
        words = line.split()
        if "#" in line:
            words = _before_comment(words)
        if len(words) > 1:
            rules.append(_parse_line(words, file, number))
        elif words:
            log.debug("%s:%d is no rule", file, number)
    return rules


def _before_comment(words: list[str]) -> list[str]:
    for position, word in enumerate(words):
        if word.startswith("#"):
            return words[:position]
    return words


def _parse_line(words: list[str], file: str, line: int) -> Rule:
    source, *rest = words
    query = []
    while rest and "=" in rest[0] and not rest[0].startswith(("/", "http://", "https://")):
        query.append(rest.pop(0).partition("=")[0])
    destination = ""
    if rest and not _STATUS.fullmatch(rest[0]):
        destination = rest.pop(0)
    rule = _rule(source, destination, query, file, line)
    if rest and (status := _STATUS.fullmatch(rest[0])):
        rule = replace(rule, status=int(status[1]), forced=bool(status[2]))
        del rest[0]
    if _lacks_destination(rule.status, destination) or not all("=" in condition for condition in rest):
        return replace(rule, understood=False)
    return replace(rule, conditional=True) if rest else rule


def parse_netlify_toml(config: dict[str, Any], text: str, file: str) -> list[Rule]:
    tables = config.get("redirects")
    if not isinstance(tables, list):
        return []
    lines: list[int | None] = list(_destination_lines(text))
    if len(lines) != len(tables):  # they are inline tables
        lines = [None] * len(tables)
    rules = []
    for table, line in zip(tables, lines, strict=True):
        if isinstance(table, dict) and (rule := _parse_table(table, file, line)):
            rules.append(rule)
    return rules


def _destination_lines(text: str) -> list[int]:
    """Returns for each `[[redirects]]` the line of its `to`, or else its first."""
    lines = []
    in_rule = False
    for number, line in enumerate(text.split("\n"), 1):
        if _TABLE.match(line):
            lines.append(number)
            in_rule = True
        elif line.lstrip().startswith("["):
            in_rule = False
        elif in_rule and _DESTINATION_KEY.match(line):
            lines[-1] = number
    return lines


def _parse_table(table: dict[str, Any], file: str, line: int | None) -> Rule | None:
    source = table.get("from") or table.get("origin")
    if not isinstance(source, str):
        return None
    destination = table.get("to") or table.get("destination") or ""
    query = table.get("query") or table.get("params") or table.get("parameters")
    stated = _STATUS.fullmatch(str(table.get("status", 301)))
    status = int(stated[1]) if stated else 301
    return replace(
        _rule(source, str(destination), query if isinstance(query, dict) else (), file, line),
        status=status,
        forced=table.get("force") is True,
        conditional=bool(table.get("conditions")),
        understood=bool(stated) and not _lacks_destination(status, str(destination)),
    )


def _lacks_destination(status: int, destination: str) -> bool:
    """Whether a rule needs a destination and has none.

    Only a redirect needs one: `/admin/* 200! Role=admin` serves each path as itself.
    """
    return not destination and 300 <= status < 400


def _rule(source: str, destination: str, query: Iterable[str], file: str, line: int | None) -> Rule:
    origin = _ORIGIN.match(source)
    path, _, own_query = source[origin.end() if origin else 0 :].partition("?")
    names = [parameter.partition("=")[0] for parameter in own_query.split("&") if parameter]
    return Rule(
        file=file,
        line=line,
        source=source,
        destination=destination or source.replace("*", ":splat"),
        pattern=_pattern("/" + urls.decode(path).removeprefix("/")),
        query=(*query, *names),
        origin=origin[0].lower() if origin else "",
    )


def _pattern(path: str) -> Pattern:
    parts = _WILDCARD.split(path)  # text and wildcards, in turn
    if len(parts) == 1:
        return Pattern(path=path)
    regex, names = re.escape(parts[0]), []
    for wildcard, text in zip(parts[1::2], parts[2::2], strict=True):
        if wildcard == "*":
            regex += "(.*)"
            names.append("splat")
        else:
            regex += "([^/]+)"
            names.append(wildcard[1:])
        regex += re.escape(text)
    literals = [segment for segment in path.split("/") if segment and not _WILDCARD.search(segment)]
    return Pattern(regex, "any".join(parts[::2]), tuple(literals), tuple(names))

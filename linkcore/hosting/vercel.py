"""Reads the rules in vercel.json: `redirects`, `rewrites` and the older `routes`."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from linkcore import urls
from linkcore.hosting.rules import Pattern, Rule

# The syntax of path-to-regexp: `:name`, `(regex)` or both, and then perhaps a modifier.
_TOKEN = re.compile(
    r"""\\(?P<escaped>.)
    | (?P<prefix>[/.])? (?=:\w|\() (?::(?P<name>\w+))?
      (?:\((?P<regex>(?:\\.|[^\\()]|\((?:\\.|[^\\()]|\([^()]*\))*\))+)\))? (?P<modifier>[*+?])?
    | (?P<brace>\{|\}[*+?]?)
    | (?P<text>.)""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN_START = re.compile(r"[^:(){}\\]*")
_PLAIN_START_OF_REGEX = re.compile(r"\^?((?:[\w/-](?![*+?{]))*)")
_JSON_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[][{}\n]')


def parse_vercel_json(config: dict[str, Any], text: str, file: str) -> list[Rule]:
    lines = _destination_lines(text)
    rules = []
    for section in ("redirects", "routes", "rewrites"):
        forced = section != "rewrites"
        for entry, line in _entries(config.get(section), lines.get(section, [])):
            if "handle" in entry:  # the routes after it are for paths that have no file
                forced = False
            elif rule := _rule(entry, section, file, line, forced):
                rules.append(rule)
    return rules


def _entries(section: object, lines: list[int]) -> Iterator[tuple[dict[str, Any], int]]:
    if isinstance(section, list):
        yield from zip((entry for entry in section if isinstance(entry, dict)), lines, strict=False)


def _destination_lines(text: str) -> dict[str, list[int]]:
    """Returns for each object in each list at the top the line of its destination, or else its first."""
    lines: dict[str, list[int]] = {}
    section: list[int] = []
    line, depth = 1, 0
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in ("[", "{"):
            depth += 1
            if depth == 3 and token == "{":
                section.append(line)
        elif token in ("]", "}"):
            depth -= 1
        elif depth == 1:
            section = lines[json.loads(token)] = []
        elif depth == 3 and section and token in ('"destination"', '"dest"'):
            section[-1] = line
    return lines


def _rule(entry: dict[str, Any], section: str, file: str, line: int, forced: bool) -> Rule | None:
    """Returns an entry's rule, or None if it routes nothing. One that we cannot read is marked so."""
    source = entry.get("source") or entry.get("src")
    headers = entry.get("headers")
    location = headers.get("Location") or headers.get("location") if isinstance(headers, dict) else None
    destination = location or entry.get("destination") or entry.get("dest")
    status = entry.get("statusCode") or entry.get("status")
    if not isinstance(source, str) or entry.get("continue") or not (destination or status):
        return None
    if not isinstance(status, int):
        status = 308 if section == "redirects" else 200
    pattern = _regex_pattern(source) if section == "routes" else _path_pattern(source)
    understood = _is_valid(pattern.regex)
    if not understood:
        start = "".join(f"/{segment}" for segment in pattern.literals)
        pattern = Pattern(re.escape(start) + ".*", literals=pattern.literals)
    return Rule(
        file=file,
        line=line,
        source=source,
        destination=str(destination or source),
        pattern=pattern,
        status=status,
        forced=forced,
        conditional=bool(entry.get("has") or entry.get("missing") or entry.get("methods")),
        understood=understood,
    )


def _is_valid(regex: str) -> bool:
    """Whether a pattern compiles.

    Most are made of our own parts alone, and compiling thousands would take long.
    """
    rest = re.sub(r"\\.|\(\?:|\((?:\.\*|\[\^/\]\+\?|\.\+)\)|\)\?", "", regex)
    if not re.search(r"[][(){}*+?]", rest) and regex.count("(") == regex.count(")"):
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(regex)
    except re.error, OverflowError, RecursionError:
        return False
    return True


def _path_pattern(source: str) -> Pattern:
    """Returns the pattern of a `source` with parameters, such as `/blog/:slug*`."""
    source = "/" + urls.decode(source).removeprefix("/")
    start = _PLAIN_START.match(source)
    assert start
    if start[0] == source:
        return Pattern(path=source)
    regex, example, names = "", "", []
    for token in _TOKEN.finditer(source):
        if text := token["escaped"] or token["text"]:
            regex += re.escape(text)
            example += text
        elif brace := token["brace"]:
            regex += brace.replace("{", "(?:").replace("}", ")")
        else:
            regex += _group(token)
            example += (token["prefix"] or "") + "any"
            names.append(token["name"] or "")
    return Pattern(regex, example, _whole_segments(start[0]), tuple(names))


def _group(token: re.Match[str]) -> str:
    prefix, modifier = re.escape(token["prefix"] or ""), token["modifier"]
    body = token["regex"] or "[^/]+?"
    if modifier in ("*", "+"):
        # The body of a plain `:path*` is any segments, with no slash after the last.
        body = f"(?:{body})(?:{prefix}(?:{body}))*" if token["regex"] and prefix else ".+"
    group = f"{prefix}({body})"
    return f"(?:{group})?" if modifier in ("*", "?") else group


def _regex_pattern(source: str) -> Pattern:
    start = _PLAIN_START_OF_REGEX.match(source)
    assert start
    literals = () if "|" in source else _whole_segments(start[1])
    return Pattern(re.sub(r"\(\?<(?=\w)", "(?P<", source), literals=literals)


def _whole_segments(start: str) -> tuple[str, ...]:
    return tuple(filter(None, start.split("/")[:-1]))

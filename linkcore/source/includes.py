"""The files that a Markdown text includes, in the syntax of each common extension."""

import re
from collections.abc import Iterator

from linkcore.source.occurrences import Include

_BRACED = r"\{!>?(?P<path>[^!{}\n]++)!(?:[^{}\n]*+)\}"
_TAG = r"""(?sx) \{%-?\s*+include(?P<flavour>[-_]markdown|_relative)?\s++
    ["']?(?P<path>[^"'\n%]++)["']? (?P<options>(?:(?!\{%).)*?) %\}"""
_OPTION = r"""\s(?P<name>[\w-]++)=(["']?)(?P<value>.*?)\2(?=\s|$)"""
_SCISSORS = r"""-+8<-+(?:\s+["'](?P<snippet>.+)["'])?"""


def includes_in(prose: str) -> Iterator[Include]:
    if "8<-" in prose:
        yield from _snippets(prose)
    if "{!" in prose:
        for found in re.finditer(_BRACED, prose):
            yield Include(found["path"].strip(), found.start(), beside=False)
    if "{%" in prose:
        yield from map(_from_tag, re.finditer(_TAG, prose))


def _from_tag(tag: re.Match[str]) -> Include:
    options = {option["name"]: option["value"] for option in re.finditer(_OPTION, tag["options"])}
    rebased = "markdown" in (tag["flavour"] or "") and options.get("rewrite-relative-urls") != "false"
    after, before = options.get("start", ""), options.get("end", "")
    return Include(tag["path"].strip(), tag.start(), rebased=rebased, after=after, before=before)


def _snippets(prose: str) -> Iterator[Include]:
    in_block = False
    for found in re.finditer(r"\S.*", prose):
        line = found[0].rstrip()
        marker = re.fullmatch(_SCISSORS, line)
        if marker and marker["snippet"]:
            yield _snippet(marker["snippet"], found.start())
        elif marker:
            in_block = not in_block
        elif in_block and line:
            yield _snippet(line, found.start())


def _snippet(name: str, start: int) -> Include:
    """Returns the include for `path`, `path:first:last` or `path:section`."""
    path, _, part = name.partition(":")
    lines = re.fullmatch(r"(?P<first>\d{0,9}):?(?P<last>\d{0,9})", part)
    if lines is None:
        return Include(path, start, beside=False, after=f"[start:{part}]", before=f"[end:{part}]")
    first = max(int(lines["first"] or 1) - 1, 0)
    last = int(lines["last"]) if lines["last"] else None
    return Include(path, start, beside=False, lines=(first, last))

"""A report that fits the body of a pull request.

All but plain words goes in code spans, since it may come from a page or a server. Backslashes would stop
markup, but GitHub finds mentions, issue numbers and bare URLs in the text that is left afterwards.
"""

import re
from collections.abc import Iterator

from linkcore.classes import RANK, REMOVALS
from linkcore.escaping import printable
from linkcore.model import Change, Finding, Result
from linkcore.report import wording
from linkcore.report.view import Standing, View, by_standing, folder_in_repository, open_findings, place
from linkcore.report.wording import breakage, summary_line

BODY_BYTES = 65_000  # the limit is 65,536 characters; a workflow may want to add a line
_LONGEST_TEXT = 1000
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*|\d{1,3}(?:,\d{3})*")
_FOLD, _UNFOLD = "\n<details>\n", "\n</details>\n"
_HEADINGS: dict[Standing, str] = {
    "error": "Errors",
    "warning": "Warnings",
    "fixed": "Fixed",
    "notice": "Notices",
}
_NOT_COMPARED = "The build was not compared with the published site, so removed pages would go unnoticed."
_CUT = "\nThe report is cut short here. The HTML and JSON reports list every finding.\n"


def render(result: Result, view: View) -> str:
    return within(BODY_BYTES, result, view)


def within(limit: int, result: Result, view: View) -> str:
    """Returns as much of the report as fits in `limit` bytes, the most important first."""
    kept: list[str] = []
    room = limit - len(_UNFOLD + _CUT)
    for block in _blocks(result, view):
        room -= len(block.encode())
        if room < 0:
            return _cut_short(kept)
        kept.append(block)
    return "".join(kept)


def _cut_short(kept: list[str]) -> str:
    if not kept:
        return ""
    is_folded = any(block.startswith(_FOLD) for block in kept)
    return "".join(kept) + (_UNFOLD if is_folded else "") + _CUT


def _blocks(result: Result, view: View) -> Iterator[str]:
    change = _change(result.change, result) if result.change else ""
    yield f"## Link check\n\n{change}**{summary_line(result)}**\n"
    if remarks := wording.remarks(result):
        yield "\n"
        yield from (f"- {_prose(line)}\n" for line in remarks)
    folder = folder_in_repository(view.root)
    groups = by_standing(result)
    sections = {heading: groups[name] for name, heading in _HEADINGS.items()}
    if result.change:
        traced, others = _by_blame(result.change, sections.pop("Errors"))
        sections = {"Errors": traced, "Errors not traced to this change": others, **sections}
    for heading, group in sections.items():
        if group:
            yield f"\n### {heading} ({wording.classes(group)})\n\n"
            yield from (_entry(finding, folder) for finding in group)
    if result.mended:
        yield f"\n### Mended since the baseline ({len(result.mended):,})\n\n"
        yield from (f"- {_code(line)}\n" for line in result.mended)
    if result.change and groups["excused"]:
        yield from _old_rot(groups["excused"], folder)


def _change(change: Change, result: Result) -> str:
    """Returns the paragraphs that say what the change has added, broken and removed."""
    errors = [finding for finding in by_standing(result)["error"] if finding.kind not in REMOVALS]
    traced, others = _by_blame(change, errors)
    added = "the outbound links that it added are unknown, since git lacks earlier versions of its files"
    if change.added is not None:
        added = f"{wording.count(len(change.added), 'outbound link')} added"
    broken = f"{wording.count(breakage(traced).links, 'link')} broken"
    if others or change.added is None:
        broken += ", as far as can be traced"
    lines = [added, broken, *(_removals(open_findings(result)) if change.compared else ())]
    paragraphs = [f"This change, since {_code(change.ref)}:", "\n".join(f"- {line}" for line in lines)]
    if others:
        untraced = wording.count(breakage(others).links, "broken link")
        paragraphs.append(f"The site also has {untraced} not traced to it.")
    if not change.compared:
        paragraphs.append(_NOT_COMPARED)
    return "".join(f"{paragraph}\n\n" for paragraph in paragraphs)


def _by_blame(change: Change, errors: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Returns the errors that the change explains, and the others."""
    return [f for f in errors if f.place in change.broke], [f for f in errors if f.place not in change.broke]


def _removals(findings: list[Finding]) -> Iterator[str]:
    pages = {page for finding in findings if finding.kind == "removed" for page in finding.pages}
    yield f"{wording.count(len(pages), 'published URL')} removed"
    if anchors := {finding.target for finding in findings if finding.kind == "removed-anchor"}:
        yield f"{wording.count(len(anchors), 'published anchor')} removed"


def _old_rot(findings: list[Finding], folder: str) -> Iterator[str]:
    yield f"{_FOLD}<summary>Older findings ({wording.classes(findings)})</summary>\n\n"
    for finding in sorted(findings, key=lambda finding: -RANK[finding.severity]):
        yield _entry(finding, folder)
    yield _UNFOLD


def _entry(finding: Finding, folder: str) -> str:
    lines = [
        f"- {_code(place(finding, folder))} **{finding.kind}** {_code(finding.typed)}",
        f"  - {_prose(finding.reason)}",
    ]
    for detail in wording.details(finding):
        parts = [_prose(detail.remark), detail.address and _code(detail.address)]
        lines.append(f"  - {detail.label}: {' '.join(filter(None, parts))}")
    return "\n".join(lines) + "\n"


def _prose(text: str) -> str:
    """Sets as code each part of a sentence that Markdown or a code host could take for more than text."""
    text = printable(wording.shortened(text, _LONGEST_TEXT)).strip()
    prose = " ".join(map(_piece, re.findall(r"(?:`[^`]+`|\S)+", text)))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", prose)  # or it would start a list


def _piece(piece: str) -> str:
    """Sets one word, or one code span, apart from the brackets and stops around it."""
    if piece == ">":  # between the statuses of a chain
        return "&gt;"
    inner = piece.lstrip("(")
    core = inner.rstrip(").,;:")
    before, after = piece.removesuffix(inner), inner.removeprefix(core)
    if re.fullmatch("`[^`]+`", core):
        return before + _code(core[1:-1]) + after
    return piece if not core or _PLAIN_WORD.fullmatch(core) else before + _code(core) + after


def _code(text: str) -> str:
    text = printable(wording.shortened(text, _LONGEST_TEXT))
    if "`" not in text:
        return f"`{text or ' '}`"
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{fence} {text} {fence}"

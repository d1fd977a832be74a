"""The report for a terminal or a log. The worst findings come last, where the eye lands."""

from collections.abc import Iterator
from pathlib import Path

from linkcore.escaping import printable
from linkcore.model import Finding, Result
from linkcore.report import wording
from linkcore.report.view import FEW, View, by_standing, folder_within, place, standing, worth_listing
from linkcore.report.wording import summary_line, tone

_STYLES = {
    "error": "1;31",
    "warning": "1;33",
    "notice": "36",
    "fixed": "32",
    "excused": "2",
    "place": "1",
    "passed": "1;32",
    "failed": "1;31",
}


def render(result: Result, view: View) -> str:
    return render_part(result, result, view)


def render_part(result: Result, whole: Result, view: View) -> str:
    """Lists the findings and notes of `result`, and ends with the outcome of the `whole` run."""
    folder = folder_within(view.root, Path.cwd())  # so that an editor can open the path
    listed = worth_listing(result, view)
    entries = {name: "".join(_entry(f, folder, view) for f in group) for name, group in listed.items()}
    asides = [*_mended(result, view), *_unlisted(result, view), *wording.remarks(result)]
    blocks = [
        entries["excused"],
        entries["fixed"],
        entries["notice"],
        "".join(f"{printable(line)}\n" for line in asides),
        entries["warning"],
        entries["error"],
        _styled(summary_line(whole), tone(whole), view) + "\n",
    ]
    gap = "\n" if any(entries.values()) else ""
    return gap.join(block for block in blocks if block)


def _entry(finding: Finding, folder: str, view: View) -> str:
    name = standing(finding)
    where = _styled(printable(f"{place(finding, folder)}:"), "place", view)
    label = _styled(f"{name} [{finding.kind}]", name, view)
    lines = [f"{where} {label} {printable(finding.typed)}"]
    lines += [f"    {printable(line)}" for line in wording.explanation(finding)]
    return "\n".join(lines) + "\n"


def _styled(text: str, style: str, view: View) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if view.colour else text


def _mended(result: Result, view: View) -> Iterator[str]:
    if not result.mended:
        return
    yield f"Mended since the baseline: {len(result.mended):,}. `linkguard baseline` brings it up to date."
    shown = result.mended if view.verbose else result.mended[:FEW]
    yield from (f"    {line}" for line in shown)
    if more := len(result.mended) - len(shown):
        yield f"    and {more:,} more"


def _unlisted(result: Result, view: View) -> Iterator[str]:
    listed = worth_listing(result, view)
    parts = []
    for name, group in by_standing(result).items():
        shown = set(map(id, listed[name]))
        if hidden := [finding for finding in group if id(finding) not in shown]:
            parts.append(f"{wording.tally(name, len(hidden))} ({wording.classes(hidden)})")
    if parts:
        yield f"Not listed: {' and '.join(parts)}. `linkguard check --verbose` lists them."

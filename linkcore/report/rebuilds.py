"""The report after each rebuild by a development server, which lists only what is new."""

from collections import Counter

from msgspec.structs import replace

from linkcore.model import Finding, Result
from linkcore.report import text
from linkcore.report.view import View, open_findings
from linkcore.report.wording import counts


class Rebuilds:
    """Remembers what the last rebuild found."""

    def __init__(self) -> None:
        self._findings: Counter[tuple[str, str, str]] = Counter()
        self._notes: list[str] = []

    def report(self, result: Result, view: View, *, quiet: bool) -> str:
        """Returns the new findings and notes in full, and counts the rest. `quiet` needs a new finding."""
        earlier, self._findings = self._findings, Counter(map(_identity, open_findings(result)))
        new, old = [], []
        for finding in open_findings(result):
            if earlier[_identity(finding)]:
                earlier[_identity(finding)] -= 1
                old.append(finding)
            else:
                new.append(finding)
        notes = [note for note in result.notes if new and note not in self._notes]  # they may explain those
        self._notes += notes
        if old:
            notes.append(f"As in the last rebuild: {counts(replace(result, findings=old))}.")
        if earlier.total():
            notes.append(f"Gone since the last rebuild: {earlier.total():,}.")
        # A preview leaves much unchecked on purpose, and cannot show that a baseline's entry is mended.
        news = replace(
            result, findings=new, notes=notes, mended=[], coverage=replace(result.coverage, skipped={})
        )
        return "" if quiet and not new else text.render_part(news, result, view)


def _identity(finding: Finding) -> tuple[str, str, str]:
    """Returns what a finding keeps when the text above it changes."""
    return finding.file, finding.typed, finding.kind

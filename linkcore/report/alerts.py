"""Findings as a code host tracks them: at a line of the repository, and known again in the next run."""

import hashlib
from collections import Counter
from typing import NamedTuple

from linkcore.model import Finding
from linkcore.report import wording
from linkcore.report.view import View, folder_in_repository, path_in_repository

# Code hosts refuse a whole report over one alert that has no path, or a URL for a path.
NO_FILE = "not-in-the-repository"
_LONGEST_LINE = 1000


class Alert(NamedTuple):
    finding: Finding
    path: str
    line: int
    lines: list[str]  # of its message
    fingerprint: str


def alerts(findings: list[Finding], view: View) -> list[Alert]:
    """Returns each finding with its place in the repository, and a fingerprint that no moved line changes."""
    folder = folder_in_repository(view.root)
    seen: Counter[str] = Counter()
    made = []
    for finding in findings:
        # Without the line, so that an alert stays the same one when text is added above it.
        identity = ascii((finding.kind, folder, finding.file, finding.typed))
        seen[identity] += 1
        fingerprint = hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()
        lines = [finding.typed, *wording.explanation(finding)]
        path, line = path_in_repository(finding, folder), finding.line or 1
        if path is None:
            path, line = NO_FILE, 1
            lines.append(f"found on: {finding.file}")
        lines = [wording.shortened(text, _LONGEST_LINE) for text in lines]
        made.append(Alert(finding, path, line, lines, fingerprint))
    return made

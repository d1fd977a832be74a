"""SARIF 2.1.0, as GitHub's code scanning takes it."""

import gzip
from importlib.metadata import version
from urllib.parse import quote

from linkcore.classes import CLASSES
from linkcore.escaping import printable, to_json
from linkcore.model import Result
from linkcore.report import wording
from linkcore.report.alerts import NO_FILE, Alert, alerts
from linkcore.report.view import View, open_findings
from linkcore.report.wording import summary_line

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub refuses a whole upload beyond either.
MOST_RESULTS = 25_000
MOST_GZIPPED_BYTES = 10_000_000
_LEVELS = {"error": "error", "warning": "warning", "notice": "note"}


def render(result: Result, view: View) -> str:
    # GitHub ignores `suppressions`, so an excused finding would become an open alert.
    found = alerts(open_findings(result), view)
    kept = min(len(found), MOST_RESULTS)
    while True:
        report = _report(result, found[:kept], left_out=len(found) - kept)
        if not kept or _fits(report):
            return report
        kept //= 2


def _fits(report: str) -> bool:
    return len(report) <= MOST_GZIPPED_BYTES or len(gzip.compress(report.encode(), 1)) <= MOST_GZIPPED_BYTES


def _report(result: Result, kept: list[Alert], left_out: int) -> str:
    notes = [summary_line(result), *wording.remarks(result)]
    if left_out:
        notes.append(f"The {left_out:,} least severe findings are left out, to stay within GitHub's limits.")
    invocation = {
        "executionSuccessful": not result.interrupted,
        "toolExecutionNotifications": [{"level": "note", "message": _message([note])} for note in notes],
    }
    run = {
        "tool": {"driver": {"name": "linkguard", "version": version("site-linkguard"), "rules": _rules()}},
        "invocations": [invocation],
        "results": [_result(alert) for alert in kept],
    }
    return to_json({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rules() -> list[dict[str, object]]:
    return [
        {
            "id": kind,
            "shortDescription": {"text": entry.meaning},
            "fullDescription": {"text": f"{entry.meaning}."},
            "help": {"text": f"{entry.meaning}. Edit the link, or accept it with `linkguard baseline`."},
            "defaultConfiguration": {"level": _LEVELS[entry.severity]},
        }
        for kind, entry in CLASSES.items()
    ]


def _result(alert: Alert) -> dict[str, object]:
    location = {
        "artifactLocation": {"uri": quote(alert.path, errors="surrogateescape")},
        "region": {"startLine": alert.line},
    }
    entry: dict[str, object] = {
        "ruleId": alert.finding.kind,
        "level": _LEVELS[alert.finding.severity],
        "message": _message(alert.lines),
        "locations": [{"physicalLocation": location}],
    }
    if alert.path == NO_FILE:  # for any other, the upload action makes this from the file
        entry["partialFingerprints"] = {"primaryLocationLineHash": alert.fingerprint}
    return entry


def _message(lines: list[str]) -> dict[str, str]:
    """Returns a SARIF message, escaped so that {0} is no placeholder and [text](url) no link."""
    text = "\n".join(map(printable, lines))
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "]\\(")}

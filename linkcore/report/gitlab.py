"""GitLab's Code Quality report, which a merge request shows beside the lines to edit."""

from linkcore.escaping import printable, to_json
from linkcore.model import Finding, Result
from linkcore.report.alerts import Alert, alerts
from linkcore.report.view import View, standing

_SEVERITIES = {"error": "major", "warning": "minor", "notice": "info", "excused": "info"}


def render(result: Result, view: View) -> str:
    findings = list(filter(_is_reported, result.findings))
    return to_json([_issue(alert) for alert in alerts(findings, view)], indent=2) + "\n"


def _is_reported(finding: Finding) -> bool:
    """Whether a finding is in the report.

    What `--since` excuses stays, or GitLab would credit the merge request with mending it.
    """
    return standing(finding) != "fixed" and finding.excused != "baseline"


def _issue(alert: Alert) -> dict[str, object]:
    return {
        "description": printable("; ".join(alert.lines)),
        "check_name": alert.finding.kind,
        "fingerprint": alert.fingerprint,
        "severity": _SEVERITIES[standing(alert.finding)],
        "location": {"path": printable(alert.path), "lines": {"begin": alert.line}},
    }

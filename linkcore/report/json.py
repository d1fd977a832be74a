"""Everything, for scripts."""

from collections import Counter

import msgspec

from linkcore.classes import CLASSES
from linkcore.escaping import to_json
from linkcore.model import Result
from linkcore.report.view import View, by_standing, open_findings
from linkcore.report.wording import breakage, summary_line


def render(result: Result, view: View) -> str:
    groups = by_standing(result)
    open_classes = Counter(finding.kind for finding in open_findings(result))
    broken = breakage(groups["error"])
    summary = {
        "message": summary_line(result),
        "broken": broken.links,
        "places": broken.places,
        "pages": result.coverage.pages,
        "checked": result.coverage.checked,
        "ok": result.coverage.ok,
        **{str(kind): open_classes[kind] for kind in CLASSES},
        "ignored": sum(result.coverage.skipped.values()),
        "skipped": result.coverage.skipped,
        "unchecked": result.coverage.unchecked,
        "deferred": result.coverage.unchecked,
        "errors": len(groups["error"]),
        "warnings": len(groups["warning"]),
        "notices": len(groups["notice"]),
        "fixed": len(groups["fixed"]),
        "excused": len(groups["excused"]),
        "failing": len(result.failing()),
        "fail_on": result.fail_on,
        "cached": result.coverage.cached,
        "requests": result.coverage.requests,
        "seconds": round(result.seconds, 3),
        "interrupted": result.interrupted,
    }
    report = {"findings": result.findings, "summary": summary, "notes": result.notes, "mended": result.mended}
    return to_json(msgspec.to_builtins(report), indent=2) + "\n"

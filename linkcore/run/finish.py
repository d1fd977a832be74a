"""The end of a build: check it and report. It is the same in whichever process it runs."""

from linkcore.context import HeadStart
from linkcore.errors import LinkguardError
from linkcore.report import announce, render, summary_line, write_reports
from linkcore.report.rebuilds import Rebuilds
from linkcore.report.view import View
from linkcore.run.check import check
from linkcore.run.messages import Finish, Outcome


def finish_build(order: Finish, head_start: HeadStart, rebuilds: Rebuilds | None = None) -> Outcome:
    project, settings, mode = order.project, order.settings, order.mode
    result = check(project, settings, quiet=mode.quiet or mode.preview, brief=True, head_start=head_start)

    report = annotations = error = ""
    if mode.preview and rebuilds:
        report = rebuilds.report(result, View(project.root, order.colour), quiet=mode.quiet)
    else:
        if result.failing() or not mode.quiet:
            report = render(result, "text", root=project.root, colour=order.colour)
        elif result.coverage.mostly_unchecked:
            report = f"linkguard: {summary_line(result)}\n"
        annotations = announce(result, project.root)
        try:
            write_reports(result, settings.reports, project.root)
        except LinkguardError as failure:  # the findings are still worth showing
            error = str(failure)
    return Outcome(
        report, annotations, bool(result.failing()), len(result.warnings()), result.interrupted, error
    )

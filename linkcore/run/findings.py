"""The stage from verdicts to findings, each at its place to edit and with the fix that `fix` would write."""

from collections.abc import Callable

from linkcore.context import Run
from linkcore.links import Links
from linkcore.model import Finding, Problem
from linkcore.run.annotate import with_dates
from linkcore.run.outbound import Outbound
from linkcore.verdict.lookup import InternalCode
lazy from linkcore.mend.facts import facts_about
lazy from linkcore.mend.policy import Facts, decide
lazy from linkcore.moves.follow import Moves

OldPage = Callable[[str], bytes | None]  # a file of the published site, by its path from the site's root

_AFTER_A_MOVE = ("missing", "invalid", "anchor", "removed", "removed-anchor")


def problems_of(run: Run, links: Links, outbound: Outbound) -> list[Problem]:
    """Without the classes that are turned off."""
    verdicts = {
        target: verdict and with_dates(verdict, target, run.history)
        for target, verdict in outbound.verdicts.items()
    }
    problems = links.problems() + outbound.problems + links.outbound_problems(verdicts)
    return [problem for problem in problems if run.settings.severity_of(problem.verdict.kind)]


def findings_of(
    run: Run, problems: list[Problem], removed: list[Finding] | None = None, old_page: OldPage | None = None
) -> list[Finding]:
    """`removed` are the published URLs that the build lacks. No URL is redacted yet."""
    run.progress.stage("finding the lines")
    located = [f for f in run.sources.locate(problems) if not _is_only_in_the_preview(run, f)]
    findings = with_fixes(run, located + (removed or []), old_page)
    return sorted(findings, key=lambda f: (f.file, f.line or 0, f.typed, f.kind))


def _is_only_in_the_preview(run: Run, finding: Finding) -> bool:
    """Whether a build for deployment would lack a finding about a link to the preview server.

    Where the generator put that address, the link is the site's own. Where it is typed, it is not.
    """
    if run.project.as_deployed(finding.target, run.sources.layout.site_url) == finding.target:
        return False
    is_typed = finding.typed == finding.url and bool(run.sources.locator.matches(finding))
    return is_typed != (finding.code is InternalCode.PREVIEW_ADDRESS)


def with_fixes(run: Run, findings: list[Finding], old_page: OldPage | None = None) -> list[Finding]:
    """Follows what has moved, and lets the policy judge each fix."""
    if not any(finding.fix or _may_follow_a_move(finding) for finding in findings):
        return findings
    is_removed = any(finding.kind.startswith("removed") for finding in findings)
    if not (run.sources.layout.has_sources() or is_removed):
        return [decide(finding, Facts()) for finding in findings]
    locator, moves = run.sources.locator, None
    if any(map(_may_follow_a_move, findings)):
        moves = Moves(findings, locator, run.git, old_page)
    decided = []
    for finding in findings:
        evidence = None
        if moves and _may_follow_a_move(finding):
            finding, evidence = moves.follow(finding)
        if finding.fix:
            finding = decide(finding, facts_about(finding, locator, evidence))
        decided.append(finding)
    return decided


def _may_follow_a_move(finding: Finding) -> bool:
    return not finding.outbound and finding.kind in _AFTER_A_MOVE

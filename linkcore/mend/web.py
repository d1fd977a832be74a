"""Looks for the fixes that cost further requests: https:// for http://, and a snapshot for a dead link."""

from collections.abc import Collection

from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import GONE, Kind
from linkcore.context import Run
from linkcore.mend.dates import DateError, date_of
from linkcore.mend.decide import facts_about
from linkcore.mend.policy import decide, why_no_snapshot
from linkcore.model import Finding, Fix, Outbound, Verdict
from linkcore.outbound.upgrade import secure_twins, twin_of
from linkcore.outbound.wayback import Lookup, find_snapshots
from linkcore.verdict.outbound import OutboundCode
from linkcore.verdict.repository import RepositoryCode

_ON_PLAIN_HTTP = Verdict(
    "downgrade", "an http:// link to a page that https:// serves too", code=OutboundCode.PLAIN_HTTP
)


def with_secure_twins(run: Run, outbound: Outbound, kinds: Collection[Kind]) -> Outbound:
    """Asks for http:// links over https://, and gives a fix to each that serves the same there."""
    candidates = {}
    for target, verdict in outbound.verdicts.items():
        verdict = verdict or _ON_PLAIN_HTTP
        if (
            target.startswith("http:")
            and verdict.kind in ("downgrade", "temporary")
            and verdict.kind in kinds
        ):
            candidates[target] = verdict
    run.progress.stage("trying https")
    twins = secure_twins(run.network.fetcher, candidates)
    verdicts = dict(outbound.verdicts)
    for target, verdict in candidates.items():
        if urls.without_fragment(target) in twins:
            verdicts[target] = replace(verdict, fix=Fix("https", twin_of(target)))
    return replace(outbound, verdicts=verdicts)


def with_proved_twin(finding: Finding, outbound: Outbound) -> Finding:
    """Makes an https:// fix sure once the twin has been seen to serve the same.

    Until then, it is a guess for a script or a frame.
    """
    verdict = outbound.verdicts.get(finding.target)
    if (
        finding.fix
        and finding.fix.kind == "https"
        and verdict
        and verdict.fix
        and verdict.fix.kind == "https"
    ):
        return replace(finding, fix=replace(finding.fix, guess=False, doubt=""))
    return finding


def with_snapshots(run: Run, findings: list[Finding]) -> list[Finding]:
    """Asks the Wayback Machine about gone links, and gives each a fix or the reason for none."""
    findings = list(findings)
    gone = [n for n, finding in enumerate(findings) if _is_gone(finding)]
    # The archive's rate limit is better spent on what gets written.
    gone.sort(key=lambda n: findings[n].kind != "dead")
    lookups: dict[int, Lookup] = {}
    for n in gone:
        finding = findings[n]
        if refusal := why_no_snapshot(finding):
            findings[n] = replace(finding, manual=refusal)
            continue
        try:
            lookups[n] = (finding.target, date_of(finding.file, run.site, run.git))
        except DateError as error:
            findings[n] = replace(finding, manual=str(error))
    if not lookups:
        return findings
    run.progress.stage("asking the Wayback Machine")
    answers = find_snapshots(run.network, list(lookups.values()))
    for n, lookup in lookups.items():
        answer = answers[lookup]
        if isinstance(answer, str):
            findings[n] = replace(findings[n], manual=answer)
        else:
            finding = replace(findings[n], fix=answer)
            findings[n] = decide(finding, facts_about(finding, run.locator))
    return findings


def _is_gone(finding: Finding) -> bool:
    """Whether a finding's page is worth seeking in the archive.

    What the project's own clone says of a link is no matter for the archive.
    """
    if isinstance(finding.code, RepositoryCode):
        return False
    return finding.outbound and finding.kind in GONE and finding.fix is None

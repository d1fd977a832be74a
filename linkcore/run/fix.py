"""`fix`: checks, looks for the fixes that cost more requests, and edits the sources."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import DEFAULT_SEVERITY, Kind
from linkcore.context import Run
from linkcore.errors import LinkguardError
from linkcore.generators.base import Project
from linkcore.mend.dates import DateError, date_of
from linkcore.mend.facts import facts_about
from linkcore.mend.plan import Plan
from linkcore.mend.policy import decide, why_no_snapshot
from linkcore.mend.write import only_writer
from linkcore.model import Finding, Fix, Result, Verdict
from linkcore.outbound.upgrade import secure_twins, twin_of
from linkcore.outbound.wayback import Lookup, find_snapshots
from linkcore.run.outbound import Outbound
from linkcore.run.pipeline import conclude, find, judge_links
from linkcore.settings import Settings
from linkcore.verdict.outbound import OutboundCode
from linkcore.verdict.repository import RepositoryCode

Review = Callable[[list[Finding]], set[int]]  # given guesses, the positions of those to write

_WRITTEN_FROM_THE_WEB: tuple[Kind, ...] = ("dead", "permanent")
_ON_PLAIN_HTTP = Verdict(
    "downgrade", "an http:// link to a page that https:// serves too", code=OutboundCode.PLAIN_HTTP
)


class Fixes(NamedTuple):
    result: Result
    diff: str
    failed: bool  # a file could not be written, or the build is too old to go by


def fix(
    project: Project,
    settings: Settings,
    only: Collection[Kind],
    *,
    apply: bool,
    quiet: bool,
    review: Review | None = None,
) -> Fixes:
    kinds = only or DEFAULT_SEVERITY
    with Run(project, settings, quiet=quiet) as run:
        confirm: list[Kind] = []
        if apply:
            run.exits.enter_context(only_writer(settings.state_dir(project.root), project.root))
            confirm = [kind for kind in _WRITTEN_FROM_THE_WEB if kind in kinds]
        judged = judge_links(run, confirm=confirm)
        if judged.outbound.verdicts and not judged.outbound.portal:
            judged = judged._replace(outbound=_with_secure_twins(run, judged.outbound, kinds))
        found = find(run, judged)
        chosen = [_with_proved_twin(finding, judged.outbound) for finding in found if finding.kind in kinds]
        if not judged.outbound.portal:
            chosen = _with_snapshots(run, chosen)
        if review and not run.interrupted:
            run.progress.end()
            chosen = _reviewed(chosen, review)
        plan = Plan(chosen, run.sources.locator)
        diff = plan.diff()
        chosen = plan.apply() if apply and not run.interrupted else plan.findings
        # The baseline and the history must see the other classes too, or they would count as mended.
        result = conclude(run, judged, chosen + [finding for finding in found if finding.kind not in kinds])
    result.interrupted |= plan.interrupted
    del result.findings[len(chosen) :]
    failures = plan.failures + _staleness(project)
    result.notes += failures
    return Fixes(result, diff, bool(failures))


def _staleness(project: Project) -> list[str]:
    try:
        project.require_fresh_build()
    except LinkguardError as error:
        return [f"No internal link is mended, since {error}."]
    return []


def _with_secure_twins(run: Run, outbound: Outbound, kinds: Collection[Kind]) -> Outbound:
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


def _with_proved_twin(finding: Finding, outbound: Outbound) -> Finding:
    """https:// for a script or frame is a guess until it has been seen to serve the same."""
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


def _with_snapshots(run: Run, findings: list[Finding]) -> list[Finding]:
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
            lookups[n] = (finding.target, date_of(finding.file, run.sources.layout, run.git))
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
            findings[n] = decide(finding, facts_about(finding, run.sources.locator))
    return findings


def _is_gone(finding: Finding) -> bool:
    """What the project's own clone says of a link is no matter for the archive."""
    if isinstance(finding.code, RepositoryCode):
        return False
    return finding.outbound and finding.kind in ("dead", "suspect") and finding.fix is None


def _reviewed(findings: list[Finding], review: Review) -> list[Finding]:
    """A guess that the user accepts is as good as sure."""
    guesses = {n: f.fix for n, f in enumerate(findings) if f.fix and f.fix.guess and not f.manual}
    if not guesses:
        return findings
    accepted = review([findings[n] for n in guesses])
    findings = list(findings)
    for position, (n, guess) in enumerate(guesses.items()):
        if position in accepted:
            findings[n] = replace(findings[n], fix=replace(guess, guess=False, doubt=""))
    return findings

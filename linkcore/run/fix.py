"""`fix`: checks, looks for the fixes that cost more requests, and edits the sources."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from linkcore import urls
from linkcore.model import DEFAULT_SEVERITY, Finding, Fix, Kind, Project, Result, Verdict
from linkcore.outbound.upgrade import secure_twins, twin_of
from linkcore.outbound.wayback import Wish, find_snapshots
from linkcore.run.session import Session
from linkcore.settings import Settings

_WRITTEN_FROM_THE_WEB: tuple[Kind, ...] = ("dead", "permanent")


class Fixes(NamedTuple):
    result: Result
    diff: str
    write_failed: bool


def fix(project: Project, settings: Settings, only: Collection[Kind], *, apply: bool, quiet: bool) -> Fixes:
    kinds = only or DEFAULT_SEVERITY
    with Session(project, settings, quiet=quiet) as session:
        confirm = [kind for kind in _WRITTEN_FROM_THE_WEB if apply and kind in kinds]
        session.check_outbound(session.read_links(), confirm=confirm)
        if session.verdicts:
            _add_secure_twins(session, kinds)
        found = session.findings()
        chosen = session.sources.with_renames([finding for finding in found if finding.kind in kinds])
        plan = session.sources.plan(_with_snapshots(session, chosen))
        diff = plan.diff()
        stopped = bool(session.verdicts) and session.network.scheduler.interrupted
        chosen = plan.apply() if apply and not stopped else plan.findings
        # The baseline and the history must see the other classes too, or they would count as mended.
        session.conclude(chosen + [finding for finding in found if finding.kind not in kinds])
    session.result.interrupted |= plan.interrupted
    del session.result.findings[len(chosen) :]
    return Fixes(session.result, diff, plan.failed)


def _add_secure_twins(session: Session, kinds: Collection[Kind]) -> None:
    plain = Verdict("downgrade", "an http:// link to a page that https:// serves too")
    candidates = {
        target: verdict or plain for target, verdict in session.verdicts.items() if target[:5] == "http:"
    }
    candidates = {
        t: v for t, v in candidates.items() if v.kind in ("downgrade", "temporary") and v.kind in kinds
    }
    session.progress.stage("trying https")
    twins = secure_twins(session.network.fetcher, candidates)
    for target, verdict in candidates.items():
        if urls.without_fragment(target) in twins:
            session.verdicts[target] = replace(verdict, fix=Fix("https", twin_of(target)))


def _with_snapshots(session: Session, findings: list[Finding]) -> list[Finding]:
    wishes: dict[int, Wish] = {}
    for kind in ("dead", "suspect"):  # the archive's rate limit is better spent on what gets written
        for n, finding in enumerate(findings):
            if finding.outbound and finding.kind == kind:
                try:
                    wishes[n] = (finding.target, session.sources.date_of(finding.file))
                except ValueError as error:
                    findings[n] = replace(finding, manual=str(error))
    if wishes:
        session.progress.stage("asking the Wayback Machine")
        answers = find_snapshots(session.network, list(wishes.values()))
        for n, wish in wishes.items():
            finding, answer = findings[n], answers[wish]
            if isinstance(answer, str):
                findings[n] = replace(finding, manual=answer)
            else:
                findings[n] = replace(finding, fix=replace(answer, guess=finding.kind == "suspect"))
    return findings

"""The stages of a run in their order: links, verdicts, findings, and the result that a report shows."""

from __future__ import annotations  # or a class's fields would load what is imported lazily

import time
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from linkcore.classes import UNSETTLED, Kind
from linkcore.context import Run
from linkcore.excuses.apply import Excuses
from linkcore.files import HISTORY_FILE
from linkcore.links import Links
from linkcore.model import Coverage, Finding, Problem, Result, Subject, TrendPoint
from linkcore.report.view import FEW
from linkcore.run.annotate import redacted, with_captures
from linkcore.run.findings import findings_of, problems_of
from linkcore.run.outbound import Outbound, check_outbound, not_asked
from linkcore.run.reading import read_links
lazy from linkcore.excuses.baseline import IsSeen, Sight
lazy from linkcore.published.check import Comparison, compare_published, write_inventory
lazy from linkcore.run.outside import add_extra_files


class Judged(NamedTuple):
    """Every link of a run with its verdict."""

    subject: Subject
    links: Links
    outbound: Outbound
    excuses: Excuses
    published: Comparison | None = None

    @property
    def is_compared(self) -> bool:
        return self.published is not None and self.published.compared


def judge_links(run: Run, *, confirm: Collection[Kind] = (), is_publishing: bool = False) -> Judged:
    """Reads the built site, or else the sources, and judges all their links.

    A run that `is_publishing` leaves an inventory in the site, for the next to be compared with.
    """
    subject = run.project.subject
    compares = bool(run.settings.published) and subject == "build"
    links = read_links(run, outline=compares and is_publishing, early=run.head_start.documents)
    if run.settings.extra_files:
        add_extra_files(run, links)
    if not compares:
        return judge(run, subject, links, confirm=confirm)
    comparison = compare_published(run, links)
    links.notes += comparison.notes
    if is_publishing:
        links.notes += write_inventory(run, links)
    return judge(run, subject, links, confirm=confirm)._replace(published=comparison)


def judge(
    run: Run, subject: Subject, links: Links, *, confirm: Collection[Kind] = (), ask: bool = True
) -> Judged:
    """Adds the outbound verdicts to links whose internal ones are known."""
    excuses = Excuses(run, links)
    if not ask:
        return Judged(subject, links, not_asked(run, links), excuses)
    outbound = check_outbound(run, links, confirm=confirm, added=excuses.added, failing=excuses.failing)
    return Judged(subject, links, outbound, excuses)


def find(run: Run, judged: Judged, *, counts_notices: bool = False) -> list[Finding]:
    """With `counts_notices`, the report will only count them if they are many, so they need no lines."""
    problems = problems_of(run, judged.links, judged.outbound)
    counted: list[Problem] = []
    if counts_notices and not (judged.excuses.has_baseline or run.settings.since):
        problems, counted = _without_many_notices(run, problems)
    if judged.published:
        removed = [finding for finding in judged.published.findings if run.settings.severity_of(finding.kind)]
        findings = findings_of(run, problems, removed=removed, old_page=judged.published.old_page)
    else:
        findings = findings_of(run, problems)
    return findings + run.sources.summarise(counted)


def _without_many_notices(run: Run, problems: list[Problem]) -> tuple[list[Problem], list[Problem]]:
    others: list[Problem] = []
    notices: list[Problem] = []
    for problem in problems:
        is_notice = (
            run.settings.severity_of(problem.verdict.kind) == "notice" and not problem.verdict.severity
        )
        (notices if is_notice else others).append(problem)
    if len(notices) <= FEW or run.settings.fail_on == "notice":
        return problems, []
    return others, notices


def conclude(run: Run, judged: Judged, findings: list[Finding]) -> Result:
    """The findings keep their order. They are redacted here, since all before needs their own text."""
    is_seen = could_see(run, judged) if judged.excuses.has_baseline else lambda _: False
    findings, mended = judged.excuses.apply(findings, is_seen)
    findings = with_captures(findings, run.project.root, run.settings.archive.folder)
    coverage = _coverage(run, judged, problems_of(run, judged.links, judged.outbound))
    trend = _trend(run, coverage, findings)
    return Result(
        findings=list(map(redacted, findings)),
        coverage=coverage,
        change=judged.excuses.change(findings, compared=judged.is_compared),
        site_name=run.project.site_name,
        repo_url=run.project.repo_url,
        notes=[*run.project.notes, *judged.links.notes, *judged.outbound.notes, *run.resource_notes()],
        mended=mended,
        trend=trend,
        fail_on=run.settings.fail_on,
        started=run.started,
        seconds=time.time() - run.started,
        interrupted=run.interrupted,
    )


def could_see(run: Run, judged: Judged) -> IsSeen:
    return Sight(run, judged.links, judged.outbound, compared=judged.is_compared).could_see


def _coverage(run: Run, judged: Judged, problems: list[Problem]) -> Coverage:
    """Counts a link as checked only if its verdict says something about the link."""
    links, outbound = judged.links, judged.outbound
    internal_unclear = {p.target for p in links.problems() if p.verdict.kind in UNSETTLED}
    internal = links.ok + len({problem.target for problem in links.problems()} - internal_unclear)
    unclear = outbound.unclear
    outbound_checked = len(outbound.verdicts.keys() - unclear)
    checked = internal + outbound_checked
    return Coverage(
        subject=judged.subject,
        online=outbound.online,
        pages=links.pages,
        checked=checked,
        ok=checked - len({problem.target for problem in problems} - unclear - internal_unclear),
        skipped=dict(links.skipped() + Counter(outbound.skipped.values())),
        unchecked=links.unchecked + len(internal_unclear) + len(unclear),
        unasked=links.unchecked + len(outbound.unasked),
        outbound_checked=outbound_checked,
        outbound_unchecked=len(unclear),
        cached=outbound.cached,
        requests=run.requests,
    )


def _trend(run: Run, coverage: Coverage, findings: list[Finding]) -> list[TrendPoint]:
    """A run that saw only a part of the links would put a false dip in the chart."""
    if coverage.is_whole_site:
        counts = Counter(f.severity for f in findings if not (f.fix and f.fix.applied))
        return run.history.record_run(coverage.checked, counts["error"], counts["warning"], counts["notice"])
    has_history = (run.settings.state_dir(run.project.root) / HISTORY_FILE).exists()
    return run.history.trend() if has_history else []

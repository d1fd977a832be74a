"""The stages of a run in their order: links, verdicts, findings, and the result that a report shows."""

from __future__ import annotations  # or a class's fields would load what is imported lazily

import time
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from linkcore.classes import GONE, UNSETTLED, Kind
from linkcore.context import Run
from linkcore.excuses.apply import Excuses
from linkcore.files import HISTORY_FILE
from linkcore.links import Links
from linkcore.model import Coverage, Finding, Outbound, Problem, Result, TrendPoint
from linkcore.report.view import FEW
lazy from linkcore.archive.index import with_captures
lazy from linkcore.excuses.baseline import IsSeen, Visibility
lazy from linkcore.extra_files.check import FileCheck, extra_files
lazy from linkcore.locate.unbuilt import links_in_sources, links_to_unpublished
lazy from linkcore.mend.decide import with_fixes
lazy from linkcore.outbound.check import check_outbound
lazy from linkcore.published.check import Comparison, compare_published, write_inventory
lazy from linkcore.site.read import read_site


class Judged(NamedTuple):
    """Every link of a run with its verdict."""

    links: Links
    outbound: Outbound
    excuses: Excuses
    published: Comparison | None = None

    @property
    def is_compared(self) -> bool:
        return self.published is not None and self.published.compared


def read_links(run: Run, *, outline: bool = False) -> Links:
    """Returns the links of the built site, or else those of the sources, with the internal ones judged."""
    if run.project.site_dir is None:
        return Links.of_sources(links_in_sources(run.site), run.settings)
    links = read_site(run.site, run.progress, outline=outline, early=run.head_start.documents)
    if run.project.unpublished.get(""):
        for problem in links_to_unpublished(run.site):
            links.add_placed(problem)
    return links


def judge_links(run: Run, *, confirm: Collection[Kind] = (), is_publishing: bool = False) -> Judged:
    """Reads the built site, or else the sources, and judges all their links.

    A run that `is_publishing` leaves an inventory in the site, for the next to be compared with.
    """
    compares = bool(run.settings.published) and run.project.subject == "build"
    links = read_links(run, outline=compares and is_publishing)
    if run.settings.extra_files:
        run.progress.stage("reading the extra files")
        FileCheck(run.site, links).run(extra_files(run.site, links.notes))
    if not compares:
        return judge(run, links, confirm=confirm)
    comparison = compare_published(run)
    links.notes += comparison.notes
    if is_publishing:
        links.notes += write_inventory(run.site)
    return judge(run, links, confirm=confirm)._replace(published=comparison)


def judge(run: Run, links: Links, *, confirm: Collection[Kind] = ()) -> Judged:
    """Adds the outbound verdicts to links whose internal ones are known."""
    excuses, outbound = Excuses(run, links), Outbound()
    if not links.will_ask:
        reason = "offline" if run.settings.offline else "outbound links are not checked"
        outbound = Outbound(online=False, skipped=dict.fromkeys(links.outbound, reason))
    elif links.outbound or run.project.edit_links:
        outbound = check_outbound(run, links, confirm=confirm, added=excuses.added, failing=excuses.failing)
    return Judged(links, outbound, excuses)


def find(run: Run, judged: Judged, *, counts_notices: bool = False) -> list[Finding]:
    """Returns the findings, each at its place to edit and with its fix. No URL is redacted yet.

    With `counts_notices`, the report will only count those if they are many, so they need no lines.
    """
    problems, published = _problems(run, judged), judged.published
    removed = list(published.findings) if published else []
    if not (problems or removed):
        return []
    counted: list[Problem] = []
    if counts_notices and not (judged.excuses.has_baseline or run.settings.since):
        problems, counted = _without_many_notices(run, problems)
    run.progress.stage("finding the lines")
    findings = [
        f for f in run.locator.locate(problems) if not run.locator.is_only_in_the_preview(f)
    ] + removed
    if any(finding.fix or not finding.outbound for finding in findings):
        findings = with_fixes(run, findings, published.old_page if published else None)
    return sorted(findings, key=Finding.order) + run.locator.summarise(counted)


def _problems(run: Run, judged: Judged) -> list[Problem]:
    """Returns the problems of all links, without the classes that are turned off."""
    links, outbound = judged.links, judged.outbound
    verdicts = {
        url: verdict and run.history.with_dates(verdict, url) for url, verdict in outbound.verdicts.items()
    }
    problems = links.problems() + outbound.problems + links.outbound_problems(verdicts)
    return [problem for problem in problems if run.settings.severity_of(problem.verdict.kind)]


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
    """Returns the result of a run.

    The findings keep their order. They are redacted here, since all before needs their own text.
    """
    is_seen = could_see(run, judged) if judged.excuses.has_baseline else lambda _: False
    findings, mended = judged.excuses.apply(findings, is_seen)
    if any(finding.outbound and finding.kind in GONE for finding in findings):
        findings = with_captures(findings, run.project.root, run.settings.archive.folder)
    coverage = _coverage(run, judged, _problems(run, judged))
    trend = _trend(run, coverage, findings)
    return Result(
        findings=list(map(Finding.redacted, findings)),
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
    return Visibility(run, judged.links, judged.outbound, compared=judged.is_compared).could_see


def _coverage(run: Run, judged: Judged, problems: list[Problem]) -> Coverage:
    """Counts a link as checked only if its verdict says something about the link."""
    links, outbound = judged.links, judged.outbound
    internal_unclear = {p.target for p in links.problems() if p.verdict.kind in UNSETTLED}
    internal = links.ok + len({problem.target for problem in links.problems()} - internal_unclear)
    unclear = outbound.unclear
    outbound_checked = len(outbound.verdicts.keys() - unclear)
    checked = internal + outbound_checked
    return Coverage(
        subject=run.project.subject,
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
    """Records the run if it saw the whole site, and returns the trend.

    A run that saw only a part of the links would put a false dip in the chart.
    """
    if coverage.is_whole_site:
        counts = Counter(f.severity for f in findings if not (f.fix and f.fix.applied))
        return run.history.record_run(coverage.checked, counts["error"], counts["warning"], counts["notice"])
    has_history = (run.settings.state_dir(run.project.root) / HISTORY_FILE).exists()
    return run.history.trend() if has_history else []

"""Turns problems into findings: one for each place to edit."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from linkcore import urls
from linkcore.model import Finding, Fix, Problem
from linkcore.sources.layout import Layout
from linkcore.sources.readings import Match, is_absolute
from linkcore.sources.respell import link_to_url
from linkcore.sources.trace import Trace, Tracer

if TYPE_CHECKING:
    from linkcore.sources.diagnose import Diagnoser

Place = tuple[str, int | None, str]  # file, line and the link as typed


def place_of(finding: Finding) -> Place:
    return finding.file, finding.line, finding.typed


class Locator:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.tracer = Tracer(layout)
        self.places: defaultdict[Place, dict[int, Match]] = defaultdict(dict)  # by offset

    def matches(self, finding: Finding) -> list[Match]:
        """The links on a finding's line that it stands for; none if it is in no source."""
        return list(self.places.get(place_of(finding), {}).values())

    def locate(self, problems: list[Problem]) -> list[Finding]:
        located: defaultdict[tuple[Place, str], list[tuple[Trace, Match]]] = defaultdict(list)
        unlocated: defaultdict[tuple[str, str], list[Trace]] = defaultdict(list)
        for trace in self.tracer.trace(problems):
            for match in trace.matches or trace.repeats:
                source, spot = match.source, match.spot
                place = source.name, source.line(spot.start), source.typed(spot)
                located[place, trace.problem.verdict.kind].append((trace, match))
                self.places[place].setdefault(spot.start, match)
            if not (trace.matches or trace.repeats):
                unlocated[trace.cause].append(trace)
        findings = [self._in_source(place, pairs) for (place, _), pairs in located.items()]
        findings += map(self._in_built_file, unlocated.values())
        return sorted(findings, key=lambda f: (f.file, f.line or 0, f.typed, f.kind))

    def _in_source(self, place: Place, pairs: list[tuple[Trace, Match]]) -> Finding:
        trace, match = min(pairs, key=lambda p: (not p[0].matches, p[0].use.url != p[1].spot.link, p[0].use))
        verdict = trace.problem.verdict
        # One place can stand for many targets, and a fix has to suit them all.
        firsthand = [pair for pair in pairs if pair[0].matches] or [(trace, match)]
        fixes = {self._fix(*pair) for pair in {pair[0].problem.target: pair for pair in firsthand}.values()}
        reason, fix = verdict.reason, fixes.pop() if len(fixes) == 1 else None
        if verdict.kind in ("missing", "invalid") and not (fix and fix.kind == "scheme"):
            diagnosis = self._diagnoser.diagnose(match)
            if diagnosis and (not fix or fix.guess or (diagnosis[1] and not diagnosis[1].guess)):
                reason, fix = diagnosis[0], diagnosis[1] or fix
        return self._finding(trace, place, [trace for trace, _ in pairs], reason, fix)

    def _fix(self, trace: Trace, match: Match) -> Fix | None:
        fix, link = trace.problem.verdict.fix, match.spot.link
        if fix is None:
            return None
        # A relative link on a listing was not written for that page.
        if not (trace.matches or is_absolute(link) or link.startswith("/") or fix.kind == "scheme"):
            return None
        if trace.keys[0] != urls.resolve(link, match.base or "about:blank") and link == trace.use.url:
            match = match._replace(base=self.layout.page_url(trace.use.page))
        url = link_to_url(match, trace.keys[0], fix.url, self.layout)
        return replace(fix, url=url) if url else None

    def _in_built_file(self, traces: list[Trace]) -> Finding:
        trace = min(traces, key=lambda trace: trace.use.page)
        page, link = trace.use
        built = self.tracer.built(page)
        place: Place = built.file.name, None, link
        if spots := built.spots(link):
            place = built.file.name, built.file.line(spots[0].start), link
        fix = trace.problem.verdict.fix
        if fix and not trace.problem.outbound:
            fix = replace(fix, url=urls.respell(link, self.layout.page_url(page), fix.url))
        return self._finding(trace, place, traces, trace.problem.verdict.reason, fix)

    def _finding(
        self, trace: Trace, place: Place, traces: list[Trace], reason: str, fix: Fix | None
    ) -> Finding:
        problem, verdict = trace.problem, trace.problem.verdict
        severity = self.layout.settings.severity_of(verdict.kind)
        assert severity, "classes that are turned off are dropped before this"
        return Finding(
            url=trace.use.url,
            kind=verdict.kind,
            severity=severity,
            reason=reason,
            file=place[0],
            line=place[1],
            typed=place[2],
            pages=tuple(sorted({trace.use.page for trace in traces})),
            target=problem.target,
            outbound=problem.outbound,
            chain=verdict.chain,
            final_url=verdict.final_url,
            fix=fix,
            last_ok=verdict.last_ok,
            failing_since=verdict.failing_since,
        )

    @cached_property
    def _diagnoser(self) -> "Diagnoser":
        from linkcore.sources.diagnose import Diagnoser

        return Diagnoser(self.layout)

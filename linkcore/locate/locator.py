"""Turns problems into findings: one for each place to edit."""

import os
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from linkcore import log, urls
from linkcore.classes import DEFAULT_SEVERITY, Kind
from linkcore.locate.findings import BadUse, make_finding
from linkcore.locate.generated import GeneratedLinks
from linkcore.locate.layout import Layout
from linkcore.locate.respell import link_to_url
from linkcore.locate.trace import RepeatFinder, Trace, Tracer
from linkcore.locate.typed import Position, SourceLink, is_absolute
from linkcore.model import Finding, Fix, Place, Problem
lazy from linkcore.locate.diagnose import SourceDiagnoser


class _Explained(NamedTuple):
    """A use of a link, and one typed link behind it."""

    trace: Trace
    link: SourceLink

    @property
    def is_repeat(self) -> bool:
        return not self.trace.links


class Locator:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.tracer = Tracer(layout)
        self.places: defaultdict[Place, dict[int, SourceLink]] = defaultdict(dict)  # by offset
        self._explained: dict[tuple[Place, Kind], list[_Explained]] = {}

    def matches(self, finding: Finding) -> list[SourceLink]:
        """The links on a finding's line that it stands for; none if it is in no source."""
        if finding.built_at:
            return []
        return list(self.places.get(finding.place, {}).values())

    def pages_with_other_copies(self, finding: Finding) -> list[str]:
        """The pages that would still have the link once all its places were edited."""
        explained = self._explained.get((finding.place, finding.kind), [])
        return sorted({trace.use.page for trace, _ in explained if self.tracer.has_other_copies(trace)})

    def locate(self, problems: list[Problem]) -> list[Finding]:
        traces = _without_echoes(self.tracer.trace(problems))
        RepeatFinder(self.tracer).find(traces)
        located: defaultdict[tuple[Place, Kind], list[_Explained]] = defaultdict(list)
        generated = []
        for trace in traces:
            links = trace.links or trace.repeats
            if not links:
                generated.append(BadUse(trace.problem, trace.use))
            for link in links:
                if link.ignored:
                    log.debug(
                        "%s on %s is left alone by a comment at %s:%s",
                        trace.use.url,
                        trace.use.page,
                        *link.place[:2],
                    )
                else:
                    located[self._note(link), trace.problem.verdict.kind].append(_Explained(trace, link))
        self._explained |= located
        findings = [self._in_source(place, explained) for (place, _), explained in located.items()]
        return findings + GeneratedLinks(self.tracer).findings(generated)

    def locate_outside(self, uses: list[BadUse]) -> list[Finding]:
        """In files that are no part of the site, a link is just as it is typed."""
        findings: dict[tuple[Place, Kind], Finding] = {}
        by_file = defaultdict(list)
        for bad in uses:
            by_file[bad.use.page].append(bad)
        for name, in_file in by_file.items():
            links = self._links_outside(name)
            for problem, use in in_file:
                places = [self._note(link) for link in links[use.url]] or [Place(name, None, use.url)]
                for place in places:
                    findings[place, problem.verdict.kind] = make_finding(
                        problem, [use], place, self.layout.settings
                    )
        return list(findings.values())

    def _links_outside(self, name: str) -> defaultdict[str, list[SourceLink]]:
        path = os.path.normpath(self.layout.project.root / name)
        links = defaultdict(list)
        if source := self.layout.files.get_outside(path):
            for occurrence in source.scan.occurrences:
                link = SourceLink(source, occurrence, os.path.dirname(path), None, rule="outside the site")
                links[occurrence.link].append(link)
        return links

    def _note(self, link: SourceLink) -> Place:
        """Keeps the link for `fix`, with any doubt that one of its pages raises."""
        place = link.place
        if link.occurrence.start not in self.places[place] or link.occurrence.refusal:
            self.places[place][link.occurrence.start] = link
        return place

    def _in_source(self, place: Place, explained: list[_Explained]) -> Finding:
        first = min(explained, key=_directness)
        trace, link = first
        how = "repeated from" if first.is_repeat else "typed at"
        log.debug(
            "%s on %s is %s %s:%s, read as %s", trace.use.url, trace.use.page, how, *place[:2], link.rule
        )
        uses = [trace.use, *(each.trace.use for each in explained)]
        roles = {each.link.occurrence.role or each.trace.use.role for each in explained}
        finding = make_finding(trace.problem, uses, place, self.layout.settings)
        finding = replace(finding, roles=tuple(sorted(roles)), fix=self._common_fix(explained, first))
        finding = self._diagnosed(finding, first)
        if finding.fix and finding.fix.url == link.occurrence.link and not finding.fix.edits:
            finding = replace(finding, fix=None)
        if first.is_repeat and not finding.outbound and self.layout.project.has_source_map:
            return replace(finding, reason=f"{finding.reason} (as {trace.use.page} repeats the link)")
        return finding

    def _common_fix(self, explained: list[_Explained], first: _Explained) -> Fix | None:
        """One place can stand for many targets, and a fix has to suit them all."""
        by_target = {each.trace.problem.target: each for each in explained if not each.is_repeat}
        fixes = {self._fix(each) for each in by_target.values() or [first]}
        return fixes.pop() if len(fixes) == 1 else None

    def _fix(self, explained: _Explained) -> Fix | None:
        trace, link = explained
        fix, typed = trace.problem.verdict.fix, link.occurrence.link
        if fix is None:
            return None
        # A relative link on a listing was not written for that page.
        if explained.is_repeat and not (is_absolute(typed) or typed.startswith("/") or fix.kind == "scheme"):
            return None
        if typed == trace.use.url and trace.built.target != urls.resolve(typed, link.base or "about:blank"):
            # A shared file's link that reached the page as typed starts at that page.
            link = link._replace(base=self.layout.page_url(trace.use.page))
        url = link_to_url(link, trace.built.target, fix.url, self.layout)
        return replace(fix, url=url) if url else None

    def _diagnosed(self, finding: Finding, explained: _Explained) -> Finding:
        fix = finding.fix
        if finding.kind not in ("missing", "invalid") or (fix and fix.kind == "scheme"):
            return finding
        diagnosis = self._diagnoser.diagnose(explained.link, explained.trace.built)
        if diagnosis is None:
            return finding
        if _seems_sure(fix) and not _seems_sure(diagnosis.fix):
            return finding  # the built site's own answer is surer
        return replace(finding, code=diagnosis.code, reason=diagnosis.reason, fix=diagnosis.fix or fix)

    @cached_property
    def _diagnoser(self) -> SourceDiagnoser:
        return SourceDiagnoser(self.layout)


def _without_echoes(traces: list[Trace]) -> list[Trace]:
    """Leaves out a link for programs, such as `og:image`, that only repeats one that readers see broken."""
    seen_broken: set[object] = set()
    for trace in traces:
        if trace.use.role != "metadata" and DEFAULT_SEVERITY[trace.problem.verdict.kind] == "error":
            seen_broken |= {_file_on_page(trace), *_positions(trace)}

    def is_echo(trace: Trace) -> bool:
        if trace.use.role != "metadata" or trace.problem.verdict.kind != "suspect":
            return False
        return not seen_broken.isdisjoint([_file_on_page(trace), *_positions(trace)])

    return [trace for trace in traces if not is_echo(trace)]


def _file_on_page(trace: Trace) -> tuple[str, str]:
    """Returns the page and the last name in the link, which a theme keeps when it makes the link absolute."""
    return trace.use.page, trace.problem.target.partition("?")[0].rstrip("/").rpartition("/")[2]


def _positions(trace: Trace) -> list[Position]:
    return [link.position for link in trace.links]


def _seems_sure(fix: Fix | None) -> bool:
    return fix is not None and fix.kind != "nearest" and not fix.doubt


def _directness(explained: _Explained) -> tuple[bool, bool, str, str]:
    """The least is the use that best shows what was typed."""
    use = explained.trace.use
    return explained.is_repeat, use.url != explained.link.occurrence.link, use.page, use.url

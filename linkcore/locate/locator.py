"""Turns problems into findings: one for each place to edit."""

from __future__ import annotations  # or a class's fields would load what is imported lazily

import os
from collections import defaultdict
from collections.abc import Container, Mapping
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from linkcore import log, urls
from linkcore.classes import DEFAULT_SEVERITY, Kind
from linkcore.locate.built import BuiltPages
from linkcore.locate.findings import ProblemUse, in_built_files, make_finding
from linkcore.locate.respell import link_to_url
from linkcore.locate.typed import Position, SourceLink, is_absolute
from linkcore.model import Finding, Fix, Place, Problem, Use, Verdict
from linkcore.site.map import SiteMap
from linkcore.verdict.lookup import InternalCode
lazy from linkcore.locate.diagnose import SourceDiagnoser
lazy from linkcore.locate.generated import GeneratedLinks
lazy from linkcore.locate.trace import RepeatFinder, Trace, Tracer


class _Origin(NamedTuple):
    """A use of a link, and one typed link behind it."""

    trace: Trace
    link: SourceLink

    @property
    def is_repeat(self) -> bool:
        return not self.trace.links


class Locator:
    def __init__(self, site: SiteMap) -> None:
        self.site = site
        self.places: defaultdict[Place, dict[int, SourceLink]] = defaultdict(dict)  # by offset
        self._origins: dict[tuple[Place, Kind], list[_Origin]] = {}

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.site)

    def locate(self, problems: list[Problem]) -> list[Finding]:
        """Returns one finding for each place to edit, sorted by file and line."""
        findings, in_site, outside = [], [], []
        for problem in problems:
            if problem.place:
                findings.append(make_finding(problem, problem.uses, problem.place, self.site.settings))
                continue
            outside += [ProblemUse(problem, use) for use in problem.uses if use.outside]
            if uses := [use for use in problem.uses if not use.outside]:
                in_site.append(replace(problem, uses=uses))
        if in_site:
            placed = {finding.place for finding in findings if finding.code is InternalCode.UNPUBLISHED}
            findings += (found for found in self._locate_in_site(in_site) if found.place not in placed)
        if outside:
            # A file may be both included in a page and named as one outside the site.
            known = {(finding.place, finding.kind) for finding in findings}
            findings += (
                found for found in self._locate_outside(outside) if (found.place, found.kind) not in known
            )
        return sorted(findings, key=Finding.order)

    def places_of(self, uses_by_target: Mapping[str, list[Use]], outbound: Container[str]) -> list[Finding]:
        """Returns where links are typed, whether they work or not. The findings' class says nothing."""
        unjudged = Verdict("unverifiable", "")
        return self.locate(
            [Problem(url, unjudged, uses, url in outbound) for url, uses in uses_by_target.items()]
        )

    def summarise(self, problems: list[Problem]) -> list[Finding]:
        """Returns one finding with no line for each problem, where those are only counted."""
        findings = []
        for problem in problems:
            place = problem.place or Place(problem.uses[0].page, None, problem.uses[0].url)
            findings.append(make_finding(problem, problem.uses, place, self.site.settings))
        return findings

    def matches(self, finding: Finding) -> list[SourceLink]:
        """Returns the links on a finding's line that it stands for; none if it is in no source."""
        if finding.built_at:
            return []
        return list(self.places.get(finding.place, {}).values())

    def is_only_in_the_preview(self, finding: Finding) -> bool:
        """Whether a build for deployment would lack a finding about a link to the preview server.

        Where the generator put that address, the link is the site's own. Where it is typed, it is not.
        """
        if self.site.project.as_deployed(finding.target, self.site.url) == finding.target:
            return False
        is_typed = finding.typed == finding.url and bool(self.matches(finding))
        return is_typed != (finding.code is InternalCode.PREVIEW_ADDRESS)

    def pages_with_other_copies(self, finding: Finding) -> list[str]:
        """Returns the pages that would still have the link once all its places were edited."""
        origins = self._origins.get((finding.place, finding.kind), [])
        return sorted({trace.use.page for trace, _ in origins if self.tracer.has_other_copies(trace)})

    def _locate_in_site(self, problems: list[Problem]) -> list[Finding]:
        if self.site.sources.are_known():
            return self._locate_in_sources(problems)
        uses = (ProblemUse(problem, use) for problem in problems for use in problem.uses)
        return in_built_files(uses, BuiltPages(self.site), self.site)

    def _locate_in_sources(self, problems: list[Problem]) -> list[Finding]:
        """Returns a finding for each place, typed or generated, and remembers its origins for `fix`."""
        traces = _without_echoes(self.tracer.trace(problems))
        RepeatFinder(self.tracer).find(traces)
        located: defaultdict[tuple[Place, Kind], list[_Origin]] = defaultdict(list)
        generated = []
        for trace in traces:
            links = trace.links or trace.repeats
            if not links:
                generated.append(ProblemUse(trace.problem, trace.use))
            for link in links:
                if link.ignored:
                    log.debug(
                        "%s on %s is left alone by a comment at %s:%s",
                        trace.use.url,
                        trace.use.page,
                        *link.place[:2],
                    )
                else:
                    located[self._note(link), trace.problem.verdict.kind].append(_Origin(trace, link))
        self._origins |= located
        findings = [self._in_source(place, origins) for (place, _), origins in located.items()]
        return findings + GeneratedLinks(self.tracer).findings(generated)

    def _locate_outside(self, uses: list[ProblemUse]) -> list[Finding]:
        """Returns the findings in files that are no part of the site, where a link is just as it is typed."""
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
                        problem, [use], place, self.site.settings
                    )
        return list(findings.values())

    def _links_outside(self, name: str) -> defaultdict[str, list[SourceLink]]:
        path = os.path.normpath(self.site.project.root / name)
        links = defaultdict(list)
        if source := self.site.sources.get_outside(path):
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

    def _in_source(self, place: Place, origins: list[_Origin]) -> Finding:
        """Returns the one finding for all the uses that come from a typed link."""
        first = min(origins, key=_directness)
        trace, link = first
        how = "repeated from" if first.is_repeat else "typed at"
        log.debug(
            "%s on %s is %s %s:%s, read as %s", trace.use.url, trace.use.page, how, *place[:2], link.rule
        )
        uses = [trace.use, *(each.trace.use for each in origins)]
        roles = {each.link.occurrence.role or each.trace.use.role for each in origins}
        finding = make_finding(trace.problem, uses, place, self.site.settings)
        finding = replace(finding, roles=tuple(sorted(roles)), fix=self._common_fix(origins, first))
        finding = self._diagnosed(finding, first)
        if finding.fix and finding.fix.url == link.occurrence.link and not finding.fix.edits:
            finding = replace(finding, fix=None)
        if first.is_repeat and not finding.outbound and self.site.project.has_source_map:
            return replace(finding, reason=f"{finding.reason} (as {trace.use.page} repeats the link)")
        return finding

    def _common_fix(self, origins: list[_Origin], first: _Origin) -> Fix | None:
        """Returns the fix that suits all the targets that one place stands for, if there is one."""
        by_target = {each.trace.problem.target: each for each in origins if not each.is_repeat}
        fixes = {self._fix(each) for each in by_target.values() or [first]}
        return fixes.pop() if len(fixes) == 1 else None

    def _fix(self, origin: _Origin) -> Fix | None:
        trace, link = origin
        fix, typed = trace.problem.verdict.fix, link.occurrence.link
        if fix is None:
            return None
        # A relative link on a listing was not written for that page.
        if origin.is_repeat and not (is_absolute(typed) or typed.startswith("/") or fix.kind == "scheme"):
            return None
        if typed == trace.use.url and trace.built.target != urls.resolve(typed, link.base or "about:blank"):
            # A shared file's link that reached the page as typed starts at that page.
            link = link._replace(base=self.site.url_of(trace.use.page))
        url = link_to_url(link, trace.built.target, fix.url, self.site)
        return replace(fix, url=url) if url else None

    def _diagnosed(self, finding: Finding, origin: _Origin) -> Finding:
        fix = finding.fix
        if finding.kind not in ("missing", "invalid") or (fix and fix.kind == "scheme"):
            return finding
        diagnosis = self._diagnoser.diagnose(origin.link, origin.trace.built)
        if diagnosis is None:
            return finding
        if _seems_sure(fix) and not _seems_sure(diagnosis.fix):
            return finding  # the built site's own answer is surer
        return replace(finding, code=diagnosis.code, reason=diagnosis.reason, fix=diagnosis.fix or fix)

    @cached_property
    def _diagnoser(self) -> SourceDiagnoser:
        return SourceDiagnoser(self.site)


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


def _directness(origin: _Origin) -> tuple[bool, bool, str, str]:
    """Returns a key by which the use that best shows what was typed sorts first."""
    use = origin.trace.use
    return origin.is_repeat, use.url != origin.link.occurrence.link, use.page, use.url

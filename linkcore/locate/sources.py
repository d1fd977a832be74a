"""All that a run asks of the sources. Each part is imported when first needed."""

import os
from collections.abc import Container, Mapping
from functools import cached_property

from msgspec.structs import replace

from linkcore.errors import LinkguardError
from linkcore.files import relative
from linkcore.generators.base import Project
from linkcore.locate.layout import Layout
from linkcore.model import Finding, Place, Problem, Use, Verdict
from linkcore.settings import Settings
from linkcore.source.files import Files, Scans
from linkcore.verdict.lookup import InternalCode
lazy from linkcore.locate.built import BuiltPages
lazy from linkcore.locate.findings import BadUse, in_built_files, make_finding
lazy from linkcore.locate.locator import Locator
lazy from linkcore.locate.unbuilt import web_links

_MOST_NAMED = 5


class Sources:
    """Make it at the start of a run: a file that changes after that is never written."""

    def __init__(self, project: Project, settings: Settings, scans: Scans | None = None) -> None:
        self.files = Files(project, scans)
        self.layout = Layout(self.files, settings)

    def add_served(self, bodies: dict[str, bytes]) -> None:
        """A crawl's pages by their URLs, which stand in for the built files."""
        self.files.served |= bodies

    def locate(self, problems: list[Problem]) -> list[Finding]:
        """One finding for each place to edit, sorted by file and line."""
        if not problems:
            return []
        findings, in_site, outside = [], [], []
        for problem in problems:
            if problem.place:
                findings.append(make_finding(problem, problem.uses, problem.place, self.layout.settings))
                continue
            outside += [BadUse(problem, use) for use in problem.uses if use.outside]
            if uses := [use for use in problem.uses if not use.outside]:
                in_site.append(replace(problem, uses=uses))
        if in_site:
            placed = {finding.place for finding in findings if finding.code is InternalCode.UNPUBLISHED}
            findings += (found for found in self._locate_in_site(in_site) if found.place not in placed)
        if outside:
            # A file may be both included in a page and named as one outside the site.
            known = {(finding.file, finding.line, finding.typed, finding.kind) for finding in findings}
            findings += (
                f
                for f in self.locator.locate_outside(outside)
                if (f.file, f.line, f.typed, f.kind) not in known
            )
        return sorted(
            findings, key=lambda finding: (finding.file, finding.line or 0, finding.typed, finding.kind)
        )

    def _locate_in_site(self, problems: list[Problem]) -> list[Finding]:
        if self.layout.has_sources():
            return self.locator.locate(problems)
        uses = (BadUse(problem, use) for problem in problems for use in problem.uses)
        return in_built_files(uses, BuiltPages(self.files), self.layout)

    def places_of(self, uses_by_target: Mapping[str, list[Use]], outbound: Container[str]) -> list[Finding]:
        """Where links are typed, whether they work or not. The findings' class says nothing."""
        unjudged = Verdict("unverifiable", "")
        return self.locate(
            [Problem(url, unjudged, uses, url in outbound) for url, uses in uses_by_target.items()]
        )

    def summarise(self, problems: list[Problem]) -> list[Finding]:
        """One finding for each problem, with no line and no file read: for those that are only counted."""
        if not problems:
            return []
        findings = []
        for problem in problems:
            place = problem.place or Place(problem.uses[0].page, None, problem.uses[0].url)
            findings.append(make_finding(problem, problem.uses, place, self.layout.settings))
        return findings

    def links(self) -> dict[str, list[str]]:
        """Each content file, with its distinct absolute http(s) links."""
        project, settings = self.layout.project, self.layout.settings
        links = {}
        for path in filter(os.path.isfile, self.layout.unbuilt_sources()):
            name = relative(path, project.root)
            if settings.ignores_page(name) or not self.files.may_read(path):
                continue
            source = self.files.get(path)
            if source is None:
                why = self.files.failures[path]
                raise LinkguardError(f"cannot read {name}: {why}; `ignore_pages` leaves a file out")
            links[source.name] = web_links(source, project.generator)
        if not links:
            wanted = "*.md, *.rst, *.html or *.ipynb"
            if settings.content:
                wanted = f"`content` ({', '.join(settings.content)})"
            raise LinkguardError(f"no file in {project.content_dir or project.root} matches {wanted}")
        return links

    def notes(self) -> list[str]:
        """For the report, once the sources have been read."""
        names = sorted(relative(path, self.layout.project.root) for path in self.files.led_out)
        if not names:
            return []
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        return [f"not read, being symlinks out of the project: {', '.join(names[:_MOST_NAMED])}{more}"]

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.layout)

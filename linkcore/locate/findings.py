"""Makes findings, and those for links that are known only from the built files."""

import contextlib
import filecmp
import os
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import RANK, Kind
from linkcore.files import relative
from linkcore.locate.built import BuiltPages, file_name_of
from linkcore.model import Finding, Place, Problem, Use
from linkcore.settings import Settings
from linkcore.site.map import SiteMap

MANY_PAGES = 5  # that have one link from none of their sources; it then belongs to a theme


class ProblemUse(NamedTuple):
    problem: Problem
    use: Use


class Cause(NamedTuple):
    kind: Kind
    link: str


def cause_of(problem: Problem, use: Use) -> Cause:
    """Returns what the uses that one edit would mend have in common.

    `#frag` and `www.host.org` have another target on each page, but may have one cause.
    """
    kind, fix, link = problem.verdict.kind, problem.verdict.fix, use.url.strip()
    if link.startswith("#") or kind == "invalid" or (fix and fix.kind == "scheme"):
        return Cause(kind, link)
    if kind == "missing":  # at whichever fragment
        return Cause(kind, urls.without_fragment(problem.target))
    return Cause(kind, problem.target)


def by_cause(uses: Iterable[ProblemUse]) -> list[list[ProblemUse]]:
    """Groups the uses by their cause, each group in the order of its pages."""
    groups = defaultdict(list)
    for bad in sorted(uses, key=lambda bad: bad.use.page):
        groups[cause_of(*bad)].append(bad)
    return list(groups.values())


def make_finding(problem: Problem, uses: list[Use], place: Place, settings: Settings) -> Finding:
    """Returns the finding for a problem at one place.

    The first use gives its URL. The fix is still the verdict's own, with an absolute URL.
    """
    verdict = problem.verdict
    severity = settings.severity_of(verdict.kind)
    assert severity, "classes that are turned off are dropped before this"
    if verdict.severity and RANK[verdict.severity] > RANK[severity]:
        severity = verdict.severity
    return Finding(
        url=uses[0].url if uses else place.typed,
        kind=verdict.kind,
        severity=severity,
        reason=verdict.reason,
        code=verdict.code,
        file=place.file,
        line=place.line,
        typed=place.typed,
        pages=tuple(sorted({use.page for use in uses})),
        target=problem.target,
        outbound=problem.outbound,
        roles=tuple(sorted({use.role for use in uses})) or ("link",),
        chain=verdict.chain,
        final_url=verdict.final_url,
        fix=verdict.fix,
        last_ok=verdict.last_ok,
        failing_since=verdict.failing_since,
    )


def in_built_files(uses: Iterable[ProblemUse], built: BuiltPages, site: SiteMap) -> list[Finding]:
    """Returns one finding for each cause, on the first page that has it.

    A page's own fragment is its own affair.
    """
    findings: list[Finding] = []
    for group in by_cause(uses):
        if group[0].use.url.startswith("#") and len(group) < MANY_PAGES:
            findings += (on_first_page([bad], built, site) for bad in group)
        else:
            findings.append(on_first_page(group, built, site))
    return [replace(finding, file=_original(finding, site) or finding.file) for finding in findings]


def _original(finding: Finding, site: SiteMap) -> str | None:
    """Returns the source of which the built file, such as a feed written by hand, is a plain copy."""
    project, page = site.project, finding.pages[0]
    if project.site_dir is None:
        return None
    name = file_name_of(page)
    source = project.page_sources.get(page) or os.path.join(site.sources.content_dir, name)
    with contextlib.suppress(OSError):
        if site.sources.may_read(str(source)) and filecmp.cmp(source, project.site_dir / name, shallow=False):
            return relative(source, project.root)
    return None


def on_first_page(group: list[ProblemUse], built: BuiltPages, site: SiteMap) -> Finding:
    problem, use = group[0]
    page = built[use.page]
    place = Place(page.file.name, page.line_of(use.url), use.url)
    finding = make_finding(problem, [bad.use for bad in group], place, site.settings)
    if finding.fix is None or problem.outbound:
        return finding
    link = urls.respell(use.url, site.url_of(use.page), finding.fix.url)
    return replace(finding, fix=None if link == use.url else replace(finding.fix, url=link))

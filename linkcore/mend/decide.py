"""Gives each finding the fix that `fix` would write, from the moves, the sources and the policy."""

import os

from linkcore.classes import REMOVALS
from linkcore.context import Run
from linkcore.files import relative
from linkcore.locate.locator import Locator
from linkcore.locate.typed import named_file
from linkcore.mend.policy import Facts, decide, has_sure_fix
from linkcore.model import Finding
lazy from linkcore.moves.finder import OldPage
lazy from linkcore.moves.follow import Moves

_SAME_MOMENT_S = 1.0  # a checkout or a script writes sources and pages in any order
_AFTER_A_MOVE = ("missing", "invalid", "anchor", "removed", "removed-anchor")


def with_fixes(run: Run, findings: list[Finding], old_page: OldPage | None = None) -> list[Finding]:
    """Follows what has moved, and lets the policy judge each fix. `old_page` reads the published site."""
    if not (run.site.sources.are_known() or any(finding.kind in REMOVALS for finding in findings)):
        return [decide(finding, Facts()) for finding in findings]
    moves = (
        Moves(findings, run.locator, run.git, old_page) if any(map(_may_follow_a_move, findings)) else None
    )
    decided = []
    for finding in findings:
        if moves and _may_follow_a_move(finding):
            finding = moves.follow(finding)
        decided.append(decide(finding, facts_about(finding, run.locator)) if finding.fix else finding)
    return decided


def _may_follow_a_move(finding: Finding) -> bool:
    return not finding.outbound and finding.kind in _AFTER_A_MOVE and not has_sure_fix(finding)


def facts_about(finding: Finding, locator: Locator) -> Facts:
    refusals = [written.occurrence.refusal for written in locator.matches(finding)]
    return Facts(_newer_source(finding, locator), max(refusals, default=""))


def _newer_source(finding: Finding, locator: Locator) -> str:
    """Returns a source that has changed since the build, if there is one.

    With no record of the build, the times of the files that the fix rests on are all there is.
    """
    project = locator.site.project
    if finding.outbound or project.site_dir is None or finding.target.startswith("file:"):
        return ""
    if project.has_source_map or project.changed_sources:
        return next(iter(project.changed_sources), "")
    built = max(_last_change(project.site_dir / page) for page in ("", *finding.pages[:1]))
    for file in _files_involved(finding, locator):
        if not project.is_built_file(file) and _last_change(file) > built + _SAME_MOMENT_S:
            return relative(file, project.root)
    return ""


def _files_involved(finding: Finding, locator: Locator) -> list[str]:
    """Returns the link's own source, and those that the old and the new link name."""
    site = locator.site
    files = [site.source_of(finding.target)]
    for written in locator.matches(finding):
        files += written.source.path, named_file(written.occurrence.link, written.folder, site)
        if finding.fix:
            files.append(named_file(finding.fix.url, written.folder, site))
    return [file for file in files if file and os.path.isfile(file)]


def _last_change(path: str | os.PathLike[str]) -> float:
    """Returns when a file was last edited or renamed."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return 0.0
    return max(status.st_mtime, status.st_ctime)

"""Gathers from the sources what the policy needs to know about a fix."""

import os

from linkcore.files import relative
from linkcore.locate.locator import Locator
from linkcore.locate.typed import named_file
from linkcore.mend.policy import Facts
from linkcore.model import Finding
lazy from linkcore.moves.likeness import Grounds

_SAME_MOMENT_S = 1.0  # a checkout or a script writes sources and pages in any order


def facts_about(finding: Finding, locator: Locator, evidence: Grounds | None = None) -> Facts:
    refusals = [written.occurrence.refusal for written in locator.matches(finding)]
    return Facts(evidence, _newer_source(finding, locator), max(refusals, default=""))


def _newer_source(finding: Finding, locator: Locator) -> str:
    """With no record of the build, the times of the files that the fix rests on are all there is."""
    project = locator.layout.project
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
    """The link's own source, and those that the old and the new link name."""
    layout = locator.layout
    files = [layout.source_of(finding.target)]
    for written in locator.matches(finding):
        files += written.source.path, named_file(written.occurrence.link, written.folder, layout)
        if finding.fix:
            files.append(named_file(finding.fix.url, written.folder, layout))
    return [file for file in files if file and os.path.isfile(file)]


def _last_change(path: str | os.PathLike[str]) -> float:
    """A rename changes only the second of these times."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return 0.0
    return max(status.st_mtime, status.st_ctime)

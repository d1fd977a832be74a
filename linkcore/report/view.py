"""Which findings a report shows, and where it says that they are."""

import os
import posixpath
from pathlib import Path
from typing import Literal, NamedTuple

from linkcore import urls
from linkcore.files import readable_folder
from linkcore.model import Finding, Result

Standing = Literal["error", "warning", "notice", "fixed", "excused"]
STANDINGS: tuple[Standing, ...] = ("error", "warning", "notice", "fixed", "excused")
FEW = 20


class View(NamedTuple):
    root: Path  # the project's; findings' files are relative to it
    colour: bool = False
    verbose: bool = False


def standing(finding: Finding) -> Standing:
    """Returns the severity, unless the finding no longer counts."""
    if finding.fix and finding.fix.applied:
        return "fixed"
    if finding.excused:
        return "excused"
    return finding.severity


def by_standing(result: Result) -> dict[Standing, list[Finding]]:
    """Groups the findings by their standing, the worst first, with empty groups too."""
    groups: dict[Standing, list[Finding]] = {name: [] for name in STANDINGS}
    for finding in result.findings:
        groups[standing(finding)].append(finding)
    return groups


def open_findings(result: Result) -> list[Finding]:
    """Returns the findings that are neither fixed nor excused, the worst first."""
    groups = by_standing(result)
    return groups["error"] + groups["warning"] + groups["notice"]


def worth_listing(result: Result, view: View) -> dict[Standing, list[Finding]]:
    """Leaves out the excused findings and a long list of notices, which would bury the errors."""
    groups = by_standing(result)
    if not view.verbose:
        groups["excused"] = []
        if result.fail_on != "notice" and len(groups["notice"]) > FEW:
            groups["notice"] = [finding for finding in groups["notice"] if finding.manual]
    return groups


def place(finding: Finding, folder: str = "") -> str:
    file = file_from(folder, finding)
    return f"{file}:{finding.line}" if finding.line else file


def file_from(folder: str, finding: Finding) -> str:
    """Returns the finding's file, given the project's own path."""
    if not folder or urls.is_web(finding.file):
        return finding.file
    return posixpath.normpath(posixpath.join(folder, finding.file))


def path_in_repository(finding: Finding, folder: str) -> str | None:
    """Returns the path of a finding's file, or None for a page of a crawl or a file elsewhere."""
    path = file_from(folder, finding)
    if not path or urls.is_web(path) or os.path.isabs(path) or path.startswith("../"):
        return None
    return path


def folder_within(root: Path, outer: Path) -> str:
    """Returns the path of `root` in `outer`, or nothing if it is `outer` or lies outside it."""
    root, outer = root.resolve(), outer.resolve()
    if not root.is_relative_to(outer):
        return ""
    return "/".join(root.relative_to(outer).parts)


def folder_in_repository(root: Path) -> str:
    """Returns the project's path from the top of its repository, where code hosts start their paths."""
    top = readable_folder(root)
    if not os.path.exists(top / ".git"):  # actions/checkout unpacks an archive where there is no git
        top = Path(os.environ.get("GITHUB_WORKSPACE") or root)
    return folder_within(root, top)

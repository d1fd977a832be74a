"""`check` and `baseline`."""

import os

from linkcore.classes import RANK, UNSETTLED
from linkcore.context import HeadStart, Run
from linkcore.errors import LinkguardError
from linkcore.generators.base import Project
from linkcore.model import Result
from linkcore.run.pipeline import conclude, could_see, find, judge_links
from linkcore.settings import Settings
lazy from linkcore.excuses.baseline import Baseline
lazy from linkcore.outbound.rendering import start_browser


def check(
    project: Project,
    settings: Settings,
    *,
    browser: bool = False,
    quiet: bool = True,
    brief: bool = False,
    head_start: HeadStart | None = None,
) -> Result:
    """`brief` says that only the short text report is printed. A plugin's check has a `head_start`."""
    project.require_fresh_build()
    with Run(project, settings, quiet=quiet, head_start=head_start) as run:
        rendering = None
        if browser and settings.online:
            rendering = start_browser(run)
        judged = judge_links(
            run, is_publishing=head_start is not None or _deploys_this_folder(project, settings)
        )
        if rendering:
            judged = judged._replace(outbound=rendering.reconsider(judged.outbound))
        has_other_reports = settings.reports or os.environ.get("GITHUB_ACTIONS")
        return conclude(run, judged, find(run, judged, counts_notices=brief and not has_other_reports))


def _deploys_this_folder(project: Project, settings: Settings) -> bool:
    """With no plugin, only the command can write what a later run will fetch from the deployed site."""
    is_fetched = settings.published is True or "://" in str(settings.published)
    return is_fetched and not project.has_source_map


def accept(project: Project, settings: Settings, *, quiet: bool) -> tuple[int, int, Result]:
    """Writes the baseline, and counts the findings that it accepts and the old entries that it keeps."""
    if not settings.baseline:
        raise LinkguardError("`baseline` is empty; set it to the file to write")
    project.require_fresh_build()
    with Run(project, settings, quiet=quiet) as run:
        judged = judge_links(run)
        found = find(run, judged)
        result = conclude(run, judged, found)
        if result.interrupted:
            raise KeyboardInterrupt
        # These come and go with the network, and would churn the file without ever failing a run.
        least = RANK[settings.fail_on]
        findings = [f for f in found if f.kind not in UNSETTLED or RANK[f.severity] >= least]
        kept = Baseline(run).accept(findings, could_see(run, judged), result.coverage.pages)
    return len(findings), kept, result

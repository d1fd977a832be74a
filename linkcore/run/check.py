"""Wires `check`, `baseline` and `crawl`."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import RANK, UNSETTLED
from linkcore.context import HeadStart, Run
from linkcore.errors import LinkguardError
from linkcore.files import relative
from linkcore.generators.base import Project
from linkcore.links import Links
from linkcore.model import Result
from linkcore.report import announce, render, summary_line, write_reports
from linkcore.report.rebuilds import Rebuilds
from linkcore.report.view import View
from linkcore.run.messages import Finish, Outcome
from linkcore.run.pipeline import conclude, could_see, find, judge, judge_links
from linkcore.settings import Settings
from linkcore.source import is_prose
lazy from linkcore.crawl.site import read_walk
lazy from linkcore.crawl.walk import Walk
lazy from linkcore.excuses.baseline import Baseline
lazy from linkcore.extra_files.check import FileCheck
lazy from linkcore.net import guard
lazy from linkcore.outbound.rendering import start_browser
lazy from linkcore.processes import on_one_core
lazy from linkcore.site.read import read_site


def check(
    project: Project,
    settings: Settings,
    *,
    browser: bool = False,
    quiet: bool = True,
    brief: bool = False,
    head_start: HeadStart | None = None,
) -> Result:
    """Checks a project's links.

    `brief` says that only the short text report is printed. A plugin's check has a `head_start`.
    """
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
    """Whether the command has to write the inventory.

    With no plugin, only the command can write what a later run will fetch from the deployed site.
    """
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


def check_files(
    project: Project, settings: Settings, files: Sequence[Path], *, use_build: bool, quiet: bool
) -> Result:
    """Checks the links of these files alone. With `use_build`, those into the site are looked up there."""
    paths = list(dict.fromkeys(map(os.path.abspath, files)))
    paths = [path for path in paths if not settings.ignores_page(relative(path, project.root))]
    with Run(replace(project, subject="files"), settings, quiet=quiet) as run:
        links = _site_to_link_to(run) if use_build else Links(settings)
        if not settings.site_url and any(not is_prose(path) for path in paths):
            links.notes.append("there is no site_url, so only Markdown and rST have links to check")
        links.pages = FileCheck(run.site, links).run(paths)
        if paths and not links.pages:
            raise LinkguardError(links.notes[-1])
        judged = judge(run, links)
        return conclude(run, judged, find(run, judged))


def _site_to_link_to(run: Run) -> Links:
    """Returns an empty set of links whose internal ones are looked up in the built site, if it is fresh."""
    project, settings = run.project, run.settings
    if not (settings.site_url and project.site_dir and (project.site_dir / urls.INDEX_PAGE).is_file()):
        return Links(settings)
    if project.changed_sources:
        links = Links(settings)
        links.notes.append("the built site is older than its sources, so no link was checked against it")
        return links
    return Links(settings, read_site(run.site, run.progress).site, project)


def crawl(address: str, project: Project, settings: Settings, *, browser: bool, quiet: bool) -> Result:
    """Walks a live site from this address, and checks its links."""
    start = urls.resolve(address)
    if not start or not urls.is_web(start):
        raise LinkguardError(f"{urls.redact(address)} is not a URL that starts with https:// or http://")
    if settings.offline and not guard.is_local(urls.hostname(start)):
        raise LinkguardError("offline, only a local site can be crawled")
    with nullcontext() if browser else on_one_core(), Run(project, settings, quiet=quiet) as run:
        walk = Walk(run.network.fetcher, run.progress)
        first = walk.begin(start)
        rendering = None
        if browser:
            rendering = start_browser(run, {walk.scope.origin} & run.network.access.trusted)
            walk.render = rendering.document
        walk.run(first)
        run.site.served = walk.bodies
        links = read_walk(walk, project, settings)
        judged = judge(run, links)
        if rendering:
            judged = judged._replace(outbound=rendering.reconsider(judged.outbound))
        return conclude(run, judged, find(run, judged))


def finish_build(order: Finish, head_start: HeadStart, rebuilds: Rebuilds | None = None) -> Outcome:
    """Checks a finished build, writes its report files, and returns what the plugin is to print."""
    project, settings, mode = order.project, order.settings, order.mode
    result = check(project, settings, quiet=mode.quiet or mode.preview, brief=True, head_start=head_start)

    report = annotations = error = ""
    if mode.preview and rebuilds:
        report = rebuilds.report(result, View(project.root, order.colour), quiet=mode.quiet)
    else:
        if result.failing() or not mode.quiet:
            report = render(result, "text", root=project.root, colour=order.colour)
        elif result.coverage.mostly_unchecked:
            report = f"linkguard: {summary_line(result)}\n"
        annotations = announce(result, project.root)
        try:
            write_reports(result, settings.reports, project.root)
        except LinkguardError as failure:  # the findings are still worth showing
            error = str(failure)
    return Outcome(
        report, annotations, bool(result.failing()), len(result.warnings()), result.interrupted, error
    )

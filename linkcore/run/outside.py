"""The stage for files outside the site, and `check FILE...`."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from linkcore.context import Run
from linkcore.errors import LinkguardError
from linkcore.extra_files.check import OutsideCheck
from linkcore.extra_files.sites import Sites
from linkcore.files import relative
from linkcore.generators.base import Project
from linkcore.links import Links
from linkcore.locate.layout import is_document
from linkcore.model import Result
from linkcore.run.pipeline import conclude, find, judge
from linkcore.settings import Settings
from linkcore.site.record import recorded_sources
from linkcore.source import format_of
lazy from linkcore.site.read import read_site


def extra_files(run: Run, notes: list[str]) -> list[str]:
    """What the setting names, but for the site's own sources and pages."""
    layout, project = run.sources.layout, run.project
    paths: dict[str, None] = {}
    for glob in run.settings.extra_files:
        matches = layout.matching(glob)
        if not matches:
            notes.append(f"`extra_files`: no file matches {glob}")
        paths |= dict.fromkeys(map(os.path.normpath, matches))
    sites = Sites(layout)
    outside = []
    for path in paths:
        if project.is_built_file(path) or run.settings.ignores_page(relative(path, project.root)):
            continue
        if not (is_document(path) and sites.owner_of(path) is project):
            outside.append(path)
    return outside


def add_extra_files(run: Run, links: Links) -> None:
    run.progress.stage("reading the extra files")
    _outside_check(run, links).run(extra_files(run, links.notes))


def check_files(
    project: Project, settings: Settings, files: Sequence[Path], *, use_build: bool, quiet: bool
) -> Result:
    paths = list(dict.fromkeys(map(os.path.abspath, files)))
    paths = [path for path in paths if not settings.ignores_page(relative(path, project.root))]
    with Run(replace(project, subject="files"), settings, quiet=quiet) as run:
        links = _site_to_link_to(run) if use_build else Links(settings)
        if not settings.site_url and any(format_of(path) not in ("markdown", "rst") for path in paths):
            links.notes.append("there is no site_url, so only Markdown and rST have links to check")
        links.pages = _outside_check(run, links).run(paths)
        if paths and not links.pages:
            raise LinkguardError(links.notes[-1])
        judged = judge(run, "files", links)
        return conclude(run, judged, find(run, judged))


def _outside_check(run: Run, links: Links) -> OutsideCheck:
    return OutsideCheck(run.sources.layout, links, partial(recorded_sources, settings=run.settings))


def _site_to_link_to(run: Run) -> Links:
    """With none of the site's own links."""
    project, settings = run.project, run.settings
    if not (settings.site_url and project.site_dir and (project.site_dir / "index.html").is_file()):
        return Links(settings)
    if project.changed_sources:
        links = Links(settings)
        links.notes.append("the built site is older than its sources, so no link was checked against it")
        return links
    return Links(settings, read_site(project, settings, run.progress).site, project)

"""Wires `linkguard archive`: a config's seeds, or a site's outbound links, into WARC files."""

import os
from pathlib import Path

from linkcore import urls
from linkcore.archive.config import ArchiveConfig, WarcOptions, load_config
from linkcore.archive.crawl import (
    CaptureCount,
    capture_all,
    print_redacted,
    store_and_index_if_good,
    store_whatever_came,
)
from linkcore.archive.index import INDEX, captures, key_of
from linkcore.browser.installed import find_browser
from linkcore.browser.proxy import LoadPolicy
from linkcore.classes import UNSETTLED
from linkcore.context import Run
from linkcore.errors import LinkguardError
from linkcore.files import in_project, require_inside
from linkcore.generators.base import Project
from linkcore.model import Verdict
from linkcore.run.pipeline import judge_links
from linkcore.settings import Settings
from linkcore.verdict.soft404 import needs_javascript


def archive_seeds(path: Path, settings: Settings, *, quiet: bool) -> CaptureCount:
    config = load_config(path)
    if settings.offline:
        raise LinkguardError("cannot archive offline: unset LINKGUARD_OFFLINE or the `offline` setting")
    policy = LoadPolicy(settings, trusted_hosts={urls.hostname(seed) for seed in config.seeds})
    return capture_all(config, policy, store_whatever_came, quiet)


def archive_outbound(project: Project, settings: Settings, *, quiet: bool) -> CaptureCount:
    """Checks the site, and captures each live outbound page that has no capture yet."""
    find_browser(settings.browser.executable)  # before the check, which may take minutes
    folder = in_project(project.root, settings.archive.folder)
    require_inside(folder / INDEX, project.root)
    known, seeds = captures(folder), []
    for url in _live_outbound(project, settings, quiet=quiet):
        if urls.redact(url) != url:
            print_redacted(f"{url} is left out: it holds a key, which its WARC would hold too")
        elif key_of(url) not in known:
            seeds.append(url)
    if not seeds:
        return CaptureCount()
    config = ArchiveConfig(tuple(seeds), warc=WarcOptions(output=os.fspath(folder), gzip=True))
    # These seeds come from pages, not from the user, so none is trusted.
    return capture_all(config, LoadPolicy(settings), store_and_index_if_good, quiet)


def _live_outbound(project: Project, settings: Settings, *, quiet: bool) -> list[str]:
    if not settings.online:
        raise LinkguardError("outbound links are turned off, by `offline` or `external_links.enabled`")
    with Run(project, settings, quiet=quiet) as run:
        outbound = judge_links(run).outbound
    if run.interrupted:
        raise KeyboardInterrupt
    if outbound.portal:
        raise LinkguardError("nothing is archived: unrelated hosts all answer alike, as behind a portal")
    live = set()
    for target, verdict in outbound.verdicts.items():
        if target not in outbound.unasked and _is_worth_capturing(verdict):
            live.add(urls.page_of(target))
    return sorted(live)


def _is_worth_capturing(verdict: Verdict | None) -> bool:
    if verdict is None or needs_javascript(verdict):  # such a page is just what a browser's capture is for
        return True
    return verdict.kind not in (*UNSETTLED, "dead", "suspect")

"""Wires `linkguard archive`: a config's seeds, or a site's outbound links, into WARC files."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from linkcore import urls
from linkcore.archive.capture import Captured
from linkcore.archive.config import ArchiveConfig, WarcOptions, load_config
from linkcore.archive.crawl import ArchiveCrawl
from linkcore.archive.index import INDEX, add_capture, captures, key_of
from linkcore.archive.script import load_script
from linkcore.archive.warc import WarcFiles
from linkcore.browser.chromium import BrowserOptions, Chromium
from linkcore.browser.installed import find_browser
from linkcore.browser.policy import LoadPolicy
from linkcore.browser.threads import LoopThread
from linkcore.classes import UNSETTLED
from linkcore.context import Run
from linkcore.errors import LinkguardError
from linkcore.files import in_project, require_inside
from linkcore.generators.base import Project
from linkcore.model import Hop, Verdict
from linkcore.run.pipeline import judge_links
from linkcore.settings import Settings
from linkcore.verdict.redirects import ends_at_login
from linkcore.verdict.soft404 import needs_javascript

Store = Callable[[WarcFiles, Captured], Path | None]


class CaptureCount(NamedTuple):
    captured: int = 0
    failed: int = 0


def archive_seeds(path: Path, settings: Settings, *, quiet: bool) -> CaptureCount:
    config = load_config(path)
    if settings.offline:
        raise LinkguardError("cannot archive offline: unset LINKGUARD_OFFLINE or the `offline` setting")
    policy = LoadPolicy(settings, trusted_hosts={urls.hostname(seed) for seed in config.seeds})
    return _archive(config, policy, _store_whatever_came, quiet)


def archive_outbound(project: Project, settings: Settings, *, quiet: bool) -> CaptureCount:
    find_browser(settings.browser.executable)  # before the check, which may take minutes
    folder = in_project(project.root, settings.archive.folder)
    require_inside(folder / INDEX, project.root)
    known, seeds = captures(folder), []
    for url in _live_outbound(project, settings, quiet=quiet):
        if urls.redact(url) != url:
            _tell(f"{url} is left out: it holds a key, which its WARC would hold too")
        elif key_of(url) not in known:
            seeds.append(url)
    if not seeds:
        return CaptureCount()
    config = ArchiveConfig(tuple(seeds), warc=WarcOptions(output=os.fspath(folder), gzip=True))
    # These seeds come from pages, not from the user, so none is trusted.
    return _archive(config, LoadPolicy(settings), _store_if_good, quiet)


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


def _store_whatever_came(files: WarcFiles, page: Captured) -> Path | None:
    return files.write(page.url, page.exchanges) if page.exchanges else None


def _store_if_good(files: WarcFiles, page: Captured) -> Path | None:
    if not page.error and ends_at_login([Hop(each.url, each.status) for each in page.documents]):
        page.error = "it leads to a login or consent page"
    if page.error:
        return None
    warc = files.write(page.url, page.exchanges)
    add_capture(warc, page.url, page.exchanges[0].date)
    return warc


def _archive(config: ArchiveConfig, policy: LoadPolicy, store: Store, quiet: bool) -> CaptureCount:
    crawl = ArchiveCrawl(config, policy, load_script(Path(config.script)) if config.script else None)
    chromium = Chromium(_browser_options(config, policy.settings), policy)
    files = WarcFiles(config.warc, config.seeds[0])
    failures: list[bool] = []

    def keep(page: Captured) -> None:
        warc = store(files, page)
        failures.append(bool(page.error))
        if page.error or not quiet:
            outcome = f"failed: {page.error}" if page.error else f"-> {warc}"
            _tell(f"[{len(failures)}/{crawl.total}] {page.url} {outcome}")

    # Files are written on the loop's thread, where Ctrl-C cannot cut a record short.
    loop = LoopThread()
    try:
        loop.run(crawl.run(chromium, keep))
    finally:
        loop.close(chromium.close())
    return CaptureCount(failures.count(False), failures.count(True))


def _tell(line: str) -> None:
    print(urls.redact(line), file=sys.stderr)


def _browser_options(config: ArchiveConfig, settings: Settings) -> BrowserOptions:
    connect = config.connect
    if not connect.launch:
        host = f"[{connect.host.strip('[]')}]" if ":" in connect.host else connect.host
        return BrowserOptions(address=f"http://{host}:{connect.port}")
    return BrowserOptions(
        executable=connect.executable or settings.browser.executable,
        headless=config.headless,
        profile=os.path.expanduser(os.path.expandvars(connect.user_data_dir)),
        sign_in_at=tuple(dict.fromkeys(map(urls.origin, config.seeds))),
    )

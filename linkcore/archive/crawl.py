"""Captures the seeds and the pages that they lead to, several at once."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from linkcore import urls
from linkcore.archive.capture import Captured, capture
from linkcore.archive.config import ArchiveConfig
from linkcore.archive.index import add_capture
from linkcore.archive.script import Script, load_script
from linkcore.archive.warc import WarcFiles
from linkcore.browser.chromium import BrowserOptions, Chromium
from linkcore.browser.proxy import LoadPolicy
from linkcore.browser.renderer import Renderer
from linkcore.browser.threads import LoopThread
from linkcore.model import Hop
from linkcore.settings import Settings
from linkcore.verdict.redirects import ends_at_login

Store = Callable[[WarcFiles, Captured], Path | None]  # writes a page, and returns its WARC
Domains = frozenset[str]  # of the seed that a page was reached from, before and after its redirects


class ArchiveCrawl:
    def __init__(self, config: ArchiveConfig, policy: LoadPolicy, script: Script | None) -> None:
        self._config = config
        self._policy = policy
        self._script = script
        self._seen = set(config.seeds)
        self._next: dict[str, Domains] = {seed: frozenset() for seed in config.seeds}
        self.total = len(config.seeds)  # pages found so far

    async def run(self, chromium: Chromium, keep: Callable[[Captured], None]) -> None:
        """Goes level by level, so that a page's depth is that of the shortest way to it."""

        async def work(pages: Iterator[tuple[str, Domains]], follow: bool) -> None:
            for url, domains in pages:
                captured = await capture(chromium, url, self._config, self._script)
                if follow:
                    self._follow(captured, domains)
                keep(captured)

        await chromium.start()
        depth = 0 if self._config.mode in ("page-only", "po") else self._config.depth
        while self._next:
            level, self._next = iter(self._next.items()), {}
            try:
                async with asyncio.TaskGroup() as workers:
                    for _ in range(Renderer.TABS):
                        workers.create_task(work(level, follow=depth > 0))
            except ExceptionGroup as group:
                raise group.exceptions[0] from None
            depth -= 1

    def _follow(self, captured: Captured, domains: Domains) -> None:
        if not captured.links or (document := captured.documents[-1]).status >= 400:
            return
        self._seen.add(document.url)
        domains = domains or frozenset(map(urls.domain, (captured.url, document.url)))
        for link in captured.links:
            url = urls.page_of(urls.resolve(link) or "")
            if url not in self._seen and urls.is_web(url) and self._is_in_scope(url, domains):
                self._seen.add(url)
                self._next[url] = domains
                self.total += 1

    def _is_in_scope(self, url: str, domains: Domains) -> bool:
        """Whether a URL is not ignored, and is in or below these domains where the mode asks that."""
        if self._policy.settings.ignores(url):
            return False
        if self._config.mode in ("page-all-links", "pal"):
            return True
        return any(f".{urls.domain(url)}".endswith(f".{domain}") for domain in domains)


class CaptureCount(NamedTuple):
    captured: int = 0
    failed: int = 0


def store_whatever_came(files: WarcFiles, page: Captured) -> Path | None:
    return files.write(page.url, page.exchanges) if page.exchanges else None


def store_and_index_if_good(files: WarcFiles, page: Captured) -> Path | None:
    """Writes and indexes a page that has no error. One that ends at a login gets `page.error` instead."""
    if not page.error and ends_at_login([Hop(each.url, each.status) for each in page.documents]):
        page.error = "it leads to a login or consent page"
    if page.error:
        return None
    warc = files.write(page.url, page.exchanges)
    add_capture(warc, page.url, page.exchanges[0].date)
    return warc


def capture_all(config: ArchiveConfig, policy: LoadPolicy, store: Store, quiet: bool) -> CaptureCount:
    """Hands each page to `store`, and counts those without and with an error.

    Even with `quiet`, it prints the failures.
    """
    crawl = ArchiveCrawl(config, policy, load_script(Path(config.script)) if config.script else None)
    chromium = Chromium(_browser_options(config, policy.settings), policy)
    files = WarcFiles(config.warc, config.seeds[0])
    failures: list[bool] = []

    def keep(page: Captured) -> None:
        warc = store(files, page)
        failures.append(bool(page.error))
        if page.error or not quiet:
            outcome = f"failed: {page.error}" if page.error else f"-> {warc}"
            print_redacted(f"[{len(failures)}/{crawl.total}] {page.url} {outcome}")

    # Files are written on the loop's thread, where Ctrl-C cannot cut a record short.
    loop = LoopThread()
    try:
        loop.run(crawl.run(chromium, keep))
    finally:
        loop.close(chromium.close())
    return CaptureCount(failures.count(False), failures.count(True))


def print_redacted(line: str) -> None:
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

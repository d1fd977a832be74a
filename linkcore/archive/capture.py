"""Loads one page and gathers all that the browser exchanged for it."""

import asyncio
import contextlib
import time

from msgspec import Struct
from playwright.async_api import Error, Frame, Page, Response
from selectolax.lexbor import LexborHTMLParser

from linkcore.archive.config import ArchiveConfig
from linkcore.archive.script import Script, describe_failure
from linkcore.browser.chromium import Chromium
from linkcore.browser.tab import POLL_S, PageError, Tab
from linkcore.browser.traffic import MAX_BODY_MB, RecordedExchange
from linkcore.extract import LimitError, html
from linkcore.verdict.walls import wall_of

_GRACE_S = 3  # for a last question to the page, which may come after globalWait
_WALL_BYTES = 500_000
_LINKS = "links => links.map(link => link.href).filter(href => typeof href == 'string')"
_SCREENS = 50  # ends the scrolling of a page that grows as it is scrolled
_SCROLL = """n => {
    scrollTo({top: n * innerHeight, behavior: "instant"});
    return n * innerHeight < document.documentElement.scrollHeight;
}"""


class Captured(Struct):
    url: str
    exchanges: list[RecordedExchange] = []
    links: list[str] = []
    error: str | None = None

    @property
    def documents(self) -> list[RecordedExchange]:
        """The answers for the tab itself, whose frame is that of the first. The last is the page."""
        return [exchange for exchange in self.exchanges if exchange.frame == self.exchanges[0].frame]


async def capture(chromium: Chromium, url: str, config: ArchiveConfig, script: Script | None) -> Captured:
    """Loads a page in a new tab, and returns what was exchanged.

    A page that fails keeps the exchanges that it got to, and raises nothing.
    """
    captured = Captured(url)
    try:
        await chromium.visit(lambda tab: _PageCapture(tab, captured, config).run(script), captured.exchanges)
    except PageError as error:
        captured.error = str(error)
    return captured


class _PageCapture:
    def __init__(self, tab: Tab, captured: Captured, config: ArchiveConfig) -> None:
        self._tab = tab
        self._captured = captured
        self._config = config
        self._control = config.crawl_control
        self._deadline = time.monotonic() + self._control.global_wait / 1000
        self._responses: list[Response] = []
        if config.warc.keep_credentials:
            tab.page.context.on("response", lambda response: self._responses.append(response))

    async def run(self, script: Script | None) -> None:
        await self._open()
        if not self._tab.blank:
            await self._tab.parse(self._left())
            if script:
                await self._settle()
                await self._run_script(script)
            with contextlib.suppress(TimeoutError, Error):
                await asyncio.wait_for(_scroll(self._tab.page), self._left())
            await self._settle()
            try:
                self._captured.links = await asyncio.wait_for(self._tab.read(_links), _GRACE_S)
            except TimeoutError:
                raise PageError("the page does not respond") from None
        with contextlib.suppress(TimeoutError, Error):
            await asyncio.wait_for(self._add_set_cookies(), _GRACE_S)
        for exchange in self._captured.exchanges:
            if exchange.url in self._tab.cut_short:
                exchange.body = None
        _judge(self._captured.documents)

    def _left(self) -> float:
        return self._deadline - time.monotonic()

    async def _open(self) -> None:
        """Waits for the page to begin arriving.

        The first sign of an answer must come within navWait; a large file may take until globalWait.
        """
        opening = asyncio.create_task(self._tab.open(self._captured.url))
        give_up = time.monotonic() + min(self._control.nav_wait / 1000, self._left())
        try:
            while not opening.done() and not self._captured.exchanges:
                if time.monotonic() > give_up:
                    raise PageError(
                        f"no answer in {min(self._control.nav_wait, self._control.global_wait)} ms"
                    )
                await asyncio.sleep(POLL_S)
            await asyncio.wait_for(opening, self._left())
        except TimeoutError:
            raise PageError(f"not loaded in {self._control.global_wait} ms") from None
        finally:
            opening.cancel()

    async def _settle(self) -> None:
        quiet_s = self._control.inflight_idle / 1000
        await self._tab.settle(quiet_s=quiet_s, limit_s=self._left(), in_flight=self._control.num_inflight)

    async def _run_script(self, script: Script) -> None:
        limit = asyncio.timeout(self._left())
        try:
            async with limit:
                await script(self._tab.page)
        except (Exception, SystemExit) as error:
            late = f"{self._config.script} did not finish in {self._control.global_wait} ms"
            self._captured.error = late if limit.expired() else describe_failure(error, self._config.script)

    async def _add_set_cookies(self) -> None:
        """Adds the Set-Cookie headers to the exchanges.

        The browser withholds Set-Cookie from intercepted responses, but tells Playwright.
        """
        by_url: dict[str, list[RecordedExchange]] = {}
        for exchange in reversed(self._captured.exchanges):
            by_url.setdefault(exchange.url, []).append(exchange)
        for response in self._responses.copy():
            if waiting := by_url.get(response.url):
                values = await response.header_values("set-cookie")
                waiting.pop().headers.extend(("Set-Cookie", value) for value in values)


def _judge(documents: list[RecordedExchange]) -> None:
    """Raises PageError unless a replay would show the page."""
    for document in documents:
        headers = {name.lower(): value for name, value in document.headers}
        if wall := wall_of(document.status, headers, _start_of_page(document)):
            raise PageError(f"behind a bot wall ({wall})")
    if documents and documents[-1].status >= 400:
        raise PageError(f"HTTP {documents[-1].status}")
    if not documents or documents[-1].body is None:
        raise PageError(f"did not arrive whole, or is over {MAX_BODY_MB} MB")


def _start_of_page(document: RecordedExchange) -> LexborHTMLParser | None:
    if not document.body or "html" not in document.header("content-type"):
        return None
    try:
        return html.parse(document.body[:_WALL_BYTES])
    except LimitError:  # no wall's page is like that
        return None


async def _scroll(page: Page) -> None:
    """Brings lazily loaded images into view. The pauses are ours, as a sandboxed page runs no timers."""
    for screen in range(1, _SCREENS + 1):
        if not await page.evaluate(_SCROLL, screen):
            return
        await asyncio.sleep(0.05)


async def _links(page: Page) -> list[str]:
    links = await _links_in(page.main_frame)
    others = (asyncio.wait_for(_links_in(frame), 1) for frame in page.frames if frame.parent_frame)
    for found in await asyncio.gather(*others, return_exceptions=True):  # a broken frame spoils no page
        if isinstance(found, list):
            links += found
    return links


async def _links_in(frame: Frame) -> list[str]:
    found = await frame.locator("a[href], area[href]").evaluate_all(_LINKS)
    if not isinstance(found, list):  # the page's own scripts can change what this gives
        return []
    return [link for link in found if isinstance(link, str)]

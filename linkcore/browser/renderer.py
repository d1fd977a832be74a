"""Pages as they are once their scripts have run, for blocking callers."""

import asyncio
import contextlib
import time
from collections.abc import Collection, Sequence
from concurrent.futures import CancelledError
from typing import Self

from msgspec import Struct

from linkcore import urls
from linkcore.browser.installed import require
from linkcore.browser.proxy import LoadPolicy
from linkcore.browser.threads import LoopThread
from linkcore.settings import Settings
lazy from linkcore.browser.chromium import BrowserOptions, Chromium
lazy from linkcore.browser.tab import PageError, Tab

_QUIET_S = 0.5
_NEVER_QUIET_S = 5  # a page that polls is read as it stands by then
_READING_SHARE = 0.2  # of the time limit, kept for reading the document


class Rendered(Struct, frozen=True):
    url: str  # where the browser ended up
    status: int | None = None
    headers: dict[str, str] = {}  # with names in lower case
    html: str = ""  # empty for what is not an HTML page
    error: str | None = None  # if set, the rest says nothing


class Renderer:
    """A context manager around one browser. `render` may be called from many threads."""

    TABS = 4

    def __init__(
        self,
        settings: Settings,
        *,
        trusted: Collection[str] = (),
        cookies: Sequence[str] = (),
        verify_tls: bool = True,
    ) -> None:
        """Starts no browser yet.

        `trusted` are origins that may be private. They alone get the `cookies` ("name=value").
        """
        self._policy = LoadPolicy(settings, frozenset(trusted), cookies=cookies, verify_tls=verify_tls)
        self._timeout_s = settings.external_links.timeout_ms / 1000
        self._tabs = asyncio.Semaphore(self.TABS)

    def __enter__(self) -> Self:
        require("playwright")
        self._chromium = Chromium(BrowserOptions(self._policy.settings.browser.executable), self._policy)
        self._loop = LoopThread()
        try:
            self._loop.run(self._chromium.start())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.close(self._chromium.close())

    def render(self, url: str) -> Rendered:
        """Returns a page as it is once its scripts have run, within about `external_links.timeout_ms`.

        A page's fault is the result's `error`, and raises nothing.
        """
        target = urls.resolve(url)
        if not target or not urls.is_web(target):
            return Rendered(url, error="not an http or https URL")
        try:
            return self._loop.run(self._render(target))
        except CancelledError:
            return Rendered(url, error="the browser was closed")

    async def _render(self, url: str) -> Rendered:
        try:
            async with self._tabs:
                return await self._chromium.visit(lambda tab: self._load(tab, url))
        except PageError as error:
            return Rendered(url, error=str(error))

    async def _load(self, tab: Tab, url: str) -> Rendered:
        read_at = time.monotonic() + self._timeout_s * (1 - _READING_SHARE)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._timeout_s):
                await tab.open(url)
                await tab.parse(read_at - time.monotonic())
                await tab.settle(quiet_s=_QUIET_S, limit_s=min(_NEVER_QUIET_S, read_at - time.monotonic()))
                return await _as_it_stands(tab, url)
        return Rendered(url, error=f"timed out after {self._timeout_s:g} s")


async def _as_it_stands(tab: Tab, url: str) -> Rendered:
    html = "" if tab.blank else await tab.read(lambda page: page.content())
    response = tab.response
    if response is None:
        return Rendered(url, error="no answer")
    if "html" not in response.headers.get("content-type", "html").lower():
        html = ""
    if tab.blank or not urls.is_web(tab.page.url):
        return Rendered(response.url, response.status, response.headers, html)
    return Rendered(tab.page.url, response.status, response.headers, html)

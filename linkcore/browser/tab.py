"""One page, from the first request until it has settled."""

import asyncio
import contextlib
import re
import time
from collections.abc import Awaitable, Callable

from playwright.async_api import Error, Page, Request, Response

from linkcore import urls
from linkcore.browser.proxy import Proxy, endpoint

POLL_S = 0.02
_CUT_SHORT = re.compile("LENGTH_MISMATCH|INCOMPLETE_CHUNKED|DECODING_FAILED|HTTP2_PROTOCOL")


class PageError(Exception):
    """Why one page could not be loaded, in one line."""


class Tab:
    def __init__(self, page: Page, proxy: Proxy) -> None:
        self.page = page
        self.response: Response | None = None  # to the latest navigation
        self.blank = False  # the server answered with no page to show
        self.cut_short: set[str] = set()  # URLs whose connection broke in mid-answer
        self._proxy = proxy
        self._navigation: Request | None = None
        self._in_flight: set[Request] = set()
        self._most_in_flight = 0
        self._crashed = self._parsed = False
        page.on("request", self._started)
        page.on("response", self._answered)
        page.on("requestfinished", lambda request: self._in_flight.discard(request))
        page.on("requestfailed", self._failed)
        page.on("domcontentloaded", self._loaded)
        page.on("crash", self._crash)

    async def open(self, url: str) -> None:
        """Returns once the document begins to arrive. The caller sets the time limit."""
        try:
            await self.page.goto(url, wait_until="commit", timeout=0)
        except Error as error:
            status = self.response.status if self.response else 0
            # The browser shows nothing for a file, a 204 or an error with no body, yet each is an answer.
            self.blank = "Download is starting" in error.message or status in (204, 205) or status >= 400
            if not self.blank:
                raise PageError(self._explain(error.message)) from None

    async def parse(self, limit_s: float) -> None:
        """Waits for the document to be parsed, or for `limit_s`."""
        give_up = time.monotonic() + limit_s
        while not (self.blank or self._parsed) and time.monotonic() < give_up:
            self._check_alive()
            await asyncio.sleep(POLL_S)

    async def settle(self, *, quiet_s: float, limit_s: float, in_flight: int = 0) -> None:
        """Waits until at most `in_flight` requests have been open for `quiet_s`, or for `limit_s`."""
        busy_at = start = time.monotonic()
        while not self.blank and (now := time.monotonic()) < start + limit_s:
            self._check_alive()
            if self._most_in_flight > in_flight:
                busy_at = now
            elif now - busy_at >= quiet_s:
                return
            self._most_in_flight = len(self._in_flight)
            await asyncio.sleep(POLL_S)

    async def read[T](self, question: Callable[[Page], Awaitable[T]]) -> T:
        """Asks the finished document, again if it navigates meanwhile. The caller sets the time limit."""
        while True:
            self._check_alive()
            with contextlib.suppress(Error):
                answer = await question(self.page)
                if self.page.url.startswith("chrome-error:"):  # a script or a refresh led nowhere
                    raise PageError(self._explain((self._navigation and self._navigation.failure) or ""))
                return answer
            await asyncio.sleep(POLL_S)

    def _check_alive(self) -> None:
        if self._crashed or self.page.is_closed():
            raise PageError("the page crashed" if self._crashed else "the page was closed")

    def _explain(self, message: str) -> str:
        if "ERR_BLOCKED_BY_CLIENT" in message:
            return "leads to an ignored URL"
        if "ERR_PROXY_CONNECTION_FAILED" in message:
            return "the browser cannot reach linkguard: it must run on this machine, in the same network"
        url = self._navigation.url if self._navigation else ""
        refusal = urls.is_web(url) and self._proxy.failures.get(endpoint(url))
        return refusal or one_line(message)

    def _started(self, request: Request) -> None:
        if request.is_navigation_request() and request.frame == self.page.main_frame:
            self._navigation = request
            self._in_flight.clear()  # the last document's requests may never be reported as ended
        if request.resource_type != "eventsource":
            self._in_flight.add(request)
            self._most_in_flight = max(self._most_in_flight, len(self._in_flight))

    def _answered(self, response: Response) -> None:
        if response.request == self._navigation:
            self.response = response
            self.blank = response.headers.get("content-type", "").startswith("application/pdf")

    def _failed(self, request: Request) -> None:
        self._in_flight.discard(request)
        if _CUT_SHORT.search(request.failure or ""):
            self.cut_short.add(request.url)
        if request == self._navigation:
            self._parsed = True  # as far as it ever will be

    def _loaded(self, page: Page) -> None:
        self._parsed = True

    def _crash(self, page: Page) -> None:
        self._crashed = True


def one_line(message: str) -> str:
    """Returns the gist of a Playwright error, which goes on with a log of the call."""
    if code := re.search(r"net::(ERR_\w+)", message):
        return code[1]
    return re.sub(r"^\w+\.\w+: ", "", message.partition("\n")[0]) or "failed to load"

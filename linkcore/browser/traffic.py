"""Stops every request of the browser on its way out, to apply the policy and to record it.

Only interception on the whole browser sees redirect targets, cross-site frames, workers and popups alike.
Its events do not name the tab, so each tab's User-Agent ends in a tag, which is taken off here.
"""

import base64
import contextlib
import itertools
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct
from playwright.async_api import CDPSession, Error

from linkcore import urls
from linkcore.browser.proxy import LoadPolicy
from linkcore.net.tasks import REDIRECT_STATUSES

MAX_BODY_MB = 100
_ENDLESS = ("text/event-stream", "multipart/x-mixed-replace")

Headers = list[tuple[str, str]]


class RecordedExchange(Struct, kw_only=True):
    """One request and its response."""

    url: str
    date: datetime
    method: str
    request_headers: Headers
    request_body: bytes
    status: int
    reason: str
    headers: Headers
    body: bytes | None = None  # decompressed; None until all of it has come, which may be never
    frame: str | None = None  # the frame that this is the document of

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key.lower() == name), "")


class Interceptor:
    def __init__(self, session: CDPSession, policy: LoadPolicy, user_agent: str, *, shared: bool) -> None:
        """A `shared` browser has the user's own tabs too, whose requests pass untouched."""
        self._session = session
        self._policy = policy
        self._user_agent = user_agent
        self._shared = shared
        self._numbers = itertools.count(1)
        self._logs: dict[str, list[RecordedExchange] | None] = {}  # by tagged User-Agent
        self._awaited: dict[str, list[RecordedExchange]] = {}  # by request

    async def start(self) -> None:
        self._session.on("Fetch.requestPaused", self._paused)
        await self._session.send("Fetch.enable", {"patterns": [{"urlPattern": "*"}]})

    def admit(self, log: list[RecordedExchange] | None) -> str:
        """Returns the User-Agent for a new tab, whose exchanges go to `log` if there is one."""
        tagged = f"{self._user_agent} (tab {next(self._numbers)})"
        self._logs[tagged] = log
        return tagged

    def dismiss(self, tagged: str) -> None:
        log = self._logs.pop(tagged)
        self._awaited = {request: other for request, other in self._awaited.items() if other is not log}

    async def _paused(self, event: dict[str, Any]) -> None:
        with contextlib.suppress(Error):  # the tab has closed, or given up on this request
            if "responseStatusCode" in event or "responseErrorReason" in event:
                await self._response(event)
            else:
                await self._request(event)

    async def _request(self, event: dict[str, Any]) -> None:
        """Lets a paused request go on with our agent and cookies, or fails it if it is not allowed."""
        url = event["request"]["url"]
        headers = dict(event["request"]["headers"])
        agent = headers.get("User-Agent", "")
        if not urls.is_web(url) or (self._shared and not agent.startswith(self._user_agent)):
            await self._send("continueRequest", event)
        elif agent not in self._logs or self._policy.settings.ignores(url):
            await self._send("failRequest", event, errorReason="BlockedByClient")
        else:
            headers["User-Agent"] = self._user_agent
            if cookie := self._policy.cookie_header(url, headers.get("Cookie", "")):
                headers["Cookie"] = cookie
            log = self._logs[agent]
            if log is not None:
                self._awaited[event["requestId"]] = log
            entries = [{"name": name, "value": value} for name, value in headers.items()]
            watch = log is not None or event["resourceType"] == "Other"  # which may be speculation rules
            await self._send("continueRequest", event, headers=entries, interceptResponse=watch)

    async def _response(self, event: dict[str, Any]) -> None:
        log = self._awaited.pop(event["requestId"], None)
        if "responseErrorReason" not in event:
            exchange = _exchange(event)
            if "speculationrules" in exchange.header("content-type").lower():
                # The browser would prefetch the pages that these list, unseen from here.
                await self._send("failRequest", event, errorReason="BlockedByClient")
                return
            if log is not None:
                log.append(exchange)
                with contextlib.suppress(Error):
                    exchange.body = await self._body(event, exchange)
        await self._send("continueRequest", event)

    async def _body(self, event: dict[str, Any], exchange: RecordedExchange) -> bytes | None:
        if exchange.method == "HEAD" or (
            exchange.status in REDIRECT_STATUSES and exchange.header("location")
        ):
            return b""  # the browser never reads a redirect's body
        length = exchange.header("content-length")
        promised = int(length) if length.isdecimal() and len(length) < 20 else 0
        if promised > MAX_BODY_MB * 1_000_000 or exchange.header("content-type").startswith(_ENDLESS):
            return None
        # Playwright's own `body()` transcodes text, and fails once the page has moved on.
        reply = await self._send("getResponseBody", event)
        body: bytes = base64.b64decode(reply["body"]) if reply["base64Encoded"] else reply["body"].encode()
        is_short = len(body) < promised and not exchange.header("content-encoding")
        return None if is_short or len(body) > MAX_BODY_MB * 1_000_000 else body

    async def _send(self, method: str, event: dict[str, Any], **more: object) -> dict[str, Any]:
        return await self._session.send(f"Fetch.{method}", {"requestId": event["requestId"], **more})


def _exchange(event: dict[str, Any]) -> RecordedExchange:
    request = event["request"]
    parts = request.get("postDataEntries", ())
    return RecordedExchange(
        url=request["url"],
        date=datetime.now(UTC),
        method=request["method"],
        request_headers=list(request["headers"].items()),
        request_body=b"".join(base64.b64decode(part.get("bytes", "")) for part in parts),
        status=event["responseStatusCode"],
        reason=event.get("responseStatusText", ""),
        headers=[(header["name"], header["value"]) for header in event.get("responseHeaders", ())],
        frame=event["frameId"] if event["resourceType"] == "Document" else None,
    )

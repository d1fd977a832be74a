"""What a task can await. The scheduler, not asyncio, resumes it with the answer, on one thread."""

from __future__ import annotations  # or a class's fields would load what is imported lazily

from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from typing import Any, Literal
lazy from http.cookiejar import CookieJar

from msgspec import Struct
lazy import webencodings

Fault = Literal[
    "timeout",
    "no-such-host",
    "dns",
    "refused",
    "connection",
    "tls",
    "proxy",
    "private",  # the guard kept us from connecting
    "skipped",  # so did a rule
    "given-up",  # the scheduler has stopped asking this host
    "bad-redirect",
]

REDIRECT_STATUSES = (301, 302, 303, 307, 308)  # those that a client follows

Task = Coroutine[Any, Any, None]


class Request(Struct, frozen=True):
    method: Literal["HEAD", "GET", "POST"]
    url: str
    headers: dict[str, str] = {}
    max_bytes: int = 0  # of the decompressed body, which is read only if it is text or `binary` is set
    cookies: CookieJar | None = None
    trusted: bool = False  # the user named this origin, so it may be private
    verify_tls: bool = True
    redirected: bool = False  # it follows a redirect
    timeout_s: float | None = None  # None is `timeout_ms`
    body: bytes | None = None
    binary: bool = False

    def __await__(self) -> Generator[Request, Response, Response]:
        return (yield self)


class Response(Struct):
    status: int | None = None
    headers: dict[str, str] = {}  # with lower-case names
    body: bytes = b""
    whole: bool = False  # the body was read to its end
    cookies: CookieJar | None = None  # to send with the next hop
    fault: Fault | None = None
    detail: str = ""
    sent_at: float = 0.0  # by time.monotonic, once connected

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def is_html(self) -> bool:
        return self.media_type in ("text/html", "application/xhtml+xml", "")

    @property
    def is_text(self) -> bool:
        return self.is_html or self.media_type.endswith(("xml", "json", "text/css", "text/plain"))

    @property
    def text(self) -> str | bytes:
        """The body, decoded if the header names a charset. Otherwise the page itself will say."""
        label = self.headers.get("content-type", "").lower().partition("charset=")[2].partition(";")[0]
        encoding = webencodings.lookup(label.strip("\"' "))
        return str(webencodings.decode(self.body, encoding)[0]) if encoding else self.body


class Wait(Struct, frozen=True):
    until: float  # by time.monotonic

    def __await__(self) -> Generator[Wait]:
        yield self


class Shared[T](Struct, frozen=True):
    """The result of `start()`, which runs once however many tasks ask for this key."""

    key: object
    start: Callable[[], Awaitable[T]]

    def __await__(self) -> Generator[Shared[T], T, T]:
        return (yield self)


class Together(Struct, frozen=True):
    """Runs the parts side by side, and ends when all have."""

    parts: Sequence[Awaitable[None]]

    def __await__(self) -> Generator[Together]:
        if self.parts:
            yield self


class CallError(Exception):
    """A `Call` ran out of time, or its host had been given up on."""


class Call[T](Struct, frozen=True):
    """The result of a blocking function, which runs on a worker. What it raises, the task gets."""

    function: Callable[[], T]
    url: str = ""  # if it asks this URL's host, it waits its turn there
    timeout_s: float = float("inf")

    def __await__(self) -> Generator[Call[T], T | Exception, T]:
        outcome = yield self
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

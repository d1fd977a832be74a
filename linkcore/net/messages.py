"""One request, and what came of it."""

from __future__ import annotations  # or a class's fields would load what is imported lazily

from collections.abc import Generator
from typing import Literal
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

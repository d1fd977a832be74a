"""The browser's only way out: a forward proxy, and the policy that it applies to each connection."""

import asyncio
import base64
import contextlib
import re
import socket
from collections.abc import Collection, Sequence
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from linkcore import log, urls
from linkcore.browser.threads import in_thread
from linkcore.net import guard
from linkcore.settings import Settings

MAX_MEGABYTES = 200  # from one connection; the browser holds a response in memory while it is recorded
_CHUNK = 1 << 16
_HEAD_END = b"\r\n\r\n"
_HOP_HEADER = re.compile(rb"(?i)(?:proxy-)?connection:")
_LENGTH = re.compile(rb"(?im)^content-length: *(\d+)")

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class LoadPolicy(NamedTuple):
    settings: Settings
    trusted_origins: Collection[str] = ()  # these may be private, and they alone get the cookies
    trusted_hosts: Collection[str] = ()  # these may be private, on any port
    cookies: Sequence[str] = ()
    verify_tls: bool = True

    def may_be_private(self, host: str, port: int) -> bool:
        return (
            self.settings.external_links.allow_private
            or host in self.trusted_hosts
            or any(endpoint(origin) == (host, port) for origin in self.trusted_origins)
        )

    def cookie_header(self, url: str, own: str) -> str:
        """Adds the user's cookies to the browser's `own`, which win: a site may have renewed one."""
        if urls.origin(url) not in self.trusted_origins:
            return own
        pairs = own.split("; ") if own else []
        names = {pair.partition("=")[0] for pair in pairs}
        for cookie in ";".join(self.cookies).split(";"):
            pair = cookie.strip()
            if pair and pair.partition("=")[0] not in names:
                pairs.append(pair)
        return "; ".join(pairs)


def endpoint(url: str) -> tuple[str, int]:
    """Returns the host and port of a normalised URL."""
    port = urls.authority(url).rpartition("]")[2].partition(":")[2]
    return urls.hostname(url), int(port or (443 if url.startswith("https:") else 80))


class ProxyRefusal(Exception):
    """Why a connection was not made, in words for the user."""


class Proxy:
    def __init__(self, policy: LoadPolicy) -> None:
        self._policy = policy
        self._upstreams = getproxies()
        self._connections: set[asyncio.Task[None]] = set()
        self.failures: dict[tuple[str, int], str] = {}  # the browser learns only that a connection closed

    async def start(self) -> str:
        """Returns the proxy's URL."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=1 << 22)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def close(self) -> None:
        self._server.close()
        for task in self._connections:
            task.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, ValueError):
            head = await reader.readuntil(_HEAD_END)
            method, target, _ = head.decode("latin-1").split(" ", 2)
            url = urls.resolve(f"https://{target}" if method == "CONNECT" else target)
            if url and urls.is_web(url):
                try:
                    await self._carry(url, head, reader, writer)
                except ProxyRefusal as refusal:
                    log.debug("the browser is refused %s: %s", url, refusal)
                    self.failures[endpoint(url)] = str(refusal)

    async def _carry(
        self, url: str, head: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """Passes one request or tunnel on, and copies both ways until either side ends."""
        upstream = self._upstream(url)
        answers, questions = await self._connect(url, upstream)
        with contextlib.closing(questions):
            if not head.startswith(b"CONNECT "):
                questions.write(_forwarded(head, upstream))
                length = _LENGTH.search(head)
                sending = _send_one(reader, questions, int(length[1]) if length else 0)
            else:
                if upstream:
                    questions.write(head[:-2] + _credentials(upstream) + b"\r\n")
                    status = (await answers.readuntil(_HEAD_END))[9:12].decode("latin-1")
                    if status != "200":
                        raise ProxyRefusal(f"the proxy answered {status}")
                writer.write(b"HTTP/1.1 200 OK" + _HEAD_END)
                sending = _copy(reader, questions)
            ways = [asyncio.create_task(sending), asyncio.create_task(_copy(answers, writer))]
            try:
                await next(asyncio.as_completed(ways))
            finally:
                for way in ways:
                    way.cancel()

    def _upstream(self, url: str) -> SplitResult | None:
        """Returns the user's own proxy for this URL."""
        address = self._upstreams.get(url.partition(":")[0]) or self._upstreams.get("all")
        if not address or proxy_bypass(urls.authority(url)):
            return None
        upstream = urlsplit(address if "://" in address else f"http://{address}")
        if upstream.scheme not in ("http", "https"):
            raise ProxyRefusal(f"the browser needs an http or https proxy, not {upstream.scheme}")
        return upstream

    async def _connect(self, url: str, upstream: SplitResult | None) -> Streams:
        """Connects to the URL's host or the upstream proxy. Raises ProxyRefusal, as for a private address."""
        host, port = endpoint(url)
        allow_private = self._policy.may_be_private(host, port)
        try:
            if not allow_private and guard.is_local(host):
                raise guard.PrivateAddressError(host)
            addresses = await in_thread(lambda: guard.addresses(host, allow_private))
        except guard.PrivateAddressError:
            raise ProxyRefusal(f"{host} is a private address (see external_links.allow_private)") from None
        except socket.gaierror, UnicodeError:
            if not upstream:  # behind a proxy, outside names often resolve only there
                raise ProxyRefusal(f"cannot resolve {host}") from None
        tls = False
        if upstream:
            tls = upstream.scheme == "https"
            addresses, port = [upstream.hostname or ""], upstream.port or (443 if tls else 80)
        for address in addresses:
            with contextlib.suppress(OSError):
                return await asyncio.open_connection(address, port, ssl=tls)
        raise ProxyRefusal(f"cannot connect to {'the proxy' if upstream else urls.authority(url)}")


def _forwarded(head: bytes, upstream: SplitResult | None) -> bytes:
    first, *lines = head.removesuffix(_HEAD_END).split(b"\r\n")
    if not upstream:
        first = re.sub(rb" http://[^/]*", b" ", first, count=1)
    kept = [first, *(line for line in lines if not _HOP_HEADER.match(line)), b"Connection: close", b""]
    return b"\r\n".join(kept) + _credentials(upstream) + b"\r\n"


def _credentials(upstream: SplitResult | None) -> bytes:
    if not upstream or not upstream.username:
        return b""
    pair = unquote(f"{upstream.username}:{upstream.password or ''}")
    return b"Proxy-Authorization: Basic " + base64.b64encode(pair.encode()) + b"\r\n"


async def _send_one(source: asyncio.StreamReader, sink: asyncio.StreamWriter, length: int) -> None:
    sink.write(await source.readexactly(length))
    # A second request may be for another host. Hanging up makes the browser send it on a new connection.
    await source.read(1)


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    total = 0
    while chunk := await source.read(_CHUNK):
        total += len(chunk)
        if total > MAX_MEGABYTES * 1_000_000:
            sink.transport.abort()
            raise ProxyRefusal(f"larger than {MAX_MEGABYTES} MB")
        sink.write(chunk)
        await sink.drain()

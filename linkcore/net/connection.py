"""urllib3's connections, with the address guard and two repairs."""

import http.client
import logging
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection

from linkcore import urls
from linkcore.net.exchange import Exchange


class _Current(threading.local):
    """urllib3 has no way to hand a connection anything that belongs to one request."""

    exchange: Exchange
    addresses: Callable[[str], list[str]]


current = _Current()

# Under `pelican --fatal`, urllib3's warning about a server's odd header would end the build.
for _name in ("urllib3.connection", "urllib3.connectionpool", "urllib3.response"):
    logging.getLogger(_name).addFilter(lambda _: not hasattr(current, "exchange"))


class _FinalResponse(http.client.HTTPResponse):
    """http.client skips only a 100, and would take 103 Early Hints for the answer."""

    def _read_status(self) -> tuple[str, int, str]:
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if 102 <= status <= 199 else status, reason


class _Connection(HTTPConnection):
    response_class = _FinalResponse

    def _new_conn(self) -> socket.socket:
        exchange = current.exchange
        *others, last = current.addresses(self._dns_host)
        for address in others[:2]:
            try:
                return self._connect(exchange, address, share=1 / 3)
            except OSError:
                continue
        return self._connect(exchange, last, share=1)

    def _connect(self, exchange: Exchange, address: str, share: float) -> socket.socket:
        left = exchange.deadline - time.monotonic()
        if exchange.cut or left <= 0:
            raise TimeoutError
        exchange.sock = sock = socket.create_connection((address, self.port), left * share)
        sock.settimeout(left)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock

    def putrequest(self, method: str, url: str, *args: Any, **options: Any) -> None:
        exchange = current.exchange
        if exchange.cut:
            raise TimeoutError
        if url.startswith("/"):  # urllib3 has re-encoded it; send what a browser would
            url = "/" + urls.without_fragment(exchange.request.url).split("/", 3)[3]
        super().putrequest(method, url, *args, **options)

    def getresponse(self) -> Any:
        current.exchange.sock, current.exchange.sent_at = self.sock, time.monotonic()
        return super().getresponse()


class _TLSConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _TLSPool(HTTPSConnectionPool):
    ConnectionCls = _TLSConnection


POOLS = {"http": _Pool, "https": _TLSPool}

"""urllib3's connections, with the address guard, a limit on idle ones, and two repairs."""

import http.client
import logging
import socket
import ssl
import threading
import time
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection

from linkcore import urls
from linkcore.errors import LinkguardError
from linkcore.net.exchange import Exchange

_UNBINDABLE = ("", -1)


class GuardError(LinkguardError):
    def __init__(self) -> None:
        super().__init__(
            "this version of urllib3 or requests goes round the guard against private addresses, "
            "so no request is sent; upgrade linkguard, or install older versions of those"
        )


class IdleConnections:
    """The connections that wait in a pool, each of which holds a file open."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._waiting: WeakSet[object] = WeakSet()

    def admit(self, connection: object) -> bool:
        if len(self._waiting) >= self._most:
            return False
        self._waiting.add(connection)
        return True

    def forget(self, connection: object) -> None:
        self._waiting.discard(connection)


class _Current(threading.local):
    """What belongs to this thread's request, which urllib3 has no way to hand to a connection."""

    exchange: Exchange
    addresses: Callable[[str], list[str]]
    idle: IdleConnections


current = _Current()

# Under `pelican --fatal`, urllib3's warning about a server's odd header would end the build.
for _name in ("urllib3.connection", "urllib3.connectionpool", "urllib3.response"):
    logging.getLogger(_name).addFilter(lambda _: not hasattr(current, "exchange"))


class _FinalResponse(http.client.HTTPResponse):
    """A response that skips every 1xx.

    The original skips only a 100, and would take 103 Early Hints for the answer.
    """

    def _read_status(self) -> tuple[str, int, str]:
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if 102 <= status <= 199 else status, reason


class _Connection(HTTPConnection):
    response_class = _FinalResponse

    def connect(self) -> None:
        # Should urllib3 stop calling `_new_conn`, a socket of its own fails before it connects.
        self.source_address = _UNBINDABLE
        try:
            super().connect()
        except (OverflowError, AttributeError) as error:
            raise GuardError from error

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
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        exchange.sock = sock = socket.socket(family)  # before it connects, so that it can be cut off
        try:
            sock.settimeout(left * share)
            sock.connect((address, self.port))
        except OSError:
            sock.close()
            raise
        sock.settimeout(left)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock

    def putrequest(self, method: str, url: str, *args: Any, **options: Any) -> None:
        exchange = current.exchange
        current.idle.forget(self)
        if exchange.cut:
            raise TimeoutError
        if url.startswith("/"):  # urllib3 has re-encoded it; send what a browser would
            url = "/" + urls.without_fragment(exchange.request.url).split("/", 3)[3]
        super().putrequest(method, url, *args, **options)

    def getresponse(self) -> Any:
        current.exchange.sock, current.exchange.sent_at = self.sock, time.monotonic()
        return super().getresponse()


class TLSSocket(ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        current.exchange.sock = self  # it has taken over the plain socket's file
        super().do_handshake(block)


class _TLSConnection(_Connection, HTTPSConnection):
    pass


class GuardedPool(HTTPConnectionPool):
    ConnectionCls = _Connection

    def _new_conn(self) -> Any:
        connection = super()._new_conn()
        if not isinstance(connection, _Connection):
            raise GuardError
        return connection

    def _put_conn(self, conn: Any) -> None:
        if conn and conn.sock and not current.idle.admit(conn):
            conn.close()
        super()._put_conn(conn)


class _GuardedTLSPool(GuardedPool, HTTPSConnectionPool):
    ConnectionCls = _TLSConnection


POOLS = {"http": GuardedPool, "https": _GuardedTLSPool}

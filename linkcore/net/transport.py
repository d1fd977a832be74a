"""Sends one request. It calls requests' adapter directly: no redirects, no .netrc, no shared cookies."""

import contextlib
import os
import re
import socket
import ssl
import threading
import warnings
from functools import cache, partial
from types import SimpleNamespace
from typing import Any
from urllib.request import getproxies

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar, get_cookie_header
from requests.structures import CaseInsensitiveDict

from linkcore import urls
from linkcore.errors import LinkguardError
from linkcore.net import guard
from linkcore.net.connection import POOLS, GuardedPool, GuardError, IdleConnections, TLSSocket, current
from linkcore.net.exchange import Exchange
from linkcore.net.tasks import Fault, Request, Response

HEADERS = {
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Safari/537.36 linkguard/0.2",
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Language": "en-US,en;q=0.9",
    "Accept-Encoding": "gzip, deflate",
}
_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
_WORTH_DRAINING = 4096  # bytes; reading them costs less than a new connection


class Transport:
    def __init__(self, allow_private: bool, most_idle: int) -> None:
        self._allow_private = allow_private
        self._idle = IdleConnections(most_idle)
        self._adapters: dict[tuple[str, bool], _Adapter] = {}
        self._addresses = cache(guard.addresses)
        self._proxies = cache(requests.utils.get_environ_proxies) if getproxies() else None
        self._tls = cache(partial(_tls_context, _authorities()))
        self._lock = threading.Lock()

    def send(self, exchange: Exchange) -> Response | GuardError:
        """Sends one request. It raises nothing: a failure is the response's `fault`."""
        request = exchange.request
        current.exchange, current.idle = exchange, self._idle
        try:
            proxies = self._route(request)
            prepared, adapter = _prepare(request), self._adapter(request)
            answer = adapter.send(prepared, True, exchange.timeout_s, request.verify_tls, proxies=proxies)
            return _read(exchange, prepared, answer.raw)
        except GuardError as error:
            return error
        except Exception as error:
            if exchange.head is not None:
                return exchange.so_far()
            fault, detail = _fault(error)
            return exchange.so_far() if fault == "timeout" else Response(fault=fault, detail=detail)
        finally:
            exchange.sock = None

    def release(self, host: str) -> None:
        """Closes the host's idle connections."""
        for verify in (True, False):
            if adapter := self._adapters.pop((host, verify), None):
                adapter.close()

    def _route(self, request: Request) -> dict[str, str]:
        """Sets the guard for this request, and returns its proxies."""
        may_be_private = self._allow_private or request.trusted
        proxies = self._proxies(urls.origin(request.url)) if self._proxies else {}
        proxied = bool(proxies and requests.utils.select_proxy(request.url, proxies))
        if proxied and not may_be_private:
            # The proxy connects for us, so this look-up is all that the guard can go by.
            with contextlib.suppress(socket.gaierror):
                self._addresses(urls.hostname(request.url), False)
        current.addresses = lambda host: self._addresses(host, may_be_private or proxied)
        return proxies

    def _adapter(self, request: Request) -> _Adapter:
        key = (urls.authority(request.url), request.verify_tls)
        with self._lock:
            if key not in self._adapters:
                self._adapters[key] = _Adapter(pool_maxsize=20)
            adapter = self._adapters[key]
            if request.url.startswith("https"):
                adapter.tls = self._tls(request.verify_tls)
        return adapter


class _Adapter(HTTPAdapter):
    """Shares one TLS context; requests would load the CA bundle again for every connection."""

    tls: ssl.SSLContext | None = None

    def init_poolmanager(self, *args: Any, **options: Any) -> None:
        super().init_poolmanager(*args, **options)
        self.poolmanager.pool_classes_by_scheme = POOLS
        self._pools: dict[str, Any] = {}

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        manager = super().proxy_manager_for(proxy, **options)
        if isinstance(manager, urllib3.ProxyManager):
            manager.pool_classes_by_scheme = POOLS
        return manager

    def get_connection_with_tls_context(
        self, request: Any, verify: Any, proxies: Any = None, cert: Any = None
    ) -> Any:
        """Returns an origin's pool, which is sought once since that costs a fifth of a request."""
        origin = urls.origin(request.url)
        if origin not in self._pools:
            pool = super().get_connection_with_tls_context(request, verify, proxies, cert)
            proxy = requests.utils.select_proxy(request.url, proxies) or ""
            if not isinstance(pool, GuardedPool) and not proxy.lower().startswith("socks"):
                raise GuardError
            self._pools[origin] = pool
        return self._pools[origin]

    def request_url(self, request: Any, proxies: Any) -> str:
        """Returns the URL for the request line. Without a proxy, the connection puts in the path."""
        return str(super().request_url(request, proxies)) if proxies else "/"

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].close()
        super().close()

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {**pool, "ssl_context": self.tls} if host["scheme"] == "https" else pool

    def cert_verify(self, *args: Any, **options: Any) -> None:
        pass

    def build_response(self, req: Any, resp: Any) -> Any:
        return SimpleNamespace(raw=resp)


def _authorities() -> dict[str, str]:
    for name in _CA_VARIABLES:
        if place := os.environ.get(name):
            if os.path.isfile(place):
                return {"cafile": place}
            if all(map(os.path.isdir, place.split(os.pathsep))):
                return {"capath": place}
            raise LinkguardError(f"{name} names {place}, which does not exist")
    return {"cafile": requests.utils.DEFAULT_CA_BUNDLE_PATH}


def _tls_context(authorities: dict[str, str], verify: bool) -> ssl.SSLContext:
    context = urllib3.util.create_urllib3_context(cert_reqs=ssl.CERT_REQUIRED if verify else ssl.CERT_NONE)
    context.sslsocket_class = TLSSocket
    if verify:
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # stricter than any browser
        context.load_verify_locations(**authorities)
    else:
        warnings.filterwarnings("ignore", category=urllib3.exceptions.InsecureRequestWarning)
    return context


def _prepare(request: Request) -> requests.PreparedRequest:
    prepared = requests.PreparedRequest()
    prepared.method = request.method
    prepared.url = urls.without_user(urls.without_fragment(request.url))
    prepared.headers = CaseInsensitiveDict(HEADERS | request.headers)
    if request.body is not None:
        prepared.body = request.body
        prepared.headers["Content-Length"] = str(len(request.body))
    if request.cookies:
        given = str(prepared.headers.pop("Cookie", ""))
        from_jar = get_cookie_header(request.cookies, prepared)
        if given or from_jar:
            prepared.headers["Cookie"] = "; ".join(filter(None, [given, from_jar]))
    return prepared


def _read(exchange: Exchange, prepared: requests.PreparedRequest, raw: urllib3.HTTPResponse) -> Response:
    """Reads a response's head, and as much of its body as the request wants."""
    request = exchange.request
    # Headers arrive read as Latin-1; a browser takes those of Location for the bytes that they were.
    headers = {name.lower(): value for name, value in raw.headers.itermerged()}
    if "location" in headers:
        location = raw.headers.getlist("location")[0]
        headers["location"] = re.sub("[\x80-\xff]", lambda byte: f"%{ord(byte[0]):02X}", location)
    cookies = request.cookies
    if "set-cookie" in headers and "location" in headers:
        cookies = cookies or RequestsCookieJar()
        extract_cookies_to_jar(cookies, prepared, raw)
    exchange.head = head = Response(raw.status, headers, cookies=cookies, sent_at=exchange.sent_at)

    wanted = _bytes_wanted(request, head, raw.length_remaining)
    is_plain = "content-encoding" not in headers
    size, whole = 0, False
    try:
        while size <= wanted and wanted and not whole:
            exchange.chunks.append(chunk := raw.read1(1 << 16, decode_content=True))
            size += len(chunk)
            whole = not chunk or (is_plain and raw.length_remaining == 0 and size <= wanted)
    finally:
        exchange.sock = None
        if not whole:
            raw.close()
        raw.release_conn()
    return exchange.so_far(whole)


def _bytes_wanted(request: Request, head: Response, length: int | None) -> int:
    is_sitemap = request.url.endswith(".xml.gz")
    is_redirect = 300 <= (head.status or 0) < 400
    wanted = 0
    if (head.is_text or is_sitemap or request.binary) and not is_redirect:
        wanted = request.max_bytes
    if length is not None and length <= _WORTH_DRAINING:
        return max(wanted, 16 * _WORTH_DRAINING)  # it may be compressed
    return wanted


def _fault(error: BaseException) -> tuple[Fault, str]:
    """Returns the fault in our own words, since an exception's text can quote a secret."""
    causes = [error]
    while len(causes) < 10 and (cause := causes[-1].__cause__ or causes[-1].__context__):
        causes.append(cause)
    if isinstance(error, requests.exceptions.ProxyError | requests.exceptions.InvalidSchema):
        return "proxy", "the proxy refused or could not be reached"
    for cause in causes:
        match cause:
            case guard.PrivateAddressError():
                return "private", "private address"
            case socket.gaierror() if guard.is_no_such_host(cause):
                return "no-such-host", "no such host"
            case socket.gaierror():
                return "dns", "the DNS look-up failed"
            case ssl.SSLCertVerificationError():
                return "tls", f"TLS certificate: {cause.verify_message}"
            case ssl.SSLEOFError():
                return "connection", "the connection was dropped"
            case ssl.SSLError():
                return "tls", f"TLS error: {cause.reason}"
            case TimeoutError():
                return "timeout", ""
            case ConnectionRefusedError():
                return "refused", "connection refused"
            case OSError(strerror=str(why)) if cause.errno:
                return "connection", why.lower()
    return "connection", "no valid HTTP answer"

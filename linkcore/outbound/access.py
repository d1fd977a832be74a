"""Which URLs may be asked for, with which credentials, and how those are kept out of what is stored."""

import base64
import os
import re
from urllib.parse import quote

from linkcore import urls
from linkcore.errors import LinkguardError
from linkcore.net import guard
from linkcore.settings import Settings, is_header_value

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PUBLIC_HEADERS = ("accept", "accept-language", "user-agent", "referer", "origin")
_SHORTEST_SECRET = 6  # masking anything shorter would garble ordinary URLs


class Access:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.trusted: set[str] = set()  # origins that the user named, which may be private
        self.logins: dict[str, str] = {}  # origin that gets the cookies: the user info of the start URL
        self._secrets: set[str] = set()
        self._headers: dict[str, dict[str, str]] = {}
        self._unset: dict[str, str] = {}  # host: a variable that its headers lack
        for host, table in settings.hosts.items():
            self._headers[host] = {
                name: self._expand(host, name, text) for name, text in table.headers.items()
            }
        for cookie in ";".join(settings.crawler.cookies).split(";"):
            if not re.fullmatch("[a-z]{,11}", value := cookie.partition("=")[2]):  # `lang=english` is none
                self._keep_secret(value)

    def _expand(self, host: str, header: str, template: str) -> str:
        def value_of(match: re.Match[str]) -> str:
            value = os.environ.get(match[1], "").strip()
            if not value:  # as in a pull request from a fork, which gets no secrets
                self._unset[host] = match[1]
            elif not is_header_value(value):
                raise LinkguardError(f"${match[1]} must be one line of ASCII, to be sent as a header")
            self._keep_secret(value)
            return value

        expanded = _VARIABLE.sub(value_of, template).strip()
        if header.lower() not in _PUBLIC_HEADERS:
            self._keep_secret(re.split("[ =]", expanded.rstrip("="))[-1])
        return expanded

    def _keep_secret(self, secret: str) -> None:
        if len(secret) >= _SHORTEST_SECRET:
            self._secrets |= {secret, quote(secret, safe="", errors="replace")}

    def redact(self, url: str) -> str:
        """For a URL from a server, which may echo what it was sent."""
        start = len(url) - len(url.split("/", 3)[3])
        rest = url[start:]
        for secret in sorted(self._secrets, key=len, reverse=True):
            rest = rest.replace(secret, urls.MASK)
        return urls.redact(url[:start] + rest)

    def why_skipped(self, url: str) -> str | None:
        settings, host = self._settings, urls.hostname(url)
        if settings.ignores(url):
            return "ignore rules"
        if self._unset and (variable := self._unset.get(self._host_key(url))):
            return f"${variable} is not set"
        if self.trusted and urls.origin(url) in self.trusted:
            return None
        if guard.is_example(host):
            return "reserved example domain"
        if not settings.external_links.allow_private and guard.is_local(host):
            return "private address"
        return None

    def headers(self, url: str, link: str) -> dict[str, str]:
        """For a hop to `url` on the way from `link`."""
        headers = {}
        same_origin = urls.origin(url) == urls.origin(link)
        if (
            user := urls.split(url)[1]
            or (same_origin and urls.split(link)[1])
            or self.logins.get(urls.origin(url))
        ):
            name, _, password = urls.decode(user).partition(":")
            token = base64.b64encode(f"{name}:{password}".encode(errors="surrogateescape")).decode()
            self._keep_secret(password)
            self._keep_secret(token)
            headers["Authorization"] = f"Basic {token}"
        if urls.origin(url) in self.logins and self._settings.crawler.cookies:
            headers["Cookie"] = "; ".join(self._settings.crawler.cookies)
        if (key := self._host_key(url)) in self._headers:
            # Anyone who can add a link could otherwise have a token sent in clear, or to another port.
            is_own = urls.origin(url) == f"https://{key}"
            is_inside = guard.is_local(urls.hostname(url)) or urls.origin(url) in self.trusted
            if is_own or (is_inside and (same_origin or url.startswith(f"http://{key}/"))):
                headers |= self._headers[key]
            else:
                headers |= {k: v for k, v in self._headers[key].items() if k.lower() in _PUBLIC_HEADERS}
        return headers

    def _host_key(self, url: str) -> str:
        return urls.authority(url) if urls.authority(url) in self._headers else urls.hostname(url)

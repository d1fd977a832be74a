"""Which URLs may be asked for, with which headers, and how credentials are kept out of what is stored."""

import os
import re
from functools import cached_property
from urllib.parse import quote
lazy import base64
lazy from importlib.metadata import version

from linkcore import log, urls
from linkcore.errors import LinkguardError
from linkcore.net import guard
from linkcore.settings import Settings, is_header_value
from linkcore.verdict.hosts import wants_bot_agent
from linkcore.verdict.walls import ANUBIS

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
        """Masks the credentials in a URL from a server, which may echo what it was sent."""
        start = len(url) - len(url.split("/", 3)[3])
        rest = url[start:]
        for secret in sorted(self._secrets, key=len, reverse=True):
            rest = rest.replace(secret, urls.MASK)
        return urls.redact(url[:start] + rest)

    def is_trusted(self, url: str) -> bool:
        return bool(self.trusted) and urls.origin(url) in self.trusted

    def why_skipped(self, url: str) -> str | None:
        """Returns why a URL must not be requested, or None if it may be."""
        settings, host = self._settings, urls.hostname(url)
        if settings.ignores(url):
            return "ignore rules"
        if self._unset and (variable := self._unset.get(self._host_key(url))):
            return f"${variable} is not set"
        if self.is_trusted(url):
            return None
        if guard.is_example(host):
            return "reserved example domain"
        if not settings.external_links.allow_private and guard.is_local(host):
            return "private address"
        return None

    def headers(self, url: str, link: str) -> dict[str, str]:
        """Returns the headers for a hop to `url` on the way from `link`."""
        headers = {}
        if user := self._user_info(url, link):
            headers["Authorization"] = self._basic_authorization(user)
        if self._settings.crawler.cookies and urls.origin(url) in self.logins:
            headers["Cookie"] = "; ".join(self._settings.crawler.cookies)
        if not self._headers:
            return headers
        key = self._host_key(url)
        may_have_secrets = self._may_have_secrets(key, url, link)
        for name, value in self._headers.get(key, {}).items():
            if may_have_secrets or name.lower() in _PUBLIC_HEADERS:
                headers[name] = value
        return headers

    def _user_info(self, url: str, link: str) -> str:
        if "@" in url and (user := urls.split(url)[1]):
            return user
        if "@" in link and urls.origin(url) == urls.origin(link) and (user := urls.split(link)[1]):
            return user
        return self.logins.get(urls.origin(url), "")

    def _basic_authorization(self, user_info: str) -> str:
        name, _, password = urls.decode(user_info).partition(":")
        token = base64.b64encode(f"{name}:{password}".encode(errors="surrogateescape")).decode()
        self._keep_secret(password)
        self._keep_secret(token)
        return f"Basic {token}"

    def _may_have_secrets(self, key: str, url: str, link: str) -> bool:
        """Whether a hop may get its host's secret headers.

        Anyone who can add a link could otherwise have a token sent in clear, or to another port.
        """
        if urls.origin(url) == f"https://{key}":
            return True
        if not (guard.is_local(urls.hostname(url)) or self.is_trusted(url)):
            return False
        return urls.origin(url) == urls.origin(link) or url.startswith(f"http://{key}/")

    def _host_key(self, url: str) -> str:
        return urls.authority(url) if urls.authority(url) in self._headers else urls.hostname(url)


class UserAgents:
    def __init__(self, settings: Settings) -> None:
        self._site_url = settings.site_url
        self._behind_anubis: set[str] = set()

    def header(self, url: str) -> dict[str, str]:
        """Returns the User-Agent header for a URL, or none where the usual agent will do."""
        if wants_bot_agent(url) or urls.authority(url) in self._behind_anubis:
            return {"User-Agent": self._bot_agent}
        return {}

    def changes_for(self, url: str, wall: str) -> bool:
        """Anubis challenges what claims to be a browser, and by its design admits programs that do not."""
        if wall != ANUBIS:
            return False
        log.debug("%s is behind Anubis, so it is asked with a bot's User-Agent", url)
        self._behind_anubis.add(urls.authority(url))
        return True

    @cached_property
    def _bot_agent(self) -> str:
        """The agent that says what we are.

        Policies ask for a contact. The site whose links are checked is one, if it is public.
        """
        comment = "link checker bot"
        site = urls.resolve(self._site_url) or ""
        if (
            urls.is_web(site)
            and not site.startswith(urls.NO_SITE)
            and not guard.is_local(urls.hostname(site))
        ):
            comment += f"; +{urls.origin(site)}{urls.path(site)}"
        return f"linkguard/{version('site-linkguard')} ({comment})"

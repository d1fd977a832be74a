"""Finds the Wayback Machine's snapshot nearest a date, through its CDX API."""

import datetime
import re
from collections.abc import Sequence
from urllib.parse import urlencode

import msgspec

from linkcore import log, urls
from linkcore.model import Fix
from linkcore.net import guard
from linkcore.net.network import Network
from linkcore.net.tasks import Request, Response
from linkcore.settings import Wayback

Lookup = tuple[str, datetime.date | None]  # a link, and the date of the page that has it

NO_COPY = "no archived copy"
EXCLUDED = "the site is excluded from the archive"
OUT_OF_TIME = "the archive was not asked before deadline_s; run fix again"
_PER_MINUTE = 23  # more brings a 429, and ignoring that an hour's block
_MAX_FAILURES = 3
_EXCLUSIONS = (b"AdministrativeAccessControlException", b"RobotAccessControlException")
_TIMEOUTS = 3  # CDX is slow, so it gets this many times `timeout_ms`


class UnreachableError(Exception):
    pass


class ExcludedError(Exception):
    pass


def find_snapshots(network: Network, lookups: Sequence[Lookup]) -> dict[Lookup, Fix | str]:
    """Returns for each lookup a snapshot, or the reason why there is none."""
    answers: dict[Lookup, Fix | str] = dict.fromkeys(lookups, OUT_OF_TIME)
    archive = _Archive(network)

    async def ask_all() -> None:
        for lookup in answers:
            try:
                answers[lookup] = await archive.nearest(*lookup)
            except ExcludedError:
                answers[lookup] = EXCLUDED
            except UnreachableError as error:
                answers[lookup] = f"archive unreachable: {error}"

    network.scheduler.limit(archive.url + "/", _PER_MINUTE, span_s=60)
    network.scheduler.add(archive.url + "/", ask_all())
    network.scheduler.run()
    return answers


class _Archive:
    def __init__(self, network: Network) -> None:
        self._network, self._settings = network, network.settings
        self.url = urls.as_folder(urls.resolve(self._settings.wayback.url) or "").rstrip("/")
        self._failures, self._trouble = 0, ""

    async def nearest(self, target: str, date: datetime.date | None) -> Fix | str:
        url = urls.without_fragment(target)
        if url.startswith(f"{self.url}/web/"):
            return "the link is to a snapshot already"
        if self._is_private(target):
            return "the link is private, so it is not sent to the archive"
        stamps = await self._around(url, date)
        if not stamps:
            return NO_COPY
        stamp = min(stamps, key=lambda stamp: abs(_day(stamp) - (date or datetime.date.max)))
        return Fix("snapshot", f"{self.url}/web/{stamp}/{target}")

    async def _around(self, url: str, date: datetime.date | None) -> list[str]:
        """Returns the last captures up to that day, and the first after it.

        Never `limit=-1`: the server then reads from the newest, and stops at the first that is past `to`.
        """
        if date is None:
            return await self._query(url, {"limit": "-2"})
        before = await self._query(url, {"to": f"{date:%Y%m%d}", "limit": "-2"})
        if any(_day(stamp) == date for stamp in before):
            return before
        return before + await self._query(url, {"from": f"{date:%Y%m%d}", "limit": "1"})

    def _is_private(self, target: str) -> bool:
        if self._network.access.redact(target) != target:
            return True
        is_inside = guard.is_local(urls.hostname(target)) or bool(self._settings.host(target).headers)
        return is_inside and self.url == Wayback().url

    async def _query(self, url: str, bounds: dict[str, str]) -> list[str]:
        """Returns the timestamps of a URL's good captures. Raises UnreachableError or ExcludedError."""
        asked = {
            "url": re.sub(r"\*$", "%2A", url),  # a trailing * would make it a wildcard
            "output": "json",
            "fl": "timestamp,original",
            "filter": "statuscode:200",
        }
        query = f"{self.url}/cdx/search/cdx?{urlencode(asked | bounds)}"
        cache = self._network.cache
        if (cached := cache.get(query, list[str])) is not None and all(map(_is_stamp, cached)):
            log.debug("cache: has the archive's answer to %s", query)
            return cached
        if self._failures >= _MAX_FAILURES:
            raise UnreachableError(self._trouble)
        timeout_s = _TIMEOUTS * self._settings.external_links.timeout_ms / 1000
        response: Response = await Request("GET", query, max_bytes=1 << 20, trusted=True, timeout_s=timeout_s)
        if response.status != 200 and any(name in response.body for name in _EXCLUSIONS):
            self._failures = 0
            raise ExcludedError
        stamps = _stamps(response)
        if stamps is None:
            self._failures += _MAX_FAILURES if response.status == 429 else 1
            self._trouble = _trouble(response)
            raise UnreachableError(self._trouble)
        self._failures = 0
        cache.put(query, stamps)
        return stamps


def _trouble(response: Response) -> str:
    if response.status == 200:
        return "its reply is not CDX"
    return response.detail or f"it answered {response.status}"


def _stamps(response: Response) -> list[str] | None:
    """Returns the timestamps in a reply of CDX, or None if it is none.

    The reply is a header row and data rows, or an empty list.
    """
    if response.status != 200 or not response.whole:
        return None
    try:
        rows = msgspec.json.decode(response.body.strip() or b"[]", type=list[list[str]])
        stamps = [row[rows[0].index("timestamp")] for row in rows[1:] if row]
    except ValueError, IndexError:
        return None
    return stamps if all(map(_is_stamp, stamps)) else None


def _is_stamp(text: str) -> bool:
    try:
        return bool(re.fullmatch("[0-9]{14}", text) and _day(text))
    except ValueError:
        return False


def _day(stamp: str) -> datetime.date:
    return datetime.date.fromisoformat(stamp[:8])

"""Asks for made-up URLs beside a link, to learn what its host does with a page that is not there."""

from collections import defaultdict
from functools import partial

from msgspec.structs import replace

from linkcore import urls
from linkcore.net.cache import Cache
from linkcore.net.lane import Shared, Task
from linkcore.outbound.fetch import WHOLE_PAGE, Fetcher
from linkcore.verdict.evidence import Evidence, Look
from linkcore.verdict.outbound import REFUSALS
from linkcore.verdict.redirects import is_home, is_locale, segments
from linkcore.verdict.soft404 import cousin, resembles, sibling

# After so many honest 404s in different folders, and no other answer, the rest are taken on trust.
_ENOUGH_FOR_A_SECTION, _ENOUGH_FOR_A_HOST = 8, 48


class Prober:
    def __init__(self, fetcher: Fetcher, cache: Cache) -> None:
        self._fetcher, self._cache = fetcher, cache
        self._honest: defaultdict[str, set[str]] = defaultdict(set)  # host or section: probes that got a 404
        self._dishonest: set[str] = set()  # hosts, as are those below
        self._refusing: set[str] = set()

    def refusal(self, url: str) -> Task[tuple[Look, ...]]:
        """The sibling, if it is refused as well."""
        probe: Look = yield Shared(("glance", sibling(url)), partial(self._fetcher.glance, sibling(url)))
        return (probe,) if probe.status in REFUSALS else ()

    def subject(self, url: str, look: Look) -> Task[tuple[str | None, bool]]:
        """The link, or else its end on another host, if a made-up URL beside that works too.

        Also returns whether a probe failed to get any real answer.
        """
        end = urls.without_fragment(look.url)
        elsewhere = urls.authority(end) != urls.authority(url) and urls.MASK not in end
        failed = False
        for candidate in (url, end) if elsewhere else (url,):
            status = yield from self._sibling_status(candidate)
            if 200 <= status < 300:
                return candidate, False
            failed = failed or status in (0, 429) or 500 <= status < 600
        return None, failed

    def compare(self, subject: str, evidence: Evidence) -> Task[Evidence]:
        """Adds what is needed to tell the link's page from the host's not-found page."""
        look = evidence.look
        siblings: tuple[Look, ...] = ((yield self._page(sibling(subject))),)
        if not is_home(subject) and not resembles(look, siblings):
            siblings += ((yield self._page(sibling(subject, 1))),)  # shows what differs on every fetch
        evidence = replace(evidence, siblings=siblings)
        if is_home(subject) or not resembles(look, siblings) or look.page is None or look.page.shell:
            return evidence
        if other := cousin(subject, look.page):
            evidence = replace(evidence, cousin=(yield self._page(other)))
        return (yield from self.with_home(subject, evidence)) if look.page.app else evidence

    def with_home(self, url: str, evidence: Evidence) -> Task[Evidence]:
        return replace(evidence, home=(yield self._page(urls.origin(url) + "/")))

    def _sibling_status(self, url: str) -> Task[int]:
        """0 if there was no answer."""
        host, probe = urls.origin(url), sibling(url)
        section = f"{host}/{next((name for name in segments(url)[:-1] if not is_locale(name)), '')}"
        is_proven = (
            len(self._honest[section]) >= _ENOUGH_FOR_A_SECTION
            or len(self._honest[host]) >= _ENOUGH_FOR_A_HOST
        )
        if is_proven and host not in self._dishonest:
            return 404
        if host in self._refusing:
            return 429
        look: Look = yield Shared(("status", probe), partial(self._status, probe))
        if look.is_gone:
            self._honest[host].add(probe)
            self._honest[section].add(probe)
        elif look.status == 429:
            self._refusing.add(host)
        elif look.works or look.wall:
            self._dishonest.add(host)
        return 404 if look.fault in ("skipped", "private") else look.status or 0

    def _page(self, url: str) -> Shared:
        return Shared(("page", url), partial(self._fetch_page, url))

    def _fetch_page(self, url: str) -> Task[Look]:
        """Never from the cache: pages are compared word for word, so they must be of one day."""
        look = yield from self._fetcher.look(url, "GET", WHOLE_PAGE)
        return replace(look, page=replace(look.page, anchors=frozenset())) if look.page else look

    def _status(self, url: str) -> Task[Look]:
        if cached := self._cache.get(f"probe {url}", Look):
            return cached
        look = None
        if urls.authority(url) not in self._fetcher.headless:
            look = yield from self._fetcher.look(url, "HEAD")
        if look is None or not (look.works or look.is_gone or look.fault in ("timeout", "given-up")):
            look = yield from self._fetcher.look(url, "GET")
        if look.works or look.status in (404, 410):
            self._cache.put(f"probe {url}", replace(look, page=None))
        return look

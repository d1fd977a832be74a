"""Asks for made-up URLs beside a link, to learn what its host does with a page that is not there."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from linkcore import log, urls
from linkcore.net.cache import Cache
from linkcore.net.fetch import WHOLE_PAGE, Fetcher
from linkcore.net.tasks import Shared
from linkcore.verdict import made_up
from linkcore.verdict.evidence import Answer, Evidence
from linkcore.verdict.hosts import has_honest_404s
from linkcore.verdict.outbound import REFUSALS
from linkcore.verdict.pages import resembles
from linkcore.verdict.redirects import drops_page_name, is_home, is_locale, segments
from linkcore.verdict.soft404 import is_same_app, may_be_routed_by_script

# After honest 404s under so many sub-folders of a section, or in so many folders of a host, and no other
# answer, the rest of it is taken on trust.
_ENOUGH_FOR_A_SECTION, _ENOUGH_FOR_A_HOST = 8, 48
_DEEPEST_SECTION = 10
_NO_ANSWER = 0


class CatchAlls(NamedTuple):
    """The URLs, of a link and its end, near which a made-up URL works too."""

    by_path: str | None
    by_query: str | None
    failed: bool  # a probe got no real answer


class Prober:
    def __init__(self, fetcher: Fetcher, cache: Cache) -> None:
        self._fetcher, self._cache = fetcher, cache
        self._honest: defaultdict[str, set[str]] = defaultdict(set)  # by host or section: where 404s came
        self._dishonest: set[str] = set()  # hosts, as are those below
        self._refusing: set[str] = set()

    async def refusal(self, url: str) -> tuple[Answer, ...]:
        """Returns the answer for a made-up sibling, if that is refused as well."""
        sibling = made_up.sibling(url)
        probe = await Shared(("head_then_get", sibling), partial(self._fetcher.head_then_get, sibling))
        return (probe,) if probe.status in REFUSALS else ()

    async def catch_alls(self, url: str, answer: Answer) -> CatchAlls:
        """Asks for made-up paths and queries, and returns beside which URLs those work too."""
        candidates, end = [url], urls.without_fragment(answer.url)
        if urls.authority(end) != urls.authority(url) and urls.MASK not in end and not has_honest_404s(end):
            candidates.append(end)
        by_path = by_query = None
        statuses = []
        for candidate in candidates:
            statuses.append(await self._sibling_status(candidate, on_trust=not drops_page_name(answer.chain)))
            if _works(statuses[-1]):
                by_path = candidate
                break
        if made_up.names_page_in_query(url):
            statuses.append(await self._query_sibling_status(url))
            by_query = url if _works(statuses[-1]) else None
        failed = any(status in (_NO_ANSWER, 429) or 500 <= status < 600 for status in statuses)
        return CatchAlls(by_path, by_query, failed)

    async def compare_by_path(self, url: str, evidence: Evidence) -> Evidence:
        """Adds what is needed to tell the link's page from the host's not-found page."""
        answer, page = evidence.answer, evidence.answer.page
        if is_home(url):
            return replace(evidence, siblings=(await self._page(made_up.sibling(url)),))
        evidence = replace(evidence, siblings=await self._siblings(answer, partial(made_up.sibling, url)))
        if page is None or not resembles(answer, evidence.siblings):
            return evidence
        if page.needs_scripts and not answer.is_redirected:
            return evidence
        if other := made_up.under_other_folder(url, page):
            evidence = replace(evidence, other_folder=await self._page(other))
            if page.is_short and not made_up.has_id(url):
                evidence = replace(evidence, parent=await self._page(made_up.parent(url)))
        if may_be_routed_by_script(page):
            return await self.with_home(url, evidence)
        return evidence

    async def compare_by_query(self, url: str, evidence: Evidence) -> Evidence:
        answer, page = evidence.answer, evidence.answer.page
        siblings = await self._siblings(answer, partial(made_up.query_sibling, url))
        if page is None or not resembles(answer, siblings):
            return evidence
        evidence = replace(evidence, query_siblings=siblings)
        if page.is_short and not page.needs_scripts:
            return replace(evidence, unnamed=await self._page(made_up.without_page_name(url)))
        return evidence

    async def with_home(self, url: str, evidence: Evidence) -> Evidence:
        return replace(evidence, home=await self._page(urls.origin(url) + "/"))

    async def with_home_of_app(self, evidence: Evidence) -> Evidence:
        """Adds the home page of the app that a 404 shows, at the host's root or in a project's folder."""
        answer = evidence.answer
        root = urls.origin(answer.url) + "/"
        for address in [root, *(f"{root}{name}/" for name in segments(answer.url)[:-1][:1])]:
            if is_same_app(answer, home := await self._page(address)):
                return replace(evidence, home=home)
        return evidence

    async def _siblings(self, answer: Answer, nth_sibling: Callable[[int], str]) -> tuple[Answer, ...]:
        first = await self._page(nth_sibling(0))
        if resembles(answer, [first]):
            return (first,)
        return first, await self._page(nth_sibling(1))  # shows what differs on every fetch

    async def _sibling_status(self, url: str, *, on_trust: bool) -> int:
        """Returns the status of a made-up URL beside this one.

        With `on_trust`, honest neighbours stand in for the request.
        """
        host, probe = urls.origin(url), made_up.sibling(url)
        sections = _sections(url)
        is_proven = len(self._honest[host]) >= _ENOUGH_FOR_A_HOST or any(
            len(self._honest[section]) >= _ENOUGH_FOR_A_SECTION for section in sections
        )
        if on_trust and is_proven and host not in self._dishonest:
            log.debug("%s is not probed: other folders near it gave honest 404s", url)
            return 404
        status = await self._status(probe)
        if status in (404, 410):
            self._honest[host].add(probe)
            for section, sub_folder in sections.items():
                self._honest[section].add(sub_folder)
        elif _works(status):
            self._dishonest.add(host)
        return status

    async def _query_sibling_status(self, url: str) -> int:
        probe, program = made_up.query_sibling(url), urls.without_query(url) + "?"
        if len(self._honest[program]) >= _ENOUGH_FOR_A_SECTION:
            return 404
        status = await self._status(probe)
        if status in (404, 410):
            self._honest[program].add(probe)
        return status

    async def _status(self, probe: str) -> int:
        host = urls.origin(probe)
        if host in self._refusing:
            return 429
        answer = await Shared(("status", probe), partial(self._fetch_status, probe))
        if answer.status == 429:
            self._refusing.add(host)
        elif answer.wall:
            self._dishonest.add(host)
        if answer.fault in ("skipped", "private"):
            return 404
        return answer.status or _NO_ANSWER

    def _page(self, url: str) -> Shared[Answer]:
        return Shared(("page", url), partial(self._fetch_page, url))

    async def _fetch_page(self, url: str) -> Answer:
        """Fetches a page anew. Pages are compared word for word, so they must be of one day."""
        answer = await self._fetcher.ask(url, "GET", WHOLE_PAGE)
        if answer.page is None:
            return answer
        return replace(answer, page=replace(answer.page, anchors=frozenset()))

    async def _fetch_status(self, url: str) -> Answer:
        if cached := self._cache.get(f"probe {url}", Answer):
            log.debug("the made-up %s got %s, says the cache", url, cached.status)
            return cached
        answer = None
        if urls.authority(url) not in self._fetcher.refuses_head:
            answer = await self._fetcher.ask(url, "HEAD")
        if answer is None or not (answer.works or answer.is_gone or answer.fault in ("timeout", "given-up")):
            answer = await self._fetcher.ask(url, "GET")
        log.debug("the made-up %s got %s", url, answer.fault or answer.status)
        if answer.works or answer.status in (404, 410):
            self._cache.put(f"probe {url}", replace(answer, page=None))
        return answer


def _works(status: int) -> bool:
    return 200 <= status < 300


def _sections(url: str) -> dict[str, str]:
    """Returns each folder above the link's own, but for languages, with the sub-folder that it is in."""
    sections, folder = {}, urls.origin(url)
    for name, sub_folder in pairwise(segments(url)[:-1][:_DEEPEST_SECTION]):
        folder = f"{folder}/{name}"
        if not is_locale(name):
            sections[folder] = sub_folder
    return sections

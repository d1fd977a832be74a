"""Gathers the evidence on one link. Nothing here decides a class."""

import time
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from linkcore import log, urls
from linkcore.model import Hop
from linkcore.net.fetch import BETWEEN_TRIES_S, START_OF_PAGE, WHOLE_PAGE, Fetcher
from linkcore.net.network import Network
from linkcore.net.tasks import Shared, Wait
from linkcore.outbound.probes import Prober
from linkcore.verdict.evidence import Answer, Evidence
from linkcore.verdict.hosts import (
    ExistenceQuery,
    has_honest_404s,
    host_that_lacks_page,
    host_with_queries,
    is_expected_to_redirect,
)
from linkcore.verdict.outbound import REFUSALS, is_accepted
from linkcore.verdict.redirects import drops_page_name
from linkcore.verdict.soft404 import is_sent_home, may_be_served_by_app

_WITNESS_AFTER_S = 0.3
_MAX_RETRY_AFTER_S = 5.0  # for a 503; a 429 is the scheduler's business
_MAX_GETS = 3


class Observer:
    def __init__(self, network: Network) -> None:
        self._fetcher, self._settings = network.fetcher, network.settings
        self._prober = Prober(network.fetcher, network.cache)
        self._existence = Existence(network.fetcher)
        self._known_good = network.known_good

    async def observe(self, url: str, *, anchors: bool) -> Evidence:
        link = self._fetcher.access.redact(url)
        # An http:// link is asked for first, to learn of its move to https://.
        if url.startswith("https:") and (told := await self._existence.evidence(Answer((Hop(link, 200),)))):
            return told
        evidence = await self._with_probes(url, await self._settled(url, whole=anchors))
        return _without_unused_words(evidence)

    async def _with_probes(self, url: str, evidence: Evidence) -> Evidence:
        """Adds what the host says to further requests, where the answer alone may mislead."""
        answer = evidence.answer
        if is_accepted(answer, self._settings):
            return evidence
        if answer.status in REFUSALS and not answer.wall:
            refused = answer.url if answer.is_redirected else url
            return replace(evidence, siblings=await self._prober.refusal(refused))
        if answer.status == 404 and evidence.host_lives and may_be_served_by_app(answer):
            return await self._prober.with_home_of_app(evidence)
        if not answer.works or answer.is_file or not self._settings.host(url).soft404:
            return evidence
        if told := await self._existence.evidence(answer):
            return told
        if _is_explained_by_host(answer):
            return replace(evidence, probed=True)
        return replace(await self._examined(url, evidence), probed=True)

    async def _examined(self, url: str, evidence: Evidence) -> Evidence:
        """Reads a page that answered 2xx only if something suggests that it is not what the link meant."""
        prober, answer = self._prober, evidence.answer
        by_path, by_query, probe_failed = await prober.catch_alls(url, answer)
        is_doubted = by_path or by_query or drops_page_name(answer.chain)
        if is_doubted and not evidence.asked_whole and (answer.page is None or answer.page.cut_short):
            log.debug("%s is read: a made-up URL works too, or a redirect dropped its name", url)
            evidence = await self._settled(url, whole=True)
            answer = evidence.answer
        if is_doubted and answer.works:
            if by_path:
                evidence = await prober.compare_by_path(by_path, evidence)
            if by_query:
                evidence = await prober.compare_by_query(by_query, evidence)
            if is_sent_home(answer) and answer.url != urls.origin(answer.url) + "/":
                evidence = await prober.with_home(answer.url, evidence)
        return replace(evidence, probe_failed=probe_failed)

    async def _settled(self, url: str, *, whole: bool) -> Evidence:
        """Asks until the answer is one that a passing fault cannot explain."""
        max_bytes = WHOLE_PAGE if whole else START_OF_PAGE
        if whole:
            answer = await self._fetcher.ask(url, "GET", max_bytes)
        else:
            answer = await self._fetcher.head_then_get(url, head_may_say_gone=True)
        answers, host_lives = [answer], False
        while _needs_another_try(answers, retry_timeout=whole) and not is_accepted(answer, self._settings):
            log.debug("%s is tried again after %s", url, answer.fault or answer.status)
            failed_at = time.monotonic()
            if answer.status == 404 and not answer.no_site:
                host_lives = await self._host_lives(answer.url, failed_at)
            await Wait(failed_at + max(BETWEEN_TRIES_S, min(answer.retry_after_s, _MAX_RETRY_AFTER_S)))
            answer = await self._fetcher.ask(url, "GET", max_bytes)
            answers.append(answer)
        return Evidence(answer, time.time(), _is_confirmed_gone(answers), host_lives, asked_whole=whole)

    async def _host_lives(self, url: str, since: float) -> bool:
        """Whether the host has served anything between the two tries, as one in mid-deploy has not."""
        host = urls.authority(url)
        await Wait(since + _WITNESS_AFTER_S)  # on a busy host, other links show it for free
        served_at, served = self._fetcher.last_served.get(host, (0, ""))
        if served_at > since:
            return True
        witnesses = [*_folders_above(url), served, *self._known_good.get(host, ())]
        for witness in dict.fromkeys(filter(None, witnesses)):
            lately = time.monotonic() // _WITNESS_AFTER_S
            answer = await Shared(("witness", witness, lately), partial(self._fetcher.head_then_get, witness))
            if answer.works or (answer.status in (401, 403) and not answer.wall):
                log.debug("the 404 of %s counts, since its host serves %s", url, witness)
                return True
        return False


def may_pass(answer: Answer, *, retry_timeout: bool) -> bool:
    """Whether a failure is of a kind that is often gone a second later."""
    if answer.fault == "timeout":
        return retry_timeout
    if answer.fault:
        return answer.fault in ("dns", "refused", "connection")
    return not answer.wall and (answer.status in (408, 425) or 500 <= (answer.status or 0) < 600)


def _is_explained_by_host(answer: Answer) -> bool:
    """Whether what is known of an answer's host leaves nothing for a probe to find."""
    if has_honest_404s(answer.link) and has_honest_404s(answer.url):
        return True
    if not answer.is_redirected or urls.authority(answer.link) != urls.authority(answer.url):
        return False
    return is_expected_to_redirect(answer.link) or host_that_lacks_page(answer.chain) is not None


def _needs_another_try(answers: Sequence[Answer], *, retry_timeout: bool) -> bool:
    if len(answers) == _MAX_GETS:
        return False
    if answers[-1].is_gone:
        return not _is_confirmed_gone(answers)
    return len(answers) == 1 and may_pass(answers[0], retry_timeout=retry_timeout)


def _is_confirmed_gone(answers: Sequence[Answer]) -> bool:
    return answers[-1].is_gone and any(answer.is_gone for answer in answers[:-1])


def _folders_above(url: str) -> list[str]:
    """Returns a URL's root, and its first and last few folders.

    Project sites often sit on a host with no home page.
    """
    folders = [urls.origin(url) + "/"]
    for name in urls.path(url).rstrip("/").split("/")[1:-1]:
        folders.append(f"{folders[-1]}{name}/")
    return [*folders[:3], *folders[-2:]]


def _without_unused_words(evidence: Evidence) -> Evidence:
    """Drops a page's words where nothing is compared, since they would be most of the cache."""
    page = evidence.answer.page
    if page is None or evidence.compares_pages:
        return evidence
    page = replace(page, heading=frozenset(), words=frozenset())
    return replace(evidence, answer=replace(evidence.answer, page=page))


class Existence:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._next_turn: dict[str, float] = {}  # by host, for those that limit the rate

    async def evidence(self, answer: Answer) -> Evidence | None:
        """Returns the answer as it would be if its host gave honest statuses; None if that is unknown."""
        url = answer.url
        host = host_with_queries(url)
        if host is None or host.queries is None or not self._fetcher.settings.host(url).soft404:
            return None
        for query in host.queries(url):
            exists = await Shared(query, partial(self._exists, query))
            if exists is None:
                continue
            log.debug("%s has %s %s at %s", host.name, "the" if exists else "no", host.thing, url)
            if exists:
                return Evidence(replace(answer, is_file=True, page=None), time.time(), probed=True)
            chain = (*answer.chain[:-1], Hop(url, 404))
            gone = Answer(chain, detail=f"{host.name} has no such {host.thing}")
            return Evidence(gone, time.time(), confirmed=True, host_lives=True)
        return None

    async def _exists(self, query: ExistenceQuery) -> bool | None:
        status = await self._status(query)
        if status in query.present:
            return True
        if status not in query.absent:
            return None
        await Wait(time.monotonic() + BETWEEN_TRIES_S)
        return False if await self._status(query) in query.absent else None

    async def _status(self, query: ExistenceQuery) -> int | None:
        """Returns the status that an API gives, or None if the answer is not the API's own."""
        host = urls.authority(query.url)
        turn = max(time.monotonic(), self._next_turn.get(host, 0))
        self._next_turn[host] = turn + query.interval_s
        await Wait(turn)
        answer = await self._fetcher.ask(query.url, "GET")
        if answer.wall or urls.authority(answer.url) != host or (answer.works and not answer.is_file):
            return None
        return answer.status

"""Gathers the evidence on one link. Nothing here decides a class."""

import time
from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from linkcore import urls
from linkcore.model import Hop
from linkcore.net.cache import Cache
from linkcore.net.lane import Shared, Task, Wait
from linkcore.outbound.fetch import START_OF_PAGE, WHOLE_PAGE, Fetcher
from linkcore.outbound.probes import Prober
from linkcore.verdict.evidence import Evidence, Look
from linkcore.verdict.outbound import REFUSALS, is_accepted
from linkcore.verdict.redirects import is_surprising
from linkcore.verdict.soft404 import is_sent_home

BETWEEN_TRIES_S = 1.0
_WITNESS_AFTER_S = 0.3
_MAX_RETRY_AFTER_S = 5.0  # for a 503; a 429 is the scheduler's business
_MAX_GETS = 3
_SILENT_HOSTS = 12  # so many time out, and none answers, only when there is no network


class Observer:
    def __init__(self, fetcher: Fetcher, cache: Cache, known_good: Mapping[str, Sequence[str]]) -> None:
        self._fetcher, self._settings = fetcher, fetcher.settings
        self._prober = Prober(fetcher, cache)
        self._known_good = known_good  # host: links of its that worked on an earlier run
        self._silent_hosts: set[str] = set()
        self._heard = False

    def observe(self, url: str, *, anchors: bool) -> Task[Evidence]:
        if not self._heard and len(self._silent_hosts) >= _SILENT_HOSTS:
            hop = Hop(self._fetcher.access.redact(url), None)
            return Evidence(Look((hop,), "given-up", "no host answers"), time.time())
        evidence = yield from self._settled(url, whole=anchors)
        look = evidence.look
        if is_accepted(look, self._settings):
            return evidence
        if look.status in REFUSALS and not look.wall:
            refused = url if len(look.chain) == 1 else look.url
            return replace(evidence, siblings=(yield from self._prober.refusal(refused)))
        if look.works and not look.is_file and self._settings.host(url).soft404:
            return replace((yield from self._examined(url, evidence)), probed=True)
        return evidence

    def _examined(self, url: str, evidence: Evidence) -> Task[Evidence]:
        """Reads a page that answered 2xx only if something suggests that it is not what the link meant."""
        subject, probe_failed = yield from self._prober.subject(url, evidence.look)
        if not subject and not is_surprising(evidence.look.chain):
            return replace(evidence, probe_failed=probe_failed)
        if not evidence.asked_whole and (evidence.look.page is None or evidence.look.page.cut_short):
            evidence = yield from self._settled(url, whole=True)
        look = evidence.look
        if look.works and subject:
            evidence = yield from self._prober.compare(subject, evidence)
        if look.works and is_sent_home(look) and look.url != urls.origin(look.url) + "/":
            evidence = yield from self._prober.with_home(look.url, evidence)
        return replace(evidence, probe_failed=probe_failed)

    def _settled(self, url: str, *, whole: bool) -> Task[Evidence]:
        """Asks until the answer is one that a passing fault cannot explain."""
        fetcher, max_bytes = self._fetcher, WHOLE_PAGE if whole else START_OF_PAGE
        first = fetcher.look(url, "GET", max_bytes) if whole else fetcher.glance(url, head_may_say_gone=True)
        self._note(look := (yield from first))
        times_gone, host_lives = int(look.is_gone), False
        for tries in range(1, _MAX_GETS):
            unsure = times_gone == 1 if look.is_gone else tries == 1 and may_pass(look, retry_timeout=whole)
            if not unsure or is_accepted(look, self._settings):
                break
            failed_at = time.monotonic()
            if look.status == 404 and not look.no_site:
                host_lives = yield from self._host_lives(look.url, failed_at)
            yield Wait(failed_at + max(BETWEEN_TRIES_S, min(look.retry_after_s, _MAX_RETRY_AFTER_S)))
            look = yield from fetcher.look(url, "GET", max_bytes)
            times_gone += look.is_gone
        return Evidence(look, time.time(), look.is_gone and times_gone > 1, host_lives, asked_whole=whole)

    def _note(self, look: Look) -> None:
        self._heard = self._heard or look.chain[0].status is not None
        if look.fault == "timeout":
            self._silent_hosts.add(urls.authority(look.url))

    def _host_lives(self, url: str, since: float) -> Task[bool]:
        """Whether the host has served anything between the two tries, as one in mid-deploy has not."""
        host, origin = urls.authority(url), urls.origin(url)
        yield Wait(since + _WITNESS_AFTER_S)  # on a busy host, other links show it for free
        served_at, served = self._fetcher.last_served.get(host, (0, ""))
        if served_at > since:
            return True
        # Project sites often sit on a host with no home page.
        folders = urls.path(url).rstrip("/").split("/")[:-1]
        parents = [origin + "/".join(folders[: n + 1]) + "/" for n in range(len(folders))]
        others = filter(None, (served, *self._known_good.get(host, ())[:2]))
        for witness in dict.fromkeys([origin + "/", *parents[:3], *parents[-2:], *others]):
            lately = time.monotonic() // _WITNESS_AFTER_S
            look: Look = yield Shared(("witness", witness, lately), partial(self._fetcher.glance, witness))
            if look.works or (look.status in (401, 403) and not look.wall):
                return True
        return False


def may_pass(look: Look, *, retry_timeout: bool) -> bool:
    """Whether a failure is of a kind that is often gone a second later."""
    if look.fault:
        return look.fault in ("dns", "refused", "connection") or (retry_timeout and look.fault == "timeout")
    return not look.wall and (look.status in (408, 425) or 500 <= (look.status or 0) < 600)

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

BETWEEN_TRIES_S = 1.0
_MAX_GETS = 3
_SILENT_HOSTS = 12  # so many time out, and none answers, only when there is no network


class Observer:
    def __init__(self, fetcher: Fetcher, cache: Cache, known_good: Mapping[str, Sequence[str]]) -> None:
        self._fetcher, self._settings = fetcher, fetcher.settings
        self._prober = Prober(fetcher, cache)
        self._known_good = known_good  # host: links of its that worked on an earlier run
        self.live_hosts: set[str] = set()  # those that have served a page in this run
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
            if subject := (yield from self._prober.subject(url, look)):
                if look.page is None or (look.page.cut_short and not anchors):
                    evidence = yield from self._settled(url, whole=True)
                if evidence.look.works:
                    evidence = yield from self._prober.compare(subject, evidence)
            evidence = replace(evidence, probed=True)
        return evidence

    def _settled(self, url: str, *, whole: bool) -> Task[Evidence]:
        """Asks until the answer is one that a passing fault cannot explain."""
        fetcher, max_bytes = self._fetcher, WHOLE_PAGE if whole else START_OF_PAGE
        look = yield from (
            fetcher.look(url, "GET", max_bytes) if whole else fetcher.glance(url, head_may_say_gone=True)
        )
        times_gone, host_lives = int(look.is_gone), False
        for tries in range(1, _MAX_GETS):
            self._note(look)
            unsure = times_gone == 1 if look.is_gone else tries == 1 and may_pass(look, retry_timeout=whole)
            if not unsure or is_accepted(look, self._settings):
                break
            next_try = Wait(time.monotonic() + BETWEEN_TRIES_S)
            if look.status == 404 and not look.no_site:
                host_lives = yield from self._host_lives(look.url)
            yield next_try
            look = yield from fetcher.look(url, "GET", max_bytes)
            times_gone += look.is_gone
        self._note(look)
        return Evidence(look, time.time(), look.is_gone and times_gone > 1, host_lives, asked_whole=whole)

    def _note(self, look: Look) -> None:
        self._heard = self._heard or look.chain[0].status is not None
        if look.works:
            self.live_hosts.add(urls.authority(look.url))
        elif look.fault == "timeout":
            self._silent_hosts.add(urls.authority(look.url))

    def _host_lives(self, url: str) -> Task[bool]:
        """Whether anything on the host is not a 404. Project sites often sit on one with no home page."""
        host, origin = urls.authority(url), urls.origin(url)
        folders = urls.path(url).rstrip("/").split("/")[:-1]
        parents = [origin + "/".join(folders[: n + 1]) + "/" for n in range(len(folders))]
        for witness in dict.fromkeys(
            [*parents[:1], *self._known_good.get(host, ())[:2], *parents[1:3], *parents[-2:]]
        ):
            if host in self.live_hosts:
                break
            look: Look = yield Shared(("glance", witness), partial(self._fetcher.glance, witness))
            if look.works or (look.status in (401, 403) and not look.wall):
                self.live_hosts.add(host)
        return host in self.live_hosts


def may_pass(look: Look, *, retry_timeout: bool) -> bool:
    """Whether a failure is of a kind that is often gone a second later."""
    if look.fault:
        return look.fault in ("dns", "refused", "connection") or (retry_timeout and look.fault == "timeout")
    return not look.wall and (look.status in (408, 425) or 500 <= (look.status or 0) < 600)

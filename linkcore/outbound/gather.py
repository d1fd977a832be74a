"""Asks the web, keeps what it says in the cache, and examines the network itself. It judges no link."""

import time
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from linkcore import urls
from linkcore.forges.bulk import Bulk
from linkcore.forges.link_forms import ForgeLink
from linkcore.forges.own import OwnRepositories
from linkcore.model import Hop
from linkcore.net.network import Network
from linkcore.outbound.conditions import ResolverTest, examine_resolver, is_behind_portal
from linkcore.outbound.observe import Observer
from linkcore.outbound.recall import cache_name, lifetime_s
from linkcore.progress import Progress
from linkcore.verdict.evidence import Answer, Evidence, Question
from linkcore.verdict.network import DNS_FAULTS, Conditions, Resolver, answered_origins


class Gatherer:
    def __init__(self, network: Network, own: OwnRepositories, progress: Progress) -> None:
        self._network, self._progress = network, progress
        self._own, self._bulk = own, Bulk(network, own, self._keep_as_working)
        self._known_good = network.known_good
        self._observer = Observer(network)
        self.evidence: dict[str, Evidence] = {}  # by URL, without a fragment
        self._urgent: Collection[str] = ()

    def gather(self, questions: list[Question], urgent: Collection[str]) -> Conditions:
        """Asks the questions, those about the `urgent` URLs first, and returns the state of the network.

        The answers are left in `evidence`.
        """
        self._urgent = urgent
        self._ask_in_bulk_or_alone(questions)
        answered = [question for question in questions if question.url in self.evidence]
        self._ask([question for question in answered if self._host_has_come_to_life(question)])
        test = self._test_resolver()
        self._ask([question for question in answered if self._last_host(question) in test.recovered])
        conditions = Conditions(
            resolver=test.resolver,
            lapsed=test.lapsed,
            answered=answered_origins(evidence.answer for evidence in self.evidence.values()),
            has_cached_hosts=bool(self._known_good),
        )
        return replace(conditions, portal=self._has_met_portal())

    def _ask_in_bulk_or_alone(self, questions: list[Question]) -> None:
        self._progress.stage("checking outbound links", len(questions))
        alone = {question.url: question for question in questions}
        for links in self._bulk.candidates(questions):
            group = [alone.pop(link.url) for link in links]
            is_urgent = any(link.url in self._urgent for link in links)
            self._network.scheduler.add(links[0].url, self._clear(links, group), urgent=is_urgent)
        self._schedule(alone.values())
        self._network.scheduler.run()

    async def _clear(self, links: list[ForgeLink], questions: list[Question]) -> None:
        await self._bulk.clear(links)
        left = [question for question in questions if question.url not in self.evidence]
        self._schedule(question for question in left if not self._own.is_private(question.url))

    def _ask(self, questions: list[Question]) -> None:
        if not questions:
            return
        self._progress.stage("asking again", len(questions))
        self._schedule(questions)
        self._network.scheduler.run()

    def _schedule(self, questions: Iterable[Question]) -> None:
        for question in questions:
            task = self._observe(question)
            self._network.scheduler.add(question.url, task, urgent=question.url in self._urgent)

    async def _observe(self, question: Question) -> None:
        evidence = await self._observed_early(question)
        if evidence is None:
            evidence = await self._observer.observe(question.url, anchors=question.needs_anchors)
        self._keep(question.url, evidence)
        # Now, since the deadline or the host's quota may end before the link is judged.
        if evidence.answer.status == 404 and (repository := self._own.repository_of(question.url)):
            await self._own.repositories.ask_if_public(repository)

    async def _observed_early(self, question: Question) -> Evidence | None:
        """Awaits what was begun during the build, unless that lacked the cached links that now show more."""
        observation = self._network.asked_early.pop((question.url, question.needs_anchors), None)
        evidence = await observation if observation else None
        if (
            evidence
            and _doubts_its_host(evidence)
            and urls.authority(evidence.answer.url) in self._known_good
        ):
            return None
        return evidence

    def _keep_as_working(self, url: str) -> None:
        answer = Answer((Hop(self._network.access.redact(url), 200),))
        self._keep(url, Evidence(answer, time.time(), probed=True))

    def _keep(self, url: str, evidence: Evidence) -> None:
        settings = self._network.settings
        self.evidence[url] = evidence
        self._progress.done += 1
        if not self._network.access.is_trusted(url):
            self._network.cache.put(cache_name(url, settings), evidence, lifetime_s(url, evidence, settings))

    def _last_host(self, question: Question) -> str:
        return urls.hostname(self.evidence[question.url].answer.url)

    def _host_has_come_to_life(self, question: Question) -> bool:
        """Whether a host whose 404 was doubted has since served another link."""
        evidence = self.evidence[question.url]
        has_served = urls.authority(evidence.answer.url) in self._network.fetcher.last_served
        return has_served and _doubts_its_host(evidence)

    def _test_resolver(self) -> ResolverTest:
        """Finds out whether names resolve at all, with more look-ups only if some have failed."""
        unknown, failed, reached = set(), set(), []
        has_answer = has_asked = False
        for evidence in self.evidence.values():
            answer, host = evidence.answer, urls.hostname(evidence.answer.url)
            has_answer = has_answer or answer.chain[0].status is not None
            has_asked = has_asked or answer.fault not in ("private", "skipped", "proxy")
            if answer.fault == "no-such-host":
                unknown.add(host)
            if answer.fault in DNS_FAULTS:
                failed.add(host)
            elif answer.status or answer.fault in ("refused", "tls"):
                reached.append(host)
        if not failed and (has_answer or not has_asked):
            return ResolverTest(Resolver.WORKS)
        cached = [urls.hostname(links[0]) for links in self._known_good.values()]
        return examine_resolver(self._network, unknown, failed, [*reached, *cached])

    def _has_met_portal(self) -> bool:
        network = self._network
        known_good = [links[0] for links in self._known_good.values()]
        found = is_behind_portal(network.fetcher, self.evidence, known_good)
        if found is not False:
            network.cache.retract(cache_name(url, network.settings) for url in self.evidence)
        return bool(found)


def _doubts_its_host(evidence: Evidence) -> bool:
    """Whether it is a confirmed 404 from a host that was not seen to serve anything."""
    answer = evidence.answer
    return answer.status == 404 and evidence.confirmed and not (answer.no_site or evidence.host_lives)

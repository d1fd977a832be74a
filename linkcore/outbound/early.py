"""Starts to ask about links before the check does. The check then awaits the same observations."""

from collections.abc import Iterable
from functools import cached_property, partial

from linkcore import log
from linkcore.context import Run
from linkcore.forges.own import own_repositories
from linkcore.model import Outbound
from linkcore.net.tasks import Shared
from linkcore.outbound.recall import Doubted, at_failing_severity, questions_about, recall
from linkcore.verdict.evidence import Question
lazy from linkcore.outbound.observe import Observer


class EarlyAsker:
    """Asks about links during the build.

    It judges nothing and caches no answer, so the verdicts are those of a check without it.
    """

    def __init__(self, run: Run, *, has_baseline: bool) -> None:
        self._network, self._own = run.network, own_repositories(run)
        # Only the check knows which cached failures a baseline excuses.
        self._doubted: Doubted = (
            (lambda _: set()) if has_baseline else partial(at_failing_severity, run.settings)
        )
        self._seen: set[str] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._network.asked_early) and not self._network.scheduler.is_idle

    def ask(self, targets: Iterable[str]) -> None:
        """Schedules those that the cache cannot answer. Links to code hosts wait, to be cleared in bulk."""
        network = self._network
        new = [target for target in targets if target not in self._seen]
        self._seen.update(new)
        wanted = [url for url in new if not (network.access.why_skipped(url) or self._own.is_on_a_forge(url))]
        if not wanted:
            return
        for question in recall(network, questions_about(wanted, network), self._doubted, Outbound()):
            if (
                not {(question.url, True), (question.url, question.needs_anchors)}
                & network.asked_early.keys()
            ):
                self._schedule(question)

    def step(self, longest_sleep_s: float) -> None:
        """Moves the requests along. The build's own time does not count against the deadline."""
        self._network.restart_clock()
        self._network.scheduler.step(longest_sleep_s)

    def _schedule(self, question: Question) -> None:
        log.debug("asking early about %s", question.url)
        key = question.url, question.needs_anchors
        observe = partial(self._observer.observe, question.url, anchors=question.needs_anchors)
        observation = self._network.asked_early[key] = Shared(("early", key), observe)

        async def task() -> None:
            await observation

        self._network.scheduler.add(question.url, task())

    @cached_property
    def _observer(self) -> Observer:
        return Observer(self._network)

"""The requests and calls under way: how many there may be, and when one is cut off."""

import contextlib
import math
import sys
import threading
import time
from collections.abc import Collection, Iterator
from functools import cached_property
from queue import Empty, SimpleQueue

from linkcore import log
from linkcore.net.exchange import Exchange, Job, RunningCall
from linkcore.net.lane import Lane, Turn
from linkcore.net.tasks import Request, Response
from linkcore.settings import ExternalLinks
lazy from linkcore.net.transport import Transport

_OTHER_FILES = 64  # that the generator, the cache and the resolver may hold open
_AMPLE = 2048

_LEAST_PATIENCE_S, _MOST_PATIENCE_S = 1.5, 5.0
_ANSWERS_AVERAGED = 16
_REVIEW_EVERY_S = 0.1
_SILENT_HOSTS = 12  # so many time out, and none answers, only when there is no network


class Workers:
    def __init__(self, allow_private: bool, most_idle: int) -> None:
        self.transport = Transport(allow_private, most_idle)
        self._orders: SimpleQueue[Job | None] = SimpleQueue()
        self._answers: SimpleQueue[tuple[Job, object]] = SimpleQueue()
        self._threads = self._busy = 0

    def send(self, job: Job) -> None:
        self._busy += 1
        self._orders.put(job)
        if self._busy > self._threads:
            with contextlib.suppress(RuntimeError):  # no more threads allowed: the others will do
                threading.Thread(target=self._work, daemon=True).start()
                self._threads += 1

    def answers(self, wait_s: float) -> list[tuple[Job, object]]:
        """Returns all answers that are in, waiting so long for the first."""
        answers = []
        with contextlib.suppress(Empty):
            answers.append(self._answers.get(timeout=max(wait_s, 0)))
            while True:
                answers.append(self._answers.get_nowait())
        self._busy -= len(answers)
        return answers

    def stop(self) -> None:
        for _ in range(self._threads):
            self._orders.put(None)

    def _work(self) -> None:
        while job := self._orders.get():
            outcome = self.transport.send(job) if isinstance(job, Exchange) else job.run()
            self._answers.put((job, outcome))


def sockets_allowed() -> int:
    """Returns how many sockets the limit on open files leaves us."""
    if sys.platform == "win32":
        return _AMPLE
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return _AMPLE
    return max(limit - _OTHER_FILES, limit // 3)


class Traffic:
    def __init__(self, settings: ExternalLinks, lanes: Collection[Lane], deadline: float) -> None:
        self.requests = 0
        self.slots = min(settings.concurrency, max(1, sockets_allowed() * 2 // 3))
        self.deadline = deadline  # of the whole run, by time.monotonic
        self._settings, self._lanes = settings, lanes
        self._under_way: dict[Job, tuple[Turn, Lane]] = {}
        self._postponed: list[tuple[Turn, Lane]] = []
        self._first_deadline = math.inf  # or earlier
        self._next_review = 0.0
        self._timed_out: set[Lane] = set()
        self._usual_s = 0.0  # that an answer has lately taken
        self._heard = False
        self._met_silence = False

    @cached_property
    def _workers(self) -> Workers:
        return Workers(self._settings.allow_private, most_idle=sockets_allowed() - self.slots)

    def has_room(self, *, silent: bool = False) -> bool:
        """Whether another request may start. Silent hosts leave a quarter of the places to the others."""
        return len(self._under_way) < (max(1, self.slots * 3 // 4) if silent else self.slots)

    def may_add_to(self, lane: Lane) -> bool:
        """Whether a host may have another request under way.

        Where hosts have proved silent, a new one gets a single place until it answers.
        """
        is_untried = bool(lane.host) and not (lane.answered or lane.silent)
        return not (self._met_silence and is_untried and lane.active)

    def start(self, turn: Turn, lane: Lane) -> None:
        assert turn.need
        job: Job
        if isinstance(turn.need, Request):
            job = Exchange(turn.need, turn.need.timeout_s or self._settings.timeout_ms / 1000)
        else:
            job = RunningCall(turn.need)
        lane.started(turn.url, job.started_at)
        self._under_way[job] = (turn, lane)
        self._first_deadline = min(self._first_deadline, job.deadline)
        self._workers.send(job)

    def outcomes(self, wake: float, others_wait: bool) -> Iterator[tuple[Turn, Lane, object]]:
        """Yields all outcomes that are in, waiting until `wake` for the first."""
        for job, outcome in self._workers.answers(min(wake, self._first_deadline) - time.monotonic()):
            if job in self._under_way:  # else it was cut off, and its worker has only now come back
                yield self._finish(job, outcome)
        now = time.monotonic()
        if self._first_deadline <= now:
            for job in list(self._under_way):
                if job.deadline <= now:
                    yield self._finish(job, job.cut_off())
            self._first_deadline = min((job.deadline for job in self._under_way), default=math.inf)
        if others_wait and now >= self._next_review:
            self._next_review = now + _REVIEW_EVERY_S
            self._postpone_silent(now)

    def take_postponed(self) -> list[tuple[Turn, Lane]]:
        """Requests that were cut off to make room, and are to be sent again."""
        postponed, self._postponed = self._postponed, []
        return postponed

    def release(self, lane: Lane) -> None:
        if lane.connections:
            self._workers.transport.release(lane.host)
            lane.connections = 0

    def close(self) -> None:
        for job in self._under_way:
            job.cut_off()
        for lane in self._lanes:
            self.release(lane)
        if "_workers" in self.__dict__:
            self._workers.stop()

    def _finish(self, job: Job, outcome: object) -> tuple[Turn, Lane, object]:
        turn, lane = self._under_way.pop(job)
        lane.ended(turn.url)
        if isinstance(job, Exchange):
            if isinstance(outcome, Exception):
                raise outcome
            assert isinstance(outcome, Response)
            self._record(job, outcome, lane)
        return turn, lane, outcome

    def _record(self, exchange: Exchange, response: Response, lane: Lane) -> None:
        request, now = exchange.request, time.monotonic()
        said = response.status or response.detail
        log.debug("%s %s: %s (%.2f s)", request.method, request.url, said, now - exchange.started_at)
        lane.record(request, response, now)
        if response.fault != "private":
            self.requests += 1
        if response.status is not None:
            self._heard = True
            self._usual_s += (now - exchange.started_at - self._usual_s) / _ANSWERS_AVERAGED
        elif lane.silent:
            self._met_silence = True
            self._timed_out.add(lane)
            self._give_up_if_silent(lane)

    def _give_up_if_silent(self, lane: Lane) -> None:
        if not self._heard and len(self._timed_out) >= _SILENT_HOSTS:
            for other in self._timed_out:
                other.given_up = "no host answers"
        if not lane.given_up:
            return
        for job, (_, its_lane) in self._under_way.items():
            if its_lane.given_up and not its_lane.answered:  # it would only time out as well
                job.deadline = self._first_deadline = 0

    def _patience_s(self, now: float) -> float:
        """Returns how long a silent host may keep others waiting.

        It is short enough to try every host in a tenth of the time left, unless all answers are slow.
        """
        rounds = max(1, len(self._lanes) / self.slots)
        affordable_s = (self.deadline - now) / 10 / rounds
        return max(_LEAST_PATIENCE_S, min(affordable_s, _MOST_PATIENCE_S), 4 * self._usual_s)

    def _postpone_silent(self, now: float) -> None:
        """Cuts off the requests of hosts that keep silent. They get their full time after the others."""
        started_by = now - self._patience_s(now)
        overdue = []
        for job, (_, lane) in self._under_way.items():
            if (
                isinstance(job, Exchange)
                and job.head is None
                and job.started_at < started_by
                and not lane.answered
            ):
                overdue.append(lane)
        if 2 * len(overdue) <= self.slots:  # the others have room enough
            return
        silent = {lane for lane in overdue if not lane.silent}
        for job, (turn, lane) in list(self._under_way.items()):
            if lane in silent and isinstance(job, Exchange):
                log.debug("%s: no answer yet, so other hosts go first", turn.url)
                job.cut_off()
                del self._under_way[job]
                lane.ended(turn.url)
                lane.silent = self._met_silence = True
                self.requests += 1
                self._postponed.append((turn, lane))

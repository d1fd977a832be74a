"""Runs tasks, and hands workers only the requests that may start now, busiest host first."""

import itertools
import math
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from functools import partial
from heapq import heappop, heappush
from typing import Any, NamedTuple

from linkcore import log, urls
from linkcore.net.cache import Cache
from linkcore.net.lane import Lane, Turn
from linkcore.net.tasks import Call, CallError, Request, Response, Shared, Task, Together, Wait
from linkcore.net.throttle import RATE_LIMITED, Limit, Throttle, retry_after
from linkcore.net.traffic import Traffic
from linkcore.settings import Settings

_KEPT_OPEN = 40  # idle hosts whose connections wait for a second try
_LONGEST_SLEEP_S = 0.25  # on Windows, Ctrl-C cannot interrupt the wait itself


class _Rank(NamedTuple):
    """The lowest is served first."""

    silent: bool
    can_wait: bool
    is_new: bool  # hosts already begun go first, which keeps the number of open connections down
    minus_backlog: int
    arrival: int


class Scheduler:
    def __init__(self, settings: Settings, cache: Cache, deadline: float) -> None:
        self.interrupted = False
        self._settings, self._cache = settings, cache
        self._lanes: dict[str, Lane] = {}
        self._traffic = Traffic(settings.external_links, self._lanes.values(), deadline)
        self._hostless = Lane("", self._traffic.slots, 0, Limit())  # for calls that ask no host
        self._order = itertools.count()
        self._ready: list[tuple[_Rank, Lane]] = []  # a heap, as is _alarms
        self._alarms: list[tuple[float, int, Callable[[], None]]] = []
        self._resumable: deque[tuple[Task, object, Lane | None]] = deque()
        self._sleepers: Counter[Lane] = Counter()  # tasks that will be back after a wait
        self._touched: dict[Lane, None] = {}
        self._urgent: dict[Task, Lane] = {}
        self._results: dict[object, object] = {}
        self._sharers: dict[object, list[Task]] = {}
        self._unfinished = 0

    @property
    def requests(self) -> int:
        return self._traffic.requests

    @property
    def is_idle(self) -> bool:
        return not self._unfinished

    @property
    def deadline(self) -> float:
        """The time, by time.monotonic, at which `run` gives up."""
        return self._traffic.deadline

    @deadline.setter
    def deadline(self, deadline: float) -> None:
        self._traffic.deadline = deadline

    def add(self, url: str, task: Task, *, urgent: bool = False) -> None:
        """Queues a task for a URL's host.

        The task starts when its host has room, and so knows what earlier ones learned. A host's urgent tasks
        end before its others start, so that these cannot use up its quota.
        """
        lane = self._lane(url)
        if urgent:
            lane.urgent += 1
            self._urgent[task] = lane
        self._queue(lane, Turn(task, url, urgent=urgent))
        self._unfinished += 1

    def limit(self, url: str, quota: int, span_s: float) -> None:
        """Sets the rate of a host whose limit is known beforehand."""
        self._lane(url).throttle = Throttle(Limit(quota, span_s, kinds=None))

    def is_refusal(self, url: str, response: Response) -> bool:
        """Whether the host asks for fewer requests: with a 429, or with a 503 if it sheds load so."""
        return self._lane(url).throttle.is_refusal(response)

    def slow_down(self, url: str, refusal: Response) -> str:
        """Pauses that kind of path. If the request is not worth repeating, returns why."""
        wait_s = retry_after(refusal.headers, time.time())
        log.debug("slowing down for paths like %s (Retry-After: %s)", url, wait_s)
        if self._lane(url).slow_down(url, refusal, time.monotonic(), wait_s):
            return ""
        return f"{refusal.status}: {RATE_LIMITED}"

    def run(self) -> None:
        """Runs until every task is done, the deadline passes, or the run is interrupted."""
        try:
            while self._unfinished and time.monotonic() < self.deadline and not self.interrupted:
                self.step(_LONGEST_SLEEP_S)
        except KeyboardInterrupt:
            self.interrupted = True

    def close(self) -> None:
        self._traffic.close()
        for task, _, _ in self._resumable:
            task.close()  # or Python would warn that it was never awaited
        for lane in (self._hostless, *self._lanes.values()):
            for turn in lane.take_all():
                turn.task.close()
            if limit := lane.throttle.learned:
                self._cache.put(f"pace {lane.host}", limit)

    def _lane(self, url: str) -> Lane:
        if not url:
            return self._hostless
        host = urls.authority(url)
        if host not in self._lanes:
            table = self._settings.host(url)
            limit = self._cache.get(f"pace {host}", Limit) or Limit()
            self._lanes[host] = Lane(host, table.concurrency, table.interval_ms / 1000, limit)
        return self._lanes[host]

    def step(self, longest_sleep_s: float) -> None:
        """Does what can be done now, and waits at most that long for an answer."""
        while self._alarms and self._alarms[0][0] <= time.monotonic():
            heappop(self._alarms)[2]()
        while self._resumable:
            self._resume(*self._resumable.popleft())
        self._dispatch()
        if self._resumable or self._touched or not self._unfinished:
            return
        next_alarm = self._alarms[0][0] if self._alarms else math.inf
        wake = min(self.deadline, next_alarm, time.monotonic() + longest_sleep_s)
        others_wait = bool(self._ready) and not self._ready[0][0].silent
        for turn, lane, outcome in self._traffic.outcomes(wake, others_wait):
            self._touched[lane] = None
            self._resumable.append((turn.task, outcome, lane))
        for turn, lane in self._traffic.take_postponed():
            self._queue(lane, turn)

    def _resume(self, task: Task, answer: object, came_from: Lane | None) -> None:
        """Gives a task its answer, and arranges for what it awaits next."""
        try:
            need = task.send(answer)
        except StopIteration:
            self._end(task)
            return
        if isinstance(need, Request | Call):
            self._queue(self._lane(need.url), Turn(task, need.url, need))
        elif isinstance(need, Wait):
            if came_from:
                self._sleepers[came_from] += 1
            self._set_alarm(need.until, partial(self._wake, task, came_from))
        elif isinstance(need, Together):
            self._run_together(task, need, came_from)
        else:
            self._share(task, need, came_from)

    def _queue(self, lane: Lane, turn: Turn) -> None:
        lane.add(turn)
        self._touched[lane] = None

    def _spawn(self, task: Task, lane: Lane | None) -> None:
        self._unfinished += 1
        self._resumable.append((task, None, lane))

    def _end(self, task: Task) -> None:
        self._unfinished -= 1
        if lane := self._urgent.pop(task, None):
            lane.urgent -= 1
            self._touched[lane] = None

    def _wake(self, task: Task, lane: Lane | None) -> None:
        self._resumable.append((task, None, lane))
        if lane:
            self._sleepers[lane] -= 1
            if not self._sleepers[lane]:
                del self._sleepers[lane]
            self._touched[lane] = None

    def _run_together(self, task: Task, need: Together, lane: Lane | None) -> None:
        left = len(need.parts)

        async def run(part: Awaitable[None]) -> None:
            nonlocal left
            await part
            left -= 1
            if not left:
                self._resumable.append((task, None, lane))

        for part in need.parts:
            self._spawn(run(part), lane)

    def _share(self, task: Task, need: Shared[Any], lane: Lane | None) -> None:
        if need.key in self._results:
            self._resumable.append((task, self._results[need.key], lane))
            return
        if need.key not in self._sharers:
            self._spawn(self._run_shared(need, lane), lane)
        self._sharers.setdefault(need.key, []).append(task)

    async def _run_shared(self, need: Shared[Any], lane: Lane | None) -> None:
        self._results[need.key] = result = await need.start()
        for task in self._sharers.pop(need.key):
            self._resumable.append((task, result, lane))

    def _set_alarm(self, when: float, action: Callable[[], None]) -> None:
        heappush(self._alarms, (when, next(self._order), action))

    def _dispatch(self) -> None:
        touched, self._touched = self._touched, {}
        for lane in touched:
            backlog = lane.backlog
            if backlog and not lane.queued:
                lane.queued = True
                rank = _Rank(lane.silent, not lane.urgent, not lane.begun, -backlog, next(self._order))
                heappush(self._ready, (rank, lane))
            elif not backlog and not self._is_still_needed(lane):
                self._traffic.release(lane)
        while self._ready and self._traffic.has_room(silent=self._ready[0][0].silent):
            lane = heappop(self._ready)[1]
            lane.queued = False
            self._serve(lane)

    def _is_still_needed(self, lane: Lane) -> bool:
        """Whether a host's connections should stay open."""
        return lane.active > 0 or (lane in self._sleepers and len(self._sleepers) < _KEPT_OPEN)

    def _serve(self, lane: Lane) -> None:
        lane.begun = True
        while turn := lane.pop_unsendable():
            self._refuse(lane, turn)
        while lane.backlog and (turn := self._next_turn(lane)):
            if turn.need is None:
                self._resume(turn.task, None, lane)
            else:
                self._traffic.start(turn, lane)

    def _next_turn(self, lane: Lane) -> Turn | None:
        if not self._traffic.has_room(silent=lane.silent):
            self._touched[lane] = None
            return None
        if not self._traffic.may_add_to(lane):
            return None
        slots = self._traffic.slots
        crowded = len(self._lanes) > slots // 4 and self._unfinished > slots
        turn = lane.take_next(time.monotonic(), crowded)
        if turn is None or isinstance(turn, Turn):
            return turn
        if lane.alarm_at != turn:
            lane.alarm_at = turn
            self._set_alarm(turn, lambda: self._touched.setdefault(lane))
        return None

    def _refuse(self, lane: Lane, turn: Turn) -> None:
        answer: Response | CallError | None = None
        if isinstance(turn.need, Request):
            log.debug("not asking for %s: %s", turn.url, lane.why_unsendable())
            answer = Response(fault="given-up", detail=lane.why_unsendable())
        elif turn.need:
            answer = CallError(lane.why_unsendable())
        self._resumable.append((turn.task, answer, lane))

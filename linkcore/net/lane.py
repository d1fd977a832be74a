"""One host's share of the scheduler: its queues, its limits and what it has shown of itself."""

from collections import deque
from typing import Any, NamedTuple

from linkcore.net.tasks import Call, Request, Response, Task
from linkcore.net.throttle import RATE_LIMITED, Limit, Throttle

_MOST_POSTPONED = 30

_TIMEOUTS_IF_SILENT, _TIMEOUTS_IF_HEARD = 3, 12
_SLOW_S = 1.0  # a connection that is busy for so long is not worth waiting for


class Turn(NamedTuple):
    task: Task
    url: str
    need: Request | Call[Any] | None = None  # None for a task that has not started
    urgent: bool = False


class Backlog:
    def __init__(self) -> None:
        self._started: deque[Turn] = deque()
        self._urgent: deque[Turn] = deque()
        self._unstarted: deque[Turn] = deque()
        self._redirected: deque[Turn] = deque()

    def add(self, turn: Turn) -> None:
        if turn.need is None and turn.urgent:
            self._urgent.append(turn)
        elif turn.need is None:
            self._unstarted.append(turn)
        elif isinstance(turn.need, Request) and turn.need.redirected:
            self._redirected.append(turn)
        else:
            self._started.append(turn)

    def size(self, urgent_only: bool) -> int:
        size = len(self._started) + len(self._urgent) + len(self._redirected)
        return size if urgent_only else size + len(self._unstarted)

    def pop(self, urgent_only: bool) -> Turn:
        """Takes the next turn. A redirect can wait: a link that is not yet asked may need a second try."""
        if self._started:
            return self._started.popleft()
        if self._urgent:
            return self._urgent.popleft()
        if urgent_only or not self._unstarted or len(self._redirected) > _MOST_POSTPONED:
            return self._redirected.popleft()
        return self._unstarted.popleft()

    def take_all(self) -> list[Turn]:
        turns: list[Turn] = []
        for queue in (self._started, self._urgent, self._unstarted, self._redirected):
            turns += queue
            queue.clear()
        return turns


class Lane:
    def __init__(self, host: str, concurrency: int, interval_s: float, limit: Limit) -> None:
        self.host = host
        self.throttle = Throttle(limit)
        self.active = 0
        self.connections = 0
        self.urgent = 0  # tasks that must end before any other starts
        self.alarm_at = 0.0
        self.queued = False  # for a place among the requests under way
        self.begun = False
        self.answered = False
        self.silent = False  # it has kept us waiting, and never answered
        self.given_up = ""  # why
        self._concurrency, self._interval_s = concurrency, interval_s
        self._free, self._limited = Backlog(), Backlog()  # by whether the throttle limits their paths
        self._active_limited = 0
        self._under_way: list[str] = []  # URLs
        self._started_at = -interval_s
        self._timeouts = 0  # in a row

    @property
    def backlog(self) -> int:
        return self._free.size(self.urgent > 0) + self._limited.size(self.urgent > 0)

    def add(self, turn: Turn) -> None:
        if turn.url and self.throttle.limits(turn.url):
            self._limited.add(turn)
        else:
            self._free.add(turn)

    def take_all(self) -> list[Turn]:
        return self._free.take_all() + self._limited.take_all()

    def pop_unsendable(self) -> Turn | None:
        """Returns a turn that need not wait, because its request will not be sent."""
        urgent_only = self.urgent > 0
        if self.given_up and self._free.size(urgent_only):
            return self._free.pop(urgent_only)
        if (self.given_up or self.throttle.given_up) and self._limited.size(urgent_only):
            return self._limited.pop(urgent_only)
        return None

    def why_unsendable(self) -> str:
        return self.given_up or RATE_LIMITED

    def take_next(self, now: float, crowded: bool) -> Turn | float | None:
        """Takes a turn that may start now.

        Failing that, it returns when one may, or None if not before a request ends.
        """
        if self.active >= self._concurrency:
            return None
        earliest = self._started_at + self._interval_s
        # A new connection costs as much as two requests. While other hosts wait, it has to be worth that.
        if crowded and self.active >= self.connections and self.backlog <= 3 * self.active:
            earliest = max(earliest, self._started_at + _SLOW_S)
        if earliest > now:
            return earliest
        urgent_only, paced_start = self.urgent > 0, None
        if self._limited.size(urgent_only):
            paced_start = self.throttle.pace.next_start(self._active_limited)
            if paced_start is not None and paced_start <= now:
                return self._limited.pop(urgent_only)
        # One request at a time finds out whether the other paths are limited too.
        is_probing_other_paths = self.throttle.may_be_host_wide and self.active > self._active_limited
        if self._free.size(urgent_only) and not is_probing_other_paths:
            return self._free.pop(urgent_only)
        return paced_start

    def started(self, url: str, now: float) -> None:
        self._under_way.append(url)
        self._count_active()
        self.connections = max(self.connections, self.active)
        self._started_at = now

    def ended(self, url: str) -> None:
        self._under_way.remove(url)
        self._count_active()

    def record(self, request: Request, response: Response, now: float) -> None:
        if response.status is not None:
            self.answered, self.silent, self._timeouts = True, False, 0
            kinds = self.throttle.kinds
            self.throttle.record(request, response, now)
            self._sort_again_unless(kinds)
        elif response.fault == "timeout":
            self.silent = not self.answered
            if request.method != "HEAD":  # some servers hang on HEAD alone
                self._timeouts += 1
            if self._timeouts >= (_TIMEOUTS_IF_HEARD if self.answered else _TIMEOUTS_IF_SILENT):
                self.given_up = "the host keeps timing out"

    def slow_down(self, url: str, refusal: Response, now: float, retry_after_s: float | None) -> bool:
        """Pauses after a refusal, and returns whether the request is worth repeating."""
        kinds = self.throttle.kinds
        is_worth_repeating = self.throttle.slow_down(url, refusal.sent_at, now, retry_after_s)
        self._sort_again_unless(kinds)
        return is_worth_repeating

    def _sort_again_unless(self, kinds: frozenset[str] | None) -> None:
        if self.throttle.kinds != kinds:
            for turn in self._free.take_all():
                self.add(turn)
            self._count_active()

    def _count_active(self) -> None:
        self.active = len(self._under_way)
        if self.throttle.kinds != frozenset():
            self._active_limited = sum(map(self.throttle.limits, self._under_way))

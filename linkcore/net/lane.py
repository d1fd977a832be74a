"""One host's share of the scheduler: its queue, its limits and what it has shown of itself."""

from collections import deque
from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeVar

from linkcore.net.messages import Request, Response
from linkcore.net.pace import Pace

T = TypeVar("T")

_TIMEOUTS_IF_SILENT, _TIMEOUTS_IF_HEARD = 3, 12


class Wait(NamedTuple):
    until: float  # by time.monotonic


class Shared(NamedTuple):
    """The result of `start()`, which runs once however many tasks ask for this key."""

    key: object
    start: "Callable[[], Task[Any]]"


# A task yields what it needs next and is resumed with the answer, always on the scheduler's thread.
Task = Generator[Request | Wait | Shared, Any, T]


class Lane:
    def __init__(self, host: str, limit: int, pace: Pace) -> None:
        self.host, self.limit, self.pace = host, limit, pace
        self.unstarted: deque[Task[None]] = deque()
        self.waiting: deque[tuple[Task[None], Request]] = deque()
        self.active = 0
        self.sleepers = 0  # tasks that will be back after a wait
        self.begun = self.queued = self.answered = False
        self.alarm_at = 0.0
        self.given_up = ""  # why
        self._timeouts = 0

    @property
    def backlog(self) -> int:
        return len(self.unstarted) + len(self.waiting)

    def record(self, request: Request, response: Response) -> None:
        if response.status is not None:
            self.answered, self._timeouts = True, 0
            if response.status != 429:
                self.pace.accepted(response.sent_at)
        elif response.fault == "timeout" and request.method == "GET":  # some servers hang on HEAD alone
            self._timeouts += 1
            if self._timeouts >= (_TIMEOUTS_IF_HEARD if self.answered else _TIMEOUTS_IF_SILENT):
                self.given_up = "the host keeps timing out"

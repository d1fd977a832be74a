"""Threads that do nothing but send. They are daemons, so that a stuck look-up cannot delay the exit."""

import contextlib
import sys
import threading
from queue import Empty, SimpleQueue

from linkcore.net.exchange import Exchange, Job
lazy from linkcore.net.transport import Transport

_OTHER_FILES = 64  # that the generator, the cache and the resolver may hold open
_AMPLE = 2048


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
        """All that are in, waiting so long for the first."""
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
    """By the limit on open files."""
    if sys.platform == "win32":
        return _AMPLE
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return _AMPLE
    return max(limit - _OTHER_FILES, limit // 3)

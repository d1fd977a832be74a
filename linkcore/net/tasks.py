"""What a task can await. The scheduler, not asyncio, resumes it with the answer, on one thread."""

from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from dataclasses import dataclass
from typing import Any

Task = Coroutine[Any, Any, None]


@dataclass(frozen=True, slots=True)
class Wait:
    until: float  # by time.monotonic

    def __await__(self) -> Generator[Wait]:
        yield self


@dataclass(frozen=True, slots=True)
class Shared[T]:
    """The result of `start()`, which runs once however many tasks ask for this key."""

    key: object
    start: Callable[[], Awaitable[T]]

    def __await__(self) -> Generator[Shared[T], T, T]:
        return (yield self)


@dataclass(frozen=True, slots=True)
class Together:
    """Runs the parts side by side, and ends when all have."""

    parts: Sequence[Awaitable[None]]

    def __await__(self) -> Generator[Together]:
        if self.parts:
            yield self


class CallError(Exception):
    """A `Call` ran out of time, or its host had been given up on."""


@dataclass(frozen=True, slots=True)
class Call[T]:
    """The result of a blocking function, which runs on a worker. What it raises, the task gets."""

    function: Callable[[], T]
    url: str = ""  # if it asks this URL's host, it waits its turn there
    timeout_s: float = float("inf")

    def __await__(self) -> Generator[Call[T], T | Exception, T]:
        outcome = yield self
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

"""One run's way onto the web: its cache, its scheduler and its deadline."""

import time
from functools import cached_property
from pathlib import Path
from typing import Self

from linkcore import urls
from linkcore.net.access import Access
from linkcore.net.cache import Cache
from linkcore.settings import Settings
lazy from linkcore.net.fetch import Fetcher
lazy from linkcore.net.scheduler import Scheduler
lazy from linkcore.net.tasks import Shared, Task
lazy from linkcore.verdict.evidence import Answer, Evidence

_OVERTIME_S = 1.0
_MOST_KNOWN_GOOD = 2  # links of one host


class Network:
    """What sends requests is imported on first use: a run that is all cached sends none."""

    def __init__(self, settings: Settings, root: Path) -> None:
        self.settings = settings
        self.cache = Cache(settings, root)
        self.access = Access(settings)
        self.deadline = time.monotonic() + settings.deadline_s
        self.known_good: dict[str, list[str]] = {}  # host: a few of its links that worked on an earlier run
        self.known_gone: set[str] = set()  # URLs that were gone on an earlier run
        # Observations that began while the site was being built, by URL and by whether they read anchors.
        self.asked_early: dict[tuple[str, bool], Shared[Evidence]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "scheduler" in self.__dict__:
            self.scheduler.close()
        self.cache.close()

    @cached_property
    def scheduler(self) -> Scheduler:
        return self._new_scheduler(self.deadline)

    @cached_property
    def fetcher(self) -> Fetcher:
        return Fetcher(self.settings, self.scheduler, self.access)

    @property
    def requests(self) -> int:
        return self.scheduler.requests if "scheduler" in self.__dict__ else 0

    @property
    def interrupted(self) -> bool:
        return "scheduler" in self.__dict__ and self.scheduler.interrupted

    @property
    def site_host(self) -> str:
        return urls.hostname(self.settings.site_url) if self.settings.site_url else ""

    def note_earlier(self, url: str, answer: Answer) -> None:
        """Remembers what a link answered on an earlier run, however long ago."""
        if answer.works and not answer.is_redirected:
            links = self.known_good.setdefault(urls.authority(url), [])
            if len(links) < _MOST_KNOWN_GOOD and url not in links:
                links.append(url)
        elif answer.is_gone:
            self.known_gone.add(url)

    def restart_clock(self) -> None:
        """Lets `deadline_s` count from now."""
        self.deadline = time.monotonic() + self.settings.deadline_s
        if "scheduler" in self.__dict__:
            self.scheduler.deadline = self.deadline

    def run_even_if_late(self, task: Task) -> None:
        """Runs a short task even past the deadline, if the answers cannot be judged without it."""
        scheduler = self._new_scheduler(max(self.deadline, time.monotonic() + _OVERTIME_S))
        scheduler.interrupted = self.interrupted
        scheduler.add("", task)
        scheduler.run()
        scheduler.close()
        self.scheduler.interrupted = scheduler.interrupted

    def _new_scheduler(self, deadline: float) -> Scheduler:
        return Scheduler(self.settings, self.cache, deadline)

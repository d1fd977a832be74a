"""What the stages of one run share: the project, its settings, and resources that open on first use."""

from __future__ import annotations  # or a class's fields would load what is imported lazily

import gc
import time
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple, Self

from linkcore.generators.base import Project
from linkcore.progress import Progress
from linkcore.settings import Settings
from linkcore.site.documents import EarlyDocuments
from linkcore.site.map import SiteMap
from linkcore.source.files import SourceFiles
lazy from linkcore.git.history import Repository
lazy from linkcore.history import History
lazy from linkcore.locate.locator import Locator
lazy from linkcore.net.network import Network


class HeadStart(NamedTuple):
    """The work that was done while the site was being built."""

    sources: SourceFiles | None = None
    documents: EarlyDocuments | None = None
    git: Repository | None = None
    network: Network | None = None  # with the requests that are still under way


class Run:
    """The project, the settings and the resources of one run.

    It holds no outcome: each stage takes values and returns one.
    """

    def __init__(
        self, project: Project, settings: Settings, *, quiet: bool = True, head_start: HeadStart | None = None
    ) -> None:
        self.head_start = head_start or HeadStart()
        self.project, self.settings = project, settings
        self.started = time.time()
        self.site = SiteMap(project, settings, self.head_start.sources)
        self.progress = Progress(quiet=quiet)
        self.exits = ExitStack()
        if self.head_start.network:
            self.network = self.exits.enter_context(self.head_start.network)
        if settings.since:  # a mistake should show before the work, not after it
            self.git.merge_base(settings.since)

    def __enter__(self) -> Self:
        # A run builds large structures with no cycles, which the collector would rescan endlessly.
        self.exits.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(200_000)
        self.exits.enter_context(self.progress)
        return self

    def __exit__(self, *_: object) -> None:
        self.exits.close()

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.site)

    @cached_property
    def network(self) -> Network:
        return self.exits.enter_context(Network(self.settings, self.project.root))

    @cached_property
    def history(self) -> History:
        return self.exits.enter_context(History(self.settings, self.project.root))

    @cached_property
    def git(self) -> Repository:
        download_s = 0 if self.settings.offline else self.settings.deadline_s
        return self.head_start.git or Repository(self.project.root, download_s=download_s)

    @property
    def requests(self) -> int:
        return self.network.requests if "network" in self.__dict__ else 0

    @property
    def interrupted(self) -> bool:
        return "network" in self.__dict__ and self.network.interrupted

    def resource_notes(self) -> list[str]:
        """Returns what went wrong with the cache, the history, git or the sources."""
        notes = self.site.sources.notes()
        if "network" in self.__dict__:
            self.network.cache.flush()
            notes += self.network.cache.notes
        if "history" in self.__dict__:
            notes += self.history.notes
        if "git" in self.__dict__:
            notes += self.git.notes
        return notes

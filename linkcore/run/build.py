"""The check that goes with a generator's build."""

import contextlib
import os
import sys
import time
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from linkcore import log
from linkcore.classes import RANK
from linkcore.errors import LinkguardError
from linkcore.generators.base import Description, Project
from linkcore.report import console
from linkcore.report.rebuilds import Rebuilds
from linkcore.run.companion import Companion
from linkcore.run.discover import settings_for
from linkcore.run.messages import (
    Begin,
    Finish,
    Mode,
    Outcome,
    PageWritten,
    SourcesListed,
)
from linkcore.settings import Settings
lazy from linkcore.context import HeadStart
lazy from linkcore.run.check import finish_build
lazy from linkcore.site.inputs import Inputs
lazy from linkcore.site.record import last_build, record_build

_BUILD_IN_FULL = "build again in full"


class Build:
    """The check of one build.

    It is made as that begins, so that a bad setting stops it before it has taken minutes.
    """

    def __init__(self, description: Description, mode: Mode, rebuilds: Rebuilds) -> None:
        """`rebuilds` is the same for all the builds of one development server."""
        self.mode, self._rebuilds = mode, rebuilds
        log.send_to(log.to_stderr if mode.debug else None)
        settings = self._settings(description)
        self._previous = None
        if mode.incremental and not mode.preview:
            self._previous = last_build(description.project, settings, description.project.site_dir)
        self._companion = None
        if settings.early_start and not mode.preview:
            with contextlib.suppress(OSError):
                self._companion = Companion(description.project.root)
                self._companion.tell(Begin(description.project, settings, mode))

    def sources_listed(self, paths: Iterable[str]) -> None:
        """Takes note of the files, or folders of them, that will become pages unless they are drafts."""
        if self._companion:
            self._companion.tell(SourcesListed(list(paths)))

    def page_written(self, page: PageWritten) -> None:
        if self._companion:
            self._companion.tell(page)

    def abandon(self) -> None:
        if self._companion:
            self._companion.stop()

    def finish(self, description: Description, kept_pages: Collection[str] = ()) -> Outcome:
        """Checks the built site and prints the report on stderr. The caller decides whether the build fails.

        `kept_pages` are those that an incremental build did not write again.
        """
        try:
            outcome = self._check(description, kept_pages)
        finally:
            self.abandon()
        console.write_text(outcome.report, sys.stderr)
        console.write_utf8(outcome.annotations, sys.stdout)
        if outcome.error:
            raise LinkguardError(outcome.error)
        if outcome.interrupted:
            raise KeyboardInterrupt
        return outcome

    def _check(self, description: Description, kept_pages: Collection[str]) -> Outcome:
        """Records the build, and has the companion check it. If that fails, this process does."""
        project, settings = description.project, self._settings(description)
        if self.mode.incremental and not self.mode.preview:
            self._inherit(project, settings, kept_pages)
        order = Finish(project, settings, self.mode, console.has_colour(sys.stderr), dict(os.environ))
        if self._companion and not project.changed_sources:
            self._companion.tell(order)
        if not self.mode.preview:  # while the companion checks
            record_build(description, settings)
            project.require_fresh_build(_BUILD_IN_FULL)
        if self._companion:
            give_up_at = time.monotonic() + settings.deadline_s
            if outcome := self._companion.outcome(settings.deadline_s):
                return outcome
            self._companion.stop()
            left_s = max(give_up_at - time.monotonic(), 0)
            order = order._replace(settings=replace(settings, deadline_s=left_s))
        return finish_build(order, HeadStart(), self._rebuilds)

    def _settings(self, description: Description) -> Settings:
        settings = settings_for(description)
        if self.mode.strict and RANK[settings.fail_on] > RANK["warning"]:
            settings = replace(settings, fail_on="warning")
        if self.mode.preview:
            settings = replace(settings, offline=True, since="", reports=(), published=False)
        return settings

    def _inherit(self, project: Project, settings: Settings, kept_pages: Collection[str]) -> None:
        """Marks what an incremental build has left in place, and that is gone from the sources or older."""
        if self._previous is None:
            if kept_pages:
                raise LinkguardError(f"this build kept pages of one that is not on record; {_BUILD_IN_FULL}")
            return
        previous = self._previous.project
        project.leftovers = frozenset({*previous.page_sources, *previous.leftovers} - {*project.page_sources})
        if not kept_pages:
            return
        kept, name_of = set(kept_pages), Inputs(project, settings).name_of
        sources = previous.page_sources | project.page_sources
        up_to_date = {name_of(source) for page, source in sources.items() if page not in kept}
        project.changed_sources = tuple(name for name in previous.changed_sources if name not in up_to_date)

"""What can be done before the build ends. It only fills stores that the check looks in: nothing is judged."""

import importlib
import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from linkcore import log, urls
from linkcore.context import HeadStart, Run
from linkcore.extract import Document
from linkcore.extract.rules import Usage
from linkcore.files import in_project, is_under, relative
from linkcore.links import Links
from linkcore.run.messages import Begin, Finish, Message, PageWritten, SourcesListed
from linkcore.site.documents import EarlyDocuments
from linkcore.source import is_prose
from linkcore.verdict.lookup import Link
lazy from linkcore.moves.follow import prepare_moves
lazy from linkcore.outbound.early import EarlyAsker

Receive = Callable[[bool], Message | None]  # the next message; it waits for one only if told to

_LONGEST_SLEEP_S = 0.01  # for an answer from the web, during which no message is read
_IMPORTED_AHEAD = (
    *("site.read", "extract.feeds", "verdict.in_browser", "outbound.check", "history", "source.scanning"),
    *("source.templates", "locate.locator", "locate.generated", "locate.diagnose", "masking", "report.text"),
)


def work_until_finish(receive: Receive) -> tuple[Finish, HeadStart]:
    """Works in small steps, so that what is left undone when the build ends does not hold it up."""
    begin = receive(True)
    assert isinstance(begin, Begin)
    log.send_to(log.to_stderr if begin.mode.debug else None)
    work = _EarlyWork(begin)
    while not isinstance(message := receive(work.is_idle), Finish):
        if message is None:
            work.step()
        elif isinstance(message, SourcesListed):
            work.add_sources(message.paths)
        elif isinstance(message, PageWritten):
            work.pages.append(message)
    os.environ.update(message.environment)
    return message, work.hand_over(message)


class _EarlyWork:
    def __init__(self, begin: Begin) -> None:
        self.pages: deque[PageWritten] = deque()
        self._project, self._settings = begin.project, begin.settings
        self._run = Run(begin.project, begin.settings)
        self._documents = EarlyDocuments(outline=bool(begin.settings.published))
        self._chores: deque[Iterator[object]] = deque([self._import_ahead()])  # each yields after each step
        self._sheet_names: set[str] = set()
        self._seen_links: set[tuple[str, Usage]] = set()
        self._asker: EarlyAsker | None = None

    @property
    def is_idle(self) -> bool:
        return not (self.pages or self._chores or (self._asker and self._asker.is_busy))

    def add_sources(self, listed: list[str]) -> None:
        self._chores.append(self._scan_sources(listed))

    def step(self) -> None:
        """Reads a page, or else does a part of a chore, and then sees to the requests."""
        if self.pages:
            self._read_page(self.pages.popleft())
        elif self._chores and next(self._chores[0], None) is None:
            self._chores.popleft()
        if self._asker and self._asker.is_busy:
            self._asker.step(0 if self.pages or self._chores else _LONGEST_SLEEP_S)

    def hand_over(self, order: Finish) -> HeadStart:
        run = self._run
        if order.settings != self._settings:  # another plugin has changed the site's URL, say
            run.exits.close()
            return HeadStart(run.site.sources)
        if self._asker:
            run.network.restart_clock()
        network = run.network if self._asker else None
        return HeadStart(run.site.sources, self._documents, run.git, network)

    def _import_ahead(self) -> Iterator[object]:
        for module in _IMPORTED_AHEAD:
            yield importlib.import_module(f"linkcore.{module}")
        if self._may_ask and not self._settings.state_dir(self._project.root).exists():  # nothing is cached
            yield importlib.import_module("linkcore.outbound.gather")

    def _scan_sources(self, listed: list[str]) -> Iterator[object]:
        """Scans the sources, so that findings can be located without delay."""
        site = self._run.site
        for entry in map(os.path.abspath, listed):
            for path in site.sources.walk(entry) if os.path.isdir(entry) else [entry]:
                if is_prose(path) and (source := site.sources.get(path)):
                    yield source.scan
        # Elsewhere an error is rare, and fails the build, so git's history is not worth reading ahead.
        if self._settings.fail_on == "never" or self._has_baseline:
            prepare_moves(self._run.site, self._run.git)

    @cached_property
    def _has_baseline(self) -> bool:
        return in_project(self._project.root, self._settings.baseline).is_file()

    @property
    def _may_ask(self) -> bool:
        """Whether the order of the links is free. `since` and `max_per_run` choose among all of them."""
        settings = self._settings
        return settings.online and not (settings.since or settings.external_links.max_per_run)

    def _read_page(self, page: PageWritten) -> None:
        document = self._documents.read(page.path)
        if document is None:
            return
        self._read_sheets(page.path, document)
        if page.is_final and self._may_ask and self._is_checked(page):
            if page.edit_link:
                self._project.generator.add_edit_link(self._project, page.edit_link, Path(page.source))
            self._ask_about(document)

    def _is_checked(self, page: PageWritten) -> bool:
        name = relative(page.path, self._project.site_dir or "")
        return self._project.is_checked(name, page.source, self._settings)

    def _read_sheets(self, page_path: str, document: Document) -> None:
        """Reads those that are there by now, and that the page names by a plain path within the site."""
        for link in document.links.get(Usage.ACTIVE, ()):
            if (
                link.endswith(".css")
                and link.isprintable()
                and (name := os.path.basename(link)) not in self._sheet_names
            ):
                self._sheet_names.add(name)
                path = os.path.realpath(os.path.join(os.path.dirname(page_path), link))
                if is_under(path, os.path.realpath(self._project.site_dir or "")) and os.path.isfile(path):
                    self._documents.read(path)

    def _ask_about(self, document: Document) -> None:
        """Asks about the page's absolute links. Whether a font is used shows only in the whole site."""
        links = Links(self._settings, project=self._project)
        for usage, texts in document.links.items():
            for text in texts if usage is not Usage.FONT else ():
                if urls.is_web(text) and (text, usage) not in self._seen_links:
                    self._seen_links.add((text, usage))
                    links.add(Link(text, urls.resolve(text), usage), ())
        if links.outbound:
            self._asker = self._asker or EarlyAsker(self._run, has_baseline=self._has_baseline)
            self._asker.ask(links.outbound)

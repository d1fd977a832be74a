"""One run, from a source of links to a result. What only the web needs is imported only for it."""

import gc
import time
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Self

from linkcore import urls
from linkcore.files import in_project
from linkcore.links import Links
from linkcore.model import UNSETTLED, Finding, Kind, Problem, Project, Result, Verdict
from linkcore.progress import Progress
from linkcore.run.annotate import redacted, with_captures, with_dates
from linkcore.settings import Settings
from linkcore.sources import Sources
from linkcore.state import HISTORY_FILE

if TYPE_CHECKING:
    from linkcore.baseline import Entry
    from linkcore.history import History
    from linkcore.outbound.network import Network
    from linkcore.run.rendering import Rendering


class Session:
    def __init__(self, project: Project, settings: Settings, *, quiet: bool = True) -> None:
        self.project, self.settings = project, settings
        self.sources = Sources(project, settings)
        self.progress = Progress(quiet=quiet)
        self.online = settings.external_links.enabled and not settings.offline
        self.result = Result(
            findings=[], pages=0, checked=0, ok=0, fail_on=settings.fail_on, started=time.time()
        )
        self.verdicts: dict[str, Verdict | None] = {}  # of outbound targets; None is fine
        self.rendering: Rendering | None = None
        self._links = Links(settings)
        self._exits = ExitStack()
        if settings.since:  # a mistake should show before the work, not after it
            self.sources.require_ref(settings.since)

    def __enter__(self) -> Self:
        # A run builds large structures with no cycles, which the collector would rescan endlessly.
        self._exits.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(200_000)
        self._exits.enter_context(self.progress)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()
        result = self.result
        if "network" in self.__dict__:
            result.requests = self.network.scheduler.requests
            result.interrupted = self.network.scheduler.interrupted
            result.notes += self.network.cache.notes
        if "history" in self.__dict__:
            result.notes += self.history.notes
        if self.rendering:
            result.notes += self.rendering.notes
        result.seconds = time.time() - result.started

    @cached_property
    def network(self) -> "Network":
        from linkcore.outbound.network import Network

        return self._exits.enter_context(Network(self.settings, self.project.root))

    @cached_property
    def history(self) -> "History":
        from linkcore.history import History

        return self._exits.enter_context(History(self.settings, self.project.root))

    def start_browser(self, trusted: Collection[str] = ()) -> "Rendering":
        from linkcore.browser import Renderer
        from linkcore.run.rendering import Rendering

        crawler = self.settings.crawler
        has_login = all(origin in self.network.access.logins for origin in trusted)
        renderer = Renderer(
            self.settings, trusted=trusted, cookies=crawler.cookies * has_login, verify_tls=crawler.ssl_verify
        )
        self.rendering = Rendering(self._exits.enter_context(renderer), self.network)
        return self.rendering

    def read_links(self) -> Links:
        """From the built site or, where the project has none, from its sources."""
        if self.project.site_dir:
            from linkcore.site.resolve import read_site

            return read_site(self.project, self.settings, self.progress)
        return Links.of_sources(self.sources.links(), self.settings)

    def check_outbound(self, links: Links, *, confirm: Collection[Kind] = ()) -> None:
        """`confirm` names the classes for which the cache's word is not enough."""
        self._links = links
        if not self.online:
            for target in links.outbound:
                links.skip(target, "offline" if self.settings.offline else "outbound links are not checked")
        elif links.outbound:
            from linkcore.outbound.check import OutboundCheck

            check = OutboundCheck(self.network, self.history, self.progress, confirm)
            check.run(links.outbound)
            for target, reason in check.skipped.items():
                links.skip(target, reason)
            links.notes += check.notes
            self.verdicts = check.verdicts
            self.result.deferred, self.result.cached = check.deferred, check.cached
            if self.rendering:
                self.progress.stage("asking the browser")
                self.rendering.second_opinion(self.verdicts)

    def findings(self) -> list[Finding]:
        """Every problem, traced to its place. The URLs are not yet redacted."""
        links, result = self._links, self.result
        problems = links.problems() + [
            Problem(target, with_dates(verdict, target, self.history), links.outbound[target], outbound=True)
            for target, verdict in self.verdicts.items()
            if verdict
        ]
        problems = [problem for problem in problems if self.settings.severity_of(problem.verdict.kind)]
        result.pages, result.skipped, result.notes = links.pages, dict(links.skipped()), list(links.notes)
        result.checked = links.ok + len({problem.target for problem in links.problems()}) + len(self.verdicts)
        result.ok = result.checked - len({problem.target for problem in problems})
        self.progress.stage("finding the lines")
        return self.sources.locate(problems)

    def conclude(self, findings: list[Finding], *, baseline: bool = True) -> None:
        """Puts the findings in the result, redacted, and excused where they are not new."""
        root, settings, result = self.project.root, self.settings, self.result
        if settings.since:
            findings = self.sources.added_since(settings.since, findings)
        findings = list(map(redacted, with_captures(findings, root, settings.archive.folder)))
        if baseline and settings.baseline and (path := in_project(root, settings.baseline)).is_file():
            from linkcore.baseline import apply_baseline

            findings, result.mended = apply_baseline(path, findings, self.judged, settings.site_url, root)
        result.findings = findings
        # Runs that saw only a part of the links would put false dips in the chart.
        if self.online and not result.deferred:
            counts = Counter(f.severity for f in findings if not (f.fix and f.fix.applied))
            result.trend = self.history.record_run(
                result.checked, counts["error"], counts["warning"], counts["notice"]
            )
        elif (settings.state_dir(root) / HISTORY_FILE).exists():
            result.trend = self.history.trend()

    def judged(self, entry: "Entry") -> bool:
        """Whether this run could have seen the entry's fault, were it still there."""
        if not entry.outbound:
            return self.project.site_dir is not None
        if entry.target in self._unsettled:
            return False
        return self.project.site_dir is not None or entry.target in self.verdicts

    @cached_property
    def _unsettled(self) -> set[str]:
        unknown = Verdict("unverifiable", "")
        verdicts = ((target, self.verdicts.get(target, unknown)) for target in self._links.outbound)
        return {urls.redact(target) for target, v in verdicts if v and v.kind in UNSETTLED}

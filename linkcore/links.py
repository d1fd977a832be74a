"""What a source of pages (a folder, a crawl or plain sources) hands to the rest of a run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from linkcore import urls
from linkcore.generators.base import Project
from linkcore.model import Problem, Use, Verdict
from linkcore.settings import Settings
from linkcore.verdict.internal import InternalJudge, Skip
from linkcore.verdict.lookup import Link, Page, Referral, Site, UnbuiltSite, judge_referral


class Links:
    """The internal links, already judged, and the outbound ones still to check."""

    def __init__(self, settings: Settings, site: Site | None = None, project: Project | None = None) -> None:
        self.settings = settings
        self.site = site or UnbuiltSite(settings.site_url)
        self.pages = 0
        self.ok = 0
        self.unchecked = 0  # internal ones, for which a limit or the time was in the way
        self.notes: list[str] = []
        self.outbound: defaultdict[str, list[Use]] = defaultdict(list)
        self.will_ask = settings.online
        self._judge = InternalJudge(self.site, project or Project(root=Path()), settings.site_url)
        self._working: set[str] = set()
        self._referrals: defaultdict[Referral, list[Use]] = defaultdict(list)  # those with more than a URL
        self._skipped: dict[str, str] = {}  # target: reason
        self._suspected: set[str] = set()
        self._problems: dict[tuple[str, Verdict], Problem] = {}
        self._placed: list[Problem] = []

    @classmethod
    def of_sources(cls, files: Mapping[str, Iterable[str]], settings: Settings) -> Self:
        """Returns the judged links of a project with no build, from each source file's absolute links."""
        links = cls(settings)
        links.pages = len(files)
        for file, found in files.items():
            links.add_absolute(Use(file, link) for link in found)
        return links

    def add(self, link: Link, pages: Sequence[str]) -> None:
        """Judges a link that these pages of the site have."""
        if ruling := self._rule_on(link, pages):
            role = link.usage.role
            self._record(link, ruling, [Use(page, link.text, role) for page in pages])

    def add_absolute(self, uses: Iterable[Use]) -> None:
        """Judges absolute links that stand in files other than the site's pages."""
        for use in uses:
            link = Link(use.url, urls.resolve(use.url))
            if ruling := self._rule_on(link, ()):
                self._record(link, ruling, [use])

    def _rule_on(self, link: Link, pages: Sequence[str]) -> Verdict | Referral | None:
        """Returns the ruling on a link, or None for one that works or is skipped, which is only counted."""
        target = link.target or link.text
        if self.settings.ignores_link(link.text, target):
            self.skip(target, "ignore rules")
            return None
        ruling = self._judge.judge(link, pages)
        if isinstance(ruling, Skip):
            if not target.startswith(urls.NO_TARGET):
                self.skip(target, ruling.reason)
            return None
        if ruling is None and target not in self._working:
            self._working.add(target)
            self.ok += 1
        return ruling

    def _record(self, link: Link, ruling: Verdict | Referral, uses: list[Use]) -> None:
        if isinstance(ruling, Verdict):
            self.add_problem(link.target or link.text, ruling, uses)
        else:
            self._add_referral(ruling, uses)

    def _add_referral(self, referral: Referral, uses: list[Use]) -> None:
        if referral.suspicion and not self.will_ask:
            self.add_problem(referral.url, referral.suspicion, uses)
            self._suspected.add(referral.url)
        elif self.settings.ignores(referral.url):  # a rule of the host's may lead there
            self.skip(referral.url, "ignore rules")
        else:
            self.outbound[referral.url] += uses
            if referral.suspicion or referral.is_unseen:
                self._referrals[referral] += uses

    def add_redirect_page(self, page: Page, link: str) -> None:
        """Judges a page that sends its reader on. `link` is its refresh, as it has it."""
        verdict = self._judge.judge_refresh(page)
        if verdict and page.refresh and not self.settings.ignores_link(link, page.refresh):
            self.add_problem(page.refresh, verdict, [Use(page.name, link)])

    def add_problem(self, target: str, verdict: Verdict, uses: Iterable[Use]) -> None:
        problem = self._problems.setdefault((target, verdict), Problem(target, verdict, []))
        problem.uses.extend(uses)

    def add_placed(self, problem: Problem) -> None:
        """Adds a problem whose place to edit is known already."""
        if not self.settings.ignores(problem.target):
            self._placed.append(problem)

    def skip(self, target: str, reason: str) -> None:
        self._skipped[target] = reason

    def count_as_unchecked(self, reason: str) -> int:
        """Counts the links that were skipped for this reason as unchecked, and returns their number."""
        targets = [target for target, why in self._skipped.items() if why == reason]
        for target in targets:
            del self._skipped[target]
        self.unchecked += len(targets)
        return len(targets)

    @property
    def left_open(self) -> set[str]:
        """The targets that were skipped, or only suspected since their hosts are not asked."""
        return self._skipped.keys() | self._suspected

    def is_skipped(self, target: str) -> bool:
        return target in self._skipped

    def skipped(self) -> Counter[str]:
        return Counter(self._skipped.values())

    def problems(self) -> list[Problem]:
        """Returns the problems that needed no other host."""
        return [*self._problems.values(), *self._placed]

    def outbound_problems(self, verdicts: Mapping[str, Verdict | None]) -> list[Problem]:
        """Returns the problems of the outbound links.

        `verdicts` are those of the outbound targets that were asked for.
        """
        problems = []
        referred: defaultdict[str, set[int]] = defaultdict(set)
        for referral, uses in self._referrals.items():
            referred[referral.url].update(map(id, uses))
            verdict = referral.suspicion
            if referral.url in verdicts:
                verdict = judge_referral(referral, verdicts[referral.url])
            if verdict:
                is_remote = referral.suspicion is None or verdict.code is not referral.suspicion.code
                problems.append(Problem(referral.url, verdict, uses, outbound=is_remote))
        for target, remote in verdicts.items():
            if remote is None:
                continue
            uses = self.outbound[target]
            if target in referred:
                uses = [use for use in uses if id(use) not in referred[target]]
            if uses or target not in referred:
                problems.append(Problem(target, remote, uses, outbound=True))
        return problems

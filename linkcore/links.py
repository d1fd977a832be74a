"""What a source of pages (a folder, a crawl or plain sources) hands to the rest of a run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Self

from linkcore import urls
from linkcore.model import Problem, Use, Verdict
from linkcore.settings import Settings
from linkcore.verdict.spelling import judge_spelling


class Links:
    """The internal links, already judged, and the outbound ones still to check."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.pages = 0
        self.ok = 0
        self.notes: list[str] = []
        self.outbound: defaultdict[str, list[Use]] = defaultdict(list)
        self._skipped: dict[str, str] = {}  # target: reason
        self._problems: dict[tuple[str, Verdict], Problem] = {}

    @classmethod
    def of_sources(cls, files: Mapping[str, Iterable[str]], settings: Settings) -> Self:
        """From each source file's absolute links, where there is no build."""
        links, own = cls(settings), settings.site_url.partition(":")[2]
        links.pages = len(files)
        for file, found in files.items():
            for link in found:
                if links.screen(link, target := urls.resolve(link), [file]) and target:
                    if own and f"{target.partition(':')[2]}/".startswith(own):
                        links.skip(target, "internal, which needs a build")
                    else:
                        links.add_outbound(target, link, [file])
        return links

    def screen(self, link: str, target: str | None, pages: Iterable[str]) -> bool:
        """Deals with a link that is ignored, ill-formed or not on the web. True for any other."""
        if self.is_ignored(link, target):
            return False
        if verdict := judge_spelling(link, target):
            self.add_problem(target or link, verdict, link, pages)
        elif target and urls.is_web(target):
            return True
        elif target and not target.startswith(urls.NO_TARGET):
            self.skip(target, "not a web link")
        return False

    def is_ignored(self, link: str, target: str | None) -> bool:
        if ignored := self.settings.ignores_link(link, target or link):
            self.skip(target or link, "ignore rules")
        return ignored

    def add_outbound(self, target: str, link: str, pages: Iterable[str]) -> None:
        self.outbound[target] += [Use(page, link) for page in pages]

    def add_problem(self, target: str, verdict: Verdict, link: str, pages: Iterable[str]) -> None:
        problem = self._problems.setdefault((target, verdict), Problem(target, verdict, []))
        problem.uses.extend(Use(page, link) for page in pages)

    def skip(self, target: str, reason: str) -> None:
        self._skipped[target] = reason

    def skipped(self) -> Counter[str]:
        return Counter(self._skipped.values())

    def problems(self) -> list[Problem]:
        return list(self._problems.values())

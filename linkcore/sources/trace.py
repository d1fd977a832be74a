"""Traces each use of a bad link to the places that put it on its page."""

from collections import Counter, defaultdict
from typing import NamedTuple

from linkcore.model import Problem, Use
from linkcore.sources.built import BuiltPage, words_around
from linkcore.sources.files import Files
from linkcore.sources.indexes import Indexes
from linkcore.sources.layout import Layout
from linkcore.sources.readings import Match, is_absolute, keys_of_built

_THEME_AFTER = 5  # pages that have a link from none of the sources; it then belongs to a theme
_MOST_RIVALS = 100  # sources that are compared with one summary
_SAME_WORDS = 0.6


class Trace(NamedTuple):
    problem: Problem
    use: Use
    keys: list[str]
    matches: list[Match]  # stays empty if no source has the link
    repeats: list[Match]  # places in other pages' sources, which this page quotes

    @property
    def cause(self) -> tuple[str, str]:
        """`#frag` has another target on each page, but one cause."""
        kind, link = self.problem.verdict.kind, self.use.url.strip()
        return kind, link if link.startswith("#") or kind == "invalid" else self.problem.target


class Tracer:
    def __init__(self, files: Files, layout: Layout) -> None:
        self.layout = layout
        self.indexes = Indexes(files, layout)
        self._built: dict[str, BuiltPage] = {}
        self._page_urls: dict[str, str] = {}

    def built(self, page: str) -> BuiltPage:
        if page not in self._built:
            self._built[page] = BuiltPage(self.layout.project, page)
        return self._built[page]

    def trace(self, problems: list[Problem]) -> list[Trace]:
        project = self.layout.project
        has_sources = project.page_sources or project.shared_sources or project.content_dir
        if project.site_dir and not (has_sources or self.layout.settings.content):
            return [Trace(problem, use, [], [], []) for problem in problems for use in problem.uses]
        traces = [
            Trace(problem, use, self._keys(use), [], []) for problem in problems for use in problem.uses
        ]
        in_use: set[tuple[str, int]] = set()
        explained_by_page = []
        for trace in traces:
            own = self._in_page(trace)
            if strong := _best(own, weak=False):
                trace.matches.extend(strong)
                explained_by_page.append(trace)
                continue
            shared = self.indexes.in_shared(trace.use.page, trace.keys)
            trace.matches.extend(_best(shared, weak=False) or _best(own) or _best(shared))
            in_use.update((match.source.path, match.spot.start) for match in shared if match in trace.matches)
        # A page that has a link of its own still has the theme's.
        for trace in explained_by_page if in_use else ():
            shared = _best(self.indexes.in_shared(trace.use.page, trace.keys))
            trace.matches.extend(match for match in shared if (match.source.path, match.spot.start) in in_use)
        self._find_repeats(traces)
        return traces

    def _keys(self, use: Use) -> list[str]:
        if use.page not in self._page_urls:
            self._page_urls[use.page] = self.layout.page_url(use.page)
        return keys_of_built(use.url, self._page_urls[use.page], self.layout)

    def _in_page(self, trace: Trace) -> list[Match]:
        page = trace.use.page
        stands_alone = len(self.indexes.parts(page)) == 1 and self.layout.project.site_dir is not None
        matches = []
        for match in self.indexes.in_page(page, trace.keys):
            if match.spot.syntax == "bare" and not self.built(page).links_bare(
                match.source.typed(match.spot)
            ):
                continue
            is_unused = match.spot.used_at == -1 and stands_alone
            matches.append(match._replace(weak=True) if is_unused else match)
        return matches

    def _find_repeats(self, traces: list[Trace]) -> None:
        """Listings and feeds repeat the start of articles, and some pages have no known source."""
        pending = [trace for trace in traces if not trace.matches]
        found: defaultdict[str, dict[tuple[str, int], Match]] = defaultdict(dict)
        for trace in traces if pending else ():
            for key in trace.keys[:2]:
                found[key].update(((match.source.path, match.spot.start), match) for match in trace.matches)
        unexplained: Counter[tuple[str, str]] = Counter()
        # Pages with a source go first: a link that they have from nowhere is a theme's.
        for trace in sorted(pending, key=lambda trace: not self.indexes.parts(trace.use.page)):
            if unexplained[trace.cause] >= _THEME_AFTER:
                continue
            has_source = bool(self.indexes.parts(trace.use.page))
            needs_proof = has_source or trace.cause in unexplained
            rivals = next((list(found[key].values()) for key in trace.keys[:2] if found[key]), [])
            if not needs_proof and not (rivals and self.layout.project.page_sources):
                rivals = _best(self.indexes.in_content(trace.keys)) or rivals
            trace.repeats.extend(self._quoted(trace, rivals, needs_proof))
            if has_source and not trace.repeats:
                unexplained[trace.cause] += 1

    def _quoted(self, trace: Trace, rivals: list[Match], needs_proof: bool) -> list[Match]:
        """The rivals whose words the page repeats around the link."""
        if not rivals or (len(rivals) == 1 and not needs_proof and not trace.use.url.startswith("#")):
            return rivals
        page = self.built(trace.use.page)
        spots = page.spots(trace.use.url)[:_MOST_RIVALS]
        shown = [words_around(page.file.text, spot.start, spot.end, 400) for spot in spots]
        quoted = [match for match in rivals[:_MOST_RIVALS] if _is_quoted(match, shown)]
        if quoted or needs_proof:
            return quoted
        # With nothing to choose by, an absolute link is still wrong wherever it is typed.
        if is_absolute(trace.use.url) and not self.layout.project.page_sources:
            return rivals
        return [] if trace.use.url.startswith("#") else rivals[:1]


def _best(matches: list[Match], weak: bool = True) -> list[Match]:
    """One match for each spot: the strong ones, or failing that and if allowed, the weak ones."""
    chosen = [match for match in matches if not match.weak] or (matches if weak else [])
    if len(chosen) < 2:
        return chosen
    return list({(match.source, match.spot.start): match for match in reversed(chosen)}.values())


def _is_quoted(match: Match, shown: list[set[str]]) -> bool:
    text, spot = match.source.text, match.spot
    start, end = (spot.used_at, spot.used_at) if spot.used_at and spot.used_at > 0 else spot[:2]
    before = text[max(start - 60, 0) : start].rpartition("\n\n")[2]
    after = text[end : end + 30].partition("\n\n")[0]
    words = words_around(before + after, len(before), len(before), 60)
    return any(len(words & around) >= _SAME_WORDS * len(words) > 0 for around in shown)

"""Findings for links that are typed in no source, because a template, macro or plugin makes them."""

from collections import defaultdict
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from linkcore import log
from linkcore.files import relative
from linkcore.locate.clues import SHORTEST_CLUE, Clue, LinkPattern, SourceClues, patterns_in
from linkcore.locate.findings import MANY_PAGES, ProblemUse, by_cause, in_built_files, on_first_page
from linkcore.locate.trace import Tracer
from linkcore.model import Finding, Place
from linkcore.source import format_of, is_prose
from linkcore.source.files import SourceFile

_UNKNOWN_MAKER = "a template, macro or plugin puts it on this page"


class _Spread:
    """The pages that have one generated link."""

    def __init__(self) -> None:
        self.by_source: defaultdict[SourceClues, list[ProblemUse]] = defaultdict(list)
        self.without_source: list[ProblemUse] = []

    @property
    def is_wide(self) -> bool:
        return len(self.by_source) >= MANY_PAGES or bool(self.without_source)

    @property
    def uses(self) -> list[ProblemUse]:
        return [*chain.from_iterable(self.by_source.values()), *self.without_source]


class GeneratedLinks:
    def __init__(self, tracer: Tracer) -> None:
        self._index = tracer.index
        self._built = tracer.built
        self._site = tracer.site
        self._clues: dict[SourceFile, SourceClues] = {}

    def findings(self, uses: list[ProblemUse]) -> list[Finding]:
        findings: list[Finding] = []
        for group in by_cause(uses):
            spread = self._spread_of(group)
            findings += self._take_those_with_clues(spread)
            if spread.by_source or spread.without_source:
                findings += self._without_clue(spread)
        return findings

    def _spread_of(self, group: list[ProblemUse]) -> _Spread:
        spread = _Spread()
        for bad in group:
            source = self._index.own_source(bad.use.page)
            if source is None:
                spread.without_source.append(bad)
                continue
            spread.by_source[self._clues.setdefault(source, SourceClues(source))].append(bad)
        return spread

    def _take_those_with_clues(self, spread: _Spread) -> list[Finding]:
        findings = []
        is_wide = spread.is_wide
        for clues, uses in list(spread.by_source.items()):
            link, name = uses[0].use.url, clues.source.name
            mention = None if is_wide else clues.whole_text(link)  # a page may quote the theme's link
            if heading := clues.heading(link):
                findings.append(replace(self._at(name, heading, uses), fix=None))
            elif clue := mention or clues.macro_with_part(link, strict=is_wide):
                findings.append(self._at(name, clue, uses))
            else:
                continue
            del spread.by_source[clues]
        return findings

    def _without_clue(self, spread: _Spread) -> list[Finding]:
        """Places a link that no line hints at: at a URL pattern, the theme, a macro or a built file."""
        uses = spread.uses
        link = uses[0].use.url
        for pattern in self._patterns:
            if pattern.fits(link):
                return [self._at(pattern.source.name, Clue(pattern.line, "it is built from this one"), uses)]
        if self._is_the_themes(spread) and self._theme_place:
            clue = Clue(self._theme_place.line, "the installed theme or a plugin puts it on the pages")
            return [self._at(self._theme_place.file, clue, uses)]
        if not spread.by_source:
            return in_built_files(uses, self._built, self._site)
        if spread.is_wide:
            first = next(iter(spread.by_source))
            return [self._at(first.source.name, Clue(first.listing_line(link), _UNKNOWN_MAKER), uses)]
        findings = []
        for clues, own_uses in spread.by_source.items():
            line = clues.listing_line(link) or clues.likeliest_macro_line(link)
            findings.append(self._at(clues.source.name, Clue(line, _UNKNOWN_MAKER), own_uses))
        return findings

    def _is_the_themes(self, spread: _Spread) -> bool:
        """Whether a link is on listings alone, or on the pages of most sources."""
        project, sources = self._site.project, spread.by_source
        if not sources:
            return any(project.is_listing(bad.use.page) for bad in spread.without_source)
        if len(sources) == 1 and project.generator.repeats_summaries:
            return False
        if not spread.without_source and all(clues.macro_lines for clues in sources):
            return False
        return spread.is_wide and 2 * len(sources) >= self._page_count

    def _at(self, file: str, clue: Clue, uses: list[ProblemUse]) -> Finding:
        finding = on_first_page(uses, self._built, self._site)
        built_at = f"{finding.file}:{finding.line}" if finding.line else finding.file
        log.debug("%s at %s is typed in no source; see %s:%s: %s", finding.url, built_at, file, *clue)
        reason = f"{finding.reason} (the link is generated: {clue.why})"
        return replace(finding, file=file, line=clue.line, reason=reason, built_at=built_at)

    @cached_property
    def _patterns(self) -> list[LinkPattern]:
        patterns = patterns_in(self._index.shared_sources)
        return [pattern for pattern in patterns if pattern.weight >= SHORTEST_CLUE]

    @cached_property
    def _page_count(self) -> int:
        return sum(is_prose(path) or format_of(path) == "notebook" for path in self._site.sources.content)

    @cached_property
    def _theme_place(self) -> Place | None:
        project = self._site.project
        if project.config_file is None:
            return None
        place = project.generator.place_of_setting(project, project.generator.theme_setting)
        return place or Place(relative(str(project.config_file), project.root), None, "")

"""Traces each use of a bad link to the typed links that put it on its page."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice

from linkcore.extract.rules import IGNORE_FROM, IGNORE_NEXT
from linkcore.locate.built import BuiltPages
from linkcore.locate.docstrings import Docstrings
from linkcore.locate.findings import MANY_PAGES, cause_of
from linkcore.locate.index import SourceIndex
from linkcore.locate.readings import BuiltLink, Key, read_built_link
from linkcore.locate.typed import Position, SourceLink, best, is_absolute, strong
from linkcore.locate.values import Candidates, SettingValues, StatedUrls
from linkcore.model import Problem, Role, Use
from linkcore.site.map import SiteMap
from linkcore.source.occurrences import UNUSED

_MOST_RIVALS = 100  # sources that are compared with one summary


@dataclass(eq=False, slots=True)
class Trace:
    problem: Problem
    use: Use
    built: BuiltLink
    other_roles: set[Role]  # in which its page has the same link
    links: list[SourceLink] = field(default_factory=list)  # in the sources of its page
    repeats: list[SourceLink] = field(default_factory=list)  # in those of pages that its page quotes


class Tracer:
    """The sources are asked in this order, and the first answer counts:

    1. the page's own source, with its includes and the docstrings that it shows;
    2. the config, the project's templates and its data files;
    3. weaker readings of both;
    4. metadata that gives a page a URL which it does not have;
    5. values that may or may not become links;
    6. links that a comment marks to be left alone.
    """

    def __init__(self, site: SiteMap) -> None:
        self.site = site
        self.index = SourceIndex(site)
        self.built = BuiltPages(site)
        self.values = SettingValues(self.index)
        self._docstrings = Docstrings(self.index, self.built)
        self._stated_urls = StatedUrls(site)
        self._page_urls: dict[str, str] = {}

    def trace(self, problems: list[Problem]) -> list[Trace]:
        """Returns a trace for each use, with the typed links that explain it, if any do."""
        traces = self._start(problems)
        in_use: set[Position] = set()  # what is known to put a link on pages that do not type it
        typed_on_page: list[Trace] = []
        ties: dict[Trace, list[SourceLink]] = {}
        for trace in traces:
            own = self._in_page(trace)
            if strong(own.sure):
                self._explain_by_page(trace, own)
                typed_on_page.append(trace)
                continue
            shared = self._in_shared(trace)
            values = best(own.possible + shared.possible)
            if links := self._known_beyond_page(trace, own, shared):
                trace.links = links
            elif len(values) > 1:
                ties[trace] = values
            else:
                trace.links = values or self._left_alone(trace, own.ignored + shared.ignored)
            in_use.update(link.position for link in trace.links)
        for trace, rivals in ties.items():  # another page may have shown which of them makes the link
            trace.links = [link for link in rivals if link.position in in_use] or self.values.choose(rivals)
        for trace in typed_on_page:
            self._add_shared(trace, in_use)
        return traces

    def _start(self, problems: list[Problem]) -> list[Trace]:
        roles: defaultdict[tuple[str, str], set[Role]] = defaultdict(set)
        for problem in problems:
            for use in problem.uses:
                roles[use.page, use.url].add(use.role)
        traces = []
        for problem in problems:
            leads_to_page = problem.verdict.kind not in ("missing", "invalid")
            for use in problem.uses:
                if use.page not in self._page_urls:
                    self._page_urls[use.page] = self.site.url_of(use.page)
                built = read_built_link(use.url, self._page_urls[use.page], leads_to_page, self.site)
                traces.append(Trace(problem, use, built, roles[use.page, use.url] - {use.role}))
        return traces

    def _in_page(self, trace: Trace) -> Candidates:
        page, is_built = trace.use.page, self.site.project.site_dir is not None
        links = self.index.in_page(page, trace.built)
        if is_built and len(self.index.parts(page)) == 1:  # else another file may use a definition
            links = [link._replace(weak=link.weak or link.occurrence.used_at == UNUSED) for link in links]
        links += self._docstrings.in_page(page, trace.built)
        links = self._without_other_spellings(links, trace.use)
        found = self.values.sort_out([link for link in links if self.can_explain(link, trace)])
        if trace.use.role != "metadata":  # a value that feeds `og:image` is not what the text's picture is
            shown = [link for link in found.sure if link.occurrence.role != "metadata"]
            found = found._replace(sure=shown or found.sure)
        if self.site.project.site_dir is None and not self.built[page].exists:  # no page to tell by
            return Candidates(found.sure + found.possible, [], found.ignored)
        return found

    def _without_other_spellings(self, links: list[SourceLink], use: Use) -> list[SourceLink]:
        """Drops the typed links that reach the page in another spelling.

        Two spellings of one target that both reach the page as typed may get different verdicts.
        """
        others = {link.occurrence.link for link in links} - {use.url}
        if not others or all(link.occurrence.link in others for link in links):
            return links
        built = self.built[use.page]
        as_typed = {other for other in others if built.occurrences(other)}
        return [link for link in links if link.occurrence.link not in as_typed]

    def _in_shared(self, trace: Trace) -> Candidates:
        links = self.index.in_shared(trace.use.page, trace.built)
        return self.values.sort_out([link for link in links if _fits_role(link, trace)])

    def _explain_by_page(self, trace: Trace, own: Candidates) -> None:
        """Traces a link to its page's own source.

        The page's metadata counts too, if the page has a copy that nothing else can have made.
        """
        trace.links = strong(own.sure)
        if not own.possible:
            return
        shared = self._in_shared(trace)
        if not (shared.sure or shared.possible) and self.has_other_copies(trace):
            trace.links += self.values.choose(own.possible)

    def _known_beyond_page(self, trace: Trace, own: Candidates, shared: Candidates) -> list[SourceLink]:
        if links := strong(shared.sure) or best(own.sure) or best(shared.sure):
            return links
        if trace.problem.verdict.kind == "missing":
            return self._stated_urls.behind(trace.built)
        return []

    def _left_alone(self, trace: Trace, ignored: list[SourceLink]) -> list[SourceLink]:
        """Returns the ignored typed links that can explain a link.

        Minifiers drop comments, and a page never has those around a definition.
        """
        if not ignored:
            return []
        text = self.built[trace.use.page].file.text
        if IGNORE_NEXT in text or IGNORE_FROM in text:  # they were obeyed, so this is another copy
            ignored = [link for link in ignored if link.occurrence.used_at is not None]
        return best(ignored)

    def _add_shared(self, trace: Trace, in_use: set[Position]) -> None:
        """Adds the theme's or the config's copy to a link that its page types too."""
        if in_use:
            shared = self._in_shared(trace)
            trace.links += (link for link in best(shared.sure + shared.possible) if link.position in in_use)

    def can_explain(self, link: SourceLink, trace: Trace) -> bool:
        if not _fits_role(link, trace):
            return False
        if link.occurrence.syntax != "bare":
            return True
        return self.built[trace.use.page].links_bare(link.source.typed(link.occurrence))

    def has_other_copies(self, trace: Trace) -> bool:
        """Whether the built page has the link more often than its sources can have put it there."""
        source = self.index.own_source(trace.use.page)
        if not trace.links or source is None or "{%" in source.text:  # a macro may loop
            return False
        for link in trace.links:
            is_shown_once = link.occurrence.used_at is None and not link.occurrence.keys
            if link.source is not source or not is_shown_once:
                return False
        roles = {link.occurrence.role for link in trace.links}
        copies = self.built[trace.use.page].occurrences(trace.use.url)
        return sum(copy.role in roles for copy in copies) > len(trace.links)


def _fits_role(link: SourceLink, trace: Trace) -> bool:
    """Whether a typed link can have got this role.

    Themes make links of images, and the like; but a script is never typed as a link.
    """
    role = link.occurrence.role
    if role is None or role == trace.use.role:
        return True
    return role not in trace.other_roles and trace.use.role != "active"


class RepeatFinder:
    """Fills in `repeats` for the traces that their own pages' sources do not explain."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._is_mapped = tracer.site.project.has_source_map
        self._placed: defaultdict[Key, dict[Position, SourceLink]] = defaultdict(dict)

    def find(self, traces: list[Trace]) -> None:
        pending = defaultdict(list)
        for trace in traces:
            if not trace.links:
                pending[cause_of(trace.problem, trace.use)].append(trace)
        if not pending:
            return
        for trace in traces:
            for key in trace.built.own_keys:
                self._placed[key].update((link.position, link) for link in trace.links)
        for group in pending.values():
            self._find_for_one_cause(group)

    def _find_for_one_cause(self, traces: list[Trace]) -> None:
        """Sets `repeats` on each trace whose page quotes a link that is typed for another."""
        parts = self._tracer.index.parts
        with_source = [trace for trace in traces if parts(trace.use.page)]
        others = [trace for trace in traces if not parts(trace.use.page)]
        may_search = not with_source or (not self._is_mapped and len(with_source) < MANY_PAGES)
        unexplained = 0
        # Pages with a source go first: a link that they have from nowhere is a theme's.
        for trace in with_source + others:
            rivals = self._rivals(trace, may_search)
            if len(rivals) > _MOST_RIVALS:
                may_search = False
                self._placed[trace.built.keys[0]] = {link.position: link for link in rivals}
                if is_absolute(trace.use.url) and not with_source:
                    trace.repeats = rivals
                    continue
            has_source = bool(parts(trace.use.page))
            trace.repeats = self._quoted(trace, rivals[:_MOST_RIVALS], has_source or unexplained > 0)
            if has_source and not trace.repeats:
                unexplained += 1
            if unexplained == MANY_PAGES:
                return

    def _rivals(self, trace: Trace, may_search: bool) -> list[SourceLink]:
        """Returns the typed links that the page may be repeating."""
        known = next((self._placed[key] for key in trace.built.own_keys if self._placed[key]), {})
        rivals = list(islice(known.values(), _MOST_RIVALS))
        if not may_search or (rivals and self._is_mapped):
            return rivals
        found = self._tracer.values.sort_out(self._tracer.index.in_content(trace.built))
        links = best(found.sure) or best(found.possible) or best(found.ignored)
        return [link for link in links if self._tracer.can_explain(link, trace)] or rivals

    def _quoted(self, trace: Trace, rivals: list[SourceLink], needs_proof: bool) -> list[SourceLink]:
        """Returns the rivals whose words the page repeats around the link."""
        if trace.use.url.startswith("#"):
            needs_proof = True
        elif trace.problem.verdict.kind == "anchor":
            needs_proof = False  # a theme does not link into one page's sections
        if not rivals or (len(rivals) == 1 and not needs_proof):
            return rivals
        quoted = self._tracer.built[trace.use.page].quoted(trace.use.url, rivals)
        if quoted or needs_proof:
            return quoted
        # With nothing to choose by, an absolute link is still wrong wherever it is typed.
        return rivals if is_absolute(trace.use.url) and not self._is_mapped else rivals[:1]

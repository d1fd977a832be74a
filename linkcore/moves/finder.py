"""Where a page or a section went: by git's history, or by the text that the published site has."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from linkcore import log, urls
from linkcore.extract.html import extract, parse_or_empty
from linkcore.moves.likeness import MatchEvidence, Prose, compare, share, telling_name
from linkcore.moves.pages import Pages
from linkcore.moves.renames import Rename
from linkcore.moves.sections import OldSection, Outline
from linkcore.moves.source_history import SourceHistory
from linkcore.source.files import SourceFile
from linkcore.verdict.lookup import MAX_REFRESHES

_THEME_SAMPLES = 3  # pages from which the theme's own words are learned

OldPage = Callable[[str], bytes | None]


class Destination(NamedTuple):
    page: str
    evidence: MatchEvidence
    anchor: str = ""
    title: str = ""  # of the section
    renamed: Rename | None = None  # the source's move, if that is how the page was found

    @property
    def verb(self) -> str:
        return "is now" if self.evidence.is_proof else "may now be"


class MoveFinder:
    def __init__(self, pages: Pages, history: SourceHistory, old_page: OldPage) -> None:
        self._pages, self._history = pages, history
        self._site = pages.site
        self.old_page = cache(old_page)
        self._old_outline = cache(lambda page: Outline.of_page(self.old_page(page)))
        self._old_anchors = cache(
            lambda page: set(extract(parse_or_empty(self.old_page(page) or b"")).anchors)
        )
        self.of_page = cache(self._of_page)
        self.of_section = cache(self._of_section)

    def _of_page(self, page: str) -> Destination | None:
        """Returns where a page or a download that the build no longer has went."""
        found = _first_proved(self._leads_to_page(page))
        log.debug("%s went to %s", page, found)
        return found

    def _of_section(
        self, anchor: str, page: str | None, old_page: str | None, file: str | None
    ) -> Destination | None:
        """Returns where the section with this anchor went.

        `page` is what the anchor's page is now, `old_page` what it was, and `file` its deleted source.
        """
        found = _first_proved(self._leads_to_section(anchor, page, old_page, file))
        log.debug("#%s of %s went to %s", anchor, page or file or old_page, found)
        return found

    def by_source(self, path: str) -> Destination | None:
        """Returns the page that a path's former source has become, by git alone."""
        file = self._history.former_source(path)
        if file is None:
            return None
        rename = self._history.successor(file)
        if not (rename or os.path.isfile(file)):
            return None
        page = self._site.page_of(rename.new if rename else file)
        if page is None:
            return None
        if rename:
            return Destination(page, rename.evidence, renamed=rename)
        return Destination(
            page, MatchEvidence.NAME if self._history.is_rewritten(file) else MatchEvidence.OWN_TEXT
        )

    def behind_redirects(self, page: str) -> str:
        """Returns the built page on which a reader of a published one now lands."""
        if page in self._site.files.names:
            return self._site.landing_page(page) or page
        found = self.of_page(page)  # the host redirects it
        return found.page if found else page

    def _leads_to_page(self, page: str) -> Iterator[Destination | None]:
        if redirect := self._after_old_redirect(page):
            yield redirect
            return
        yield self.by_source(page)
        if page.endswith(".html"):
            yield self._by_text(page)

    def _after_old_redirect(self, page: str) -> Destination | None:
        """Returns where a published redirect page led, and where that has gone since."""
        start, fragment = page, ""
        for _ in range(MAX_REFRESHES):
            html = self.old_page(page) if page.endswith(".html") else None
            refresh = extract(parse_or_empty(html)).refresh if html else None
            url = urls.resolve(refresh, self._site.url_of(page)) if refresh else None
            path = self._site.path_of(url) if url else None
            if url is None or path is None:
                found = self.of_page(page) if page != start and not refresh else None
                return found._replace(anchor=fragment) if found else None
            fragment = urls.decode(url.partition("#")[2]) or fragment
            if built := self._site.file_at(url):
                return Destination(built, MatchEvidence.IDENTICAL, fragment)
            page = urls.file_for(path)
        return None

    def _by_text(self, page: str) -> Destination | None:
        """Returns the built page that has most of a published page's own text."""
        outline = self._old_outline(page)
        if not outline.sections:
            return None
        old = _as_prose(page, outline)
        likely = self._pages.likely_to_have(" ".join(f"{s.title} {s.text}" for s in outline.sections))
        others = list(dict.fromkeys([*likely, *self._pages.all[:_THEME_SAMPLES]]))
        prose = {other: _as_prose(other, self._pages.outline(other)) for other in others}
        best = max(likely, key=lambda other: share(old.phrases, prose[other].phrases), default=None)
        if best is None:
            return None
        boilerplate = {phrase for other in others if other != best for phrase in prose[other].phrases}
        # The theme may have said other things then, such as the titles of the latest posts.
        for other in [other for other in self._pages.all[:_THEME_SAMPLES] if other != best]:
            boilerplate |= _as_prose(other, self._old_outline(other)).phrases
        evidence = compare(old, prose[best], boilerplate)
        if evidence and evidence.is_proof and self.old_page(best) is not None:
            evidence = MatchEvidence.MERGED  # that page was published beside the old one
        return Destination(best, evidence) if evidence else None

    def _leads_to_section(
        self, anchor: str, page: str | None, old_page: str | None, file: str | None
    ) -> Iterator[Destination | None]:
        if page is None and file:
            yield self._by_history(anchor, file, None, None)
        for source, _, _ in self._pages.prose_parts(page) if page else []:
            yield self._by_history(anchor, source.path, page, source)
        if old_page and anchor in self._old_anchors(old_page):
            outline = self._old_outline(old_page)
            for index in outline.by_anchor.get(anchor, [])[:1]:
                yield from self._leads_from(OldSection(outline, index), page, None, None)

    def _by_history(
        self, anchor: str, file: str, page: str | None, now: SourceFile | None
    ) -> Destination | None:
        if now and now.headings.position_of(anchor) is not None:
            return None  # the heading is still there, so the link is merely misspelled
        for version in self._history.versions_that_lost_lines(file):
            if (index := version.headings.position_of(anchor)) is not None:
                old = OldSection(self._pages.outline_of_source(version), index)
                return _first_proved(self._leads_from(old, page, now, version))
        return None

    def _leads_from(
        self, old: OldSection, page: str | None, now: SourceFile | None, version: SourceFile | None
    ) -> Iterator[Destination | None]:
        """Yields where a section may now be: on its own page, and then on others.

        `version` is the source that had the section, or None if the published page had it. On its own page, a
        source is compared with a source: macros and includes then read alike.
        """
        pages = self._pages
        if page:
            outline = pages.outline_of_source(now) if now else pages.outline(page)
            if here := old.on_its_page(page, outline):
                built = pages.outline(page)
                position = outline.counterpart(here.position, built) if now else here.position
                if position is not None and (section := built.sections[position]).anchor:
                    yield Destination(page, here.evidence, section.anchor, section.title)
        likely = [other for other in pages.quoting(old.section.text) if other != page]
        if there := old.on_other_pages({other: pages.outline(other) for other in likely}):
            section = pages.outline(there.page).sections[there.position]
            is_copy = there.evidence.is_proof and self._may_have_had(there.page, old, version)
            yield Destination(
                there.page, MatchEvidence.COPY if is_copy else there.evidence, section.anchor, section.title
            )

    def _may_have_had(self, page: str, old: OldSection, version: SourceFile | None) -> bool:
        """Whether a page may have had the section, at that version of another or on the published site."""
        if version is None:
            return old.is_among(self._old_outline(page).by_phrase.keys())
        texts = [
            self._history.phrases_beside(version, part.source.path) for part in self._pages.prose_parts(page)
        ]
        return any(phrases is None or old.is_among(phrases) for phrases in texts)


def _first_proved(leads: Iterable[Destination | None]) -> Destination | None:
    """Returns the first lead that is proved, or else the likeliest guess.

    The later leads cost more, and are followed only when needed.
    """
    guesses = []
    for lead in filter(None, leads):
        if lead.evidence.is_proof:
            return lead
        guesses.append(lead)
    return min(
        guesses, key=lambda guess: guess.evidence in (MatchEvidence.PLACE, MatchEvidence.NAME), default=None
    )


def _as_prose(page: str, outline: Outline) -> Prose:
    """Returns a page's text, ready to be compared.

    The title is the heading over the first text; one before it is the site's.
    """
    sections = outline.sections
    if not sections:
        return Prose("", "", "")
    first = next((n for n, section in enumerate(sections) if section.level and section.text.strip()), 0)
    titles = [section.title for section in sections[: first + 1] if section.level == 1]
    title = titles[-1] if titles else sections[first].title
    body = "\n\n".join(section.text for section in sections)
    return Prose(telling_name(urls.address_of(page).rstrip("/")), title, body)

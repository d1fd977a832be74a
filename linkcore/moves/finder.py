"""Where a page or a section went: by git's history, or by the text that the published site has."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from linkcore import log, urls
from linkcore.extract.html import extract
from linkcore.moves.likeness import Grounds, Prose, compare, share, telling_name
from linkcore.moves.outline import (
    Outline,
    counterpart,
    index_of_anchor,
    outline_of_html,
    outline_of_source,
    rough_outline_of_source,
    tree_of,
)
from linkcore.moves.pages import Pages
from linkcore.moves.past import Past
from linkcore.moves.renames import Rename
from linkcore.moves.sections import OldSection
from linkcore.source.files import SourceFile
from linkcore.verdict.anchors import MAX_REFRESHES

_THEME_SAMPLES = 3  # pages from which the theme's own words are learned

OldPage = Callable[[str], bytes | None]


class Destination(NamedTuple):
    page: str
    evidence: Grounds
    anchor: str = ""
    title: str = ""  # of the section
    renamed: Rename | None = None  # the source's move, if that is how the page was found

    @property
    def verb(self) -> str:
        return "is now" if self.evidence.is_proof else "may now be"


class Whereabouts:
    def __init__(self, pages: Pages, past: Past, old_page: OldPage) -> None:
        self._pages, self._past = pages, past
        self.old_page = cache(old_page)
        self._old_outline = cache(self._read_old_outline)
        self._outline_of = cache(outline_of_source)
        self._rough_outline_of = cache(rough_outline_of_source)
        self.of_page = cache(self._of_page)
        self.of_section = cache(self._of_section)

    def _of_page(self, page: str) -> Destination | None:
        """For a page or a download that the build no longer has."""
        found = _first_proved(self._leads_to_page(page))
        log.debug("%s went to %s", page, found)
        return found

    def _of_section(
        self, anchor: str, page: str | None, old_page: str | None, file: str | None
    ) -> Destination | None:
        """`page` is what the anchor's page is now, `old_page` what it was, and `file` its deleted source."""
        found = _first_proved(self._leads_to_section(anchor, page, old_page, file))
        log.debug("#%s of %s went to %s", anchor, page or file or old_page, found)
        return found

    def by_source(self, path: str) -> Destination | None:
        """By git alone: what has become of the source that a path of the site was made from."""
        file = self._past.deleted_source(path)
        project = self._pages.layout.project
        is_listing = any(map(project.is_listing, self._pages.spellings(path)))
        if file is None and project.generator.names_pages_by_slug and not is_listing:
            file = self._past.source_of_slug(path)
        if file is None:
            return None
        rename = self._past.successor(file)
        if not (rename or os.path.isfile(file)):
            return None
        page = self._pages.page_of(rename.new if rename else file)
        if page is None:
            return None
        if rename:
            return Destination(page, rename.evidence, renamed=rename)
        return Destination(page, Grounds.NAME if self._past.is_rewritten(file) else Grounds.OWN_TEXT)

    def behind_redirects(self, page: str) -> str:
        """The built page on which a reader of a published one now lands."""
        if not self._pages.is_built(page):  # the host redirects it
            found = self.of_page(page)
            return found.page if found else page
        for _ in range(MAX_REFRESHES):
            refresh = self._pages.document(page).refresh
            url = urls.resolve(refresh, self._pages.layout.page_url(page)) if refresh else None
            if url is None or (further := self._pages.page_at(url)) is None:
                break
            page = further
        return page

    def _leads_to_page(self, page: str) -> Iterator[Destination | None]:
        if redirect := self._after_old_redirect(page):
            yield redirect
            return
        yield self.by_source(page)
        if page.endswith(".html"):
            yield self._by_text(page)

    def _after_old_redirect(self, page: str) -> Destination | None:
        """Where a published redirect page led, and where that has gone since."""
        start, fragment = page, ""
        for _ in range(MAX_REFRESHES):
            html = self.old_page(page) if page.endswith(".html") else None
            refresh = extract(tree_of(html)).refresh if html else None
            url = urls.resolve(refresh, self._pages.layout.page_url(page)) if refresh else None
            path = self._pages.layout.built_path(url) if url else None
            if url is None or path is None:
                found = self.of_page(page) if page != start and not refresh else None
                return found._replace(anchor=fragment) if found else None
            fragment = urls.decode(url.partition("#")[2]) or fragment
            if built := self._pages.page_at(url):
                return Destination(built, Grounds.IDENTICAL, fragment)
            page = f"{path}index.html" if path.endswith("/") or not path else path
        return None

    def _by_text(self, page: str) -> Destination | None:
        outline = self._old_outline(page)
        if not outline:
            return None
        old = _as_prose(page, outline)
        likely = self._pages.likely_to_have(" ".join(f"{s.title} {s.text}" for s in outline))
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
            evidence = Grounds.MERGED  # that page was published beside the old one
        return Destination(best, evidence) if evidence else None

    def _leads_to_section(
        self, anchor: str, page: str | None, old_page: str | None, file: str | None
    ) -> Iterator[Destination | None]:
        if page is None and file:
            yield self._by_history(anchor, file, None, None)
        for source in self._pages.sources(page) if page else []:
            yield self._by_history(anchor, source.path, page, source)
        published = self.old_page(old_page) if old_page else None
        if not (old_page and published and anchor in extract(tree_of(published)).anchors):
            return
        outline = self._old_outline(old_page)
        for index, section in enumerate(outline):
            if section.has(anchor):
                yield from self._leads_from(OldSection(outline, index), page, None, None)
                return

    def _by_history(
        self, anchor: str, file: str, page: str | None, now: SourceFile | None
    ) -> Destination | None:
        if now and self._index_in(now, anchor) is not None:
            return None  # the heading is still there, so the link is merely misspelled
        for version in self._past.versions(file):
            if (index := self._index_in(version, anchor)) is not None:
                old = OldSection(self._outline_of(version), index)
                return _first_proved(self._leads_from(old, page, now, version))
        return None

    def _index_in(self, source: SourceFile, anchor: str) -> int | None:
        if index_of_anchor(self._rough_outline_of(source), anchor) is None:
            return None
        return index_of_anchor(self._outline_of(source), anchor)

    def _leads_from(
        self, old: OldSection, page: str | None, now: SourceFile | None, version: SourceFile | None
    ) -> Iterator[Destination | None]:
        """`version` is the source that had the section, or None if the published page had it.

        On its own page, a source is compared with a source: macros and includes then read alike.
        """
        pages = self._pages
        if page:
            outline = self._outline_of(now) if now else pages.outline(page)
            if here := old.on_its_page(page, outline):
                built = pages.outline(page)
                section = counterpart(outline, here.position, built) if now else built[here.position]
                if section and section.anchor:
                    yield Destination(page, here.evidence, section.anchor, section.title)
        likely = [other for other in pages.quoting(old.section.text) if other != page]
        if there := old.on_other_pages({other: pages.outline(other) for other in likely}):
            section = pages.outline(there.page)[there.position]
            is_copy = there.evidence.is_proof and self._may_have_had(there.page, old, version)
            yield Destination(
                there.page, Grounds.COPY if is_copy else there.evidence, section.anchor, section.title
            )

    def _may_have_had(self, page: str, old: OldSection, version: SourceFile | None) -> bool:
        """Whether a page may have had the section, at that version of another or on the published site."""
        if version is None:
            return old.is_in(" ".join(section.text for section in self._old_outline(page)))
        texts = [self._past.text_beside(version, part.path) for part in self._pages.sources(page)]
        return None in texts or old.is_in(" ".join(filter(None, texts)))

    def _read_old_outline(self, page: str) -> Outline:
        html = self.old_page(page)
        return outline_of_html(html) if html else []


def _first_proved(leads: Iterable[Destination | None]) -> Destination | None:
    """Else the likeliest guess. The later leads cost more, and are followed only when needed."""
    guesses = []
    for lead in filter(None, leads):
        if lead.evidence.is_proof:
            return lead
        guesses.append(lead)
    return min(guesses, key=lambda guess: guess.evidence in (Grounds.PLACE, Grounds.NAME), default=None)


def _as_prose(page: str, outline: Outline) -> Prose:
    """The title is the heading over the first text; one before it is the site's."""
    if not outline:
        return Prose("", "", "")
    first = next((n for n, section in enumerate(outline) if section.level and section.text.strip()), 0)
    titles = [section.title for section in outline[: first + 1] if section.level == 1]
    title = titles[-1] if titles else outline[first].title
    body = "\n\n".join(section.text for section in outline)
    return Prose(telling_name(page.removesuffix("/index.html")), title, body)

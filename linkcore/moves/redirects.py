"""The fixes that keep a published URL: a redirect, the old slug, or the old anchor."""

import html
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from linkcore import urls
from linkcore.extract.html import parse_or_empty
from linkcore.extract.outline import promised_anchors
from linkcore.files import relative
from linkcore.generators.redirects import PageMove, RedirectEdit, anchor_mark
from linkcore.model import Finding, Fix, SourceEdit
from linkcore.moves.finder import Destination, MoveFinder
from linkcore.moves.host_rules import HostRules
from linkcore.moves.pages import Pages
from linkcore.moves.renames import Rename
from linkcore.moves.site_links import SiteLinks
from linkcore.source.edits import Edit
from linkcore.source.files import SourceFile
from linkcore.source.headings import Heading, name_of_title

_NO_PLACE = "the project has no place where this can be written"


class _SourceHeading(NamedTuple):
    source: SourceFile
    heading: Heading


class RedirectPlanner:
    def __init__(self, pages: Pages, finder: MoveFinder, links: SiteLinks) -> None:
        self._pages, self._finder, self._links = pages, finder, links
        self._site = pages.site
        self._host_rules = HostRules(pages.site)
        self._writer = self._site.project.generator.redirect_writer(
            self._site.project, self._site.sources.named
        )
        self.edits_after = cache(self._edits_after)

    def keep_page(self, finding: Finding) -> Finding:
        """Adds to a removed page's finding where it went, and the fix that keeps its URL."""
        old_page = finding.pages[0]
        found = self._finder.of_page(old_page)
        if found is None:
            return finding
        reason = f"{finding.reason}; it {found.verb} at {urls.address_of(found.page) or '/'}"
        finding = replace(finding, reason=reason)
        if file := self._site.source_of(found.page):
            finding = replace(
                finding, file=self._name(file), line=1 if found.page.endswith(".html") else None
            )
        redirect = self._redirect_for(old_page, found)
        further = self._edits_for_lost_anchors(old_page, found.page)
        if not redirect.restores:
            further += self._placed(self._host_rules.retarget(old_page, found.page))
        if found.renamed:
            further += self.edits_after(found.renamed)
        return self._kept(finding, found, redirect, further)

    def restored_link(self, finding: Finding, old_page: str) -> Finding | None:
        """Returns a link's finding with the fix that gives its page the old URL back, if that is the fix."""
        found = self._finder.of_page(old_page)
        if found is None or not (redirect := self._redirect_for(old_page, found)).restores:
            return None
        return self._kept(replace(finding, reason=f"the page {found.verb} at {found.page}"), found, redirect)

    def keep_anchor(self, finding: Finding) -> Finding:
        """Adds to a lost anchor's finding where its section went, and how to keep the anchor."""
        old_page, anchor = finding.pages[0], urls.decode(finding.target.partition("#")[2])
        page = self._finder.behind_redirects(old_page)
        found = self._finder.of_section(anchor, page, old_page, None)
        if found is None:
            return finding
        reason = f"{finding.reason}; its section {self._links.describe(found, page)}"
        finding = replace(finding, reason=reason)
        if found.page != page:
            # No server sees a fragment, so only the old page can point the reader on.
            link = urls.respell("./", self._site.address_of(page), self._url_of(found))
            note = f'{anchor_mark(anchor)}See <a href="{link}">{html.escape(found.title)}</a>.'
            finding = replace(finding, manual="only the old page can keep this anchor, in words of yours")
            return self._kept(finding, found, RedirectEdit(f"add `{note}` to the old page", note))
        place = self._heading_of(found)
        if place:
            line = place.source.line(place.heading.title_start)
            finding = replace(finding, file=place.source.name, line=line)
        return self._kept(finding, found, self._anchor_edit(anchor, place))

    def _edits_after(self, rename: Rename) -> list[SourceEdit]:
        """Returns the edits for what a move breaks with no finding of its own."""
        edits = self._placed(self._writer.retarget(Path(rename.old), Path(rename.new)))
        old_page, new_page = self._pages.former_page(rename.new, rename.old), self._site.page_of(rename.new)
        if old_page and new_page and old_page not in self._site.files.names:
            edits += self._placed(self._host_rules.retarget(old_page, new_page))
        return edits + self._placed({Path(rename.new): self._links.misled_links(rename)})

    def _redirect_for(self, old_page: str, found: Destination) -> RedirectEdit:
        """Returns the edit that keeps a page's URL, in the generator's own way or else the host's.

        Where neither has a place for it, it is the generator's advice.
        """
        file, source = self._site.source_of(found.page), None
        # A translation that falls back on another language's source is not that source's page.
        if file and self._site.page_of(file) == found.page:
            source = Path(self._pages.as_mounted(file))
        own = self._writer.keep_page(PageMove(old_page, found.page, source, found.anchor))
        if own and own.restores and self._is_in_use(found.page):
            own = None
        if own and own.edits:
            return own
        hosts = self._host_rules.redirect(old_page, self._url_of(found))
        return hosts if hosts.edits or own is None else own

    def _is_in_use(self, page: str) -> bool:
        """Whether its present URL is published too, or is spelled out in a link."""
        return self._finder.old_page(page) is not None or self._pages.is_linked_by_url(page)

    def _edits_for_lost_anchors(self, old_page: str, page: str) -> list[SourceEdit]:
        """Returns the edits that keep a removed page's anchors on its successor.

        A removed page is one finding, but links into it need its anchors at the far end.
        """
        published = self._finder.old_page(old_page) if old_page.endswith(".html") else None
        if not published:
            return []
        edits = []
        for anchor in promised_anchors(parse_or_empty(published)):
            if self._pages.has_anchor(page, anchor):
                continue
            found = self._finder.of_section(anchor, page, old_page, None)
            if found and found.evidence.is_proof and found.page == page:
                edits += self._placed(self._anchor_edit(anchor, self._heading_of(found)).edits)
        return edits

    def _anchor_edit(self, anchor: str, place: _SourceHeading | None) -> RedirectEdit:
        if place is None:
            mark = anchor_mark(anchor)
            return RedirectEdit(f"add `{mark}` where that section is written", mark)
        file = self._site.project.root / place.source.name
        return self._writer.keep_anchor(anchor, file, place.source.form, place.heading)

    def _heading_of(self, found: Destination) -> _SourceHeading | None:
        """Returns where a section's heading is typed, if that is in exactly one of the page's sources."""
        built = self._pages.outline(found.page)
        places = set()
        for index in built.by_name.get(name_of_title(found.title), ()):
            if built.sections[index].anchor != found.anchor:
                continue
            for source, offsets, _ in self._pages.prose_parts(found.page):
                position = built.counterpart(index, self._pages.outline_of_source(source))
                if position is not None and source.headings[position].title_start in offsets:
                    places.add(_SourceHeading(source, source.headings[position]))
        return places.pop() if len(places) == 1 else None

    def _kept(
        self, finding: Finding, found: Destination, redirect: RedirectEdit, further: Iterable[SourceEdit] = ()
    ) -> Finding:
        fix = Fix(
            "keep",
            self._url_of(found),
            doubt=found.evidence.doubt,
            advice=redirect.advice,
            paste=redirect.paste,
        )
        if redirect.edits:
            return replace(finding, fix=replace(fix, edits=(*self._placed(redirect.edits), *further)))
        return replace(finding, fix=fix, manual=finding.manual or _NO_PLACE)

    def _url_of(self, found: Destination) -> str:
        url = self._site.address_of(found.page)
        if not found.anchor:
            return url
        return urls.resolve(f"#{found.anchor}", url) or url

    def _placed(self, edits: dict[Path, list[Edit]]) -> list[SourceEdit]:
        return [SourceEdit(self._name(file), *edit) for file in edits for edit in edits[file]]

    def _name(self, file: str | Path) -> str:
        return relative(str(file), self._site.project.root)

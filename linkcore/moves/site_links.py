"""The new link within the site: to a source file, to a URL, or to a section of either."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from linkcore import urls
from linkcore.locate.respell import escape, file_meant, link_to_file, link_to_url
from linkcore.locate.typed import SourceLink, split_link
from linkcore.moves.file_links import FileLinks, IntendedTarget, NewLink, OldLocation, agreed, file_of
from linkcore.moves.finder import Destination, MoveFinder
from linkcore.moves.likeness import MatchEvidence, weaker
from linkcore.moves.pages import Pages
from linkcore.moves.renames import Rename
from linkcore.moves.source_history import SourceHistory
from linkcore.source import DOCUMENTS, format_of, is_prose
from linkcore.source.edits import Edit
from linkcore.verdict.anchors import anchor_of


class SiteLinks(FileLinks):
    """Follows the links within the site. `removed` are the published pages that the build lacks."""

    def __init__(self, pages: Pages, history: SourceHistory, finder: MoveFinder, removed: set[str]) -> None:
        super().__init__(pages.site, history)
        self._pages, self._finder, self._removed = pages, finder, removed

    def after_rename(self, written: SourceLink, url: str) -> NewLink | None:
        """Returns the link as it must be now that its target, or its own file or line, has moved."""
        written = self._as_mounted(written)
        meant = agreed(list(self._files_meant(written)))
        if meant and meant.file and self._is_published(meant.file):
            link: str | None = link_to_file(written, meant.file, self._site)
            meant = meant._replace(page=self._site.page_of(meant.file))
        elif (meant := agreed(list(self._pages_meant(written, url)))) and meant.page:
            link = self._link_to_page(written, url, meant.page, split_link(written.occurrence.link).rest)
        else:
            return self._after_split(written, url)
        # The heading may have been reworded in the same change.
        if section := self._section_meant(meant, _anchor_in(written.occurrence.link)):
            if link and section.page == meant.page:
                link = f"{urls.without_fragment(link)}#{section.anchor}"
            else:
                link = self._link_to_section(written, url, section) or link
            meant = meant._replace(evidence=weaker(meant.evidence, section.evidence))
        return self._new_link(link, meant) if link else None

    def after_rewording(self, written: SourceLink, url: str) -> NewLink | None:
        """Returns the new link for one whose page is there but not its anchor, if the section has moved."""
        page, anchor = self._site.file_at(url), _anchor_in(url)
        if page is None or not anchor:
            return None
        section = self._finder.of_section(anchor, page, page, None)
        if section is None and written.occurrence.link.startswith("#"):
            section = self._left_behind(written, anchor)
        return self._to_section(self._as_mounted(written), url, section, page)

    def misled_links(self, rename: Rename) -> list[Edit]:
        """Returns the edits for a moved page's links that now reach a namesake, and so seem to work."""
        source = self._site.sources.get(rename.new) if format_of(rename.new) in DOCUMENTS else None
        folder, home = os.path.dirname(rename.new), OldLocation(rename.old, rename.evidence, rename)
        if source is None or folder == os.path.dirname(rename.old):
            return []
        edits = []
        for occurrence in source.scan.occurrences:
            if occurrence.refusal or occurrence.link not in self._history.links_before(rename):
                continue
            written = SourceLink(source, occurrence, folder, None)
            reached = self._file_named(written)
            meant = self._meant_from(written, home) if reached and os.path.isfile(reached) else None
            if meant and meant.file and meant.file != reached and meant.evidence.is_proof:
                link = escape(link_to_file(written, meant.file, self._site), occurrence, source)
                edits.append(Edit(occurrence.start, occurrence.end, link))
        return edits

    def describe(self, section: Destination, page: str | None) -> str:
        """Returns the end of a sentence that says where a section of that page is now."""
        if section.page == page:
            return f'{section.verb} "{section.title}"'
        source = self._site.source_of(section.page)
        return f'{section.verb} "{section.title}" in {self._name(source) if source else section.page}'

    def _file_named(self, written: SourceLink) -> str | None:
        return file_meant(written, self._site)

    def _successor(self, file: str) -> IntendedTarget | None:
        """Returns what a deleted file has become. Where git has no proof, the published site may."""
        meant = super()._successor(file)
        if (meant and meant.evidence.is_proof) or os.path.exists(file):
            return meant
        for old_page in self._removed.intersection(self._site.pages_by_path(file)):
            if self._history.deleted_source(old_page) not in (None, file):
                continue  # a.md and a/index.md would make the same page
            found = self._finder.of_page(old_page)
            if found and found.evidence.is_proof and (source := self._site.source_of(found.page)):
                return IntendedTarget(
                    self._pages.as_mounted(source), found.page, found.evidence, old_page=old_page
                )
        return meant

    def _homes_unknown_to_git(self, file: str) -> list[OldLocation]:
        return self._published_homes.get(self._site.page_of(file) or "", []) if self._removed else []

    @cached_property
    def _published_homes(self) -> dict[str, list[OldLocation]]:
        """The sources that may have made a removed page, by the page of today that replaces it."""
        homes: defaultdict[str, list[OldLocation]] = defaultdict(list)
        for old_page in sorted(self._removed):
            found = self._finder.of_page(old_page)
            if found and found.evidence is MatchEvidence.OWN_TEXT and not found.renamed:
                homes[found.page] += [
                    OldLocation(file, found.evidence) for file in self._pages.files_by_path(old_page)
                ]
        return homes

    def _is_there(self, file: str) -> bool:
        return os.path.isfile(file) or self._pages.has_page_for(file)

    def _is_published(self, file: str) -> bool:
        return not self._site.is_left_out(file) or self._pages.has_page_for(file)

    def _as_mounted(self, written: SourceLink) -> SourceLink:
        """Returns the link as read from its page's place in the site, wherever its source is kept."""
        return written._replace(folder=os.path.dirname(self._pages.as_mounted(file_of(written))))

    def _pages_meant(self, written: SourceLink, url: str) -> Iterator[IntendedTarget]:
        """Yields the pages that a link which is written as a URL may have been meant to reach."""
        if meant := self._successor_at(url):
            yield meant
        for home in self._former_homes(written):
            former_page = self._pages.former_page(file_of(written), home.file)
            if former_page is None:
                return
            former_url = urls.resolve(written.occurrence.link, self._site.url_of(former_page)) or ""
            if page := self._site.file_at(former_url):
                yield IntendedTarget(None, page, home.evidence, home=home)
                return
            if meant := self._successor_at(former_url):
                yield meant._replace(evidence=weaker(home.evidence, meant.evidence), home=home)
                return

    def _successor_at(self, url: str) -> IntendedTarget | None:
        path = self._site.path_of(url)
        if path is None:
            return None
        old_page = self._site.file_among(url, self._removed)
        found = self._finder.of_page(old_page) if old_page else self._finder.by_source(path)
        return (
            IntendedTarget(None, found.page, found.evidence, found.renamed, old_page=old_page)
            if found
            else None
        )

    def _section_meant(self, meant: IntendedTarget, anchor: str) -> Destination | None:
        """Returns the section that an anchor now means, or None if it can stay or nothing better is known."""
        page = meant.page
        if page is None or not anchor or self._pages.has_anchor(page, anchor):
            return None
        twins = [
            other for other in self._site.anchors_of(page) or () if other.casefold() == anchor.casefold()
        ]
        if len(twins) == 1:
            return Destination(page, MatchEvidence.IDENTICAL, twins[0])
        published: str | None = meant.old_page or page
        if meant.rename:
            published = self._pages.former_page(meant.rename.new, meant.rename.old)
        section = self._finder.of_section(anchor, page, published, None)
        return section if section and section.anchor else None

    def _after_split(self, written: SourceLink, url: str) -> NewLink | None:
        """Returns the new link into a page that was split, whose sections may each have a successor."""
        anchor = _anchor_in(written.occurrence.link)
        if not anchor:
            return None
        file = self._file_named(written)
        if file is None or not os.path.splitext(file)[1]:
            path = self._site.path_of(url)
            file = self._history.deleted_source(path) if path else None
        if file is None or os.path.exists(file):
            return None
        return self._to_section(written, url, self._finder.of_section(anchor, None, None, file), None)

    def _left_behind(self, written: SourceLink, anchor: str) -> Destination | None:
        """Returns what `#anchor` meant on the page from which the link has come."""
        for home in self._former_homes(written):
            page = self._site.page_of(home.file) if os.path.isfile(home.file) else None
            if page is None:
                return self._finder.of_section(anchor, None, None, home.file)
            outline = self._pages.outline(page)
            if positions := outline.by_anchor.get(anchor):
                return Destination(page, home.evidence, anchor, outline.sections[positions[0]].title)
            return self._finder.of_section(anchor, page, page, None)
        return None

    def _to_section(
        self, written: SourceLink, url: str, section: Destination | None, page: str | None
    ) -> NewLink | None:
        link = self._link_to_section(written, url, section) if section else None
        if section is None or link is None:
            return None
        return NewLink(link, "moved", f"the section {self.describe(section, page)}", section.evidence)

    def _link_to_section(self, written: SourceLink, url: str, section: Destination) -> str | None:
        """Returns a link to a section, in the style of the one that is written."""
        fragment = f"#{section.anchor}" if section.anchor else ""
        if self._site.file_at(url) == section.page:
            return link_to_url(written, url, urls.without_fragment(url) + fragment, self._site)
        _, path, rest = split_link(written.occurrence.link)
        rest = urls.without_fragment(rest) + fragment
        # Where the generator turns a link to a source into the page's URL, the new link is such a one.
        whole = (
            written.occurrence
            if path
            else written.occurrence._replace(link=os.path.basename(file_of(written)))
        )
        named = self._file_named(written._replace(occurrence=whole))
        source = self._site.source_of(section.page)
        if source is None or named is None or not is_prose(named):
            return self._link_to_page(written, url, section.page, rest)
        return link_to_file(written, self._pages.as_mounted(source), self._site, rest)

    def _link_to_page(self, written: SourceLink, url: str, page: str, rest: str) -> str | None:
        """Returns the new link to a page. A link that spelled out `.html` goes on doing so."""
        has_ending = split_link(written.occurrence.link).path.endswith(".html")
        address = self._site.url_of(page) if has_ending else self._site.address_of(page)
        return link_to_url(written, url, address + rest, self._site)


def _anchor_in(link: str) -> str:
    return urls.decode(anchor_of(link.partition("#")[2]))

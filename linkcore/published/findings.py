"""Turns what a build would take away into findings, each at a line where it can be put right."""

import os
from functools import cache, cached_property
from typing import NamedTuple

from linkcore import urls
from linkcore.classes import Kind
from linkcore.files import relative
from linkcore.git.history import Repository
from linkcore.hosting.routing import UNKNOWN
from linkcore.model import Finding, Place
from linkcore.moves.source_history import SourceHistory
from linkcore.published.branch import Branch
from linkcore.published.compare import Loss, Removal, changed_scheme
from linkcore.published.inventory import Inventory
from linkcore.site.map import SiteMap

_NAMED_IN_A_NOTE = 3
_REASONS = {
    Removal.PAGE: "this published page is neither built nor redirected",
    Removal.REDIRECT_PAGE: "this published redirect page is no longer built",
    Removal.DOWNLOAD: "this published file is neither built nor redirected",
    Removal.ANCHOR: "the published page has this anchor, and the built one does not",
}


class Removals(NamedTuple):
    findings: list[Finding]
    notes: list[str]


class LossReporter:
    def __init__(self, published: Inventory, site: SiteMap, git: Repository) -> None:
        self._published = published
        self._site = site
        self._project = site.project
        self._settings = site.settings
        self._branch = Branch(git, site)
        self._history = SourceHistory(git, site, site.sources.content_dir)
        self._places_of_anchors = cache(self._find_places_of_anchors)

    def report(self, losses: list[Loss]) -> Removals:
        """Returns a finding for each loss, one for a changed scheme, and a note on what is only newer."""
        losses = [loss for loss in losses if self._is_wanted(loss)]
        gone = [loss.file for loss in losses if loss.code is Removal.PAGE]
        moved = changed_scheme(gone, self._published, self._site)
        findings = [self._of_scheme(moved)] if moved else []
        newer = []
        for loss in losses:
            if loss.file in moved or (moved and self._has_twin(loss)):
                continue
            if self._branch.is_behind_on(loss):
                newer.append(loss.address)
            elif loss.code is Removal.ANCHOR:
                place = self._places_of_anchors(loss.file, loss.page)[loss.anchor]
                findings.append(self._finding(loss, _REASONS[loss.code], place))
            else:
                findings.append(self._of_file(loss))
        return Removals(findings, _note_on(newer))

    def _is_wanted(self, loss: Loss) -> bool:
        settings = self._settings
        if not settings.severity_of(_kind_of(loss)) or settings.ignores_page(loss.file):
            return False
        return not settings.ignores_link("/" + loss.address, self._target_of(loss))

    def _has_twin(self, loss: Loss) -> bool:
        """Whether a redirect page has followed the scheme from a/index.html to a.html, or back."""
        twins = UNKNOWN.spellings(urls.address_of(loss.file).removesuffix(".html").rstrip("/"))
        return loss.code is Removal.REDIRECT_PAGE and any(twin in self._site.files.names for twin in twins)

    def _of_file(self, loss: Loss) -> Finding:
        reason = _REASONS[loss.code]
        if (source := self._history.former_source(loss.file)) and not os.path.exists(source):
            reason += f" (its source was {relative(source, self._project.root)})"
        return self._finding(loss, reason, self._place_for_redirects)

    def _of_scheme(self, moved: dict[str, str]) -> Finding:
        old = min(moved)
        reason = (
            f"the URL scheme has changed: {len(moved):,} published pages are now elsewhere, with no redirect "
            f"(this one is at {urls.address_of(moved[old])})"
        )
        place = self._place_of_setting(self._project.generator.url_settings) or self._place_for_redirects
        return self._finding(Loss(Removal.URL_SCHEME, old), reason, place, tuple(sorted(moved)))

    def _finding(self, loss: Loss, reason: str, place: Place, pages: tuple[str, ...] = ()) -> Finding:
        kind = _kind_of(loss)
        severity = self._settings.severity_of(kind)
        assert severity
        return Finding(
            url=loss.address or "./",
            kind=kind,
            severity=severity,
            reason=reason,
            code=loss.code,
            file=place.file,
            line=place.line,
            typed=loss.address or "./",
            pages=pages or (loss.file,),
            target=self._target_of(loss),
        )

    def _target_of(self, loss: Loss) -> str:
        url = self._site.address_of(loss.file)
        return (urls.resolve("#" + loss.anchor, url) or url) if loss.anchor else url

    def _find_places_of_anchors(self, old_page: str, page: str) -> dict[str, Place]:
        """Returns for each published anchor the nearest heading at or above it that the source still has.

        The text of a lost section is now a part of that one.
        """
        parts, anchors = self._site.parts_of(page), self._published.pages[old_page]
        if not parts:
            assert self._project.site_dir
            return dict.fromkeys(
                anchors, Place(relative(self._project.site_dir / page, self._project.root), None, "")
            )
        source, line, places = parts[0].source, 1, {}
        for anchor in anchors:
            if (position := source.headings.position_of(anchor)) is not None:
                line = source.line(source.headings[position].title_start)
            places[anchor] = Place(source.name, line, "")
        return places

    @cached_property
    def _place_for_redirects(self) -> Place:
        """Where a redirect would go; or else the config, where one could be set up."""
        project, hosting = self._project, self._site.hosting
        if place := self._place_of_setting(project.generator.redirect_settings):
            return place
        if hosting.rules:
            return Place(hosting.rules[0].file, hosting.rules[0].line, "")
        if hosting.redirects_file:
            return Place(hosting.redirects_file, 1, "")
        for path in filter(None, (project.root / "linkguard.toml", project.config_file)):
            file = self._site.sources.get(str(path)) if path.is_file() else None
            if file and (position := file.text.find("published")) >= 0:
                return Place(file.name, file.line(position), "")
        return Place(relative(str(project.config_file or project.site_dir), project.root), None, "")

    def _place_of_setting(self, names: tuple[str, ...]) -> Place | None:
        for name in names:
            if place := self._project.generator.place_of_setting(self._project, name):
                return place
        return None


def _kind_of(loss: Loss) -> Kind:
    return "removed-anchor" if loss.code is Removal.ANCHOR else "removed"


def _note_on(newer: list[str]) -> list[str]:
    if not newer:
        return []
    names = ", ".join(newer[:_NAMED_IN_A_NOTE])
    if len(newer) > _NAMED_IN_A_NOTE:
        names += f" and {len(newer) - _NAMED_IN_A_NOTE:,} more"
    return [f"this branch is behind the published site, and never had {names}"]

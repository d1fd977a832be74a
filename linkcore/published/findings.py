"""Turns what a build would take away into findings, each at a line where it can be put right."""

from functools import cached_property
from typing import NamedTuple

from linkcore import urls
from linkcore.classes import Kind
from linkcore.files import relative
from linkcore.git.repository import Git
from linkcore.locate import Sources
from linkcore.model import Finding, Place
from linkcore.published.branch import Branch
from linkcore.published.build import BuiltUrls
from linkcore.published.compare import Loss, Removal, changed_scheme
from linkcore.published.headings import line_of
from linkcore.published.inventory import Inventory, address_of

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


class Reporter:
    def __init__(self, published: Inventory, build: BuiltUrls, sources: Sources, git: Git) -> None:
        self._published = published
        self._build = build
        self._project = build.project
        self._sources = sources
        self._settings = sources.layout.settings
        self._branch = Branch(git, build.project, published)

    def report(self, losses: list[Loss]) -> Removals:
        losses = [loss for loss in losses if self._is_wanted(loss)]
        gone = [loss.file for loss in losses if loss.code is Removal.PAGE]
        moved = changed_scheme(gone, self._published, self._build)
        findings = [self._of_scheme(moved)] if moved else []
        newer = []
        for loss in losses:
            if loss.file in moved or (moved and self._has_twin(loss)):
                continue
            source = self._sources.layout.source_of(loss.page) if loss.page else None
            if self._branch.never_had(loss, source):
                newer.append(loss.address)
            elif loss.code is Removal.ANCHOR:
                findings.append(self._finding(loss, _REASONS[loss.code], self._place_of_anchor(loss, source)))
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
        stem = loss.file.removesuffix(".html").removesuffix("/index")
        twins = (f"{stem}.html", f"{stem}/index.html")
        return loss.code is Removal.REDIRECT_PAGE and any(twin in self._build.files for twin in twins)

    def _of_file(self, loss: Loss) -> Finding:
        reason = _REASONS[loss.code]
        if source := self._branch.former_source(loss.file):
            reason += f" (its source was {relative(source, self._project.root)})"
        return self._finding(loss, reason, self._place_for_redirects)

    def _of_scheme(self, moved: dict[str, str]) -> Finding:
        old = min(moved)
        reason = (
            f"the URL scheme has changed: {len(moved):,} published pages are now elsewhere, with no redirect "
            f"(this one is at {address_of(moved[old])})"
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
        url = self._build.url_of(address_of(loss.file))
        return (urls.resolve("#" + loss.anchor, url) or url) if loss.anchor else url

    def _place_of_anchor(self, loss: Loss, source: str | None) -> Place:
        """The nearest heading above it that is still there, since its section is now a part of that one."""
        file = self._sources.files.get(source) if source else None
        if file is None:
            assert self._project.site_dir
            return Place(relative(str(self._project.site_dir / loss.page), self._project.root), None, "")
        anchors = self._published.pages[loss.file]
        for anchor in reversed(anchors[: anchors.index(loss.anchor) + 1]):
            if line := line_of(anchor, file.text):
                return Place(file.name, line, "")
        return Place(file.name, 1, "")

    @cached_property
    def _place_for_redirects(self) -> Place:
        """Where a redirect would go; or else the config, where one could be set up."""
        project, hosting = self._project, self._build.hosting
        if place := self._place_of_setting(project.generator.redirect_settings):
            return place
        if hosting.rules:
            return Place(hosting.rules[0].file, hosting.rules[0].line, "")
        if hosting.redirects_file:
            return Place(hosting.redirects_file, 1, "")
        for path in filter(None, (project.root / "linkguard.toml", project.config_file)):
            file = self._sources.files.get(str(path)) if path.is_file() else None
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

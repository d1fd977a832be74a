"""Gives each finding that a move explains its reason, its place and its fix."""

from functools import cached_property

from msgspec.structs import replace

from linkcore.git.history import Repository
from linkcore.locate.locator import Locator
from linkcore.model import Finding, Fix
from linkcore.moves.file_links import FileLinks
from linkcore.moves.finder import MoveFinder, OldPage
from linkcore.moves.pages import Pages
from linkcore.moves.redirects import RedirectPlanner
from linkcore.moves.site_links import SiteLinks
from linkcore.moves.source_history import SourceHistory
from linkcore.site.map import SiteMap


def prepare_moves(site: SiteMap, git: Repository) -> None:
    """Reads the history while the site is still being built, for a later `Moves` with the same `git`."""
    SourceHistory(git, site, site.sources.content_dir).read_ahead()


class Moves:
    """Follows the moves behind a run's findings.

    Git and the published site are asked only as those need it.
    """

    def __init__(
        self, findings: list[Finding], locator: Locator, git: Repository, old_page: OldPage | None
    ) -> None:
        self._locator, self._git, self._site = locator, git, locator.site
        self._removed = {finding.pages[0] for finding in findings if _is_removed_page(finding)}
        pages, history = Pages(self._site), SourceHistory(git, self._site, self._site.sources.content_dir)
        finder = MoveFinder(pages, history, old_page or (lambda page: None))
        self._site_links = SiteLinks(pages, history, finder, self._removed)
        self._redirects = RedirectPlanner(pages, finder, self._site_links)

    def follow(self, finding: Finding) -> Finding:
        if _is_removed_page(finding):
            return self._redirects.keep_page(finding)
        if finding.kind == "removed-anchor":
            return self._redirects.keep_anchor(finding)
        if finding.kind == "removed":
            return finding
        return self._restored(finding) or self._with_new_link(finding) or finding

    def _restored(self, finding: Finding) -> Finding | None:
        """Returns the finding with the fix that gives its target's page that URL back, if there is one."""
        is_page_missing = finding.kind == "missing" and self._site.path_of(finding.target)
        old_page = self._site.file_among(finding.target, self._removed) if is_page_missing else None
        return self._redirects.restored_link(finding, old_page) if old_page else None

    def _with_new_link(self, finding: Finding) -> Finding | None:
        copies = self._locator.matches(finding)
        if not copies:
            return None
        written, is_outside = copies[0], finding.target.startswith("file:")
        links = self._repository_links if is_outside else self._site_links
        follow = links.after_rewording if finding.kind == "anchor" else links.after_rename
        new = follow(written, finding.target)
        if new is None or new.link == written.occurrence.link:
            return None
        fix = Fix(new.kind, new.link, doubt=new.evidence.doubt)
        if not is_outside:
            edits = [edit for rename in new.renames for edit in self._redirects.edits_after(rename)]
            fix = replace(fix, edits=tuple(edits))
        return replace(finding, reason=new.reason, fix=fix)

    @cached_property
    def _repository_links(self) -> FileLinks:
        top = str(self._site.sources.readable_folder)
        return FileLinks(self._site, SourceHistory(self._git, self._site, top))


def _is_removed_page(finding: Finding) -> bool:
    """Whether a finding is about one removed page.

    A changed URL scheme is one finding for many pages, and no one edit mends it.
    """
    return finding.kind == "removed" and len(finding.pages) == 1

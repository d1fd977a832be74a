"""Gives each finding that a move explains its reason, its place and its fix."""

from functools import cached_property

from msgspec.structs import replace

from linkcore.generators.base import Project
from linkcore.git.repository import Git
from linkcore.locate.layout import Layout
from linkcore.locate.locator import Locator
from linkcore.mend.policy import has_sure_fix
from linkcore.model import Finding, Fix
from linkcore.moves.file_links import FileLinks
from linkcore.moves.finder import OldPage, Whereabouts
from linkcore.moves.keep import Followed, KeptUrls
from linkcore.moves.pages import Pages
from linkcore.moves.past import Past
from linkcore.moves.site_links import SiteLinks
from linkcore.settings import Settings
from linkcore.source.files import Files


def prepare_moves(project: Project, settings: Settings, git: Git) -> None:
    """Reads the history while the site is still being built, for a later `Moves` with the same Git."""
    layout = Layout(Files(project), settings)
    Past(git, layout, layout.content_dir).read_ahead()


class Moves:
    """`findings` are all of the run's. Git and the published site are asked only as they need it."""

    def __init__(self, findings: list[Finding], locator: Locator, git: Git, old_page: OldPage | None) -> None:
        self._locator, self._git, self._layout = locator, git, locator.layout
        self._removed = {finding.pages[0] for finding in findings if _is_removed_page(finding)}
        pages, past = Pages(self._layout), Past(git, self._layout, self._layout.content_dir)
        whereabouts = Whereabouts(pages, past, old_page or (lambda page: None))
        self._site_links = SiteLinks(pages, past, whereabouts, self._removed)
        self._kept_urls = KeptUrls(pages, whereabouts, self._site_links)

    def follow(self, finding: Finding) -> Followed:
        if _is_removed_page(finding):
            return self._kept_urls.keep_page(finding)
        if finding.kind == "removed-anchor":
            return self._kept_urls.keep_anchor(finding)
        if finding.kind == "removed" or has_sure_fix(finding):
            return Followed(finding)
        return self._restored(finding) or self._with_new_link(finding) or Followed(finding)

    def _restored(self, finding: Finding) -> Followed | None:
        path = self._layout.built_path(finding.target)
        if finding.kind != "missing" or not path:
            return None
        for old_page in self._removed.intersection(Pages.spellings(path)):
            return self._kept_urls.restored_link(finding, old_page)
        return None

    def _with_new_link(self, finding: Finding) -> Followed | None:
        copies = self._locator.matches(finding)
        if not copies:
            return None
        written, is_outside = copies[0], finding.target.startswith("file:")
        links = self._repository_links if is_outside else self._site_links
        follow = links.after_rewording if finding.kind == "anchor" else links.after_rename
        new = follow(written, finding.target)
        if new is None or new.link == written.occurrence.link:
            return None
        fix = Fix(new.kind, new.link)
        if not is_outside:
            edits = [edit for rename in new.renames for edit in self._kept_urls.edits_after(rename)]
            fix = replace(fix, edits=tuple(edits))
        return Followed(replace(finding, reason=new.reason, fix=fix), new.evidence)

    @cached_property
    def _repository_links(self) -> FileLinks:
        top = str(self._layout.files.readable_folder)
        return FileLinks(self._layout, Past(self._git, self._layout, top))


def _is_removed_page(finding: Finding) -> bool:
    """A changed URL scheme is one finding for many pages, and no one edit mends it."""
    return finding.kind == "removed" and len(finding.pages) == 1

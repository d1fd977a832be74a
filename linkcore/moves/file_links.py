"""The new link to a file that has moved, or in a text that has."""

import os
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from linkcore import urls
from linkcore.files import relative
from linkcore.locate.respell import link_to_file
from linkcore.locate.typed import SourceLink, is_absolute, named_file, split_link
from linkcore.model import FixKind
from linkcore.moves.likeness import MatchEvidence, weaker
from linkcore.moves.renames import Rename
from linkcore.moves.sections import OldSection, Outline
from linkcore.moves.source_history import SourceHistory
from linkcore.site.map import SiteMap
from linkcore.source import is_prose
from linkcore.source.github import heading_anchors


class NewLink(NamedTuple):
    link: str
    kind: FixKind
    reason: str
    evidence: MatchEvidence
    renames: tuple[Rename, ...] = ()  # those that it follows


class OldLocation(NamedTuple):
    """The file in which a relative link was written."""

    file: str
    evidence: MatchEvidence
    rename: Rename | None = None  # None if only a part of that file has moved


class IntendedTarget(NamedTuple):
    """What a link was meant to reach, as it is now."""

    file: str | None
    page: str | None
    evidence: MatchEvidence
    rename: Rename | None = None  # the target's own move
    home: OldLocation | None = None  # if the link's own move explains it
    old_page: str | None = None  # if the published site does


class FileLinks:
    """Follows the links that name a file, which are all that a file outside the site has."""

    def __init__(self, site: SiteMap, history: SourceHistory) -> None:
        self._site, self._history = site, history
        self._outline_of, self._anchors_of = cache(Outline.of_source), cache(heading_anchors)

    def after_rename(self, written: SourceLink, url: str) -> NewLink | None:
        """Returns the new link for one that leads to nothing at `url`, if a move explains that."""
        meant = agreed(list(self._files_meant(written)))
        if meant is None or meant.file is None:
            return None
        link = link_to_file(written, meant.file, self._site)
        if reworded := self._reworded(link, meant.file):
            link, meant = reworded.link, meant._replace(evidence=weaker(meant.evidence, reworded.evidence))
        return self._new_link(link, meant)

    def after_rewording(self, written: SourceLink, url: str) -> NewLink | None:
        """Returns the new link for one whose file is there, if its heading was reworded."""
        link = written.occurrence.link
        file = file_of(written) if link.startswith("#") else self._file_named(written)
        return self._reworded(link, file) if file else None

    def _reworded(self, link: str, file: str) -> NewLink | None:
        """Returns the link with the anchor that a code host now gives that section of the file."""
        path, _, fragment = link.partition("#")
        anchor = urls.decode(fragment)
        now = self._site.sources.get_outside(file) if fragment and is_prose(file) else None
        if now is None or now.headings.position_of(anchor) is not None:
            return None
        for before in self._history.versions_that_lost_lines(file):
            if (index := before.headings.position_of(anchor)) is not None:
                outline = self._outline_of(now)
                found = OldSection(self._outline_of(before), index).on_its_page(file, outline)
                if found is None or len(outline.by_name[outline.names[found.position]]) > 1:
                    return None  # the anchor of a repeated title changes whenever another is added
                reason = f'the section has become "{now.headings[found.position].title}"'
                return NewLink(
                    f"{path}#{self._anchors_of(now)[found.position]}", "moved", reason, found.evidence
                )
        return None

    def _successor(self, file: str) -> IntendedTarget | None:
        rename = self._history.successor(file)
        return IntendedTarget(rename.new, None, rename.evidence, rename) if rename else None

    def _file_named(self, written: SourceLink) -> str | None:
        return named_file(written.occurrence.link, written.folder, self._site)

    def _is_there(self, file: str) -> bool:
        return os.path.exists(file)

    def _files_meant(self, written: SourceLink) -> Iterator[IntendedTarget]:
        file = self._file_named(written)
        if file is None or written.occurrence.link.startswith("/") or os.path.exists(file):
            return
        meant = self._successor(file)
        # Once a.md is a/b.md, its link to index.md seems to name its own old page.
        if meant and not (meant.old_page and meant.file == file_of(written)):
            yield meant
        for home in self._former_homes(written):
            if meant := self._meant_from(written, home):
                yield meant
                return

    def _meant_from(self, written: SourceLink, home: OldLocation) -> IntendedTarget | None:
        file = self._file_named(written._replace(folder=os.path.dirname(home.file)))
        if file is None:
            return None
        if meant := self._successor(file):
            return meant._replace(evidence=weaker(home.evidence, meant.evidence), home=home)
        return IntendedTarget(file, None, home.evidence, home=home) if self._is_there(file) else None

    def _former_homes(self, written: SourceLink) -> Iterator[OldLocation]:
        """Yields the files in which a relative link was once written, the latest first."""
        link, source = written.occurrence.link, written.source
        is_relative = not is_absolute(link) and not split_link(link).path.startswith("/")
        if not is_relative or os.path.realpath(written.folder) != os.path.dirname(source.path):
            return
        for rename in self._history.predecessors(file_of(written)):
            if link not in self._history.links_before(rename):
                break
            yield OldLocation(rename.old, rename.evidence, rename)
        if origin := self._history.origin_of_line(source, written.occurrence.start):
            yield OldLocation(origin, MatchEvidence.OWN_TEXT)
        yield from self._homes_unknown_to_git(file_of(written))

    def _homes_unknown_to_git(self, file: str) -> list[OldLocation]:
        return []

    def _new_link(self, link: str, meant: IntendedTarget) -> NewLink:
        renames = tuple(filter(None, (meant.rename, meant.home.rename if meant.home else None)))
        if meant.home:
            reason = f"the link was written in {self._name(meant.home.file)}, and has moved here"
            return NewLink(link, "moved", reason, meant.evidence, renames)
        verb = "was" if meant.evidence.is_proof else "may have been"
        if meant.rename:
            reason = f"its source file {verb} renamed to {self._name(meant.rename.new)}"
        else:
            reason = f"the page {verb} moved to {meant.page}"
        return NewLink(link, "renamed", reason, meant.evidence, renames)

    def _name(self, file: str) -> str:
        return relative(file, self._site.project.root)


def file_of(written: SourceLink) -> str:
    """Returns the link's file as the project names it, which may be through a symlink."""
    return os.path.join(written.folder, os.path.basename(written.source.path))


def agreed(readings: list[IntendedTarget]) -> IntendedTarget | None:
    """Returns the one target that the readings agree on, or a tie.

    A link may be explained by its target's move and by its own, in two ways.
    """
    proved = [meant for meant in readings if meant.evidence.is_proof] or readings
    if len({meant.page or meant.file for meant in proved}) > 1:
        return proved[-1]._replace(evidence=MatchEvidence.TIED)
    return proved[0] if proved else None

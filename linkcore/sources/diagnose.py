"""Says what is wrong with a link that names a source file."""

import os
import unicodedata
from collections import defaultdict
from functools import cached_property

from linkcore.model import Fix
from linkcore.sources.files import relative
from linkcore.sources.layout import Layout
from linkcore.sources.readings import Match, named_file
from linkcore.sources.respell import link_to_file, names_a_source

_MOST_SEARCHES = 500  # each one compares a name with a whole folder
_NEAR = 80


def file_meant(match: Match, layout: Layout) -> str | None:
    """The source file that the generator looked for, if it looks for one behind this link."""
    spot = match.spot
    is_rewritten = layout.project.generator == "mkdocs" and spot.syntax == "markdown"
    if names_a_source(match) or (is_rewritten and not spot.link.startswith("/")):
        return named_file(spot.link, match.folder, layout)
    return None


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


class Diagnoser:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._nearest: dict[str, str | None] = {}

    def diagnose(self, match: Match) -> tuple[str, Fix | None] | None:
        """A reason and a fix; None where the sources add nothing to the built site's verdict."""
        layout = self.layout
        file = file_meant(match, layout)
        if file is None:
            return None
        name, by_name = self._name(file), names_a_source(match)
        same = self._by_name.get(_folded(os.path.basename(file)), [])
        twins = [other for other in same if _folded(other) == _folded(file)]
        if file in twins or (not twins and os.path.exists(file)):
            is_left_out = by_name and layout.pages_by_source and file not in layout.pages_by_source
            return (
                (f"the source file {name} exists, but is not part of the build", None)
                if is_left_out
                else None
            )
        if len(twins) == 1 and self._can_link(match, twins[0]):
            reason = f"wrong letter case: the source file is {self._name(twins[0])}"
            return reason, Fix("case", link_to_file(match, twins[0], layout))
        if not by_name:
            return None
        near = same[0] if len(same) == 1 or twins else self._near(file)
        if near is None:
            return f"there is no source file {name}", None
        reason = f"there is no source file {name}; did you mean {self._name(near)}?"
        return reason, Fix("nearest", link_to_file(match, near, layout), guess=True)

    def _can_link(self, match: Match, file: str) -> bool:
        """A page that the build leaves out is no sure answer; nor is a path that it leaves as typed."""
        layout = self.layout
        if file.endswith(".md") and layout.pages_by_source and file not in layout.pages_by_source:
            return False
        return not (file.endswith(".md") and match.spot.link.startswith("/"))

    def _name(self, file: str) -> str:
        return relative(file, self.layout.project.root)

    def _near(self, file: str) -> str | None:
        if file not in self._nearest and len(self._nearest) < _MOST_SEARCHES:
            from rapidfuzz import fuzz, process

            folder, name = os.path.split(file)
            siblings = self._by_folder.get(folder, {})
            stem = os.path.splitext(name)[0].lower()
            best = process.extractOne(stem, siblings, scorer=fuzz.ratio, score_cutoff=_NEAR)
            self._nearest[file] = best[2] if best else None
        return self._nearest.get(file)

    @cached_property
    def _files(self) -> list[str]:
        return list(dict.fromkeys([*self.layout.content_tree, *self.layout.pages_by_source]))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for file in self._files:
            files[_folded(os.path.basename(file))].append(file)
        return files

    @cached_property
    def _by_folder(self) -> dict[str, dict[str, str]]:
        stems: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for file in self._files:
            folder, name = os.path.split(file)
            stems[folder][file] = os.path.splitext(name)[0].lower()
        return stems

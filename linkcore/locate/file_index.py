"""Looks up the links of one file that can have become a built link."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from linkcore import urls
from linkcore.generators.link_syntax import Stands
from linkcore.generators.registry import placeholder_of
from linkcore.locate.keys import BuiltLink, FileKey, Key
from linkcore.locate.layout import Layout
from linkcore.locate.readings import Surroundings, readings
from linkcore.locate.routes import route, slug
from linkcore.locate.typed import SourceLink, is_absolute, split_link
from linkcore.source.files import SourceFile
from linkcore.source.occurrences import Occurrence

_MOST_SEARCHES = 20  # among the absolute links of a file; beyond these, reading them all costs less
_MOST_STEPS = 8  # of a path, that are compared


class KeyIndex:
    """Typed links by their keys."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._links: defaultdict[Key, list[SourceLink]] = defaultdict(list)

    def add(self, source: SourceFile, occurrences: Iterable[Occurrence], at: Surroundings) -> None:
        for occurrence in occurrences:
            for key, link in readings(source, occurrence, at, self._layout):
                if occurrence.start in source.ignored_offsets:
                    link = link._replace(ignored=True)
                self._links[key].append(link)

    def look_up(self, built: BuiltLink) -> list[SourceLink]:
        found: list[SourceLink] = []
        for key in built.keys:
            found += self._links.get(key, ())
        return found


class _Ending(NamedTuple):
    """What is left of a relative link whichever page shows it, and however that is rewritten."""

    steps: tuple[str, ...]
    rest: str


_ANY = _Ending(("*",), "")  # for a link that keeps nothing of its spelling


class FileIndex:
    """A file may be included in many folders, so a relative link is read only when it is a candidate."""

    def __init__(self, source: SourceFile, layout: Layout) -> None:
        self._source = source
        self._layout = layout
        self._absolute = KeyIndex(layout)
        self._searches = 0
        self._relative: dict[tuple[_Ending, Surroundings], KeyIndex] = {}

    def look_up(self, built: BuiltLink, at: Surroundings) -> list[SourceLink]:
        found = self._look_up_absolute(built, at)
        if built.is_elsewhere:
            return found
        files = [key.path for key in built.keys if isinstance(key, FileKey)]
        for ending in _endings_of_built(built.target, *files):
            if ending not in self._by_ending:
                continue
            if (ending, at) not in self._relative:
                self._relative[ending, at] = KeyIndex(self._layout)
                self._relative[ending, at].add(self._source, self._by_ending[ending], at)
            found += self._relative[ending, at].look_up(built)
        return found

    def _look_up_absolute(self, built: BuiltLink, at: Surroundings) -> list[SourceLink]:
        # A theme's link is on every page, and should not cost a scan of every source.
        if not self._searches and not built.may_be_in(self._source.text):
            return []
        self._searches += 1
        clue = built.clues[0] if built.clues and self._searches <= _MOST_SEARCHES else ""
        if wanted := [occurrence for occurrence in self._unread if clue in occurrence.link]:
            self._absolute.add(self._source, wanted, at)
            self._unread = [occurrence for occurrence in self._unread if clue not in occurrence.link]
        return self._absolute.look_up(built)

    @cached_property
    def _unread(self) -> list[Occurrence]:
        """The absolute links that are not yet in their index."""
        return [occurrence for occurrence in self._source.all_occurrences if is_absolute(occurrence.link)]

    @cached_property
    def _by_ending(self) -> dict[_Ending, list[Occurrence]]:
        occurrences = defaultdict(list)
        for occurrence in self._source.all_occurrences:
            if not is_absolute(occurrence.link):
                occurrences[_ending_of_typed(occurrence.link)].append(occurrence)
        return occurrences


def _ending_of_typed(link: str) -> _Ending:
    _, path, rest = split_link(link)
    placeholder = placeholder_of(link)
    if placeholder is None:
        return _Ending(_steps(urls.decode(path)), _rest(rest))
    if placeholder.stands is Stands.FOR_LISTING:
        return _ANY
    # A placeholder that is left in the link runs into its first step, and an attachment loses its folders.
    return _Ending(_steps(urls.decode(path))[1:][-1:], _rest(rest))


@lru_cache(maxsize=4096)  # every page has the links of the navigation
def _endings_of_built(target: str, *files: str) -> tuple[_Ending, ...]:
    _, path, rest = split_link(target)
    endings = {_ANY: None}
    for steps in map(_steps, [urls.decode(path), *files]):
        for start in range(len(steps) + 1):
            endings[_Ending(steps[start:], _rest(rest))] = None
    return tuple(endings)


def _steps(path: str) -> tuple[str, ...]:
    steps: list[str] = []
    for name in re.split(r"[/\\]", path):
        if name == "..":
            steps.clear()
        elif step := slug(route(name)):
            steps.append(step)
    return tuple(steps[-_MOST_STEPS:])


def _rest(rest: str) -> str:
    return slug(urls.decode(rest))

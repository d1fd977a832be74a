"""Looks a built link up among the typed ones: in its page's sources, in the shared ones, or in all."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from linkcore import urls
from linkcore.generators.link_syntax import PlaceholderKind
from linkcore.generators.registry import placeholder_of
from linkcore.locate.readings import BuiltLink, FileKey, Key, Surroundings, readings
from linkcore.locate.typed import SourceLink, is_absolute, split_link
from linkcore.site.map import SiteMap
from linkcore.source import format_of, is_document
from linkcore.source.files import Part, SourceFile
from linkcore.source.names import route, slug
from linkcore.source.occurrences import Occurrence

_MOST_SEARCHES = 50  # through the text of files that are not yet scanned; beyond these, scanning costs less
_MOST_STEPS = 8  # of a path, that are compared
_THEME_FORMATS = ("html", "template", "yaml")


class _Ending(NamedTuple):
    """What is left of a relative link whichever page shows it, and however that is rewritten."""

    steps: tuple[str, ...]
    rest: str


_ANY = _Ending(("*",), "")  # for a link that keeps nothing of its spelling

_ABSOLUTE = _Ending((":",), "")  # for all absolute links, which mean the same on every page


@dataclass
class _Readings:
    """The first `count` links that have one ending, by the keys that they get in some surroundings."""

    by_key: defaultdict[Key, list[SourceLink]] = field(default_factory=lambda: defaultdict(list))
    count: int = 0


class TypedLinks:
    """The links that are typed in some files, filed by how they end.

    A file is scanned only once it may have a link that is sought, since a theme's link is on every page.
    A link is read only once its ending fits, since a file may be included in many folders.
    """

    def __init__(
        self, site: SiteMap, sources: Iterable[SourceFile], folders: Mapping[SourceFile, str] = {}
    ) -> None:
        """`folders` say where the links of a file start, if that is not the same for all."""
        self._site, self._folders = site, folders
        self._unscanned = list(sources)
        self._searches = 0
        self._by_ending: defaultdict[_Ending, list[tuple[SourceFile, Occurrence]]] = defaultdict(list)
        self._readings: defaultdict[tuple[_Ending, Surroundings | None], _Readings] = defaultdict(_Readings)

    def look_up(self, built: BuiltLink, at: Surroundings) -> list[SourceLink]:
        """Returns the typed links that become the built one in these surroundings."""
        if self._unscanned:
            self._scan_for(built)
        files = [key.path for key in built.keys if isinstance(key, FileKey)]
        endings = [ending for ending in _endings_of_built(built.target, *files) if ending in self._by_ending]
        tables = [self._read(ending, at) for ending in endings]
        return [link for key in built.keys for table in tables for link in table.get(key, ())]

    def _scan_for(self, built: BuiltLink) -> None:
        self._searches += 1
        sources, self._unscanned = self._unscanned, []
        for source in sources:
            if self._searches <= _MOST_SEARCHES and not built.may_be_in(source.text):
                self._unscanned.append(source)
                continue
            for occurrence in source.all_occurrences:
                self._by_ending[_ending_of_typed(occurrence.link)].append((source, occurrence))

    def _read(self, ending: _Ending, at: Surroundings) -> Mapping[Key, list[SourceLink]]:
        read = self._readings[ending, None if ending is _ABSOLUTE else at]
        for source, occurrence in self._by_ending[ending][read.count :]:
            here = at._replace(folder=self._folders[source]) if self._folders else at
            for key, link in readings(source, occurrence, here, self._site):
                if occurrence.start in source.ignored_offsets:
                    link = link._replace(ignored=True)
                read.by_key[key].append(link)
            read.count += 1
        return read.by_key


class SourceIndex:
    """The typed links of a whole project."""

    def __init__(self, site: SiteMap) -> None:
        self.site, self.files = site, site.sources
        self._parts: dict[str, list[tuple[Part, Surroundings]]] = {}
        self._by_file: dict[SourceFile, TypedLinks] = {}

    def parts(self, page: str) -> list[tuple[Part, Surroundings]]:
        """Returns a page's own source and all that it includes, each with where its links start."""
        if page not in self._parts:
            self._parts[page] = self._find_parts(page)
        return self._parts[page]

    def own_source(self, page: str) -> SourceFile | None:
        parts = self.parts(page)
        return parts[0][0].source if parts else None

    def in_file(self, source: SourceFile, built: BuiltLink, at: Surroundings) -> list[SourceLink]:
        if source not in self._by_file:
            self._by_file[source] = TypedLinks(self.site, [source])
        return self._by_file[source].look_up(built, at)

    def in_page(self, page: str, built: BuiltLink) -> list[SourceLink]:
        links: list[SourceLink] = []
        for (source, offsets, _), at in self.parts(page):
            links += (link for link in self.in_file(source, built, at) if link.occurrence.start in offsets)
        return links

    def in_shared(self, page: str, built: BuiltLink) -> list[SourceLink]:
        """Returns the matches in the config, the project's own theme and its data files."""
        roots = [self.site.root_of(page)]
        if language := re.match(r"[a-z]{2}(?:[-_]\w{2,4})?/", page):  # a translation has a root of its own
            roots.append(roots[0] + language[0])
        for root in roots:
            if links := self._shared.look_up(built, Surroundings(self.files.content_dir, root)):
                return links
        return []

    def in_content(self, built: BuiltLink) -> list[SourceLink]:
        """Returns the matches in the source of any page."""
        return self._content.look_up(built, Surroundings(self.files.content_dir, self.site.url))

    @cached_property
    def shared_sources(self) -> list[SourceFile]:
        site = self.site
        named = set(map(os.path.normpath, site.project.shared_sources))
        paths = [path for path in site.sources.shared if path in named or format_of(path) in _THEME_FORMATS]
        if not site.project.has_source_map:
            paths += filter(self._feeds_many_pages, site.sources.content)
        sources = [self.files.get(path) for path in paths if format_of(path) and not path.endswith(".svg")]
        sources += (self.files.get(path, "yaml") for path in site.sources.data_files)
        return list(dict.fromkeys(filter(None, sources)))

    def _feeds_many_pages(self, path: str) -> bool:
        if format_of(path) != "html":
            return format_of(path) in ("template", "yaml", "strings")
        source = self.files.get(path)
        is_template = source is not None and ("{{" in source.text or "{%" in source.text)
        return is_template and not self.site.project.is_built_file(path)

    @cached_property
    def _shared(self) -> TypedLinks:
        return TypedLinks(self.site, self.shared_sources)

    @cached_property
    def _content(self) -> TypedLinks:
        site = self.site
        paths = [*site.pages_by_source, *self.files.content]
        if site.project.has_source_map:  # other HTML is a theme or an old build
            paths = [path for path in paths if path in site.pages_by_source or format_of(path) != "html"]
        folders = {}
        for path in filter(is_document, paths):
            if source := self.files.get(path):
                folders[source] = os.path.dirname(path)
        return TypedLinks(site, folders, folders)

    def _find_parts(self, page: str) -> list[tuple[Part, Surroundings]]:
        site = self.site
        if site.project.site_dir is None and not urls.is_web(
            page
        ):  # the "page" is a source, checked by itself
            path: str | None = os.path.normpath(site.project.root / page)
            parts = self.files.parts(path or "")[:1]
        else:
            path, parts = site.source_of(page), site.parts_of(page)
        return [
            (part, Surroundings(part.folder, site.root_of(page), site.url_of(page), path)) for part in parts
        ]


def _ending_of_typed(link: str) -> _Ending:
    if is_absolute(link):
        return _ABSOLUTE
    _, path, rest = split_link(link)
    placeholder = placeholder_of(link)
    if placeholder is None:
        return _Ending(_steps(urls.decode(path)), _rest(rest))
    if placeholder.kind is PlaceholderKind.LISTING:
        return _ANY
    # A placeholder that is left in the link runs into its first step, and an attachment loses its folders.
    return _Ending(_steps(urls.decode(path))[1:][-1:], _rest(rest))


@lru_cache(maxsize=4096)  # every page has the links of the navigation
def _endings_of_built(target: str, *files: str) -> tuple[_Ending, ...]:
    _, path, rest = split_link(target)
    endings = dict.fromkeys((_ABSOLUTE, _ANY))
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

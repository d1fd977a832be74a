"""Tells the settings and metadata that make a link from those that merely equal it."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from linkcore import log, urls
from linkcore.generators.link_syntax import LinkLikelihood, SettingUse
from linkcore.locate.index import SourceIndex
from linkcore.locate.readings import BuiltLink
from linkcore.locate.typed import Position, SourceLink, best
from linkcore.model import Role
from linkcore.site.map import SiteMap
from linkcore.source import is_prose
from linkcore.source.files import SourceFile
from linkcore.source.names import page_slug
from linkcore.source.occurrences import Occurrence

STATED_URL = "the URL that a page states for itself"
STATED_OUTPUT = "a page that is saved away from its usual URL"


class Candidates(NamedTuple):
    sure: list[SourceLink]  # markup, and values that are known to become links
    possible: list[SourceLink]  # other values
    ignored: list[SourceLink]


class SettingValues:
    def __init__(self, index: SourceIndex) -> None:
        self._index = index
        self._syntax = index.site.project.generator.link_syntax
        self._uses: dict[Position, SettingUse] = {}
        self._is_reused: dict[Position, bool] = {}

    def sort_out(self, links: list[SourceLink]) -> Candidates:
        candidates = Candidates([], [], [])
        for link in links:
            if link.ignored:
                candidates.ignored.append(link)
            elif not link.occurrence.is_setting:
                candidates.sure.append(link)
            elif (likelihood := self._use_of(link).likelihood) is LinkLikelihood.CERTAIN:
                candidates.sure.append(self._annotated(link))
            elif likelihood is not LinkLikelihood.NEVER:
                candidates.possible.append(self._annotated(link))
        return candidates

    def choose(self, possible: list[SourceLink]) -> list[SourceLink]:
        """Returns the likeliest of the values that nothing else explains a link better than."""
        rivals = best(possible)
        if len(rivals) < 2:
            return rivals
        chosen = max(rivals, key=lambda link: self._use_of(link).likelihood)
        other = next(link for link in rivals if link is not chosen).place
        return [chosen.refusing(f"{other.file}:{other.line} has the same value, and either may be the link")]

    def _use_of(self, link: SourceLink) -> SettingUse:
        if link.position not in self._uses:
            use = self._uses[link.position] = self._find_use(link)
            if use.likelihood is LinkLikelihood.NEVER:
                log.debug("%s:%s only equals a link: %s is no link setting", *link.place[:2], _dotted(link))
        return self._uses[link.position]

    def _find_use(self, link: SourceLink) -> SettingUse:
        use = self._syntax.use_of(link.occurrence.keys)
        if use.likelihood is LinkLikelihood.NEVER:
            return use
        if link.occurrence.syntax == "bare":  # a word of a sentence
            return SettingUse(LinkLikelihood.UNKNOWN)
        for variable in self._variables(link):
            if use.likelihood is not LinkLikelihood.CERTAIN and variable in self._linked_variables:
                return SettingUse(LinkLikelihood.CERTAIN, self._linked_variables[variable])
        return use

    def _variables(self, link: SourceLink) -> list[str]:
        """Returns what a template calls the value."""
        return [(holder + _dotted(link)).lower() for holder in self._syntax.value_holders]

    @cached_property
    def _stems(self) -> set[str]:
        """The variables to which the project's own templates add a path."""
        stems = set()
        for source in self._index.shared_sources:
            for occurrence in source.scan.occurrences:
                if first := re.match(r"\{\{-?\s*+([\w.]++)[^{}]*+\}\}.", occurrence.link):
                    stems.add(first[1].lower())
        return stems

    @cached_property
    def _linked_variables(self) -> dict[str, Role | None]:
        """The variables that the project's own templates make links of."""
        variables: dict[str, Role | None] = {}
        for source in self._index.shared_sources:
            for occurrence in source.scan.occurrences:
                last = re.search(r"\{\{-?\s*+([\w.]++)[^{}]*+\}\}$", occurrence.link)
                # A value that is used in several ways keeps the role that allows the least.
                if last and variables.get(last[1].lower()) != "active":
                    variables[last[1].lower()] = occurrence.role
        return variables

    def _annotated(self, link: SourceLink) -> SourceLink:
        link = link._replace(occurrence=link.occurrence._replace(role=self._use_of(link).role))
        if link.position not in self._is_reused:
            self._is_reused[link.position] = self._has_dependants(link)
        if self._is_reused[link.position]:
            return link.refusing(f"other values are built from {_dotted(link)}")
        return link

    def _has_dependants(self, link: SourceLink) -> bool:
        """Whether a template builds on the value, or a Python config uses the constant again."""
        keys = link.occurrence.keys
        if self._stems.intersection(self._variables(link)):
            return True
        if (
            not link.source.path.endswith(".py")
            or self._syntax.use_of(keys).likelihood is LinkLikelihood.CERTAIN
        ):
            return False
        name = re.escape(str(keys[0]))
        use = re.compile(rf"(?<![\w.]){name}\b(?![ \t]*+[:=])|=[ \t]*+{name}\b")
        configs = Path(os.path.dirname(link.source.path)).glob("*conf*.py")
        for source in (link.source, *(self._index.files.get(str(path)) for path in configs)):
            if source and use.search(re.sub(r"(?m)^[ \t]*+#.*", "", source.text)):
                return True
        return False


def _dotted(link: SourceLink) -> str:
    return ".".join(map(str, link.occurrence.keys))


class StatedUrls:
    def __init__(self, site: SiteMap) -> None:
        self._site = site
        self._syntax = site.project.generator.link_syntax

    def behind(self, built: BuiltLink) -> list[SourceLink]:
        """Returns the metadata behind a link that leads to no page."""
        path = self._site.path_of(built.target)
        if not self._syntax.url_key or not path:
            return []
        if stated := self._by_url.get(urls.without_fragment(built.target)):
            return stated
        moved = self._by_default_name.get(page_slug(path), [])
        return moved if len(moved) == 1 else []

    @cached_property
    def _by_url(self) -> dict[str, list[SourceLink]]:
        links = defaultdict(list)
        for source in self._sources:
            if link := self._value(source, self._syntax.url_key, STATED_URL):
                url = urls.resolve(link.occurrence.link.lstrip("/"), self._site.url)
                links[url or ""].append(link)
        return links

    @cached_property
    def _by_default_name(self) -> dict[str, list[SourceLink]]:
        links = defaultdict(list)
        for source in self._sources:
            link = self._value(source, self._syntax.output_key, STATED_OUTPUT)
            if link and not source.metadata.get(self._syntax.url_key):
                for name in set(source.slugs):
                    links[name].append(link)
        return links

    @cached_property
    def _sources(self) -> list[SourceFile]:
        site = self._site
        paths = dict.fromkeys([*site.pages_by_source, *site.sources.content])  # a page may be saved nowhere
        sources = (site.sources.get(path) for path in paths if is_prose(path))
        return list(filter(None, sources))

    def _value(self, source: SourceFile, key: str, rule: str) -> SourceLink | None:
        field = source.metadata.get(key)
        if field is None:
            return None
        occurrence = Occurrence(field.start, field.end, field.value, "value", "'", keys=(key,))
        return SourceLink(source, occurrence, self._site.sources.content_dir, self._site.url, rule=rule)

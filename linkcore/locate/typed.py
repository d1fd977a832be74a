"""A link as it is typed in a source: its parts, and the file that it names."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from linkcore import urls
from linkcore.generators.registry import placeholder_of
from linkcore.model import Place
from linkcore.site.map import SiteMap
from linkcore.source import format_of
from linkcore.source.files import SourceFile
from linkcore.source.names import page_for
from linkcore.source.occurrences import Occurrence

_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


class LinkParts(NamedTuple):
    prefix: str  # a placeholder, or a template's expression for the site's root
    path: str
    rest: str  # the query and the fragment


def is_absolute(link: str) -> bool:
    return bool(_ABSOLUTE.match(link))


def split_link(link: str) -> LinkParts:
    placeholder = placeholder_of(link)
    start = len(placeholder.text) if placeholder else 0
    path = urls.without_query(link[start:])
    return LinkParts(link[:start], path, link[start + len(path) :])


def named_file(link: str, folder: str, site: SiteMap) -> str | None:
    """Returns the source file that a link in `folder` would name, whether or not there is one."""
    path, placeholder = split_link(link).path, placeholder_of(link)
    if not path or is_absolute(link) or (placeholder and not placeholder.names_a_file):
        return None
    start = site.sources.content_dir if path.startswith("/") else folder
    return os.path.normpath(os.path.join(start, urls.decode(path).lstrip("/")))


def built_spellings(path: str) -> list[str]:
    """Returns the path as it is, and then the URLs that a Markdown file of that name would get."""
    if format_of(path) != "markdown":
        return [path]
    return [
        path,
        urls.address_of(page_for(path, folder_urls=True)) or "./",
        page_for(path, folder_urls=False),
    ]


class Position(NamedTuple):
    source: SourceFile
    offset: int


class SourceLink(NamedTuple):
    source: SourceFile
    occurrence: Occurrence
    folder: str  # where its path starts among the sources
    base: str | None  # the URL that it was read against; None if it was read as a source's path
    weak: bool = False  # counts only where nothing better explains the built link
    rule: str = ""  # for the debug log
    ignored: bool = False  # by a comment in the source

    @property
    def position(self) -> Position:
        return Position(self.source, self.occurrence.start)

    @property
    def place(self) -> Place:
        source, occurrence = self.source, self.occurrence
        return Place(source.name, source.line(occurrence.start), source.typed(occurrence))

    def refusing(self, why: str) -> SourceLink:
        """Returns the same link, which `fix` must leave to the author."""
        return self._replace(occurrence=self.occurrence._replace(refusal=why))


def distinct(links: Iterable[SourceLink]) -> list[SourceLink]:
    """Returns the first reading of each typed link."""
    first: dict[Position, SourceLink] = {}
    for link in links:
        first.setdefault(link.position, link)
    return list(first.values())


def strong(links: list[SourceLink]) -> list[SourceLink]:
    return distinct(link for link in links if not link.weak)


def best(links: list[SourceLink]) -> list[SourceLink]:
    return strong(links) or distinct(links)

"""Whether a source that a site's folder lacks may be one that a hook or a plugin adds to the build."""

import posixpath
import re
from collections.abc import Callable, Set
from functools import cached_property
from typing import NamedTuple

from linkcore import urls
from linkcore.files import relative
from linkcore.generators.base import Project
from linkcore.generators.configs import files_under
from linkcore.source.files import Unreadable, read_bytes

# It runs in every build that has a hook, where scanning each source would take too long.
_LINK_TO_A_SOURCE = re.compile(rb"\](?:\(|: *)<?((?!/)[^\s()<>#:]+\.md)\b")


class RecordedSources(NamedTuple):
    """What hooks and plugins did in one build. Names are paths from the site's folder of sources."""

    generated: Set[str]
    rewritten: Set[str]  # they are no sources, and yet the links to them did not reach the site as typed


Recorded = Callable[[Project], RecordedSources | None]  # None if no build like today's is on record


def rewritten_links(project: Project) -> set[str]:
    """Returns the absent sources whose links something has changed in the build that has just ended."""
    assert project.content_dir and project.site_dir
    pages = {relative(source, project.content_dir): page for page, source in project.page_sources.items()}
    rewritten = set()
    for name, page in pages.items():
        links = (
            _LINK_TO_A_SOURCE.findall(_read(f"{project.content_dir}/{name}")) if name.endswith(".md") else []
        )
        for link in set(links):
            named = posixpath.join(posixpath.dirname(name), urls.decode(link.decode(errors="replace")))
            if (named := posixpath.normpath(named)) in pages or named in project.generated_sources:
                continue
            if not re.search(b"href=[\"']?" + re.escape(link), _read(f"{project.site_dir}/{page}")):
                rewritten.add(named)
    return rewritten


def _read(path: str) -> bytes:
    try:
        return read_bytes(path)[0]
    except Unreadable:
        return b""


class GeneratedSources:
    """It answers for one site. Names are paths from that site's folder of sources."""

    def __init__(self, site: Project, recorded: Recorded) -> None:
        self._site = site
        record = recorded(site)
        self._has_record = record is not None
        self._generated, self._rewritten = record or RecordedSources(set(), set())

    def has(self, name: str) -> bool:
        return name in self._generated

    def why_unknown(self, name: str) -> str | None:
        """Returns why a link to this absent source may work all the same; None if nothing suggests that."""
        makers = " or ".join(self._site.source_makers)
        if not self._has_record:
            build = f"a full {self._site.generator.title} build with linkguard's plugin"
            return f"{makers} may add pages, and only {build} shows which"
        if name in self._rewritten or name.startswith("../"):
            return f"{makers} may rewrite such a link"
        if any(name.startswith(f"{folder}/") for folder in self._generated_folders):
            return f"{makers} adds pages to that folder"
        if self._rewritten and _stem(name) in self._stems:  # as plugins for translations and wiki links do
            return f"{makers} may take a page of that name from elsewhere"
        return None

    @cached_property
    def _generated_folders(self) -> set[str]:
        return set(map(posixpath.dirname, self._generated)) - {""}

    @cached_property
    def _stems(self) -> set[str]:
        folder = self._site.content_dir
        assert folder
        return set(map(_stem, [*files_under(folder, folder, (".md",)), *self._generated]))


def _stem(name: str) -> str:
    """Returns what `guide.md` and `de/guide.en.md` have in common."""
    return posixpath.basename(name).partition(".")[0]

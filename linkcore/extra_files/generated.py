"""Whether a source that a site's folder lacks may be one that a hook or a plugin adds to the build."""

import posixpath
from functools import cached_property

from linkcore.generators.base import Project
from linkcore.settings import Settings
from linkcore.site.record import RecordedSources, recorded_sources
from linkcore.source import is_prose
from linkcore.source.folders import names_under


class GeneratedSources:
    """The sources that hooks and plugins add to one site. Names are paths from its folder of sources."""

    def __init__(self, owner: Project, settings: Settings) -> None:
        self._owner = owner
        record = recorded_sources(owner, settings)
        self._has_record = record is not None
        self._generated, self._rewritten = record or RecordedSources(set(), set())

    def has(self, name: str) -> bool:
        return name in self._generated

    def why_unknown(self, name: str) -> str | None:
        """Returns why a link to this absent source may work all the same; None if nothing suggests that."""
        makers = " or ".join(self._owner.source_makers)
        if not self._has_record:
            build = f"a full {self._owner.generator.title} build with linkguard's plugin"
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
        folder = self._owner.content_dir
        assert folder
        return set(map(_stem, [*filter(is_prose, names_under(folder, folder)), *self._generated]))


def _stem(name: str) -> str:
    """Returns what `guide.md` and `de/guide.en.md` have in common."""
    return posixpath.basename(name).partition(".")[0]

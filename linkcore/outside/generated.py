"""Whether a source that a site's folder lacks may be one that a hook or a plugin adds to the build."""

import os
import posixpath
from collections.abc import Callable
from functools import cached_property

from linkcore.generators.base import Project
from linkcore.generators.configs import files_under

# The sources that the project's last build generated; None if no such build is on record.
Recorded = Callable[[Project], frozenset[str] | None]


class GeneratedSources:
    """It answers for one site. Names are paths from that site's folder of sources."""

    def __init__(self, site: Project, recorded: Recorded) -> None:
        self._site = site
        self._generated = recorded(site)

    def has(self, name: str) -> bool:
        return name in (self._generated or ())

    def why_unknown(self, name: str) -> str | None:
        """Returns why a link to this absent source may work all the same; None if nothing suggests that."""
        makers = " or ".join(self._site.source_makers)
        if self._generated is None:
            return f"{makers} may add pages, and only a build with linkguard's plugin shows which"
        if name.startswith("../"):
            return f"{makers} may rewrite a link that leaves the folder of sources"
        if any(name.startswith(f"{folder}/") for folder in self._generated_folders):
            return f"{makers} adds pages to that folder"
        if _stem(name) in self._stems:  # as plugins for translations and for wiki links do
            return f"{makers} may take a page of that name from elsewhere"
        return None

    @cached_property
    def _generated_folders(self) -> set[str]:
        return set(map(posixpath.dirname, self._generated or ())) - {""}

    @cached_property
    def _stems(self) -> set[str]:
        folder = self._site.content_dir
        assert folder
        return set(map(_stem, [*files_under(folder, folder, (".md",)), *(self._generated or ())]))


def _stem(name: str) -> str:
    """Returns what `guide.md` and `de/guide.en.md` have in common."""
    return os.path.basename(name).partition(".")[0]

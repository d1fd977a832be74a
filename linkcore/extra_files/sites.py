"""Tells a site's sources, whose links are the generator's to resolve, from files read on a code host."""

import os
import posixpath
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from linkcore import log
from linkcore.errors import LinkguardError
from linkcore.files import is_under
from linkcore.generators import registry
from linkcore.generators.base import Project
from linkcore.settings import Settings
from linkcore.site.map import SiteMap
from linkcore.site.record import RecordedSources, recorded_sources
from linkcore.source import is_prose
from linkcore.source.folders import names_under

_READ_ON_THE_HOST = ("readme", "changelog", "changes", "history", "contributing", "security")


def is_read_on_the_host(path: str) -> bool:
    return Path(path).stem.lower() in _READ_ON_THE_HOST


class Sites:
    """The run's own site, and any other that has its config in the repository."""

    def __init__(self, site: SiteMap) -> None:
        self._site = site
        self._by_folder: dict[Path, Project | None] = {site.project.root: site.project}

    def owner_of(self, path: str) -> Project | None:
        """Returns the site that has this file among its sources."""
        site, real = self._site, os.path.realpath(path)
        if _has_source(site.project, real) or (site.settings.content and site.sources.is_content(real)):
            return site.project
        for folder in Path(path).parents:
            if not folder.is_relative_to(site.sources.readable_folder):
                break
            project = self._project_in(folder)
            if project and _has_source(project, real):
                return project
        return None

    def pages_showing(self, path: str) -> list[str]:
        """Returns the site's sources that include the file as it is, or are symlinks to it."""
        return self._shown_in.get(os.path.realpath(path), [])

    @cached_property
    def _shown_in(self) -> dict[str, list[str]]:
        sources, shown_in = self._site.sources, defaultdict(list)
        for path in filter(is_prose, sources.content):
            parts = sources.parts(path)
            for part in parts if os.path.islink(path) else parts[1:]:
                if part.folder == os.path.dirname(path):
                    shown_in[part.source.path].append(path)
        return shown_in

    def _project_in(self, folder: Path) -> Project | None:
        if folder not in self._by_folder:
            self._by_folder[folder] = _read_project(folder)
        return self._by_folder[folder]


def _read_project(folder: Path) -> Project | None:
    config = registry.config_in(folder)
    if config is None:
        return None
    try:
        return config.generator.read(config.file).project
    except LinkguardError as error:  # a template for new projects, say
        log.debug("%s; every file under %s is taken for a source", error, folder)
        return Project(root=folder, config_file=config.file)


def _has_source(project: Project, real_path: str) -> bool:
    if project.config_file is None:
        return False
    if project.content_dir is None or not project.content_dir.is_dir():
        # Its sources could be anywhere but beside the config.
        return is_under(os.path.dirname(os.path.dirname(real_path)), os.path.realpath(project.root))
    if Path(real_path).parent == project.root.resolve() and is_read_on_the_host(real_path):
        return False  # even where the whole project is the folder of sources
    folders = [project.content_dir, *project.shared_sources]
    return any(is_under(real_path, os.path.realpath(folder)) for folder in folders)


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

"""Which files are the project's sources, and which one a page came from where no generator says."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from linkcore.files import is_under, relative
from linkcore.generators.base import Project
from linkcore.settings import Settings
from linkcore.source import folders, format_of, is_document, is_prose
from linkcore.source.files import SourceFiles
from linkcore.source.folders import Glob
from linkcore.source.names import route, slug

_MOST_NAMED = 5


class ProjectSources(SourceFiles):
    """The files that a project's site is made from."""

    def __init__(self, project: Project, settings: Settings, earlier: SourceFiles | None = None) -> None:
        include_dirs = [*project.include_dirs, project.root, project.content_dir or project.root]
        super().__init__(project.root, project.generator.python_markdown, include_dirs, earlier)
        self.project, self.settings = project, settings

    def are_known(self) -> bool:
        project = self.project
        known = project.page_sources or project.shared_sources or project.content_dir or self.settings.content
        return bool(known) or project.site_dir is None

    def walk(self, folder: str, hidden: tuple[str, ...] = ()) -> Iterator[str]:
        """Yields the files under a folder, and does not enter the built site."""
        skip = [os.path.normpath(self.project.site_dir)] if self.project.site_dir else []
        return folders.walk(folder, self.may_read, hidden=hidden, skip=skip)

    def matching(self, glob: str) -> list[str]:
        """Returns the files of any format that a glob from the settings names."""
        return Glob.parse(glob, self.project.root).files(self.may_read)

    @cached_property
    def content(self) -> list[str]:
        """What `content` names; else the text sources in the generator's folder."""
        if self.settings.content:
            return self._named_content()
        # Where that folder is the whole project, its HTML is a theme or an old build.
        if self.project.generator.owns_project and is_under(str(self.project.root), self.content_dir):
            return [path for path in self.content_tree if is_prose(path)]
        return [path for path in self.content_tree if is_document(path) or format_of(path) == "css"]

    def _named_content(self) -> list[str]:
        site_dir = self.project.site_dir
        meant, built = [], []
        for text in self.settings.content:
            glob = Glob.parse(text, self.project.root)
            for path in glob.sources(self.may_read):
                if self.project.is_built_file(path) and not is_under(glob.folder, site_dir):
                    built.append(path)
                else:
                    meant.append(path)
        # A wide glob takes in the built site only where that is all there is: a site written by hand.
        return list(dict.fromkeys(meant or built))

    @cached_property
    def content_tree(self) -> list[str]:
        """The files that a link between sources can name."""
        return [path for path in self._in_content_dir if not self._is_data_file(path)]

    @cached_property
    def _in_content_dir(self) -> list[str]:
        if self.project.content_dir is None and not self.settings.content:
            return []
        paths = self.walk(self.content_dir, self.project.generator.link_syntax.data_files)
        return [path for path in paths if not self.project.is_built_file(path)]

    @cached_property
    def data_files(self) -> list[str]:
        """The YAML files among the sources that feed many pages."""
        if not self.project.generator.link_syntax.data_files:
            return []
        return list(filter(self._is_data_file, self._in_content_dir))

    def _is_data_file(self, path: str) -> bool:
        return os.path.basename(path) in self.project.generator.link_syntax.data_files

    @cached_property
    def content_dir(self) -> str:
        if self.project.content_dir or not self.settings.content:
            return os.path.normpath(self.project.content_dir or self.project.root)
        return Glob.parse(self.settings.content[0], self.project.root).folder

    def is_content(self, real_path: str) -> bool:
        return real_path in self._real_content

    @cached_property
    def _real_content(self) -> set[str]:
        return set(map(os.path.realpath, self.content))

    def unbuilt_sources(self) -> list[str]:
        """Returns the files that `--sources` checks."""
        if self.settings.content or self.project.content_dir:
            return self.content
        return list(filter(is_document, self.walk(str(self.project.root))))

    @cached_property
    def shared(self) -> list[str]:
        """The files of the config and of the project's own theme."""
        files: list[str] = []
        for path in map(os.path.normpath, self.project.shared_sources):
            files += self.walk(path) if os.path.isdir(path) else [path]
        return files

    def notes(self) -> list[str]:
        """Returns a line for the report if some sources were not read."""
        names = sorted(relative(path, self.root) for path in self.led_out)
        if not names:
            return []
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        return [f"not read, being symlinks out of the project: {', '.join(names[:_MOST_NAMED])}{more}"]


class Routes:
    def __init__(self, files: ProjectSources) -> None:
        self.files, self.content_dir = files, files.content_dir
        sheets = [path for path in files.shared if path.endswith(".css")]
        self.sources = list(dict.fromkeys(files.content + sheets))

    def source_of(self, page: str) -> str | None:
        """Returns the source whose path or slug fits a page better than all others, if one does."""
        copied = os.path.normpath(os.path.join(self.content_dir, page))
        is_copy = self.files.project.generator.copies_html and format_of(page) in ("html", "css")
        if is_copy and is_under(copied, self.content_dir) and os.path.isfile(copied):
            return copied
        parts = route(page).split("/")
        by_path = self._with_ending(parts)
        # A generator that names its pages by slug copies only other files by name.
        if by_path and (
            not self.files.project.generator.names_pages_by_slug or format_of(by_path) in ("html", "css")
        ):
            return by_path
        return self._with_slug(parts[-1])

    def _with_ending(self, parts: list[str]) -> str | None:
        for skipped in range(len(parts)):
            if candidates := self._by_ending.get("/".join(parts[skipped:])):
                nearest = min(candidates)
                return candidates[nearest][0] if len(candidates[nearest]) == 1 else None
        return None

    def _with_slug(self, name: str) -> str | None:
        candidates = self._by_slug.get(slug(name), set()) if name else set()
        return next(iter(candidates)) if len(candidates) == 1 else None

    @cached_property
    def _by_ending(self) -> dict[str, dict[int, list[str]]]:
        """The sources whose route has that ending, by how many folders come before it."""
        endings: defaultdict[str, dict[int, list[str]]] = defaultdict(dict)
        for path in self.sources:
            start = self.content_dir if is_under(path, self.content_dir) else self.files.project.root
            parts = route(relative(path, start)).split("/")
            for depth in range(len(parts)):
                endings["/".join(parts[depth:])].setdefault(depth, []).append(path)
        return endings

    @cached_property
    def _by_slug(self) -> dict[str, set[str]]:
        slugs = defaultdict(set)
        for path in self.sources:
            for name in self._slugs_of(path):
                slugs[name].add(path)
        return slugs

    def _slugs_of(self, path: str) -> list[str]:
        """Returns what a blog may have named a source's page after."""
        source = self.files.get(path) if is_prose(path) else None
        return self.files.project.generator.page_slugs(source) if source else []

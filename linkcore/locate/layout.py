"""Which files are the project's sources, and which built page each one became."""

import os
from collections.abc import Iterator
from functools import cached_property

from linkcore import urls
from linkcore.files import is_under
from linkcore.locate.routes import Routes
from linkcore.settings import Settings
from linkcore.source import DOCUMENTS, folders, format_of
from linkcore.source.files import Files
from linkcore.source.folders import Glob


def is_document(path: str) -> bool:
    return format_of(path) in DOCUMENTS and not path.endswith(".svg")


class Layout:
    def __init__(self, files: Files, settings: Settings) -> None:
        self.files = files
        self.project = files.project
        self.settings = settings
        self.site_url = settings.site_url or urls.NO_SITE

    def has_sources(self) -> bool:
        project = self.project
        known = project.page_sources or project.shared_sources or project.content_dir or self.settings.content
        return bool(known) or project.site_dir is None

    def walk(self, folder: str, hidden: tuple[str, ...] = ()) -> Iterator[str]:
        """It does not enter the built site."""
        skip = [os.path.normpath(self.project.site_dir)] if self.project.site_dir else []
        return folders.walk(folder, self.files.may_read, hidden=hidden, skip=skip)

    def matching(self, glob: str) -> list[str]:
        """The files of any format that a glob from the settings names."""
        return Glob.parse(glob, self.project.root).files(self.files.may_read)

    @cached_property
    def content(self) -> list[str]:
        """What `content` names; else the text sources in the generator's folder."""
        if self.settings.content:
            return self._named_content()
        # Where that folder is the whole project, its HTML is a theme or an old build.
        if self.project.generator.owns_project and is_under(str(self.project.root), self.content_dir):
            return [path for path in self.content_tree if format_of(path) in ("markdown", "rst")]
        return [path for path in self.content_tree if is_document(path) or format_of(path) == "css"]

    def _named_content(self) -> list[str]:
        site_dir = self.project.site_dir
        meant, built = [], []
        for text in self.settings.content:
            glob = Glob.parse(text, self.project.root)
            for path in glob.sources(self.files.may_read):
                if self.project.is_built_file(path) and not is_under(glob.folder, site_dir):
                    built.append(path)
                else:
                    meant.append(path)
        # A wide glob takes in the built site only where that is all there is: a site written by hand.
        return list(dict.fromkeys(meant or built))

    @cached_property
    def content_tree(self) -> list[str]:
        """Every file that a link between sources can name."""
        return [path for path in self._in_content_dir if not self._is_data_file(path)]

    @cached_property
    def _in_content_dir(self) -> list[str]:
        if self.project.content_dir is None and not self.settings.content:
            return []
        paths = self.walk(self.content_dir, self.project.generator.link_syntax.data_files)
        return [path for path in paths if not self.project.is_built_file(path)]

    @cached_property
    def data_files(self) -> list[str]:
        """YAML files among the sources that feed many pages."""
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

    def is_left_out(self, file: str) -> bool:
        """Whether the generator is known to have made no page of a document."""
        is_text = format_of(file) in ("markdown", "rst")
        return is_text and self.project.has_source_map and file not in self.pages_by_source

    def unbuilt_sources(self) -> list[str]:
        """What `--sources` checks."""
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

    def page_url(self, page: str) -> str:
        return page if urls.is_web(page) else urls.page_url(page, self.settings.site_url)

    def root_url(self, page: str) -> str:
        """The root of the site that a page is on."""
        return urls.origin(page) + "/" if urls.is_web(page) and not self.settings.site_url else self.site_url

    def built_path(self, url: str) -> str | None:
        """The path of a URL from the site's root; None if it is elsewhere."""
        if not urls.is_web(url):
            return None
        root, path = urls.path(self.site_url), urls.path(url)
        is_crawl = self.project.site_dir is None and not self.settings.site_url
        is_own_host = is_crawl or urls.authority(url) == urls.authority(self.site_url)
        return urls.decode(path.removeprefix(root)) if is_own_host and path.startswith(root) else None

    def source_of(self, page: str) -> str | None:
        """The source of a built file or URL: as the generator says, or else as the paths suggest."""
        path = self.built_path(page) if urls.is_web(page) else page
        if path is None:
            return None
        known = self.project.page_sources
        for name in (path, f"{path}/index.html".replace("//", "/").lstrip("/"), f"{path}.html"):
            if name in known:
                return os.path.normpath(known[name])
        if self.project.has_source_map and not path.endswith(
            ".css"
        ):  # the generator made it from no one file
            return None
        return self._routes.source_of(path)

    @cached_property
    def _routes(self) -> Routes:
        sheets = [path for path in self.shared if path.endswith(".css")]
        return Routes(list(dict.fromkeys(self.content + sheets)), self.content_dir, self.files)

    @cached_property
    def pages_by_source(self) -> dict[str, str]:
        return {
            os.path.normpath(source): page for page, source in reversed(self.project.page_sources.items())
        }

"""The files that a build is made from, with a checksum of each. File times mean nothing in CI."""

import os
import posixpath
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache

from linkcore import urls
from linkcore.files import in_project, relative
from linkcore.generators.base import Project
from linkcore.generators.configs import is_excluded
from linkcore.settings import Settings
from linkcore.site.sources import ProjectSources
from linkcore.source import format_of, is_prose
from linkcore.source.files import Unreadable, may_include, read_bytes
from linkcore.source.folders import walk

Checksums = dict[str, int]  # by the file's path from the project's root

# Every build that has a hook needs these, so a source is scanned only to confirm one that seems rewritten.
_LINK_TO_A_SOURCE = re.compile(rb"\](?:\(|: *)<?((?!/)[^\s()<>#:]+\.md)\b")
_PRESENT = -1  # the checksum of a file that holds no link, or cannot be read
_OTHER_TEXT = ("", ".ipynb", ".txt", ".xml", ".adoc", ".pyi")


class Inputs:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._project = project
        self._root = os.path.join(project.root, "")
        self._files = ProjectSources(project, settings)
        self._may_read = cache(self._files.may_read)
        ours = [in_project(project.root, name) for name in (*settings.reports, settings.baseline)]
        self._output_files = {os.path.normpath(path) for path in ours}
        folders = (project.site_dir, settings.state_dir(project.root))
        self._output_folders = [os.path.normpath(folder) for folder in folders if folder]

    def checksums(self) -> Checksums:
        """Returns those of the content, the config, the theme's overrides, scripts, and included files."""
        found: Checksums = {}
        pending = [*self._listed(), *self._sources_of_pages()]
        while pending:
            path = pending.pop()
            name = self.name_of(path)
            if name in found or not os.path.isfile(path):
                continue
            data = self._read(path)
            found[name] = _checksum(data)
            if data and is_prose(path) and may_include(data.decode("latin-1")):
                pending += (part.source.path for part in self._files.parts(path)[1:])
        return found

    def rewritten_links(self) -> set[str]:
        """Returns the absent sources whose links something has changed in the build that has just ended."""
        project = self._project
        assert project.content_dir and project.site_dir
        pages = {relative(source, project.content_dir): page for page, source in project.page_sources.items()}
        rewritten = set()
        for name, page in pages.items():
            path = os.path.normpath(project.content_dir / name)
            links = (
                _LINK_TO_A_SOURCE.findall(self._read(path) or b"") if format_of(name) == "markdown" else []
            )
            for link in set(links):
                typed = link.decode(errors="replace")
                named = posixpath.normpath(posixpath.join(posixpath.dirname(name), urls.decode(typed)))
                if named in pages or named in project.generated_sources or not self._has_link(path, typed):
                    continue
                if not re.search(
                    b"href=[\"']?" + re.escape(link), self._read(f"{project.site_dir}/{page}") or b""
                ):
                    rewritten.add(named)
        return rewritten

    def _has_link(self, path: str, link: str) -> bool:
        source = self._files.get(path)
        return source is not None and any(found.link.startswith(link) for found in source.all_occurrences)

    def changed_since(self, recorded: Checksums) -> list[str]:
        """Returns the files that were edited, added or deleted."""
        changed = set(map(self.name_of, filter(os.path.isfile, self._listed()))) - recorded.keys()
        changed.update(name for name, checksum in recorded.items() if self._differs(name, checksum))
        return sorted(changed)

    def have_scripts_changed(self, recorded: Checksums) -> bool:
        """Whether any of the code that the build runs has been edited or deleted."""
        scripts = [name for name in map(self.name_of, self._project.scripts) if name in recorded]
        return any(self._differs(name, recorded[name]) for name in scripts)

    def _differs(self, name: str, checksum: int) -> bool:
        path = os.path.normpath(os.path.join(self._root, name))
        return not os.path.isfile(path) or _checksum(self._read(path)) != checksum

    def name_of(self, path: str | os.PathLike[str]) -> str:
        """Returns the path from the project's root, which holds wherever the project is moved to."""
        text = os.fspath(path)
        if text.startswith(self._root):  # far quicker than the general way
            return text.removeprefix(self._root).replace(os.sep, "/")
        return relative(text, self._root)

    def _listed(self) -> list[str]:
        """Returns the files that the generator finds by looking in a folder, or that its config names."""
        project = self._project
        paths = self._content()
        for shared in map(os.path.normpath, project.shared_sources + project.scripts):
            paths += self._walk(shared)
        for code in project.generator.documented_code(project):
            paths += [path for path in self._walk(str(code)) if path.endswith((".py", ".pyi"))]
        return list(filter(self._is_input, paths))

    def _content(self) -> list[str]:
        """Returns the files in the folder of sources that the build reads."""
        project = self._project
        if project.content_dir is None:
            return []
        sources = set(map(os.fspath, project.page_sources.values()))
        source_folders = set(map(os.path.dirname, sources)) - {os.fspath(project.root)}
        # Where the folder holds all of the project, most of its files are no sources.
        holds_project = project.root.is_relative_to(project.content_dir)
        paths = []
        for path in self._walk(str(project.content_dir)):
            if path in sources:
                is_content = True
            elif is_prose(path):
                is_content = not is_excluded(project, path)
            else:
                is_content = not holds_project or os.path.dirname(path) in source_folders
            if is_content:
                paths.append(path)
        return paths

    def _walk(self, path: str) -> Iterator[str]:
        if not os.path.isdir(path):
            return iter([path])
        data_files = self._project.generator.link_syntax.data_files
        return walk(path, self._may_read, hidden=data_files, skip=self._output_folders)

    def _sources_of_pages(self) -> list[str]:
        """Returns the pages' sources, but for those that plugins make in temporary or hidden folders."""
        paths = map(os.fspath, self._project.page_sources.values())
        lasting = [path for path in paths if path.startswith(self._root)]
        return [path for path in lasting if "/." not in "/" + self.name_of(path) and self._is_input(path)]

    def _is_input(self, path: str) -> bool:
        return path not in self._output_files and not path.endswith("~")  # an editor's backup

    def _read(self, path: str) -> bytes | None:
        """Returns a file's bytes, or None where its presence is all that counts."""
        if not format_of(path) and os.path.splitext(path)[1] not in _OTHER_TEXT:
            return None
        # One answer serves a whole folder, but for its symlinks.
        if not self._may_read(path if os.path.islink(path) else os.path.dirname(path)):
            return None
        try:
            return read_bytes(path)[0]
        except Unreadable:
            return None


def checksum_of_pages(site_dir: os.PathLike[str], pages: Iterable[str]) -> int:
    """Returns one checksum for all pages, by which a build is known wherever it has been copied to."""
    checksum = 0
    for page in pages:
        try:
            checksum = zlib.crc32(read_bytes(os.path.join(site_dir, page))[0], checksum)
        except Unreadable:
            checksum = zlib.crc32(b"absent", checksum)
    return checksum


def _checksum(data: bytes | None) -> int:
    return _PRESENT if data is None else zlib.crc32(data)

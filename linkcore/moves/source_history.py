"""The sources as they were, from git."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from linkcore import log
from linkcore.files import is_under, relative
from linkcore.git.history import FileChange, Repository
from linkcore.git.objects import GitError
from linkcore.moves.likeness import Prose, phrases_of, share
from linkcore.moves.renames import Rename, renames_in
from linkcore.site.map import SiteMap
from linkcore.source import is_prose
from linkcore.source.files import SourceFile
from linkcore.source.names import page_slug, route

_VERSIONS = 30  # of one file
_RECENT_FILES = 500
_A_TRACE = 0.2


class _Before(NamedTuple):
    change: FileChange
    source: SourceFile  # as it was


class SourceHistory:
    """The earlier names and texts of a folder's sources.

    Paths are as the project names them, which may be through a symlink.
    """

    def __init__(self, git: Repository, site: SiteMap, folder: str) -> None:
        self._git, self._site = git, site
        self._folder, self._real_folder = folder, os.path.realpath(folder)
        self._renames = renames_in(git, folder, site.project.site_dir)
        self.phrases_beside = cache(self._phrases_beside)
        self._has_lost_lines = cache(_has_lost_lines)
        self._links: dict[str, set[str]] = {}
        self._sources: dict[str, SourceFile] = {}

    def read_ahead(self) -> None:
        """Asks git all that depends on no finding. The answers stay with `git`."""
        if self._git.is_partial:  # what it lacks is worth a note only if a finding needs it
            return
        self._renames.read_ahead()
        self._git.versions(self._real_folder)
        log.debug("%d sources have changed lately", len(self._recent_versions))

    def successor(self, file: str) -> Rename | None:
        """Returns what a file that is gone has become."""
        if "\0" in file or os.path.exists(file):
            return None
        rename = self._renames.successor(os.path.realpath(file))
        return rename._replace(old=file, new=self._named(rename.new)) if rename else None

    def predecessors(self, file: str) -> list[Rename]:
        renames = self._renames.predecessors(os.path.realpath(file))
        return [rename._replace(old=self._named(rename.old), new=file) for rename in renames]

    def deleted_source(self, path: str) -> str | None:
        """Returns the file, now gone, that a path of the site was made from."""
        files = [file for file in self._deleted_by_route.get(route(path), []) if not os.path.exists(file)]
        if len(files) > 1:  # `a.md` became `a/index.md`, and then moved on
            successors = {rename.new: rename.old for rename in map(self.successor, files) if rename}
            files = list(successors.values())
        return files[0] if len(files) == 1 else None

    def former_source(self, path: str) -> str | None:
        """Returns the file that a path of the site was made from, before it was deleted or lost that slug."""
        project = self._site.project
        if file := self.deleted_source(path):
            return file
        if not project.generator.names_pages_by_slug or any(
            map(project.is_listing, self._site.spellings(path))
        ):
            return None
        files = self._by_lost_slug.get(page_slug(path), set())
        return next(iter(files)) if len(files) == 1 else None

    def is_rewritten(self, file: str) -> bool:
        """Whether a file lost nearly all its text with its slug, as when it is used for another post."""
        for change, before in self._recent_versions:
            now = self._now(change) if self._named(change.old) == file else None
            if now is not None and _slugs_of(before) - _slugs_of(now):
                old, new = (Prose.of_file(file, s.text.encode(errors="replace")) for s in (before, now))
                return bool(old.phrases) and share(old.phrases, new.phrases) < _A_TRACE
        return False

    def origin_of_line(self, source: SourceFile, offset: int) -> str | None:
        """Returns the other file that the line at this offset was lately cut from."""
        start = source.text.rfind("\n", 0, offset) + 1
        line = source.text[start:].partition("\n")[0].strip()
        commits = self._recent_commits.get(source.path, ())
        origins = set()
        for change, before in self._recent_versions if commits else ():
            if change.commit in commits and change.old != source.path and line in before.text:
                now = self._now(change)
                if now is None or line not in now.text:
                    origins.add(self._named(change.old))
        return origins.pop() if len(origins) == 1 else None

    def links_before(self, rename: Rename) -> set[str]:
        """Returns the links that a file had under its old name."""
        if not self._links:  # a folder's files move together, and one process can read them all
            deleted = [c for c in self._recent_changes if c.status == "D" and is_prose(c.old)]
            self._read({change.old_blob: change.old for change in deleted})
        if rename.old_blob not in self._links:
            before = self._read({rename.old_blob: rename.old})
            self._links[rename.old_blob] = {found.link for file in before for found in file.scan.occurrences}
        return self._links[rename.old_blob]

    def _versions(self, file: str) -> Iterator[SourceFile]:
        """Yields what was committed under the file's present and former names, the latest first."""
        for name in self._names_of(file):
            blobs = self._git.versions(self._scope_of(name)).get(os.path.realpath(name), [])
            yield from self._read(dict.fromkeys(blobs[:_VERSIONS], name))

    def versions_that_lost_lines(self, file: str) -> Iterator[SourceFile]:
        """Yields the latest version, and each earlier one that has a line which the next lacks.

        Only those can be the last to have had a heading. Most versions of a changelog are not among them.
        """
        later = None
        for version in self._versions(file):
            if later is None or self._has_lost_lines(version, later):
                yield version
            later = version

    def _phrases_beside(self, version: SourceFile, file: str) -> set[str] | None:
        """Returns another file's phrases from when this version was last current, or None if unknown."""
        try:
            commit = "HEAD"
            for change in self._git.latest_changes(self._scope_of(version.path)):
                if change.commit and self._sources.get(change.old_blob) is version:
                    commit = f"{change.commit}^"
                    break
            paths = [os.path.realpath(name) for name in self._names_of(file)]
            names = [(commit, relative(path, self._git.top)) for path in paths if "\n" not in path]
            contents = self._git.blobs(list(filter(None, self._git.ids_at(names))))
        except GitError, UnicodeError:
            return None
        if None in contents:
            return None
        return phrases_of(b" ".join(filter(None, contents)).decode(errors="replace"))

    def _names_of(self, file: str) -> list[str]:
        return [file, *(rename.old for rename in self.predecessors(file))]

    def _scope_of(self, file: str) -> str:
        """Returns the path to ask git about for a file.

        One question to git covers the folder. A file elsewhere needs its own.
        """
        path = os.path.realpath(file)
        return self._real_folder if is_under(path, self._real_folder) else path

    def _now(self, change: FileChange) -> SourceFile | None:
        return self._site.sources.get(self._named(change.old)) if os.path.isfile(change.old) else None

    def _read(self, files_by_blob: dict[str, str]) -> list[SourceFile]:
        """Returns the versions that git can read."""
        unread = [blob for blob in files_by_blob if blob not in self._sources]
        try:
            contents = self._git.contents(unread)
        except GitError:
            contents = [None] * len(unread)
        for blob, data in zip(unread, contents, strict=True):
            if data is not None:
                self._sources[blob] = self._site.sources.earlier_version(files_by_blob[blob], data)
        return [self._sources[blob] for blob in files_by_blob if blob in self._sources]

    @cached_property
    def _recent_changes(self) -> list[FileChange]:
        """The recent changes under the folder, committed or not."""
        return self._git.recent_changes(self._real_folder)

    @cached_property
    def _recent_commits(self) -> dict[str, set[str]]:
        """The recent commits, by the path that they touched."""
        commits = defaultdict(set)
        for change in self._recent_changes:
            commits[change.new].add(change.commit)
        return commits

    @cached_property
    def _recent_versions(self) -> list[_Before]:
        changes = [c for c in self._recent_changes if c.status != "A" and is_prose(c.old)]
        del changes[_RECENT_FILES:]
        self._read({change.old_blob: change.old for change in changes})
        return [_Before(c, self._sources[c.old_blob]) for c in changes if c.old_blob in self._sources]

    @cached_property
    def _by_lost_slug(self) -> dict[str, set[str]]:
        files = defaultdict(set)
        for change, before in self._recent_versions:
            # Counted, since a file is often named after the title that it has lost.
            for lost in filter(None, _slugs_of(before) - _slugs_of(self._now(change))):
                files[lost].add(self._named(change.old))
        return files

    @cached_property
    def _deleted_by_route(self) -> dict[str, list[str]]:
        routes = defaultdict(list)
        for path in self._renames.deleted():
            routes[route(relative(path, self._real_folder))].append(self._named(path))
        return routes

    def _named(self, real_path: str) -> str:
        return os.path.normpath(os.path.join(self._folder, relative(real_path, self._real_folder)))


def _slugs_of(source: SourceFile | None) -> Counter[str]:
    return Counter(source.slugs) if source else Counter()


def _has_lost_lines(earlier: SourceFile, later: SourceFile) -> bool:
    return not Counter(earlier.text.split("\n")) <= Counter(later.text.split("\n"))

"""Tells what this branch has removed from what it merely lacks, because another branch added it later.

The inventory names no source and no commit, so the evidence is files' paths, titles and headings.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from linkcore import log
from linkcore.files import is_under, relative
from linkcore.git.history import Repository
from linkcore.git.objects import GitError
from linkcore.published.compare import Loss, Removal
from linkcore.site.map import SiteMap
from linkcore.source import format_of, is_document, is_prose
from linkcore.source.files import SourceFile
from linkcore.source.names import page_slug, route
from linkcore.verdict.redirects import is_locale

_CODE = (".py", ".pyi")


class Branch:
    """The checked-out work, beside the other branches and tags of its clone."""

    def __init__(self, git: Repository, site: SiteMap) -> None:
        self._git, self._site = git, site

    def is_behind_on(self, loss: Loss) -> bool:
        """Whether another branch has added what is lost, and this one has not had it since they parted."""
        try:
            is_behind = any(self._was_added(loss, fork) for fork in self._forks)
        except GitError as error:
            log.debug("git cannot tell whether this branch is behind the published site: %s", error)
            return False
        log.debug("%s branch has added %s", "another" if is_behind else "no other", loss.address)
        return is_behind

    def _was_added(self, loss: Loss, fork: _Fork) -> bool:
        parts = [part.source.path for part in self._site.parts_of(loss.page)] if loss.page else []
        parts += fork.theirs.included_by(parts)
        if True not in fork.theirs.give(loss, parts):
            return False
        # A version that git cannot read may have had it too.
        return all(had is False for versions in (fork.base, fork.ours) for had in versions.give(loss, parts))

    @cached_property
    def _forks(self) -> list[_Fork]:
        forks = []
        with suppress(GitError):
            for tip in self._git.unmerged_commits():
                if base := self._git.fork_point(tip):  # a branch that holds the built site has none
                    forks.append(_Fork(self._git, self._site, base, tip))
        return forks


class _Fork:
    """Where another branch has parted from this one, with the files that either has changed since."""

    def __init__(self, git: Repository, site: SiteMap, base: str, tip: str) -> None:
        self._git, self._site, self._base_commit = git, site, base
        if tip in git.main_commits:
            git.download_changes(f"{base}..{tip}")
        changes = git.changes_between(base, tip)
        self.base = _Versions(git, site, ((change.old, change.old_blob) for change in changes))
        self.theirs = _Versions(git, site, ((change.new, change.new_blob) for change in changes))

    @cached_property
    def ours(self) -> _Versions:
        """The versions that this branch has had since. After a squash merge, they include the other's."""
        steps = self._git.steps_since(self._base_commit)
        blobs = [(step.old, step.old_blob) for step in steps] + [(step.new, step.new_blob) for step in steps]
        self._git.download_blobs([blob for path, blob in blobs if _is_readable(path) and blob.strip("0")])
        return _Versions(self._git, self._site, blobs)


class _Versions:
    """Some versions of files, each a path with a blob. They are read when they are first needed."""

    def __init__(self, git: Repository, site: SiteMap, blobs: Iterable[tuple[str, str]]) -> None:
        self._git, self._site = git, site
        self._blobs: defaultdict[str, list[str]] = defaultdict(list)  # by path
        for path, blob in dict.fromkeys(blobs):
            if blob.strip("0"):
                self._blobs[path].append(blob)
        self._sources: dict[str, list[SourceFile | None]] = {}

    def give(self, loss: Loss, parts: list[str]) -> Iterator[bool | None]:
        """Yields whether each version that matters would give the site what is lost, or None if it is unread.

        `parts` are the files that make the page which lacks an anchor.
        """
        if loss.code is Removal.ANCHOR:
            yield from (
                None if source is None else source.headings.may_give(loss.anchor)
                for source in self._read(parts)
            )
            if "." in loss.anchor:  # a documented object goes by its last name in the code
                yield from self._mention(loss.anchor.rpartition(".")[2], lambda path: path.endswith(_CODE))
            return
        by_path = self._paths_by_route.get(_route_in_any_language(loss.file), [])
        if loss.code is Removal.PAGE:
            # A path is evidence even where a partial clone lacks the text.
            yield from (not (source and self._is_draft(source)) for source in self._read(by_path))
            yield _last_names(route(loss.file)) in self._modules
            yield page_slug(loss.file) in self._slugs
            if self._site.project.generator.names_pages_by_slug and None in self._posts:
                yield None
        elif loss.code is Removal.DOWNLOAD:  # which the build may make, but some page or template names
            yield bool(by_path)
            yield from self._mention(posixpath.basename(loss.file), _is_readable)
        else:
            yield from self._mention(route(loss.file), lambda path: _is_readable(path) and not is_prose(path))

    def included_by(self, paths: list[str]) -> list[str]:
        """Returns those of its files whose names a version of one of these includes."""
        sources = filter(None, self._read(paths))
        names = {os.path.basename(include.path) for source in sources for include in source.includes}
        return [path for path in self._blobs if os.path.basename(path) in names] if names else []

    def _mention(self, name: str, is_wanted: Callable[[str], bool]) -> Iterator[bool | None]:
        word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        for source in self._read(list(filter(is_wanted, self._blobs))):
            yield None if source is None else name in source.text and bool(word.search(source.text))

    def _is_draft(self, source: SourceFile) -> bool:
        project = self._site.project
        return project.generator.is_draft(project, source.path, source)

    @cached_property
    def _paths_by_route(self) -> dict[str, list[str]]:
        """The files in the folder of sources."""
        paths, folder = defaultdict(list), os.path.realpath(self._site.sources.content_dir)
        for path in self._blobs:
            if is_under(path, folder):
                paths[_route_in_any_language(relative(path, folder))].append(path)
        return paths

    @cached_property
    def _posts(self) -> list[SourceFile | None]:
        documents = [path for paths in self._paths_by_route.values() for path in paths if is_document(path)]
        is_post = self._site.project.generator.is_post
        return [source for source in self._read(documents) if source is None or is_post(source)]

    @cached_property
    def _slugs(self) -> set[str]:
        published = [post for post in self._posts if post and not self._is_draft(post)]
        page_slugs = self._site.project.generator.page_slugs
        return {slug for post in published for slug in page_slugs(post) if slug}

    @cached_property
    def _modules(self) -> set[tuple[str, ...]]:
        """The package and the name of each Python module, after which plugins name its page of reference."""
        modules = (
            os.path.splitext(path)[0].replace(os.sep, "/") for path in self._blobs if path.endswith(_CODE)
        )
        return {_last_names(module.lower().removesuffix("/__init__")) for module in modules}

    def _read(self, paths: list[str]) -> list[SourceFile | None]:
        unread = [
            (path, blob)
            for path in dict.fromkeys(paths)
            if path not in self._sources
            for blob in self._blobs.get(path, ())
        ]
        for (path, _), data in zip(unread, self._git.contents([blob for _, blob in unread]), strict=True):
            source = None if data is None else self._site.sources.earlier_version(path, data)
            self._sources.setdefault(path, []).append(source)
        return [source for path in paths for source in self._sources.get(path, ())]


def _is_readable(path: str) -> bool:
    return bool(format_of(path))


def _route_in_any_language(path: str) -> str:
    """Returns the route without a language, so `guide` for `fr/guide/index.html` and for `guide.fr.md`."""
    stem, ending = posixpath.splitext(path)
    name, dot, language = stem.rpartition(".")
    if dot and is_locale(language):
        path = name + ending
    first, _, rest = route(path).partition("/")
    return rest if is_locale(first) else route(path)


def _last_names(path: str) -> tuple[str, ...]:
    return tuple(path.split("/")[-2:])

"""Which file became which, in commits, in the index or only on disk.

Git's own detection sees no untracked file, and takes two pages with one licence header for a rename.
"""

import os
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from linkcore import log
from linkcore.files import is_under, relative
from linkcore.git.history import RECENT_COMMITS, FileChange, Repository
from linkcore.git.objects import GitError
from linkcore.moves.likeness import MatchEvidence, Prose, compare, share, weaker
from linkcore.source.files import Unreadable, read_bytes

_NEIGHBOURS = 40  # files that are read to learn a folder's boilerplate
_RIVALS = 4  # added files that a deleted one is compared with
_COMMON = 20  # a phrase in more added files than this leads to none of them
_CLEAR_LEAD = 0.1
_LARGEST_TEXT = 1 << 20
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".ico", ".pdf", ".zip", ".gz", ".mp4")


class Rename(NamedTuple):
    old: str  # real, absolute paths
    new: str
    evidence: MatchEvidence  # the weakest, where there were several steps
    old_blob: str = ""  # the content that it had under the old name


class _Event(NamedTuple):
    status: str  # A or D
    path: str


class Renames:
    """The renames within one folder of the clone. Without git or a history, no file was renamed."""

    def __init__(self, git: Repository, folder: str, built: Path | None = None) -> None:
        """`built` is the built site, whose copies of the sources are no successors."""
        self._git = git
        self._built = os.path.realpath(built) if built else None
        self._folder = os.path.realpath(folder)
        self._renames: dict[str, dict[_Event, Rename]] = {}  # by commit

    def successor(self, path: str) -> Rename | None:
        """Returns the one file of today that was once at `path`."""
        found: dict[str, Rename] = {}
        pending, seen = [Rename(path, path, MatchEvidence.IDENTICAL)], {path}
        for so_far in pending:
            for step in self._steps(_Event("D", so_far.new)):
                evidence = weaker(so_far.evidence, step.evidence)
                rename = Rename(path, step.new, evidence, so_far.old_blob or step.old_blob)
                if os.path.isfile(step.new) or relative(step.new, self._git.top) in self._git.off_disk:
                    found.setdefault(step.new, rename)
                elif step.new not in seen:
                    seen.add(step.new)
                    pending.append(rename)
        return found.popitem()[1] if len(found) == 1 else None

    def predecessors(self, path: str) -> list[Rename]:
        """Returns where a file of today has been, the latest first."""
        renames: list[Rename] = []
        place, evidence, seen = path, MatchEvidence.IDENTICAL, {path}
        while (steps := self._steps(_Event("A", place))) and steps[0].old not in seen:
            place, evidence = steps[0].old, weaker(evidence, steps[0].evidence)
            seen.add(place)
            renames.append(Rename(place, path, evidence, steps[0].old_blob))
        return renames

    def deleted(self) -> list[str]:
        """Returns every path that a file has left."""
        return [path for status, path in self._commits_by_event if status == "D"]

    def read_ahead(self) -> None:
        """Pairs the files of the latest commits now, so that a later question needs no git process."""
        with_deletions = [
            commit
            for commit, changes in self._changes_by_commit.items()
            if any(c.status == "D" for c in changes)
        ]
        for commit in with_deletions[:RECENT_COMMITS]:
            self._renames_in(commit)

    def _steps(self, event: _Event) -> list[Rename]:
        """Returns the renames away from a path or to it, the latest first."""
        steps = []
        for commit in self._commits_by_event.get(event, []):
            if rename := self._renames_in(commit).get(event):
                steps.append(rename)
        return steps

    def _renames_in(self, commit: str) -> dict[_Event, Rename]:
        if commit not in self._renames:
            by_event = self._renames[commit] = {}
            with suppress(GitError):
                for rename in _Commit(self._git, self._changes_by_commit[commit]).renames():
                    log.debug("%s became %s: %s", rename.old, rename.new, rename.evidence.value)
                    by_event[_Event("D", rename.old)] = rename
                    by_event.setdefault(_Event("A", rename.new), rename)
        return self._renames[commit]

    @cached_property
    def _changes_by_commit(self) -> dict[str, list[FileChange]]:
        """The latest first. What is not yet committed counts as one more commit."""
        by_commit = defaultdict(list)
        for change in self._git.additions_and_deletions(self._folder):
            is_built = is_under(change.new, self._built) and not is_under(self._folder, self._built)
            if not (is_built or change.is_submodule):
                by_commit[change.commit].append(change)
        return by_commit

    @cached_property
    def _commits_by_event(self) -> dict[_Event, list[str]]:
        commits = defaultdict(list)
        for commit, changes in self._changes_by_commit.items():
            for change in changes:
                commits[_Event(change.status, change.new)].append(commit)
        return commits


@lru_cache(maxsize=2)
def renames_in(git: Repository, folder: str, built: Path | None) -> Renames:
    """Returns the same Renames to all who share that repository, so that its work can be done ahead."""
    return Renames(git, folder, built)


class _Commit:
    """Pairs the files that one commit deleted with those that it added."""

    def __init__(self, git: Repository, changes: list[FileChange]) -> None:
        self._git = git
        self._is_committed = bool(changes[0].commit)
        self._deleted = {change.old: change.old_blob for change in changes if change.status == "D"}
        self._added = {change.new: change.new_blob for change in changes if change.status == "A"}

    def renames(self) -> list[Rename]:
        """Pairs the deleted files with the added ones: first the identical, then the edited."""
        if not self._is_committed and self._deleted:
            self._added = self._hash_on_disk()
        if not (self._deleted and self._added):
            return []
        old_blobs = dict(self._deleted)
        renames = self._identical()
        for rename in renames:
            del self._deleted[rename.old]
            self._added.pop(rename.new, None)
        if self._deleted and self._added:
            renames += self._edited()
        return [rename._replace(old_blob=old_blobs[rename.old]) for rename in _without_rivals(renames)]

    def _hash_on_disk(self) -> dict[str, str]:
        paths = [p for p in self._added if os.path.isfile(p) and not os.path.islink(p) and "\n" not in p]
        names = b"".join(os.fsencode(path) + b"\n" for path in paths)
        blobs = self._git.run("hash-object", "--stdin-paths", given=names).decode().split()
        return dict(zip(paths, blobs, strict=True))

    def _identical(self) -> list[Rename]:
        by_blob = defaultdict(list)
        for path, blob in self._added.items():
            by_blob[blob].append(path)
        renames = []
        for old, blob in self._deleted.items():
            twins = _closest_by_path(old, by_blob.get(blob, []))
            if len(twins) > 1:
                renames.append(Rename(old, twins[0], MatchEvidence.TIED))
            elif twins:
                is_stub = _common_ending(old, twins[0]) == 0 and _is_stub(twins[0])
                renames.append(
                    Rename(old, twins[0], MatchEvidence.BOILERPLATE if is_stub else MatchEvidence.IDENTICAL)
                )
        return renames

    def _edited(self) -> list[Rename]:
        """Pairs each deleted file that is left with the added one that is most like it."""
        olds = self._read(self._deleted, from_git=True)
        news = self._read(self._added, from_git=self._is_committed)
        if olds is None or news is None:  # a file that cannot be read may be the likest of all
            return []
        by_phrase, by_name = defaultdict(list), defaultdict(list)
        for path, new in news.items():
            by_name[new.name].append(path)
            for phrase in [*new.phrases, " ".join(new.title)]:
                by_phrase[phrase].append(path)
        boilerplate = self._boilerplate(list(olds.values()), list(news.values()))
        renames = []
        for path, old in olds.items():
            votes: Counter[str] = Counter()
            for phrase in [*old.phrases, " ".join(old.title)]:
                if len(holders := by_phrase.get(phrase, [])) <= _COMMON:
                    votes.update(holders)
            rivals = [rival for rival, _ in votes.most_common(_RIVALS)]
            rivals += _closest_by_path(path, by_name[old.name])[:_RIVALS]
            candidates = {rival: news[rival] for rival in rivals if is_text(rival) == is_text(path)}
            if rename := _best(path, old, candidates, boilerplate):
                renames.append(rename)
        return renames

    def _read(self, blobs: dict[str, str], *, from_git: bool) -> dict[str, Prose] | None:
        paths = list(filter(is_text, blobs))
        contents = self._git.blobs([blobs[path] for path in paths]) if from_git else map(_on_disk, paths)
        texts = dict(zip(paths, contents, strict=True))
        if None in texts.values():
            return None
        return {path: Prose.of_file(path, (texts.get(path) or b"")[:_LARGEST_TEXT]) for path in blobs}

    def _boilerplate(self, olds: list[Prose], news: list[Prose]) -> set[str]:
        """Returns the phrases that two deleted files share, or two added ones, or a neighbour has."""
        common: set[str] = set()
        for documents in (olds, news):
            counts = Counter(phrase for document in documents for phrase in document.phrases)
            common.update(phrase for phrase, count in counts.items() if count > 1)
        folders = {os.path.dirname(path): path for path in [*self._deleted, *self._added] if is_text(path)}
        for path in folders.values():
            for neighbour in _neighbours(path):
                prose = Prose.of_file(neighbour, _on_disk(neighbour))
                if neighbour not in self._added and not self._may_be_a_later_name(prose, news):
                    common |= prose.phrases
        return common

    def _may_be_a_later_name(self, neighbour: Prose, news: list[Prose]) -> bool:
        """Whether a neighbour may be one of the added files, renamed since."""
        return self._is_committed and any(new.title == neighbour.title for new in news)


def _best(path: str, old: Prose, candidates: dict[str, Prose], boilerplate: set[str]) -> Rename | None:
    ranked = []
    for rival, new in candidates.items():
        if evidence := compare(old, new, boilerplate):
            score = share(old.phrases - boilerplate, new.phrases) + (old.title == new.title)
            ranked.append(((evidence.is_proof, score), Rename(path, rival, evidence)))
    if not ranked:
        return None
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    (_, top_score), best = ranked[0]
    for (is_proof, score), _ in ranked[1:]:
        if is_proof and top_score - score < _CLEAR_LEAD:
            return best._replace(evidence=MatchEvidence.TIED)
    return best


def _without_rivals(renames: list[Rename]) -> list[Rename]:
    """Drops the guesses at a file that is proved to be another old file."""
    proved = {rename.new for rename in renames if rename.evidence.is_proof}
    return [rename for rename in renames if rename.evidence.is_proof or rename.new not in proved]


def _closest_by_path(old: str, paths: list[str]) -> list[str]:
    """Returns the paths that end most like the old one."""
    endings = {path: _common_ending(old, path) for path in paths}
    longest = max(endings.values(), default=0)
    return [path for path in paths if endings[path] == longest]


def _common_ending(first: str, second: str) -> int:
    """Returns how many parts two paths share at their ends."""
    pairs = zip(reversed(first.split(os.sep)), reversed(second.split(os.sep)), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _is_stub(path: str) -> bool:
    """Whether a file is empty, or a placeholder that others in its folder repeat."""
    if not (os.path.isfile(path) and is_text(path)):
        return False
    data = _on_disk(path)
    return not data.strip() or any(_on_disk(other) == data for other in _neighbours(path))


def _neighbours(path: str) -> list[str]:
    """Returns some other files of that kind in its folder."""
    folder, ending = os.path.dirname(path), os.path.splitext(path)[1]
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    others = [os.path.join(folder, name) for name in names if name.endswith(ending)]
    return [other for other in others if other != path and not os.path.islink(other)][:_NEIGHBOURS]


def is_text(path: str) -> bool:
    return not path.lower().endswith(_MEDIA)


def _on_disk(path: str) -> bytes:
    try:
        return read_bytes(path)[0][:_LARGEST_TEXT]
    except Unreadable:
        return b""

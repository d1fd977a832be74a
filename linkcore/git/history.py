"""The one reader of history: refs, the main branch, and what commits did to files.

Each question is one process, however many files there are.
"""

import datetime
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from linkcore import log
from linkcore.errors import LinkguardError
from linkcore.git.objects import Git, GitError, as_input

RECENT_COMMITS = 30
USUAL_MAIN_BRANCHES = ("main", "master")
_LATEST_COMMITS = 2000  # in which earlier versions of a file are sought
_MOST_BRANCHES = 20
_REF_FOLDERS = ("refs/heads", "refs/remotes", "refs/tags")
_RAW = ("--raw", "-z", "--no-abbrev", "--no-ext-diff", "--no-color")
_FIND_RENAMES = ("--find-renames", "-l10000")
_COMMIT_HEADER = "--format=%x00@%H %as%x00"
_RAW_ENTRY = re.compile(
    r"\n*:(?P<old_mode>\d+) (?P<new_mode>\d+) (?P<old_blob>\w+) (?P<new_blob>\w+) (?P<status>\w)"
)
_SUBMODULE_MODE = "160000"
_DEEPEN = (
    "this clone is shallow: check out with `fetch-depth: 0`, or run "
    "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`"
)


class FileChange(NamedTuple):
    status: str  # A, D, M, R or T
    old_blob: str
    old: str  # absolute paths
    new: str
    date: str = ""
    new_blob: str = ""
    commit: str = ""  # empty for a change that is not committed
    is_submodule: bool = False  # its ids are then those of commits, which this repository lacks


class Refs(NamedTuple):
    """The commit of each ref."""

    commits: dict[str, str]
    symbolic: dict[str, str]  # such as refs/remotes/origin/HEAD: the ref that it stands for


class Repository(Git):
    """A clone with its history.

    Paths are real and absolute. A method raises GitError unless it says otherwise.
    """

    def __init__(self, root: Path, *, download_s: float = 0) -> None:
        super().__init__(root, download_s=download_s)
        self._changes_under: dict[tuple[str, ...], list[FileChange]] = {}
        self._uncommitted: dict[str, list[FileChange]] = {}
        self._versions: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def refs(self) -> Refs:
        refs = Refs({}, {})
        fields = "%(refname) %(objectname) %(*objectname) %(symref) %(HEAD)"
        listed = self.answer("for-each-ref", f"--format={fields}", *_REF_FOLDERS)
        for line in filter(None, listed.split("\n")):
            name, own, tagged, stands_for, mark = line.split(" ", 4)
            refs.commits[name] = tagged or own
            if stands_for:
                refs.symbolic[name] = stands_for
            if mark == "*":
                refs.commits["HEAD"], refs.symbolic["HEAD"] = own, name
        if "HEAD" not in refs.commits:
            refs.commits["HEAD"] = self.answer("rev-parse", "HEAD")
        return refs

    @cached_property
    def remotes(self) -> dict[str, str]:
        """The URL of each remote, by its name. Without git there are none."""
        entries = self._config("-z", "--get-regexp", r"^remote\..*\.url$").split("\0")
        pairs = (entry.partition("\n") for entry in entries if entry)
        return {key.removeprefix("remote.").removesuffix(".url"): url for key, _, url in pairs}

    def branches(self, remote: str) -> dict[str, str]:
        """Returns the commit of each of a remote's branches, as last fetched.

        With no remote, they are the local ones.
        """
        return self._refs_under(f"refs/remotes/{remote}/" if remote else "refs/heads/")

    @cached_property
    def tags(self) -> dict[str, str]:
        """The commit of each tag, be it pushed or not."""
        return self._refs_under("refs/tags/")

    def main_branch(self, remote: str) -> str | None:
        """Returns the name of the branch that work is merged into, or None if nothing shows which it is."""
        prefix = f"refs/remotes/{remote}/"
        if ref := self.refs.symbolic.get(prefix + "HEAD"):
            return ref.removeprefix(prefix)
        if name := os.environ.get("CI_DEFAULT_BRANCH"):
            return name
        return next((name for name in USUAL_MAIN_BRANCHES if name in self.branches(remote)), None)

    @cached_property
    def main_commits(self) -> set[str]:
        """Where the main branch stands, in this clone and on each remote."""
        tips = (self.branches(remote).get(self.main_branch(remote) or "") for remote in ("", *self.remotes))
        return set(filter(None, tips))

    def unmerged_commits(self) -> list[str]:
        """Returns the tips that HEAD lacks: the main branch's, then the latest other branches' and tags'."""
        query = ("for-each-ref", "--no-merged=HEAD", "--sort=-creatordate", "--format=%(refname)")
        tips = dict.fromkeys(self.refs.commits[name] for name in self.answer(*query, *_REF_FOLDERS).split())
        return sorted(tips, key=lambda tip: tip not in self.main_commits)[:_MOST_BRANCHES]

    def fork_point(self, commit: str) -> str | None:
        """Returns the last commit that HEAD shares with this one, or None if the clone has none."""
        try:
            return self.answer("merge-base", "--end-of-options", commit, "HEAD")
        except GitError:
            return None

    def merge_base(self, ref: str) -> str:
        """Returns the fork point of a ref that the user has named. Raises LinkguardError if there is none."""
        try:
            is_shallow = self.is_shallow
        except GitError as error:
            raise LinkguardError(f"`since` needs git and a repository: {error}") from None
        fault = "git has no such branch, tag or commit"
        with suppress(GitError):
            commit = self.answer("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
            fault = "it has no history in common with HEAD"
            if base := self.fork_point(commit):
                return base
        raise LinkguardError(f"cannot compare with {ref!r}: {fault}" + (f"; {_DEEPEN}" if is_shallow else ""))

    @cached_property
    def parents(self) -> list[str]:
        """The parents of HEAD, which the commit itself names even where a shallow clone hides them."""
        header = self.answer("cat-file", "commit", "HEAD").partition("\n\n")[0]
        return re.findall(r"(?m)^parent (\w+)$", header)

    def is_tagged_since(self, commit: str) -> bool:
        """Whether one of the commits from there to HEAD has a tag."""
        return bool(self.answer("tag", "--merged", "HEAD", "--no-merged", commit))

    def has_ever_had(self, path: str) -> bool:
        return bool(self.answer("rev-list", "-1", "HEAD", "--", path))

    def reached(self, shas: Collection[str], tips: Collection[str]) -> set[str]:
        """Returns the ids, whole or shortened, that name a commit in the history of a tip.

        The clone may lack a tip.
        """
        if not shas or not tips:
            return set()
        names = as_input([f"{sha}^{{commit}}" for sha in shas])
        ids = self.run("cat-file", "--batch-check=%(objectname)", given=names).decode().splitlines()
        whole = {
            sha: id_ for sha, id_ in zip(shas, ids, strict=True) if id_.startswith(sha) and " " not in id_
        }
        if not whole:
            return set()
        lines = [*whole.values(), *(f"^{tip}" for tip in tips)]
        unreached = set(
            self.run("rev-list", "--ignore-missing", "--stdin", given=as_input(lines)).decode().split()
        )
        return {sha for sha, id_ in whole.items() if id_ not in unreached}

    @cached_property
    def is_shallow(self) -> bool:
        return self.answer("rev-parse", "--is-shallow-repository") == "true"

    def changes_since(self, commit: str) -> list[FileChange]:
        """Returns how the files differ now from a commit, untracked ones included."""
        had_met_gap = self._has_met_gap
        try:
            tracked = list(self._changes("diff", *_RAW, *_FIND_RENAMES, commit, "--"))
        except GitError:
            if not self.is_partial:
                raise
            self._has_met_gap = had_met_gap  # the next answer serves as well
            # This reads no file's content, and so takes an edited rename for a deletion and an addition.
            by_id = ("-c", "diff.autoRefreshIndex=false", "diff", *_RAW, "--find-renames=100%")
            tracked = list(self._changes(*by_id, commit, "--"))
        return [*tracked, *self._untracked(self.top)]

    def changes_between(self, old: str, new: str) -> list[FileChange]:
        """Returns how the files of two commits differ. A rename is a deletion and an addition."""
        return list(self._changes("diff", *_RAW, "--no-renames", old, new, "--"))

    def steps_since(self, commit: str) -> list[FileChange]:
        """Returns each change since a commit, committed or not, even one that was undone later."""
        return [*self._not_committed(self.top), *self._log(f"{commit}..HEAD", "--")]

    def additions_and_deletions(self, folder: str) -> list[FileChange]:
        """Returns each time that a file under a folder came or went, the latest first.

        Without a history it is empty.
        """
        changes = self._under(folder, "--diff-filter=AD", "--full-history")
        return [change for change in changes if change.status != "M"]

    def latest_changes(self, folder: str) -> list[FileChange]:
        """Returns what has happened under a folder, the latest first. Empty without a history."""
        return self._under(folder, f"-n{_LATEST_COMMITS}")

    def recent_changes(self, folder: str) -> list[FileChange]:
        """Returns those of `latest_changes` that are not committed, or are in the last RECENT_COMMITS."""
        changes = self.latest_changes(folder)
        commits = list(dict.fromkeys(change.commit for change in changes if change.commit))
        recent = {"", *commits[:RECENT_COMMITS]}
        return [change for change in changes if change.commit in recent]

    def versions(self, folder: str) -> dict[str, list[str]]:
        """Returns the blobs that were committed at each path under a folder, the latest first."""
        if folder not in self._versions:
            blobs = self._versions[folder] = defaultdict(list)
            for change in self.latest_changes(folder):
                # A deletion has no new content, and a merge's own edits show only as the next one's old.
                for blob in (change.new_blob, change.old_blob) if change.commit else ():
                    if blob.strip("0") and blob not in blobs[change.new][-1:]:
                        blobs[change.new].append(blob)
        return self._versions[folder]

    @cached_property
    def first_commit_dates(self) -> dict[str, datetime.date]:
        """The day that each file was first committed, through any renames. Empty without a history."""
        oldest_first = ("log", "--root", "--reverse", "--topo-order", "--diff-filter=AR", _COMMIT_HEADER)
        try:
            committed = list(self._changes(*oldest_first, *_RAW, *_FIND_RENAMES))
            staged = list(self._changes("diff", "--cached", "--diff-filter=R", *_RAW, *_FIND_RENAMES))
        except GitError:
            return {}
        days: dict[str, datetime.date] = {}
        for change in committed + staged:
            if change.status == "R" and change.old in days:
                days[change.new] = days[change.old]
            elif len(change.date) == len("YYYY-MM-DD"):
                days[change.new] = datetime.date.fromisoformat(change.date)
        return days

    @cached_property
    def shallow_cutoff(self) -> datetime.date | None:
        """The day that every file older than a shallow clone seems to be from; None in any other clone."""
        if self.first_commit_dates and self.is_shallow:
            return min(self.first_commit_dates.values())
        return None

    def _refs_under(self, prefix: str) -> dict[str, str]:
        commits = self.refs.commits
        return {name.removeprefix(prefix): commits[name] for name in commits if name.startswith(prefix)}

    def _under(self, folder: str, *options: str) -> list[FileChange]:
        """Returns what is not committed under a folder, and then what the log shows with these options."""
        key = folder, *options
        if key not in self._changes_under:
            try:
                self._changes_under[key] = [*self._not_committed(folder), *self._log(*options, "--", folder)]
            except GitError as error:
                log.debug("the history of %s is not known: %s", folder, error)
                self._changes_under[key] = []
        return self._changes_under[key]

    def _not_committed(self, folder: str) -> list[FileChange]:
        if folder not in self._uncommitted:
            untracked = self._untracked(folder)  # first, since `diff` does not say why it finds no repository
            tracked = self._changes("diff", *_RAW, "--no-renames", "--diff-filter=ADM", "HEAD", "--", folder)
            self._uncommitted[folder] = [*tracked, *untracked]
        return self._uncommitted[folder]

    def _log(self, *arguments: str) -> Iterator[FileChange]:
        return self._changes("log", "--root", "--no-renames", _COMMIT_HEADER, *_RAW, *arguments)

    def _untracked(self, folder: str) -> list[FileChange]:
        paths = self.files("--others", "--exclude-standard", "--", folder)
        return [FileChange("A", "", path, path) for path in paths]

    def _changes(self, *arguments: str) -> Iterator[FileChange]:
        fields = iter(self.answer(*arguments).split("\0"))
        commit = date = ""
        for field in fields:
            if field.startswith("@"):
                commit, _, date = field[1:].partition(" ")
            elif entry := _RAW_ENTRY.match(field):
                old = new = self._path(next(fields))
                if entry["status"] in "RC":
                    new = self._path(next(fields))
                status, old_blob, new_blob = entry.group("status", "old_blob", "new_blob")
                is_submodule = _SUBMODULE_MODE in entry.group("old_mode", "new_mode")
                yield FileChange(status, old_blob, old, new, date, new_blob, commit, is_submodule)

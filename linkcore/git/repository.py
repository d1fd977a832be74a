"""What git knows about the sources. Each question is one process, however many files there are."""

import datetime
import os
import posixpath
import re
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from linkcore.errors import LinkguardError
from linkcore.git.process import as_input, run_locally, run_to_fetch

_LONGEST_DOWNLOAD_S = 60
_RAW = ("--raw", "-z", "--no-abbrev", "--no-ext-diff", "--no-color")
_FIND_RENAMES = ("--find-renames", "-l10000")
_COMMIT_HEADER = "--format=%x00@%H %as%x00"
_RAW_ENTRY = re.compile(
    r"\n*:(?P<old_mode>\d+) (?P<new_mode>\d+) (?P<old_blob>\w+) (?P<new_blob>\w+) (?P<status>\w)"
)
_SUBMODULE_MODE = "160000"
_TREE_ENTRY = rb"(?s)\d+ ([^\0]+)\0(.{%d})"  # a mode, a name, and an id of so many bytes
_NOT_FETCHED = "warning: lazy fetching disabled; some objects may not be available"
_PARTIAL = (
    "Git could not read some earlier versions of files, which this partial clone lacks; "
    "clone without `--filter`, or check out without `filter` and `sparse-checkout`."
)
_DEEPEN = (
    "this clone is shallow: check out with `fetch-depth: 0`, or run "
    "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`"
)


class GitError(Exception):
    pass


class FileChange(NamedTuple):
    status: str  # A, D, M, R or T
    old_blob: str
    old: str  # absolute paths
    new: str
    date: str = ""
    new_blob: str = ""
    commit: str = ""  # empty for a change that is not committed
    is_submodule: bool = False  # its ids are then those of commits, which this repository lacks


class Git:
    def __init__(self, root: Path, *, download_s: float = 0) -> None:
        """A partial clone fetches only what it is told to, and for `download_s` seconds in all."""
        self.root, self._download_s = root, min(download_s, _LONGEST_DOWNLOAD_S)
        self.refusal = ""  # why git will not read the clone, once it has said so
        self._has_met_gap = False  # in a partial clone
        self._uncommitted: dict[str, list[FileChange]] = {}
        self._histories: dict[tuple[str, ...], list[FileChange]] = {}
        self._contents: dict[str, bytes | None] = {}

    @property
    def notes(self) -> list[str]:
        if self.refusal:
            return [f"No history was read: {self.refusal}."]
        return [_PARTIAL] if self._has_met_gap else []

    def run(self, *arguments: str, given: bytes = b"") -> bytes:
        """Returns the output of a git command. Raises GitError."""
        try:
            done = run_locally(self.root, arguments, given)
        except (OSError, ValueError) as error:
            raise GitError(f"git cannot be run ({error})") from None
        if done.returncode == 0:
            return done.stdout
        errors = done.stderr.decode(errors="replace").strip()
        self._has_met_gap |= _NOT_FETCHED in errors
        message = errors.removeprefix(_NOT_FETCHED).lstrip().partition("\n")[0].removeprefix("fatal: ")
        if owned := re.search("dubious ownership in repository at (.+)", message):
            message = self.refusal = (
                "git refuses this clone, which belongs to another user (dubious ownership); "
                f"if you trust it, run `git config --global --add safe.directory {owned[1]}`"
            )
        raise GitError(message)

    def download_changes(self, commits: str) -> None:
        """Lets a partial clone fetch both versions of the files that `git diff COMMITS` compares."""
        self._download("diff", "--shortstat", "--no-ext-diff", "--no-textconv", commits, "--")

    def download_blobs(self, blobs: Sequence[str]) -> None:
        """Lets a partial clone fetch these. To pack them, git asks for all that it lacks at once."""
        self._download("pack-objects", "--stdout", "--quiet", "--window=0", given=as_input(blobs))

    def _download(self, *arguments: str, given: bytes = b"") -> None:
        """Runs a command for what it fetches. A failure shows later, as files that cannot be read."""
        if self._download_s <= 0 or not self.is_partial:
            return
        began = time.monotonic()
        run_to_fetch(self.root, arguments, given, self._download_s)
        self._download_s -= time.monotonic() - began

    def answer(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).removesuffix("\n")

    @cached_property
    def top(self) -> str:
        return os.path.realpath(self.answer("rev-parse", "--show-toplevel"))

    @cached_property
    def is_shallow(self) -> bool:
        return self.answer("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def is_partial(self) -> bool:
        """Whether the clone was made with a filter, and so may lack the content of earlier commits."""
        return bool(self._config("--get-regexp", r"^remote\..*\.promisor$|^extensions\.partialclone$"))

    @cached_property
    def off_disk(self) -> set[str]:
        """The tracked files that a sparse checkout leaves out, named from the top of the repository."""
        if self._config("--bool", "core.sparseCheckout") != "true":
            return set()
        entries = self.answer("-C", self.top, "ls-files", "-z", "-t").split("\0")
        return {entry.removeprefix("S ") for entry in entries if entry.startswith("S ")}

    @cached_property
    def _tops_off_disk(self) -> set[str]:
        """The fewest files and folders that cover all that is not checked out."""
        tops = set()
        for path in self.off_disk:
            while (folder := posixpath.dirname(path)) and not os.path.isdir(self._path(folder)):
                path = folder
            tops.add(path)
        return tops

    def _config(self, *query: str) -> str:
        try:
            return self.answer("config", *query)
        except GitError:  # also its way of saying that nothing is set
            return ""

    def merge_base(self, ref: str) -> str:
        try:
            is_shallow = self.is_shallow
        except GitError as error:
            raise LinkguardError(f"`since` needs git and a repository: {error}") from None
        fault = "git has no such branch, tag or commit"
        try:
            commit = self.answer("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
            fault = "it has no history in common with HEAD"
            return self.answer("merge-base", "--end-of-options", commit, "HEAD")
        except GitError:
            if is_shallow:
                fault += f"; {_DEEPEN}"
            raise LinkguardError(f"cannot compare with {ref!r}: {fault}") from None

    def changes_since(self, commit: str) -> list[FileChange]:
        """Between a commit and the files as they are now, untracked ones included."""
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

    def uncommitted(self, folder: str) -> list[FileChange]:
        """What has happened under a folder since HEAD, staged or not. It is asked once."""
        if folder not in self._uncommitted:
            untracked = self._untracked(folder)  # first, since `diff` does not say why it finds no repository
            tracked = self._changes("diff", *_RAW, "--no-renames", "--diff-filter=ADM", "HEAD", "--", folder)
            self._uncommitted[folder] = [*tracked, *untracked]
        return self._uncommitted[folder]

    def history(self, *arguments: str) -> list[FileChange]:
        """What the commits that `git log` selects did, newest first. A rename is a D and an A."""
        if arguments not in self._histories:
            changes = self._changes("log", "--root", "--no-renames", _COMMIT_HEADER, *_RAW, *arguments)
            self._histories[arguments] = list(changes)
        return self._histories[arguments]

    def contents(self, blobs: list[str]) -> list[bytes | None]:
        """As `blobs`, but each is read once."""
        if unread := [blob for blob in dict.fromkeys(blobs) if blob not in self._contents]:
            self._contents.update(zip(unread, self.blobs(unread), strict=True))
        return [self._contents[blob] for blob in blobs]

    def files(self, *options: str) -> list[str]:
        names = self.answer("-C", self.top, "ls-files", "-z", *options).split("\0")
        return [self._path(name) for name in names if name]

    def blobs(self, blobs: list[str]) -> list[bytes | None]:
        """Returns the content that each id names, or None where a partial clone lacks it."""
        try:
            objects = self._objects(blobs)
        except GitError:  # some versions of git stop at the first that is lacking
            if not self.is_partial:
                raise
            only_present = ("rev-list", "--objects", "--ignore-missing", "--missing=allow-any", "--stdin")
            objects = self._objects(self.run(*only_present, given=as_input(blobs)).decode().split())
        contents = dict(objects)
        if not contents.keys() >= set(blobs):
            self._has_met_gap |= self.is_partial
        return [contents.get(blob) for blob in blobs]

    def ids_at(self, files: Sequence[tuple[str, str]]) -> list[str]:
        """Returns the id of each commit's file or folder at that path; empty if it has none.

        It reads the folders' listings, which a partial clone has even where it lacks the files.
        """
        wanted = [(f"{commit}:{path.rpartition('/')[0]}", path.rpartition("/")[2]) for commit, path in files]
        folders = list(dict.fromkeys(folder for folder, _ in wanted))
        listings = {}
        for folder, (tree, data) in zip(folders, self._objects(folders, "tree"), strict=True):
            entries = re.findall(_TREE_ENTRY % (len(tree) // 2), data)
            listings[folder] = {"": tree} | {os.fsdecode(name): raw.hex() for name, raw in entries}
        return [listings[folder].get(name, "") for folder, name in wanted]

    def _objects(self, names: list[str], kind: str = "blob") -> list[tuple[str, bytes]]:
        """Returns the id and content of each. Both are empty for a name that is no object of that kind."""
        output = self.run("cat-file", "--batch", given=as_input(names)) if names else b""
        objects, position = [], 0
        for _ in names:
            start = output.index(b"\n", position) + 1
            header = re.fullmatch(r"(\w+) (\w+) (\d+)\n", os.fsdecode(output[position:start]))
            position = start + int(header[3]) + 1 if header else start
            if header and header[2] == kind:
                objects.append((header[1], output[start : position - 1]))
            else:
                objects.append(("", b""))
        return objects

    def has_text(self, text: str, commit: str) -> bool:
        """Whether a text file of the commit holds it, among those that a build here can have read.

        Raises GitError if a partial clone lacks such a file.
        """
        left_out = [f":(exclude,literal){path}" for path in self._tops_off_disk]
        search = ("grep", "--quiet", "-I", "--fixed-strings", "-e", text, commit, "--", *left_out)
        try:
            self.run("-C", self.top, "--no-literal-pathspecs", *search)
        except GitError as error:
            if str(error) and self.is_partial:  # with no message, it only says that nothing matches
                raise
            return False
        return True

    @cached_property
    def birthdays(self) -> dict[str, datetime.date]:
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
    def horizon(self) -> datetime.date | None:
        """In a shallow clone, the day that every file older than the clone seems to be from."""
        if self.birthdays and self.is_shallow:
            return min(self.birthdays.values())
        return None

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

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.top, name))

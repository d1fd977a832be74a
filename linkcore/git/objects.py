"""Runs git in one clone, and reads its files and objects, even where a partial clone lacks some."""

import os
import posixpath
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from linkcore import log
from linkcore.files import find_program, readable_folder

_LONGEST_DOWNLOAD_S = 60
_TREE_ENTRY = rb"(?s)\d+ ([^\0]+)\0(.{%d})"  # a mode, a name, and an id of so many bytes
_NOT_FETCHED = "warning: lazy fetching disabled; some objects may not be available"
_PARTIAL = (
    "Git could not read some earlier versions of files, which this partial clone lacks; "
    "clone without `--filter`, or check out without `filter` and `sparse-checkout`."
)

# The user's configuration must not change the output, nor start other programs.
_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "diff.relative=false")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
# Git sets these for its hooks. They hold for the hook's own folder, and mislead a git in any other.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")


class GitError(Exception):
    pass


class Git:
    def __init__(self, root: Path, *, download_s: float = 0) -> None:
        """A partial clone fetches only what it is told to, and for `download_s` seconds in all."""
        self.root, self._download_s = root, min(download_s, _LONGEST_DOWNLOAD_S)
        self.refusal = ""  # why git will not read the clone, once it has said so
        self._has_met_gap = False  # in a partial clone
        self._contents: dict[str, bytes | None] = {}

    @property
    def notes(self) -> list[str]:
        if self.refusal:
            return [f"No history was read: {self.refusal}."]
        return [_PARTIAL] if self._has_met_gap else []

    def run(self, *arguments: str, given: bytes = b"") -> bytes:
        """Returns the output of a git command. Raises GitError."""
        try:
            done = _run_locally(self.root, arguments, given)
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
        _run_to_fetch(self.root, arguments, given, self._download_s)
        self._download_s -= time.monotonic() - began

    def answer(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).removesuffix("\n")

    @cached_property
    def top(self) -> str:
        return os.path.realpath(self.answer("rev-parse", "--show-toplevel"))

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

    def contents(self, blobs: list[str]) -> list[bytes | None]:
        """Returns what `blobs` does, and keeps it so that each is read once."""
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

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.top, name))


def _run_locally(root: Path, arguments: Sequence[str], given: bytes) -> subprocess.CompletedProcess[bytes]:
    """Runs git without letting a partial clone fetch what it lacks. Raises OSError or ValueError."""
    environment = {**_environment(root), "GIT_NO_LAZY_FETCH": "1"}
    return subprocess.run(_command(arguments), cwd=root, input=given, env=environment, capture_output=True)


def _run_to_fetch(root: Path, arguments: Sequence[str], given: bytes, limit_s: float) -> None:
    """Runs git only for what a partial clone fetches on the way, and ends it after the limit."""
    with subprocess.Popen(
        _command(arguments),
        cwd=root,
        env=_environment(root),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # with no terminal, ssh asks for no passphrase
    ) as process:
        try:
            process.communicate(given, timeout=limit_s)
        except subprocess.TimeoutExpired:
            log.debug("git has not fetched it in time")
        finally:
            _end_with_its_children(process)


def as_input(names: Sequence[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))


def _command(arguments: Sequence[str]) -> list[str]:
    log.debug("git %s", " ".join(arguments))
    program = find_program("git")
    if program is None:
        raise FileNotFoundError("it is not on PATH")
    return [program, *_OPTIONS, *arguments]


def _environment(root: Path) -> dict[str, str]:
    """Returns ours without a hook's variables, unless only they say where the repository is."""
    left_out = _OF_A_HOOK if (readable_folder(root) / ".git").exists() else ()
    return {name: value for name, value in os.environ.items() if name not in left_out} | _ENVIRONMENT


def _end_with_its_children(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        return
    if sys.platform == "win32":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGTERM)

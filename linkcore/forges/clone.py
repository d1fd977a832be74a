"""What a clone knows of one of its remotes, with no request: refs, commits and files."""

import os
import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from linkcore.git.process import as_input
from linkcore.git.repository import Git, GitError
from linkcore.verdict.repository import USUAL_DEFAULTS, Fate

_SHA = re.compile("[0-9a-f]{7,64}")
_SCP_STYLE = re.compile(r"(?:[^@/]+@)?(?P<host>[^:/\\]{2,}):(?!//)/?(?P<path>.+)")
_URL_STYLE = re.compile(
    r"(?P<scheme>https?|ssh|git)://(?:[^/]*@)?(?P<host>[^:/]+)(?P<port>:\d+)?/(?P<path>.+)"
)

_TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
_RELEASE_BRANCH = re.compile(
    r"(?i)/(?:(?:releases?|rel|stable|maint|maintenance|support|lts)[-/_]v?\d[^/]*"
    r"|v?\d+(?:[.-](?:\d+|x))+(?:[-_](?:stable|lts|maint\w*))?|v\d+|stable)$"
)
_TRIAL_MERGE = re.compile(r"refs/(?:remotes/)?pull/\d+/merge")


class Refs(NamedTuple):
    """Each name's commit."""

    commits: dict[str, str]
    symbolic: dict[str, str]  # such as refs/remotes/origin/HEAD: the ref that it stands for


def is_sha(name: str) -> bool:
    return _SHA.fullmatch(name) is not None


def web_url(remote_url: str) -> str | None:
    """Where a remote's pages are, with no credentials. None for a remote that is a folder."""
    if match := _URL_STYLE.fullmatch(remote_url):
        is_web = match["scheme"].startswith("http")
        origin = f"{match['scheme']}://{match['host']}{match['port'] or ''}" if is_web else None
    elif match := _SCP_STYLE.fullmatch(remote_url):
        origin = None
    else:
        return None
    path = match["path"].rstrip("/").removesuffix(".git")
    return f"{origin or 'https://' + match['host']}/{path}"


def remotes(git: Git) -> dict[str, str]:
    """The web URL of each, by its name."""
    try:
        entries = git.answer("config", "-z", "--get-regexp", r"^remote\..*\.url$").split("\0")
    except GitError:
        return {}
    found = {}
    for entry in entries:
        key, _, value = entry.partition("\n")
        if url := web_url(value):
            found[key.removeprefix("remote.").removesuffix(".url")] = url
    return found


class Clone:
    """Its methods raise GitError."""

    def __init__(self, git: Git, remote: str) -> None:
        self.git = git
        self._remote = remote

    @cached_property
    def refs(self) -> Refs:
        refs = Refs({}, {})
        fields = "%(refname) %(objectname) %(*objectname) %(symref) %(HEAD)"
        listed = self.git.answer(
            "for-each-ref", f"--format={fields}", "refs/heads", "refs/remotes", "refs/tags"
        )
        for line in filter(None, listed.split("\n")):
            name, own, tagged, stands_for, mark = line.split(" ", 4)
            refs.commits[name] = tagged or own
            if stands_for:
                refs.symbolic[name] = stands_for
            if mark == "*":
                refs.commits["HEAD"], refs.symbolic["HEAD"] = own, name
        if "HEAD" not in refs.commits:
            refs.commits["HEAD"] = self.git.answer("rev-parse", "HEAD")
        return refs

    @cached_property
    def branches(self) -> dict[str, str]:
        """The remote's, as last fetched."""
        return self._named(f"refs/remotes/{self._remote}/")

    @cached_property
    def tags(self) -> dict[str, str]:
        """Pushed or not."""
        return self._named("refs/tags/")

    @cached_property
    def default_branch(self) -> str | None:
        prefix = f"refs/remotes/{self._remote}/"
        if ref := self.refs.symbolic.get(prefix + "HEAD"):
            return ref.removeprefix(prefix)
        if name := os.environ.get("CI_DEFAULT_BRANCH"):
            return name
        return next((name for name in USUAL_DEFAULTS if name in self.branches), None)

    def may_be_default(self, branch: str) -> bool:
        if self.default_branch:
            return branch in (self.default_branch, "HEAD")
        return branch in (*USUAL_DEFAULTS, "HEAD")

    def commit_of(self, name: str) -> str | None:
        """Of a branch or a tag."""
        if name == "HEAD":
            name = self.default_branch or name
        return self.branches.get(name) or self.tags.get(name)

    def reached(self, shas: Collection[str], tips: Collection[str]) -> set[str]:
        """Those, whole or shortened, that name a commit in the history of a tip. The clone may lack a tip."""
        objects = self._objects([f"{sha}^{{commit}}" for sha in shas])
        whole = {sha: found for sha, found in zip(shas, objects, strict=True) if found.startswith(sha)}
        if not whole or not tips:
            return set()
        lines = [*whole.values(), *(f"^{tip}" for tip in tips)]
        listed = self.git.run("rev-list", "--ignore-missing", "--stdin", given=as_input(lines))
        unreached = set(listed.decode().split())
        return {sha for sha, found in whole.items() if found not in unreached}

    def _objects(self, names: list[str]) -> list[str]:
        """The id of each, such as `COMMIT^{commit}`; empty for one that is not there."""
        if not names:
            return []
        lines = self.git.run("cat-file", "--batch-check=%(objectname)", given=as_input(names)).splitlines()
        return ["" if b" " in line else line.decode() for line in lines]

    def _named(self, prefix: str) -> dict[str, str]:
        commits = self.refs.commits
        return {name.removeprefix(prefix): commits[name] for name in commits if name.startswith(prefix)}


class Merge:
    """Paths are from the top of the repository, with forward slashes. Its methods raise GitError."""

    def __init__(self, clone: Clone) -> None:
        self._clone, self._git = clone, clone.git
        self._named_target = next(filter(None, map(os.environ.get, _TARGET_VARIABLES)), None)

    def goes_into(self, branch: str) -> bool:
        if self._named_target:
            is_default = branch == "HEAD" and self._clone.may_be_default(self._named_target)
            return branch == self._named_target or is_default
        return self._clone.may_be_default(branch) and not self._is_old_release

    def fate(self, path: str, is_in_head: bool) -> Fate:
        if fate := self._fates.get(path):
            return fate
        if self._is_trial_merge:
            return Fate.KEEPS if is_in_head else Fate.REMOVES
        if self._base:
            return Fate.NONE
        if is_in_head:
            return Fate.HAS
        if self._git.answer("rev-list", "-1", "HEAD", "--", self.on_disk(path)):
            return Fate.REMOVES
        return Fate.LACKS if self._git.is_shallow else Fate.NONE

    def is_edited(self, path: str) -> bool:
        """Whether the file on disk, and no commit, is what the merge will bring."""
        return path in self._fates

    def on_disk(self, path: str) -> str:
        return os.path.join(self._git.top, *path.split("/"))

    def in_repository(self, file: str) -> str:
        return os.path.relpath(file, self._git.top).replace(os.sep, "/")

    @cached_property
    def _tip(self) -> str | None:
        return self._clone.branches.get(self._named_target or self._clone.default_branch or "")

    @cached_property
    def _base(self) -> str | None:
        """None where the history does not reach it."""
        if self._tip in (None, self._clone.refs.commits["HEAD"]):
            return self._tip
        try:
            return self._git.answer("merge-base", str(self._tip), "HEAD")
        except GitError:
            return self._tip if self._tip in self._parents else None

    @cached_property
    def _parents(self) -> list[str]:
        """The commit itself names them, even where a shallow clone hides them from git's walks."""
        header = self._git.answer("cat-file", "commit", "HEAD").partition("\n\n")[0]
        return re.findall(r"(?m)^parent (\w+)$", header)

    @cached_property
    def _names_of_head(self) -> list[str]:
        refs = self._clone.refs
        if "HEAD" in refs.symbolic:
            return [refs.symbolic["HEAD"]]
        return [name for name, commit in refs.commits.items() if commit == refs.commits["HEAD"]]

    @cached_property
    def _is_trial_merge(self) -> bool:
        """CI checks out a pull request as its merge would be, and with no history that is all we know."""
        if self._base:
            return False
        if any(map(_TRIAL_MERGE.fullmatch, self._names_of_head)):
            return True
        return bool(self._named_target) and self._names_of_head == ["HEAD"] and len(self._parents) > 1

    @cached_property
    def _is_old_release(self) -> bool:
        """It has parted from the default branch for good, so what it adds or removes says nothing."""
        if self._base and self._base in (self._tip, self._clone.refs.commits["HEAD"]):
            return False
        if any(map(_RELEASE_BRANCH.search, self._names_of_head)):
            return True
        if self._base:
            return bool(self._git.answer("tag", "--merged", "HEAD", "--no-merged", self._base))
        return any(name.startswith("refs/tags/") for name in self._names_of_head)

    @cached_property
    def _fates(self) -> dict[str, Fate]:
        """Of files and of their folders."""
        added, removed, fates = [], [], {}
        for change in self._git.changes_since(self._base or "HEAD"):
            if change.status in "DR":
                removed.append(self.in_repository(change.old))
            if change.status in "AR":
                added.append(self.in_repository(change.new))
            elif change.status != "D":
                fates[self.in_repository(change.new)] = Fate.CHANGES
        for path in removed:
            fates[path] = Fate.REMOVES
            for folder in _folders_of(path):
                if folder not in fates and not self._holds_a_file(folder):
                    fates[folder] = Fate.REMOVES
        for path in added:
            fates.update(dict.fromkeys([path, *_folders_of(path)], Fate.ADDS))
        return fates

    def _holds_a_file(self, folder: str) -> bool:
        if any(files for _, _, files in os.walk(self.on_disk(folder))):
            return True
        return any(path.startswith(f"{folder}/") for path in self._git.off_disk)


def _folders_of(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]

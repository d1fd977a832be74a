"""The merge that the checked-out work is heading for, and what it will do to each file."""

import os
import re
from functools import cached_property

from linkcore.git.clone import Clone
from linkcore.git.repository import GitError
from linkcore.verdict.repository import Fate

_TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
_RELEASE_BRANCH = re.compile(
    r"(?i)/(?:(?:releases?|rel|stable|maint|maintenance|support|lts)[-/_]v?\d[^/]*"
    r"|v?\d+(?:[.-](?:\d+|x))+(?:[-_](?:stable|lts|maint\w*))?|v\d+|stable)$"
)
_TRIAL_MERGE = re.compile(r"refs/(?:remotes/)?pull/\d+/merge")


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

"""One remote as the clone knows it, and the merge into it that the checked-out work is heading for."""

import os
import re
from functools import cached_property

from linkcore.files import relative
from linkcore.git.history import USUAL_MAIN_BRANCHES, Repository
from linkcore.verdict.repository import MergeEffect

_TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
_RELEASE_BRANCH = re.compile(
    r"(?i)/(?:(?:releases?|rel|stable|maint|maintenance|support|lts)[-/_]v?\d[^/]*"
    r"|v?\d+(?:[.-](?:\d+|x))+(?:[-_](?:stable|lts|maint\w*))?|v\d+|stable)$"
)
_TRIAL_MERGE = re.compile(r"refs/(?:remotes/)?pull/\d+/merge")


class Remote:
    """What the clone knows of one of its remotes, with no request. Its methods raise GitError."""

    def __init__(self, git: Repository, name: str) -> None:
        self.git, self._name = git, name

    @cached_property
    def branches(self) -> dict[str, str]:
        return self.git.branches(self._name)

    @cached_property
    def default_branch(self) -> str | None:
        return self.git.main_branch(self._name)

    def may_be_default(self, branch: str) -> bool:
        if self.default_branch:
            return branch in (self.default_branch, "HEAD")
        return branch in (*USUAL_MAIN_BRANCHES, "HEAD")

    def commit_of(self, name: str) -> str | None:
        """Returns the commit of a branch or a tag."""
        if name == "HEAD":
            name = self.default_branch or name
        return self.branches.get(name) or self.git.tags.get(name)


class Merge:
    """What the merge will do to each file.

    Paths are from the top of the repository, with forward slashes. Its methods raise GitError.
    """

    def __init__(self, remote: Remote) -> None:
        self._remote, self._git = remote, remote.git
        self._named_target = next(filter(None, map(os.environ.get, _TARGET_VARIABLES)), None)

    def goes_into(self, branch: str) -> bool:
        if self._named_target:
            is_default = branch == "HEAD" and self._remote.may_be_default(self._named_target)
            return branch == self._named_target or is_default
        return self._remote.may_be_default(branch) and not self._is_old_release

    def effect(self, path: str, is_in_head: bool) -> MergeEffect:
        if effect := self._effects.get(path):
            return effect
        if self._is_trial_merge:
            return MergeEffect.KEEPS if is_in_head else MergeEffect.REMOVES
        if self._base:
            return MergeEffect.NONE
        if is_in_head:
            return MergeEffect.HAS
        if self._git.has_ever_had(self.on_disk(path)):
            return MergeEffect.REMOVES
        return MergeEffect.LACKS if self._git.is_shallow else MergeEffect.NONE

    def is_edited(self, path: str) -> bool:
        """Whether the file on disk, and no commit, is what the merge will bring."""
        return path in self._effects

    def on_disk(self, path: str) -> str:
        return os.path.join(self._git.top, *path.split("/"))

    def in_repository(self, file: str) -> str:
        return relative(file, self._git.top)

    @cached_property
    def _tip(self) -> str | None:
        return self._remote.branches.get(self._named_target or self._remote.default_branch or "")

    @cached_property
    def _base(self) -> str | None:
        """The commit at which this work left its target, or None where the history does not reach it."""
        if self._tip is None or self._tip == self._git.refs.commits["HEAD"]:
            return self._tip
        return self._git.fork_point(self._tip) or (self._tip if self._tip in self._git.parents else None)

    @cached_property
    def _names_of_head(self) -> list[str]:
        refs = self._git.refs
        if "HEAD" in refs.symbolic:
            return [refs.symbolic["HEAD"]]
        return [name for name, commit in refs.commits.items() if commit == refs.commits["HEAD"]]

    @cached_property
    def _is_trial_merge(self) -> bool:
        """Whether HEAD is a pull request as its merge would be, which CI checks out with no history."""
        if self._base:
            return False
        if any(map(_TRIAL_MERGE.fullmatch, self._names_of_head)):
            return True
        return bool(self._named_target) and self._names_of_head == ["HEAD"] and len(self._git.parents) > 1

    @cached_property
    def _is_old_release(self) -> bool:
        """Whether HEAD has parted from the default branch for good, so that its changes say nothing."""
        if self._base and self._base in (self._tip, self._git.refs.commits["HEAD"]):
            return False
        if any(map(_RELEASE_BRANCH.search, self._names_of_head)):
            return True
        if self._base:
            return self._git.is_tagged_since(self._base)
        return any(name.startswith("refs/tags/") for name in self._names_of_head)

    @cached_property
    def _effects(self) -> dict[str, MergeEffect]:
        """What the merge does to each changed file, and to its folders."""
        added, removed, effects = [], [], {}
        for change in self._git.changes_since(self._base or "HEAD"):
            if change.status in "DR":
                removed.append(self.in_repository(change.old))
            if change.status in "AR":
                added.append(self.in_repository(change.new))
            elif change.status != "D":
                effects[self.in_repository(change.new)] = MergeEffect.CHANGES
        for path in removed:
            effects[path] = MergeEffect.REMOVES
            for folder in _folders_of(path):
                if folder not in effects and not self._holds_a_file(folder):
                    effects[folder] = MergeEffect.REMOVES
        for path in added:
            effects.update(dict.fromkeys([path, *_folders_of(path)], MergeEffect.ADDS))
        return effects

    def _holds_a_file(self, folder: str) -> bool:
        if any(files for _, _, files in os.walk(self.on_disk(folder))):
            return True
        return any(path.startswith(f"{folder}/") for path in self._git.off_disk)


def _folders_of(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]

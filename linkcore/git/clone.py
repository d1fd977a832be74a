"""What a clone knows of one of its remotes, with no request: refs, commits and files."""

import os
import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from linkcore.git.process import as_input
from linkcore.git.repository import Git, GitError
from linkcore.verdict.repository import USUAL_DEFAULTS

_SHA = re.compile("[0-9a-f]{7,64}")
_SCP_STYLE = re.compile(r"(?:[^@/]+@)?(?P<host>[^:/\\]{2,}):(?!//)/?(?P<path>.+)")
_URL_STYLE = re.compile(
    r"(?P<scheme>https?|ssh|git)://(?:[^/]*@)?(?P<host>[^:/]+)(?P<port>:\d+)?/(?P<path>.+)"
)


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

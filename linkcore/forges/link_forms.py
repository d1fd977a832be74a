"""Reads a link to a repository on GitHub, GitLab or Gitea. Pure."""

import re
from enum import Enum, auto
from typing import NamedTuple

from linkcore import urls

_NAME = r"[\w.+@-]+(?:/[\w.+@-]+)*"  # of a ref, with none of git's operators


class PageKind(Enum):
    OWNER = auto()
    HOME = auto()
    NUMBER = auto()  # an issue or a pull request: they share their numbers, and one redirects to the other
    MERGE_REQUEST = auto()
    COMMIT = auto()
    TAG = auto()
    RELEASE = auto()  # or a download; its tag does not prove that it is there
    COMPARISON = auto()
    FILE = auto()  # or a folder, or a branch's top


class ForgeLink(NamedTuple):
    url: str
    repository: str  # its home page
    kind: PageKind
    names: tuple[str, ...]  # the number or the refs; for a file, one `REF/PATH`

    @property
    def slug(self) -> str:
        """The repository's path on its host, such as `owner/project`."""
        return self.repository.split("/", 3)[3]


_PAGES = [
    (PageKind.NUMBER, r"(?:pull|pulls|issues)/([1-9]\d{0,8})"),
    (PageKind.COMMIT, r"commit/([0-9a-f]{7,64})"),
    (PageKind.TAG, rf"releases/tag/({_NAME})"),
    (PageKind.RELEASE, r"releases/download/([^/]+)/.+"),
    (PageKind.RELEASE, r"archive/(?:refs/tags/)?([^/]+)\.(?:zip|tar\.gz)"),
    (PageKind.COMPARISON, rf"compare/({_NAME})(?<!\.)\.\.\.?({_NAME})"),
    (PageKind.FILE, r"(?:blob|tree|blame|(?:src|raw)/(?:branch|tag|commit)|raw)/(.+)"),
]
_GITLAB_PAGES = [
    (PageKind.MERGE_REQUEST, r"merge_requests/([1-9]\d{0,8})"),
    (PageKind.TAG, rf"tags/({_NAME})"),
    (PageKind.RELEASE, r"releases/([^/]+)"),
    *(entry for entry in _PAGES if entry[0] in (PageKind.COMMIT, PageKind.COMPARISON, PageKind.FILE)),
]
_GITHUB_WORDS = re.compile(r"[A-Za-z0-9-]+(?:/[\w.-]+)?", re.ASCII)

_SHA = re.compile("[0-9a-f]{7,64}")


def may_name_a_revision(url: str) -> bool:
    """Whether a URL may name a ref or a commit. This quick test spares most sites the look at their clone."""
    return re.search("/(?:blob|tree|blame|raw|src|commit|compare|tags?)/", url) is not None


def is_sha(name: str) -> bool:
    return _SHA.fullmatch(name) is not None


def read(url: str, repository: str | None = None) -> ForgeLink | None:
    """Returns what a URL names on a code host, or None for an unknown form.

    Without `repository`, the first two folders are taken for it, or all before GitLab's `/-/`.
    """
    _, user, _, path, _, _ = urls.split(url)
    if user:
        return None
    page = urls.origin(url) + path.removesuffix("/")
    if repository:
        repository = page[: len(repository)]
    elif "/-/" in path:
        repository = page.partition("/-/")[0]
    else:
        repository = "/".join(page.split("/")[:5])
    rest = urls.decode(page[len(repository) + 1 :])
    if not rest:
        return _read_top(url, repository)
    if repository.count("/") < 4 or not rest.isprintable():
        return None
    for kind, pattern in _GITLAB_PAGES if rest.startswith("-/") else _PAGES:
        if match := re.fullmatch(pattern, rest.removeprefix("-/"), re.ASCII):
            return ForgeLink(url, repository, kind, match.groups())
    return None


def _read_top(url: str, page: str) -> ForgeLink | None:
    words = "/".join(page.split("/")[3:])
    if not _GITHUB_WORDS.fullmatch(words) or words.endswith(".git"):
        return None
    return ForgeLink(url, page, PageKind.HOME if "/" in words else PageKind.OWNER, ())


def is_in(url: str, repository: str) -> bool:
    """Whether a URL lies in a repository, in whose name letter case does not count."""
    end = len(repository)
    return url[:end].lower() == repository.lower() and url[end : end + 1] in ("", "/", "?", "#")


def splits(location: str) -> list[tuple[str, str]]:
    """Returns each way to read `REF/PATH`, since a ref may hold slashes too."""
    parts = re.sub("^refs/(?:heads|tags)/", "", location).split("/")
    if any(part in ("", ".", "..") for part in parts):
        return []
    found = []
    for end in range(1, len(parts) + 1):
        ref = "/".join(parts[:end])
        if re.fullmatch(_NAME, ref, re.ASCII):
            found.append((ref, "/".join(parts[end:])))
    return found

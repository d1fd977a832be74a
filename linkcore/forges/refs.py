"""Git's list of a repository's refs, as its HTTP protocol gives it to anyone (gitprotocol-http)."""

import re
from collections import defaultdict

from linkcore.forges.link_forms import ForgeLink, PageKind, is_sha, splits
from linkcore.net.messages import Request, Response

_MEDIA_TYPE = "application/x-git-upload-pack-advertisement"
_ENTRY = re.compile(r"([0-9a-f]{40}(?:[0-9a-f]{24})?) (refs/[^\0\n^ ]+)(?:\^\{\})?[\0\n]")
_DEFAULT_BRANCH = re.compile(r"symref=HEAD:refs/heads/(\S+)\s")
_SHORTEST_SHA = 7
MOST_BYTES = 16 << 20


def refs_request(repository: str, max_bytes: int) -> Request:
    """Returns the request for a repository's refs.

    It has no credentials, since what only they can see is no use to a reader.
    """
    url = f"{repository}.git/info/refs?service=git-upload-pack"
    return Request("GET", url, {"Accept": "*/*"}, min(max_bytes, MOST_BYTES), binary=True)


def greeting_request(repository: str) -> Request:
    """Returns a request that shows whether a repository is there.

    In version 2 of the protocol, the same URL lists no refs.
    """
    return Request("GET", refs_request(repository, 0).url, {"Accept": "*/*", "Git-Protocol": "version=2"})


def is_from_git(response: Response) -> bool:
    return response.status == 200 and response.media_type == _MEDIA_TYPE


class RefList:
    """A host's list of a repository's refs.

    It may be cut short, so it shows what is there and never what is not.
    """

    def __init__(self, body: bytes) -> None:
        text = body.decode(errors="replace")
        default = _DEFAULT_BRANCH.search(text)
        self.default_branch = default[1] if default else ""
        self._refs: set[str] = set()
        self.branch_and_tag_tips: set[str] = set()
        self._tips: defaultdict[str, list[str]] = defaultdict(list)
        for sha, ref in _ENTRY.findall(text):
            self._refs.add(ref)
            if ref.startswith(("refs/heads/", "refs/tags/")):
                self.branch_and_tag_tips.add(sha)
            self._tips[sha[:_SHORTEST_SHA]].append(sha)

    @property
    def tags(self) -> frozenset[str]:
        return frozenset(ref.removeprefix("refs/tags/") for ref in self._refs if ref.startswith("refs/tags/"))

    def has(self, link: ForgeLink) -> bool:
        match link.kind:
            case PageKind.HOME:
                return True
            case PageKind.NUMBER:
                return f"refs/pull/{link.names[0]}/head" in self._refs
            case PageKind.MERGE_REQUEST:
                return f"refs/merge-requests/{link.names[0]}/head" in self._refs
            case PageKind.TAG:
                return f"refs/tags/{link.names[0]}" in self._refs
            case PageKind.COMMIT | PageKind.COMPARISON:
                return all(map(self._has_revision, link.names))
            case PageKind.FILE:
                return any(self._has_revision(ref) for ref, path in splits(link.names[0]) if not path)
        return False

    def _has_revision(self, name: str) -> bool:
        if name == "HEAD":
            return bool(self.default_branch)
        if f"refs/heads/{name}" in self._refs or f"refs/tags/{name}" in self._refs:
            return True
        return is_sha(name) and any(tip.startswith(name) for tip in self._tips.get(name[:_SHORTEST_SHA], ()))


def may_be_listed(link: ForgeLink) -> bool:
    """Whether the list is worth asking for on this link's account."""
    if link.kind is PageKind.FILE:
        return "/" not in link.names[0]
    return link.kind not in (PageKind.OWNER, PageKind.RELEASE)

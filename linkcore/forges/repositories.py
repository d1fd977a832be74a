"""What a host shows strangers of a repository as a whole: its home page, and its refs (gitprotocol-http).

Each answer is kept as long as a failure is.
"""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import Struct

from linkcore import log
from linkcore.forges.link_forms import ForgeLink, PageKind, is_sha, splits
from linkcore.net.network import Network
from linkcore.net.tasks import Request, Response, Shared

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
        """Whether the refs alone show that the link's page exists."""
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


class Revisions(Struct, frozen=True):
    default_branch: str
    tags: frozenset[str]


class Repositories:
    """What hosts have shown of repositories, each of which is named by the URL of its home page."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._ttl_s = min(network.cache.ttl_s, network.settings.external_links.failure_ttl_hours * 3600)
        self._public: dict[str, bool | None] = {}
        self._revisions: dict[str, Revisions | None] = {}

    def known_public(self, repository: str) -> bool | None:
        """Whether strangers can see a repository, or None if only a request would tell."""
        key = repository.lower()
        if key not in self._public:
            self._public[key] = self._network.cache.get(f"public {key}", bool)
        return self._public[key]

    def note_public(self, repository: str, is_public: bool) -> None:
        self._public[repository.lower()] = is_public
        self._network.cache.put(f"public {repository.lower()}", is_public, self._ttl_s)

    def is_public(self, repository: str) -> bool | None:
        """Whether strangers can see a repository, or None if the host would not say.

        It blocks, so a task awaits `ask_if_public` in its place.
        """
        if self.known_public(repository) is None:
            self._wait_for(repository, partial(self.ask_if_public, repository))
        return self.known_public(repository)

    async def ask_if_public(self, repository: str) -> None:
        if self.known_public(repository) is not None:
            return
        answer = await Shared(("home", repository), partial(self._network.fetcher.head_then_get, repository))
        log.debug("the home page of %s answers %s", repository, answer.status)
        if answer.works or answer.fault == "skipped" or answer.status == 404:
            self.note_public(repository, answer.status != 404)

    def revisions(self, repository: str) -> Revisions | None:
        """Returns a repository's default branch and tags, or None if the host would not list them.

        It blocks, so a task awaits `list_refs` in its place.
        """
        key = repository.lower()
        if key not in self._revisions:
            self._revisions[key] = self._network.cache.get(f"revisions {key}", Revisions)
            if self._revisions[key] is None:
                self._wait_for(repository, partial(self.list_refs, repository, MOST_BYTES))
        return self._revisions[key]

    async def list_refs(self, repository: str, max_bytes: int) -> RefList | None:
        """Asks the host for a repository's refs.

        A redirect is not followed: the links of a renamed repository need their fixes.
        """
        request = refs_request(repository, max_bytes)
        if self._network.access.why_skipped(request.url):
            return None
        response = await request
        if not is_from_git(response):
            return None
        listed = RefList(response.body)
        self.note_public(repository, True)
        if response.whole:
            revisions = self._revisions[repository.lower()] = Revisions(listed.default_branch, listed.tags)
            self._network.cache.put(f"revisions {repository.lower()}", revisions, self._ttl_s)
        return listed

    def _wait_for(self, repository: str, start: Callable[[], Awaitable[object]]) -> None:
        async def task() -> None:
            await start()

        self._network.scheduler.add(repository, task(), urgent=True)
        self._network.scheduler.run()

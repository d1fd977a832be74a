"""What a host shows strangers of a repository as a whole. Each answer is kept as long as a failure is."""

from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import Struct

from linkcore import log
from linkcore.net.network import Network
lazy from linkcore.forges.refs import MOST_BYTES, RefList, is_from_git, refs_request
lazy from linkcore.net.tasks import Shared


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

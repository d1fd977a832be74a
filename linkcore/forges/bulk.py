"""Clears many links with one request. It never fails a link: what it does not clear is asked for as usual."""

import os
from collections import defaultdict
from collections.abc import Callable

from linkcore import log, urls
from linkcore.forges import graphql, link_forms, repositories
from linkcore.forges.link_forms import ForgeLink, PageKind
from linkcore.forges.own import OwnRepositories
from linkcore.net.network import Network
from linkcore.net.tasks import Together
from linkcore.verdict.evidence import Question

_MANY_LINKS = 4  # to one repository
_MANY_REPOSITORIES = 10
_BYTES_PER_LINK = 256 << 10  # about what its page would take
_QUERIES_AT_ONCE = 4


class Bulk:
    def __init__(self, network: Network, own: OwnRepositories, cleared: Callable[[str], None]) -> None:
        """`cleared` is called with each URL that is found to work."""
        self._network, self._own, self._repositories = network, own, own.repositories
        self._cleared = cleared
        self._api = graphql.find_api(os.environ)

    def candidates(self, questions: list[Question]) -> list[list[ForgeLink]]:
        """Returns the links that it may clear, a list for each host."""
        by_host = defaultdict(list)
        for question in questions:
            if question.needs_anchors or question.url in self._network.known_gone:
                continue
            link = self._read(question.url)
            if link and (self._has_api_for(link) or repositories.may_be_listed(link)):
                by_host[urls.origin(link.url)].append(link)
        return list(by_host.values())

    async def clear(self, candidates: list[ForgeLink]) -> None:
        """Clears those of one host's links that a bulk request shows to work."""
        left = [link for link in candidates if not self._has_api_for(link)]
        left += await self._look_up([link for link in candidates if self._has_api_for(link)])
        by_repository = defaultdict(list)
        for link in filter(repositories.may_be_listed, left):
            by_repository[link.repository.lower()].append(link)
        listings, homes = [], []
        for group in by_repository.values():
            if len(group) >= _MANY_LINKS:
                listings.append(self._list(group))
            else:
                homes += [link for link in group if link.kind is PageKind.HOME]
        greetings = map(self._greet, homes if len(homes) >= _MANY_REPOSITORIES else [])
        await Together([*listings, *greetings])

    def _read(self, url: str) -> ForgeLink | None:
        if self._network.access.is_trusted(url):
            return None
        if urls.origin(url) in self._own.forges:
            return link_forms.read(url)
        repository = self._own.repository_of(url)
        return link_forms.read(url, repository) if repository else None

    def _has_api_for(self, link: ForgeLink) -> bool:
        return bool(self._api and urls.origin(link.url) == self._api.server and graphql.can_look_up(link))

    async def _look_up(self, wanted: list[ForgeLink]) -> list[ForgeLink]:
        """Returns the links that got no answer. After one failure the API is left alone."""
        size = graphql.LINKS_PER_QUERY
        batches = [wanted[start : start + size] for start in range(0, len(wanted), size)]
        unanswered: list[ForgeLink] = []

        async def work() -> None:
            while batches:
                batch = batches.pop(0)
                if unanswered or not await self._query(batch):
                    unanswered.extend(batch)

        await Together([work() for _ in batches[:_QUERIES_AT_ONCE]])
        return unanswered

    async def _query(self, batch: list[ForgeLink]) -> bool:
        assert self._api
        query = graphql.Query(batch)
        public = query.public_links(await query.request(self._api))
        if public is None:
            log.debug("GraphQL gave no answer, so its links are checked in other ways")
            return False
        self._clear(public, len(batch), "GraphQL")
        for repository in {link.repository for link in public if self._own.repository_of(link.url)}:
            self._repositories.note_public(repository, True)
        return True

    async def _list(self, group: list[ForgeLink]) -> None:
        repository = group[0].repository
        if listed := await self._repositories.list_refs(repository, len(group) * _BYTES_PER_LINK):
            found = [link for link in group if listed.has(link)]
            rest = [link for link in group if not listed.has(link)]
            found += self._own.commits_behind(listed.branch_and_tag_tips, rest)
            self._clear(found, len(group), f"the refs of {repository}")
        elif self._own.repository_of(repository):
            await self._repositories.ask_if_public(repository)  # if not, no page of it is worth asking for

    async def _greet(self, link: ForgeLink) -> None:
        request = repositories.greeting_request(link.repository)
        if not self._network.access.why_skipped(request.url) and repositories.is_from_git(await request):
            self._clear([link], 1, f"git at {link.repository}")

    def _clear(self, found: list[ForgeLink], asked: int, source: str) -> None:
        log.debug("%s cleared %d of %d links", source, len(found), asked)
        for link in found:
            self._cleared(link.url)

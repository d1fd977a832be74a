"""Follows one request hop by hop, so that each hop meets its own host's limits, rules and credentials."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from linkcore import log, urls
from linkcore.extract import LimitError, html
from linkcore.model import Hop
from linkcore.net.access import Access, UserAgents
from linkcore.net.scheduler import Scheduler
from linkcore.net.tasks import REDIRECT_STATUSES, Request, Response
from linkcore.net.throttle import retry_after
from linkcore.settings import Settings
from linkcore.verdict.evidence import Answer, PageSummary
from linkcore.verdict.pages import summarise
from linkcore.verdict.redirects import refresh_target
from linkcore.verdict.walls import platform_without_site, wall_of

Method = Literal["HEAD", "GET"]

WHOLE_PAGE = 8 * 1024 * 1024  # bytes, decompressed
START_OF_PAGE = 64 * 1024  # enough to know a wall or a platform's error page
BETWEEN_TRIES_S = 1.0
ELSEWHERE = "leaves the site"
_TELLING_FAILURES = (300, 404)  # their pages can change the verdict
_MAX_HOPS = 20  # as in browsers
_MAX_REFUSALS = {"HEAD": 2, "GET": 4}  # some hosts answer 429 to HEAD alone
_PROVEN_HEADS = 5
_UNREADABLE = PageSummary(cut_short=True)


class Fetched(NamedTuple):
    answer: Answer
    url: str  # the last hop's, not redacted
    response: Response
    tree: LexborHTMLParser | None  # None where the body is no page, or is over the parser's limits


class _HopReply(NamedTuple):
    response: Response
    tree: LexborHTMLParser | None = None
    wall: str = ""


class Fetcher:
    def __init__(self, settings: Settings, scheduler: Scheduler, access: Access) -> None:
        self.settings, self.scheduler, self.access = settings, scheduler, access
        self.refuses_head: set[str] = set()  # hosts where HEAD failed and GET worked
        # host: when a URL that worked was last asked for, and which
        self.last_served: dict[str, tuple[float, str]] = {}
        self._good_heads: Counter[str] = Counter()
        self._agents = UserAgents(settings)

    async def ask(self, url: str, method: Method, max_bytes: int = START_OF_PAGE) -> Answer:
        """Fetches a URL on to where a reader ends up, and returns the answer.

        It has a summary only after a GET of a page that works, or whose failure is telling.
        """
        answer, _, response, tree = await self.fetch(url, method, max_bytes, follows_refresh=True)
        if method == "HEAD" or answer.is_file:
            return answer
        if tree is not None and (answer.works or answer.status in _TELLING_FAILURES):
            return replace(answer, page=summarise(tree, whole=response.whole))
        if answer.works:
            empty = PageSummary(cut_short=not response.whole, is_short=True)
            return replace(answer, page=_UNREADABLE if response.body else empty)
        return answer

    async def head_then_get(self, url: str, *, head_may_say_gone: bool = False) -> Answer:
        """Asks with HEAD, and again from the start with GET if that fails in any way.

        A caller that will GET a missing page again anyway can take the word of a host whose HEAD works.
        """
        host = urls.authority(url)
        if host in self.refuses_head:
            return await self.ask(url, "GET")
        head = await self.ask(url, "HEAD")
        if head.works:
            self._good_heads[urls.authority(head.url)] += 1
            return head
        if head.fault in ("private", "skipped", "given-up"):
            return head
        if head_may_say_gone and head.is_gone and self._good_heads[urls.authority(head.url)] >= _PROVEN_HEADS:
            return head
        get = await self.ask(url, "GET")
        if get.works and not head.is_redirected and (head.fault == "timeout" or head.status in (405, 501)):
            log.debug("%s answers GET but not HEAD, so it gets no more of those", host)
            self.refuses_head.add(host)
        return get

    async def fetch(
        self,
        link: str,
        method: Method,
        max_bytes: int,
        stops_at: Callable[[str], bool] | None = None,
        *,
        binary: bool = False,
        follows_refresh: bool = False,
    ) -> Fetched:
        """Follows a link through its redirects, and returns the last answer.

        The body is read only if it is text, or if `binary` is set. A URL for which `stops_at` is true is not
        requested, and gives a `skipped` answer.
        """
        request = Request(method, link, max_bytes=max_bytes, binary=binary)
        chain: list[Hop] = []
        while True:
            if stops_at and stops_at(request.url):
                reply = _HopReply(Response(fault="skipped", detail=ELSEWHERE))
            else:
                reply = await self._hop(request, link)
            chain.append(Hop(self.access.redact(request.url), reply.response.status))
            location = _next_location(request.url, reply, follows_refresh)
            if location is None:
                break
            if why := _why_not_followed(location, chain):
                reply = _HopReply(Response(fault="bad-redirect", detail=why))
                break
            request = replace(request, url=location, cookies=reply.response.cookies, redirected=True)
        answer = _answer(request, chain, reply)
        if answer.works:
            self.last_served[urls.authority(request.url)] = (reply.response.sent_at, request.url)
        return Fetched(answer, request.url, reply.response, reply.tree)

    async def _hop(self, request: Request, link: str) -> _HopReply:
        url = request.url
        if why := self.access.why_skipped(url):
            return _HopReply(Response(fault="skipped", detail=why))
        if self.access.is_trusted(url):
            request = replace(request, trusted=True, verify_tls=self.settings.crawler.ssl_verify)
        agent, headers = self._agents.header(url), self.access.headers(url, link)
        reply = await self._send(replace(request, headers=agent | headers))
        if not agent and self._agents.changes_for(url, reply.wall):
            reply = await self._send(replace(request, headers=self._agents.header(url) | headers))
        return reply

    async def _send(self, request: Request) -> _HopReply:
        """Sends it again, more slowly, while the host asks for that."""
        for _ in range(_MAX_REFUSALS[request.method]):
            response = await request
            tree = _tree(request, response)
            wall = wall_of(response.status, response.headers, tree) if response.status else ""
            if wall or not self.scheduler.is_refusal(request.url, response):
                break
            if why := self.scheduler.slow_down(request.url, response):
                return _HopReply(replace(response, fault="given-up", detail=why))
        return _HopReply(response, tree, wall)


def _tree(request: Request, response: Response) -> LexborHTMLParser | None:
    """Returns the parsed body, if it is worth parsing.

    A refusal is read whatever its type: platforms say "no such site" in XML and plain text too.
    """
    if not response.body or (response.status == 200 and not response.is_html):
        return None
    try:
        return html.parse(response.text, is_built=request.trusted)
    except LimitError as error:
        log.debug("%s is not read: %s", request.url, error)
        return None


def _next_location(url: str, reply: _HopReply, follows_refresh: bool) -> str | None:
    """Returns where a reply sends us on: None at the end, and "" if the address does not parse."""
    response = reply.response
    if reply.wall:
        return None
    if response.status in REDIRECT_STATUSES:
        location = response.headers.get("location")
        return (location and urls.resolve(location, url)) or ""
    if follows_refresh and response.status == 200 and response.is_html:
        return refresh_target(url, response.headers, reply.tree)
    return None


def _why_not_followed(location: str, chain: Sequence[Hop]) -> str:
    if not urls.is_web(location):
        return "redirects to no web address"
    # A page may send us back to itself once, to see its cookie.
    if len(chain) > _MAX_HOPS or chain.count(chain[-1]) > 2:
        return "redirects in a loop"
    return ""


def _answer(request: Request, chain: Sequence[Hop], reply: _HopReply) -> Answer:
    response = reply.response
    no_site, retry_after_s = "", 0.0
    if response.status == 404:
        no_site = platform_without_site(response.headers, reply.tree)
    elif response.status == 503:
        retry_after_s = retry_after(response.headers, time.time()) or 0
    ended_early = not response.whole and len(response.body) <= request.max_bytes
    return Answer(
        tuple(chain),
        response.fault or "",
        response.detail,
        reply.wall,
        no_site=no_site,
        is_file=not response.is_html,
        stalled=ended_early and request.method == "GET" and response.is_html,
        retry_after_s=retry_after_s,
    )

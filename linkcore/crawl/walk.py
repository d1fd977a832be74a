"""Fetches a site's pages. Each is parsed as it arrives, while the workers fetch the next ones."""

import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple

from linkcore import log, urls
from linkcore.crawl.scope import Scope
from linkcore.crawl.visits import Bodies, Purpose, Visit, document_of_file, merged, with_facts
from linkcore.errors import LinkguardError
from linkcore.extract import Document, LimitError, html
from linkcore.extract.feeds import is_feed, is_sitemap_index
from linkcore.extract.rules import Usage
from linkcore.net.fetch import BETWEEN_TRIES_S, WHOLE_PAGE, Fetched, Fetcher
from linkcore.net.tasks import Wait
from linkcore.outbound.observe import may_pass
from linkcore.progress import Progress
from linkcore.verdict.evidence import Answer
from linkcore.verdict.lookup import Link
from linkcore.verdict.outbound import what_it_said
from linkcore.verdict.redirects import ends_at_login

Render = Callable[[str], Awaitable[Document | None]]

_NOT_TEXT = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|webp|avif|ico|pdf|zip|(?<!xml\.)t?gz|xz|mp[34]|webm|woff2?|[ot]tf|m?js)$"
)
_MAX_REMEMBERED = 100_000


class _Stop(NamedTuple):
    url: str  # with no fragment
    purpose: Purpose


class _Sighting(NamedTuple):
    """A link that has been resolved, and that other pages of the folder may have too."""

    pages: list[str]  # those that have it
    stop: _Stop | None  # None if the crawl does not follow it


class Walk:
    def __init__(self, fetcher: Fetcher, progress: Progress) -> None:
        self.visits: dict[str, Visit] = {}
        self.uses: defaultdict[Link, list[str]] = defaultdict(list)  # link: the pages that have it
        self.listed: defaultdict[Link, list[str]] = defaultdict(list)  # likewise, for sitemaps and feeds
        self.left_out: dict[str, str] = {}  # URL: the limit that kept it from being fetched
        self.bodies = Bodies()
        self.pages = 0
        self.render: Render | None = None
        self._fetcher, self._progress = fetcher, progress
        self._settings, self._limits = fetcher.settings, fetcher.settings.crawler
        self._depths: dict[str, int] = {}  # of every URL that is or was queued
        self._stops: dict[str, list[_Stop]] = {}  # file that was read: what it leads to
        self._sightings: defaultdict[tuple[str, Usage], dict[str, _Sighting]] = defaultdict(dict)
        self._queued_pages = self._remembered = 0

    def begin(self, start: str) -> Fetched:
        """Fetches the start URL, and settles the scope on where it ends."""
        html.keep_parser_memory()
        self._progress.stage("crawling", 1)
        access, host = self._fetcher.access, urls.hostname(start)
        access.trusted.add(urls.origin(start))
        secure = f"https://{urls.authority(start)}"
        access.logins = dict.fromkeys((urls.origin(start), secure), urls.split(start)[1])
        outcome: list[Fetched] = []

        def trust(hop: str) -> bool:
            """The named host may send us to another scheme or port of its own."""
            if urls.hostname(hop) == host or {host, urls.hostname(hop)} <= set(urls.THIS_MACHINE):
                access.trusted.add(urls.origin(hop))
            return False

        async def task() -> None:
            outcome.append(await self._fetch(urls.without_user(start), trust))

        self._fetcher.scheduler.add(start, task())
        self._fetcher.scheduler.run()
        if self._fetcher.scheduler.interrupted:
            raise KeyboardInterrupt
        if not outcome or not outcome[0].answer.works:
            why = what_it_said(outcome[0].answer) if outcome else "no answer before deadline_s"
            raise LinkguardError(f"cannot crawl {urls.redact(start)}: {why}")
        if ends_at_login(outcome[0].answer.chain):
            raise LinkguardError(
                f"cannot crawl {urls.redact(start)}: it leads to a login page; pass --cookie"
            )
        self.scope = Scope(start, outcome[0].url, self._settings.site_url)
        return outcome[0]

    def run(self, first: Fetched) -> None:
        html.keep_parser_memory()
        url = urls.without_fragment(first.url)
        self._depths[url], self._queued_pages = 0, 1
        self._fetcher.scheduler.add(url, self._visit(_Stop(url, Purpose.PAGE), first))
        for folder in (self.scope.root, self.scope.origin + "/"):
            self._queue(_Stop(folder + "sitemap.xml", Purpose.SITEMAP), 0)
        self._fetcher.scheduler.run()
        if not self.pages and url in self.visits:
            why = self.visits[url].unread or "it is not an HTML page"
            raise LinkguardError(f"cannot crawl {urls.redact(url)}: {why}")

    def probe(self, links: Iterable[Link]) -> None:
        """Asks the crawled server for URLs that lie outside the crawl."""
        if self._fetcher.scheduler.interrupted:
            return
        for link in links:
            if link.target and not self._settings.ignores_link(link.text, link.target):
                self._queue(_Stop(urls.without_fragment(link.target), Purpose.PROBE), 0)
        self._fetcher.scheduler.run()

    def is_checked(self, page: str) -> bool:
        path = urls.decode(page.removeprefix(self.scope.root))
        return page in self._stops and not self._settings.ignores_page(path)

    def _reaches(self, url: str, purpose: Purpose) -> bool:
        if purpose is Purpose.PAGE:
            return self.scope.holds(url)
        return url.startswith(self.scope.origin + "/")

    def _queue(self, stop: _Stop, depth: int) -> None:
        """Queues a URL once, or notes the limit that leaves it out. A shorter way to it is followed again."""
        url = stop.url
        if url in self._depths:
            if self._limits.max_depth and depth < self._depths[url]:  # a shorter way there
                self._depths[url] = depth
                self._follow(url)
            return
        is_page = stop.purpose is Purpose.PAGE and not _NOT_TEXT.search(url)
        if is_page and 0 < self._limits.max_depth < depth:
            self.left_out[url] = "max_depth"
        elif is_page and self._queued_pages >= self._limits.max_pages:
            self.left_out[url] = "max_pages"
        elif not self._settings.ignores(url):
            log.debug("%s is queued at depth %d", url, depth)
            self.left_out.pop(url, None)
            self._depths[url] = depth
            if is_page:
                self._queued_pages += 1
            self._progress.total += 1
            self._fetcher.scheduler.add(url, self._visit(stop))

    def _follow(self, page: str) -> None:
        depth = self._depths[page]
        for stop in self._stops.get(page, ()):
            self._queue(stop, depth if stop.purpose is Purpose.SITEMAP else depth + 1)

    async def _fetch(self, url: str, stops_at: Callable[[str], bool]) -> Fetched:
        if _NOT_TEXT.search(urls.path(url)):
            fetched = await self._fetcher.fetch(url, "HEAD", 0, stops_at)
            if fetched.answer.works and fetched.answer.is_file:
                return fetched
        fetched = await self._fetcher.fetch(url, "GET", WHOLE_PAGE, stops_at)
        if may_pass(fetched.answer, retry_timeout=True):
            await Wait(time.monotonic() + BETWEEN_TRIES_S)
            fetched = await self._fetcher.fetch(url, "GET", WHOLE_PAGE, stops_at)
        return fetched

    async def _visit(self, stop: _Stop, fetched: Fetched | None = None) -> None:
        """Fetches a URL unless that is done, records the visit, and reads its links if they are in scope."""
        if fetched is None:
            fetched = await self._fetch(stop.url, lambda hop: not self._reaches(hop, stop.purpose))
        response = fetched.response
        visit = Visit(fetched.answer, urls.without_fragment(fetched.url))
        try:
            document = await self._document(fetched, stop.purpose)
        except LimitError as error:
            document, visit = None, visit._replace(unread=str(error))
        self._progress.done += 1
        self.visits[stop.url] = with_facts(visit, document, response) if document else visit
        if document is None or visit.url in self._stops:
            return
        direct = self.visits[stop.url]._replace(
            answer=Answer(visit.answer.chain[-1:], is_file=not response.is_html)
        )
        self.visits.setdefault(visit.url, direct)
        self.bodies.keep(visit.url, response.body)
        is_barred = any(re.search(pattern, visit.url) for pattern in self._limits.nofollow)
        if (is_barred and self._depths[stop.url]) or (response.is_html and not self.scope.holds(visit.url)):
            return
        self._depths.setdefault(visit.url, self._depths[stop.url])
        self._read(visit.url, document, fetched, stop.purpose)

    async def _document(self, fetched: Fetched, purpose: Purpose) -> Document | None:
        """Returns the links and anchors of an answer, or None if it is not to be read.

        It raises LimitError.
        """
        response = fetched.response
        if not fetched.answer.works or purpose is Purpose.PROBE:
            return None
        if not response.is_html:
            return document_of_file(response, purpose)
        if purpose in (Purpose.SITEMAP, Purpose.MANIFEST):
            return None
        document = html.extract(fetched.tree or html.parse(response.text))
        rendered = await self.render(urls.without_fragment(fetched.url)) if self.render else None
        return merged(document, rendered) if rendered else document

    def _read(self, url: str, document: Document, fetched: Fetched, purpose: Purpose) -> None:
        body = fetched.response.body
        self._stops[url] = []
        if fetched.response.is_html:
            self.pages += 1
        if purpose is Purpose.SITEMAP and is_sitemap_index(body):
            self._read_list(url, document, Purpose.SITEMAP)
        elif purpose is Purpose.SITEMAP or (fetched.answer.is_file and is_feed(body)):
            self._read_list(url, document, Purpose.PAGE)
        else:
            self._read_links(url, document)
        self._follow(url)
        if not self._limits.max_depth:
            self._stops[url] = []

    def _read_list(self, url: str, document: Document, purpose: Purpose) -> None:
        """Notes the links of a sitemap or a feed, of which only those to this site are checked."""
        is_checked = purpose is Purpose.PAGE and self.is_checked(url)
        for text in document.links.get(Usage.UNSEEN, ()):
            link = self._link(text, url if text.startswith("/") else self.scope.root, Usage.UNSEEN)
            if stop := self._stop_for(link, purpose):
                self._stops[url].append(stop)
                if is_checked:
                    self.listed[link].append(url)

    def _read_links(self, page: str, document: Document) -> None:
        """Notes a page's links, and where they lead the crawl.

        Menus repeat, so the pages of a folder share their work.
        """
        base = document.base_url(page)
        folder = urls.resolve(".", base) or base
        stops, is_checked = self._stops[page], self.is_checked(page)
        if document.manifest and (
            stop := self._stop_for(self._link(document.manifest, base, Usage.RELATION), Purpose.MANIFEST)
        ):
            stops.append(stop)
        if self._remembered > _MAX_REMEMBERED:
            self._sightings.clear()
            self._remembered = 0
        for usage, texts in document.links.items():
            known = self._sightings[folder, usage]
            for text in texts:
                sighting = known.get(text)
                if sighting is None:
                    is_symbol_here = usage is Usage.SYMBOL and text.startswith("#")
                    sighting = self._sight(self._link(text, page if is_symbol_here else base, usage))
                    if text.lstrip()[:1] not in "#?":  # only an empty path depends on more than the folder
                        known[text] = sighting
                if is_checked:
                    sighting.pages.append(page)
                if sighting.stop and (self._limits.max_depth or sighting.stop.url not in self._depths):
                    stops.append(sighting.stop)

    def _link(self, text: str, base: str, usage: Usage) -> Link:
        target = urls.resolve(text, base)
        return Link(text, target and self.scope.localise(target), usage)

    def _sight(self, link: Link) -> _Sighting:
        self._remembered += 1
        purpose = Purpose.PAGE
        if link.usage is not Usage.LINK:
            # `rel=next` can go on for ever, so within the crawl it counts as a page.
            may_be_page = link.usage.role == "metadata" and self.scope.holds(link.target or "")
            purpose = Purpose.PAGE if may_be_page else Purpose.ASSET
        return _Sighting(self.uses[link], self._stop_for(link, purpose))

    def _stop_for(self, link: Link, purpose: Purpose) -> _Stop | None:
        target = link.target
        if not target or not self._reaches(target, purpose) or self._settings.ignores_link(link.text, target):
            return None
        return _Stop(urls.without_fragment(target), purpose)

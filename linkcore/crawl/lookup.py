"""A crawled site as the judge of internal links sees it."""

from collections.abc import Iterable

from linkcore import urls
from linkcore.crawl.visits import Visit
from linkcore.crawl.walk import Walk
from linkcore.outbound.fetch import ELSEWHERE
from linkcore.settings import Settings
from linkcore.verdict.lookup import Asset, Elsewhere, Failure, Page, Redirect, Target, Unknown, path_below
from linkcore.verdict.outbound import is_accepted
from linkcore.verdict.redirects import ends_at_login

UNFINISHED = "the crawl ended first"


class CrawledSite:
    def __init__(self, walk: Walk, settings: Settings) -> None:
        self._walk = walk
        self._settings = settings
        self._served: dict[str, Page | Asset] = {}
        scope = walk.scope
        # Without site_url, the crawl's folder may be only one section of a site.
        is_whole_site = bool(settings.site_url) and urls.path(settings.site_url) == urls.path(scope.root)
        self.url = scope.root if is_whole_site else scope.origin + "/"

    def lookup(self, url: str) -> Target:
        address = urls.without_fragment(url)
        if address in self._served:
            return self._served[address]
        found = self._look_up(self._walk.scope.localise(url))
        if isinstance(found, Page | Asset):
            self._served[address] = found
        return found

    def _look_up(self, url: str) -> Target:
        address = urls.without_fragment(url)
        visit = self._walk.visits.get(address)
        if visit is None:
            if address in self._walk.left_out or self._walk.scope.holds(address):
                return Unknown(self._walk.left_out.get(address, UNFINISHED))
            return Elsewhere()
        answer = visit.answer
        if answer.detail == ELSEWHERE:
            return Redirect(_last_url(url, visit), Elsewhere())
        if answer.fault in ("skipped", "private"):
            return Unknown(answer.detail)
        if not answer.works:
            return Asset(address) if is_accepted(answer, self._settings) else Failure(answer)
        if len(answer.chain) == 1:
            return _page_or_asset(visit)
        end = Asset(visit.url) if ends_at_login(answer.chain) else _page_or_asset(visit)
        return Redirect(_last_url(url, visit), end, answer)

    def path_of(self, url: str) -> str | None:
        return path_below(self.url, self._walk.scope.localise(url))

    def paths(self) -> Iterable[str]:
        paths = []
        for visit in self._walk.visits.values():
            if visit.answer.works and (path := self.path_of(visit.url)) is not None:
                paths.append(path)
        return paths

    def pages(self) -> Iterable[str]:
        return [url for url in self._walk.bodies if not self._walk.visits[url].answer.is_file]

    def sheets(self) -> Iterable[str]:
        return [url for url in self._walk.bodies if self._walk.visits[url].is_sheet]

    def content(self, name: str) -> bytes:
        return self._walk.bodies.get(name, b"")


def _page_or_asset(visit: Visit) -> Page | Asset:
    if visit.answer.is_file:
        return Asset(visit.url, visit.anchors)
    refresh = visit.refresh.url if visit.refresh else None
    return Page(visit.url, visit.url, visit.anchors, refresh, visit.is_rendered)


def _last_url(url: str, visit: Visit) -> str:
    """A fragment is kept until a redirect gives another."""
    for hop in (*reversed([hop.url for hop in visit.answer.chain]), url):
        if "#" in hop:
            return visit.url + hop[hop.index("#") :]
    return visit.url

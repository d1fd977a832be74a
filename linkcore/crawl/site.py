"""A crawled site as the judge of internal links sees it, and the judging of its links."""

from collections.abc import Iterable

from linkcore import urls
from linkcore.crawl.visits import Visit
from linkcore.crawl.walk import Walk
from linkcore.generators.base import Project
from linkcore.links import Links
from linkcore.model import Use, Verdict
from linkcore.net.fetch import ELSEWHERE
from linkcore.settings import Settings
from linkcore.verdict.hints import Hints
from linkcore.verdict.lookup import Asset, Elsewhere, Failure, InternalCode, Page, Redirect, Target, Unknown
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
        return urls.path_below(self.url, self._walk.scope.localise(url))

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
    """Returns the URL at which a visit ended. A fragment is kept until a redirect gives another."""
    for hop in (*reversed([hop.url for hop in visit.answer.chain]), url):
        if "#" in hop:
            return visit.url + hop[hop.index("#") :]
    return visit.url


def read_walk(walk: Walk, project: Project, settings: Settings) -> Links:
    """Judges the links of a finished crawl. It may ask the site about forgotten sub-paths first."""
    site = CrawledSite(walk, settings)
    _ask_about_forgotten_subpaths(walk, site)
    links = Links(settings, site, project)
    links.will_ask &= settings.crawler.check_extern
    links.pages = walk.pages
    on_pages = set()
    for link, pages in walk.uses.items():
        if pages:
            links.add(link, pages)
            on_pages.add(urls.without_fragment(link.target or ""))
    for link, files in walk.listed.items():
        if urls.without_fragment(link.target or "") not in on_pages:
            links.add(link, files)
    for url, visit in walk.visits.items():
        if visit.unread:
            reason = f"not all links in this file were checked: {visit.unread}"
            verdict = Verdict("unverifiable", reason, code=InternalCode.UNREADABLE, severity="warning")
            links.add_problem(url, verdict, [Use(url, url)])
        elif visit.refresh and walk.is_checked(url) and isinstance(page := site.lookup(url), Page):
            links.add_redirect_page(page, visit.refresh.link)
    _add_notes(walk, links)
    return links


def _ask_about_forgotten_subpaths(walk: Walk, site: CrawledSite) -> None:
    """Asks the crawled server for the links that seem to lack the site's sub-path."""
    hints = Hints(site)
    doubtful = []
    for link in walk.uses:
        target = link.target or ""
        if (
            urls.is_web(target)
            and not walk.scope.holds(target)
            and hints.forgotten_subpath(link.text, target)
        ):
            doubtful.append(link)
    walk.probe(doubtful)


def _add_notes(walk: Walk, links: Links) -> None:
    scope, crawler = walk.scope, links.settings.crawler
    if walk.pages == 1 and any(target.startswith(scope.origin + "/") for target in links.outbound):
        links.notes.append(f"only one page lies under {scope.root}; start higher up to crawl the others")
    limits = {
        "max_pages": f"at the limit of {crawler.max_pages:,} pages (crawler.max_pages)",
        "max_depth": f"at the depth of {crawler.max_depth} (crawler.max_depth)",
        UNFINISHED: "by Ctrl-C or deadline_s",
    }
    for limit, how in limits.items():
        if links.count_as_unchecked(limit):
            links.notes.append(f"the crawl was cut short {how}")

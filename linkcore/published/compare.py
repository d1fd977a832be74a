"""Pure: what the published site has, and the build would take away."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from linkcore import log, urls
from linkcore.files import relative
from linkcore.hosting.rules import Effect
from linkcore.model import Code
from linkcore.published.inventory import Inventory
from linkcore.site.map import SiteMap
from linkcore.source.names import route

_MANY = 5  # where no sources are known, so many pages and half of the site


class Removal(Code):
    PAGE = "removed-page"
    REDIRECT_PAGE = "removed-redirect-page"
    DOWNLOAD = "removed-download"
    URL_SCHEME = "url-scheme-changed"
    ANCHOR = "removed-anchor"


class Loss(NamedTuple):
    code: Removal
    file: str  # as it was published
    anchor: str = ""
    page: str = ""  # the built page that lacks the anchor; another one, behind a redirect

    @property
    def address(self) -> str:
        return urls.address_of(self.file) + (f"#{self.anchor}" if self.anchor else "")


class _Arrival(NamedTuple):
    """Where a published URL leads in the build."""

    is_served: bool
    page: str | None = None  # if the reader's fragment arrives at a built file


def losses(published: Inventory, site: SiteMap) -> list[Loss]:
    """Returns the published pages, anchors, redirects and downloads that the build does not serve."""
    found: list[Loss] = []
    for page, anchors in published.pages.items():
        if _is_untouched(page, site) and (
            not anchors or set(site.anchors_of(page) or ()).issuperset(anchors)
        ):
            continue
        arrival = _arrive(page, site)
        if not arrival.is_served:
            found.append(Loss(Removal.PAGE, page))
        elif anchors and arrival.page:
            found += _lost_anchors(page, arrival.page, published, site)
    for code, names in (
        (Removal.REDIRECT_PAGE, published.redirects),
        (Removal.DOWNLOAD, published.downloads),
    ):
        found += [Loss(code, name) for name in names if not _arrive(name, site).is_served]
    return found


def _lost_anchors(old: str, new: str, published: Inventory, site: SiteMap) -> Iterator[Loss]:
    anchors = published.pages[old]
    if new != old:
        if new in published.pages:
            return  # it was dropped in favour of another page, which never had its sections
        anchors = anchors[1:]  # the first is its title's, and the reader lands there anyway
    present = site.anchors_of(new)
    lost = set(anchors).difference(present or ())
    if present is None or not lost or site.project.is_listing(new):
        return
    for anchor in anchors:
        if anchor in lost:
            yield Loss(Removal.ANCHOR, old, anchor, new)


def _is_untouched(name: str, site: SiteMap) -> bool:
    """Whether the build has the file, and nothing sends its readers on."""
    if name not in site.files.names or name in site.index.refreshes:
        return False
    return not site.hosting.overrides_files or not site.hosting.route(site.address_of(name), True)


def _arrive(name: str, site: SiteMap) -> _Arrival:
    if _is_untouched(name, site):
        return _Arrival(True, name)
    arrival = _follow(site.address_of(name), site)
    if not arrival.is_served and name.endswith(".html") and _is_known_without_ending(name, site):
        arrival = _follow(site.url_of(name.removesuffix(".html")), site)
    if not arrival.is_served:
        log.debug("%s is published, and the build neither has it nor redirects it", name)
    return arrival


def _is_known_without_ending(page: str, site: SiteMap) -> bool:
    """Whether readers have `/a` for a.html: its host sends them there, or the site has a rule for it."""
    hosting = site.hosting
    if hosting.platform.clean_urls and hosting.platform.hides_ending:
        return True
    return hosting.route(site.url_of(page.removesuffix(".html")), False) is not None


def _follow(url: str, site: SiteMap) -> _Arrival:
    """Returns whether the host would serve a URL, and on which page its anchors must then be."""

    def file_at(url: str) -> str | None:
        file = site.file_at(url)
        # An unknown host may serve a.html at /a/, which is enough for a link but not for a promise.
        is_guess = (
            not site.hosting.name and urls.path(url).endswith("/") and file == urls.address_of(file or "")
        )
        return None if is_guess else file

    end = site.hosting.follow(url, file_at)
    if end.effect in (Effect.GONE, Effect.FALLBACK, Effect.LOOP):
        return _Arrival(False)
    if end.file is None:
        return _Arrival(end.effect is Effect.UNKNOWN or site.path_of(end.url) is None)
    # A redirect page that leads nowhere is a broken link, and is reported as one.
    return _Arrival(True, None if "#" in end.url else site.landing_page(end.file))


def changed_scheme(gone: list[str], published: Inventory, site: SiteMap) -> dict[str, str]:
    """Returns the pages that a setting has moved, each with its new name. Empty unless there are several."""
    if len(gone) < 2:
        return {}
    by_route, by_name = defaultdict(list), defaultdict(list)
    for page in set(site.pages()) - published.pages.keys() - site.index.refreshes.keys():
        if not site.project.is_listing(page):
            by_route[route(page)].append(page)
            by_name[_name(page)].append(page)
    moved: dict[str, str] = {}
    unexplained: dict[str, str] = {}
    for old in gone:
        if twins := by_route.get(route(old)):
            moved[old] = twins[0]
        elif new := _namesake(old, by_name.get(_name(old), [])):
            if new not in site.project.page_sources:
                unexplained[old] = new
            elif _source_stayed(old, new, site):
                moved[old] = new
    if len(unexplained) >= max(_MANY, len(published.pages) / 2):
        moved |= unexplained
    return moved if len(moved) > 1 else {}


def _name(page: str) -> str:
    return route(page).rpartition("/")[2]


def _namesake(old: str, pages: list[str]) -> str | None:
    if len(pages) > 1:
        pages = [page for page in pages if route(page).endswith("/" + route(old))]
    return pages[0] if len(pages) == 1 else None


def _source_stayed(old: str, new: str, site: SiteMap) -> bool:
    project = site.project
    source = relative(os.fspath(project.page_sources[new]), project.content_dir or project.root)
    if not project.generator.names_pages_by_slug and route(source) == route(new):
        return False  # the page is where its source is
    return _shape(old) != _shape(new)  # else it has only another date


def _shape(page: str) -> str:
    return re.sub(r"\d", "0", page)

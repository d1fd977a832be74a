"""Pure: what the published site has, and the build would take away."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from linkcore import log, urls
from linkcore.files import relative
from linkcore.hosting.rules import Effect
from linkcore.locate.routes import route
from linkcore.model import Code
from linkcore.published.build import BuiltUrls
from linkcore.published.inventory import Inventory, address_of
from linkcore.verdict.anchors import MAX_REFRESHES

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
        return address_of(self.file) + (f"#{self.anchor}" if self.anchor else "")


class _Arrival(NamedTuple):
    """Where a published URL leads in the build."""

    is_served: bool
    page: str | None = None  # if the reader's fragment arrives at a built file


def losses(published: Inventory, build: BuiltUrls) -> list[Loss]:
    found: list[Loss] = []
    for page, anchors in published.pages.items():
        if _is_untouched(page, build) and (
            not anchors or set(build.anchors_of(page) or ()).issuperset(anchors)
        ):
            continue
        arrival = _arrive(page, build)
        if not arrival.is_served:
            found.append(Loss(Removal.PAGE, page))
        elif anchors and arrival.page:
            found += _lost_anchors(page, arrival.page, published, build)
    for code, names in (
        (Removal.REDIRECT_PAGE, published.redirects),
        (Removal.DOWNLOAD, published.downloads),
    ):
        found += [Loss(code, name) for name in names if not _arrive(name, build).is_served]
    return found


def _lost_anchors(old: str, new: str, published: Inventory, build: BuiltUrls) -> Iterator[Loss]:
    anchors = published.pages[old]
    if new != old:
        if new in published.pages:
            return  # it was dropped in favour of another page, which never had its sections
        anchors = anchors[1:]  # the first is its title's, and the reader lands there anyway
    present = build.anchors_of(new)
    lost = set(anchors).difference(present or ())
    if present is None or not lost or build.project.is_listing(new):
        return
    for anchor in anchors:
        if anchor in lost:
            yield Loss(Removal.ANCHOR, old, anchor, new)


def _is_untouched(name: str, build: BuiltUrls) -> bool:
    """Whether the build has the file, and nothing sends its readers on."""
    if name not in build.files or name in build.refreshes:
        return False
    return not build.hosting.overrides_files or not build.hosting.route(build.url_of(address_of(name)), True)


def _arrive(name: str, build: BuiltUrls) -> _Arrival:
    if _is_untouched(name, build):
        return _Arrival(True, name)
    arrival = _follow(build.url_of(address_of(name)), build)
    if not arrival.is_served and name.endswith(".html") and _is_known_without_ending(name, build):
        arrival = _follow(build.url_of(name.removesuffix(".html")), build)
    if not arrival.is_served:
        log.debug("%s is published, and the build neither has it nor redirects it", name)
    return arrival


def _is_known_without_ending(page: str, build: BuiltUrls) -> bool:
    """Whether readers have `/a` for a.html: its host sends them there, or the site has a rule for it."""
    hosting = build.hosting
    if hosting.platform.clean_urls and hosting.platform.hides_ending:
        return True
    return hosting.route(build.url_of(page.removesuffix(".html")), False) is not None


def _follow(url: str, build: BuiltUrls) -> _Arrival:
    def file_at(url: str) -> str | None:
        file = build.file_at(url)
        # An unknown host may serve a.html at /a/, which is enough for a link but not for a promise.
        is_guess = not build.hosting.name and urls.path(url).endswith("/") and file == address_of(file or "")
        return None if is_guess else file

    for step in range(MAX_REFRESHES):
        end = build.hosting.follow(url, file_at)
        if end.effect in (Effect.GONE, Effect.FALLBACK, Effect.LOOP):
            return _Arrival(step > 0)
        if end.file is None:  # a redirect page that leads nowhere is a broken link, and is reported as one
            return _Arrival(step > 0 or end.effect is Effect.UNKNOWN or not build.hosting.is_on_site(end.url))
        if "#" in end.url:
            break
        if end.file not in build.refreshes:
            return _Arrival(True, end.file)
        url = build.refreshes[end.file]
    return _Arrival(True)


def changed_scheme(gone: list[str], published: Inventory, build: BuiltUrls) -> dict[str, str]:
    """The pages that a setting has moved, each with its new name. Empty unless there are several."""
    if len(gone) < 2:
        return {}
    by_route, by_name = defaultdict(list), defaultdict(list)
    for page in build.pages - published.pages.keys() - build.refreshes.keys():
        if not build.project.is_listing(page):
            by_route[route(page)].append(page)
            by_name[_name(page)].append(page)
    moved: dict[str, str] = {}
    unexplained: dict[str, str] = {}
    for old in gone:
        if twins := by_route.get(route(old)):
            moved[old] = twins[0]
        elif new := _namesake(old, by_name.get(_name(old), [])):
            if new not in build.project.page_sources:
                unexplained[old] = new
            elif _source_stayed(old, new, build):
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


def _source_stayed(old: str, new: str, build: BuiltUrls) -> bool:
    project = build.project
    source = relative(os.fspath(project.page_sources[new]), project.content_dir or project.root)
    if not project.generator.names_pages_by_slug and route(source) == route(new):
        return False  # the page is where its source is
    return _shape(old) != _shape(new)  # else it has only another date


def _shape(page: str) -> str:
    return re.sub(r"\d", "0", page)

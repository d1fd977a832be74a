"""The build, as the comparison sees it, and its inventory."""

from collections.abc import Callable, Collection, Mapping, Set
from typing import NamedTuple

from linkcore import urls
from linkcore.generators.base import Project
from linkcore.hosting.routing import FileAt, Hosting
from linkcore.published.inventory import Inventory, is_download, is_home, is_promised_page


class BuiltUrls(NamedTuple):
    project: Project
    hosting: Hosting
    files: Set[str]
    pages: Set[str]
    file_at: FileAt
    refreshes: Mapping[str, str]  # redirect page: where it sends its reader
    anchors_of: Callable[[str], Collection[str] | None]  # all of a page's; None if they are not known

    def url_of(self, path: str) -> str:
        return urls.page_url(path, self.hosting.site_url)


class Outline(NamedTuple):
    """What a page adds to the inventory."""

    headings: list[str]
    linked: Collection[str]  # the built files that its hyperlinks lead to


def inventory_of(build: BuiltUrls, outline_of: Callable[[str], Outline]) -> Inventory:
    """Only what a reader can find by following links from the home page, and the redirect pages."""
    project = build.project
    private = project.unchecked | project.hidden
    found = [page for page in build.pages if is_home(page)] or _second_homes(build)
    seen = set(found) | private
    pages: dict[str, list[str]] = {}
    downloads: set[str] = set()
    for page in found:
        headings, linked = outline_of(page)
        new = set(linked) - seen
        new_pages = new & build.pages
        seen |= new_pages
        found += new_pages
        if page in build.refreshes:
            continue
        if is_promised_page(page, project):
            pages[page] = headings
            downloads |= new - new_pages
        elif is_home(page):
            pages[page] = []
    redirects = [page for page in build.refreshes if page not in private and is_promised_page(page, project)]
    return Inventory(
        pages={page: anchors for page, anchors in pages.items() if _is_text(page)},
        redirects=sorted(filter(_is_text, redirects)),
        downloads=sorted(name for name in downloads if is_download(name) and _is_text(name)),
    )


def _second_homes(build: BuiltUrls) -> list[str]:
    """A site with no home page has one for each language or part, and its host picks among them."""
    return [
        page for page in build.pages if is_home(page.partition("/")[2]) and page not in build.project.hidden
    ]


def _is_text(name: str) -> bool:
    """JSON cannot hold a file name that is not UTF-8."""
    return name.isascii() or not any("\ud800" <= character <= "\udfff" for character in name)

"""Reads the deployed site: its inventory in one request, or until it has one, its sitemap."""

from collections.abc import Callable
from typing import NamedTuple

from linkcore import log, urls
from linkcore.extract.feeds import extract_sitemap, is_sitemap_index
from linkcore.extract.rules import Usage
from linkcore.published import inventory as inventories
from linkcore.published.copies import LiveSite, Unavailable
from linkcore.published.inventory import Inventory, is_promised_page
from linkcore.site.map import SiteMap

MAX_SITEMAPS = 20
MAX_PAGES_ASKED = 50


class Download(NamedTuple):
    body: bytes = b""
    is_gone: bool = False
    trouble: str = ""  # why no answer came, or none that tells anything


Get = Callable[[list[str]], list[Download]]


class DeployedSite:
    def __init__(self, url: str, site: SiteMap, get: Get) -> None:
        self._url = _own_version(url, site)
        self._site = site
        self._get = get
        self._pages: dict[str, Download] = {}

    def read(self) -> LiveSite:
        [answer] = self._get([self._url + inventories.FILE])
        if answer.trouble:
            raise Unavailable(f"{self._url} cannot be reached ({answer.trouble})")
        try:
            return LiveSite(inventories.decode(answer.body), self._page)
        except ValueError as error:
            log.debug("%s has no inventory to use: %s", self._url, error if answer.body else "none is there")
        pages = self._pages_in_sitemap()
        # A sitemap may list what was never deployed.
        absent = [page for page in pages if self._site.file_at(self._site.url_of(page)) is None]
        self._ask_for(absent)
        never_there = {page for page, download in self._pages.items() if download.is_gone}
        note = "the published site has no inventory yet, so only the pages in its sitemap were compared"
        inventory = Inventory(pages={page: [] for page in pages if page not in never_there})
        return LiveSite(inventory, self._page, (note,))

    def _pages_in_sitemap(self) -> list[str]:
        [answer] = self._get([self._url + "sitemap.xml"])
        if answer.trouble:
            raise Unavailable(f"{self._url} cannot be reached ({answer.trouble})")
        paths = self._paths_in(answer.body)
        if is_sitemap_index(answer.body):
            parts = self._get([urls.page_url(path, self._url) for path in paths[:MAX_SITEMAPS]])
            paths = [path for part in parts for path in self._paths_in(part.body)]
        if not paths:
            hint = ""
            if self._site.project.versions and not self._site.project.versions.current:
                hint = ", or has versions, and this build names none"
            raise Unavailable(f"{self._url} has no inventory and no sitemap: it is not yet deployed{hint}")
        pages = dict.fromkeys(map(urls.file_for, paths))
        return [page for page in pages if is_promised_page(_as_page(page), self._site.project)]

    def _paths_in(self, sitemap: bytes) -> list[str]:
        """Returns the paths in a sitemap.

        Its URLs start with the site_url that it was built for, which may not be where it is read.
        """
        roots = [root.partition(":")[2] for root in (self._url, self._site.url)]
        paths = []
        for link in extract_sitemap(sitemap).links.get(Usage.UNSEEN, ()):
            address = urls.without_fragment(urls.resolve(link, self._url) or "").partition(":")[2]
            root = next((root for root in roots if address.startswith(root)), None)
            if root and "?" not in address:
                paths.append(urls.decode(address[len(root) :]))
        return paths

    def _page(self, name: str) -> bytes | None:
        self._ask_for([name])
        return self._pages.get(name, Download()).body or None

    def _ask_for(self, names: list[str]) -> None:
        new = [name for name in names if name not in self._pages][: MAX_PAGES_ASKED - len(self._pages)]
        if new:
            answers = self._get([urls.page_url(urls.address_of(name), self._url) for name in new])
            self._pages.update(zip(new, answers, strict=True))


def _own_version(url: str, site: SiteMap) -> str:
    """Returns the URL of the deployed site to compare with.

    A version is compared with itself, though its site_url may name the root or an alias.
    """
    versions = site.project.versions
    if versions and versions.current and url in (versions.root_url, site.url):
        return urls.page_url(versions.current + "/", versions.root_url or url)
    return url


def _as_page(name: str) -> str:
    """Returns a name with a page's ending. A sitemap may name `tag/x.html` by its clean URL."""
    return name if name.lower().endswith(urls.PAGE_ENDINGS) else name + ".html"

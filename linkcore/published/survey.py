"""Reads a copy of the published site. One with no inventory is parsed only where the build differs."""

import re
from contextlib import suppress
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser

from linkcore import log, urls
from linkcore.extract import LimitError, html
from linkcore.extract.feeds import extract_sitemap
from linkcore.extract.outline import promised_anchors
from linkcore.extract.rules import Usage
from linkcore.published import inventory as inventories
from linkcore.published.copies import Copy, LiveSite, Unavailable
from linkcore.published.inventory import Inventory, is_download, is_promised_page
from linkcore.site.map import SiteMap

_VERSIONS = "versions.json"
_ID = re.compile(rb"""id=(?<=\sid=)["']?([^"'\s>]+)""")


def read_copy(copy: Copy, site: SiteMap) -> LiveSite:
    """Returns a copy's inventory: the one that it holds, or else one made by reading its pages."""
    versions = site.project.versions
    # The config need not mention versions: the tool that deploys them may add itself to it.
    if copy.has(_VERSIONS) and (versions or _VERSIONS not in site.files.names):
        if not (versions and versions.current):
            raise Unavailable("it has several versions, and this build names none; name one's folder")
        copy = copy.below(versions.current)

    def read(name: str) -> bytes | None:
        return next(copy.read([name])) if copy.has(name) else None

    if data := read(inventories.FILE):
        try:
            return LiveSite(_still_there(inventories.decode(data), copy, site), read)
        except ValueError as error:
            log.debug("the published inventory is not used: %s", error)
    return LiveSite(_Survey(copy, site).inventory(), read)


def _still_there(inventory: Inventory, copy: Copy, site: SiteMap) -> Inventory:
    """Returns the inventory without what the copy lacks.

    A deployment may leave files out, or leave an old inventory behind.
    """
    unbuilt = {*inventory.pages, *inventory.redirects, *inventory.downloads}.difference(site.files.names)
    absent = {name for name in unbuilt if not copy.has(name)}
    return Inventory(
        pages={page: anchors for page, anchors in inventory.pages.items() if page not in absent},
        redirects=[page for page in inventory.redirects if page not in absent],
        downloads=[name for name in inventory.downloads if name not in absent],
    )


class _Survey:
    def __init__(self, copy: Copy, site: SiteMap) -> None:
        self._copy = copy
        self._names = set(copy.names())
        self._site = site
        self._all_pages = sorted(name for name in self._names if name.lower().endswith(urls.PAGE_ENDINGS))
        if not self._all_pages:
            raise Unavailable("it has no pages yet")

    def inventory(self) -> Inventory:
        """Lists the copy's pages and downloads, without the lost ones that nothing led readers to."""
        site = self._site
        pages = self._all_pages
        inventory = Inventory(pages={page: [] for page in pages})
        unindexed = set()
        for page, content in zip(pages, self._copy.read(pages), strict=True):
            if self._keeps_every_id(page, content):
                continue
            if not is_promised_page(page, site.project) or (tree := _parse(content)) is None:
                del inventory.pages[page]
                continue
            if html.extract(tree).refresh:
                inventory.redirects.append(page)
                del inventory.pages[page]
                continue
            inventory.pages[page] = promised_anchors(tree)
            if tree.css_first("meta[name=robots][content*=noindex]") or not tree.css_first("title, a, h1, p"):
                unindexed.add(page)

        # A page that is gone counts if readers were told of it, in one way or another.
        gone = inventory.pages.keys() - site.files.names
        doubtful = (gone & unindexed) | self._not_in_sitemap(gone)
        others = {
            name for name in self._names.difference(site.files.names, self._all_pages) if is_download(name)
        }
        linked = self._linked(doubtful, pages)
        if others:
            linked |= self._linked(others, [page for page in pages if is_promised_page(page, site.project)])
        for page in doubtful - linked:
            log.debug("%s was published, but neither linked nor listed", page)
            del inventory.pages[page]
        inventory.downloads = sorted(others & linked)
        return inventory

    def _keeps_every_id(self, page: str, content: bytes) -> bool:
        anchors = self._site.anchors_of(page)
        if anchors is None or page in self._site.index.refreshes:
            return False
        ids = b"\0".join(_ID.findall(content)).decode(errors="replace")
        return not ids or set(anchors).issuperset(ids.split("\0"))

    def _not_in_sitemap(self, pages: set[str]) -> set[str]:
        if not pages or "sitemap.xml" not in self._names:
            return set()
        listed = extract_sitemap(next(self._copy.read(["sitemap.xml"]))).links.get(Usage.UNSEEN)
        if not listed:  # as it is without a site_url
            return set()
        # It may have been built for another site_url, so only the ends of its URLs are compared.
        endings: set[str] = set()
        for url in listed:
            parts = urls.decode(url).split("/")
            endings.update("/".join(parts[start:]) for start in range(3, len(parts)))
        return {page for page in pages if urls.address_of(page) not in endings and page not in endings}

    def _linked(self, wanted: set[str], pages: list[str]) -> set[str]:
        """Returns the wanted files that one of the pages has a hyperlink to."""
        if not wanted:
            return set()
        words = {urls.address_of(name).rstrip("/").rpartition("/")[2] for name in wanted}
        spellings = {w.encode(errors="replace") for w in words} | {
            quote(w, errors="replace").encode() for w in words
        }
        mention = re.compile(b"|".join(map(re.escape, spellings)) if len(spellings) < 100 else b"")
        found: set[str] = set()
        for page, content in zip(pages, self._copy.read(pages), strict=True):
            if mention.search(content) and (tree := _parse(content)):
                found |= (self._targets(page, tree) & wanted) - {page}
                if found == wanted:
                    break
        return found

    def _targets(self, page: str, tree: LexborHTMLParser) -> set[str]:
        """Returns every file that one of the page's hyperlinks may mean."""
        document = html.extract(tree)
        base = document.base_url(self._site.url_of(page))
        paths = (
            self._site.path_of(urls.resolve(link, base) or "") for link in document.links.get(Usage.LINK, ())
        )
        return {name for path in paths if path is not None for name in self._site.spellings(path)}


def _parse(content: bytes) -> LexborHTMLParser | None:
    with suppress(LimitError):
        return html.parse(content, is_built=True)
    return None

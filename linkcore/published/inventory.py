"""The URLs that a site promises to keep, and the file that lists them. That file is a stored format."""

import re
import zlib

import msgspec
from msgspec import Struct

from linkcore import urls
from linkcore.extract.limits import MAX_BYTES
from linkcore.generators.base import Project
from linkcore.site.map import SiteMap
from linkcore.site.scan import SEPARATOR

_NEVER_PROMISED = re.compile(r"(?:^(?:[\w-]{2,5}/)?404|(?:^|/)page/\d+)(?:/index)?\.html$")
# Where no generator's config says where listings and drafts are.
_USUAL_LISTING = re.compile(
    r"^drafts/|(?:^|/)(?:(?:tags?|category|categories|authors?|archives?)/[^/]+|index\d+|\d{4}(?:/\d\d){,2})"
    r"(?:/index)?\.html$"
)
# A picture is linked for a closer look, and the rest are parts of pages.
_PART_OF_A_PAGE = re.compile(r"(?i)\.(?:png|jpe?g|gif|webp|avif|svg|ico|css|map|woff2?|ttf|eot|otf)$")
_HASHED = re.compile(r"[./_-](?=[a-f]*\d)(?=\d*[a-f])[\da-f]{8,64}[./]")

FILE = "linkguard-inventory.json.gz"  # no dot-file, which some deployments drop
VERSION = 1
_GZIP = 31  # zlib's header then has no name and no time


def is_promised_page(page: str, project: Project) -> bool:
    """Whether others may have linked to a page, by its name alone since it may be of an earlier build."""
    if project.is_listing(page) or project.is_draft_page(page) or _NEVER_PROMISED.search(page):
        return False
    return project.config_file is not None or not _USUAL_LISTING.search(page)


def is_download(name: str) -> bool:
    """Whether a linked file that is no page is one that others may have linked to as well."""
    return not (_PART_OF_A_PAGE.search(name) or _HASHED.search(name))


def is_home(page: str) -> bool:
    return page in urls.INDEX_PAGES


class Inventory(Struct, kw_only=True):
    """The URLs that a site has promised. Names are those of built files, from the site's root."""

    version: int = VERSION
    pages: dict[str, list[str]] = {}  # page: the anchors that it promises, in their order
    redirects: list[str] = []
    downloads: list[str] = []


class _Header(Struct):
    version: int


def encode(inventory: Inventory) -> bytes:
    packed = zlib.compress(msgspec.json.encode(inventory, order="deterministic"), wbits=_GZIP)
    return packed[:9] + b"\xff" + packed[10:]  # that byte names the operating system


def decode(data: bytes) -> Inventory:
    """Returns the inventory in a file, or raises ValueError with the reason."""
    try:
        if data.startswith(b"\x1f\x8b"):  # a host may have sent it as an encoding, which is undone by now
            data = zlib.decompressobj(_GZIP).decompress(data, MAX_BYTES)
        version = msgspec.json.decode(data, type=_Header).version
        if version > VERSION:
            raise ValueError(f"it has version {version}, and this release reads up to {VERSION}")
        return msgspec.json.decode(data, type=Inventory)
    except zlib.error, msgspec.DecodeError, RecursionError:
        raise ValueError("it is damaged, or is some other file") from None


def inventory_of(site: SiteMap) -> Inventory:
    """Returns the redirect pages, and all that a reader can find by following links from the home page."""
    project = site.project
    private = project.unchecked | project.hidden
    all_pages = set(site.pages())
    found = [page for page in all_pages if is_home(page)] or _second_homes(site)
    seen = set(found) | private
    pages: dict[str, list[str]] = {}
    downloads: set[str] = set()
    for page in found:
        new = set(site.index.hyperlinks.get(page, ())) - seen
        new_pages = new & all_pages
        seen |= new_pages
        found += new_pages
        if page in site.index.refreshes:
            continue
        if is_promised_page(page, project):
            pages[page] = list(filter(None, site.index.headings.get(page, "").split(SEPARATOR)))
            downloads |= new - new_pages
        elif is_home(page):
            pages[page] = []
    redirects = [
        page for page in site.index.refreshes if page not in private and is_promised_page(page, project)
    ]
    return Inventory(
        pages={page: anchors for page, anchors in pages.items() if _is_text(page)},
        redirects=sorted(filter(_is_text, redirects)),
        downloads=sorted(name for name in downloads if is_download(name) and _is_text(name)),
    )


def _second_homes(site: SiteMap) -> list[str]:
    """Returns the home pages of the languages or parts of a site that has none of its own."""
    return [
        page for page in site.pages() if is_home(page.partition("/")[2]) and page not in site.project.hidden
    ]


def _is_text(name: str) -> bool:
    """Whether a file's name is UTF-8, without which JSON cannot hold it."""
    return name.isascii() or not any("\ud800" <= character <= "\udfff" for character in name)

"""What the crawl makes of each answer, and keeps of it."""

import zlib
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from linkcore.extract import Document, Refresh, html
from linkcore.extract.css import extract_sheet
from linkcore.extract.feeds import extract_feed, extract_manifest, extract_sitemap, is_feed
from linkcore.net.tasks import Response
from linkcore.verdict.evidence import Answer

_PLAIN_BYTES = 100_000_000
_KEPT_BYTES = 400_000_000


class Purpose(Enum):
    PAGE = auto()  # it counts towards the limits, unless its ending shows it to be a file
    ASSET = auto()  # fetched anywhere on the origin, since a section of a site shares the site's
    MANIFEST = auto()
    SITEMAP = auto()
    PROBE = auto()  # only its status is wanted


class Visit(NamedTuple):
    answer: Answer
    url: str  # where it ended
    anchors: frozenset[str] | None = None  # None unless it is a page or an SVG image, read to its end
    refresh: Refresh | None = None
    unread: str = ""  # why its links could not be read
    is_sheet: bool = False
    is_rendered: bool = False


class Bodies(Mapping[str, bytes]):
    """What was served, by URL, for judging markup and finding lines. Of a large site it is compressed."""

    def __init__(self) -> None:
        self._bodies: dict[str, bytes] = {}
        self._compressed: set[str] = set()
        self._bytes = 0

    def keep(self, url: str, body: bytes) -> None:
        if self._bytes > _KEPT_BYTES:
            return
        if self._bytes > _PLAIN_BYTES:
            body = zlib.compress(body, 1)
            self._compressed.add(url)
        self._bodies[url] = body
        self._bytes += len(body)

    def __getitem__(self, url: str) -> bytes:
        body = self._bodies[url]
        return zlib.decompress(body) if url in self._compressed else body

    def __iter__(self) -> Iterator[str]:
        return iter(self._bodies)

    def __len__(self) -> int:
        return len(self._bodies)


def document_of_file(response: Response, purpose: Purpose) -> Document | None:
    """Returns the links of an answer that is not HTML, or None if it has none. It raises LimitError."""
    if purpose is Purpose.SITEMAP:
        return extract_sitemap(response.body)
    if purpose is Purpose.MANIFEST:
        return extract_manifest(response.body)
    if response.media_type == "text/css":
        return extract_sheet(response.body)
    if response.media_type == "image/svg+xml":
        return Document(anchors=html.extract(html.parse(response.body)).anchors)
    if response.media_type.endswith("xml") and is_feed(response.body):
        return extract_feed(response.body)
    return None


def merged(served: Document, rendered: Document) -> Document:
    """Returns all the links and anchors of a page, before and after its scripts have run."""
    links = {}
    for usage in (*served.links, *rendered.links):
        links[usage] = dict.fromkeys((*served.links.get(usage, ()), *rendered.links.get(usage, ())))
    return rendered._replace(links=links, anchors={*served.anchors, *rendered.anchors}, is_rendered=True)


def with_facts(visit: Visit, document: Document, response: Response) -> Visit:
    refresh = document.refresh_from(document.base_url(visit.url))
    is_sheet = response.media_type == "text/css"
    visit = visit._replace(refresh=refresh, is_sheet=is_sheet, is_rendered=document.is_rendered)
    if not response.whole:
        return visit._replace(unread="it is too long or too slow to read to its end")
    has_anchors = response.is_html or response.media_type == "image/svg+xml"
    return visit._replace(anchors=frozenset(document.anchors)) if has_anchors else visit

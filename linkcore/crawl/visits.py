"""What the crawl keeps of each URL that it fetched."""

import zlib
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from linkcore.extract import Refresh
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

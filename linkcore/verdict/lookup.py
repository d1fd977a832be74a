"""What the judge of internal links asks of a site, be it a built folder or a crawled one."""

from __future__ import annotations  # or a class's fields would load what is imported lazily

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, Protocol

from msgspec import Struct

from linkcore import urls
from linkcore.extract.rules import Usage
from linkcore.model import Code
lazy from linkcore.verdict.evidence import Answer

MAX_REFRESHES = 10  # redirect pages that are followed in a row


class InternalCode(Code):
    NO_FILE = "no-file"
    LEFT_OVER = "left-over"
    UNPUBLISHED = "unpublished"
    HIDDEN_BY_RULE = "hidden-by-rule"
    CATCH_ALL = "catch-all"
    RULE_LOOP = "link-into-rule-loop"
    LETTER_CASE = "letter-case"
    SPARE_FOLDER = "spare-folder"
    SOURCE_NAME = "source-name"
    NO_SITE_URL = "no-site-url"
    FORGOTTEN_SUBPATH = "forgotten-subpath"
    CLIMBS_OUT = "climbs-out"
    PERHAPS_A_VERSION = "perhaps-a-version"
    NO_ANCHOR = "no-anchor"
    ANCHOR_CASE = "anchor-case"
    ANCHOR_BY_SCRIPT = "anchor-by-script"
    REFRESH_LOOP = "refresh-loop"
    MIXED_CONTENT = "mixed-content"
    PREVIEW_ADDRESS = "preview-address"
    UNREADABLE = "unreadable"
    SERVER_ERROR = "own-server-error"
    SERVER_WALL = "own-server-wall"
    SERVER_UNCLEAR = "own-server-unclear"


class Link(NamedTuple):
    text: str  # as its page has it
    target: str | None  # absolute, with its fragment; None if it does not parse
    usage: Usage = Usage.LINK


class Page(Struct, frozen=True):
    name: str  # as in Use.page
    url: str
    anchors: Collection[str] | None  # None if it could not be read to its end
    refresh: str | None = None  # the URL that it sends its reader to
    is_rendered: bool = False  # a browser has run its scripts


class Asset(Struct, frozen=True):
    name: str
    symbols: Collection[str] | None = None  # the ids in an SVG image


class Absent(Struct, frozen=True):
    reason: str
    code: InternalCode = InternalCode.NO_FILE


class Elsewhere(Struct, frozen=True):
    """A URL that is for another site to answer."""


class Unknown(Struct, frozen=True):
    reason: str  # in the report's count of skipped links


class Failure(Struct, frozen=True):
    """The site's own server did not serve it."""

    answer: Answer


class Redirect(Struct, frozen=True):
    """A URL that the host's rules or a server's answer send on."""

    url: str  # the last one, with the fragment that a browser would then seek
    end: Page | Asset | Absent | Elsewhere | Unknown
    answer: Answer | None = None


Target = Page | Asset | Redirect | Absent | Elsewhere | Unknown | Failure


class Site(Protocol):
    @property
    def url(self) -> str:
        """The URL of its root, with a slash at the end."""

    def lookup(self, url: str) -> Target: ...

    def path_of(self, url: str) -> str | None:
        """Returns the decoded path below the root, or None for a URL that lies elsewhere."""

    def paths(self) -> Iterable[str]:
        """Returns the paths that are known to be served."""

    def pages(self) -> Iterable[str]: ...

    def sheets(self) -> Iterable[str]:
        """Returns the style sheets that pages load."""

    def content(self, name: str) -> bytes:
        """Returns the bytes of a page or a sheet, which are empty if they cannot be had."""


def served_by(site: Site, url: str) -> Page | Asset | None:
    """Returns what a reader of the URL gets from this site."""
    found = site.lookup(url)
    if isinstance(found, Redirect):
        found = found.end
    return found if isinstance(found, Page | Asset) else None


def pages_on_the_way(site: Site, page: Page) -> Iterator[Page]:
    """Yields a page, and then each page of the site that a redirect page sends its reader on to."""
    for _ in range(MAX_REFRESHES):
        yield page
        further = served_by(site, page.refresh) if page.refresh else None
        if not isinstance(further, Page):
            return
        page = further


class UnbuiltSite:
    def __init__(self, site_url: str) -> None:
        self.url = site_url or urls.NO_SITE

    def lookup(self, url: str) -> Target:
        return Elsewhere() if self.path_of(url) is None else Unknown("internal, which needs a build")

    def path_of(self, url: str) -> str | None:
        return urls.path_below(self.url, url)

    def paths(self) -> Iterable[str]:
        return ()

    def pages(self) -> Iterable[str]:
        return ()

    def sheets(self) -> Iterable[str]:
        return ()

    def content(self, name: str) -> bytes:
        return b""

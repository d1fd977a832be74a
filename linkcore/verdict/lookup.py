"""What the judge of internal links asks of a site, be it a built folder or a crawled one."""

from __future__ import annotations  # or a class's fields would load what is imported lazily

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import DEFAULT_SEVERITY, UNSETTLED
from linkcore.extract.rules import Usage
from linkcore.model import Code, Verdict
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


class Referral(Struct, frozen=True):
    url: str
    suspicion: Verdict | None = None  # stands unless the host's answer settles the matter
    is_unseen: bool = False  # a reader would not notice if it were broken


def as_warning(verdict: Verdict) -> Verdict:
    """Lowers an error to a warning, for a fault that a browser would not show."""
    return replace(verdict, kind="suspect") if DEFAULT_SEVERITY[verdict.kind] == "error" else verdict


def judge_referral(referral: Referral, remote: Verdict | None) -> Verdict | None:
    """Returns the verdict on a link that was left to its host.

    `remote` is the verdict on its URL as an outbound link, which was asked for.
    """
    verdict = _weigh(referral.suspicion, remote) if referral.suspicion else remote
    return as_warning(verdict) if verdict and referral.is_unseen else verdict


def _weigh(suspicion: Verdict, remote: Verdict | None) -> Verdict | None:
    if suspicion.code is InternalCode.MIXED_CONTENT:
        return remote if remote and remote.kind == "dead" else suspicion
    if remote is None:
        return None
    if suspicion.code is InternalCode.CLIMBS_OUT and remote.kind == "dead":  # it may have meant that host
        return replace(remote, reason=f"{remote.reason}; {suspicion.reason}")
    # The host is the site's own, so its 404 is believed even if it has no home page.
    says_not_found = remote.kind != "blocked" and bool(remote.chain) and remote.chain[-1].status in (404, 410)
    if remote.kind == "dead" or says_not_found:
        reason = f"{suspicion.reason}, and the host does not have it either"
        return replace(suspicion, kind="missing", reason=reason, chain=remote.chain)
    return suspicion if remote.kind in (*UNSETTLED, "suspect") else remote

"""What was observed of an outbound link. The cache holds this, never a verdict."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from linkcore.model import Hop


class PageSummary(Struct, frozen=True, omit_defaults=True):
    """What an HTML body shows. Words are kept as hashes, so the cache holds no one's text."""

    anchors: frozenset[str] = frozenset()
    heading: frozenset[int] = frozenset()  # the words of its title and h1
    words: frozenset[int] = frozenset()  # those of its main text, or a sample if there are many
    scripts: int = 0  # a hash of its scripts' addresses
    cut_short: bool = False
    refreshes: bool = False
    is_short: bool = False  # it has less to say than an article
    is_app: bool = False  # it has scripts, and the element that a framework mounts on
    needs_scripts: bool = False  # without them there is nothing to read
    is_interstitial: bool = False  # it asks to log in, consent or wait
    says_not_found: bool = False
    parked: bool = False


class Answer(Struct, frozen=True, omit_defaults=True):
    """One request, followed through its redirects. Its URLs are redacted."""

    chain: Annotated[tuple[Hop, ...], Meta(min_length=1)]  # a 200 before the last hop is a refresh
    fault: str = ""  # see net.messages.Fault
    detail: str = ""
    wall: str = ""  # the provider's name
    no_site: str = ""  # the name of the platform that says it hosts no such site
    is_file: bool = False  # anything but HTML
    page: PageSummary | None = None
    stalled: bool = False  # the body stopped coming
    retry_after_s: float = 0

    @property
    def link(self) -> str:
        return self.chain[0].url

    @property
    def url(self) -> str:
        return self.chain[-1].url

    @property
    def status(self) -> int | None:
        return self.chain[-1].status

    @property
    def is_redirected(self) -> bool:
        return len(self.chain) > 1

    @property
    def works(self) -> bool:
        return 200 <= (self.status or 0) < 300 and not self.wall and self.fault != "bad-redirect"

    @property
    def is_gone(self) -> bool:
        return (self.status in (404, 410) and not self.wall) or self.fault == "no-such-host"


class Evidence(Struct, frozen=True, omit_defaults=True):
    answer: Answer
    at: float  # Unix time
    confirmed: bool = False  # it was gone on two tries
    host_lives: bool = False  # its host does not answer 404 to everything
    asked_whole: bool = False  # the body was read as far as the cap allows
    probed: bool = False
    probe_failed: bool = False
    # What the link's page is compared with. Each is fetched only if those before it leave a doubt.
    siblings: tuple[Answer, ...] = ()  # made-up URLs beside it, unless they got an honest 404
    other_folder: Answer | None = None  # a made-up URL under another id or folder
    parent: Answer | None = None  # the link without its last segment
    home: Answer | None = None
    query_siblings: tuple[Answer, ...] = ()  # the link with a made-up page name in its query
    unnamed: Answer | None = None  # the link with no page name in its query

    @property
    def compares_pages(self) -> bool:
        return bool(self.siblings or self.query_siblings or self.home)


class Question(NamedTuple):
    """One fetch serves all of a page's fragments."""

    url: str
    targets: list[str]
    needs_anchors: bool

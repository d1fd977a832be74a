"""What is known of particular hosts. To add one, give it an entry in KNOWN_HOSTS and a row in docs/hosts.md.

Bot walls, and platforms' "no such site" pages, are in `walls`.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from linkcore import urls
from linkcore.model import Hop


class ExistenceQuery(NamedTuple):
    """A URL whose status tells whether a link's target exists. Any status not listed tells nothing."""

    url: str
    present: tuple[int, ...] = (200,)
    absent: tuple[int, ...] = (404,)
    interval_s: float = 0  # between two requests to its host, where a policy asks for that


class KnownHost(NamedTuple):
    name: str
    domains: tuple[str, ...] = ()  # with their subdomains; none for software that anyone may run
    # For a host whose pages answer 200 whatever is asked: what to ask in their place, in order.
    queries: Callable[[str], list[ExistenceQuery]] | None = None
    thing: str = "page"  # what its links lead to, for messages
    missing_redirect: str = ""  # a pattern for "PATH -> PATH", where that redirect stands for a 404
    expected_redirect: str = ""  # a pattern for paths whose temporary redirect is how they work
    script_anchors: str = ""  # a pattern for fragments that its scripts read, and that name no element
    placeholder: str = ""  # a selector for the element that a script fills with the page's content
    honest_404s: bool = False  # but for `missing_redirect`; so no request is spent on made-up URLs
    wants_bot_agent: bool = False  # its policy asks bots to say who they are, and not to pass for browsers


def _youtube(url: str) -> list[ExistenceQuery]:
    video = re.search(
        r"(?://youtu\.be/|/(?:embed|shorts|live)/|/watch\?(?:.*&)?v=)([\w-]{1,11})(?![\w-])", url
    )
    if video is None or video[1] in ("videoseries", "playlist", "live_stream"):  # not ids
        return []
    oembed = f"https://www.youtube.com/oembed?url=https%3A//www.youtube.com/watch%3Fv%3D{video[1]}"
    # 401 is for a video that may not be embedded, and 400 for an id that no video can have.
    return [ExistenceQuery(oembed, present=(200, 401), absent=(400, 404))]


def _crates_io(url: str) -> list[ExistenceQuery]:
    crate = re.match(r"https?://crates\.io/crates/([\w-]+)(/\d+\.\d+\.\d+[\w.+-]*)?", url)
    if crate is None:
        return []
    name, version = crate[1].lower(), crate[2] or ""
    api = ExistenceQuery(f"https://crates.io/api/v1/crates/{name}{version}", interval_s=1)
    if version or len(name) < 4:  # the index keeps shorter names in folders of their own
        return [api]
    # The index has no rate limit, but only the site takes `-` and `_` for the same.
    return [ExistenceQuery(f"https://index.crates.io/{name[:2]}/{name[2:4]}/{name}", absent=()), api]


def _discord(url: str) -> list[ExistenceQuery]:
    invitation = re.match(r"https?://(?:[^/]+/invite|discord\.gg)/([\w-]+)/?(?:[?#]|$)", url)
    if invitation is None:
        return []
    return [ExistenceQuery(f"https://discord.com/api/v9/invites/{invitation[1]}")]


PUBLIC_FORGES = ("https://github.com", "https://gitlab.com", "https://codeberg.org")
_REPOSITORY = "/[^/]+/[^/]+"
_WIKIMEDIA = (
    "wikipedia.org wikimedia.org wiktionary.org wikibooks.org wikiquote.org wikisource.org wikinews.org "
    "wikiversity.org wikivoyage.org wikidata.org mediawiki.org"
)

KNOWN_HOSTS = (
    KnownHost(
        "GitHub",
        ("github.com",),
        thing="wiki page",
        missing_redirect=rf"{_REPOSITORY}/wiki/(?!_|(?i:home)/? )[^/]+/? -> {_REPOSITORY}(?:/wiki)?/?",
        expected_redirect=rf"{_REPOSITORY}/(?:releases/(?:latest|download/.+|latest/download/.+)"
        r"|(?:raw|archive|zipball|tarball|assets|files)/.+|(?:issues|pull|discussions)/\d+)/?"
        r"|/user-attachments/.+",
        script_anchors=r"[\w.-]+-ov-file",
        honest_404s=True,
    ),
    KnownHost(
        "GitLab",
        thing="file",
        missing_redirect=r".+/-/(?:blob|tree)/[^/]+/.+ -> .+/-/tree/[^/]+/?",
        placeholder="#js-view-blob-app,#js-tree-list",
    ),
    KnownHost("YouTube", ("youtube.com", "youtu.be", "youtube-nocookie.com"), _youtube, "video"),
    KnownHost("crates.io", ("crates.io",), _crates_io, "crate or version", wants_bot_agent=True),
    KnownHost("Discord", ("discord.gg", "discord.com"), _discord, "invitation"),
    KnownHost("LinkedIn", ("linkedin.com",), thing="article", missing_redirect="/pulse/.+ -> /top-content/?"),
    KnownHost("Read the Docs", ("readthedocs.io",), expected_redirect="/|/page/.*"),
    KnownHost("Wikimedia", tuple(_WIKIMEDIA.split()), wants_bot_agent=True),
)
# These are known by the fragment or the markup alone, so they hold for self-hosted copies too.
SCRIPT_ANCHORS = "|".join(host.script_anchors for host in KNOWN_HOSTS if host.script_anchors)
PLACEHOLDERS = ",".join(host.placeholder for host in KNOWN_HOSTS if host.placeholder)


@lru_cache(maxsize=4096)
def _entries_for(hostname: str) -> list[KnownHost]:
    entries = []
    for host in KNOWN_HOSTS:
        if not host.domains or any(f".{hostname}".endswith(f".{domain}") for domain in host.domains):
            entries.append(host)
    return entries


def host_with_queries(url: str) -> KnownHost | None:
    for host in _entries_for(urls.hostname(url)):
        if host.queries:
            return host
    return None


def has_honest_404s(url: str) -> bool:
    return any(host.honest_404s for host in _entries_for(urls.hostname(url)))


def wants_bot_agent(url: str) -> bool:
    return any(host.wants_bot_agent for host in _entries_for(urls.hostname(url)))


def host_that_lacks_page(chain: Sequence[Hop]) -> KnownHost | None:
    """Returns the host whose redirect, at the end of this chain, means that the page is not there."""
    if len(chain) == 1:
        return None
    asked, shown = chain[-2].url, chain[-1].url
    if _last_name(asked) == _last_name(shown):
        return None
    redirect = f"{urls.path(asked)} -> {urls.path(shown)}"
    for host in _entries_for(urls.hostname(asked)):
        if host.missing_redirect and re.fullmatch(host.missing_redirect, redirect):
            return host
    return None


def is_expected_to_redirect(url: str) -> bool:
    for host in _entries_for(urls.hostname(url)):
        if host.expected_redirect and re.fullmatch(host.expected_redirect, urls.path(url)):
            return True
    return False


def _last_name(url: str) -> str:
    return urls.path(url).rstrip("/").rpartition("/")[2]

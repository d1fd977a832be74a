"""Tells a move from a cosmetic redirect, a login page and a home page, and gives a move's new URL."""

import re
from collections.abc import Mapping, Sequence

from selectolax.lexbor import LexborHTMLParser

from linkcore import urls
from linkcore.extract.rules import refresh_spans
from linkcore.model import Code, Fix, Hop, Verdict
from linkcore.verdict.hosts import is_expected_to_redirect

_LONGEST_DELAY_S = 10  # a page that stays longer is there to be read, and leaves when a session ends
_DELAY = r"\s*0*(\d{0,9})"
_META = "meta[http-equiv=refresh i]:not(noscript meta)"  # readers run scripts


class RedirectCode(Code):
    MOVED = "moved"
    MOVED_BY_REFRESH = "moved-by-refresh"
    MOVED_TO_HTTP = "moved-to-http"
    MOVED_WITH_CREDENTIALS = "moved-with-credentials"
    REDIRECTS_FOR_NOW = "redirects-for-now"


_PERMANENT = (301, 308)
_REFRESHED = 200
_LANGUAGES = (
    "af am ar az be bg bn bs ca cs cy da de el en eo es et eu fa fi fil fr ga gl gu he hi hr hu hy id is "
    "it ja ka kk km kn ko lt lv mk ml mn mr ms my nb ne nl nn no pa pl pt ro ru si sk sl sq sr sv sw "
    "ta te th tr uk ur uz vi zh us gb intl"
)
_LOCALE = f"(?i)(?:{_LANGUAGES.replace(' ', '|')})(?:[-_](?:[a-z]{{2}}|han[st]|latn|\\d{{3}})){{0,2}}"
_INDEX = r"(?i)(?:index|default|home|main|start|welcome)(?:\.\w+)?"
_SECTION = r"(?i)docs?|documentation|manual|blog|wiki|latest|stable|site|www"
_DOWNLOAD = (
    r"(?i)\.(?:pdf|epub|docx?|xlsx?|pptx?|od[tsp]|csv|zip|t?gz|bz2|xz|zst|7z|tar|whl|jar|deb|rpm|dmg|exe|msi"
    r"|apk|iso|png|jpe?g|gif|svg|webp|avif|ico|mp[34]|webm|woff2?|css)$|/(?:assets|static|dist|js)/.*\.js$"
)
_VIEWER = r"(?i)/(?:blob|tree|src|browser?|(?:pre)?view(?:er)?|details?|edit|wiki)/|:"
# Their links are the lasting ones; where they lead is expected to change.
_RESOLVERS = (
    r"(?:^|\.)(?:doi\.org|handle\.net|purl\.(?:org|archive\.org|oclc\.org)|w3id\.org|n2t\.net|identifiers\.org"
    r"|nbn-resolving\.(?:org|de)|urn\.fi|perma\.cc|web\.archive\.org|aka\.ms|go\.microsoft\.com)$"
)
_SIGNED = r"(?i)[?&](?:[\w-]*signature|sig|jwt|hmac|[\w-]*expires)="
_LOGIN_WORD = r"(?:log[-_]?[io]n|sign[-_]?(?:in|on|up)|sso|consent|cookie[-_]?(?:wall|consent)|authwall)"
_LOGIN_HOST = rf"(?:{_LOGIN_WORD}|accounts?|auth|idp?|guce)\."
_LOGIN_PATH = (
    rf"(?i)/(?:(?:\w+[-_])?{_LOGIN_WORD}|ServiceLogin|authori[sz]e|anmelden|connexion|sessions?/new)"
    r"(?:\.\w+)?/?$|/(?:oauth2?|saml2?|openid-connect)/(?:v[\d.]+/)?(?:auth|sso|login)|/cdn-cgi/access/"
)
_RETURN_PARAMETER = (
    r"(?i)(?:next|continue|return\w*|redir\w*|dest\w*|service|goto|back\w*|callback\w*|url)=(.+)"
)


def is_resolver(url: str) -> bool:
    return bool(re.search(_RESOLVERS, urls.hostname(url)))


def is_locale(name: str) -> bool:
    return bool(re.fullmatch(_LOCALE, name))


def is_index_name(name: str) -> bool:
    return bool(re.fullmatch(_INDEX, name))


def is_section_name(name: str) -> bool:
    return bool(re.fullmatch(_SECTION, name))


def is_download(url: str) -> bool:
    """Whether a URL names a file that is no page, and not in a path where an app would show a page on it."""
    path = urls.path(url)
    return bool(re.search(_DOWNLOAD, path)) and not re.search(_VIEWER, path)


def segments(url: str) -> list[str]:
    return [segment for segment in urls.path(url).split("/") if segment]


def parameters(url: str) -> set[str]:
    query = urls.split(url)[4]
    return {urls.decode(pair.replace("+", " ")) for pair in query.split("&") if pair}


def is_home(url: str) -> bool:
    names = _without_locales(segments(url))
    return not names or (len(names) == 1 and is_index_name(names[0]))


def is_own_index(start: str, end: str) -> bool:
    """Whether a redirect only changes the spelling of a folder.

    `/docs/index.html` and `/docs` are `/docs/`.
    """
    names, new_names = segments(start), segments(end)
    if names and is_index_name(names[-1]) and new_names == names[:-1]:
        return True
    return new_names == names


def drops_page_name(chain: Sequence[Hop]) -> bool:
    """Whether a redirect ends at a URL without the link's last name.

    Only the body, and what made-up URLs get, tell such a move from a loss.
    """
    start, end = chain[0].url, chain[-1].url
    if len(chain) == 1 or is_resolver(start) or is_cosmetic(start, end):
        return False
    old, new = _stems(start), _stems(end)
    if old:
        return old[-1] not in new
    return bool(new) or urls.hostname(start) not in end


def ends_at_login(chain: Sequence[Hop], *, by_name: bool = True) -> bool:
    """Whether a redirect led to a login or consent page that the link itself did not name."""
    start, end = chain[0].url, chain[-1].url
    if len(chain) == 1 or _looks_like_login(start):
        return False
    asked = {urls.path(hop.url) for hop in chain[:-1]} - {"/", urls.path(end)}
    for pair in urls.split(end)[4].split("&"):
        way_back = re.fullmatch(_RETURN_PARAMETER, pair)
        if way_back and any(urls.decode(path) in urls.decode(way_back[1]) for path in asked):
            return True
    return by_name and _looks_like_login(end)


def is_cosmetic(start: str, end: str) -> bool:
    """Whether `end` is `start` with no more than parameters or a locale added."""
    scheme, _, host, path, _, _ = urls.split(start)
    new_scheme, _, new_host, new_path, _, _ = urls.split(end)
    label, _, parent = new_host.partition(".")
    same_host = new_host == host or (is_locale(label) and parent == host.removeprefix("www."))
    if scheme != new_scheme or not same_host or not parameters(start) <= parameters(end):
        return False
    if urls.decode(path) == urls.decode(new_path.partition(";jsessionid=")[0]):
        return True
    old, new = segments(start), segments(end)
    return old != new and len(new) >= len(old) and _without_locales(old) == _without_locales(new)


def judge_redirect(chain: Sequence[Hop], fragment: str) -> Verdict | None:
    """Returns the verdict on a chain of redirects that ends at a live page."""
    start, end = chain[0].url, chain[-1].url
    if len(chain) == 1 or is_resolver(start) or is_cosmetic(start, end):
        return None
    move = _lasting_part(chain)
    if len(move) == 1 or is_cosmetic(start, move[-1].url):
        # A download that is sent on to a signed URL has no better address.
        if is_expected_to_redirect(start) or re.search(_SIGNED, end):
            return None
        return Verdict("temporary", "redirects for now", code=RedirectCode.REDIRECTS_FOR_NOW)
    new = _new_url(move, fragment)
    if start.startswith("https:") and new.startswith("http:"):
        reason = "moved permanently, but from https to http"
        return Verdict("permanent", reason, code=RedirectCode.MOVED_TO_HTTP)
    if urls.MASK in new or urls.split(start)[1]:
        reason = "moved permanently, and the URL holds credentials"
        return Verdict("permanent", reason, code=RedirectCode.MOVED_WITH_CREDENTIALS)
    if is_refresh(chain[0]):
        reason = "the page sends its reader on"
        return Verdict("permanent", reason, Fix("redirect", new), code=RedirectCode.MOVED_BY_REFRESH)
    return Verdict("permanent", "moved permanently", Fix("redirect", new), code=RedirectCode.MOVED)


def is_refresh(hop: Hop) -> bool:
    """Whether a hop before a chain's last sent its reader on by a refresh."""
    return hop.status == _REFRESHED


def _lasting_part(chain: Sequence[Hop]) -> Sequence[Hop]:
    """Returns the link, and the hops that take every reader to a new address."""
    lasting = (*_PERMANENT, _REFRESHED) if is_refresh(chain[0]) else _PERMANENT
    last = 0
    while last < len(chain) - 1 and chain[last].status in lasting and not is_resolver(chain[last].url):
        last += 1
    # A locale or parameter that a later hop adds is the checker's own, and not for every reader.
    while last and is_cosmetic(chain[last - 1].url, chain[last].url):
        last -= 1
    return chain[: last + 1]


def _new_url(move: Sequence[Hop], fragment: str) -> str:
    new, _, query = urls.without_fragment(move[-1].url).partition("?")
    own = urls.split(move[0].url)[4].split("&")
    query = "&".join(pair for pair in query.split("&") if pair in own or not pair.lower().startswith("utm_"))
    if query:
        new += f"?{query}"
    for hop in move:  # as in a browser, a fragment that the server gives replaces the link's own
        fragment = urls.split(hop.url)[5] or fragment
    return f"{new}#{fragment}" if fragment else new


def _without_locales(names: list[str]) -> list[str]:
    return [name for name in names if not is_locale(name)]


def _stems(url: str) -> list[str]:
    return [name.partition(".")[0].lower() for name in segments(url)]


def _looks_like_login(url: str) -> bool:
    return bool(re.match(_LOGIN_HOST, urls.hostname(url)) or re.search(_LOGIN_PATH, urls.path(url)))


def refresh_target(url: str, headers: Mapping[str, str], tree: LexborHTMLParser | None) -> str | None:
    """Returns where a page that answers 200 sends its reader at once, or None if the reader stays."""
    content = headers.get("refresh", "")
    if not content and tree is not None and (meta := tree.css_first(_META)):
        content = meta.attrs.get("content") or ""
    spans, delay = refresh_spans(content), re.match(_DELAY, content)
    if not spans or delay is None:
        return None
    start, end = spans[0]
    target = urls.resolve(content[start:end], _base(url, tree))
    if target is None or not urls.is_web(target):
        return None
    if urls.without_fragment(target) == urls.without_fragment(url):
        return None
    delay_s = int(delay[1] or 0)
    if delay_s > _LONGEST_DELAY_S or (delay_s and is_download(target)):  # "your download will start shortly"
        return None
    return target


def _base(url: str, tree: LexborHTMLParser | None) -> str:
    base = tree.css_first("base[href]") if tree else None
    if base is None:
        return url
    return urls.resolve(base.attrs.get("href") or "", url) or url

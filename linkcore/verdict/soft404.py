"""Whether a page that answers 200 is really gone, by what made-up URLs beside it get."""

import hashlib
import posixpath
import re

from msgspec.structs import replace

from linkcore import urls
from linkcore.model import Verdict
from linkcore.verdict.evidence import Evidence, Look, Page
from linkcore.verdict.pages import is_same_page, words_of
from linkcore.verdict.redirects import ends_at_gate, is_home, is_noise, is_own_index, is_resolver, segments

NEEDS_JAVASCRIPT = Verdict("unverifiable", "the page needs JavaScript to show what is there")
BEHIND_LOGIN = Verdict("unverifiable", "leads to a login or consent page")
_ID = re.compile(r"\d+(?:-.*)?|(?=.*\d)[A-Za-z\d-]{6,}")
_ERROR_PAGE = re.compile(
    r"(?i)^(?:/[\w-]{2,6})?/(?:error[-_]?)?(?:404|(?:page[-_]?)?not[-_]?found)(?:\.\w+)?/?$"
)
_ARTICLE_WORDS = 80  # more than a not-found page has to say


def sibling(url: str, nth: int = 0) -> str:
    """A URL that cannot exist, in the same folder and of the same shape, since servers route by both."""
    scheme, user, host, path, _, _ = urls.split(url)
    folder, _, name = path.rstrip("/").rpartition("/")
    ending = posixpath.splitext(name)[1] if re.search(r"\.[A-Za-z]{2,5}$", name) else ""
    word = "x" + hashlib.sha256(f"{nth}{host}{folder}".encode()).hexdigest()[:11] + "0"
    slash = "/" * (path.endswith("/") and path != "/")
    return f"{scheme}://{user + '@' if user else ''}{host}{folder}/{word}{ending}{slash}"


def cousin(url: str, page: Page | None) -> str | None:
    """A sibling under another id. A host that routes by id and ignores the slug shows another page there."""
    made_up = sibling(url)
    names = urls.path(made_up).split("/")
    folders = range(1, len(segments(made_up)))
    if ids := [n for n in folders if _ID.fullmatch(names[n])]:
        names[ids[-1]] = re.sub(r"\d(?=\D*$)", lambda digit: "1212345678"[int(digit[0])], names[ids[-1]])
    elif len(folders) >= 2 and page and len(page.words) >= _ARTICLE_WORDS:
        names[folders[-1]] += "x"
    else:
        return None
    return made_up.removesuffix(urls.path(made_up)) + "/".join(names)


def lands_alike(look: Look, probe: Look) -> bool:
    """Both were sent to one address."""
    ends = {each.url.partition("#")[0].partition("?")[0] for each in (look, probe)}
    return len(ends) == 1 and len(look.chain) > 1 and len(probe.chain) > 1


def resembles(look: Look, probes: tuple[Look, ...]) -> bool:
    return bool(probes) and probes[0].works and (lands_alike(look, probes[0]) or is_same_page(look, probes))


def judge_content(evidence: Evidence) -> Verdict | None:
    """For a link that answers 2xx."""
    look, page = evidence.look, evidence.look.page or Page()
    if _ERROR_PAGE.search(urls.path(look.url)) and not _ERROR_PAGE.search(urls.path(look.chain[0].url)):
        return Verdict("suspect", "soft 404: sent to an error page")
    if evidence.siblings and urls.origin(evidence.siblings[0].chain[0].url) != urls.origin(look.chain[0].url):
        # The link's own host was honest, and the one that it leads to was probed.
        look = replace(look, chain=look.chain[-1:])
        evidence = replace(evidence, look=look)
    start, end = look.chain[0].url, look.url
    moved = not (is_own_index(start, end) or is_noise(start, end))
    if page.parked and (not evidence.probed or evidence.siblings):
        return Verdict("suspect", "looks like a parked domain")
    if moved and is_home(end) and not is_home(start) and _is_deep_link_lost(evidence):
        return BEHIND_LOGIN if page.login else Verdict("suspect", "a deep link is sent to the home page")
    if is_home(start) or not resembles(look, evidence.siblings):
        return None
    probe = evidence.siblings[0]
    if not moved and segments(probe.url) == segments(end):
        return None  # the link is the page that strays are sent to
    if page.login or ends_at_gate(probe.chain):
        return BEHIND_LOGIN
    if page.shell:
        return NEEDS_JAVASCRIPT
    if page.says_not_found and len(page.words) < _ARTICLE_WORDS:
        return Verdict("suspect", "soft 404: a made-up URL gets the same not-found page")
    if _is_named_by_slug(look, probe) or (
        evidence.cousin and not resembles(look, (evidence.cousin, *evidence.siblings[1:]))
    ):
        return None
    if page.app and evidence.home and is_same_page(look, [evidence.home]):
        return NEEDS_JAVASCRIPT
    return Verdict("suspect", "soft 404: a made-up URL gets the same page")


def _is_deep_link_lost(evidence: Evidence) -> bool:
    """A project that moves to a domain of its own also ends at a home page, but its siblings do not."""
    look = evidence.look
    start = look.chain[0].url
    if is_resolver(start):
        return False
    if evidence.siblings and lands_alike(look, evidence.siblings[0]):
        return True
    same_site = urls.hostname(start).removeprefix("www.") == urls.hostname(look.url).removeprefix("www.")
    names = segments(start)
    return same_site and (len(names) > 1 or bool(re.search(r"[-_.\d]", names[0])))


def _is_named_by_slug(look: Look, probe: Look) -> bool:
    """The probe's heading has the link's slug, which it cannot have echoed: the page is about that."""
    slug = words_of(posixpath.splitext(urls.decode(segments(look.chain[0].url)[-1]))[0])
    slug -= words_of(urls.decode(probe.chain[0].url))
    return len(slug) >= 2 and probe.page is not None and slug <= probe.page.heading

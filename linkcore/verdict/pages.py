"""Reduces a fetched page to the few facts that verdicts need, and says whether two are the same page."""

import re
import zlib
from collections.abc import Sequence

import msgspec
from selectolax.lexbor import LexborHTMLParser

from linkcore import urls
from linkcore.extract.html import extract
from linkcore.verdict.evidence import Answer, PageSummary
from linkcore.verdict.hosts import PLACEHOLDERS

SAMPLE = 400  # words kept of a long page: those with the lowest hashes, so that samples are comparable
_TEXT_READ = 200_000  # characters
_ELEMENTS_READ = 50  # of one kind; the text of each may be that of the whole page
_SHORT_WORDS = 80  # outside links: more than a not-found, login or parked page has to say
# Patterns stay strings until they are used: a run that the cache answers needs none of them.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # each sign counts as a word
_WORD = f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+"
_NOT_PROSE = ["script", "style", "noscript", "svg"]
_NAVIGATION = "nav,footer,aside,body>header,[role=navigation],[role=banner],[role=contentinfo]"
_COOKIE_BANNERS = "div:is([id*=cookie i],[class*=cookie i],[id*=consent i],[class*=consent i])"
_MOUNT = "#root,#app,#__next,#__nuxt,#___gatsby,#svelte,#swagger-ui,app-root,redoc,[data-reactroot],[ng-app]"
_ID_IN_JSON = r'\s(?:id|name)=\\"([^"\\]+)'
_NOT_FOUND = (
    r"(?i)\b404\b|not found|(?:does not|doesn.t|no longer) exists?|(?:cannot|can.t|could not) be found"
    r"|\bno such (?:page|file|item|topic|article|object)"
)
_FOR_SALE = (
    r"(?i)\b(?:this|the) domain(?: name)?(?: \S+)? (?:is|may be|has) (?:now )?(?:for sale|parked|expired)"
    r"|buy this domain|domain (?:steht zum verkauf|kaufen)|domaine est (?:à|en) ven[dt]"
    r"|dom[ií]nio (?:está|è) (?:a la|en|à|in) ven[dt]|domein(?:naam)? is te koop|domena jest na sprzedaż"
    r"|домен (?:прода[её]тся|выставлен на продажу)|域名(?:正在)?出售|ドメインは(?:販売中|売り出し中)"
)
_PARKING_SCRIPT = (
    r"""sedoparking\.com|parkingcrew\.net|\bbodis\.com|/parking-lander/|location\.href\s*=\s*["']/lander"""
)
_INTERSTITIAL_HEADING = (
    r"(?i)\b(?:(?:sign|log)[ -]?[io]n|anmeld\w+|connexion|iniciar sesión|before you continue|consent"
    r"|(?:are you|you are|not) (?:a )?(?:human|robot)|captcha|maintenance)\b"
)
_LOGIN_FIELDS = "input:is([type=password],[autocomplete=username],[name=identifier])"
_CAPTCHAS = ".g-recaptcha,.h-captcha,.cf-turnstile"


def summarise(tree: LexborHTMLParser, *, whole: bool) -> PageSummary:
    """Takes the tree apart as it goes: first the scripts, then the navigation, then the links."""
    document = extract(tree)
    anchors = frozenset(document.anchors).union(_anchors_in_json(tree))
    scripts = tree.css("script:not([type*=json])")
    sources = " ".join(script.attrs.get("src") or "" for script in scripts)
    code = " ".join(script.text()[:2000] for script in scripts[:_ELEMENTS_READ])
    asks_for_scripts = "javascript" in _text_of(tree, "noscript").lower()
    title = _text_of(tree, "head>title")

    tree.strip_tags(_NOT_PROSE, recursive=True)
    heading = f"{title} {_text_of(tree, 'h1', limit=3)}"
    has_mount = tree.css_first(_MOUNT) is not None
    is_unfilled = _is_unfilled(tree, _MOUNT) or _is_unfilled(tree, PLACEHOLDERS)

    _remove_cookie_banners(tree)
    text = _text_without(tree, _NAVIGATION)
    images = " ".join(image.attrs.get("src") or "" for image in tree.tags("img")[:_ELEMENTS_READ])
    words = words_of(f"{text} {images}")

    prose = _text_without(tree, "a")
    prose_words = len(words_of(prose))
    is_short = prose_words < _SHORT_WORDS
    says_not_found = is_short and _says_not_found(heading, prose, prose_words)
    is_empty = not text.strip() or (len(words) <= 3 and not tree.css_first("h1,h2,p"))
    only_asks_for_scripts = len(words) < 25 and (asks_for_scripts or "JavaScript" in text)
    is_for_sale = prose_words < 2 * _SHORT_WORDS and re.search(_FOR_SALE, f"{title} {text}")
    return PageSummary(
        anchors=anchors,
        heading=words_of(heading),
        words=frozenset(sorted(words)[:SAMPLE]),
        scripts=zlib.crc32(f"{len(scripts)} {sources}".encode()) if scripts else 0,
        cut_short=not whole,
        refreshes=document.refresh is not None,
        is_short=is_short,
        is_app=bool(scripts) and has_mount,
        needs_scripts=bool(scripts)
        and (is_unfilled or is_empty or only_asks_for_scripts)
        and not says_not_found,
        is_interstitial=is_short and _is_interstitial(tree, heading, prose) and not says_not_found,
        says_not_found=says_not_found,
        parked=bool(is_for_sale or re.search(_PARKING_SCRIPT, f"{sources} {code}")),
    )


def words_of(text: str) -> frozenset[int]:
    """Returns the hashes of a text's words.

    Words with digits are left out: dates, counters and request ids differ on every fetch.
    """
    words = set(re.findall(_WORD, text.lower()))
    return frozenset(zlib.crc32(word.encode()) for word in words if word.isalpha())


def _anchors_in_json(tree: LexborHTMLParser) -> list[str]:
    """Returns the ids in HTML that a script will take from embedded data, as GitHub's file pages do."""
    anchors = []
    for script in tree.css("script[type='application/json']"):
        try:  # writing it again leaves only quotes and backslashes escaped
            data = msgspec.json.encode(msgspec.json.decode(script.text()))
        except msgspec.DecodeError, RecursionError:
            continue
        anchors += re.findall(_ID_IN_JSON, data.decode())
    return anchors


def _text_of(tree: LexborHTMLParser, selector: str, limit: int = _ELEMENTS_READ) -> str:
    return " ".join(node.text(separator=" ")[:_TEXT_READ] for node in tree.css(selector)[:limit])


def _is_unfilled(tree: LexborHTMLParser, selector: str) -> bool:
    """Whether the selected element holds no more than a spinner."""
    node = tree.css_first(selector)
    return node is not None and not node.css_first("h1") and len(node.text(separator=" ").split()) <= 3


def _remove_cookie_banners(tree: LexborHTMLParser) -> None:
    for node in reversed(dict.fromkeys(tree.css(_COOKIE_BANNERS)[:_ELEMENTS_READ])):  # inner ones first
        if not node.css_first("h1"):  # or else it wraps the whole page
            node.decompose(recursive=False)


def _text_without(tree: LexborHTMLParser, selector: str) -> str:
    for node in reversed(dict.fromkeys(tree.css(selector))):  # inner ones first
        node.decompose(recursive=False)
    return tree.body.text(separator=" ")[:_TEXT_READ] if tree.body else ""


def _says_not_found(heading: str, prose: str, prose_words: int) -> bool:
    """Whether a page says that it is not found.

    A page with a paragraph or more may well use such words of something else.
    """
    if re.search(_NOT_FOUND, heading):
        return True
    return prose_words <= _SHORT_WORDS // 2 and re.search(_NOT_FOUND, prose) is not None


def _is_interstitial(tree: LexborHTMLParser, heading: str, prose: str) -> bool:
    if tree.css_first(f"{_LOGIN_FIELDS},{_CAPTCHAS}") or re.search(_INTERSTITIAL_HEADING, heading):
        return True
    return "cookie" in prose.lower() and tree.css_first("button,[type=submit]") is not None


def resembles(answer: Answer, probes: Sequence[Answer]) -> bool:
    """Whether the link got what the first probe got. Any others show what differs on every fetch."""
    if not probes or not probes[0].works:
        return False
    return lands_alike(answer, probes[0]) or is_same_page(answer, probes)


def lands_alike(answer: Answer, probe: Answer) -> bool:
    """Whether both were sent to one address, and one that does not pass on the name that was asked for."""
    if not (answer.is_redirected and probe.is_redirected):
        return False
    if urls.without_query(answer.url) != urls.without_query(probe.url):
        return False
    # `/wiki/Name` may be sent to `/index.php?title=Name`, and a made-up name likewise.
    own = _tokens(answer.link) - _tokens(probe.link)
    return own.isdisjoint(_tokens(answer.url) - _tokens(probe.url))


def is_same_page(answer: Answer, others: Sequence[Answer]) -> bool:
    """Whether `answer` says what the others say, and no more than they differ among themselves.

    A ratio would not do: shared navigation outweighs the text of a short page.
    """
    page, other_pages = answer.page, [other.page for other in others if other.page]
    if page is None or not others or len(other_pages) < len(others):
        return False
    # Not-found pages often repeat the address that was asked for.
    asked = " ".join(hop.url for each in (answer, *others) for hop in each.chain)
    echoes = words_of(f"{asked} {urls.decode(asked)}")
    if not _has_same_heading(page, other_pages, echoes):
        return False
    if page.says_not_found and all(other.says_not_found for other in other_pages):
        return True  # whatever else it suggests
    words, *other_texts = _comparable_words([page, *other_pages], echoes)
    return _has_same_text(words, other_texts)


def _has_same_heading(page: PageSummary, others: list[PageSummary], echoes: frozenset[int]) -> bool:
    heading = page.heading - echoes
    headings = {other.heading - echoes for other in others}
    if len(headings) == 1:
        return heading in headings
    return frozenset.intersection(*headings) <= heading


def _comparable_words(pages: list[PageSummary], echoes: frozenset[int]) -> list[frozenset[int]]:
    """Returns the words by which pages can be compared.

    A sample holds a page's words up to some hash, so only those below every sample's end count.
    """
    ceiling = min((max(page.words) for page in pages if len(page.words) == SAMPLE), default=1 << 32)
    return [frozenset(word for word in page.words if word <= ceiling) - echoes for page in pages]


def _has_same_text(words: frozenset[int], others: list[frozenset[int]]) -> bool:
    steady = frozenset.intersection(*others)
    noise = [len(text - steady) for text in others]
    slack = len(steady) // 100
    if not any(noise):
        return len(words ^ steady) <= 2 * slack
    # What two random picks share by chance, a third will lack.
    if len(steady - words) > slack + min(max(noise) // 2, len(steady) // 3):
        return False
    return min(noise) // 3 <= len(words - steady) <= 2 * max(noise) + 2


def _tokens(url: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", urls.decode(url).lower()))

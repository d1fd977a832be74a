"""Answers that come from a bot wall or a hosting platform, and not from the site."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser


class Signature(NamedTuple):
    """All of the parts given must hold."""

    name: str
    header: tuple[str, str] | None = None  # name, pattern
    statuses: tuple[int, ...] = ()
    element: str = ""  # a selector; markup, unlike text, cannot be quoted by an article about walls
    text: str = ""  # a pattern


ANUBIS = "Anubis"
_REFUSALS = (401, 403, 405, 429, 503)
# Headers such as cf-ray only show a CDN, and come with real 404s too.
WALLS = (
    Signature("Cloudflare", ("cf-mitigated", "challenge")),
    Signature("Cloudflare", ("server", "cloudflare"), (403, 503), text="Just a moment|Attention Required"),
    Signature("AWS WAF", ("x-amzn-waf-action", "")),
    Signature("Vercel", ("x-vercel-mitigated", "")),
    Signature("Sucuri", ("x-sucuri-block", "")),
    Signature("SiteGround", ("sg-captcha", "challenge")),
    Signature("CloudFront", ("server", "cloudfront"), (403,), text="request blocked|configured to block"),
    Signature("Akamai", ("server", "akamaighost"), (403,), text="Access Denied"),
    Signature("DDoS-Guard", ("server", "ddos-guard"), (403,), text="DDoS-Guard"),
    Signature("Imperva", element='iframe[src*="/_Incapsula_Resource"]'),
    Signature("DataDome", element='script[src*="captcha-delivery.com"], iframe[src*="captcha-delivery.com"]'),
    Signature("PerimeterX", element="#px-captcha"),
    Signature("PerimeterX", statuses=_REFUSALS, text=r"captcha\.px-cdn\.net"),
    Signature("Fastly", element='script[src^="/_fs-ch-"], link[href^="/_fs-ch-"]'),
    Signature(ANUBIS, element="#anubis_challenge"),
)
_MAX_WALL_WORDS = 200  # a real page that embeds a vendor's widget has more to say

NO_SUCH_SITE = (
    Signature("GitHub Pages", text=r"There isn.t a GitHub Pages site here"),
    Signature("Netlify", ("server", "netlify"), text="Not Found - Request ID|Site not found"),
    Signature("Vercel", ("x-vercel-error", "DEPLOYMENT_NOT_FOUND")),
    Signature("Vercel", text="DEPLOYMENT_NOT_FOUND"),
    Signature("Heroku", text=r"herokucdn\.com/error-pages/no-such-app|No such app"),
    Signature("Amazon S3", text="NoSuchBucket"),
    Signature("Firebase", text=r"(?s)Site Not Found.*firebase"),
    Signature("Surge", ("server", "surge"), text="project not found"),
    Signature("Read the Docs", text="is unknown to Read the Docs|project you requested does not exist"),
    Signature("Read the Docs", text=r"This domain (?:was )?is not recognized"),
    Signature("Azure", text="404 Web Site not found"),
    Signature("Render", ("x-render-routing", "no-server")),
    Signature("Blogger", text=r"(?s)Blog not found.*blogger"),
    Signature("Pantheon", text="404 error unknown site!"),
    Signature("Wix", text="This Domain Isn.t Connected To A Website Yet"),
    Signature("ReadMe", text=r"Project doesn.?t exist\.\.\. yet!"),
    Signature("Kinsta", text="No Site For Domain"),
    Signature("Help Scout", text="No settings were found for this company"),
    Signature("Hatena Blog", text="404 Blog is not found"),
    Signature("YouTrack", text="is not a registered InCloud YouTrack"),
    Signature("UserVoice", text="This UserVoice subdomain is currently available"),
    Signature("Zendesk", text="Help Center Closed"),
)
_TEXT_SEARCHED = 20_000  # characters


def wall_of(status: int, headers: Mapping[str, str], tree: LexborHTMLParser | None) -> str:
    """Returns the name of the wall's vendor; empty if the answer is the site's own."""
    return _first_match(WALLS, status, headers, tree)


def platform_without_site(headers: Mapping[str, str], tree: LexborHTMLParser | None) -> str:
    """Returns the platform whose 404 says that the whole site is gone, or nothing."""
    return _first_match(NO_SUCH_SITE, 404, headers, tree)


def _first_match(
    signatures: Sequence[Signature], status: int, headers: Mapping[str, str], tree: LexborHTMLParser | None
) -> str:
    """Returns the name of the first signature that the answer fits, or ""."""
    markup = None  # made only once, and only if needed
    for signature in signatures:
        if not _head_matches(signature, status, headers):
            continue
        if not (signature.text or signature.element):
            return signature.name
        if tree is None:
            continue
        if signature.element and _has_element(tree, signature.element, status):
            return signature.name
        if signature.text:
            markup = markup or (tree.html or "")[:_TEXT_SEARCHED]
            if re.search(signature.text, markup, re.I):
                return signature.name
    return ""


def _head_matches(signature: Signature, status: int, headers: Mapping[str, str]) -> bool:
    if signature.statuses and status not in signature.statuses:
        return False
    if signature.header is None:
        return True
    name, pattern = signature.header
    return name in headers and re.search(pattern, headers[name], re.I) is not None


def _has_element(tree: LexborHTMLParser, selector: str, status: int) -> bool:
    if _clue(selector) not in tree.raw_html or not tree.css_first(selector):
        return False
    prose = " ".join(node.text() for node in tree.css("p")[:100])
    return status in _REFUSALS or len(prose.split()) <= _MAX_WALL_WORDS


@cache
def _clue(selector: str) -> bytes:
    """Returns a selector's longest word, which the page must hold and is far quicker to seek."""
    words: list[bytes] = re.findall(rb"[\w.-]+", selector.encode())
    return max(words, key=len)

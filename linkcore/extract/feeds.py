"""The links of the files that a site keeps for programs: sitemaps, feeds and web manifests."""

import re
import warnings
import zlib
from collections.abc import Iterator
from html import unescape

import msgspec
lazy from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag

from linkcore.extract import Document, html
from linkcore.extract.limits import MAX_BYTES
from linkcore.extract.rules import Usage

# Not an XML parser: real sitemaps are often ill-formed, and a hostile one must not expand entities.
_LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[([^\]<]*+)|([^<]*+))")

_FEED_START = rb"<(?:feed|rss|rdf:RDF)[\s>]"
_IN_ATTRIBUTE = {
    **dict.fromkeys(("link", "atom:link", "itunes:image", "a"), "href"),
    **dict.fromkeys(("enclosure", "media:content", "media:thumbnail"), "url"),
    **dict.fromkeys(("content", "img"), "src"),
}
_IN_TEXT = ("link", "url", "icon", "logo", "comments")
_HOLDS_HTML = ("content", "summary", "description", "content:encoded")
_FROM_ROOT = ("/", "http://", "https://")
_ADDRESSES = (
    # In an attribute, of the feed or of the HTML that it holds, be that escaped or not.
    r"""=(?:(?<=href=)|(?<=src=)|(?<=url=)|(?<=poster=)|(?<=data=))(?:["']|&quot;|&#34;)"""
    r"""((?:/|https?://)(?:[^"'<>&]++|&(?!quot;|#34;|gt;))*+)""",
    r"""<(?:link|atom:link|enclosure)\b[^<>]*?(?:href|url)=["']([^"'<>]++)""",
    rf"<(?:{'|'.join(_IN_TEXT)}|guid(?= isPermaLink=.true))\b[^<>]*+(?<!/)>\s*+(?:<!\[CDATA\[)?([^<\]]++)",
)


def extract_sitemap(xml: bytes) -> Document:
    if xml.startswith(b"\x1f\x8b"):
        try:
            xml = zlib.decompressobj(wbits=31).decompress(xml, MAX_BYTES)
        except zlib.error:
            return Document()
    entries: dict[str, None] = {}
    for literal, escaped in _LOCATION.findall(xml.decode(errors="replace")):
        entry = (literal or unescape(escaped)).strip()
        if "/" in entry:  # a generator that does not know the site's address may write None
            entries[entry] = None
    return Document({Usage.UNSEEN: entries})


def is_sitemap_index(xml: bytes) -> bool:
    return b"<sitemapindex" in xml[:2000]


def is_feed(start: bytes) -> bool:
    return bool(re.search(_FEED_START, start[:2000]))


def addresses_in(feed: bytes) -> set[str]:
    """Returns all that looks like a link, code samples too, far more quickly than parsing would."""
    text = feed.decode(errors="replace")
    found: set[str] = set()
    for pattern in _ADDRESSES:
        found.update(re.findall(pattern, text))
    return {unescape(address).strip() for address in found}


def extract_feed(feed: bytes) -> Document:
    """Returns the links of an Atom or RSS feed.

    Real feeds are often ill-formed, so the parser is a lenient one. It raises LimitError.
    """
    with warnings.catch_warnings(action="ignore"):  # it would advise an XML parser, which needs lxml
        try:
            soup = BeautifulSoup(feed, "html.parser", empty_element_tags=set())  # RSS's <link> holds text
        except ParserRejectedMarkup:
            return Document()
    links: dict[str, None] = {}
    for element in soup.find_all(True):
        for link in _links_of(element):
            if link := link.strip():
                links[link] = None
    return Document({Usage.UNSEEN: links})


def _links_of(element: Tag) -> Iterator[str]:
    name = element.name
    link = element.get(_IN_ATTRIBUTE.get(name, ""))
    if isinstance(link, str):
        if name not in ("a", "img") or link.startswith(_FROM_ROOT):
            yield link
    elif name in _IN_TEXT or (name == "guid" and element.get("ispermalink") == "true"):
        yield element.get_text()
    elif name in _HOLDS_HTML and element.get("type") not in ("text", "xhtml"):
        # Feed readers take a relative link in an entry from the entry's own page, where it is checked.
        for links in html.extract(html.parse(element.get_text())).links.values():
            yield from (link for link in links if link.startswith(_FROM_ROOT))


class _Image(msgspec.Struct):
    src: str = ""


class _Shortcut(msgspec.Struct):
    icons: list[_Image] = []


class _Manifest(msgspec.Struct):
    icons: list[_Image] = []
    screenshots: list[_Image] = []
    shortcuts: list[_Shortcut] = []


def extract_manifest(content: bytes) -> Document:
    """Returns the images of a web manifest. One that is ill-formed has no links, as in a browser."""
    try:
        manifest = msgspec.json.decode(content.decode("utf-8-sig", "replace"), type=_Manifest)
    except msgspec.DecodeError, RecursionError:
        return Document()
    images = manifest.icons + manifest.screenshots
    for shortcut in manifest.shortcuts:
        images += shortcut.icons
    return Document({Usage.UNSEEN: dict.fromkeys(image.src for image in images if image.src)})

"""The URLs in a sitemap, or in an index of sitemaps."""

import re
import zlib
lazy import html

from linkcore.extract import Document
from linkcore.extract.limits import MAX_BYTES
from linkcore.extract.rules import Usage

# Not an XML parser: real sitemaps are often ill-formed, and a hostile one must not expand entities.
_LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[([^\]<]*+)|([^<]*+))")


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


def unescape(text: str) -> str:
    if "&" not in text:
        return text
    return html.unescape(text)

"""The URLs in a sitemap, or in an index of sitemaps."""

import html
import re
import zlib

from linkcore.extract import Document
from linkcore.extract.limits import MAX_BYTES

# Not an XML parser: real sitemaps are often ill-formed, and a hostile one must not expand entities.
_LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[([^\]<]*+)|([^<]*+))")


def extract_sitemap(xml: bytes) -> Document:
    if xml.startswith(b"\x1f\x8b"):
        try:
            xml = zlib.decompressobj(wbits=31).decompress(xml, MAX_BYTES)
        except zlib.error:
            return Document()
    found = _LOCATION.findall(xml.decode(errors="replace"))
    return Document(links=[(literal or html.unescape(escaped)).strip() for literal, escaped in found])

"""The URLs in a sitemap, or in an index of sitemaps."""

import html
import re

from linkcore.extract import Document

# Not an XML parser: real sitemaps are often ill-formed, and a hostile one must not expand entities.
_LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[([^\]<]*+)|([^<]*+))")


def extract_sitemap(xml: bytes) -> Document:
    found = _LOCATION.findall(xml.decode(errors="replace"))
    return Document(links=[(literal or html.unescape(escaped)).strip() for literal, escaped in found])

"""The links and anchors of an HTML page, as a browser's parser finds them."""

import re
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser

from linkcore.extract import Document
from linkcore.extract.css import css_urls
from linkcore.extract.limits import check_nesting

_ASSET_ATTRIBUTES = {
    **dict.fromkeys(("img", "script", "source", "track", "audio", "embed", "iframe", "frame"), ("src",)),
    **dict.fromkeys(("body", "table", "td", "th"), ("background",)),
    "input": ("src",),
    "video": ("src", "poster"),
    "object": ("data",),
    "image": ("href", "xlink:href"),
}
# Relations that a browser, a feed reader or a search engine follows. The rest only name things.
_FETCHED = re.compile(
    r"(?i)(?:^|\s)(?:stylesheet|[\w-]*icon[\w-]*|manifest|(?:module)?preload|prefetch|prerender|canonical"
    r"|alternate|amphtml|search|sitemap|next|prev(?:ious)?|first|last|up|index|contents|help|author"
    r"|license|copyright|image_src|apple-touch-startup-image)(?:\s|$)"
)
# Every selector is tried on every element, so `a` and `[id]`, which need no dispatch, go apart.
_RARER = (
    "link,area,use,image,style,base,object,meta[http-equiv],[src],[srcset],[poster],[background],"
    "[style*='('],[data-proofer-ignore]"
)
_REFRESH = re.compile(r"""(?is)\s*[\d.]+(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""")
_SRCSET_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|(?:[^,(]++|\([^)]*+\)?)*+)", re.ASCII)


def parse(page: bytes | str) -> LexborHTMLParser:
    """Raises LimitError for a page that would take the parser minutes."""
    check_nesting(page if isinstance(page, bytes) else page.encode(errors="replace"))
    try:
        return LexborHTMLParser(page, encoding=True)
    except UnicodeError:  # it names a codec of Python's, such as utf-32, which browsers ignore
        return LexborHTMLParser(page)


def extract(tree: LexborHTMLParser) -> Document:
    anchors = [node.id or "" for node in tree.css("[id]")]
    hyperlinks, others = tree.tags("a"), [(node, node.attributes) for node in tree.css(_RARER)]
    attributes = [node.attributes for node in hyperlinks]
    anchors += [a["name"] or "" for a in attributes if "name" in a]
    if any("data-proofer-ignore" in a for _, a in others):
        ignored = {node.mem_id for node in tree.css("[data-proofer-ignore], [data-proofer-ignore] *")}
        attributes = [node.attributes for node in hyperlinks if node.mem_id not in ignored]
        others = [(node, a) for node, a in others if node.mem_id not in ignored or node.tag == "base"]

    links = [a.get("href") or a.get("xlink:href") for a in attributes]
    assets: list[str | None] = []
    symbols: list[str | None] = []
    base = refresh = None
    for node, a in others:
        tag = node.tag
        if tag in _ASSET_ATTRIBUTES:
            assets += map(a.get, _ASSET_ATTRIBUTES[tag])
            if "srcset" in a:
                assets += _srcset(a["srcset"])
        elif tag == "link" and _FETCHED.search(a.get("rel") or ""):
            assets.append(a.get("href"))
            if "imagesrcset" in a:
                assets += _srcset(a["imagesrcset"])
        elif tag == "area":
            links.append(a.get("href"))
        elif tag == "use":
            symbols.append(a.get("href") or a.get("xlink:href"))
        elif tag == "style":
            assets += css_urls(node.text())
        elif tag == "base" and base is None:
            base = a.get("href")
        elif tag == "meta" and refresh is None:
            refresh = _refresh(a)
        if style := a.get("style"):
            assets += css_urls(style)
    return Document(
        _distinct([*links, refresh]), _distinct(assets), _distinct(symbols), anchors, base, refresh
    )


def _distinct(found: list[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, found)))


def _srcset(value: str | None) -> Iterator[str]:
    for match in _SRCSET_CANDIDATE.finditer((value or "").rstrip(", \t\n\r\f")):
        yield match[1].rstrip(",")


def _refresh(meta: Mapping[str, str | None]) -> str | None:
    if (meta.get("http-equiv") or "").strip().lower() != "refresh":
        return None
    match = _REFRESH.match(meta.get("content") or "")
    return (match and "".join(match.groups("")).strip()) or None

"""What shows that a page repeats the start of another, as a blog's listings do."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

_TITLE_LINKS = ":is(h1,h2,h3,h4) a[href], a[href]:has(h1,h2,h3,h4), a[href][rel~=bookmark]"
_BLOCKS = ("p", "li", "dd", "td", "div", "article", "section", "body", "h1", "h2", "h3", "h4", "h5", "h6")
_LEAD_IN = 60  # characters


class LocalLink(NamedTuple):
    """One place where a page links to an anchor of its own."""

    title_link: str | None  # the last link before it that is a title
    lead_in: str  # its text, with what comes before it in its paragraph


def local_links(tree: LexborHTMLParser) -> dict[str, list[LocalLink]]:
    """Returns the places of each link that starts with `#`."""
    titles = {node.mem_id for node in tree.css(_TITLE_LINKS)}
    found: dict[str, list[LocalLink]] = {}
    title_link = None
    for node in tree.tags("a"):
        link = node.attributes.get("href") or ""
        if link.startswith("#"):
            found.setdefault(link, []).append(LocalLink(title_link, _text_through(node)))
        elif node.mem_id in titles:
            title_link = link
    return found


def _text_through(link: LexborNode) -> str:
    """Returns the end of the text of the link's block, up to and with the link's own."""
    text = link.text()[:_LEAD_IN]
    node: LexborNode | None = link
    for _ in range(_LEAD_IN):
        if node is None or node.tag in _BLOCKS or len(text) >= _LEAD_IN:
            break
        if node.prev is None:
            node = node.parent
        else:
            node = node.prev
            if node.tag not in _BLOCKS:
                text = node.text() + text
    return " ".join(text[-_LEAD_IN:].split())

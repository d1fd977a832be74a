"""How the names of sources, pages and anchors relate, whichever generator made one of the other."""

import os
import re
import unicodedata

from linkcore import urls
from linkcore.source import DOCUMENTS, format_of

_INDEX_STEMS = ("index", "_index", "readme")


def slug(name: str) -> str:
    """Returns the letters and digits of a name, which are what every way of making a slug keeps."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).lower())


def hyphenated(title: str) -> str:
    """Returns the anchor that Python-Markdown makes of a title by default, and the slug that Pelican does."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip()).lower()


def is_index(path: str) -> bool:
    """Whether a file with this name stands for its folder."""
    return os.path.splitext(os.path.basename(path))[0].lower() in _INDEX_STEMS


def route(path: str) -> str:
    """Returns what a source and its page have in common: `A/index.md`, `a.html` and `a/` all give `a`."""
    stem = os.path.splitext(path)[0] if format_of(path) in DOCUMENTS else path
    folder, _, name = stem.lower().rpartition("/")
    return (folder if name in _INDEX_STEMS else stem.lower()).strip("/").replace(" ", "-")


def page_slug(path: str) -> str:
    """Returns the slug of the last name in a path's route: `2020/My-post/index.html` gives `mypost`."""
    return slug(route(path).rpartition("/")[2])


def page_for(source: str, *, folder_urls: bool) -> str:
    """Returns the built file that a source's path gives, where URLs follow paths."""
    if format_of(source) != "markdown":
        return source
    if is_index(source):
        return source[: source.rfind("/") + 1] + urls.INDEX_PAGE
    stem = os.path.splitext(source)[0]
    return f"{stem}/{urls.INDEX_PAGE}" if folder_urls else f"{stem}.html"


def sources_for(page: str, *, folder_urls: bool) -> list[str]:
    """Returns the Markdown files of which `page_for` gives this page, the plainest first."""
    address = urls.address_of(page)
    names = [page.removesuffix(".html") + ".md", f"{address}README.md"]
    if address.endswith("/"):
        names.insert(0, f"{address[:-1]}.md")
    return [name for name in names if page_for(name, folder_urls=folder_urls) == page]

"""URLs that cannot exist, near a link. What they get shows what its host does with a missing page."""

import hashlib
import posixpath
import re

from linkcore import urls
from linkcore.verdict.evidence import PageSummary
from linkcore.verdict.redirects import is_locale, is_section_name, segments

_ENDING = r"\.[A-Za-z]{2,5}$"
_ID = r"\d+(?:-.*)?|(?=.*\d.*\d|.*\d.*[A-Za-z])[\w-]{6,}"
_DATE = r"/(?:19|20)\d\d(?:/\d\d?){0,2}(?=/)"
_VERSION = r"v?\d+(?:\.\w+)*"
_PROGRAM = r".+\.(?:php|cgi|pl|py|aspx?|jsp)"
# Parameters that say which page to show. A number in `page` or `p` counts through a list.
_PAGE_NAME = (
    r"(?i)(?:(?:id|name|title|topic|article|doc|document|file|path|cmd|(?:page|file)_?name"
    r"|(?:page|topic|article|doc|post|item|story|news)_?id)=|(?:page|p)=(?!\d+$)).+"
)
_UNUSED_NUMBER = 987654320  # within 32 bits, so that no server refuses it for its size


def sibling(url: str, nth: int = 0) -> str:
    """Returns a URL in the same folder and of the same shape, since servers route by both."""
    path = urls.path(url)
    folder, _, name = path.rstrip("/").rpartition("/")
    ending = posixpath.splitext(name)[1] if re.search(_ENDING, name) else ""
    slash = "/" if path.endswith("/") and path != "/" else ""
    return f"{_root(url)}{folder}/{_word(url, folder, nth)}{ending}{slash}"


def parent(url: str) -> str:
    return _root(url) + urls.path(url).rstrip("/").rpartition("/")[0]


def has_id(url: str) -> bool:
    return _place_of_id(urls.path(sibling(url))) is not None


def under_other_folder(url: str, page: PageSummary) -> str | None:
    """Returns a sibling under another id or key.

    A host that goes by that, and ignores the slug, gives another page. None if no folder in the path could be
    one.
    """
    path = urls.path(sibling(url))
    names = path.split("/")
    if (place := _place_of_id(path)) is not None:
        names[place] = _other_id(names[place])
    elif (place := _place_of_key(url, page)) is not None:
        names[place] = "x" + names[place]
    else:
        return None
    return _root(url) + "/".join(names)


def names_page_in_query(url: str) -> bool:
    return "?" in url and _page_name(url) is not None


def query_sibling(url: str, nth: int = 0) -> str:
    """Returns a link that `names_page_in_query`, with a name that no page has in its place."""
    key, _, value = (_page_name(url) or "").partition("=")
    made_up = str(_UNUSED_NUMBER + nth) if value.isdigit() else _word(url, key, nth)
    return _with_page_name(url, [f"{key}={made_up}"])


def page_name_in_query(url: str) -> str:
    return urls.decode((_page_name(url) or "").partition("=")[2])


def without_page_name(url: str) -> str:
    return _with_page_name(url, [])


def _root(url: str) -> str:
    """Returns the origin, with any user name and password."""
    return "/".join(url.split("/", 3)[:3])


def _word(url: str, place: str, nth: int) -> str:
    """Returns a made-up name.

    It is the same on every run, so that one cached answer serves. Its digits keep it out of a page's words.
    """
    return "x" + hashlib.sha256(f"{nth}{urls.authority(url)}{place}".encode()).hexdigest()[:11] + "0"


def _place_of_id(path: str) -> int | None:
    undated = re.sub(_DATE, lambda date: "/" * date[0].count("/"), path).rstrip("/").split("/")
    for place in reversed(range(1, len(undated) - 1)):
        if re.fullmatch(_ID, undated[place]):
            return place
    return None


def _other_id(name: str) -> str:
    if name.isdigit():
        return f"9173{name}"  # a neighbouring number may well exist
    return ("8" if name.startswith("7") else "7") + name[1:]


def _place_of_key(url: str, page: PageSummary) -> int | None:
    """Returns the position of the folder that may be a key of letters.

    A key of letters looks like a section's name, but a section that ignores the rest has a catch-all.
    """
    *folders, name = segments(url) or [""]
    for place, folder in enumerate(folders, 1):
        if re.fullmatch(_PROGRAM, folder):
            return place
    if not folders:
        return None
    if name.startswith("index."):  # it may be the very page that its folder gives for any name
        return len(folders)
    if re.search(_ENDING, name):
        return None
    if page.is_app and not page.is_short:  # its router may make something of the last name
        return len(folders)
    last = folders[-1]
    if len(folders) == 1 or is_section_name(last) or is_locale(last) or re.fullmatch(_VERSION, last):
        return None
    return len(folders)


def _page_name(url: str) -> str | None:
    """Returns the `key=value` that names the page."""
    for pair in urls.split(url)[4].split("&"):
        if re.fullmatch(_PAGE_NAME, pair):
            return pair
    return None


def _with_page_name(url: str, replacement: list[str]) -> str:
    name, pairs = _page_name(url), []
    for pair in urls.split(url)[4].split("&"):
        if pair == name:
            pairs += replacement
        elif not pair.lower().startswith("utm_"):
            pairs.append(pair)
    return f"{_root(url)}{urls.path(url)}?{'&'.join(pairs)}".removesuffix("?")

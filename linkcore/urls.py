"""URL rules. `resolve` reads a link as a browser does; the rest take URLs that it returned."""

import posixpath
import re
lazy from urllib.parse import unquote

from ada_url import join_url

from linkcore.escaping import MASK as MASK
lazy from linkcore.masking import masked

# PlaceholderKind in for site_url where there is none, so that internal links still have an absolute form.
NO_SITE = "https://site.invalid/"
NO_TARGET = ("data:", "javascript:", "mailto:", "tel:", "about:", "blob:")  # not even counted as skipped
INDEX_PAGE = "index.html"
INDEX_PAGES = (INDEX_PAGE, "index.htm")  # in the order in which hosts try them
PAGE_ENDINGS = (".html", ".htm", ".xhtml")
THIS_MACHINE = ("localhost", "127.0.0.1", "0.0.0.0", "[::1]")

_PARTS = re.compile(r"(https?)://(?:([^/@]*)@)?([^/]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.S)


def resolve(link: str, base: str = "about:blank") -> str | None:
    """Returns the absolute, normalised URL, or None if the link does not parse."""
    try:
        return join_url(base, link)
    except ValueError:
        return None


def is_web(url: str) -> bool:
    return url.startswith(("https://", "http://"))


def split(url: str) -> tuple[str, str, str, str, str, str]:
    """Returns the scheme, user info, host with its port, path, query and fragment of a web URL."""
    match = _PARTS.match(url)
    if match is None:
        raise ValueError(f"not a web URL: {url}")
    return match.groups("")  # type: ignore[return-value]


def authority(url: str) -> str:
    """Returns the host, with its port unless that is the default."""
    return url.split("/", 3)[2].rpartition("@")[2]


def hostname(url: str) -> str:
    host = authority(url)
    return host if host.endswith("]") else host.rsplit(":", 1)[0].removesuffix(".")


def domain(url: str) -> str:
    """Returns the host's name without `www.`."""
    return hostname(url).removeprefix("www.")


def origin(url: str) -> str:
    return f"{url.partition(':')[0]}://{authority(url)}"


def path(url: str) -> str:
    return split(url)[3]


def path_below(root: str, url: str) -> str | None:
    """Returns the decoded path of a URL below a site's root, by http or https; None if it lies elsewhere."""
    prefix = root[root.index(":") :]
    rest = without_query(url).removeprefix("http").removeprefix("s")
    if not rest.startswith(prefix):
        return "" if rest == prefix[:-1] else None
    path = decode(rest[len(prefix) :])
    if "//" in path or path.startswith("/"):  # static hosts take a doubled slash for one
        return re.sub("/+", "/", path).lstrip("/")
    return path


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def without_query(url: str) -> str:
    """Returns the URL up to the end of its path, so without a fragment either."""
    return url.partition("#")[0].partition("?")[0]


def page_of(url: str) -> str:
    """Drops a fragment, unless it is a script's route (`#/about`, `#!about`) and so another page."""
    return url if url.partition("#")[2].startswith(("/", "!")) else without_fragment(url)


def without_user(url: str) -> str:
    return f"{origin(url)}/{url.split('/', 3)[3]}"


def as_folder(url: str) -> str:
    """Returns the URL as a folder's: `…/2.0` and `…/2.0/index.html` both become `…/2.0/`."""
    return origin(url) + address_of(path(url)).rstrip("/") + "/"


def address_of(file: str) -> str:
    """Returns the path that readers know a built file by, which for `a/index.html` is `a/`."""
    folder, slash, name = file.rpartition("/")
    return folder + slash if name in INDEX_PAGES else file


def file_for(address: str) -> str:
    """Returns the file that a path names on every host, which for `a/` is `a/index.html`."""
    return address + INDEX_PAGE if not address or address.endswith("/") else address


def decode(text: str) -> str:
    """Undoes percent-encoding, and keeps bytes that are not UTF-8 as the file system would."""
    if "%" not in text:
        return text
    return unquote(text, errors="surrogateescape")


def page_url(page: str, site_url: str) -> str:
    """Returns where a built file is served."""
    return join_url(site_url or NO_SITE, "./" + re.sub(r"[%#?\\\x00-\x20\udc80-\udcff]", _escape, page))


def _escape(match: re.Match[str]) -> str:
    return f"%{ord(match[0]) & 0xFF:02X}"


def respell(link: str, base: str, target: str) -> str:
    """Writes `target` in the style of `link`, a link on the page at `base`."""
    if re.match(r"\s*(?:[A-Za-z][\w+.-]*:|//)", link) or not target.startswith(origin(base) + "/"):
        return target
    rooted = target.removeprefix(origin(target))
    if link.lstrip().startswith("/"):
        return rooted
    if link.lstrip().startswith("#") and "#" in target:
        return target[target.index("#") :]
    wanted = path(target)
    folder, name = wanted.rsplit("/", 1)
    way = posixpath.relpath(folder + "/", posixpath.dirname(path(base)))
    # A bare name with a colon would read as a scheme.
    relative = name if way == "." and name else f"{way}/{name}"
    return "./" * (":" in relative.partition("/")[0]) + relative + rooted[len(wanted) :]


def redact(text: str) -> str:
    """Masks credentials in any URLs within the text."""
    return masked(text)

"""Writes a new link the way the author wrote the old one, and escapes it for its place."""

import os
import re

from linkcore import urls
from linkcore.files import relative
from linkcore.generators.link_syntax import PlaceholderKind
from linkcore.generators.registry import placeholder_of
from linkcore.locate.typed import SourceLink, is_absolute, named_file, split_link
from linkcore.site.map import SiteMap
from linkcore.source import PROSE, format_of, is_document
from linkcore.source.files import SourceFile
from linkcore.source.occurrences import Occurrence

# Markup in one format or another, and never needed in a URL. Formats nest, so all get the whole set.
_NEVER = set('"<>\\`{}|^[] ')
_IPV6_HOST = re.compile(r"https?://\[[0-9a-fA-F:.]+\]")
_ENTITY_START = re.compile(r"&(?=#|\w+;)")
_IN_MARKDOWN = ("markdown", "autolink", "bare")
# What the text around a link would claim for itself.
_CLAIMED = {
    "markdown": r"\$(?=.*\$)",  # inline mathematics
    "autolink": r"\$(?=.*\$)",
    "bare": r"[^A-Za-z0-9/=?#&]$|(?<![^\W_])_|~(?=.*~)|\$(?=.*\$)",
    "rst": r"_$",
    "rst-bare": r"[^A-Za-z0-9/=+?#&](?=[?#]|$)|_(?![^\W_]|[%(])|\*|[()]",
    "value": r":$",
}


def names_a_source(link: SourceLink) -> bool:
    """Whether the link is written as the path of a source file, and not as a URL."""
    typed = link.occurrence.link
    if placeholder := placeholder_of(typed):
        return placeholder.kind not in (PlaceholderKind.ROOT, PlaceholderKind.HOME)
    is_plain_path = link.occurrence.syntax in ("markdown", "value") and link.source.form != "notebook"
    return is_plain_path and not is_absolute(typed) and format_of(split_link(typed).path) == "markdown"


def file_meant(link: SourceLink, site: SiteMap) -> str | None:
    """Returns the source file that the generator looked for, if it looks for one behind this link."""
    typed = link.occurrence.link
    is_markdown = link.occurrence.syntax == "markdown" and link.source.form != "notebook"
    is_rewritten = is_markdown and site.project.generator.link_syntax.rewrites_plain_links
    if names_a_source(link) or (is_rewritten and not typed.startswith("/")):
        return named_file(typed, link.folder, site)
    return None


def link_to_file(link: SourceLink, file: str, site: SiteMap, rest: str | None = None) -> str:
    """Returns the link that names another source file, with the same query and fragment unless given."""
    old = split_link(link.occurrence.link)
    if old.path.startswith("/"):
        path = "/" + relative(file, site.sources.content_dir)
    else:
        path = relative(file, link.folder)
        if old.path.startswith("./") and not path.startswith("../"):
            path = "./" + path
    if link.occurrence.syntax != "value":
        path = re.sub(r"[%#?]", lambda mark: f"%{ord(mark[0]):02X}", path)
    if "%20" in old.path:
        path = path.replace(" ", "%20")
    return (old.prefix or needed_placeholder(link, file, site)) + path + (old.rest if rest is None else rest)


def needed_placeholder(link: SourceLink, file: str, site: SiteMap) -> str:
    """Returns what the generator wants before a path to that file; nothing where it would not replace it."""
    syntax, source, occurrence = site.project.generator.link_syntax, link.source, link.occurrence
    if source.form not in PROSE or occurrence.is_setting:
        return ""
    before = source.text[max(occurrence.start - 20, 0) : occurrence.start]
    if occurrence.syntax in ("html", "css") and not re.search(r"""(?:href|src|poster)\s*=\s*["']$""", before):
        return ""
    is_page = is_document(file) and format_of(file) != "html"
    return syntax.page_placeholder if is_page else syntax.static_placeholder


def link_to_url(link: SourceLink, target: str, url: str, site: SiteMap) -> str | None:
    """Returns the link to `url`, in place of one that leads to `target`.

    None if there is no way to say it.
    """
    typed = link.occurrence.link
    if urls.is_web(target) and urls.without_fragment(url) == urls.without_fragment(target):
        return urls.without_fragment(typed) + as_typed(typed, url.removeprefix(urls.without_fragment(url)))
    if is_absolute(typed) or site.path_of(url) is None:
        return url
    if link.base is None or names_a_source(link):
        file = site.source_of(url)
        if file is None or not os.path.isfile(file):
            return None
        return link_to_file(link, file, site, split_link(url).rest)
    prefix, path, _ = split_link(typed)
    if prefix or (path.startswith("/") and urls.resolve(typed, link.base) != target):  # from the site's root
        if not url.startswith(link.base):
            return None
        slash = "/" if path.startswith("/") else ""
        return prefix + slash + as_typed(typed, url.removeprefix(link.base))
    new = as_typed(typed, urls.respell(typed, link.base, url))
    return "./" + new if typed.startswith("./") and not new.startswith(".") else new


def as_typed(link: str, new: str) -> str:
    """Returns the new link with the old one's habits of escaping.

    An author who types `café` or a space does not want `caf%C3%A9` back.
    """
    if not link.isascii() and "%" not in link:
        new = re.sub(r"(?:%[89A-F][0-9A-F])+", lambda escapes: urls.decode(escapes[0]), new)
    return new.replace("%20", " ") if " " in link else new


def escape(link: str, occurrence: Occurrence, source: SourceFile) -> str:
    """Returns `link` as it has to be typed in place of the occurrence."""
    typed = source.typed(occurrence)
    prefix = _verbatim_start(link)
    rest = link.removeprefix(prefix)
    unsafe = _NEVER | set(occurrence.unsafe)
    if occurrence.syntax == "markdown" and not _has_simple_parentheses(rest):
        unsafe |= set("()")
    if not is_absolute(link):  # a path in the settings is not decoded, so what was plain stays plain
        unsafe -= set(typed) & set(" '[]")
        if occurrence.syntax == "value" and format_of(split_link(link).path) == "markdown":
            unsafe.discard(" ")
    unsafe.update(char for char in rest if not char.isprintable())
    if not rest.isascii() and not _is_utf8(source):
        unsafe.update(char for char in rest if not char.isascii())
    rest = "".join(_encode(char) if char in unsafe else char for char in rest)
    if claimed := _CLAIMED.get(occurrence.syntax):
        rest = re.sub(claimed, lambda found: _encode(found[0]), rest)
    return prefix + _with_entities(rest, occurrence.syntax, typed)


def _verbatim_start(link: str) -> str:
    """Returns the generator's own placeholder, or a host in brackets."""
    if host := _IPV6_HOST.match(link):
        return host[0]
    return split_link(link)[0]


def _with_entities(link: str, syntax: str, typed: str) -> str:
    if syntax == "html" or (syntax in _IN_MARKDOWN and "&amp;" in typed):
        return link.replace("&", "&amp;")
    if syntax in _IN_MARKDOWN:
        return _ENTITY_START.sub("&amp;", link)
    return link


def _has_simple_parentheses(link: str) -> bool:
    return not re.search(r"[()]", re.sub(r"\([^()]*\)", "", link))


def _is_utf8(source: SourceFile) -> bool:
    return not re.search("[\udc80-\udcff]", source.exact)


def _encode(char: str) -> str:
    is_raw_byte = "\udc80" <= char <= "\udcff"
    data = char.encode("utf-8", "surrogateescape" if is_raw_byte else "replace")
    return "".join(f"%{byte:02X}" for byte in data)

"""What a link leads to, in the forms by which a typed link and a built one are matched.

A typed link gets its keys from the rules in readings.py, and a built one here. They match if they share one.
"""

import re
from typing import NamedTuple

from msgspec import Struct

from linkcore import urls
from linkcore.generators.registry import LISTINGS
from linkcore.locate.layout import Layout
from linkcore.locate.routes import route, slug
from linkcore.locate.typed import split_link

_MOST_CLUES = 3


class Key(Struct, frozen=True, gc=False):
    pass


class UrlKey(Key, frozen=True):
    url: str


class DecodedUrlKey(Key, frozen=True):
    """Readers of markup differ in what they percent-encode."""

    url: str


class TextKey(Key, frozen=True):
    """A link that reaches the page letter for letter."""

    text: str


class FileKey(Key, frozen=True):
    """Whichever page a source file becomes."""

    path: str
    rest: str  # the query and the fragment


class ListingKey(Key, frozen=True):
    kind: str
    slug: str


def file_key(path: str, rest: str) -> FileKey:
    return FileKey(path, urls.decode(rest).rstrip("#?"))


def listing_key(kind: str, name: str) -> ListingKey:
    return ListingKey(kind, slug(urls.decode(name)))


class BuiltLink(NamedTuple):
    text: str
    target: str  # its absolute URL; its text if it does not parse
    is_elsewhere: bool  # on another host, so that no relative link can have become it
    keys: list[Key]
    clues: tuple[str, ...] = ()  # words that any spelling of it holds; none if generators may rewrite it

    @property
    def own_keys(self) -> list[Key]:
        """Those that only the same link has: `a/#x`, and `#x` in `a/index.html`, share the file's."""
        return [key for key in self.keys if isinstance(key, (UrlKey, TextKey, FileKey))]

    def may_be_in(self, text: str) -> bool:
        """A search for a few words is far cheaper than a scan."""
        return all(clue in text for clue in self.clues)


def read_built_link(link: str, page_url: str, leads_to_page: bool, layout: Layout) -> BuiltLink:
    text, url = link.strip(), urls.resolve(link, page_url)
    if url is None:
        return BuiltLink(text, text, False, [TextKey(text)])
    keys: list[Key] = [UrlKey(url), TextKey(text), DecodedUrlKey(urls.decode(url))]
    if (deployed := layout.project.as_deployed(url, layout.site_url)) != url:
        url = deployed
        keys.append(UrlKey(url))
    is_elsewhere = urls.is_web(url) and urls.authority(url) != urls.authority(page_url)
    if is_elsewhere:
        return BuiltLink(text, url, True, keys, _longest_words(text))
    if (path := layout.built_path(url)) is not None:
        keys += _keys_within_site(url, path)
        # A file that was built may yet be missing for readers, if the host's rules hide it.
        is_built = path in layout.project.page_sources or f"{path}index.html" in layout.project.page_sources
        if (leads_to_page or is_built) and (file := layout.source_of(url)):
            keys.append(file_key(file, split_link(url).rest))
        keys += (
            file_key(str(draft), split_link(url).rest) for draft in layout.project.unpublished.get(path, ())
        )
    return BuiltLink(text, url, False, keys)


def _longest_words(link: str) -> tuple[str, ...]:
    before_escapes = link.partition("//")[2].partition("%")[0]
    words = re.findall("[a-z0-9]+", before_escapes)
    return tuple(sorted(words, key=len, reverse=True)[:_MOST_CLUES])


def _keys_within_site(url: str, path: str) -> list[Key]:
    keys: list[Key] = []
    whole_path = urls.path(url)
    if "//" in whole_path:  # a template put a slash after a root that ends in one
        keys.append(UrlKey(url.replace(whole_path, re.sub("/+", "/", whole_path), 1)))
    folder, _, name = route(path).rpartition("/")
    named_kinds = [kind for kind in LISTINGS if kind.removesuffix("y") in folder]
    for kind in named_kinds or LISTINGS:
        keys.append(listing_key(kind, name))
    return keys

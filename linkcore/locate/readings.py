"""What a link leads to, in the forms by which a typed link and a built one are matched.

Each gets a few keys, the typed one from a list of rules. They match if they share one.
"""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct

from linkcore import urls
from linkcore.files import relative
from linkcore.generators.link_syntax import PlaceholderKind
from linkcore.generators.registry import LISTINGS, placeholder_of
from linkcore.locate.typed import SourceLink, built_spellings, is_absolute, named_file, split_link
from linkcore.site.map import SiteMap
from linkcore.source.files import SourceFile
from linkcore.source.names import is_index, route, slug
from linkcore.source.occurrences import Occurrence

_MOST_CLUES = 3


class Key(Struct, frozen=True, gc=False):
    pass


class UrlKey(Key, frozen=True):
    url: str


class DecodedUrlKey(Key, frozen=True):
    """A URL with its escapes undone, since readers of markup differ in what they percent-encode."""

    url: str


class TextKey(Key, frozen=True):
    """A link that reaches the page letter for letter."""

    text: str


class FileKey(Key, frozen=True):
    """A source file, which stands for whichever page it becomes."""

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
        """The keys that only the same link has: `a/#x`, and `#x` in `a/index.html`, share the file's."""
        return [key for key in self.keys if isinstance(key, (UrlKey, TextKey, FileKey))]

    def may_be_in(self, text: str) -> bool:
        """Whether a text has this link's clues. A search for a few words is far cheaper than a scan."""
        return all(clue in text for clue in self.clues)


def read_built_link(link: str, page_url: str, leads_to_page: bool, site: SiteMap) -> BuiltLink:
    """Returns a built link with the keys under which its typed form may be found."""
    text, url = link.strip(), urls.resolve(link, page_url)
    if url is None:
        return BuiltLink(text, text, False, [TextKey(text)])
    keys: list[Key] = [UrlKey(url), TextKey(text), DecodedUrlKey(urls.decode(url))]
    if (deployed := site.project.as_deployed(url, site.url)) != url:
        url = deployed
        keys.append(UrlKey(url))
    is_elsewhere = urls.is_web(url) and urls.authority(url) != urls.authority(page_url)
    if is_elsewhere:
        return BuiltLink(text, url, True, keys, _longest_words(text))
    if (path := site.path_of(url)) is not None:
        keys += _keys_within_site(url, path)
        # A file that was built may yet be missing for readers, if the host's rules hide it.
        is_built = site.file_among(url, site.project.page_sources)
        if (leads_to_page or is_built) and (file := site.source_of(url)):
            keys.append(file_key(file, split_link(url).rest))
        keys += (
            file_key(str(draft), split_link(url).rest) for draft in site.project.unpublished.get(path, ())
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


class Surroundings(NamedTuple):
    """Where a file's relative links start."""

    folder: str  # among the sources
    root_url: str
    page_url: str | None = None  # None for a file that feeds many pages, or an unknown one
    page_source: str | None = None


class Reading(NamedTuple):
    key: Key
    base: str | None  # see SourceLink
    weak: bool


class RelativeLink:
    """What the rules need to know about a link that is not absolute."""

    def __init__(self, source: SourceFile, occurrence: Occurrence, at: Surroundings, site: SiteMap) -> None:
        self.text = occurrence.link
        self.at = at
        self.site = site
        self.placeholder = placeholder_of(self.text)
        self.kind = self.placeholder.kind if self.placeholder else None
        _, self.path, self.rest = split_link(self.text)
        self.is_value = occurrence.syntax == "value"
        self.starts_at_root = self.kind is PlaceholderKind.ROOT or occurrence.syntax == "rooted"

        syntax = site.project.generator.link_syntax
        is_plain_path = occurrence.syntax in ("markdown", "value") and source.form != "notebook"
        self.may_name_source = bool(self.placeholder) or (
            is_plain_path and syntax.plain_links_may_name_sources
        )
        self.file = named_file(self.text, at.folder, site) if self.may_name_source else None
        self.file_exists = self.file is not None and os.path.isfile(self.file)
        is_followed = bool(self.placeholder) or (
            syntax.rewrites_plain_links and not self.path.startswith("/")
        )
        self.is_rewritten = self.file_exists and is_followed


def _from_site_root(link: RelativeLink) -> Iterator[Reading]:
    """Reads `{{ base_url }}/a/` and `{{ "a/" | url }}` from the site's root."""
    yield Reading(TextKey(link.text), link.at.root_url, weak=True)  # where no template engine ran
    base = link.at.root_url + (link.placeholder.detail if link.placeholder else "")
    yield from _as_url(link.path.lstrip("/") + link.rest, base, weak=False)
    if link.path.startswith("/"):
        yield from _as_url(link.path + link.rest, base, weak=False)


def _source_file(link: RelativeLink) -> Iterator[Reading]:
    """Reads `a.md` as the URL of that file's page."""
    if link.file and link.file_exists:
        yield Reading(file_key(link.file, link.rest), None, weak=False)


def _listing(link: RelativeLink) -> Iterator[Reading]:
    if link.placeholder and link.kind is PlaceholderKind.LISTING:
        yield Reading(listing_key(link.placeholder.detail, link.path), None, weak=True)


def _home_page(link: RelativeLink) -> Iterator[Reading]:
    if link.kind is PlaceholderKind.HOME:
        yield from _as_url(urls.INDEX_PAGE + link.rest, link.at.root_url, weak=True)


def _absent_static_file(link: RelativeLink) -> Iterator[Reading]:
    """Reads a link to a missing static file as the URL that it would have been copied to."""
    if (
        not link.file
        or link.file_exists
        or link.kind not in (PlaceholderKind.STATIC_FILE, PlaceholderKind.ATTACHMENT)
    ):
        return
    yield from _as_url(
        relative(link.file, link.site.sources.content_dir) + link.rest, link.at.root_url, weak=True
    )
    if link.kind is PlaceholderKind.ATTACHMENT and link.at.page_url:
        for path in (link.path, os.path.basename(link.path)):
            yield from _as_url(path + link.rest, link.at.page_url, weak=True)


def _as_typed(link: RelativeLink) -> Iterator[Reading]:
    """Reads a link as the browser does, against the page, where the generator leaves it alone."""
    if link.at.page_url or link.text.startswith("/"):
        yield from _as_url(_as_the_page_has_it(link), link.at.page_url or link.at.root_url, link.is_rewritten)
    else:
        yield Reading(TextKey(link.text), link.at.root_url, link.is_rewritten)


def _path_from_root(link: RelativeLink) -> Iterator[Reading]:
    """Reads a path from the site's root.

    A theme puts the site's root before a setting's path, and some generators before `/a.md`.
    """
    if link.path and (link.is_value or (link.may_name_source and link.path.startswith("/"))):
        for spelling in built_spellings(link.path.lstrip("/")):
            yield from _as_url(spelling + link.rest, link.at.root_url, weak=True)


def _path_from_folder(link: RelativeLink) -> Iterator[Reading]:
    """Reads a path from the source's folder.

    `a.md` is served one level down, at `a/`, and its links are adjusted to that.
    """
    if not link.path or link.path.startswith("/") or link.placeholder or not link.at.page_url:
        return
    if link.may_name_source or not link.site.project.generator.owns_project:
        folder_url = _folder_url(link.at.page_url, link.at.page_source or "")
        for spelling in built_spellings(link.path):
            yield from _as_url(spelling + link.rest, folder_url, weak=True)


class ReadingRule(NamedTuple):
    name: str
    read: Callable[[RelativeLink], Iterator[Reading]]


ABSOLUTE = "an absolute URL"
FROM_SITE_ROOT = ReadingRule("a template's path from the site's root", _from_site_root)
# For all other links. Where several rules give one key, the earliest counts.
RULES = (
    ReadingRule("the path of a source file", _source_file),
    ReadingRule("a listing's name", _listing),
    ReadingRule("the home page", _home_page),
    ReadingRule("a static file that is not there", _absent_static_file),
    ReadingRule("a URL relative to the page", _as_typed),
    ReadingRule("a path from the site's root", _path_from_root),
    ReadingRule("a path from the source's folder", _path_from_folder),
)


def readings(
    source: SourceFile, occurrence: Occurrence, at: Surroundings, site: SiteMap
) -> Iterator[tuple[Key, SourceLink]]:
    if is_absolute(occurrence.link):
        for key, base, weak in _as_url(occurrence.link, at.root_url, weak=False):
            yield key, SourceLink(source, occurrence, at.folder, base, weak, ABSOLUTE)
        return
    link = RelativeLink(source, occurrence, at, site)
    rules = (FROM_SITE_ROOT,) if link.starts_at_root else RULES
    for rule in rules:
        for key, base, weak in rule.read(link):
            yield key, SourceLink(source, occurrence, at.folder, base, weak, rule.name)


def _as_url(link: str, base: str, weak: bool) -> Iterator[Reading]:
    url = urls.resolve(link, base)
    if url is None:
        yield Reading(TextKey(link), base, weak)
        return
    yield Reading(UrlKey(url), base, weak)
    yield Reading(DecodedUrlKey(urls.decode(url)), base, weak=True)


def _as_the_page_has_it(link: RelativeLink) -> str:
    """Returns a link of an included file as relative to the page, which some extensions make it."""
    page_folder = os.path.dirname(link.at.page_source or "")
    if not page_folder or page_folder == link.at.folder or link.text.startswith(("/", "#", "?")):
        return link.text
    path = relative(os.path.join(link.at.folder, link.path), page_folder)
    if link.path.endswith("/"):
        path += "/"
    return path + link.rest


def _folder_url(page_url: str, page_source: str) -> str:
    """Returns where the source's folder lies in the site."""
    in_own_folder = urls.address_of(urls.path(page_url)).endswith("/")
    way = "../" if in_own_folder and not is_index(page_source) else "./"
    return urls.resolve(way, page_url) or page_url

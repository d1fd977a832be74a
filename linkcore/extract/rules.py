"""What a link is in HTML: one definition, for the parser of built pages and the scanner of sources."""

import re
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from linkcore.model import Role

Attributes = Mapping[str, str | None]  # names in lower case
Span = tuple[int, int]


class Usage(StrEnum):
    """What a page does with a link, in as much detail as judging it needs."""

    LINK = "link"  # a reader follows it, and its fragment names an anchor
    SYMBOL = "symbol"  # SVG `use`: its fragment names an element, in an image too
    MEDIA = "media"
    FONT = "font"  # fetched only if some rule uses its family
    ACTIVE = "active"  # a script, sheet or frame
    RELATION = "relation"  # `link rel=canonical` and the like
    UNSEEN = "unseen"  # for other programs, so that a reader would not notice that it is broken

    @property
    def role(self) -> Role:
        return _ROLES[self]

    @property
    def needs_anchor(self) -> bool:
        """Whether the link's fragment must name an element.

        Any other fragment is for a theme's CSS or a player to read.
        """
        return self is Usage.LINK or self is Usage.SYMBOL


_ROLES: dict[Usage, Role] = {
    Usage.LINK: "link",
    Usage.SYMBOL: "media",
    Usage.MEDIA: "media",
    Usage.FONT: "media",
    Usage.ACTIVE: "active",
    Usage.RELATION: "metadata",
    Usage.UNSEEN: "metadata",
}

# An element with this attribute or class is left alone, with all that it holds.
IGNORE_MARK = "data-proofer-ignore"
IGNORE_NEXT = "linkguard-ignore"
IGNORE_FROM = "linkguard-off"
IGNORE_UNTIL = "linkguard-on"

_DIRECTIVE = re.compile(rf"-*\s*({IGNORE_NEXT}|{IGNORE_FROM}|{IGNORE_UNTIL})(?![\w-])")
_SRCSET_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|(?:[^,(]++|\([^)]*+\)?)*+)", re.ASCII)
_REFRESH = re.compile(
    r"""(?is)\s*+[\d.]++(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=)?\s*+(?:"\s*+([^"]*)|'\s*+([^']*)|(.*))"""
)
# The `url` option of Swagger UI and the first argument of Redoc, where each is a whole, plain string.
_SPEC_IN_SCRIPT = re.compile(
    r"""(?x) (?: \bSwaggerUI(?:Bundle)?\(\s*+\{ [^{}/]{0,500}? (?<![\w$]) ["']?url["']?\s*+:
    | \bRedoc\.init\( ) \s*+ ["'] ([^"'\s\\]++) ["'] \s*+ [,})]"""
)


def whole_value(value: str) -> list[Span]:
    return [(0, len(value))] if value else []


def srcset_spans(value: str) -> list[Span]:
    spans = []
    for candidate in _SRCSET_CANDIDATE.finditer(value.rstrip(", \t\n\r\f")):
        start = candidate.start(1)
        spans.append((start, start + len(candidate[1].rstrip(","))))
    return spans


def refresh_spans(value: str) -> list[Span]:
    """Returns the address in the `content` of a meta refresh, or in a Refresh header."""
    match = _REFRESH.match(value)
    if match is None or match.lastindex is None:
        return []
    start, address = match.start(match.lastindex), match[match.lastindex].rstrip()
    return [(start, start + len(address))] if address else []


def script_spans(script: str) -> list[Span]:
    """Returns where an inline script names the API descriptions that it loads. Their usage is UNSEEN."""
    if "SwaggerUI" not in script and "Redoc" not in script:  # far quicker than the pattern
        return []
    return [match.span(1) for match in _SPEC_IN_SCRIPT.finditer(script)]


class LinkAttribute(NamedTuple):
    name: str
    usage: Usage
    spans: Callable[[str], list[Span]] = whole_value  # where the URLs stand in its value


def _href(usage: Usage) -> tuple[LinkAttribute, ...]:
    return LinkAttribute("href", usage), LinkAttribute("xlink:href", usage)


_MEDIA_SRC = LinkAttribute("src", Usage.MEDIA)
_ACTIVE_SRC = LinkAttribute("src", Usage.ACTIVE)
_SRCSET = LinkAttribute("srcset", Usage.MEDIA, srcset_spans)
_IMAGE_SRCSET = LinkAttribute("imagesrcset", Usage.MEDIA, srcset_spans)
_BACKGROUND = LinkAttribute("background", Usage.MEDIA)
_SPEC_URL = LinkAttribute("spec-url", Usage.UNSEEN)
_PREVIEW = LinkAttribute("content", Usage.UNSEEN)
REFRESH = LinkAttribute("content", Usage.LINK, refresh_spans)

_BY_TAG: dict[str, tuple[LinkAttribute, ...]] = {
    "a": _href(Usage.LINK),
    "area": (LinkAttribute("href", Usage.LINK),),
    "use": _href(Usage.SYMBOL),
    "image": (*_href(Usage.MEDIA), _MEDIA_SRC),  # SVG's; outside SVG, an old name of `img`
    "img": (_MEDIA_SRC, _SRCSET),
    "source": (_MEDIA_SRC, _SRCSET),
    "video": (_MEDIA_SRC, LinkAttribute("poster", Usage.MEDIA)),
    "audio": (_MEDIA_SRC,),
    "track": (_MEDIA_SRC,),
    "input": (_MEDIA_SRC,),
    "body": (_BACKGROUND,),
    "table": (_BACKGROUND,),
    "td": (_BACKGROUND,),
    "th": (_BACKGROUND,),
    "script": (_ACTIVE_SRC,),
    "iframe": (_ACTIVE_SRC,),
    "frame": (_ACTIVE_SRC,),
    "embed": (_ACTIVE_SRC,),
    "object": (LinkAttribute("data", Usage.ACTIVE),),
    "redoc": (_SPEC_URL,),
    "rapi-doc": (_SPEC_URL,),
}
LINK_TAGS = frozenset({*_BY_TAG, "link", "meta"})

# Relations that a browser, a feed reader or a search engine follows. The rest only name things.
_ACTIVE_RELATIONS = {"stylesheet", "modulepreload"}
_MEDIA_RELATIONS = {"image_src", "apple-touch-startup-image"}
_OTHER_RELATIONS = {
    *("canonical", "alternate", "amphtml", "manifest", "search", "sitemap", "prefetch", "prerender"),
    *("next", "prev", "previous", "first", "last", "up", "index", "contents"),
    *("help", "author", "license", "copyright"),
}
_PRELOADED_MEDIA = {"image", "font", "audio", "video", "track"}
_PREVIEW_PROPERTIES = {
    *("og:url", "og:image", "og:image:url", "og:image:secure_url"),
    *("twitter:image", "twitter:image:src"),
}


def link_attributes(tag: str, attributes: Attributes) -> tuple[LinkAttribute, ...]:
    """Returns where an element may have links, beside the CSS in its `style`.

    It need not have each attribute.
    """
    if tag == "link":
        return _of_link(attributes.get("rel") or "", attributes.get("as") or "")
    if tag == "meta":
        return _of_meta(attributes.get("http-equiv"), attributes.get("property"), attributes.get("name"))
    found = _BY_TAG.get(tag, ())
    if "xlink:href" in attributes and attributes.get("href"):  # SVG's older name yields to the newer
        return found[:1]
    return found


@lru_cache(256)  # every page of a site has the same few
def _of_meta(http_equiv: str | None, *names: str | None) -> tuple[LinkAttribute, ...]:
    if _word(http_equiv) == "refresh":
        return (REFRESH,)
    return () if _PREVIEW_PROPERTIES.isdisjoint(map(_word, names)) else (_PREVIEW,)


@lru_cache(256)
def _of_link(rel: str, preloaded_as: str) -> tuple[LinkAttribute, ...]:
    usage = _usage_of_relation(_word(rel), _word(preloaded_as))
    return (LinkAttribute("href", usage), _IMAGE_SRCSET) if usage else ()


def _usage_of_relation(written: str, preloaded_as: str) -> Usage | None:
    relations = written.split()
    if not _ACTIVE_RELATIONS.isdisjoint(relations):
        return Usage.ACTIVE
    if "preload" in relations:
        return Usage.MEDIA if preloaded_as in _PRELOADED_MEDIA else Usage.ACTIVE
    if "icon" in written or not _MEDIA_RELATIONS.isdisjoint(relations):
        return Usage.MEDIA
    if not _OTHER_RELATIONS.isdisjoint(relations):
        return Usage.RELATION
    return None


def _word(value: str | None) -> str:
    return (value or "").strip().lower()


def is_marked_ignored(attributes: Attributes) -> bool:
    return IGNORE_MARK in attributes or IGNORE_MARK in (attributes.get("class") or "").split()


def directive_of(comment: str) -> str | None:
    """Returns IGNORE_NEXT, IGNORE_FROM or IGNORE_UNTIL if a comment starts with it. A reason may follow."""
    match = _DIRECTIVE.match(comment)
    return match[1] if match else None

"""How links are written in a generator's sources and settings."""

import re
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from linkcore.model import Role
from linkcore.source.occurrences import KeyPath


class PlaceholderKind(Enum):
    """What a placeholder stands for, together with the path after it."""

    PAGE = auto()  # the page that a source file becomes
    STATIC_FILE = auto()  # a file that is copied to the same path in the site
    ATTACHMENT = auto()  # a file that is copied next to the page
    LISTING = auto()
    HOME = auto()
    ROOT = auto()


class Placeholder(NamedTuple):
    """The start of a link, which the generator or its templates replace."""

    text: str
    kind: PlaceholderKind
    detail: str = ""  # the kind of listing, or the folder below the site's root

    @property
    def names_a_file(self) -> bool:
        return self.kind in (PlaceholderKind.PAGE, PlaceholderKind.STATIC_FILE, PlaceholderKind.ATTACHMENT)


class LinkLikelihood(IntEnum):
    """Whether the value of a setting or of metadata becomes a link."""

    NEVER = auto()
    UNKNOWN = auto()
    LIKELY = auto()
    CERTAIN = auto()


class SettingUse(NamedTuple):
    likelihood: LinkLikelihood
    role: Role | None = None


TEXT = SettingUse(LinkLikelihood.NEVER)
LINK = SettingUse(LinkLikelihood.CERTAIN, "link")

# By the last word of a key, in the singular.
_TEXT_WORDS = {
    *("name", "sitename", "title", "subtitle", "sitesubtitle", "description", "label", "alt", "caption"),
    *("tag", "category", "categorie", "keyword", "author", "slug", "id", "property", "domain", "host"),
    *("hostname", "ignore", "exclude"),
}
_LINK_WORDS = {
    *("url", "uri", "link", "href", "src", "source", "homepage", "website", "redirect", "canonical"),
    *("image", "img", "logo", "sitelogo", "icon", "favicon", "avatar", "cover", "thumbnail", "banner"),
}
_ROLE_WORDS: dict[str, Role] = {
    **dict.fromkeys(("script", "javascript", "js", "css", "stylesheet", "iframe", "embed"), "active"),
    "canonical": "metadata",
}


class LinkSyntax:
    """The answers for a plain folder, whose maker is unknown. A generator overrides what it knows."""

    plain_links_may_name_sources = True  # `[text](other.md)`
    rewrites_plain_links = False  # such a link is known to become the page's URL
    page_placeholder = ""  # what a link to another page's source must start with
    static_placeholder = ""  # and a link to a file that is copied
    url_key = ""  # the metadata that says how others link to a page
    output_key = ""  # and where that page is written
    data_files: tuple[str, ...] = ()  # names of hidden files among the sources that feed many pages
    docstring_mark = ""  # how a source asks for the documentation of Python code
    docstring_anchor_joint = ""  # `#a` in a docstring becomes `#`, the object's name, this and `a`
    value_holders: tuple[str, ...] = ("",)  # what a template puts before the keys of a value

    def use_of(self, keys: KeyPath) -> SettingUse:
        """Returns what the generator does with the value that has these keys."""
        names = [key for key in keys if isinstance(key, str)]
        words = _words(names[-1]) if names else []
        if not words:
            return SettingUse(LinkLikelihood.UNKNOWN)
        if words[-1] in _TEXT_WORDS or "linkguard" in map(str.lower, names):
            return TEXT
        role = next((_ROLE_WORDS[word] for word in words if word in _ROLE_WORDS), None)
        if role or words[-1] in _LINK_WORDS:
            return SettingUse(LinkLikelihood.LIKELY, role)
        return SettingUse(LinkLikelihood.UNKNOWN)

    def documented_objects(self, built_page: str) -> set[str]:
        """Returns the dotted names of the Python objects whose docstrings a built page shows."""
        return set()


def _words(key: str) -> list[str]:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", key)
    return [word if word in _ROLE_WORDS else word.removesuffix("s") for word in map(str.lower, words)]

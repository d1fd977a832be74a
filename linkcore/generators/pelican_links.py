"""How links are written for Pelican."""

import re

from linkcore.generators.link_syntax import LINK, TEXT, LinkSyntax, Placeholder, PlaceholderKind, SettingUse
from linkcore.source.occurrences import KeyPath

ROOT_VARIABLES = ("SITEURL",)
LISTINGS = ("tag", "category", "author")

_KINDS = {
    "filename": PlaceholderKind.PAGE,
    "static": PlaceholderKind.STATIC_FILE,
    "attach": PlaceholderKind.ATTACHMENT,
    "index": PlaceholderKind.HOME,
    "SITEURL": PlaceholderKind.ROOT,  # in a formatted string of the config
    **dict.fromkeys(LISTINGS, PlaceholderKind.LISTING),
}
_PLACEHOLDER = rf"(?:[{{|]|%7[BC])(?P<name>{'|'.join(_KINDS)})(?:[}}|]|%7[CD])(?:(?<=SITEURL}})/)?"
_THEME_FOLDER = r"\{\{-?\s*SITEURL\s*-?\}\}/?\{\{\s*THEME_STATIC_DIR\s*\}\}/"
_MENUS = ("MENUITEMS", "LINKS", "SOCIAL")  # of (label, URL) pairs
_NO_LINKS = r"(?i:siteurl|save_as|path|theme|extra_path_metadata|\w+_(?:save_as|paths?|excludes))"


def placeholder_of(link: str) -> Placeholder | None:
    if found := re.match(_THEME_FOLDER, link):
        return Placeholder(found[0], PlaceholderKind.ROOT, "theme/")
    found = re.match(_PLACEHOLDER, link)
    if found is None:
        return None
    name = found["name"]
    return Placeholder(found[0], _KINDS[name], name if name in LISTINGS else "")


class PelicanLinks(LinkSyntax):
    plain_links_may_name_sources = False
    page_placeholder = "{filename}"
    static_placeholder = "{static}"
    url_key = "url"
    output_key = "save_as"
    value_holders = ("", "article.", "page.", "article.metadata.", "page.metadata.")

    def use_of(self, keys: KeyPath) -> SettingUse:
        name, position = str(keys[0]), keys[-1]
        if name in _MENUS and len(keys) > 2 and isinstance(position, int):
            return LINK if position == 1 else TEXT
        if re.fullmatch(_NO_LINKS, name):
            return TEXT
        return super().use_of(keys)

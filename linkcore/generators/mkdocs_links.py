"""How links are written for MkDocs, Material and the usual plugins."""

import re

from linkcore.generators.link_syntax import LINK, TEXT, LinkLikelihood, LinkSyntax, SettingUse
from linkcore.source.occurrences import KeyPath

ROOT_VARIABLES = ("base_url", "config.site_url")

_NO_LINKS = {
    *("site_url", "edit_uri", "copyright", "INHERIT", "docs_dir", "site_dir", "watch", "hooks"),
    *("exclude_docs", "draft_docs", "not_in_nav", "extra_templates", "markdown_extensions"),
}
_ACTIVE = SettingUse(LinkLikelihood.CERTAIN, "active")
_MEDIA = SettingUse(LinkLikelihood.CERTAIN, "media")
# Edit links and the theme's requests are built from it, so it is more than a link for readers.
_REPOSITORY = SettingUse(LinkLikelihood.CERTAIN, "metadata")


class MkDocsLinks(LinkSyntax):
    rewrites_plain_links = True
    data_files = (".authors.yml", ".meta.yml", ".nav.yml", ".pages")
    docstring_mark = "::: "
    docstring_anchor_joint = "--"
    value_holders = ("", "config.", "page.meta.")

    def use_of(self, keys: KeyPath) -> SettingUse:
        match [key for key in keys if isinstance(key, str)]:
            case ["nav", *_] | ["extra", "social" | "alternate", "link"] | ["extra", "homepage"]:
                return LINK
            case ["authors", _, "url"] | ["plugins", "redirects", "redirect_maps", _]:
                return LINK
            case ["extra_css" | "extra_javascript", *_]:
                return _ACTIVE
            case ["theme", "logo" | "favicon"] | ["authors", _, "avatar"]:
                return _MEDIA
            case ["repo_url"]:
                return _REPOSITORY
            case [name, *_] if name in _NO_LINKS:
                return TEXT
        return super().use_of(keys)

    def documented_objects(self, built_page: str) -> set[str]:
        """Returns the ids on a page of mkdocstrings, which gives each object's heading the object's name."""
        if "doc-object" not in built_page:
            return set()
        return set(re.findall(r"""\sid=["']?([\w.]++)["'\s>]""", built_page))

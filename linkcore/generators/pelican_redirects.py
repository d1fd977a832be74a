"""Keeps a Pelican page's URL: a new title changes the slug, unless the source states one."""

import re
import unicodedata

from linkcore.generators.redirects import Keeper, PageMove, Remedy
from linkcore.source import format_of
from linkcore.source.documents import metadata_span
from linkcore.source.edits import Edit

_PLAIN_SLUG = re.compile(r"\w[\w-]*")
_LAST_NAME = re.compile(r"([^/.]+)(?:/index)?\.html$")


class PelicanKeeper(Keeper):
    renders_raw_html = True

    def keep_page(self, move: PageMove) -> Remedy | None:
        source = move.new_source
        if source is None or move.anchor:
            return None
        text = self.read(source)
        if format_of(str(source)) == "rst":
            head, title_field, key = text, r"(?m)^(\w.*)\n[=#*~^-]+$", ":slug:"
            last_field = re.search(r"(?m)^:\w+:.*(?:\n[ \t]+\S.*)*", text)
        else:
            head, title_field, key = text[: metadata_span(text)[1]], r"(?im)^title:(.*)", "Slug:"
            last_field = re.search(r"(?im)^title:.*(?:\n(?: {4}|\t).*)*", head)
        title = re.search(title_field, head)
        if last_field is None or re.search(r"(?im)^:?(?:slug|save_as|url):", head):
            return None
        slug = _old_slug(move, [_slugify(title[1] if title else ""), _slugify(source.stem)])
        if slug is None:
            return None
        field = f"{key.lower() if last_field[0].startswith('title') else key} {slug}"
        edit = Edit(last_field.end(), last_field.end(), f"\n{field}")
        return Remedy(f"add `{field}` to the page's metadata", field, {source: [edit]}, restores=True)


def _old_slug(move: PageMove, likely_slugs: list[str]) -> str | None:
    """None unless the two paths differ in their slugs alone."""
    # Pelican transliterates other scripts, so the last resort is the path's last name.
    last_name = _LAST_NAME.search(move.new_page)
    for slug in filter(None, [*likely_slugs, last_name[1] if last_name else ""]):
        before, found, after = move.new_page.rpartition(slug)
        if found and move.old_page.startswith(before) and move.old_page.endswith(after):
            old = move.old_page.removeprefix(before).removesuffix(after)
            return old if _PLAIN_SLUG.fullmatch(old) else None
    return None


def _slugify(title: str) -> str:
    """As Pelican's default substitutions do."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip()).lower()

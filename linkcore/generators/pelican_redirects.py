"""Keeps a Pelican page's URL: a new title changes the slug, unless the source states one."""

import re

from linkcore.generators.redirects import PageMove, RedirectEdit, RedirectWriter
from linkcore.source import PROSE
from linkcore.source.edits import Edit
from linkcore.source.names import hyphenated

_PLAIN_SLUG = re.compile(r"\w[\w-]*")
_LAST_NAME = re.compile(r"([^/.]+)(?:/index)?\.html$")


class PelicanRedirectWriter(RedirectWriter):
    renders_raw_html = True

    def keep_page(self, move: PageMove) -> RedirectEdit | None:
        """Returns the edit that states the old slug, or None unless that restores the URL."""
        file = move.new_source
        source = self.read(file) if file and not move.anchor else None
        if file is None or source is None or source.form not in PROSE:
            return None
        if any(line.name in ("slug", "save_as", "url") for line in source.metadata.line_values):  # even empty
            return None
        # The new line follows the title in Markdown, and the last field in rST, whose title is a heading.
        fields = [field for field in source.metadata.fields if source.form == "rst" or field.name == "title"]
        slug = _old_slug(move, [hyphenated(source.title), hyphenated(file.stem)]) if fields else None
        if slug is None:
            return None
        key = ":slug:" if source.form == "rst" else "slug:" if fields[0].keys == ("title",) else "Slug:"
        line, end = f"{key} {slug}", source.end_of_line(fields[-1].end - 1)
        edits = {file: [Edit(end, end, f"\n{line}")]}
        return RedirectEdit(f"add `{line}` to the page's metadata", line, edits, restores=True)


def _old_slug(move: PageMove, likely_slugs: list[str]) -> str | None:
    """Returns the slug that the page had, or None unless the two paths differ in their slugs alone."""
    # Pelican transliterates other scripts, so the last resort is the path's last name.
    last_name = _LAST_NAME.search(move.new_page)
    for slug in filter(None, [*likely_slugs, last_name[1] if last_name else ""]):
        before, found, after = move.new_page.rpartition(slug)
        if found and move.old_page.startswith(before) and move.old_page.endswith(after):
            old = move.old_page.removeprefix(before).removesuffix(after)
            return old if _PLAIN_SLUG.fullmatch(old) else None
    return None

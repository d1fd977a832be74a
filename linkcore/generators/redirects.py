"""How a project keeps a URL that it has published. A generator's subclass states what differs."""

import html
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from linkcore.source.edits import Edit
from linkcore.source.files import SourceFile
from linkcore.source.headings import Heading

Read = Callable[[Path], SourceFile | None]  # None for a file that cannot be read


class PageMove(NamedTuple):
    old_page: str  # paths from the site's root
    new_page: str
    new_source: Path | None
    anchor: str = ""  # on the new page, where an old redirect named one


class RedirectEdit(NamedTuple):
    """What keeps a URL. With no edits, the advice is for the author to follow."""

    advice: str
    paste: str  # the text in it that is to be added
    edits: dict[Path, list[Edit]] = {}  # noqa: RUF012
    restores: bool = False  # the page gets its old URL back, so links to that need no change


class RedirectWriter:
    """Makes the edits that keep a URL.

    These answers are for an unknown generator, which may drop the raw HTML in Markdown.
    """

    renders_raw_html = False

    def __init__(self, read: Read) -> None:
        self.read = read

    def keep_page(self, move: PageMove) -> RedirectEdit | None:
        """Returns how the generator keeps a moved page's URL, or None to leave that to the host's rules."""
        return None

    def retarget(self, old_source: Path, new_source: Path) -> dict[Path, list[Edit]]:
        """Returns the edits by which the generator's own redirects follow a source that has moved."""
        return {}

    def keep_anchor(self, anchor: str, file: Path, form: str, heading: Heading) -> RedirectEdit:
        """Returns an edit that adds an rST label or a mark in Markdown, or else only advice."""
        if form == "rst" and re.fullmatch(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*", anchor):  # docutils keeps these
            label = f".. _{anchor}:"
            edit = Edit(heading.start, heading.start, f"{label}\n\n")
            return RedirectEdit(f"add `{label}` above the heading", label, {file: [edit]})
        # Inside the heading, it adds no paragraph, and a first heading still gives the page its title.
        mark = anchor_mark(anchor)
        advice = f"add `{mark}` at the start of the heading"
        if form != "markdown" or not self.renders_raw_html:
            return RedirectEdit(advice, mark)
        return RedirectEdit(advice, mark, {file: [Edit(heading.title_start, heading.title_start, mark)]})


def anchor_mark(anchor: str) -> str:
    """Returns an empty element with this id.

    The anchor comes from a published page, so it must not be able to become markup or a template.
    """
    inert = re.sub(r"[{}\[\]`*\\$\x00-\x1f]", lambda char: f"&#{ord(char[0])};", html.escape(anchor))
    return f'<span id="{inert}"></span>'

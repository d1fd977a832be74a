"""Whether a fragment finds its place on a page."""

import re
from collections.abc import Container

from linkcore import urls

MAX_REFRESHES = 10  # redirect pages behind which an anchor is sought

# Hash routes and parameters are for the page's scripts, and name no element.
_FOR_SCRIPTS = re.compile(r"[/!?]|[^=]*=")
_REMOTE_SCRIPTS = re.compile(
    r"""(?x) (?: L\d+ (?:C\d+)? (?:-L?\d+ (?:C\d+)?)? | lines-\d[\d:,-]* | [ln]\d+ )$  # lines of code
    | (?: issue | issuecomment | comment | commitcomment | discussioncomment | pullrequestreview
        | gistcomment | event | answer | post | note | discussion ) [-_] r?\d+ $  # comments, loaded lazily
    | diff-[0-9a-f]{6} | r\d{6,}$ | file-[\w-]+-L\d | readme$
    | (?: tag | operation | section | paths ) /  # API references that render themselves
    """
)


def anchor_of(fragment: str) -> str:
    """The part of a fragment that must name an element; empty if none must."""
    anchor = fragment.partition(":~:")[0]
    return "" if anchor.lower() == "top" or _FOR_SCRIPTS.match(urls.decode(anchor)) else anchor


def remote_anchor_of(fragment: str) -> str:
    return "" if _REMOTE_SCRIPTS.match(fragment) else anchor_of(fragment)


def has_anchor(anchors: Container[str], anchor: str) -> bool:
    """As the HTML standard has it: first as written, then percent-decoded."""
    return anchor in anchors or urls.decode(anchor) in anchors


def has_remote_anchor(anchors: Container[str], anchor: str) -> bool:
    """Code hosts prefix the ids in users' Markdown, and scroll to them by script."""
    prefixed = f"user-content-{anchor}"
    return any(has_anchor(anchors, form) for form in (anchor, prefixed, prefixed.lower()))

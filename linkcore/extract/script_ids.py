"""The ids that a page's inline scripts may give to its elements, as far as their text shows."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

# `start` is the plain text that an id begins with, and `whole` marks one to which nothing is added.
_ASSIGNMENT = re.compile(
    r"""(?x) (?: \.id \s* =(?!=) | \.(?:setAttribute|attr|prop) \( \s* ["']id["'] \s* , ) \s*
    (?: ["'`] (?P<start>[^"'`$]*) (?P<whole>["'`](?!\s*\+))? )?"""
)
_IN_MARKUP = re.compile(
    r"""(?x) <\w[^<>]{0,200}? \s id= \\?["']? (?P<start>[\w.:-]*+) (?P<whole>(?! ["']\s*\+ | \$\{ ))?"""
)
_LAST_NAME = re.compile(r"[\w$]*$")
_LONGEST_NAME = 50
_ANCHOR_JS = "anchors.add("  # which gives each heading an id


def script_id_patterns(tree: LexborHTMLParser) -> list[str]:
    """Returns a regular expression for each id, or family of ids, that an inline script assigns."""
    scripts = tree.css("script:not([src]):not([type*=json])")
    return [pattern for script in scripts for pattern in _patterns_in(script.text())]


def _patterns_in(script: str) -> Iterator[str]:
    if _ANCHOR_JS in script:
        yield ".*"
    for found in (*_ASSIGNMENT.finditer(script), *_IN_MARKUP.finditer(script)):
        if not _is_for_a_loaded_script(script, found.start()):
            yield re.escape(found["start"] or "") + ("" if found["whole"] is not None else ".*")


def _is_for_a_loaded_script(script: str, offset: int) -> bool:
    """Whether the id at this offset is that of an element with a `src`, as share buttons' loaders make."""
    element = _LAST_NAME.findall(script[max(offset - _LONGEST_NAME, 0) : offset])[0]
    return bool(element and re.search(rf"(?<![\w$]){re.escape(element)}\.src\s*=(?!=)", script))

"""The ids that a page's inline scripts may give to its elements, as far as their text shows."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

# `start` is the plain text that an id begins with, and `whole` marks one to which nothing is added.
_ASSIGNMENT = re.compile(
    r"""(?x) (?: (?: (?<!dataset)\.id | \[["']id["']\] ) \s* (?:\|\||\?\?)? =(?!=)
      | \.(?:setAttribute|attr|prop) \( \s* ["'`]id["'`] \s* ,
      | (?:\.attr\( | Object\.assign\([^(){}]{1,50}) \s* \{ [^{}]{0,200}? \bid["']? \s* : ) \s*
    (?: ["'`] (?P<start>[^"'`$]*) (?P<whole>["'`](?!\s*\+))? )?"""
)
_IN_MARKUP = re.compile(
    r"""(?x) <\w[^<>]{0,200}? \s id= \\?["']? (?P<start>[\w.:-]*+) (?P<whole>(?! ["']\s*\+ | \$\{ ))?"""
)
_LAST_NAME = re.compile(r"[\w$]*$")
_LONGEST_NAME = 50
# AnchorJS gives each heading an id, and an `a` that a script makes may get a name.
_ANY_ANCHOR = re.compile(r"""\banchors\.add\(|createElement\(["']a["']\)[^{}]{0,200}?\.name\s*=(?!=)""")
_FINDS_ELEMENTS = re.compile(r"\b(?:document|querySelector|getElement|jQuery|innerHTML|insertAdjacent)|\$\(")
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*//.*")


def script_id_patterns(tree: LexborHTMLParser) -> list[str]:
    """Returns a regular expression for each id, or family of ids, that an inline script assigns."""
    scripts = tree.css("script:not([src]):not([type*=json])")
    return [pattern for script in scripts for pattern in _patterns_in(script.text())]


def _patterns_in(script: str) -> Iterator[str]:
    script = _COMMENT_LINE.sub("", script)
    if _ANY_ANCHOR.search(script):
        yield ".*"
    if not _FINDS_ELEMENTS.search(script):  # then its ids are those of its own data
        return
    for found in (*_ASSIGNMENT.finditer(script), *_IN_MARKUP.finditer(script)):
        if not _is_for_a_loaded_script(script, found.start()):
            yield re.escape(found["start"] or "") + ("" if found["whole"] is not None else ".*")


def _is_for_a_loaded_script(script: str, offset: int) -> bool:
    """Whether the id at this offset is that of an element with a `src`, as share buttons' loaders make."""
    element = _LAST_NAME.findall(script[max(offset - _LONGEST_NAME, 0) : offset])[0]
    return bool(element and re.search(rf"(?<![\w$]){re.escape(element)}\.src\s*=(?!=)", script))

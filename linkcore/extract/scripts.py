"""What a page's markup says of its scripts: the anchors that they make, and the links that they show."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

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


class Widget(NamedTuple):
    name: str
    word: bytes  # in lower case; a page that lacks it need not be parsed
    anchors: str  # a pattern for those that it answers to; a group `needs` is an id that must be there
    selector: str  # for its elements
    in_script: tuple[str, ...] = ()  # or what an inline script says to start it

    def answers_to(self, anchor: str, ids: Container[str]) -> bool:
        match = re.fullmatch(self.anchors, anchor, re.DOTALL)
        return match is not None and ("needs" not in match.re.groupindex or match["needs"] in ids)

    def is_on(self, tree: LexborHTMLParser) -> bool:
        return tree.css_first(self.selector) is not None or any(map(tree.scripts_contain, self.in_script))


_API_PARTS = r"(?:tag|operation|section|paths|schema|webhooks?|models?|description)(?:/.*)?"
_RAPIDOC_PARTS = r"(?:get|put|post|patch|delete|head|options|tag|cmp)-.+|overview|servers|auth"

WIDGETS = (
    Widget(
        "a range of lines", b"__codelineno-", r"(?P<needs>__codelineno-.+-\d+):\d+", "[id^=__codelineno-]"
    ),
    Widget("Material's code blocks", b"__config", r"__code_[\w-]+", "pre"),
    Widget("Material's annotations", b"__config", r"[\w-]+_annotation_\d+", ".annotate"),
    Widget("Redoc", b"redoc", _API_PARTS, "redoc, script[src*=redoc i]", ("Redoc.init",)),
    Widget("Scalar", b"api-reference", _API_PARTS, "script#api-reference, script[src*='@scalar/']"),
    Widget("RapiDoc", b"<rapi-doc", _RAPIDOC_PARTS, "rapi-doc"),
    Widget(
        "Swagger UI",
        b"swagger",
        r"(?:operations|model)-.+",
        "[id^=swagger-ui], script[src*=swagger-ui i]",
        ("SwaggerUIBundle(", "SwaggerUI("),
    ),
    Widget("an encrypted page", b"-encrypted-content", r".+", "[id$=-encrypted-content]"),
    Widget("StatiCrypt", b"staticrypt-", r".+", "#staticrypt-form, .staticrypt-html"),
    Widget(
        "Disqus",
        b"disqus",
        r"disqus_thread|comment-\d+",
        "#disqus_thread, script[src*='disqus.com']",
        (".disqus.com/",),
    ),
    Widget("Isso", b"isso-thread", r"isso-\d+", "#isso-thread"),
    Widget("MathJax", b"mathjax", r"mjx-eqn[-:].+", "script[src*=mathjax i]", ("MathJax",)),
    Widget("Prism's line numbers", b"prism", r"(?P<needs>.+)\.\d[\d,-]*", "script[src*=prism i]"),
)


def version_banner_links(tree: LexborHTMLParser) -> set[str | None]:
    """Returns the links of the banner that a script shows on an outdated version of a site."""
    return {node.attributes.get("href") for node in tree.css("[data-md-component=outdated] a")}


def refresh_delay_s(tree: LexborHTMLParser) -> int:
    meta = tree.css_first("meta[http-equiv=refresh i]")
    delay = re.match(r"\s*(\d{1,9})", meta.attributes.get("content") or "") if meta else None
    return int(delay[1]) if delay else 0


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

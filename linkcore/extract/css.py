"""The URLs that a browser may fetch for a piece of CSS, and which rules need them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

lazy import tinycss2
lazy from tinycss2.bytes import decode_stylesheet_bytes

from linkcore.extract import Document
from linkcore.extract.rules import Usage

# Most sheets hold only data: URLs, and tokenising them would cost more than all the pages.
_MAY_FETCH = re.compile(r"""url\(\s*+["']?+(?!data:|#)|@import|image-set\(""")
# Fallback fonts and behaviours for browsers that no longer exist; themes often leave them out.
_OBSOLETE = re.compile(r"(?i)\.(?:eot|htc)(?:[?#]|$)")
_OBSOLETE_FONT = re.compile(r"(?i)\.(?:eot|svgz?)(?:[?#]|$)")
# Runs of rules that can hold no URL, comment or odd string: nearly all of a sheet.
_PLAIN = r"""(?:[^{}()"'/\\@]++|"[\w\\ -]*+(?<!\\)"|(?<![Ll])(?<!-set)\([^{}()"'/\\]*+\))*+"""
_PLAIN_RULES = re.compile(rf"\}}(?:{_PLAIN}\{{{_PLAIN}\}})++")
_TAKES_STRINGS = ("import", "url", "image-set", "-webkit-image-set")
_USAGE_IN_RULE = {"import": Usage.ACTIVE, "font-face": Usage.FONT}

_COMMENT = re.compile(r"/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?")
_FONT_FACE = re.compile(r"(?i)@font-face\s*+\{[^{}]*+\}?")
_FAMILY = re.compile(r"(?i)font-family\s*+:([^;{}]*+)")
# A family may reach a rule through a custom property, SVG's attribute or <font face>.
_DECLARATION = re.compile(r"(?:font(?:-family)?|--[\w-]{1,100}+|face)\s*+[:=]([^;{}<>]*+)")
_CLASS_ATTRIBUTE = re.compile(r"""class=["']?([^"'<>]*+)""")
_LONGEST_RULE = 5000


class CssLink(NamedTuple):
    url: str
    usage: Usage


class _TokenRun(NamedTuple):
    tokens: list[Any]
    at_rule: str = ""  # whose braces hold it
    function: str = ""  # whose arguments it is


@lru_cache(8)  # a theme may put the same rules into every page
def css_links(css: str) -> tuple[CssLink, ...]:
    if not _MAY_FETCH.search(css.lower()):
        return ()
    css = _PLAIN_RULES.sub("}", css)  # tinycss2 is pure Python, and reads about 1 MB a second
    css = re.sub(r"(?<!\d)\d{1000,}", "0", css)  # it would raise on a number that is too long for int()
    return tuple(_links(tinycss2.parse_component_value_list(css, skip_comments=True)))


def sheet_text(sheet: bytes) -> str:
    text: str = decode_stylesheet_bytes(sheet)[0]
    return text


def extract_sheet(sheet: bytes) -> Document:
    links: dict[Usage, dict[str, None]] = {}
    for url, usage in css_links(sheet_text(sheet)):
        links.setdefault(usage, {})[url] = None
    return Document(links)


def _links(tokens: list[Any]) -> Iterator[CssLink]:
    blocks = [_TokenRun(tokens)]  # no recursion, so any depth
    for block in blocks:
        at_rule = ""
        for token in block.tokens:
            if token.type == "at-keyword":
                at_rule = token.lower_value
            elif token.type == "{} block":
                blocks.append(_TokenRun(token.content, at_rule))
                at_rule = ""
            elif token.type == "literal" and token.value == ";":
                at_rule = ""
            elif at_rule not in ("", "import"):
                continue  # the URL of @namespace or @supports is only a name
            elif token.type in ("() block", "[] block"):
                blocks.append(_TokenRun(token.content, block.at_rule))
            elif token.type == "function":
                blocks.append(_TokenRun(token.arguments, at_rule or block.at_rule, token.lower_name))
            elif _is_url(token, at_rule or block.function) and (
                link := _link(token.value, at_rule or block.at_rule)
            ):
                yield link


def _is_url(token: Any, within: str) -> bool:
    return bool(token.type == "url" or (token.type == "string" and within in _TAKES_STRINGS))


def _link(url: str, at_rule: str) -> CssLink | None:
    obsolete = _OBSOLETE_FONT if at_rule == "font-face" else _OBSOLETE
    if url.strip()[:1] in ("", "#") or obsolete.search(url):
        return None
    return CssLink(url, _USAGE_IN_RULE.get(at_rule, Usage.MEDIA))


class FontRule(NamedTuple):
    """A declaration that may name a family. All is in lower case."""

    selectors: str  # empty where they are not known
    value: str

    def names(self, family: str) -> bool:
        if family not in self.value:
            return False
        return bool(re.search(rf"""(?<![\w-]){re.escape(family)}\s*+(?:["',!)]|$)""", self.value))


def may_match(selectors: str, classes: set[str]) -> bool:
    """Whether a rule's selectors may match on pages that have no classes but these."""
    if "(" in selectors or "\\" in selectors:
        return True
    for selector in selectors.split(","):
        needed = re.findall(r"\.([\w-]+)", re.sub(r"\[[^\]]*", "", selector))
        parts = re.findall(r"""\[class[*^]=["']?\s*([\w-]+)""", selector)
        if classes.issuperset(needed) and all(part in " ".join(classes) for part in parts):
            return True
    return False


def selectors_using(sheet: str, url: str) -> list[str]:
    """Returns the selectors of each rule that has the URL, in lower case."""
    return [_selectors_before(sheet, found.start()).lower() for found in re.finditer(re.escape(url), sheet)]


def families_by_url(text: str) -> dict[str, set[str]]:
    """Returns the families, in lower case, that each font file is a source of."""
    families: dict[str, set[str]] = {}
    for rule in _FONT_FACE.findall(text):
        family = _FAMILY.search(_COMMENT.sub("", rule))
        if family is None:
            continue
        for link in css_links(rule):
            families.setdefault(link.url, set()).add(family[1].strip(" \t\r\n\"'").lower())
    return families


def font_rules(text: str, *, is_sheet: bool) -> set[FontRule]:
    text = _COMMENT.sub("", text) if is_sheet else text.replace("&quot;", '"').replace("&#39;", "'")
    text = _FONT_FACE.sub("", text).lower()
    rules = set()
    for declaration in _DECLARATION.finditer(text):
        selectors = _selectors_before(text, declaration.start()) if is_sheet else ""
        rules.add(FontRule(selectors, declaration[1]))
    return rules


def _selectors_before(sheet: str, position: int) -> str:
    before = sheet[max(0, position - _LONGEST_RULE) : position].rpartition("{")[0]
    return before[max(map(before.rfind, "{};")) + 1 :]


def class_names(page: str) -> set[str]:
    """Returns the classes that a page uses, in lower case."""
    return set(" ".join(_CLASS_ATTRIBUTE.findall(page)).lower().split())

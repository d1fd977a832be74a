"""Which rules of a site's CSS need a font or an image, and whether any page could meet them."""

import re
from typing import NamedTuple

from linkcore.extract.css import css_links

_COMMENT = re.compile(r"/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?")
_FONT_FACE = re.compile(r"(?i)@font-face\s*+\{[^{}]*+\}?")
_FAMILY = re.compile(r"(?i)font-family\s*+:([^;{}]*+)")
# A family may reach a rule through a custom property, SVG's attribute or <font face>.
_DECLARATION = re.compile(r"(?:font(?:-family)?|--[\w-]{1,100}+|face)\s*+[:=]([^;{}<>]*+)")
_CLASS_ATTRIBUTE = re.compile(r"""class=["']?([^"'<>]*+)""")
_LONGEST_RULE = 5000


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

"""The URLs that a browser may fetch for a piece of CSS."""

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

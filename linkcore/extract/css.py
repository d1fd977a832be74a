"""The URLs that a browser may fetch for a piece of CSS."""

import re
from collections.abc import Iterator
from typing import Any

# Most sheets hold only data: URLs, and tokenising them would cost more than all the pages.
_MAY_FETCH = re.compile(r"""url\(\s*+["']?+(?!data:|#)|@import|image-set\(""")
# Fallback fonts and behaviours for browsers that no longer exist; themes often leave them out.
_OBSOLETE = re.compile(r"(?i)\.(?:eot|htc)(?:[?#]|$)")
_OBSOLETE_FONT = re.compile(r"(?i)\.(?:eot|svgz?)(?:[?#]|$)")
# Runs of rules that can hold no URL, comment or odd string: nearly all of a sheet.
_PLAIN = r"""(?:[^{}()"'/\\@]++|"[\w\\ -]*+(?<!\\)"|(?<![Ll])(?<!-set)\([^{}()"'/\\]*+\))*+"""
_PLAIN_RULES = re.compile(rf"\}}(?:{_PLAIN}\{{{_PLAIN}\}})++")
_TAKES_STRINGS = ("import", "url", "image-set", "-webkit-image-set")


def css_urls(css: str) -> list[str]:
    if not _MAY_FETCH.search(css.lower()):
        return []
    import tinycss2

    css = _PLAIN_RULES.sub("}", css)  # tinycss2 is pure Python, and reads about 1 MB a second
    css = re.sub(r"(?<!\d)\d{1000,}", "0", css)  # it would raise on a number that is too long for int()
    return list(_urls(tinycss2.parse_component_value_list(css, skip_comments=True)))


def sheet_urls(sheet: bytes) -> list[str]:
    from tinycss2.bytes import decode_stylesheet_bytes

    return css_urls(decode_stylesheet_bytes(sheet)[0])


def _urls(tokens: list[Any]) -> Iterator[str]:
    blocks = [(tokens, "", "")]  # tokens, their at-rule and their function; no recursion, so any depth
    for block, within, function in blocks:
        at_rule = ""
        for token in block:
            if token.type == "at-keyword":
                at_rule = token.lower_value
            elif token.type == "{} block":
                blocks.append((token.content, at_rule, ""))
                at_rule = ""
            elif token.type == "literal" and token.value == ";":
                at_rule = ""
            elif at_rule not in ("", "import"):
                continue  # the URL of @namespace or @supports is only a name
            elif token.type in ("() block", "[] block"):
                blocks.append((token.content, within, ""))
            elif token.type == "function":
                blocks.append((token.arguments, within, token.lower_name))
            elif token.type == "url" or (token.type == "string" and (at_rule or function) in _TAKES_STRINGS):
                obsolete = _OBSOLETE_FONT if within == "font-face" else _OBSOLETE
                if token.value.strip()[:1] not in ("", "#") and not obsolete.search(token.value):
                    yield token.value

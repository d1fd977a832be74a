"""Keeps text from pages and servers from being read as commands by a terminal or a CI runner."""

import re
lazy import json

MASK = "***"  # stands in place of a secret

# GitHub, Azure and TeamCity obey `##[`, `##vso[` and `##teamcity[` anywhere in a line.
_LOG_COMMAND = re.compile(r"#(?=#[a-z]*\[)")
_LEADING_COMMAND = re.compile(r"\A(\s*):(?=:)")
_ORDINARY = "\u200c\u200d\u3000"  # the joiners of Persian and Indic spelling, and the CJK space


def printable(text: str) -> str:
    """Returns one line in which controls, bidi marks and lone surrogates are shown as Python escapes them."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() or c in _ORDINARY else ascii(c)[1:-1] for c in text)
    if "::" in text:
        text = _LEADING_COMMAND.sub(r"\1\\x3a", text)
    return without_log_commands(text, r"\x23")


def without_log_commands(text: str, escaped_hash: str) -> str:
    """Returns the text with CI runners' `##[` commands defused.

    `escaped_hash` is how the text's own format can write `#`.
    """
    return _LOG_COMMAND.sub(lambda _: escaped_hash, text) if "##" in text else text


def to_json(value: object, indent: int | None = None) -> str:
    """Returns JSON in ASCII, which is safe on any terminal and keeps file names that are not UTF-8."""
    return without_log_commands(json.dumps(value, indent=indent), r"\u0023")

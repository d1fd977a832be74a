"""Finds the credentials in a URL, by their names and by their shapes."""

import re
from urllib.parse import quote, unquote

from linkcore.escaping import MASK

_USER_INFO = re.compile(r"(?<=//)[^/?#\s]+@")
_PARAMETER = re.compile(r"(?<=[?&#;])([\w.\[\]-]++)=([^&#\s]+)")
_SECRET_NAME = re.compile(
    r"(?i)[\w.-]*(?:token|secret|passw(?:or)?d|signature|credential|(?:api|access|private)[_-]?key"
    r"|sess(?:ion)?[_-]?id)|sig|jwt|auth|pass|pwd|hmac"
)
# Their values look random, but only name something public: a commit, a playlist, a campaign.
_PUBLIC_NAME = re.compile(
    r"(?i)id\d?|v|h|hp?b?|list|q|query|search|title|page|path|file|f|ref|rev|sha|commit|version|view|doi|utm_\w+"
)
_ISSUED_KEY = re.compile(
    r"""(?x) (?<![A-Za-z0-9])
    (?: gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{20,} | xox[abprs]-[\w-]{20,}
      | [sr]k_(?:live|test)_[A-Za-z0-9]{16,} | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35}
      | (?:npm|hf)_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{40,} | bot\d{6,12}:[\w-]{30,}
      | eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]* )"""
)
_WEBHOOK = re.compile(r"(hooks\.slack\.com/services/\w+/\w+/|discord(?:app)?\.com/api/webhooks/\d+/)[\w-]+")
_KEY_CHARACTERS = re.compile(r"[A-Za-z0-9+/=_.~-]{16,}")
_CHANGE_OF_CLASS = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_FILE_OR_WORDS = re.compile(r"\.[a-z]{2,4}$|^[a-z]*+(?:[A-Z][a-z]++)++$")
_ESCAPED_PART = re.compile(r"[^/?&#=\s]+")
_ESCAPED_DELIMITER = re.compile(r"(?i)%(?:25)*(?:3D|40|2F)")
_DEEPEST_NESTING = 4


def masked(text: str, depth: int = 0) -> str:
    """Returns the text, with the credentials of any URLs in it masked."""
    if "@" in text:
        text = _USER_INFO.sub(MASK + "@", text)
    if "%" in text and depth < _DEEPEST_NESTING:
        text = _ESCAPED_PART.sub(lambda part: _masked_escaped(part[0], depth), text)
    if "=" in text:
        text = _PARAMETER.sub(lambda parameter: _masked_parameter(parameter[1], parameter[2], depth), text)
    if "hooks" in text:
        text = _WEBHOOK.sub(rf"\1{MASK}", text)
    return _ISSUED_KEY.sub(MASK, text)


def _masked_escaped(part: str, depth: int) -> str:
    """Masks a URL inside another one, such as the place to return to after a login."""
    if not _ESCAPED_DELIMITER.search(part):
        return part
    inner = unquote(part)
    safe = masked(inner, depth + 1)
    return part if safe == inner else quote(safe, safe="*")


def _masked_parameter(name: str, value: str, depth: int) -> str:
    if _is_secret(name, unquote(value)):
        return f"{name}={MASK}"
    if "=" in value and depth < _DEEPEST_NESTING:  # a nested URL that nobody escaped
        value = masked(value, depth + 1)
    return f"{name}={value}"


def _is_secret(name: str, value: str) -> bool:
    if _SECRET_NAME.fullmatch(name):
        return True
    if name.lower().endswith("key") and re.match(r"[\w-]{16}", value):
        return True
    return not _PUBLIC_NAME.fullmatch(name) and _looks_random(value)


def _looks_random(value: str) -> bool:
    """Whether a value looks like a key.

    Words, dates and versions seldom change between small letters, capitals and digits. Keys do.
    """
    if "://" in value:  # a nested URL, whose own parameters are judged
        return False
    for key in _KEY_CHARACTERS.findall(value):
        changes = len(_CHANGE_OF_CLASS.findall(key))
        if changes >= max(5, len(key) // 5) and not _FILE_OR_WORDS.search(key):
            return True
    return False

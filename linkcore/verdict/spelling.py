"""What can be told from the way a link is written."""

import re

from linkcore import urls
from linkcore.generators.registry import leftover_placeholder
from linkcore.model import Code, Fix, Verdict


class SpellingCode(Code):
    NOT_A_URL = "not-a-url"
    MISTYPED_SCHEME = "mistyped-scheme"
    DOUBLED_SCHEME = "doubled-scheme"
    FORGOTTEN_SCHEME = "forgotten-scheme"
    FORGOTTEN_MAILTO = "forgotten-mailto"
    MALFORMED_MAILTO = "malformed-mailto"
    LOCAL_PATH = "local-path"
    PLACEHOLDER = "placeholder"
    ENCODED_PLACEHOLDER = "encoded-placeholder"


_TEMPLATE_PLACEHOLDER = re.compile(r"\{\{|\{%|\$\{")
_FALSE_SCHEMES = {  # what a browser takes for a scheme, and what it is
    r"(?:h?t{1,3}ps?|hhttps?|httpss|htt[sp]{0,2}|hptts?|htpts?)://": Verdict(
        "invalid", "mistyped scheme", code=SpellingCode.MISTYPED_SCHEME
    ),
    r"[a-z]:[\\/]|file:///(?:home/|Users/|[A-Za-z]:)": Verdict(
        "invalid", "a path on the author's own disk", code=SpellingCode.LOCAL_PATH
    ),
    r"(?:localhost|[\w-]+(?:\.[\w-]+)+):\d+(?:/|$)": Verdict(
        "invalid", "the host is read as a scheme: https:// is missing", code=SpellingCode.FORGOTTEN_SCHEME
    ),
}
_DOUBLED_SCHEME = re.compile(r"https?://https?:?/")
# Endings that are mostly kinds of file (.md, .py, .sh, .rs, .pl, .zip) are left out.
_BARE_HOST = (
    r"(?i)(?:www\.(?:[\w-]+\.)+(?!html?\b|md\b)[a-z]{2,}|(?:[\w-]+\.)+(?:com|org|net|edu|gov|io|dev|app|info"
    r"|co|me|eu|uk|de|fr|nl|ch|it|es|se|ru|jp|cn|br|ca|au|us|be|ly|tv|gg|xyz))(?:[/?#]|$)"
)
_BARE_ADDRESS = r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.(?!png|jpe?g|gif|svg|webp|avif)[A-Za-z]{2,}"
_MAILBOX = r"""(?:"[^"]+"|(?!/)[^\s@<>()\[\]:;,"\\]+)@(?:[\w-]+(?:\.[\w-]+)+|localhost|\[[\w.:]+\])"""
_RECIPIENT = rf"\s*(?:{_MAILBOX}|[^<>@]*<{_MAILBOX}>)\s*"


def judge_spelling(link: str, target: str | None) -> Verdict | None:
    """Returns the verdict on a link that cannot work, whatever the site or the web holds."""
    if target and not urls.is_web(target):
        return _judge_other_scheme(target)
    if verdict := _judge_placeholder(urls.without_query(link)):
        return verdict
    if target is None:
        return Verdict("invalid", "not a valid URL", code=SpellingCode.NOT_A_URL)
    if _DOUBLED_SCHEME.match(target):
        return Verdict("invalid", "the scheme is written twice", code=SpellingCode.DOUBLED_SCHEME)
    return None


def _judge_other_scheme(target: str) -> Verdict | None:
    if target.startswith("mailto:"):
        return _judge_mailto(target)
    for form, verdict in _FALSE_SCHEMES.items():
        if re.match(form, target):
            return verdict
    return None


def _judge_placeholder(path: str) -> Verdict | None:
    decoded = urls.decode(path)
    if placeholder := leftover_placeholder(decoded):
        text, generator = placeholder.text, placeholder.generator.title
        if text not in path:
            reason = f"leftover {text}: it was percent-encoded before {generator} could replace it"
            return Verdict("invalid", reason, code=SpellingCode.ENCODED_PLACEHOLDER)
        reason = f"leftover {text}: {generator} did not find what it names"
        return Verdict("invalid", reason, code=SpellingCode.PLACEHOLDER)
    if _TEMPLATE_PLACEHOLDER.search(decoded):
        return Verdict("invalid", "leftover template placeholder", code=SpellingCode.PLACEHOLDER)
    return None


def _judge_mailto(target: str) -> Verdict | None:
    """Returns a warning for a malformed address, which a browser still hands to the mail program."""
    written, mark, fields = urls.without_fragment(target).removeprefix("mailto:").partition("?")
    if _are_recipients(written) or (fields and not written.strip()):  # "share by mail" names nobody
        return None
    fix = None
    mended = re.sub(r"^(?:/+|mailto:)+", "", written)
    if _are_recipients(mended):
        fix = Fix("scheme", f"mailto:{mended}{mark}{fields}")
    reason = f"{urls.decode(written)} is not an e-mail address" if written else "mailto: has no address"
    return Verdict("suspect", reason, fix, code=SpellingCode.MALFORMED_MAILTO)


def _are_recipients(text: str) -> bool:
    recipients = re.split("[,;]", urls.decode(text).rstrip(",; "))
    return all(len(recipient) < 1000 and re.fullmatch(_RECIPIENT, recipient) for recipient in recipients)


def forgotten_scheme(link: str) -> Verdict | None:
    """Returns the verdict on a dead path that looks like a host or an e-mail address.

    It may also be an absent file.
    """
    link = link.strip()
    if re.fullmatch(_BARE_ADDRESS, link):
        fix = Fix("scheme", f"mailto:{link}")
        reason = "an e-mail address needs mailto: in front"
        return Verdict("missing", reason, fix, code=SpellingCode.FORGOTTEN_MAILTO)
    mended = f"https://{link}" if re.match(_BARE_HOST, link) else re.sub(r"^(https?);?//", r"\1://", link)
    if mended == link or not urls.resolve(mended):
        return None
    reason = "read as a path on this site: https:// is missing"
    return Verdict("missing", reason, Fix("scheme", mended), code=SpellingCode.FORGOTTEN_SCHEME)

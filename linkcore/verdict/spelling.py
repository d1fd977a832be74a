"""What can be told from the way a link is written, and from the anchors that its page has."""

import re

from linkcore import urls
from linkcore.model import Fix, Verdict
from linkcore.verdict.nearest import Names

_PELICAN_PLACEHOLDER = re.compile(r"[{|](?:filename|static|attach|author|category|index|tag)[}|]")
_TEMPLATE_PLACEHOLDER = re.compile(r"\{\{|\{%|\$\{")
_NO_SCHEME = {  # what a browser takes for a scheme, and what it is
    r"(?:h?t{1,3}ps?|hhttps?|httpss|htt[sp]{0,2}|hptts?|htpts?)://": "mistyped scheme",
    r"[a-z]:[\\/]|file:///(?:home/|Users/|[A-Za-z]:)": "a path on the author's own disk",
    r"[\w-]+(?:\.[\w-]+)+:\d+(?:/|$)": "the host is read as a scheme: https:// is missing",
}
_DOUBLED_SCHEME = re.compile(r"https?://https?:?/")
# Endings that are also kinds of file (.md, .py, .sh, .rs, .pl, .zip) are left out.
_BARE_HOST = re.compile(
    r"(?i)(?:www\.(?:[\w-]+\.)+(?!html?\b|md\b)[a-z]{2,}|(?:[\w-]+\.)+(?:com|org|net|edu|gov|io|dev|app|info"
    r"|co|me|eu|uk|de|fr|nl|ch|it|es|se|ru|jp|cn|br|ca|au|us|be|ly|tv|gg|xyz))(?:[/?#]|$)"
)


def judge_spelling(link: str, target: str | None) -> Verdict | None:
    """`invalid`, for a link that cannot work whatever the site or the web holds."""
    if target and not urls.is_web(target):
        return next(
            (Verdict("invalid", why) for form, why in _NO_SCHEME.items() if re.match(form, target)), None
        )
    before_query = urls.decode(re.split("[?#]", link, maxsplit=1)[0])
    if placeholder := _PELICAN_PLACEHOLDER.search(before_query):
        return Verdict("invalid", f"leftover {placeholder[0]}: Pelican did not find what it names")
    if _TEMPLATE_PLACEHOLDER.search(before_query):
        return Verdict("invalid", "leftover template placeholder")
    if target is None:
        return Verdict("invalid", "not a valid URL")
    if _DOUBLED_SCHEME.match(target):
        return Verdict("invalid", "the scheme is written twice")
    return None


def forgotten_scheme(link: str) -> Verdict | None:
    """For a link that a browser took for a path, and that leads nowhere."""
    link = link.strip()
    if re.fullmatch(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.(?!png|jpe?g|gif|svg|webp|avif)[A-Za-z]{2,}", link):
        return Verdict("missing", "an e-mail address needs mailto: in front", Fix("scheme", f"mailto:{link}"))
    mended = f"https://{link}" if _BARE_HOST.match(link) else re.sub(r"^(https?);?//", r"\1://", link)
    if mended == link or not urls.resolve(mended):
        return None
    return Verdict("missing", "read as a path on this site: https:// is missing", Fix("scheme", mended))


def under_subpath(link: str, target: str, site_url: str) -> str | None:
    """Where a root-relative link would lead, had it the site's sub-path. `/` may mean the host's home."""
    is_rooted = re.match("/[^/?#]", link.strip()) and urls.origin(target) == urls.origin(site_url)
    return site_url + target.split("/", 3)[3] if is_rooted else None


def forgotten_subpath(site_url: str, fix: Fix) -> Verdict:
    return Verdict("suspect", f"leaves the site: the sub-path {urls.path(site_url)} is missing", fix)


def missing_anchor(target: str, page: str, anchors: Names) -> Verdict:
    url, _, fragment = target.partition("#")
    anchor = urls.decode(fragment.partition(":~:")[0])
    reason = f"{page} has no anchor #{anchor}"
    if cases := anchors.other_cases(anchor):
        fix = Fix("case", f"{url}#{cases[0]}", guess=len(cases) > 1)
        return Verdict("anchor", f"{reason}; the letter case differs from #{cases[0]}", fix)
    if nearest := anchors.nearest(anchor, typos=max(1, len(anchor) * 2 // 5)):
        return Verdict("anchor", f"{reason}; nearest is #{nearest}", Fix("nearest", f"{url}#{nearest}", True))
    return Verdict("anchor", reason)

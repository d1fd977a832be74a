"""Whether a fragment finds its place on a page."""

import re
from collections.abc import Container

from msgspec.structs import replace

from linkcore import urls
from linkcore.model import Fix, Verdict
from linkcore.verdict.lookup import InternalCode
from linkcore.verdict.nearest import Names

CASE_TIE = "several names differ from it only in letter case"

# Hash routes and parameters are for the page's scripts, and name no element.
_FOR_SCRIPTS = re.compile(r"[/!?]|[^=]*=")


def anchor_of(fragment: str) -> str:
    """Returns the part of a fragment that must name an element; empty if none must."""
    anchor = fragment.partition(":~:")[0]
    if anchor.lower() == "top" or _FOR_SCRIPTS.match(urls.decode(anchor)):
        return ""
    return anchor


def has_anchor(anchors: Container[str], anchor: str) -> bool:
    """Whether an anchor is there, as the HTML standard has it: first as written, then percent-decoded."""
    return anchor in anchors or urls.decode(anchor) in anchors


def missing_anchor(target: str, page: str, anchors: Names) -> Verdict:
    url, _, fragment = target.partition("#")
    anchor = urls.decode(anchor_of(fragment))
    reason = f"{page} has no anchor #{anchor}"
    if cases := anchors.other_cases(anchor):
        fix = Fix("case", f"{url}#{cases[0]}", doubt=CASE_TIE if len(cases) > 1 else "")
        reason += f"; the letter case differs from #{cases[0]}"
        return Verdict("anchor", reason, fix, code=InternalCode.ANCHOR_CASE)
    if nearest := anchors.nearest(anchor, typos=max(1, len(anchor) * 2 // 5)):
        fix = Fix("nearest", f"{url}#{nearest}")
        return Verdict("anchor", f"{reason}; nearest is #{nearest}", fix, code=InternalCode.NO_ANCHOR)
    return Verdict("anchor", reason, code=InternalCode.NO_ANCHOR)


def perhaps_by_script(missing: Verdict) -> Verdict:
    """Turns the verdict on a missing anchor into a warning, for a page whose own script may make it."""
    reason = f"{missing.reason}; a script on that page assigns ids, and `linkguard crawl --browser` runs it"
    fix = missing.fix and replace(missing.fix, doubt="the page's script may make the anchor as it is typed")
    return Verdict("suspect", reason, fix, code=InternalCode.ANCHOR_BY_SCRIPT)

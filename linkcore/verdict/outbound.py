"""The verdict on what a server has answered, for an outbound link or a crawled site."""

import re
from collections.abc import Container
lazy from http import HTTPStatus

from msgspec.structs import replace

from linkcore import log, urls
from linkcore.model import Code, Verdict
from linkcore.settings import Settings
from linkcore.verdict.anchors import anchor_of, has_anchor
from linkcore.verdict.evidence import Answer, Evidence
from linkcore.verdict.hosts import SCRIPT_ANCHORS
from linkcore.verdict.lookup import InternalCode
from linkcore.verdict.redirects import ends_at_login, is_own_index, judge_redirect
from linkcore.verdict.soft404 import (
    BEHIND_LOGIN,
    NEEDS_JAVASCRIPT,
    is_behind_login,
    is_same_app,
    judge_content,
)

_READ_BY_SCRIPTS = r"""(?x)
    (?: L\d+ (?:C\d+)? (?:-L?\d+ (?:C\d+)?)? | lines-\d[\d:,-]* | [ln]\d+ )$  # lines of code
    | (?: issue | issuecomment | comment | commitcomment | discussioncomment | pullrequestreview
        | gistcomment | event | answer | post | note | discussion ) [-_] r?\d+ $  # comments, loaded lazily
    | diff-[0-9a-f]{6} | r\d{6,}$ | file-[\w-]+-L\d | readme$
    | (?: tag | operation | section | paths ) /  # API references that render themselves
    """
_RANGE_OF_LINES = r"(\d+)-(\d+)"


class OutboundCode(Code):
    GONE = "gone"
    NO_SUCH_HOST = "no-such-host"
    NO_SUCH_SITE = "no-such-site"
    GONE_ONCE = "gone-once"
    NO_NAME_RESOLVES = "no-name-resolves"
    ALL_404 = "all-404"
    ONLY_SIMILAR_NAMES = "only-similar-names"
    BOT_WALL = "bot-wall"
    ALL_REFUSED = "all-refused"
    NO_CLEAR_ANSWER = "no-clear-answer"
    NO_REMOTE_ANCHOR = "no-remote-anchor"
    ANCHOR_UNREAD = "anchor-unread"
    PLAIN_HTTP = "plain-http"


REFUSALS = (401, 403, 999)


def what_it_said(answer: Answer) -> str:
    if answer.wall:
        return f"bot wall: {answer.wall}"
    if answer.detail:
        return answer.detail
    try:
        return f"{answer.status} {HTTPStatus(answer.status or 0).phrase}"
    except ValueError:
        return f"status {answer.status}"


def is_accepted(answer: Answer, settings: Settings) -> bool:
    """Whether `accept` lists the status, for the link's host or one that it redirects to."""
    if not settings.hosts:
        return False
    return any(answer.status in settings.host(hop.url).accept for hop in answer.chain)


def judge(target: str, evidence: Evidence, settings: Settings, *, dns_works: bool = True) -> Verdict | None:
    """Returns the verdict on an outbound link, which is None if it is fine."""
    answer = evidence.answer
    if is_accepted(answer, settings):
        log.debug("%s is fine: `accept` lists %s", target, answer.status)
        return None
    if is_behind_login(answer) and not (answer.wall or answer.is_gone):
        verdict: Verdict | None = BEHIND_LOGIN
    elif answer.works:
        verdict = _judge_live(target, evidence, settings)
    elif answer.is_gone:
        verdict = _judge_gone(evidence, dns_works)
    else:
        verdict = _judge_failure(evidence)
    if verdict is None:
        log.debug("%s is fine: %s from %s", target, answer.status, answer.url)
        return None
    log.debug("%s is %s, by the rule %s: %s", target, verdict.kind, verdict.code, verdict.reason)
    return with_chain(verdict, answer)


def with_chain(verdict: Verdict, answer: Answer) -> Verdict:
    return replace(verdict, chain=answer.chain, final_url=answer.url if answer.is_redirected else None)


def _judge_failure(evidence: Evidence) -> Verdict:
    answer = evidence.answer
    said = what_it_said(answer)
    if answer.wall:
        return Verdict("blocked", said, code=OutboundCode.BOT_WALL)
    if answer.status in REFUSALS and any(probe.status in REFUSALS for probe in evidence.siblings):
        return Verdict("blocked", f"bot wall: {said}, as for a made-up URL", code=OutboundCode.ALL_REFUSED)
    if answer.status == 300 and answer.page and answer.page.says_not_found:
        reason = f"{said}: the server has only files of a similar name"
        return Verdict("suspect", reason, code=OutboundCode.ONLY_SIMILAR_NAMES)
    return Verdict("unverifiable", said, code=OutboundCode.NO_CLEAR_ANSWER)


def _judge_gone(evidence: Evidence, dns_works: bool) -> Verdict:
    """Judges an answer that says "gone". It is `dead` only if confirmed, and if nothing else explains it."""
    answer = evidence.answer
    said = what_it_said(answer)
    if not evidence.confirmed:
        return Verdict("unverifiable", f"{said}, but not on two tries", code=OutboundCode.GONE_ONCE)
    if answer.fault and not dns_works:
        reason = "the name did not resolve, but nor did others"
        return Verdict("unverifiable", reason, code=OutboundCode.NO_NAME_RESOLVES)
    if answer.fault:
        return Verdict("dead", said, code=OutboundCode.NO_SUCH_HOST)
    if answer.no_site:
        return Verdict("dead", f"{said}: {answer.no_site} hosts no such site", code=OutboundCode.NO_SUCH_SITE)
    if answer.status == 404 and not evidence.host_lives:
        reason = f"{said}, but this host answers so to everything, as some bot walls do"
        return Verdict("unverifiable", reason, code=OutboundCode.ALL_404)
    if is_same_app(answer, evidence.home):
        return replace(NEEDS_JAVASCRIPT, reason=f"{said}, but with the site's app, which may show the page")
    return Verdict("dead", said, code=OutboundCode.GONE)


def _judge_live(target: str, evidence: Evidence, settings: Settings) -> Verdict | None:
    answer = evidence.answer
    if (answer.page or answer.is_redirected) and (verdict := _judge_page(target, evidence, settings)):
        return verdict
    site = settings.site_url
    if target.startswith("http:") and site.startswith("https:") and not site.startswith(urls.NO_SITE):
        return Verdict("downgrade", "an http:// link on an https site", code=OutboundCode.PLAIN_HTTP)
    return None


def _judge_page(target: str, evidence: Evidence, settings: Settings) -> Verdict | None:
    answer, fragment = evidence.answer, target.partition("#")[2]
    host, last_host = settings.host(target), settings.host(answer.url)
    if host.soft404 and last_host.soft404 and (verdict := judge_content(evidence)):
        return verdict
    if host.anchors and last_host.anchors and (verdict := _judge_anchor(answer, remote_anchor_of(fragment))):
        return verdict
    return judge_redirect(answer.chain, fragment)


def _judge_anchor(answer: Answer, anchor: str) -> Verdict | None:
    page = answer.page
    if not anchor or page is None or has_remote_anchor(page.anchors, anchor):
        return None
    if page.refreshes or any("#" in hop.url for hop in answer.chain):
        return None  # the reader ends up somewhere else
    if page.cut_short:
        reason = "the page works, but is too long or too slow to search for the anchor"
        return Verdict("unverifiable", reason, code=OutboundCode.ANCHOR_UNREAD)
    if page.is_interstitial:
        return BEHIND_LOGIN
    if page.needs_scripts:
        return NEEDS_JAVASCRIPT
    reason = f"the page has no anchor #{urls.decode(anchor)}"
    return Verdict("remote-anchor", reason, code=OutboundCode.NO_REMOTE_ANCHOR)


def remote_anchor_of(fragment: str) -> str:
    """Returns the part of a fragment that must name an element; empty if none must."""
    if re.match(_READ_BY_SCRIPTS, fragment) or re.fullmatch(SCRIPT_ANCHORS, fragment):
        return ""
    return anchor_of(fragment)


def has_remote_anchor(anchors: Container[str], anchor: str) -> bool:
    # Code hosts prefix the ids in users' Markdown, and scroll to them by script.
    prefixed = f"user-content-{anchor}"
    if any(has_anchor(anchors, form) for form in (anchor, prefixed, prefixed.lower())):
        return True
    # rustdoc gives each line of a source file its number as an id.
    lines = re.fullmatch(_RANGE_OF_LINES, anchor)
    return lines is not None and lines[1] in anchors and lines[2] in anchors


def judge_failure(answer: Answer) -> Verdict:
    """Returns the verdict on a link that a crawled site's own server did not serve.

    The site is ours, so its 404 needs no second opinion, and its 5xx is ours to mend.
    """
    said = what_it_said(answer)
    if answer.wall:
        return Verdict("blocked", said, code=InternalCode.SERVER_WALL)
    if answer.status in (404, 410):
        return Verdict("missing", said, code=InternalCode.NO_FILE)
    if 500 <= (answer.status or 0) < 600 or answer.fault == "bad-redirect":
        return Verdict("dead", f"{said}, on the crawled site", code=InternalCode.SERVER_ERROR)
    return Verdict("unverifiable", said, code=InternalCode.SERVER_UNCLEAR)


def judge_move(answer: Answer, target: str) -> Verdict | None:
    """Returns the verdict on a link that a crawled site redirects to something that works."""
    chain = answer.chain
    if is_own_index(chain[0].url, chain[-1].url):
        return None
    if ends_at_login(chain):
        return BEHIND_LOGIN
    return judge_redirect(chain, target.partition("#")[2])

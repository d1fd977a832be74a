"""The verdict on one outbound link."""

from http import HTTPStatus

from msgspec.structs import replace

from linkcore import urls
from linkcore.model import Verdict
from linkcore.settings import Settings
from linkcore.verdict.anchors import has_remote_anchor, remote_anchor_of
from linkcore.verdict.evidence import Evidence, Look
from linkcore.verdict.redirects import judge_redirect
from linkcore.verdict.soft404 import BEHIND_LOGIN, NEEDS_JAVASCRIPT, is_behind_gate, judge_content

REFUSALS = (401, 403, 999)
_PHRASES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}


def what_it_said(look: Look) -> str:
    if look.wall:
        return f"bot wall: {look.wall}"
    return look.detail or _PHRASES.get(look.status or 0, f"status {look.status}")


def is_accepted(look: Look, settings: Settings) -> bool:
    """By `accept`, for the link's host or the one that it redirects to."""
    return bool(settings.hosts) and any(look.status in settings.host(hop.url).accept for hop in look.chain)


def judge(target: str, evidence: Evidence, settings: Settings, *, dns_works: bool = True) -> Verdict | None:
    """None for a link that is fine."""
    look = evidence.look
    if is_accepted(look, settings):
        return None
    if is_behind_gate(look) and not (look.wall or look.is_gone):
        verdict: Verdict | None = BEHIND_LOGIN
    elif look.works:
        verdict = _judge_live(target, evidence, settings)
    else:
        verdict = _judge_failure(evidence, dns_works)
    return verdict and with_chain(verdict, look)


def with_chain(verdict: Verdict, look: Look) -> Verdict:
    return replace(verdict, chain=look.chain, final_url=look.url if len(look.chain) > 1 else None)


def _judge_failure(evidence: Evidence, dns_works: bool) -> Verdict:
    look = evidence.look
    said = what_it_said(look)
    if look.wall:
        return Verdict("blocked", said)
    if look.status in REFUSALS and any(probe.status in REFUSALS for probe in evidence.siblings):
        return Verdict("blocked", f"bot wall: {said}, as for a made-up URL")
    if not look.is_gone:
        return Verdict("unverifiable", said)
    if not evidence.confirmed:
        return Verdict("unverifiable", f"{said}, but not on two tries")
    if look.fault and not dns_works:
        return Verdict("unverifiable", "the name did not resolve, but nor did others")
    if look.no_site:
        return Verdict("dead", f"{said}: {look.no_site} hosts no such site")
    if look.status == 404 and not evidence.host_lives:
        return Verdict(
            "unverifiable", f"{said}, but this host answers so to everything, as some bot walls do"
        )
    return Verdict("dead", said)


def _judge_live(target: str, evidence: Evidence, settings: Settings) -> Verdict | None:
    look, fragment = evidence.look, target.partition("#")[2]
    verdict = None
    if look.page or len(look.chain) > 1:
        host, last_host = settings.host(target), settings.host(look.url)
        if host.soft404 and last_host.soft404:
            verdict = judge_content(evidence)
        if not verdict and host.anchors and last_host.anchors:
            verdict = _judge_anchor(look, remote_anchor_of(fragment))
        verdict = verdict or judge_redirect(look.chain, fragment)
    site = settings.site_url
    if (
        not verdict
        and target.startswith("http:")
        and site[:6] == "https:"
        and not site.startswith(urls.NO_SITE)
    ):
        return Verdict("downgrade", "an http:// link on an https site")
    return verdict


def _judge_anchor(look: Look, anchor: str) -> Verdict | None:
    page = look.page
    if not anchor or page is None or has_remote_anchor(page.anchors, anchor):
        return None
    if page.refreshes or any("#" in hop.url for hop in look.chain):
        return None  # the reader ends up somewhere else
    if page.cut_short:
        return Verdict("unverifiable", "the page works, but is too long or too slow to search for the anchor")
    if page.shell or page.gate:
        return BEHIND_LOGIN if page.gate else NEEDS_JAVASCRIPT
    return Verdict("remote-anchor", f"the page has no anchor #{urls.decode(anchor)}")

"""Answers questions from the cache, and says which evidence is kept there and for how long."""

import time
import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct

from linkcore import log, urls
from linkcore.model import Verdict
from linkcore.net.access import Access
from linkcore.net.network import Network
from linkcore.settings import Settings
from linkcore.verdict.evidence import Answer, Evidence, Question
from linkcore.verdict.network import Conditions
from linkcore.verdict.outbound import is_accepted, judge, remote_anchor_of

# Of the verdicts that rest on the cache, the targets of those that must be asked again.
Doubted = Callable[[dict[str, Verdict]], set[str]]

_SPREAD = 0.3  # a link lapses somewhere in the last 30% of the TTL, so that they do not all lapse at once


class Gathered(Struct, frozen=True):
    """What the web has said in this run."""

    evidence: dict[str, Evidence] = {}  # by URL, without a fragment
    conditions: Conditions = Conditions()


def questions_about(targets: Iterable[str], network: Network) -> list[Question]:
    by_url: dict[str, list[str]] = {}
    for target in targets:
        by_url.setdefault(urls.without_fragment(target), []).append(target)
    questions = []
    for url, its_targets in by_url.items():
        has_anchors = any(remote_anchor_of(target[len(url) + 1 :]) for target in its_targets if target != url)
        questions.append(Question(url, its_targets, has_anchors and network.settings.host(url).anchors))
    return questions


def why_left_alone(answer: Answer, network: Network) -> str | None:
    """A rule may stop a link only at its address, or at a later hop."""
    if answer.fault in ("private", "skipped"):
        return answer.detail
    for hop in answer.chain[1:]:
        if why := network.access.why_skipped(hop.url):
            log.debug("%s leads to %s, which is skipped: %s", answer.chain[0].url, hop.url, why)
            return why
    return None


class Recalled(NamedTuple):
    verdicts: dict[str, Verdict | None]
    skipped: dict[str, str]
    due: list[Question]
    known_good: dict[str, list[str]]  # host: links of its that worked, however long ago
    known_bad: set[str]  # URLs that were gone


def recall(network: Network, questions: list[Question], doubted: Doubted) -> Recalled:
    recalled = Recalled({}, {}, [], {}, set())
    names = [cache_name(question.url, network.settings) for question in questions]
    now = time.time()
    faulty: list[Question] = []
    for question, evidence in zip(questions, network.cache.get_many(names, Evidence), strict=True):
        if evidence is None or network.access.is_trusted(question.url):  # a crawled site is asked anew
            log.debug("cache: nothing on %s", question.url)
            recalled.due.append(question)
            continue
        if evidence.answer.works and len(evidence.answer.chain) == 1:
            recalled.known_good.setdefault(urls.authority(question.url), []).append(question.url)
        elif evidence.answer.is_gone:
            recalled.known_bad.add(question.url)
        if _use(network, question, evidence, now, recalled):
            faulty.append(question)
    _ask_again(faulty, doubted, recalled)
    return recalled


def _use(network: Network, question: Question, evidence: Evidence, now: float, recalled: Recalled) -> bool:
    """True if the cache has answered, and with a fault."""
    url, settings = question.url, network.settings
    if not answers(url, evidence, settings, network.access, anchors=question.needs_anchors, now=now):
        log.debug("cache: what it has on %s is too old or too little", url)
        recalled.due.append(question)
        return False
    if why := why_left_alone(evidence.answer, network):
        recalled.skipped.update(dict.fromkeys(question.targets, why))
        return False
    verdicts = {target: judge(target, evidence, settings) for target in question.targets}
    faults = list(filter(None, verdicts.values()))
    if faults and is_doubtful(evidence, faults, settings, now):
        log.debug("cache: its warning about %s is too old", url)
        recalled.due.append(question)
        return False
    log.debug("cache: %s answered %s, %d s ago", url, evidence.answer.status, now - evidence.at)
    recalled.verdicts.update(verdicts)
    return bool(faults)


def _ask_again(faulty: list[Question], doubted: Doubted, recalled: Recalled) -> None:
    faults = {target: verdict for target, verdict in recalled.verdicts.items() if verdict}
    if not faults:
        return
    again = doubted(faults)
    for question in faulty:
        if not again.isdisjoint(question.targets):
            log.debug("cache: its word on %s would fail the run or be acted on", question.url)
            recalled.due.append(question)
            for target in question.targets:
                del recalled.verdicts[target]


def cache_name(url: str, settings: Settings) -> str:
    """With other headers, the server may say something else."""
    headers = settings.host(url).headers
    return f"{url} {sorted(headers.items())}" if headers else url


def lifetime_s(url: str, evidence: Evidence, settings: Settings) -> float:
    answer, policy = evidence.answer, settings.external_links
    ttl_s = policy.cache_ttl_days * 86400
    failure_ttl_s = min(ttl_s, policy.failure_ttl_hours * 3600)
    if evidence.probe_failed:
        return failure_ttl_s
    if answer.works or answer.fault == "skipped" or is_accepted(answer, settings):
        return ttl_s * (1 - _SPREAD * zlib.crc32(url.encode()) / 2**32)
    if answer.wall or answer.fault == "bad-redirect":
        return failure_ttl_s
    # With credentials, a refusal may only mean that the token needs renewing.
    if _may_soon_pass(evidence) or settings.host(url).headers:
        return 0
    return failure_ttl_s


def _may_soon_pass(evidence: Evidence) -> bool:
    answer, status = evidence.answer, evidence.answer.status or 0
    if answer.fault or status in (408, 425, 429) or 500 <= status < 600:
        return True
    return answer.is_gone and not evidence.confirmed


def answers(
    url: str, evidence: Evidence, settings: Settings, access: Access, *, anchors: bool, now: float
) -> bool:
    """Whether cached evidence is fresh, and holds all that today's settings ask about."""
    answer = evidence.answer
    if not -60 < now - evidence.at < lifetime_s(url, evidence, settings):
        return False
    if answer.fault == "skipped":
        return access.why_skipped(answer.url) is not None
    if not answer.works or answer.is_file:
        return True
    if anchors and (answer.stalled or not was_read_for_anchors(evidence)):
        return False
    return evidence.probed or not settings.host(url).soft404 or is_accepted(answer, settings)


def was_read_for_anchors(evidence: Evidence) -> bool:
    """Or there was no page to read."""
    answer = evidence.answer
    if not answer.works or answer.is_file or evidence.asked_whole:
        return True
    return answer.page is not None and not answer.page.cut_short


def is_doubtful(evidence: Evidence, verdicts: Iterable[Verdict], settings: Settings, now: float) -> bool:
    """A page that answered 200 is kept for days, but a warning about it must soon clear once it is mended."""
    recent = now - evidence.at < settings.external_links.failure_ttl_hours * 3600
    return not recent and any(v.kind in ("suspect", "remote-anchor") for v in verdicts)

"""Answers questions from the cache, and says which evidence is kept there and for how long."""

import time
import zlib
from collections.abc import Callable, Iterable

from linkcore import log, urls
from linkcore.model import Outbound, Verdict
from linkcore.net.network import Network
from linkcore.settings import Settings
from linkcore.verdict.evidence import Answer, Evidence, Question
from linkcore.verdict.outbound import is_accepted, judge, remote_anchor_of

# Of the verdicts that rest on the cache, the targets of those that must be asked again.
Doubted = Callable[[dict[str, Verdict]], set[str]]

_SPREAD = 0.3  # a link lapses somewhere in the last 30% of the TTL, so that they do not all lapse at once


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
    """Returns the rule that stopped a link at its address or at a later hop, if one did."""
    if answer.fault in ("private", "skipped"):
        return answer.detail
    for hop in answer.chain[1:]:
        if why := network.access.why_skipped(hop.url):
            log.debug("%s leads to %s, which is skipped: %s", answer.chain[0].url, hop.url, why)
            return why
    return None


def recall(
    network: Network, questions: list[Question], doubted: Doubted, outbound: Outbound
) -> list[Question]:
    """Enters in `outbound` what the cache can answer, and returns the questions that must be asked."""
    names = [cache_name(question.url, network.settings) for question in questions]
    due, answered = [], []
    verdicts: dict[str, Verdict | None] = {}
    for question, evidence in zip(questions, network.cache.get_many(names, Evidence), strict=True):
        if evidence is None or network.access.is_trusted(question.url):  # a crawled site is asked anew
            log.debug("cache: nothing on %s", question.url)
            due.append(question)
            continue
        network.note_earlier(question.url, evidence.answer)
        if not _is_enough(evidence, question, network):
            log.debug("cache: what it has on %s is too old or too little", question.url)
            due.append(question)
        elif why := why_left_alone(evidence.answer, network):
            outbound.skipped.update(dict.fromkeys(question.targets, why))
        elif (judged := _judge_cached(evidence, question, network.settings)) is None:
            due.append(question)
        else:
            verdicts |= judged
            answered.append(question)
    faults = {target: verdict for target, verdict in verdicts.items() if verdict}
    again = doubted(faults) if faults else set()
    for question in answered if again else ():
        if not again.isdisjoint(question.targets):
            log.debug("cache: its word on %s would fail the run or be acted on", question.url)
            due.append(question)
            for target in question.targets:
                del verdicts[target]
    outbound.verdicts |= verdicts
    outbound.cached += len(verdicts)
    return due


def _judge_cached(
    evidence: Evidence, question: Question, settings: Settings
) -> dict[str, Verdict | None] | None:
    """Returns the verdicts on a question's targets, or None if one is a warning that is too old to repeat.

    A page that answered 200 is kept for days, but a warning about it must soon clear once it is mended.
    """
    verdicts = {target: judge(target, evidence, settings) for target in question.targets}
    age_s = time.time() - evidence.at
    is_old = age_s >= settings.external_links.failure_ttl_hours * 3600
    if is_old and any(
        verdict and verdict.kind in ("suspect", "remote-anchor") for verdict in verdicts.values()
    ):
        log.debug("cache: its warning about %s is too old", question.url)
        return None
    log.debug("cache: %s answered %s, %d s ago", question.url, evidence.answer.status, age_s)
    return verdicts


def cache_name(url: str, settings: Settings) -> str:
    """Returns a URL's name in the cache. With other headers, the server may say something else."""
    headers = settings.host(url).headers
    return f"{url} {sorted(headers.items())}" if headers else url


def lifetime_s(url: str, evidence: Evidence, settings: Settings) -> float:
    """Returns how long evidence stays in the cache, which is 0 if it must be asked for again."""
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


def _is_enough(evidence: Evidence, question: Question, network: Network) -> bool:
    """Whether cached evidence is fresh, and holds all that today's settings ask about."""
    answer, url, settings = evidence.answer, question.url, network.settings
    if not -60 < time.time() - evidence.at < lifetime_s(url, evidence, settings):
        return False
    if answer.fault == "skipped":
        return network.access.why_skipped(answer.url) is not None
    if not answer.works or answer.is_file:
        return True
    if question.needs_anchors and (answer.stalled or not _was_read_for_anchors(evidence)):
        return False
    return evidence.probed or not settings.host(url).soft404 or is_accepted(answer, settings)


def _was_read_for_anchors(evidence: Evidence) -> bool:
    """Whether the page was read as far as it can be, or there was no page to read."""
    answer = evidence.answer
    if not answer.works or answer.is_file or evidence.asked_whole:
        return True
    return answer.page is not None and not answer.page.cut_short


def at_failing_severity(settings: Settings, verdicts: dict[str, Verdict]) -> set[str]:
    """Returns the targets whose verdicts would fail the run, were nothing excused."""
    return {target for target, verdict in verdicts.items() if settings.fails_on(verdict.kind)}

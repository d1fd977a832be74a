"""What a check asks of the web, and what it has been told so far."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from linkcore import log, urls
from linkcore.outbound.network import Network
from linkcore.verdict.evidence import Answer, Evidence
from linkcore.verdict.network import Conditions
from linkcore.verdict.remote_anchors import remote_anchor_of


class Question(NamedTuple):
    """One fetch serves all of a page's fragments."""

    url: str
    targets: list[str]
    needs_anchors: bool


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

"""Whether a failure is the link's or the network's, and what a link gets that could not be asked."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from linkcore import urls
from linkcore.model import Code, Verdict
from linkcore.settings import Settings
from linkcore.verdict.evidence import Answer, Evidence
from linkcore.verdict.hosts import has_honest_404s
from linkcore.verdict.outbound import judge

DNS_FAULTS = ("dns", "no-such-host")
_UNREACHED = ("refused", *DNS_FAULTS)
_NO_ANSWER = (*_UNREACHED, "timeout", "connection", "tls")
_MANY_LAPSED = 5  # so many unknown names, if they are also most of them, point at the resolver

FEWEST_HOSTS = 3
_SHARE_OF_HOSTS = 0.75  # a filter may let a few through
_SHARE_OF_WORDS = 0.8
_WORD = re.compile(r"\w+")


class NetworkCode(Code):
    OUT_OF_TIME = "out-of-time"
    OVER_MAX_PER_RUN = "over-max-per-run"
    PORTAL = "portal"
    HOST_DOWN_FOR_WEEKS = "host-down-for-weeks"


OUT_OF_TIME = Verdict(
    "unverifiable", "not checked before deadline_s; left for the next run", code=NetworkCode.OUT_OF_TIME
)
OVER_MAX_PER_RUN = Verdict(
    "unverifiable", "not checked because of max_per_run", code=NetworkCode.OVER_MAX_PER_RUN
)
BEHIND_PORTAL = Verdict(
    "unverifiable", "not checked: a portal or filter answers for every host", code=NetworkCode.PORTAL
)


class Resolver(Enum):
    WORKS = auto()
    FAILS = auto()  # names that are known to exist do not resolve
    RESTRICTED = auto()  # it knows too few names to be believed
    UNTESTED = auto()  # no name is known to exist


class Conditions(Struct, frozen=True, kw_only=True):
    """What a run has found out about its own way onto the web."""

    resolver: Resolver = Resolver.WORKS
    lapsed: frozenset[str] = frozenset()  # names that failed between two look-ups of known ones
    portal: bool = False
    answered: frozenset[str] = frozenset()  # origins
    has_cached_hosts: bool = False  # that worked on an earlier run

    @property
    def others_answer(self) -> bool:
        """Whether a host's silence says something about that host."""
        if self.portal or self.resolver in (Resolver.FAILS, Resolver.RESTRICTED):
            return False
        return bool(self.answered) or (self.has_cached_hosts and self.resolver is Resolver.WORKS)


def knows_too_few_names(unknown: Collection[str], known: Collection[str]) -> bool:
    """Whether a resolver is fenced in, and says "no such host" of any name but a few."""
    return len(unknown) >= _MANY_LAPSED and len(unknown) > 3 * len(known)


def answered_origins(answers: Iterable[Answer]) -> frozenset[str]:
    origins: set[str] = set()
    for answer in answers:
        origins.update(urls.origin(hop.url) for hop in answer.chain if hop.status)
    return frozenset(origins)


def unreached_origins(answers: Iterable[Answer], conditions: Conditions) -> set[str]:
    """Returns the origins that refused or did not resolve, while others answered."""
    if not conditions.others_answer:
        return set()
    return {urls.origin(answer.url) for answer in answers if answer.fault in _UNREACHED} - conditions.answered


def judge_fresh(
    target: str, evidence: Evidence, settings: Settings, conditions: Conditions, down_since: Mapping[str, str]
) -> Verdict | None:
    """Returns the verdict on a new answer, in the light of the network's state.

    `down_since` has a date for each origin that has been unreached for weeks.
    """
    answer = evidence.answer
    if conditions.portal:
        return BEHIND_PORTAL
    since = down_since.get(urls.origin(answer.url))
    if since and answer.fault in _UNREACHED and conditions.others_answer:
        reason = f"{answer.detail}, on every run since {since}"
        return Verdict("dead", reason, chain=answer.chain, code=NetworkCode.HOST_DOWN_FOR_WEEKS)
    is_believed = answer.fault != "no-such-host" or urls.hostname(answer.url) in conditions.lapsed
    return judge(target, evidence, settings, dns_works=is_believed)


def was_asked(answer: Answer, conditions: Conditions, *, is_added: bool = False) -> bool:
    """Whether the question got to the link's server, and was not turned away as one too many."""
    if conditions.portal or answer.fault in ("given-up", "proxy"):
        return False
    if answer.fault == "no-such-host":
        return urls.hostname(answer.url) in conditions.lapsed
    if is_added and answer.fault in _NO_ANSWER:  # no earlier run vouches for it, so silence is not enough
        return False
    if answer.fault == "dns":
        return conditions.resolver is Resolver.WORKS
    if answer.fault in _NO_ANSWER:
        return bool(conditions.answered) or conditions.resolver is not Resolver.FAILS
    return answer.status != 429 or bool(answer.wall)


def as_added(verdict: Verdict) -> Verdict:
    """Makes a warning of the verdict on an added link that could not be asked."""
    return replace(verdict, reason=f"this new link is unchecked ({verdict.reason})", severity="warning")


def has_worked(answer: Answer, verdicts: Collection[Verdict | None], conditions: Conditions) -> bool | None:
    """Whether the history should record a link as working; None if we were kept from finding out."""
    if conditions.portal:
        return None
    if any(verdict and verdict.kind in ("dead", "suspect") for verdict in verdicts):
        return False
    if answer.works or None in verdicts:
        return True
    is_down = answer.fault in _NO_ANSWER or 500 <= (answer.status or 0) < 600
    if is_down and not answer.wall and conditions.others_answer:
        return False
    return None


def explain(answers: Collection[Answer], conditions: Conditions) -> str | None:
    """Returns one line on why the run could not do its work, if it could not."""
    faults = {answer.fault for answer in answers}
    if conditions.portal:
        return (
            "unrelated hosts all gave the same answer, as behind a login portal or a filter; "
            "their links are unchecked, and nothing is cached, fixed or archived"
        )
    if "proxy" in faults:
        return "the proxy refused or could not be reached, so links behind it are unverifiable"
    if conditions.resolver is Resolver.RESTRICTED and conditions.answered:
        return "the network seems restricted: few names resolve, so none is taken for dead"
    if conditions.resolver is Resolver.FAILS and conditions.answered:
        return "the resolver stopped finding names that it had found, so no name is taken for dead"
    if conditions.resolver is Resolver.FAILS:
        return "no host answered, so the network seems to be down; no link is taken for dead"
    if conditions.resolver is not Resolver.WORKS and "no-such-host" in faults:
        return "too few names resolve to show that the resolver works, so none is taken for dead"
    return None


class Fingerprint(NamedTuple):
    """What an answer shows without its body."""

    status: int | None
    sent_to: str  # the host at its end, if that is another


class Reply(NamedTuple):
    fingerprint: Fingerprint
    words: frozenset[str]


def fingerprint_of(answer: Answer) -> Fingerprint:
    first, last = urls.hostname(answer.chain[0].url), urls.hostname(answer.url)
    return Fingerprint(answer.status, "" if last == first else last)


def reply_of(answer: Answer, body: str) -> Reply:
    """Returns an answer's fingerprint and words, less the URL and numbers that a portal's page may quote."""
    quoted = set(_WORD.findall(answer.chain[0].url.lower()))
    words = {word for word in _WORD.findall(body.lower()) if word.isalpha()}
    return Reply(fingerprint_of(answer), frozenset(words - quoted))


def are_alike(one: Reply, other: Reply) -> bool:
    shared, either = one.words & other.words, one.words | other.words
    return one.fingerprint == other.fingerprint and len(shared) >= _SHARE_OF_WORDS * len(either)


def portal_suspects(evidence: Mapping[str, Evidence]) -> list[str]:
    """Returns a link of each host that may not have spoken for itself, if nearly all look alike."""
    fingerprints: defaultdict[str, set[Fingerprint | None]] = defaultdict(set)
    links: dict[str, str] = {}
    for url, found in evidence.items():
        if found.answer.chain[0].status is None:
            continue
        host = urls.hostname(url)
        links.setdefault(host, url)
        fingerprints[host].add(None if _is_genuine(found) else fingerprint_of(found.answer))
    groups: defaultdict[Fingerprint | None, list[str]] = defaultdict(list)
    for host, seen in fingerprints.items():
        if len(seen) == 1 and None not in seen:
            groups[seen.pop()].append(links[host])
    largest: list[str] = max(groups.values(), key=len, default=[])
    return largest if len(largest) >= _SHARE_OF_HOSTS * len(fingerprints) else []


def _is_genuine(evidence: Evidence) -> bool:
    """Whether a host told one URL from another, or gave an answer of a kind that is known or never kept."""
    answer, status = evidence.answer, evidence.answer.status or 0
    if answer.wall or answer.no_site or (answer.page and answer.page.parked) or evidence.host_lives:
        return True
    if status == 429 or (500 <= status < 600 and status != 511):
        return True
    if has_honest_404s(answer.url):  # which is taken on trust, with no probe
        return False
    return evidence.probed and not evidence.compares_pages and not evidence.probe_failed

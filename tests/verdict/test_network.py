import pytest

from linkcore.model import Hop, Verdict
from linkcore.settings import Settings
from linkcore.verdict import network
from linkcore.verdict.evidence import Answer, Evidence
from linkcore.verdict.network import (
    Conditions,
    NetworkCode,
    Resolver,
    explain,
    has_worked,
    judge_fresh,
    was_asked,
)

URL = "https://a.org/x"
ONLINE = Conditions(answered=frozenset({"https://b.org"}), lapsed=frozenset({"a.org"}))
DOWN = Conditions(resolver=Resolver.FAILS)
FAILED_MIDWAY = Conditions(resolver=Resolver.FAILS, answered=ONLINE.answered)
PORTAL = Conditions(portal=True, answered=ONLINE.answered)


def answer(said, url=URL, **more):
    if isinstance(said, int):
        return Answer((Hop(url, said),), **more)
    return Answer((Hop(url, None),), said, said)


@pytest.mark.parametrize(
    ("said", "conditions", "kind", "asked", "worked"),
    [
        (200, ONLINE, None, True, True),
        (200, PORTAL, "unverifiable", False, None),
        (410, PORTAL, "unverifiable", False, None),
        (410, ONLINE, "dead", True, False),
        (429, ONLINE, "unverifiable", False, None),
        (500, ONLINE, "unverifiable", True, False),
        ("no-such-host", ONLINE, "dead", True, False),
        ("no-such-host", Conditions(answered=ONLINE.answered), "unverifiable", False, False),
        ("no-such-host", FAILED_MIDWAY, "unverifiable", False, None),
        ("dns", DOWN, "unverifiable", False, None),
        ("timeout", ONLINE, "unverifiable", True, False),
        ("timeout", DOWN, "unverifiable", False, None),
        ("given-up", ONLINE, "unverifiable", False, None),
        ("proxy", Conditions(), "unverifiable", False, None),
    ],
)
def test_an_answer_under_the_run_s_conditions(said, conditions, kind, asked, worked):
    verdict = judge_fresh(URL, Evidence(answer(said), 0, confirmed=True), Settings(), conditions, {})
    assert (verdict.kind if isinstance(verdict, Verdict) else None) == kind
    assert was_asked(answer(said), conditions) == asked
    assert has_worked(answer(said), [verdict], conditions) == worked


@pytest.mark.parametrize(
    ("said", "conditions", "is_dead"),
    [("refused", ONLINE, True), ("timeout", ONLINE, False), ("dns", DOWN, False)],
)
def test_a_host_that_has_been_down_for_weeks(said, conditions, is_dead):
    verdict = judge_fresh(
        URL, Evidence(answer(said), 0), Settings(), conditions, {"https://a.org": "2027-01-01"}
    )
    assert (verdict.code is NetworkCode.HOST_DOWN_FOR_WEEKS) == is_dead


@pytest.mark.parametrize(
    ("said", "conditions", "words"),
    [
        ("no-such-host", ONLINE, None),
        ("refused", Conditions(resolver=Resolver.UNTESTED), None),
        ("no-such-host", Conditions(resolver=Resolver.UNTESTED), "too few names"),
        ("no-such-host", DOWN, "seems to be down"),
        ("no-such-host", FAILED_MIDWAY, "resolver stopped"),
        ("proxy", Conditions(), "proxy"),
        (200, PORTAL, "portal"),
    ],
)
def test_the_line_that_says_why(said, conditions, words):
    note = explain([answer(said)], conditions)
    assert note is None if words is None else words in note


@pytest.mark.parametrize(
    ("statuses", "more", "count"),
    [
        ([200, 200, 200], {}, 3),
        ([403, 403, 403, 200], {}, 3),
        ([403, 403, 200, 200], {}, 0),
        ([200, 200, 200], {"probed": True}, 0),
        ([404, 404, 404], {"host_lives": True}, 0),
        ([503, 503, 503], {}, 0),
        ([511, 511, "timeout"], {}, 2),
    ],
)
def test_which_hosts_may_not_have_spoken_for_themselves(statuses, more, count):
    links = {f"https://h{n}.org/": status for n, status in enumerate(statuses)}
    evidence = {url: Evidence(answer(status, url), 0, **more) for url, status in links.items()}
    assert len(network.portal_suspects(evidence)) == count


@pytest.mark.parametrize(
    ("body", "alike"), [("Access to other.net/y is blocked, case 77b", True), ("Welcome to other.net", False)]
)
def test_a_portal_may_quote_the_url_and_number_its_pages(body, alike):
    first = network.reply_of(answer(200), "Access to a.org/x is blocked, case 12a")
    assert network.are_alike(first, network.reply_of(answer(200, "https://other.net/y"), body)) == alike

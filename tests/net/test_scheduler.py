import time
from collections import Counter
from email.utils import formatdate
from functools import partial
from itertools import pairwise
from pathlib import Path
from threading import Lock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkcore.net.network import Network
from linkcore.net.tasks import Call, CallError, Shared, Together, Wait
from linkcore.net.throttle import Pace, retry_after
from linkcore.settings import load_settings

from support.checking import article, check_links, classes
from support.web import Reply

FILE = Reply(headers={"Content-Type": "application/pdf"})


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.sampled_from("abcws"), max_size=4), max_size=60),
    st.integers(1, 30),
    st.integers(1, 10),
)
def test_every_task_ends_and_no_limit_is_passed(plans, slots, limit_of_a):
    values = {
        "external_links": {"concurrency": slots, "cache_ttl_days": 0},
        "hosts": {"a": {"concurrency": limit_of_a}},
    }
    lock, now, peak, done = Lock(), Counter(), Counter(), []

    def send(url):
        for step in (1, -1):
            with lock:
                now.update({url: step, "all": step})
                peak.update(now - peak)
            time.sleep(0.001 * (step > 0))

    def call(host):
        return Call(partial(send, f"https://{host}/"), f"https://{host}/")

    async def shared():
        done.append("shared")
        await Together([call("c"), call("a")])

    async def task(plan):
        for step in plan:
            special = {"w": Wait(time.monotonic() + 0.002), "s": Shared("key", shared)}
            await (special.get(step) or call(step))
        done.append("task")

    with Network(load_settings(("test", {**values, "deadline_s": 20})), Path()) as network:
        for plan in plans:
            network.scheduler.add("https://b/", task(plan), urgent=len(plan) == 2)
        network.scheduler.run()
    assert (done.count("task"), done.count("shared")) == (len(plans), any("s" in plan for plan in plans))
    assert peak["all"] <= slots
    assert peak["https://a/"] <= limit_of_a
    assert peak["https://b/"] <= 10


def test_a_call_gives_its_result_or_its_error_and_is_no_request(tmp_path):
    got = []

    async def task():
        got.append(await Call(partial(int, "7")))
        for call in (Call(partial(int, "x")), Call(partial(time.sleep, 5), timeout_s=0.05)):
            try:
                await call
            except (ValueError, CallError) as error:
                got.append(type(error))

    with Network(load_settings(("test", {})), tmp_path) as network:
        network.scheduler.add("", task())
        network.scheduler.run()
    assert (got, network.requests) == ([7, ValueError, CallError], 0)


def test_a_host_gets_ten_at_once_and_one_fetch_for_all_fragments(tmp_path, serve):
    page = article(more='<p id="a"><p id="b">')
    server = serve({"/doc": page, **{f"/{n}": Reply(delay=0.2) for n in range(60)}})
    result = check_links(tmp_path, *(server.url + path for path in [*server.routes, "/doc#a", "/doc#b"]))
    assert (result.findings, server.peak, server.paths().count("/doc")) == ([], 10, 1)
    assert len(server.log) == 62  # one probe serves them all


def test_host_settings(tmp_path, serve):
    server = serve({"/a": Reply(403), "/b": article()}, other=article("catch-all"))
    table = {"concurrency": 1, "interval_ms": 200, "accept": [403], "soft404": False, "anchors": False}
    result = check_links(
        tmp_path, *(server.url + path for path in ("/a", "/b#no", "/c")), hosts={"127.0.0.1": table}
    )
    assert (result.findings, server.peak, set(server.paths())) == ([], 1, {"/a", "/b", "/c"})
    assert min(later.at - earlier.at for earlier, later in pairwise(server.log[1:])) > 0.1


def test_a_429_slows_its_host_alone_and_the_pace_is_remembered(tmp_path, serve):
    served, refused = [], []

    def five_a_second(request):
        is_sixth = len(served) == 5 and not refused  # even on a machine too slow to send five a second
        if is_sixth or sum(request.at - at < 1 for at in served) >= 5:
            refused.append(request.at)
            return Reply(429, headers={"Retry-After": "1"})
        served.append(request.at)
        return FILE

    busy, calm = serve(other=five_a_second), serve(other=FILE)
    hosts = {"127.0.0.1": {"concurrency": 1}}
    result = check_links(tmp_path, *(f"{s.url}/{n}" for s in (busy, calm) for n in range(12)), hosts=hosts)
    assert (result.findings, len(refused)) == ([], 1)
    assert served[5] - refused[0] >= 1
    assert calm.log[-1].at < served[5]
    time.sleep(1)
    assert check_links(tmp_path, *(f"{busy.url}/new{n}" for n in range(8))).findings == []
    assert len(refused) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": " 7 "}, 7),
        ({"retry-after": formatdate(1030, usegmt=True)}, 30),
        ({"retry-after": formatdate(95, usegmt=True), "date": formatdate(90, usegmt=True)}, 5),
        *(({"retry-after": odd}, None) for odd in ("soon", "-1", "²", "", "Mon, 99 Jan 99999 00:00:00 GMT")),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(headers, wall_clock=1000) == seconds


def test_patience_has_an_end():
    pace = Pace()
    assert [pace.refused(now, now, None) for now in (0, 2, 5, 10)] == [True, True, True, False]


def test_a_crippling_quota_needs_a_second_429():
    pace = Pace()
    for start in (0, 20):
        for sent_at in (start + 1, start + 2):
            pace.accepted(sent_at)
        pace.refused(start + 3, start + 3, 10)
        assert pace.quota == (2 if start else 0)


def test_a_long_429_for_one_url_leaves_the_others_alone(tmp_path, serve):
    server = serve({"/0": Reply(429, headers={"Retry-After": "9999"})}, other=FILE)
    assert list(classes(check_links(tmp_path, *(f"{server.url}/{n}" for n in range(50))))) == [
        server.url + "/0"
    ]


def test_a_host_that_keeps_timing_out_is_given_up_on(tmp_path, serve):
    server = serve(other=Reply(delay=30))
    result = check_links(
        tmp_path, *(f"{server.url}/{n}" for n in range(200)), external_links={"timeout_ms": 300}
    )
    assert Counter(classes(result).values()) == {"unverifiable": 200}
    assert len(server.log) < 40


def test_the_deadline_holds_while_a_look_up_is_stuck(tmp_path, serve):
    result = check_links(tmp_path, "http://stuck.test/", serve(other=FILE).url, deadline_s=5)
    assert (classes(result), result.coverage.unchecked) == ({"http://stuck.test/": "unverifiable"}, 1)
    assert "deadline_s" in result.findings[0].reason

"""Hosts that want fewer requests."""

import os
import subprocess
from collections import Counter

import pytest

from linkcore.net.tasks import Request, Response
from linkcore.net.throttle import Limit, Pace, Throttle, kind_of_path

from support.checking import check_links, classes
from support.projects import program, write
from support.web import Reply

FILE = Reply(headers={"Content-Type": "application/pdf"})


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("a", ""),
        ("docs/a/b", "docs"),
        ("me/it/blob/main/a.py", "blob"),
        ("group/sub/it/-/issues/3", "issues"),
    ],
)
def test_the_kind_of_a_path(path, kind):
    assert kind_of_path("https://a.org/" + path) == kind


@pytest.mark.parametrize("headers", [{"Retry-After": "60"}, {"Retry-After": "3600"}, {}])
def test_a_429_on_one_kind_of_path_does_not_hold_up_the_others(tmp_path, serve, headers):
    server = serve(other=lambda request: Reply(429, headers=headers) if "/blob/" in request.path else FILE)
    links = [f"{server.url}/me/it{n}/{'pull' if n % 3 else 'blob'}/{n}" for n in range(120)]
    result = check_links(tmp_path, *links, deadline_s=10)
    assert (set(classes(result)), result.coverage.unchecked) == (set(links[::3]), 40)


def test_a_limit_on_the_whole_host_is_found_with_few_requests(tmp_path, serve):
    server = serve(other=Reply(429, headers={"Retry-After": "60"}))
    links = [f"{server.url}/section{n}/page" for n in range(100)]
    check_links(tmp_path, *links, deadline_s=1, hosts={"127.0.0.1": {"concurrency": 2}})
    assert len(server.log) <= 5


def test_a_host_that_sheds_load_with_503_is_slowed(tmp_path, serve):
    served = []

    def twenty_a_second(request):
        if sum(request.at - at < 1 for at in served) >= 20:
            return Reply(503)
        served.append(request.at)
        return FILE

    server = serve(other=twenty_a_second)
    assert check_links(tmp_path, *(f"{server.url}/{n}" for n in range(120))).findings == []
    assert len(server.log) < 200


def test_pages_that_are_down_do_not_slow_their_host(tmp_path, serve):
    server = serve({f"/{n}": Reply(503) for n in range(0, 200, 10)}, other=FILE)
    result = check_links(tmp_path, *(f"{server.url}/{n}" for n in range(200)))
    assert (Counter(classes(result).values()), result.coverage.unasked) == ({"unverifiable": 20}, 0)


@pytest.mark.parametrize(("head", "is_shedding"), [(200, True), (503, False)])
def test_503_is_a_refusal_once_a_page_has_recovered_unless_every_head_gets_it(head, is_shedding):
    throttle = Throttle(Limit())
    answers = [("HEAD", 0, head), ("GET", 0, 200), *(("HEAD", n, 503) for n in (1, 2, 3)), ("GET", 1, 200)]
    for method, page, status in answers:
        assert not throttle.is_refusal(Response(503))
        throttle.record(Request(method, f"https://a.org/{page}"), Response(status), now=1)
    assert throttle.is_refusal(Response(503)) == is_shedding


def test_a_span_that_was_guessed_is_shortened_to_what_the_host_allows():
    """As nginx's limit_req does with no burst, this host takes one request in 0.2 s and names no wait."""
    pace, now, last, accepted, refused = Pace(), 0.0, -1.0, 0, 0
    while accepted < 200:
        now = max(now + 0.01, pace.next_start(0))
        if now - last >= 0.2:
            pace.accepted(last := now)
            accepted += 1
        else:
            refused += 1
            assert pace.refused(now, now, None)
    assert now < 70
    assert refused < 6


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on open files")
def test_connections_are_kept_alive_under_a_low_limit_on_open_files(tmp_path, serve):
    server = serve(other=FILE)
    accept, connections = server.get_request, []
    server.get_request = lambda: connections.append(1) or accept()
    links = [f"http://h{host}.test:{server.server_port}/{n}" for host in range(150) for n in range(8)]
    page = "".join(f'<a href="{link}">x</a>' for link in links)
    write(tmp_path, {"site/index.html": page, "linkguard.toml": "external_links.allow_private = true"})
    command = ["sh", "-c", 'ulimit -n 256 && "$0" check site --fail-on notice', program("linkguard")]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
    assert len(connections) < len(links)  # a slow machine rightly opens more than a quick one


def test_refusals_of_other_paths_during_one_pause_are_one_strike():
    throttle = Throttle(Limit())
    for n, kind in enumerate(["docs", "old", "gone", "blog", "news"]):
        sent_at = 10 + 0.15 * n
        assert throttle.slow_down(f"https://a.org/{kind}/page", sent_at, sent_at + 0.1, retry_after_s=1)
    assert not throttle.given_up

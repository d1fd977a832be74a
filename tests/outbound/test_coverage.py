"""A pass means that the links were checked, and a failure that one is broken now."""

import socket
from collections import Counter

import pytest

from linkcore.context import Run
from linkcore.generators.base import Project
from linkcore.links import Links
from linkcore.outbound.check import check_outbound
from linkcore.outbound.early import EarlyAsker
from linkcore.settings import load_settings, merge

from support.checking import ALLOW_LOOPBACK, article, check_links, classes, closed_port
from support.web import Reply, redirect

FILE = Reply(headers={"Content-Type": "application/pdf"})
OUT_OF_QUOTA = Reply(429, headers={"Retry-After": "3600"})


def new_run(root, **settings):
    return Run(Project(root=root), load_settings(("test", merge(ALLOW_LOOPBACK, settings))))


def ask(root, targets, settings=None, **options):
    with new_run(root, **settings or {}) as run:
        links = Links(run.settings)
        links.outbound.update({target: [] for target in targets})
        return check_outbound(run, links, **options)


def ordinary(request):
    return FILE if request.path == "/" or request.path[1:].isdigit() else Reply(404)


def test_an_added_link_is_settled_before_old_ones_use_up_the_quota(tmp_path, serve):
    server = serve(other=lambda request: ordinary(request) if len(server.log) < 30 else OUT_OF_QUOTA)
    old, new = [f"{server.url}/{n}" for n in range(100)], server.url + "/typo"
    outbound = ask(tmp_path, [*old, new], added={new})
    assert outbound.verdicts[new].kind == "dead"
    assert outbound.unasked == {target for target in old if outbound.verdicts[target]} != set()


@pytest.mark.parametrize(
    ("reply", "settings"),
    [
        (OUT_OF_QUOTA, {}),
        (Reply(delay=30), {"deadline_s": 0.3}),
        (FILE, {"external_links": {"max_per_run": 1}}),
    ],
)
def test_an_added_link_that_could_not_be_asked_is_a_warning(tmp_path, serve, reply, settings):
    first, second, old = (f"{serve(other=reply).url}/{n}" for n in range(3))
    outbound = ask(tmp_path, [old, first, second], settings, added={first, second})
    assert {old, second} <= outbound.unasked
    assert outbound.verdicts[second].severity == "warning"
    assert old not in outbound.verdicts or outbound.verdicts[old].severity is None


def test_an_added_link_whose_host_gives_no_answer_is_a_warning(tmp_path, serve):
    old, new = (serve(other=Reply(delay=60)).url + "/1" for _ in range(2))
    outbound = ask(tmp_path, [old, new], {"external_links": {"timeout_ms": 200}}, added={new})
    assert outbound.unasked == {new}
    assert [outbound.verdicts[link].severity for link in (old, new)] == [None, "warning"]


def test_silent_hosts_do_not_starve_a_healthy_one(tmp_path, serve):
    port = serve(other=Reply(delay=60)).server_port
    silent = [f"http://silent{host}.test:{port}/{n}" for host in range(14) for n in range(12)]
    healthy = [serve(other=ordinary).url + path for path in ("/1", "/gone")]
    limits = {"concurrency": 12, "timeout_ms": 60_000}
    outbound = ask(tmp_path, silent + healthy, {"deadline_s": 15, "external_links": limits})
    assert (outbound.verdicts[healthy[0]], outbound.verdicts[healthy[1]].kind) == (None, "dead")
    assert outbound.unasked == set(silent)


def test_a_slow_host_that_made_room_is_asked_again(tmp_path, serve):
    slow = serve(other=Reply(headers=FILE.headers, delay=3))
    links = [f"{slow.url}/1", serve(other=FILE).url + "/"]
    settings = {"deadline_s": 15, "external_links": {"concurrency": 1}}
    assert ask(tmp_path, links, settings).verdicts == dict.fromkeys(links)
    assert slow.paths().count("/1") == 2


@pytest.mark.parametrize("recovers", [False, True])
def test_a_resolver_that_fails_in_mid_run_kills_no_link(tmp_path, serve, monkeypatch, recovers):
    server, resolve, asked = serve(other=ordinary), socket.getaddrinfo, Counter()

    def getaddrinfo(host, *args, **more):
        asked[host] += 1
        is_down = host.startswith("late") and asked[host] <= 3 if recovers else asked.total() > 4
        return resolve("lapsed" if is_down else host, *args, **more)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    links = [f"http://{name}{n}.test:{server.server_port}/1" for name in ("early", "late") for n in range(4)]
    result = check_links(tmp_path, *links, external_links={"concurrency": 1})
    assert Counter(classes(result).values()) == ({} if recovers else {"unverifiable": 4})
    assert (result.coverage.unchecked, len(result.notes)) == ((0, 0) if recovers else (4, 1))


@pytest.mark.parametrize("host", ["127.0.0.1", "host.test", "lapsed.test"])
def test_one_host_that_fails_is_no_network_that_is_down(tmp_path, host):
    assert "down" not in " ".join(check_links(tmp_path, f"http://{host}:{closed_port()}/").notes)


def test_with_no_network_nothing_counts_as_checked(tmp_path):
    coverage = check_links(tmp_path, *(f"https://h{n}.org/" for n in range(3))).coverage
    assert (coverage.checked, coverage.unchecked) == (0, 3)


PORTALS = {
    "text": lambda _: Reply(200, "restricted", {"Content-Type": "text/plain"}),
    "page": lambda _: article("accept the terms"),
    "filter": lambda _: lambda request: Reply(403, f"<p>Your company blocks {request.path}</p>"),
    "gone": lambda _: Reply(410, "<p>Filtered</p>"),
    "refresh": lambda serve: Reply(
        200, f'<meta http-equiv="refresh" content="0;url={serve(other=article(), host="portal.test").url}/">'
    ),
    "redirect": lambda serve: redirect(301, serve(other=article(), host="portal.test").url + "/welcome"),
}


@pytest.mark.parametrize("name", PORTALS)
def test_a_portal_is_not_believed_or_remembered(tmp_path, serve, monkeypatch, name):
    monkeypatch.setattr("linkcore.net.cache._FLUSH_EVERY_S", 0)
    server = serve(other=PORTALS[name](serve))
    links = [f"http://h{n}.test:{server.server_port}/{path}" for n in range(4) for path in ("1", "gone")]
    result = check_links(tmp_path, *links)
    assert {(finding.kind, finding.fix) for finding in result.findings} == {("unverifiable", None)}
    assert (result.coverage.unchecked, len(result.notes)) == (8, 1)
    server.other = ordinary
    assert classes(check_links(tmp_path, *links)) == dict.fromkeys(links[1::2], "dead")


def test_a_portal_shows_itself_to_one_new_link_among_cached_ones(tmp_path, serve):
    server = serve(other=ordinary)
    links = [f"http://h{n}.test:{server.server_port}/1" for n in range(3)]
    assert not ask(tmp_path, links).portal
    server.other = PORTALS["text"](serve)
    assert ask(tmp_path, [*links, f"http://new.test:{server.server_port}/gone"]).portal


def test_one_host_s_answers_are_kept_when_the_deadline_leaves_no_time_to_look_for_a_portal(tmp_path, serve):
    server = serve({"/slow": Reply(delay=60)}, other=ordinary)
    links = [f"http://h{n}.test:{server.server_port}/1" for n in range(4)]
    ask(tmp_path, links[:3])
    ask(tmp_path, [*links, links[3][:-1] + "slow"], {"deadline_s": 1})
    assert ask(tmp_path, links).cached == 4


def test_hosts_that_refuse_alike_are_no_portal_while_a_known_link_works(tmp_path, serve):
    good, port = serve(other=ordinary, host="good.test").url + "/1", serve(other=Reply(403)).server_port
    ask(tmp_path, [good])
    assert not ask(tmp_path, [good, *(f"http://h{n}.test:{port}/a" for n in range(4))]).portal


def test_a_cached_failure_is_asked_again_unless_it_is_excused(tmp_path, serve):
    server = serve(other=ordinary)
    new, old = server.url + "/launch", server.url + "/rot"
    ask(tmp_path, [new, old])
    server.routes = {"/launch": FILE, "/rot": FILE}
    verdicts = ask(tmp_path, [new, old], failing=lambda cached: cached.keys() - {old}).verdicts
    assert (verdicts[new], verdicts[old].kind) == (None, "dead")
    assert ask(tmp_path, [new, old]).verdicts == {new: None, old: None}


def ask_after_early_start(root, early, targets):
    """Asks about the `early` links to their end, as during a build, and then checks the `targets`."""
    with new_run(root) as run:
        asker = EarlyAsker(run, has_baseline=False)
        asker.ask(early)
        while asker.is_busy:
            asker.step(0.01)
        links = Links(run.settings)
        links.outbound.update({target: [] for target in targets})
        return check_outbound(run, links)


def test_what_was_asked_early_is_judged_alike_and_not_asked_again(tmp_path, serve):
    server = serve({"/doc": article(more='<p id="a">'), "/old": redirect(301, "/1")}, other=ordinary)
    links = [server.url + path for path in ("/2", "/gone", "/old", "/doc#a", "/doc#no")]
    verdicts = ask_after_early_start(tmp_path / "early", [*links[:3], server.url + "/doc"], links).verdicts
    requests = Counter(server.paths())
    server.log.clear()
    assert verdicts == ask(tmp_path / "plain", links).verdicts
    assert [requests[path] for path in ("/2", "/gone", "/old")] == list(
        map(server.paths().count, ("/2", "/gone", "/old"))
    )


def test_a_404_that_was_asked_early_gains_from_the_cached_links_of_later_pages(tmp_path, serve):
    server = serve({"/deep/doc": FILE})
    good, gone = server.url + "/deep/doc", server.url + "/gone"
    ask(tmp_path, [good])
    assert ask_after_early_start(tmp_path, [gone], [gone, good]).verdicts[gone].kind == "dead"


def test_links_to_a_code_host_are_not_asked_early(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://forge.test")
    with new_run(tmp_path) as run:
        asker = EarlyAsker(run, has_baseline=False)
        asker.ask(["https://forge.test/acme/widget/issues/1"])
        assert not asker.is_busy


@pytest.mark.parametrize(
    "reply", [Reply(delay=60), Reply(503), Reply(403, headers={"cf-mitigated": "challenge"})]
)
def test_a_link_with_no_clear_answer_is_unchecked(tmp_path, serve, reply):
    links = [f"{serve(other=reply).url}/{n}" for n in range(3)] + [serve(other=ordinary).url + "/1"]
    for _ in ("asked", "cached, where it may be"):
        coverage = check_links(tmp_path, *links, external_links={"timeout_ms": 500}).coverage
        assert (coverage.checked, coverage.ok, coverage.unchecked, coverage.is_whole_site) == (1, 1, 3, False)

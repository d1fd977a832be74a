import os
import socket
import sqlite3
import subprocess
import time

import pytest
import redis

from linkcore.model import Hop
from linkcore.net import stores
from linkcore.outbound.recall import lifetime_s
from linkcore.settings import Settings
from linkcore.verdict.evidence import Answer, Evidence

from support.checking import article, check_links, classes, closed_port
from support.projects import linkguard, write
from support.web import Reply, redirect

HOUR, DAY = 3600, 86400


@pytest.fixture
def redis_url(tmp_path):
    port = closed_port()
    options = ["--port", str(port), "--bind", "127.0.0.1", "--save", "", "--requirepass", "hunter22"]
    with subprocess.Popen(["redis-server", *options], cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        for _ in range(200):
            with socket.socket() as sock:
                if sock.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield f"redis://:hunter22@127.0.0.1:{port}/0"
        server.kill()


@pytest.fixture(params=["sqlite", "redis"])
def cache(request):
    return request.getfixturevalue("redis_url") if request.param == "redis" else ".cache/linkguard"


@pytest.fixture
def later(monkeypatch):
    now = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: now() + seconds)


@pytest.fixture
def web(serve):
    doc = article(more='<p id="a"><p id="b">')
    return serve({"/": doc, "/doc": doc, "/old": redirect(301, "/doc"), "/busy": Reply(503)})


def asked(web, run):
    web.log.clear()
    run()
    return set(web.paths()) & {"/doc", "/old", "/gone", "/busy"}


def test_a_second_run_makes_no_request_and_finds_the_same(tmp_path, web, cache):
    links = [web.url + path for path in ("/doc#a", "/doc#no", "/old", "/gone")]
    first, second = (check_links(tmp_path, *links, cache=cache, fail_on="never") for _ in range(2))
    assert (second.coverage.requests, second.coverage.cached, second.findings) == (0, 4, first.findings)
    assert check_links(tmp_path, web.url + "/doc#b", cache=cache).coverage.requests == 0


def test_each_answer_is_kept_for_its_own_time(tmp_path, web, cache, later):
    def run():
        links = [web.url + path for path in ("/doc", "/gone", "/busy")]
        check_links(tmp_path, *links, cache=cache, fail_on="never")

    run()
    assert asked(web, run) == {"/busy"}
    later(2 * HOUR)
    assert asked(web, run) == {"/busy", "/gone"}
    later(7 * DAY + 1)
    assert asked(web, run) == {"/busy", "/gone", "/doc"}


def test_a_new_fragment_or_an_old_warning_is_looked_at_again(tmp_path, web, later):
    check_links(tmp_path, web.url + "/doc")
    link = web.url + "/doc#new"
    assert classes(check_links(tmp_path, link)) == {link: "remote-anchor"}
    web.routes["/doc"] = article(more='<p id="new">')
    later(2 * HOUR)
    assert classes(check_links(tmp_path, link)) == {}


def test_expiry_is_spread():
    evidence = Evidence(Answer((Hop("", 200),)), 0)
    assert {int(lifetime_s(f"https://a.org/{n}", evidence, Settings()) // DAY) for n in range(200)} == {
        4,
        5,
        6,
    }


def test_a_ttl_of_zero_turns_it_off(tmp_path, web):
    for _ in range(2):
        assert (
            check_links(tmp_path, web.url + "/doc", external_links={"cache_ttl_days": 0}).coverage.requests
            == 2
        )
    assert not (tmp_path / ".cache/linkguard/cache.sqlite").exists()


def test_max_per_run_takes_new_links_and_then_the_longest_unchecked(tmp_path, web):
    def run(*paths):
        limits = {"max_per_run": 1, "cache_ttl_days": 0}
        assert (
            check_links(tmp_path, *(web.url + path for path in paths), external_links=limits).coverage.unasked
            == 1
        )

    assert [asked(web, lambda: run("/busy", "/doc")) for _ in range(3)] == [{"/busy"}, {"/doc"}, {"/busy"}]


def test_runners_share_redis_and_its_records_expire(tmp_path, web, redis_url):
    check_links(tmp_path / "one", web.url + "/doc", cache=redis_url)
    assert check_links(tmp_path / "two", web.url + "/doc", cache=redis_url).coverage.requests == 0
    with redis.Redis.from_url(redis_url) as client:
        assert {0 < client.ttl(key) <= 7 * DAY + 1 for key in client.scan_iter()} == {True}


def test_the_command_clears_it_and_keeps_the_history(tmp_path, web, cache):
    write(tmp_path, {"linkguard.toml": f'cache = "{cache}"'})
    check_links(tmp_path, web.url + "/doc", cache=cache)
    said = [linkguard("cache", *action, cwd=tmp_path).stdout for action in ([], ["prune"], ["clear"])]
    assert [line.rpartition(": ")[2] for line in said] == [
        "2 records\n",
        "2 records, 0 removed\n",
        "0 records, 2 removed\n",
    ]
    assert "hunter22" not in said[0]
    assert "last worked" in linkguard("history", "/doc", cwd=tmp_path).stdout
    assert (tmp_path / ".cache/linkguard/.gitignore").read_text() == "*\n"


def goes_on_without(tmp_path, web, **settings):
    result = check_links(tmp_path, web.url + "/old", **settings)
    assert list(classes(result).values()) == ["permanent"]
    return next(note for note in result.notes if note.startswith("went on without the cache"))


def test_redis_down(tmp_path, web):
    assert "hunter22" not in goes_on_without(
        tmp_path, web, cache=f"redis://:hunter22@127.0.0.1:{closed_port()}"
    )


def test_a_damaged_cache_is_started_anew(tmp_path, web):
    write(tmp_path, {".cache/linkguard/cache.sqlite": b"junk" * 999})
    assert "not a database" in goes_on_without(tmp_path, web)
    assert check_links(tmp_path, web.url + "/old").notes == []


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"], ids=["against writing", "against reading"])
def test_a_locked_cache_is_not_waited_for_for_ever(tmp_path, web, monkeypatch, lock):
    monkeypatch.setattr(stores, "LOCK_WAIT_S", 0.05)
    check_links(tmp_path, web.url)
    holder = sqlite3.connect(tmp_path / ".cache/linkguard/cache.sqlite")
    holder.execute(f"BEGIN {lock}")
    assert "locked" in goes_on_without(tmp_path, web)
    holder.close()


@pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege")
@pytest.mark.parametrize(
    "name", [".cache", ".cache/linkguard/cache.sqlite", ".cache/linkguard/history.sqlite"]
)
def test_nothing_is_written_through_a_symlink_that_leads_out(tmp_path, web, name):
    outside, link = tmp_path / "outside", tmp_path / "project" / name
    outside.mkdir()
    link.parent.mkdir(parents=True)
    link.symlink_to(outside if name == ".cache" else outside / "file")
    result = check_links(tmp_path / "project", web.url + "/old")
    assert (list(classes(result).values()), list(outside.iterdir())) == (["permanent"], [])
    assert "a symlink leads it out of the project" in result.notes[0]


def test_a_folder_that_cannot_be_made(tmp_path, web):
    write(tmp_path, {".cache": ""})
    assert ("already exists" if os.name == "nt" else "Not a directory") in goes_on_without(tmp_path, web)


def test_another_version_s_records_are_not_read(tmp_path, web, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr("linkcore.net.cache.FORMAT", 99)
        check_links(tmp_path, web.url)
    assert check_links(tmp_path, web.url).coverage.cached == 0

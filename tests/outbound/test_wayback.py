from datetime import date

import pytest

from linkcore.net.network import Network
from linkcore.outbound.wayback import EXCLUDED, NO_COPY, OUT_OF_TIME, find_snapshots
from linkcore.settings import load_settings

from support.wayback import cdx
from support.web import Reply

URL = "https://a.org/x?a=1&b=2"
STAMPS = ["20100101000000", "20150601120000", "20200101000000"]


@pytest.fixture
def ask(tmp_path):
    def run(archive, *lookups, **more):
        values = {"wayback": {"url": archive.url}, **more} if archive else {}
        with Network(load_settings(("test", values)), tmp_path) as network:
            return list(find_snapshots(network, lookups).values())

    return run


@pytest.mark.parametrize(
    ("day", "nth"),
    [(date(2001, 1, 1), 0), (date(2014, 1, 1), 1), (date(2016, 1, 1), 1), (date(2026, 1, 1), 2), (None, 2)],
)
def test_the_nearest_snapshot_is_found_and_cached(serve, ask, day, nth):
    archive = serve(cdx({URL: STAMPS}))
    (fix,) = ask(archive, (URL + "#part", day))
    assert fix.url == f"{archive.url}/web/{STAMPS[nth]}/{URL}#part"
    archive.log.clear()
    assert (ask(archive, (URL + "#part", day)), archive.log) == ([fix], [])


def test_an_excluded_site_is_no_trouble_of_the_archive_s(serve, ask):
    excluded = [f"https://b.org/{n}" for n in range(5)]
    *answers, fix = ask(serve(cdx({URL: STAMPS}, excluded)), *((link, None) for link in [*excluded, URL]))
    assert (answers, fix.kind) == ([EXCLUDED] * 5, "snapshot")


@pytest.mark.parametrize(
    "tail", ["?rlkey=Zq81LmP04xTb7Ke2VnR59cWd", "#access_token=Zq81LmP04xTb7Ke2VnR59cWd"]
)
def test_a_link_with_a_key_is_sent_to_no_archive(serve, ask, tail):
    archive = serve(cdx({}))
    assert "private" in ask(archive, ("https://a.org/" + tail, None))[0]
    assert archive.log == []


def test_no_copy(serve, ask):
    assert ask(serve(cdx({})), (URL, None)) == [NO_COPY]


@pytest.mark.parametrize(
    ("reply", "requests"),
    [(Reply(429), 1), (Reply(503), 3), ("<h1>Offline</h1>", 3), ('[["timestamp"], ["1) [x](y"]]', 3)],
)
def test_an_archive_in_trouble_is_told_apart_and_left_alone(serve, ask, reply, requests):
    archive = serve(other=reply)
    answers = ask(archive, *((f"{URL}{n}", None) for n in range(9)))
    assert ({answer.partition(":")[0] for answer in answers}, len(archive.log)) == (
        {"archive unreachable"},
        requests,
    )


def test_the_rate_limit_and_the_deadline(serve, ask):
    archive = serve(cdx({}))
    answers = ask(archive, *((f"{URL}{n}", None) for n in range(30)), deadline_s=8)
    assert answers == [NO_COPY] * 23 + [OUT_OF_TIME] * 7


def test_private_links_are_not_sent_to_the_public_archive(ask):
    links = ["https://me:pw@a.org/", "https://a.org/?token=x", "http://wiki.internal/plans"]
    assert set(ask(None, *((link, None) for link in links))) == {
        "the link is private, so it is not sent to the archive"
    }

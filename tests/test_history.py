import calendar
import json
import sqlite3
import time

import pytest

from linkcore.history import History
from linkcore.model import TrendPoint
from linkcore.settings import Settings

from support.checking import article, check_links, closed_port
from support.projects import linkguard, write
from support.web import Reply

PATH = ".cache/linkguard/history.sqlite"
FORMAT_1 = """
    CREATE TABLE links (url TEXT PRIMARY KEY, checked REAL NOT NULL, last_ok REAL, failing_since REAL) WITHOUT ROWID;
    CREATE TABLE hosts (origin TEXT PRIMARY KEY, since REAL NOT NULL, checked REAL NOT NULL, runs INTEGER NOT NULL);
    CREATE TABLE runs (date TEXT PRIMARY KEY, checked INTEGER, errors INTEGER, warnings INTEGER, notices INTEGER);
    INSERT INTO links VALUES ('https://a.org/', 1798761600, 1798588800, 1798675200);
    INSERT INTO runs VALUES ('2027-01-01', 9, 1, 2, 3);
    PRAGMA user_version = 1;
"""


@pytest.fixture
def on_day(tmp_path, monkeypatch):
    def run(day, *links, **settings):
        monkeypatch.setattr(time, "time", lambda: calendar.timegm((2027, 3, day, 12, 0, 0)))
        return check_links(tmp_path, *links, external_links={"cache_ttl_days": 0}, **settings)

    return run


def test_findings_and_the_command_say_when_a_link_last_worked(tmp_path, serve, on_day):
    server = serve({"/": article(), "/doc": article()})
    link = server.url + "/doc"
    on_day(1, link)
    del server.routes["/doc"]
    on_day(2, link)
    result = on_day(5, link)
    assert (result.findings[0].last_ok, result.findings[0].failing_since) == ("2027-03-01", "2027-03-02")
    assert [point.errors for point in result.trend] == [0, 1, 1]
    assert (
        "last worked 2027-03-01, failing since 2027-03-02" in linkguard("history", link, cwd=tmp_path).stdout
    )
    assert len(on_day(20, server.url, history={"retention_days": 10}).trend) == 1
    records = json.loads(linkguard("history", "--format", "json", cwd=tmp_path).stdout)
    assert [record["url"] for record in records] == [server.url + "/"]


@pytest.mark.parametrize(
    ("days", "others_answer", "kind"),
    [
        ((1, 8, 15), True, "dead"),
        ((1, 15), True, "unverifiable"),
        ((1, 2, 14), True, "unverifiable"),
        ((1, 8, 15), False, "unverifiable"),
    ],
)
def test_a_host_that_is_down_for_weeks_is_dead(serve, on_day, days, others_answer, kind):
    down = [f"http://down.test:{closed_port()}/", "http://servfail.test/"]
    others = [serve(other=reply).url for reply in (Reply(403), Reply(429, headers={"Retry-After": "999"}))]
    results = [on_day(day, *down, *others * others_answer) for day in days]
    assert [finding.kind for finding in results[-1].findings] == [
        kind,
        kind,
        *["blocked", "unverifiable"] * others_answer,
    ]


def test_format_1_opens(tmp_path):
    write(tmp_path, {PATH: b""})
    sqlite3.connect(tmp_path / PATH).executescript(FORMAT_1).connection.close()
    with History(Settings(), tmp_path) as history:
        assert history.links() == [("https://a.org/", "2027-01-01", "2026-12-30", "2026-12-31")]
        assert history.trend() == [TrendPoint("2027-01-01", 9, 1, 2, 3)]


def test_a_key_that_format_1_held_is_masked_and_its_link_still_found(tmp_path):
    key = "Zq81LmP04xTb7Ke2VnR59cWd"
    write(tmp_path, {PATH: b""})
    script = FORMAT_1.replace("https://a.org/", f"https://a.org/?rlkey={key}")
    sqlite3.connect(tmp_path / PATH).executescript(script).connection.close()
    with History(Settings(), tmp_path) as history:
        assert history.link(f"https://a.org/?rlkey={key}").last_ok == "2026-12-30"
    assert key.encode() not in (tmp_path / PATH).read_bytes()


def test_a_damaged_history_is_set_aside(tmp_path, serve):
    write(tmp_path, {PATH: b"junk" * 999})
    link = serve({"/": article()}).url
    assert "it is kept as history.sqlite.damaged-" in check_links(tmp_path, link).notes[0]
    assert [file.read_bytes() for file in tmp_path.glob(f"{PATH}.damaged-*")] == [b"junk" * 999]
    assert check_links(tmp_path, link).notes == []


@pytest.mark.parametrize(
    ("statement", "said"), [("PRAGMA user_version = 99", "a newer linkguard"), ("BEGIN EXCLUSIVE", "locked")]
)
def test_a_newer_or_locked_history_is_left_alone(tmp_path, serve, monkeypatch, statement, said):
    monkeypatch.setattr("linkcore.history.LOCK_WAIT_S", 0.05)
    server = serve({"/": article(), "/a": article()})
    check_links(tmp_path, server.url)
    other = sqlite3.connect(tmp_path / PATH)
    other.execute(statement)
    result = check_links(tmp_path, server.url + "/a")
    assert said in result.notes[0]
    assert (result.coverage.ok, other.execute("SELECT count(*) FROM links").fetchone()) == (1, (1,))
    other.close()

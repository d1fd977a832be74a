"""When each link last worked and since when it fails. Unlike the cache, this cannot be fetched again."""

import contextlib
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from linkcore import urls
from linkcore.classes import GONE, UNSETTLED
from linkcore.files import HISTORY_FILE, LOCK_WAIT_S, is_damage, make_state_dir, require_inside
from linkcore.model import TrendPoint, Verdict
from linkcore.settings import Settings

# The format's version is the number of these that have run, kept in PRAGMA user_version. Only append.
_MIGRATIONS = (
    (
        "CREATE TABLE links (url TEXT PRIMARY KEY, checked REAL NOT NULL, last_ok REAL, failing_since REAL)"
        " WITHOUT ROWID",
        "CREATE TABLE hosts (origin TEXT PRIMARY KEY, since REAL NOT NULL, checked REAL NOT NULL,"
        " runs INTEGER NOT NULL)",
        "CREATE TABLE runs (date TEXT PRIMARY KEY, checked INTEGER, errors INTEGER, warnings INTEGER,"
        " notices INTEGER)",
    ),
    ("UPDATE OR REPLACE links SET url = redacted(url) WHERE url != redacted(url)",),  # keys known by shape
)

Rows = Iterable[Sequence[object]]

DAY_S = 86400
DEAD_AFTER_RUNS, DEAD_AFTER_S = 3, 14 * DAY_S

_RECORD_LINK = """
    INSERT INTO links VALUES (?1, ?2, iif(?3, ?2, NULL), iif(NOT ?3, ?2, NULL))
    ON CONFLICT (url) DO UPDATE SET checked = ?2, last_ok = iif(?3, ?2, last_ok),
        failing_since = iif(?3, NULL, coalesce(failing_since, excluded.failing_since))
"""
_RECORD_HOST = """
    INSERT INTO hosts VALUES (?1, ?2, ?2, 1) ON CONFLICT (origin) DO UPDATE SET checked = ?2, runs = runs + 1
"""
_LINKS = """
    SELECT url, date(checked, 'unixepoch'), date(last_ok, 'unixepoch'), date(failing_since, 'unixepoch')
    FROM links
"""


class Database:
    """The history's SQLite file, which is opened at its first use and made by the first write.

    After a fault, `problem` says what it was, reads find nothing and writes are dropped.
    """

    def __init__(self, path: Path, root: Path) -> None:
        self.path, self._root = path, root
        self.problem = ""
        self._connection: sqlite3.Connection | None = None

    def read(self, query: str, *values: object) -> list[Any]:
        with self._surviving_faults():
            if not self.problem and self.path.exists():
                return self._open().execute(query, values).fetchall()
        return []

    def write(self, *statements: tuple[str, Rows]) -> None:
        with self._surviving_faults():
            if not self.problem:
                with self._open() as connection:
                    connection.execute("BEGIN IMMEDIATE")
                    for statement, rows in statements:
                        connection.executemany(statement, rows)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            require_inside(self.path, self._root)
            make_state_dir(self.path.parent)
            self._connection = sqlite3.connect(
                self.path, timeout=LOCK_WAIT_S, isolation_level=None, check_same_thread=False
            )
            if _version(self._connection) < len(_MIGRATIONS):
                _migrate(self._connection)
        return self._connection

    @contextlib.contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.close()
            self.problem = getattr(error, "strerror", None) or str(error)
            if is_damage(error):
                self._set_aside()

    def _set_aside(self) -> None:
        aside = self.path.with_name(f"{self.path.name}.damaged-{time.time_ns()}")
        with contextlib.suppress(OSError):
            self.path.rename(aside)
            self.problem += f"; it is kept as {aside.name}, and the next run starts a new one"


def _version(connection: sqlite3.Connection) -> int:
    """Returns the file's format. Raises NotSupportedError if a newer linkguard wrote it."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_MIGRATIONS):
        raise sqlite3.NotSupportedError(f"a newer linkguard wrote it (format {version})")
    return version


def _migrate(connection: sqlite3.Connection) -> None:
    connection.create_function("redacted", 1, urls.redact)
    connection.execute("PRAGMA secure_delete = ON")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for migration in _MIGRATIONS[_version(connection) :]:  # another build may have got here first
            for statement in migration:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")


class LinkRecord(NamedTuple):
    url: str
    checked: str  # ISO dates, in UTC
    last_ok: str | None
    failing_since: str | None


class History:
    """One run's view of the history.

    All that it records has one time, and each write also drops that table's expired rows.
    """

    def __init__(self, settings: Settings, root: Path) -> None:
        self.database = Database(settings.state_dir(root) / HISTORY_FILE, root)
        self._now = time.time()
        self._oldest = self._now - settings.history.retention_days * DAY_S

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    @property
    def notes(self) -> list[str]:
        problem = self.database.problem
        return [f"went on without the history at {self.database.path}: {problem}"] if problem else []

    def link(self, url: str) -> LinkRecord | None:
        rows = self.database.read(f"{_LINKS} WHERE url = ?", _key(url))
        return LinkRecord(*rows[0]) if rows else None

    def with_dates(self, verdict: Verdict, url: str) -> Verdict:
        """Returns a failing link's verdict with the days on which it last worked and began to fail."""
        if verdict.kind in (*GONE, *UNSETTLED) and (record := self.link(url)):
            return replace(verdict, last_ok=record.last_ok, failing_since=record.failing_since)
        return verdict

    def links(self, containing: str = "") -> list[LinkRecord]:
        rows = self.database.read(f"{_LINKS} WHERE instr(url, ?) ORDER BY url", _key(containing))
        return [LinkRecord(*row) for row in rows]

    def last_checked(self, links: Collection[str]) -> dict[str, float]:
        """Returns when each link was last checked, in Unix time. A link that never was is left out."""
        times = dict(self.database.read("SELECT url, checked FROM links")) if links else {}
        if not times:
            return {}
        return {url: times[key] for url in links if (key := _key(url)) in times}

    def record_links(self, outcomes: Mapping[str, bool | None]) -> None:
        """Records for each link that it worked (True), failed (False) or could not be judged (None)."""
        self.database.write(
            (_RECORD_LINK, [(_key(url), self._now, worked) for url, worked in outcomes.items()]),
            ("DELETE FROM links WHERE checked < ?", [(self._oldest,)]),
        )

    def record_hosts(self, answered: Collection[str], unreached: Collection[str]) -> dict[str, str]:
        """Records which origins answered, and returns those that are down for weeks, and since when."""
        self.database.write(
            ("DELETE FROM hosts WHERE checked < ?", [(self._oldest,)]),
            ("DELETE FROM hosts WHERE origin = ?", [(origin,) for origin in answered]),
            (_RECORD_HOST, [(origin, self._now) for origin in unreached]),
        )
        query = "SELECT origin, date(since, 'unixepoch') FROM hosts WHERE runs >= ? AND checked - since >= ?"
        return dict(self.database.read(query, DEAD_AFTER_RUNS, DEAD_AFTER_S))

    def record_run(self, checked: int, errors: int, warnings: int, notices: int) -> list[TrendPoint]:
        """Records these counts as today's, and returns the trend with them."""
        today = TrendPoint(
            time.strftime("%Y-%m-%d", time.gmtime(self._now)), checked, errors, warnings, notices
        )
        if self.trend()[-1:] != [today]:
            self.database.write(
                (
                    "REPLACE INTO runs VALUES (?, ?, ?, ?, ?)",
                    [(today.date, checked, errors, warnings, notices)],
                ),
                ("DELETE FROM runs WHERE date < date(?, 'unixepoch')", [(self._oldest,)]),
            )
        return self.trend()

    def trend(self) -> list[TrendPoint]:
        return [TrendPoint(*row) for row in self.database.read("SELECT * FROM runs ORDER BY date")]


def _key(url: str) -> str:
    """Returns the URL without its fragment or secrets."""
    return urls.redact(urls.without_fragment(url))

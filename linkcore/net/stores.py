"""The cache's two backends. Records are bytes that we encode, so requests-cache's pickle never runs."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

lazy from redis.backoff import NoBackoff
lazy from redis.retry import Retry
lazy from requests_cache.backends.redis import RedisDict

from linkcore.errors import CacheError, LinkguardError
from linkcore.files import LOCK_WAIT_S, is_damage, make_state_dir, require_inside
lazy from linkcore.net.table import LockingTable

_BATCH = 900  # keys in one query
_READ = "SELECT key, value FROM links WHERE +expires > ? AND key IN ({})"  # the + keeps to the keys' index


class Store(Protocol):
    def read(self, keys: Sequence[str]) -> list[bytes | None]: ...
    def write(self, records: Mapping[str, tuple[bytes, float]]) -> None: ...
    def count(self) -> int: ...
    def prune(self) -> None: ...
    def clear(self) -> None: ...
    def close(self) -> None: ...


class _Record(bytes):
    """The backends take a record's expiry from these attributes."""

    expires_unix: int
    expires_delta: int


def _record(data: bytes, ttl_s: float) -> _Record:
    record = _Record(data)
    record.expires_delta = int(ttl_s) + 1
    record.expires_unix = int(time.time()) + record.expires_delta
    return record


def _batches(keys: Sequence[str]) -> Iterator[Sequence[str]]:
    return (keys[at : at + _BATCH] for at in range(0, len(keys), _BATCH))


class SQLiteStore:
    def __init__(self, folder: Path, root: Path) -> None:
        self._path, self._root = folder / "cache.sqlite", root
        self._reader: sqlite3.Connection | None = None

    @cached_property
    def _table(self) -> Any:
        require_inside(self._path, self._root)
        make_state_dir(self._path.parent)
        return LockingTable(self._path, "links", serializer=None, timeout=LOCK_WAIT_S)

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        """Reads records straight from the file: importing requests-cache would be half of a cached run."""
        found: dict[str, bytes] = {}
        with self._faults():
            if db := self._reader or self._open_reader():
                for batch in _batches(keys):
                    found.update(db.execute(_READ.format(",".join("?" * len(batch))), (time.time(), *batch)))
        return [found.get(key) for key in keys]

    def _open_reader(self) -> sqlite3.Connection | None:
        """Opens the file for reading, or returns None until something has been written."""
        require_inside(self._path, self._root)
        if not self._path.exists():
            return None
        self._reader = sqlite3.connect(self._path, timeout=LOCK_WAIT_S, check_same_thread=False)
        if not self._reader.execute("SELECT 1 FROM sqlite_master WHERE name = 'links'").fetchone():
            self._close_reader()
        return self._reader

    def _close_reader(self) -> None:
        if self._reader:
            self._reader.close()
            self._reader = None

    def write(self, records: Mapping[str, tuple[bytes, float]]) -> None:
        with self._faults(), self._table.bulk_commit():
            self.prune()
            for key, (data, ttl_s) in records.items():
                self._table[key] = _record(data, ttl_s)

    def count(self) -> int:
        with self._faults():
            return len(self._table)

    def prune(self) -> None:
        with self._faults(), self._table.connection(commit=True) as db:
            db.execute("DELETE FROM links WHERE expires <= ?", (time.time(),))

    def clear(self) -> None:
        with self._faults():
            self._table.clear()

    def close(self) -> None:
        self._close_reader()
        if "_table" in self.__dict__:
            self._table.close()

    @contextlib.contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CacheError(error.strerror) from None
        except sqlite3.Error as error:
            if not is_damage(error):
                raise CacheError(str(error)) from None
            self.close()  # Windows deletes no open file
            with contextlib.suppress(OSError):
                self._path.unlink()
            raise CacheError(f"{error}; the next run starts a new one") from None


class RedisStore:
    def __init__(self, url: str) -> None:
        try:
            import redis
        except ImportError:
            raise LinkguardError("a redis:// cache needs the `redis` extra: pip install redis") from None
        self._errors = (redis.RedisError, OSError)
        limits = {"socket_timeout": 2, "socket_connect_timeout": 2, "retry": Retry(NoBackoff(), 0)}
        try:
            self._redis: Any = redis.Redis.from_url(url, **limits)
        except ValueError, TypeError:
            raise LinkguardError("`cache` is not a valid Redis URL") from None
        self._pipeline = self._redis.pipeline(transaction=False)
        self._records: Any = RedisDict("linkguard", connection=self._redis, serializer=None)
        self._writes = RedisDict("linkguard", connection=self._pipeline, serializer=None, ttl_offset=0)

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        rows = []
        with self._faults():
            for batch in _batches(keys):
                rows += self._redis.mget(self._records._bkeys(batch))
        return rows

    def write(self, records: Mapping[str, tuple[bytes, float]]) -> None:
        with self._faults():
            for key, (data, ttl_s) in records.items():
                self._writes[key] = _record(data, ttl_s)
            self._pipeline.execute()

    def count(self) -> int:
        with self._faults():
            return len(self._records)

    def prune(self) -> None:
        """Redis drops expired records by itself."""

    def clear(self) -> None:
        with self._faults():
            self._records.clear()

    def close(self) -> None:
        self._redis.close()

    @contextlib.contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            raise CacheError(str(error)) from None

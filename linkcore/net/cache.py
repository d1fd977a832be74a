"""What servers said, as JSON in a requests-cache backend. A cache that fails is left, with a note."""

import contextlib
import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from linkcore import log, urls
from linkcore.errors import CacheError
from linkcore.settings import REDIS_SCHEMES, Settings
lazy from linkcore.net import stores
lazy from linkcore.net.stores import Store

FORMAT = 3  # part of every key, so that no version reads another's records
_FLUSH_EVERY_S = 3.0


class Cache:
    def __init__(self, settings: Settings, root: Path) -> None:
        self.notes: list[str] = []
        self.ttl_s = settings.external_links.cache_ttl_days * 86400
        self._is_redis = settings.cache.startswith(REDIS_SCHEMES)
        self._place = settings.cache if self._is_redis else str(settings.state_dir(root))
        self.name = urls.redact(self._place)
        self._root = root
        self._usable = self.ttl_s > 0
        self._written: set[str] = set()
        self._unsaved: dict[str, tuple[bytes, float]] = {}
        self._flushed_at = time.monotonic()

    @cached_property
    def store(self) -> Store:
        if self._is_redis:
            return stores.RedisStore(self._place)
        return stores.SQLiteStore(Path(self._place), self._root)

    def get[T](self, name: str, shape: type[T]) -> T | None:
        return self.get_many([name], shape)[0]

    def get_many[T](self, names: Sequence[str], shape: type[T]) -> list[T | None]:
        rows: Sequence[bytes | None] = [None] * len(names)
        if self._usable and names:
            with self._surviving_faults():
                rows = self.store.read([_key(name) for name in names])
        decoder = msgspec.json.Decoder(shape)
        return [_decode(decoder, row) if row else None for row in rows]

    def put(self, name: str, value: object, ttl_s: float | None = None) -> None:
        ttl_s = self.ttl_s if ttl_s is None else ttl_s
        if self._usable and ttl_s > 0:
            self._unsaved[_key(name)] = (msgspec.json.encode(value), ttl_s)
            if time.monotonic() - self._flushed_at > _FLUSH_EVERY_S:
                self.flush()

    def flush(self) -> None:
        if self._usable and self._unsaved:
            with self._surviving_faults():
                self.store.write(self._unsaved)
                self._written.update(self._unsaved)
        self._unsaved, self._flushed_at = {}, time.monotonic()

    def retract(self, names: Iterable[str]) -> None:
        """Takes back these records and all that this process has put, and keeps no more."""
        log.debug("cache: nothing of this run is kept")
        self._unsaved = dict.fromkeys(self._written.union(map(_key, names)), (b"", 0.0))
        self.flush()
        self._usable = False

    def close(self) -> None:
        self.flush()
        if "store" in self.__dict__:
            self.store.close()

    @contextlib.contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        try:
            yield
        except CacheError as error:
            self._usable = False
            self.notes.append(f"went on without the cache at {self.name}: {error}")


def _key(name: str) -> str:
    """Returns a digest of the name, because a URL may hold a secret."""
    return hashlib.sha256(f"{FORMAT} {name}".encode(errors="replace")).hexdigest()[:32]


def _decode[T](decoder: msgspec.json.Decoder[T], row: bytes) -> T | None:
    try:
        return decoder.decode(row)
    except ValueError, TypeError, RecursionError:  # a CI cache comes from elsewhere
        return None

"""requests-cache's SQLite table, made to fail where the original would hang or lose a write."""

import contextlib
from collections.abc import Iterator

from requests_cache.backends.sqlite import SQLiteDict


class LockingTable(SQLiteDict):
    @contextlib.contextmanager
    def _acquire_sqlite_lock(self) -> Iterator[None]:
        """Holds a transaction, or fails.

        The original retries a locked database for ever, and drops a failed write silently.
        """
        assert self._connection
        self._connection.execute("BEGIN IMMEDIATE")
        self._active_transaction = True
        try:
            with self._connection:
                yield
        finally:
            self._active_transaction = False

"""When each link last worked and since when it fails. Unlike the cache, this cannot be fetched again."""

from linkcore.history.store import History, LinkRecord

__all__ = ["History", "LinkRecord"]

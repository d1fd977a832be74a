"""What the cache and the history share: their folder, and how they meet SQLite's faults."""

from pathlib import Path

HISTORY_FILE = "history.sqlite"
LOCK_WAIT_S = 2.0  # other builds hold the lock for milliseconds
_CORRUPT, _NOT_A_DATABASE = 11, 26


def make_state_dir(folder: Path) -> None:
    """Makes a folder that git ignores. One that already holds other things is left as it is."""
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        (folder / ".gitignore").write_text("*\n")


def is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (_CORRUPT, _NOT_A_DATABASE)

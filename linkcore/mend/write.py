"""Which files may be edited, and writing them so that nothing is lost."""

import errno
import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from linkcore import log
from linkcore.errors import LinkguardError
from linkcore.files import is_under, make_state_dir, relative, require_inside, write_atomically
from linkcore.site.map import SiteMap
from linkcore.source.files import SourceFile, Unreadable, read_bytes
from linkcore.source.folders import is_installed

CHANGED = "the file changed during the run"
_LOCK_FILE = "fix.lock"


class WriteError(Exception):
    """The file is as it was. The message says why."""


@contextmanager
def only_writer(state_dir: Path, root: Path) -> Iterator[None]:
    """Keeps a second `fix` out. SQLite's lock works on every system, and ends with its process."""
    path = state_dir / _LOCK_FILE
    with ExitStack() as held:
        try:
            require_inside(path, root)
            make_state_dir(state_dir)
            lock = held.enter_context(closing(sqlite3.connect(path, timeout=0)))
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise LinkguardError(
                    "another `linkguard fix` is editing this project; run this one when it has ended"
                ) from None
            log.debug("going on without a lock: %s", error)  # each file is still compared before its write
        yield


def why_not_editable(source: SourceFile, site: SiteMap) -> str | None:
    path = source.path
    root = os.path.realpath(site.project.root)
    if not (is_under(path, root) or _is_an_extra_file(path, site)):
        return "the file is outside the project"
    if is_installed(relative(path, root)):
        return "the file belongs to an installed package, or to git"
    if site.project.is_built_file(path) and not site.sources.is_content(path):
        return "the file is part of the built site"
    try:
        status = os.stat(path)
    except OSError:
        return CHANGED
    if source.changed or os.path.realpath(path) != path or not holds(source, source.exact):
        return CHANGED
    if not (status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        return "the file is read-only"
    if status.st_nlink > 1:
        return "the file has hard links, which writing would break"
    return None


def _is_an_extra_file(path: str, site: SiteMap) -> bool:
    """Whether `extra_files` names this file of the repository, such as the README above a site's folder."""
    if not is_under(path, os.path.realpath(site.sources.readable_folder)):
        return False
    named = (file for glob in site.settings.extra_files for file in site.sources.matching(glob))
    return path in map(os.path.realpath, named)


def holds(source: SourceFile, text: str) -> bool:
    """Whether the file has that text now."""
    try:
        return read_bytes(source.path)[0] == text.encode("utf-8", "surrogateescape")
    except Unreadable:
        return False


def write(source: SourceFile, text: str) -> None:
    try:
        write_atomically(Path(source.path), text.encode("utf-8", "surrogateescape"))
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        raise WriteError("the disk is full" if is_full else error.strerror) from None
    log.debug("wrote %s", source.name)


def remove_leftovers(folder: str) -> None:
    """Deletes the temporary files that a killed run may have left.

    They are hidden, so generators skip them.
    """
    with suppress(OSError):
        for leftover in Path(folder).glob(f".linkguard-{'[0-9a-f]' * 12}.tmp"):
            leftover.unlink()

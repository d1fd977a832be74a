"""Where files, programs and linkguard's own state are, and how a file is written safely."""

import errno
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
lazy import shutil

_RETRY_PAUSES_S = (0.02, 0.05, 0.1, 0.3, 0.5, 0)  # after each try

HISTORY_FILE = "history.sqlite"
LOCK_WAIT_S = 2.0  # other builds hold the lock for milliseconds
_CORRUPT, _NOT_A_DATABASE = 11, 26


def in_project(root: Path, name: str) -> Path:
    """Returns the absolute path for one that the settings give."""
    return root / os.path.expanduser(name)


def relative(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> str:
    """Returns a path as seen from a folder, with forward slashes. It stays absolute on another drive."""
    path, start = os.fspath(path), os.path.join(folder, "")
    if path.startswith(start) and os.path.normpath(path) == path:  # the usual case, and far quicker
        return path.removeprefix(start).replace(os.sep, "/") or "."
    with suppress(ValueError):
        path = os.path.relpath(path, folder)
    return path.replace(os.sep, "/")


def is_under(path: str, folder: str | os.PathLike[str] | None) -> bool:
    if folder is None:
        return False
    start = os.path.join(os.path.normpath(folder), "")
    return os.path.normcase(path + os.sep).startswith(os.path.normcase(start))


def find_program(name: str) -> str | None:
    """Returns the path of a program on PATH.

    Windows would try the working folder first, where a pull request may have put one.
    """
    if os.name != "nt" or os.path.dirname(name):
        return shutil.which(name)
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for file in (name, f"{name}.exe"):
            if file.lower().endswith(".exe") and os.path.isfile(path := os.path.join(folder, file)):
                return path
    return None


def leads_out(path: str | Path, folder: str | Path) -> bool:
    """Whether a symlink in the folder takes the path out of it, or into git's own files.

    A path that is plainly elsewhere is the user's choice. A symlink may come with a pull request.
    """
    named, real_folder = Path(os.path.abspath(path)), os.path.realpath(folder)
    if not (named.is_relative_to(os.path.abspath(folder)) or named.is_relative_to(real_folder)):
        return False
    real = Path(os.path.realpath(path))
    return not real.is_relative_to(real_folder) or (".git" in real.parts and ".git" not in named.parts)


def require_inside(path: Path, root: Path) -> None:
    """Raises OSError if a symlink leads a path out of the project.

    Call it before state or a report is written, or its folder made.
    """
    if leads_out(path, root):
        raise OSError(errno.EPERM, "a symlink leads it out of the project", os.fspath(path))


def readable_folder(root: Path) -> Path:
    """Returns how far symlinks among the sources may lead.

    Docs in a sub-folder often link the README above it.
    """
    for folder in (root, *root.parents):
        if os.path.exists(folder / ".git"):
            return folder
    return root


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces the file that `path` leads to, keeping its mode and owner. Raises OSError."""
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    # /dev/stdout looks like a regular file when the shell has redirected it to one.
    if old and (not stat.S_ISREG(old.st_mode) or str(path.parent) in ("/dev", "/dev/fd")):
        with path.open("ab") as stream:
            stream.write(data)
        return
    if old and os.name == "nt" and not old.st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, "the file is read-only", os.fspath(path))
    target = path.resolve()
    # Not named after the target, whose own name may already be as long as the file system allows.
    temporary = target.with_name(f".linkguard-{os.urandom(6).hex()}.tmp")
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            if hasattr(os, "chown"):
                with suppress(OSError):  # only root may, and only root needs to
                    os.chown(temporary, old.st_uid, old.st_gid)
            temporary.chmod(mode)  # the umask took bits away
        _replace(temporary, target)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def _replace(temporary: Path, target: Path) -> None:
    """Moves the new file into place, with a few more tries on Windows.

    Windows replaces no file that is open, and a virus scanner opens each for a moment.
    """
    if os.name != "nt":
        temporary.replace(target)
        return
    for pause_s in _RETRY_PAUSES_S:
        with suppress(PermissionError):
            temporary.replace(target)
            return
        time.sleep(pause_s)
    raise PermissionError(errno.EACCES, "another program has it open, or access is denied", os.fspath(target))


def make_state_dir(folder: Path) -> None:
    """Makes a folder that git ignores. One that already holds other things is left as it is."""
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        (folder / ".gitignore").write_text("*\n")


def is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (_CORRUPT, _NOT_A_DATABASE)

"""Where a setting's file is, and writing one so that a crash leaves the old bytes or the new."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def in_project(root: Path, name: str) -> Path:
    """A path from the settings."""
    return root / os.path.expanduser(name)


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
        temporary.replace(target)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise

"""Writing to stdout and stderr, whatever their encoding."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

_READER_IS_GONE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)
_VIRTUAL_TERMINAL_PROCESSING = 0x4


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and _enable_escapes(stream)


def _enable_escapes(terminal: TextIO) -> bool:
    """Whether a terminal obeys escape sequences, which Windows' classic console must first be told to."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel = ctypes.windll.kernel32
        console, mode = ctypes.c_void_p(msvcrt.get_osfhandle(terminal.fileno())), ctypes.c_ulong()
        if not kernel.GetConsoleMode(console, ctypes.byref(mode)):
            return False
        return bool(kernel.SetConsoleMode(console, mode.value | _VIRTUAL_TERMINAL_PROCESSING))
    return True


def write_text(text: str, stream: TextIO) -> None:
    """Writes text for people. A character that the console lacks is shown as an escape."""
    encoding = stream.encoding or "utf-8"
    with _until_the_reader_leaves(stream):
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()


def write_utf8(text: str, stream: TextIO) -> None:
    """Writes text for programs, such as `git apply` or a CI runner, which ignore the console's encoding."""
    if not text:
        return
    with _until_the_reader_leaves(stream):
        stream.flush()
        stream.buffer.write(text.encode("utf-8", "surrogateescape"))
        stream.buffer.flush()


@contextmanager
def _until_the_reader_leaves(stream: TextIO) -> Iterator[None]:
    """Ignores a closed pipe.

    A reader such as `head` may have had enough. That must not change the exit status.
    """
    try:
        yield
    except OSError as error:
        if error.errno not in _READER_IS_GONE:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

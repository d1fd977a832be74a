"""Starts a process that runs one function over a pair of pipes.

multiprocessing would run a generator's main script again, and takes longer to import than a small check.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple
lazy import subprocess

import linkcore

Work = Callable[[IO[bytes], IO[bytes]], None]  # from what it reads to what it writes

_START = "import sys; sys.path += sys.argv[1:]; from {module} import {name}; {name}({arguments})"
_INSTALLED = ("site-packages", "dist-packages")

_PROCESSOR_FIELD = 36  # of /proc/self/stat, counted after the command's name; see proc_pid_stat(5)


def python_command(function: Callable[..., None], arguments: str = "", *options: str) -> list[str]:
    """Returns the command that calls one of linkcore's functions in a new interpreter.

    That gets no folder that a hook or a config has put on sys.path, where a `types.py` would hide Python's.
    """
    installed = [folder for folder in map(str, sys.path) if os.path.basename(folder) in _INSTALLED]
    ours = os.path.dirname(linkcore.__path__[0])
    start = _START.format(module=function.__module__, name=function.__name__, arguments=arguments)
    return [sys.executable or "", *options, "-P", "-c", start, *installed, ours]


class Child(NamedTuple):
    orders: IO[bytes]
    answers: IO[bytes]
    kill: Callable[[], object]
    wait: Callable[[], object]

    def stop(self) -> None:
        self.kill()
        threading.Thread(target=self.wait, daemon=True).start()


def can_fork() -> bool:
    """Only on Linux, and only with no other thread, be it a C library's: it could hold a lock."""
    try:
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    except OSError:
        return False


def fork(work: Work) -> Child:
    """The child is at work at once, since it has nothing to import. Raises OSError."""
    assert sys.platform != "win32"
    from_parent, to_child = os.pipe()
    from_child, to_parent = os.pipe()
    with open(from_parent, "rb") as orders, open(to_parent, "wb") as answers:
        ours = open(to_child, "wb"), open(from_child, "rb")  # noqa: SIM115
        pid = os.fork()
        if pid == 0:
            try:
                for end in ours:
                    end.close()
                work(orders, answers)
            finally:
                os._exit(0)  # it must not run the parent's exit handlers, or flush its files
    return Child(*ours, kill=lambda: os.kill(pid, signal.SIGKILL), wait=lambda: os.waitpid(pid, 0))


def spawn(work: Work) -> Child:
    """A new interpreter. Raises OSError."""
    process = subprocess.Popen(
        python_command(work, "sys.stdin.buffer, sys.stdout.buffer", "-S"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    assert process.stdin and process.stdout
    return Child(process.stdin, process.stdout, process.kill, process.wait)


@contextmanager
def on_one_core() -> Iterator[None]:
    """They take turns with the GIL anyway, and passing it between cores costs a sixth of a quick crawl.

    Threads and processes that start meanwhile stay on that core. Only Linux offers the choice.
    """
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    with suppress(OSError):
        fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
        os.sched_setaffinity(0, {int(fields[_PROCESSOR_FIELD])})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)

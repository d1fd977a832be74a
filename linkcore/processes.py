"""Starts child processes, each of which runs one function over a pair of pipes.

multiprocessing would run a generator's main script again, and takes longer to import than a small check.
"""

import importlib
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
lazy from linkcore.files import readable_folder

Work = Callable[[IO[bytes], IO[bytes]], None]  # from what it reads to what it writes

_START = "import sys; sys.path += sys.argv[3:]; from linkcore.processes import serve; serve(*sys.argv[1:3])"
_INSTALLED = ("site-packages", "dist-packages")

_PROCESSOR_FIELD = 36  # of /proc/self/stat, counted after the command's name; see proc_pid_stat(5)


class Child(NamedTuple):
    orders: IO[bytes]
    answers: IO[bytes]
    kill: Callable[[], object]
    wait: Callable[[], object]

    def stop(self) -> None:
        """Kills the process, and lets another thread wait for its end."""
        self.kill()
        threading.Thread(target=self.wait, daemon=True).start()


def can_fork() -> bool:
    """Whether forking is safe: only on Linux, and only with no other thread, which could hold a lock."""
    try:
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    except OSError:
        return False


def fork(work: Work) -> Child:
    """Runs a function in a copy of this process, which has nothing to import. It raises OSError."""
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


def spawn(work: Work, project: Path) -> Child:
    """Runs one of linkcore's functions in a new interpreter.

    It raises OSError if there is none to spare. The child gets none of the project's folders on its path,
    where a `types.py` would hide Python's. It is in a process group of its own, so that Ctrl-C reaches it
    only through us.
    """
    installed = [folder for folder in map(str, sys.path) if os.path.basename(folder) in _INSTALLED]
    ours, top = os.path.dirname(linkcore.__path__[0]), readable_folder(project).resolve()
    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    kept = [name for name in folders if name and not Path(name).resolve().is_relative_to(top)]
    process = subprocess.Popen(
        [sys.executable or "", "-P", "-c", _START, work.__module__, work.__name__, *installed, ours],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(kept)},
        start_new_session=os.name != "nt",
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdin and process.stdout
    return Child(process.stdin, process.stdout, process.kill, process.wait)


def serve(module: str, function: str) -> None:
    """Runs the function that `spawn` has named, in the child, and then ends the process."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not garble the answer
    # On Windows, a library that looks at stdin as it loads would wait until another thread's read ends.
    orders = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    with suppress(KeyboardInterrupt, BrokenPipeError, EOFError):  # the parent has gone, or is going
        getattr(importlib.import_module(module), function)(orders, answers)
    os._exit(0)


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keeps a crawl's threads on one core.

    They take turns with the GIL anyway, and passing it between cores costs a sixth of a quick crawl. Threads
    and processes that start meanwhile stay on that core. Only Linux offers the choice.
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

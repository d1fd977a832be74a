"""Whole-process times, taken in turns so that every command meets the same noise."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[object]

# Whatever is not on loopback goes to a proxy that is not there.
NOWHERE = "http://127.0.0.1:9"
ENV = {**os.environ, "http_proxy": NOWHERE, "https_proxy": NOWHERE, "no_proxy": "127.0.0.0/8,127.0.0.1"}
ENV["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{ENV['PATH']}"
ENV.pop("LINKGUARD_OFFLINE", None)


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s"


def installed(program: str) -> bool:
    if not (found := shutil.which(program, path=ENV["PATH"])):
        print(f"  {program} is not on PATH, and is left out")
    return bool(found)


def run(command: Command, cwd: Path, env: Mapping[str, str] = ENV) -> Timing:
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), cwd=cwd, env=env, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        errors = err.read().decode(errors="replace")
        if child.returncode not in (0, 1, 2 * (command[0] == "lychee")) or "Traceback" in errors:
            sys.exit(f"{command} failed: {errors[-2000:]}")
        return Timing(seconds, usage.ru_maxrss / 1024, out.read().decode(errors="replace"))


def side_by_side(
    commands: Mapping[str, Command], cwd: Path, runs: int, before: Callable[[], object] = lambda: None
) -> dict[str, Timing]:
    timings: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            before()
            timings[name].append(run(command, cwd))
    return {name: statistics.median_low(each) for name, each in timings.items()}


def show(label: str, timings: Mapping[str, Timing]) -> None:
    """The first command's time, and the others' as multiples of it."""
    (name, ours), *others = timings.items()
    rest = "".join(f"; {peer} {theirs} ({theirs.seconds / ours.seconds:.2f}x)" for peer, theirs in others)
    print(f"  {label}: {name} {ours}, {ours.megabytes:.0f} MB{rest}", flush=True)

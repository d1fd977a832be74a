"""Starts git, so that neither the user's configuration nor a hook's environment changes its answers."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from linkcore import log
from linkcore.files import find_program, readable_folder

# The user's configuration must not change the output, nor start other programs.
_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "diff.relative=false")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
# Git sets these for its hooks. They hold for the hook's own folder, and mislead a git in any other.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")


def run_locally(root: Path, arguments: Sequence[str], given: bytes) -> subprocess.CompletedProcess[bytes]:
    """Runs git without letting a partial clone fetch what it lacks. Raises OSError or ValueError."""
    environment = {**_environment(root), "GIT_NO_LAZY_FETCH": "1"}
    return subprocess.run(_command(arguments), cwd=root, input=given, env=environment, capture_output=True)


def run_to_fetch(root: Path, arguments: Sequence[str], given: bytes, limit_s: float) -> None:
    """Runs git only for what a partial clone fetches on the way, and ends it after the limit."""
    with subprocess.Popen(
        _command(arguments),
        cwd=root,
        env=_environment(root),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # with no terminal, ssh asks for no passphrase
    ) as process:
        try:
            process.communicate(given, timeout=limit_s)
        except subprocess.TimeoutExpired:
            log.debug("git has not fetched it in time")
        finally:
            _end_with_its_children(process)


def as_input(names: Sequence[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))


def _command(arguments: Sequence[str]) -> list[str]:
    log.debug("git %s", " ".join(arguments))
    program = find_program("git")
    if program is None:
        raise FileNotFoundError("it is not on PATH")
    return [program, *_OPTIONS, *arguments]


def _environment(root: Path) -> dict[str, str]:
    """Returns ours without a hook's variables, unless only they say where the repository is."""
    left_out = _OF_A_HOOK if (readable_folder(root) / ".git").exists() else ()
    return {name: value for name, value in os.environ.items() if name not in left_out} | _ENVIRONMENT


def _end_with_its_children(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        return
    if sys.platform == "win32":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGTERM)

"""The build's handle on its companion process. If that fails in any way, only time is lost."""

import contextlib
import pickle
import threading
import time
import weakref
from pathlib import Path
from queue import SimpleQueue
from typing import IO

from linkcore import log
from linkcore.errors import LinkguardError
from linkcore.processes import Child, spawn
from linkcore.run import companion_main
from linkcore.run.messages import Message, Outcome, PageWritten

_BATCH_S = 0.02
_LONGEST_WAIT_S = 0.1  # on Windows, Ctrl-C interrupts neither a wait nor the reading of a pipe
_LONGEST_SILENCE_S = 5.0


class Companion:
    def __init__(self, root: Path) -> None:
        """Starts the process for the project in `root`. Raises OSError if there is none to spare."""
        self._process = spawn(companion_main.main, root)
        self._heard_at = 0.0
        self._batch = b""
        self._sent_at = 0.0
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        self._answer: Outcome | LinkguardError | None = None
        self._has_answered = threading.Event()
        self.stop = weakref.finalize(self, _stop, self._process, self._outbox)  # at exit too
        # A process that has stopped reading would block whoever writes to it.
        threading.Thread(target=_write, args=(self._outbox, self._process.orders), daemon=True).start()

    def tell(self, message: Message) -> None:
        self._batch += companion_main.frame(pickle.dumps(message))
        # Waking the companion for each page would cost the build more than the rest of our hooks.
        if not isinstance(message, PageWritten) or time.monotonic() >= self._sent_at + _BATCH_S:
            self._outbox.put(self._batch)
            self._batch, self._sent_at = b"", time.monotonic()

    def outcome(self, deadline_s: float) -> Outcome | None:
        """Returns the answer to `Finish`, or None if the process has died or fallen silent."""
        self._heard_at, longest_silence_s = time.monotonic(), min(_LONGEST_SILENCE_S, deadline_s / 4)
        threading.Thread(target=self._read_answer, daemon=True).start()
        try:
            answer = self._await_answer(longest_silence_s)
        except KeyboardInterrupt:
            self._outbox.put(companion_main.frame(companion_main.INTERRUPT))
            answer = self._await_answer(longest_silence_s)
            if not isinstance(answer, Outcome):
                raise
            answer = answer._replace(interrupted=True)
        if isinstance(answer, LinkguardError):
            raise answer
        return answer

    def _await_answer(self, longest_silence_s: float) -> Outcome | LinkguardError | None:
        while not self._has_answered.wait(_LONGEST_WAIT_S):
            if time.monotonic() > self._heard_at + longest_silence_s:
                log.debug("the second process does not answer")
                return None
        return self._answer

    def _read_answer(self) -> None:
        try:
            with self._process.answers as pipe:
                while (answer := pickle.load(pipe)) is companion_main.ALIVE:
                    self._heard_at = time.monotonic()
            self._answer = answer
        except (OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
            log.debug("the second process has died, or was stopped: %s", error)
        finally:
            self._has_answered.set()


def _write(outbox: SimpleQueue[bytes], pipe: IO[bytes]) -> None:
    with contextlib.suppress(OSError), pipe:
        while data := outbox.get():
            pipe.write(data)
            pipe.flush()


def _stop(process: Child, outbox: SimpleQueue[bytes]) -> None:
    process.kill()
    outbox.put(b"")
    process.wait()

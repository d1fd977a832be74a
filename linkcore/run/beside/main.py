"""The companion's whole life. One thread listens to the build while another works."""

import _thread
import contextlib
import gc
import os
import pickle
import signal
import sys
import threading
import time
from queue import SimpleQueue
from typing import BinaryIO

INTERRUPT = b""  # in place of a message: Ctrl-C, which only the generator's process gets
ALIVE = None  # in place of an answer: the check is still under way
_ALIVE_EVERY_S = 0.1
_LENGTH_BYTES = 4


def frame(message: bytes) -> bytes:
    return len(message).to_bytes(_LENGTH_BYTES) + message


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not garble the answer
    # On Windows, a library that looks at stdin as it loads would wait until the listener's read ends.
    orders = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(200_000)
    messages: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(orders, messages), daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        _answer(answers, _work(messages, answers))
    os._exit(0)


def _listen(pipe: BinaryIO, messages: SimpleQueue[bytes]) -> None:
    """Keeps the pipe empty, so that the build never waits. It must not unpickle, which imports."""
    try:
        while length := pipe.read(_LENGTH_BYTES):
            message = pipe.read(int.from_bytes(length))
            if message == INTERRUPT:
                _thread.interrupt_main()
            else:
                messages.put(message)
    finally:
        os._exit(0)  # the build has ended, however it did


def _answer(pipe: BinaryIO, answer: object) -> None:
    pipe.write(pickle.dumps(answer))  # in one call, which another thread's cannot split
    pipe.flush()


def _show_signs_of_life(pipe: BinaryIO) -> None:
    with contextlib.suppress(OSError):
        while True:
            _answer(pipe, ALIVE)
            time.sleep(_ALIVE_EVERY_S)


def _work(messages: SimpleQueue[bytes], answers: BinaryIO) -> object:
    from linkcore.errors import LinkguardError
    from linkcore.run.beside.early import work_until_finish
    from linkcore.run.beside.messages import Message
    from linkcore.run.finish import finish_build

    def receive(may_wait: bool) -> Message | None:
        return pickle.loads(messages.get()) if may_wait or not messages.empty() else None

    try:
        order, head_start = work_until_finish(receive)
        # Only now: early work that is stuck must not hold the build, and from here on it would do the same.
        threading.Thread(target=_show_signs_of_life, args=(answers,), daemon=True).start()
        return finish_build(order, head_start)
    except LinkguardError as error:
        return error

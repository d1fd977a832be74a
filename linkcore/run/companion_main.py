"""The companion, a second process that works beside the generator and then finishes the check.

One thread listens to the build while another works.
"""

import _thread
import contextlib
import gc
import os
import pickle
import signal
import threading
import time
from queue import SimpleQueue
from typing import IO

from linkcore.errors import LinkguardError
lazy from linkcore.run.check import finish_build
lazy from linkcore.run.early import work_until_finish
lazy from linkcore.run.messages import Message

INTERRUPT = b""  # in place of a message: Ctrl-C, which only the generator's process gets
ALIVE = None  # in place of an answer: the check is still under way
_ALIVE_EVERY_S = 0.1
_LENGTH_BYTES = 4


def frame(message: bytes) -> bytes:
    return len(message).to_bytes(_LENGTH_BYTES) + message


def main(orders: IO[bytes], answers: IO[bytes]) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(200_000)
    messages: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(orders, messages), daemon=True).start()
    _answer(answers, _work(messages, answers))


def _listen(pipe: IO[bytes], messages: SimpleQueue[bytes]) -> None:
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


def _answer(pipe: IO[bytes], answer: object) -> None:
    pipe.write(pickle.dumps(answer))  # in one call, which another thread's cannot split
    pipe.flush()


def _show_signs_of_life(pipe: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        while True:
            _answer(pipe, ALIVE)
            time.sleep(_ALIVE_EVERY_S)


def _work(messages: SimpleQueue[bytes], answers: IO[bytes]) -> object:
    def receive(may_wait: bool) -> Message | None:
        return pickle.loads(messages.get()) if may_wait or not messages.empty() else None

    try:
        order, head_start = work_until_finish(receive)
        # Only now: early work that is stuck must not hold the build, and from here on it would do the same.
        threading.Thread(target=_show_signs_of_life, args=(answers,), daemon=True).start()
        return finish_build(order, head_start)
    except LinkguardError as error:
        return error

"""The bridges between blocking code and Playwright's asynchronous API."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future
from typing import Any


class LoopThread:
    """An event loop on a thread of its own, so that neither a host program's loop nor Ctrl-C meets it."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        # Whatever was waiting on a page fails when that page closes, which is no news to the user.
        self._loop.set_exception_handler(lambda loop, context: None)
        self._work: set[Future[Any]] = set()
        self._lock = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(target=self._loop.run_forever, name="browser", daemon=True)
        self._thread.start()

    def run[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Blocks for the result, from any thread. Raises CancelledError once `close` is called."""
        with self._lock:
            if self._closed:
                coroutine.close()
                raise CancelledError
            future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
            self._work.add(future)
        future.add_done_callback(self._work.discard)
        return future.result()

    def close(self, last: Coroutine[Any, Any, None]) -> None:
        """Cancels the work in hand, runs `last` and ends the thread."""
        with self._lock:
            self._closed = True
        for future in self._work.copy():
            future.cancel()
        try:
            asyncio.run_coroutine_threadsafe(_finish(last), self._loop).result()
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()


async def _finish(last: Coroutine[Any, Any, None]) -> None:
    await last
    if others := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in others:
            task.cancel()
        await asyncio.wait(others, timeout=1)


async def in_thread[T](function: Callable[[], T]) -> T:
    """Calls a blocking function on a thread which, unlike asyncio's, cannot keep the process alive."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)

"""A request under way, shared by the worker that sends it and the scheduler that may cut it off."""

import contextlib
import socket
import time
from typing import Any

from msgspec.structs import replace

from linkcore.net.tasks import Call, CallError, Request, Response


class Exchange:
    def __init__(self, request: Request, timeout_s: float) -> None:
        self.request = request
        self.timeout_s = timeout_s
        self.started_at = time.monotonic()
        self.sent_at = self.started_at  # later, if it has to connect first
        self.deadline = self.started_at + timeout_s
        self.sock: socket.socket | None = None
        self.head: Response | None = None  # the status and headers, once they have come
        self.chunks: list[bytes] = []
        self.cut = False

    def cut_off(self) -> Response:
        """Ends the request, and returns what has come so far.

        No socket timeout stops a dripping server; shutting the socket down does.
        """
        so_far = self.so_far()  # first, since to the worker a cut can look like a clean end
        self.cut = True
        if sock := self.sock:
            with contextlib.suppress(OSError, TypeError):
                socket.socket.shutdown(sock, socket.SHUT_RDWR)  # beneath TLS, which is not thread-safe
        return so_far

    def so_far(self, whole: bool = False) -> Response:
        if self.head is None:
            return Response(
                fault="timeout", detail=f"no answer in {self.timeout_s:g} s", sent_at=self.sent_at
            )
        return replace(self.head, body=b"".join(self.chunks), whole=whole)


class RunningCall:
    def __init__(self, call: Call[Any]) -> None:
        self.call = call
        self.started_at = time.monotonic()
        self.deadline = self.started_at + call.timeout_s

    def run(self) -> object:
        try:
            return self.call.function()
        except Exception as error:
            return error

    def cut_off(self) -> CallError:
        """Returns the error for a call that took too long.

        A thread cannot be stopped, so it is left to finish unheard.
        """
        return CallError(f"no answer in {self.call.timeout_s:g} s")


Job = Exchange | RunningCall

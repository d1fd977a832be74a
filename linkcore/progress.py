"""Progress on stderr: a bar on a terminal, a line every few seconds elsewhere."""

import sys
import threading
import time
from typing import Self

lazy from rich import progress
lazy from rich.console import Console

BAR_AFTER_S = 0.5  # a run that ends sooner never pays for importing rich
HEARTBEAT_S = 5.0


class Progress:
    """The work sets plain attributes; a thread shows them while the `with` block lasts."""

    def __init__(self, *, quiet: bool = True) -> None:
        self.label, self.done, self.total = "starting", 0, 0
        self._is_entered = False
        self._ended = threading.Event()
        self._thread = None if quiet else threading.Thread(target=self._show, daemon=True)

    def stage(self, label: str, total: int = 0) -> None:
        self.label, self.done, self.total = label, 0, total
        # Not before the first stage, since a process that has a second thread cannot fork its workers.
        if self._thread and self._is_entered and self._thread.ident is None:
            self._thread.start()

    def __enter__(self) -> Self:
        self._is_entered = True
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def end(self) -> None:
        self._ended.set()
        if self._thread and self._thread.is_alive():
            self._thread.join()

    def _show(self) -> None:
        if not sys.stderr.isatty():
            self._print_lines()
        elif not self._ended.wait(BAR_AFTER_S):
            self._draw_bar()

    def _print_lines(self) -> None:
        start = time.monotonic()
        while not self._ended.wait(HEARTBEAT_S):
            count = f" {self.done}/{self.total}" if self.total else ""
            print(f"linkguard: {self.label}{count} ({time.monotonic() - start:.0f} s)", file=sys.stderr)

    def _draw_bar(self) -> None:
        columns = ("{task.description}", progress.BarColumn(), progress.MofNCompleteColumn())
        with progress.Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        ) as bar:
            task = bar.add_task(self.label)
            while not self._ended.wait(0.1):
                bar.update(task, description=self.label, completed=self.done, total=self.total or None)

"""Shares a large scan between processes."""

import contextlib
import gc
import os
import pickle  # only between this process and its own children
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import IO

from linkcore import log, processes
from linkcore.extract.html import keep_parser_memory
from linkcore.progress import Progress
from linkcore.site.scan import LinkIndex, Scanner

BYTES_PER_SPAWN = 6_000_000  # less than this is read before a new interpreter has started
BYTES_PER_FORK = 1_000_000
_BYTES_PER_BATCH = 150_000
_MAX_PROCESSES = 8


def scan_pages(scanner: Scanner, pages: list[str], progress: Progress, project: Path) -> None:
    """Reads the pages into the scanner's index, with child processes if they are many."""
    if not pages:
        return
    keep_parser_memory()
    sample = pages[:: len(pages) // 32 + 1]
    page_bytes = sum(map(scanner.files.size, sample)) // len(sample) + 2000
    step = _BYTES_PER_BATCH // page_bytes + 1
    batches = deque(pages[at : at + step] for at in range(0, len(pages), step))
    children = _start_children(page_bytes * len(pages), project)
    try:
        log.debug("reading %d pages in %d processes", len(pages), len(children) + 1)
        progress.stage("reading pages", len(pages))
        workers = [_Worker(child, scanner, batches) for child in children]
        while batch := _take(batches.popleft):
            scanner.read(batch)
            progress.done = max(0, len(pages) - len(batches) * step)
        for worker in workers:
            worker.hand_in(scanner)
    finally:
        for child in children:
            child.stop()


def _start_children(site_bytes: int, project: Path) -> list[processes.Child]:
    forks, cores = processes.can_fork(), os.process_cpu_count() or 1
    share = BYTES_PER_FORK if forks else BYTES_PER_SPAWN
    children = []
    with contextlib.suppress(OSError):  # with no process to spare, this one reads them all
        for _ in range(min(cores, _MAX_PROCESSES, site_bytes // share) - 1):
            children.append(processes.fork(work) if forks else processes.spawn(work, project))
    return children


def _take(pop: Callable[[], list[str]]) -> list[str]:
    try:
        return pop()
    except IndexError:
        return []


class _Worker:
    """Feeds one child from the far end of the batches."""

    def __init__(self, child: processes.Child, scanner: Scanner, batches: deque[list[str]]) -> None:
        self._child = child
        self._taken: list[str] = []
        self._taking = threading.Lock()
        self._index: LinkIndex | None = None
        job = (scanner.files, scanner.unchecked, scanner.outline)
        self._feeder = threading.Thread(target=self._feed, args=(job, batches), daemon=True)
        self._feeder.start()

    def _feed(self, job: object, batches: deque[list[str]]) -> None:
        orders, answers = self._child.orders, self._child.answers
        left_to_us = len(batches) // 20  # to read while the child packs its index
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), orders, answers:
            _send(job, orders)
            while answers.read(1):
                with self._taking:
                    batch = _take(batches.pop) if len(batches) > left_to_us else []
                    self._taken += batch
                _send(batch, orders)
                if not batch:
                    self._index = pickle.load(answers)
                    return

    def hand_in(self, scanner: Scanner) -> None:
        with self._taking:
            if not self._taken:
                return
        self._feeder.join()
        if self._index is None:  # the process died
            scanner.read(self._taken)
        else:
            scanner.index.merge(self._index)


def _send(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe)
    pipe.flush()


def work(orders: IO[bytes], answers: IO[bytes]) -> None:
    """Scans the batches that the parent sends.

    It asks for the next before reading this one, so it never waits.
    """
    gc.disable()
    keep_parser_memory()
    scanner = Scanner(*pickle.load(orders))
    batch: list[str] = []
    while True:
        answers.write(b".")
        answers.flush()
        scanner.read(batch)
        batch = pickle.load(orders)
        if not batch:
            break
    _send(scanner.index, answers)

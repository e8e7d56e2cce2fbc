"""Examines subjects in child processes: for speed, and because an oracle may crash on what it does not check."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, Protocol

from pagebind.verify.findings import Result

_MOST_WORKERS = 8
_FORK = multiprocessing.get_context("fork")


class Work(Protocol):
    @property
    def is_slow(self) -> bool: ...

    def run(self, on_case: Callable[[int], object]) -> Result: ...

    def crashed(self, number: int, cause: str) -> Result:
        """The result of a run that ended its process in the case `number`, or with -1 before any."""


class _Worker:
    def __init__(self, jobs: Sequence[Work]) -> None:
        self.pipe, far_end = _FORK.Pipe()
        self.place = 0
        self.case_number: Any = _FORK.RawValue("i", -1)
        self.process = _FORK.Process(target=self._serve, args=(far_end, jobs), daemon=True)
        self.process.start()
        far_end.close()

    def _serve(self, pipe: Connection, jobs: Sequence[Work]) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
        self.pipe.close()
        try:
            while True:
                pipe.send(jobs[pipe.recv()].run(self._note_case))
        except (EOFError, BrokenPipeError):
            return

    def _note_case(self, number: int) -> None:
        self.case_number.value = number

    def begin(self, place: int) -> None:
        self.place, self.case_number.value = place, -1
        self.pipe.send(place)

    def end(self) -> str:
        """What ended it, if it had ended by itself."""
        self.process.kill()
        self.process.join()
        self.pipe.close()
        code = self.process.exitcode or 0
        return signal.Signals(-code).name if code < 0 else f"the exit status {code}"


def examine_all(jobs: Sequence[Work]) -> Iterator[tuple[int, Result]]:
    """Each job's place and result, as they finish."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # The slowest go first, so that none is left to run alone.
    waiting = sorted(range(len(jobs)), key=lambda place: jobs[place].is_slow)
    busy: dict[object, _Worker] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < min(cores, _MOST_WORKERS):
                worker = _Worker(jobs)
                busy[worker.pipe] = worker
                worker.begin(waiting.pop())
            for pipe in wait([worker.pipe for worker in busy.values()]):
                worker = busy[pipe]
                place = worker.place
                try:
                    result = worker.pipe.recv()
                except EOFError:
                    worker.process.join()
                    cause = busy.pop(pipe).end()
                    result = jobs[place].crashed(worker.case_number.value, cause)
                else:
                    if waiting:
                        worker.begin(waiting.pop())
                    else:
                        busy.pop(pipe).end()
                yield place, result
    finally:
        for worker in busy.values():
            worker.end()

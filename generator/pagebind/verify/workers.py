"""Examines subjects in child processes: for speed, and because an oracle may crash on what it does not check."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

from pagebind.verify.examine import crashed, examine
from pagebind.verify.findings import Result
from pagebind.verify.oracles import Pairing
from pagebind.verify.subjects import Subject

_MOST_WORKERS = 8
_FORK = multiprocessing.get_context("fork")


class _Worker:
    def __init__(self, subjects: Sequence[Subject], pairing: Pairing, seed: int, case: int | None) -> None:
        self.pipe, far_end = _FORK.Pipe()
        self.place = 0
        self.case_number: Any = _FORK.RawValue("i", -1)
        self.process = _FORK.Process(
            target=self._serve, args=(far_end, subjects, pairing, seed, case), daemon=True
        )
        self.process.start()
        far_end.close()

    def _serve(
        self, pipe: Connection, subjects: Sequence[Subject], pairing: Pairing, seed: int, case: int | None
    ) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
        self.pipe.close()
        try:
            while True:
                subject = subjects[pipe.recv()]
                pipe.send(examine(subject, pairing, seed, case, on_case=self._note_case))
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


def examine_all(
    subjects: Sequence[Subject], pairing: Pairing, seed: int, case: int | None
) -> Iterator[tuple[int, Result]]:
    """Each subject's place and result, as they finish."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # The slowest go first, so that none is left to run alone: they are those made of other modules.
    waiting = sorted(
        range(len(subjects)), key=lambda place: bool(getattr(subjects[place].entry, "children", ()))
    )
    busy: dict[object, _Worker] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < min(cores, _MOST_WORKERS):
                worker = _Worker(subjects, pairing, seed, case)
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
                    result = crashed(subjects[place], pairing, seed, worker.case_number.value, cause)
                else:
                    if waiting:
                        worker.begin(waiting.pop())
                    else:
                        busy.pop(pipe).end()
                yield place, result
    finally:
        for worker in busy.values():
            worker.end()

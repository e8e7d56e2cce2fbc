import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pagebind_runtime.compute.kernels import get_num_threads, set_num_threads
from support.native import in_child, threads

HEAVY = 2**20


def visits_each_once(probe, count, cost=HEAVY):
    visits = np.zeros(count, np.int64)
    probe.visit(count, cost, visits, None, None)
    return bool((visits == 1).all())


def threads_at_work(probe, expected):
    """A worker may miss any one call, so this looks at calls until it has seen enough threads."""
    visits, idents = np.zeros((2, 200_000), np.int64)
    seen, deadline = set(), time.monotonic() + 30
    while len(seen) < expected and time.monotonic() < deadline:
        probe.visit(visits.size, HEAVY, visits, idents, None)
        seen.update(idents[::1000].tolist())
    return len(seen)


@pytest.mark.parametrize("thread_count", [1, 2, 3, 9])
def test_every_item_runs_once(probe, thread_count):
    with threads(thread_count):
        for count in (0, 1, 2, 3, 8, 9, 10, 145, 32_767, 32_768, 100_003):
            for cost in (0, 1, 5000, 2**62):
                assert visits_each_once(probe, count, cost)


def test_the_largest_code_comes_back_from_any_range(probe):
    with threads(3):
        for position in range(0, 100, 9):
            codes = np.ones(100, np.int64)
            codes[position] = 5
            assert probe.visit(100, HEAVY, np.zeros(100, np.int64), None, codes) == 5


@pytest.mark.parametrize("thread_count", [3, 1, 2])
def test_workers_wake_from_sleep_and_take_part(probe, thread_count):
    with threads(thread_count):
        assert visits_each_once(probe, 100)
        time.sleep(0.02)
        assert threads_at_work(probe, thread_count) == thread_count


@pytest.mark.spawns
def test_idle_workers_leave_the_processor_alone(probe):
    def busy_seconds():
        set_num_threads(4)
        visits_each_once(probe, 100)
        time.sleep(0.05)
        before = time.process_time()
        time.sleep(0.3)
        return time.process_time() - before

    assert in_child(busy_seconds) < 0.03


def test_eight_callers_while_the_thread_count_changes(probe):
    def call(caller):
        for step in range(150):
            if caller == 0 and step % 10 == 0:
                set_num_threads(1 + step // 10 % 4)
            assert visits_each_once(probe, 1000 + caller)

    with threads(2), ThreadPoolExecutor(8) as callers:
        list(callers.map(call, range(8)))


@pytest.mark.spawns
def test_a_child_forked_during_calls_has_a_working_pool(probe):
    def keep_calling():
        while not finished:
            assert visits_each_once(probe, 100_000)

    finished = False
    with threads(2), ThreadPoolExecutor(1) as caller:
        calls = caller.submit(keep_calling)
        try:
            for _ in range(5):
                assert in_child(lambda: (visits_each_once(probe, 999), threads_at_work(probe, 2))) == (
                    True,
                    2,
                )
        finally:
            finished = True
        calls.result()


@pytest.mark.spawns
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
@pytest.mark.parametrize(("setting", "expected"), [("", 1), ("5", 5), ("3,2", 3), ("0", 1), ("many", 1)])
def test_default_is_the_environment_s_count_or_else_the_allowed_cores(python, setting, expected):
    code = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from pagebind_runtime.compute.kernels import get_num_threads
print(get_num_threads())
"""
    assert int(python(code, OMP_NUM_THREADS=setting)) == expected


@pytest.mark.parametrize(("value", "error"), [(0, RuntimeError), (-1, RuntimeError), (2.0, TypeError)])
def test_a_bad_thread_count_changes_nothing(value, error):
    before = get_num_threads()
    with pytest.raises(error):
        set_num_threads(value)
    assert get_num_threads() == before

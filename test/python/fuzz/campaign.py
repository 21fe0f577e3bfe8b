"""Feeds programs to a process of their own, so that a crash is a fault like any other."""

import collections
import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import hypothesis

import dpex
import strict
from dpex import _runtime

from .comparison import Fault, Mode, UndefinedError, compare
from .programs import programs
from .shrinking import shrink

HOST = Mode("host")
_BATCH = 100

_REPORT = """\
# {detail}
# Run with {mode}
{source}

if __name__ == "__main__":
    from dpex import dpjit

    for limit in LIMITS:
        for function in program, dpjit(program):
            values = arguments(limit)
            try:
                print(function(*values), values)
            except (IndexError, ValueError) as error:
                print(repr(error))
"""


def other_modes():
    """Give the modes that take turns, each as often as its share."""
    if strict.is_requested():
        return [Mode("level_zero", True)] * 4 + [Mode("level_zero", True, fusion=False)]
    unfused = Mode("host", fusion=False)
    drivers = [device.spec for device in dpex.devices() if device.backend == "opencl"]
    if not drivers:
        return [unfused]
    if _runtime.settings().gpu_schedule:
        return [Mode(driver, True, fusion) for fusion in [True] * 4 + [False] for driver in drivers]
    # With nothing too small to offload, the host tiles even the shortest loops.
    shares = {unfused: 17, Mode("host", True): 12, Mode(drivers[0], True): 7}
    shares[Mode(drivers[0], True, fusion=False)] = 1
    turns = [*shares.items(), (Mode(drivers[0]), 2), (Mode(drivers[-1], True), 1)]
    spread = [((k + 0.5) / share, mode) for mode, share in turns for k in range(share)]
    return [mode for _, mode in sorted(spread, key=lambda turn: turn[0])]


def sources(seed):
    """Give programs without end."""
    drawn = []

    @hypothesis.settings(
        max_examples=_BATCH,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(programs())
    def draw(source):
        drawn.append(source)

    for batch in itertools.count():
        hypothesis.seed(f"{seed}.{batch}")(draw)()
        yield from drawn[1:]  # Each batch starts with the same, simplest, program.
        drawn.clear()


class Campaign:
    """A context manager. `prepare` is called in each new process, before its first program."""

    def __init__(self, prepare=None):
        self.counts = collections.Counter()
        self._prepare = prepare
        self._pool = None
        self._workers = set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._pool:
            self._pool.shutdown()

    def exit_codes(self):
        """Give those of the processes, after the end. The strict driver reports a leak by them."""
        return {worker.exitcode for worker in self._workers}

    def _compare(self, source, mode):
        self._pool = self._pool or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), self._prepare, max_tasks_per_child=1000
        )
        try:
            outcome = self._pool.submit(compare, source, mode)
            self._workers.update(multiprocessing.active_children())
            return outcome.result()
        except BrokenProcessPool:
            self._pool = None
            return Fault("crash", "The process crashed or hung.", mode), None

    def _report(self, source, fault, exception, seconds):
        def still_fails(candidate):
            nonlocal fault
            try:
                found, raised = self._compare(candidate, fault.mode)
            except UndefinedError:
                return False
            if found and found.kind == fault.kind and raised in (exception, None):
                fault = found
            return found is fault

        source = shrink(source, still_fails, seconds)
        detail = fault.detail.replace("\n", "\n# ")
        return _REPORT.format(detail=detail, mode=fault.mode, source=source)

    def faults(self, count, seed, turns=(), shrink_seconds=120):
        """Run programs on the host and in one of `turns`, and give a script for each fault."""
        turns = itertools.cycle(turns)
        for source in sources(seed):
            if self.counts["compared"] == count:
                return
            try:
                fault, exception = self._compare(source, HOST)
            except UndefinedError:
                self.counts["set aside"] += 1
                continue
            if not fault and (mode := next(turns, None)):
                fault, _ = self._compare(source, mode)
            self.counts["compared"] += 1
            self.counts["raising"] += exception is not None
            if fault:
                yield self._report(source, fault, exception, shrink_seconds)

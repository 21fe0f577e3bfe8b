"""Times jobs against each other, each in a process of its own."""

import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from tools.bench import worker
from tools.bench.worker import Job


@dataclass(frozen=True)
class Timing:
    """The median time of a call and, for dpex, the device that it ran on."""

    milliseconds: float
    device: str | None


def run_contest(jobs: list[Job], rounds: int) -> dict[Job, Timing]:
    """Check each job's result, then let them take turns, so that noise falls on all alike."""
    context = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        processes = {job: stack.enter_context(ProcessPoolExecutor(1, context)) for job in jobs}
        devices = {}
        for job, process in processes.items():
            process.submit(worker.verify, job).result()
            if job.library == "dpex":
                devices[job] = process.submit(worker.device_used, job).result()

        seconds: dict[Job, list[float]] = {job: [] for job in jobs}
        for _ in range(rounds):
            for job, process in processes.items():
                seconds[job] += process.submit(worker.take_turn, job).result()
    return {job: Timing(1e3 * statistics.median(seconds[job]), devices.get(job)) for job in jobs}

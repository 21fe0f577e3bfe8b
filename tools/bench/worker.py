"""What runs in a contender's own process. Each imports only the library that it times."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from tools.bench import numpy_programs
from tools.bench.inputs import make_inputs

TURN_SECONDS = 0.2
TOLERANCE = 1e-10


@dataclass(frozen=True)
class Job:
    """One library's version of one program."""

    library: str
    program: str
    size: int
    fastmath: bool = False
    device: str | None = None
    on_dpnp: bool = False


@cache
def bind(job: Job) -> Callable[[], object]:
    """Return the call to time."""
    inputs = make_inputs(job.program, job.size)
    match job.library:
        case "dpex" | "dpnp" if job.on_dpnp:
            from tools.bench import dpnp_programs

            if job.library == "dpnp":
                return dpnp_programs.bind_eager(job.program, inputs)
            return dpnp_programs.bind_compiled(job.program, inputs)
        case "dpex":
            if job.device:
                os.environ["DPEX_DEVICE"] = job.device
            import dpex

            return partial(dpex.dpjit(getattr(numpy_programs, job.program)), *inputs)
        case "NumPy":
            return partial(getattr(numpy_programs, job.program), *inputs)
        case "numexpr":
            from tools.bench import numexpr_programs

            return partial(getattr(numexpr_programs, job.program), *inputs)
        case "Numba":
            from tools.bench import numba_programs

            loop = numba_programs.compile_program(job.program, fastmath=job.fastmath)
            return partial(loop, *inputs)
        case "C":
            from tools.bench import native_programs

            return native_programs.bind(job.program, inputs)
        case "JAX":
            from tools.bench import jax_programs

            return jax_programs.bind(job.program, inputs)
    raise ValueError(f"there is no contender named {job.library!r}")


def verify(job: Job) -> None:
    """Compile the program, and raise if its result is not NumPy's."""
    result = bind(job)()
    if job.on_dpnp:
        from tools.bench import dpnp_programs

        result = dpnp_programs.to_numpy(result)
    expected = getattr(numpy_programs, job.program)(*make_inputs(job.program, job.size))
    np.testing.assert_allclose(
        np.asarray(result),
        np.asarray(expected),
        TOLERANCE,
        TOLERANCE,
        err_msg=str(job),
        strict=True,
    )
    wait_until_idle()


def device_used(job: Job) -> str:
    """Name the device that a dpex job runs on."""
    import dpex
    from tools import devices

    with dpex.profile() as profile:
        bind(job)()
    return devices.describe(launch.device for launch in profile.launches or profile.inlined)


def take_turn(job: Job) -> list[float]:
    """Time calls for a short while, after one that wakes the threads and warms the caches."""
    call = bind(job)
    call()
    seconds: list[float] = []
    deadline = time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < deadline:
        call()
        seconds.append(time.perf_counter() - start)
    wait_until_idle()
    return seconds


def wait_until_idle(interval: float = 0.02, attempts: int = 50) -> None:
    """Worker threads spin after a call, and would take the next contender's cores."""
    for _ in range(attempts):
        used = time.process_time()
        time.sleep(interval)
        if time.process_time() - used < 0.05 * interval:
            return

"""Runs a kernel as plain Python, and reports what would be undefined on a device."""

from collections.abc import Callable
from typing import Any

from .._ranges import NdRange, Range


def call_kernel(
    kernel_fn: Callable[..., Any], index_range: Range | NdRange, *kernel_args: Any
) -> None:
    """Run a kernel as plain Python, so that ``pdb`` and ``print`` work in it.

    Groups run in order. So do a group's items, each as far as its next barrier.

    Parameters
    ----------
    kernel_fn : function
        A kernel, with or without its decorator.
    index_range : Range or NdRange
    *kernel_args
        What `dpex.call_kernel` takes.

    Raises
    ------
    SimulationError
        For a data race, a barrier that only some items reach, or a read of local or private memory
        that was never written.
    """
    from .launch import simulate

    simulate(kernel_fn, index_range, kernel_args)

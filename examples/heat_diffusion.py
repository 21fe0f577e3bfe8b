"""Spreads heat through a square plate whose edges are held at their first temperature.

The time loop becomes native code, and each step one kernel with no temporary arrays.
"""

import numpy as np
from numpy.typing import NDArray

from dpex import dpjit

type Array = NDArray[np.float64]

STEPS = 500


@dpjit
def diffuse(initial: Array, steps: int) -> Array:
    """Return the temperatures after so many steps of the explicit five-point scheme."""
    old = np.empty_like(initial)
    new = np.empty_like(initial)
    old[:] = initial
    new[:] = initial
    for _ in range(steps):
        neighbours = old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:]
        new[1:-1, 1:-1] = 0.2 * (old[1:-1, 1:-1] + neighbours)
        old, new = new, old
    return old


def make_plate(size: int = 640) -> Array:
    """Return a plate at 20 °C, with a spiral heating coil at 100 °C."""
    x, y = np.meshgrid(np.linspace(-1.0, 1.0, size), np.linspace(-1.0, 1.0, size))
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    coil = (np.cos(angle - 24.0 * radius) > 0.3) & (radius < 0.85)
    return np.where(coil, 100.0, 20.0)


def main() -> None:
    plate = make_plate()
    result = diffuse(plate, STEPS)
    print(f"The hottest point was at {plate.max():.1f} °C.")
    print(f"After {STEPS} steps it is at {result.max():.1f} °C.")


if __name__ == "__main__":
    main()

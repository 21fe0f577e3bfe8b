"""The two-stream instability, in a one-dimensional electrostatic particle-in-cell code.

Two beams of electrons pass through each other, over a fixed background of ions. Times are in units
of the inverse plasma frequency. Only the decorator on `run` has anything to do with dpex.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpex import dpjit

type Array = NDArray[np.float64]

BEAM_SPEED = 3.0
THERMAL_SPEED = 0.5


class Plasma:
    """Electrons in a periodic box. `rng` is a generator of NumPy's, or of `dpex.random`."""

    def __init__(
        self,
        rng: Any,
        particles: int = 200_000,
        cells: int = 256,
        length: float = 50.0,
        dt: float = 0.1,
        collision_rate: float = 0.0,
    ) -> None:
        self.rng = rng
        self.cells, self.length, self.dx = cells, length, length / cells
        self.dt, self.collision_rate = dt, collision_rate
        self.weight = length / particles
        self.x = rng.uniform(0.0, length, particles)
        self.v = rng.normal(BEAM_SPEED, THERMAL_SPEED, particles)
        self.v[particles // 2 :] *= -1
        self.field = np.zeros(cells)
        self.t = 0.0
        self.history: list[tuple[float, float, float]] = []

    @property
    def kinetic_energy(self) -> Any:
        return 0.5 * self.weight * np.sum(self.v**2)

    @property
    def field_energy(self) -> Any:
        return 0.5 * self.dx * np.sum(self.field**2)

    def locate(self) -> tuple[Any, Any, Array]:
        """Return the grid points on either side of each particle, and the right one's share."""
        position = self.x / self.dx
        cell = np.floor(position)
        left = cell.astype(int) % self.cells
        return left, (left + 1) % self.cells, position - cell

    def solve_field(self, density: Array) -> Array:
        """Solve Gauss's law, dE/dx = 1 - n, in Fourier space."""
        k = 2 * np.pi * np.fft.rfftfreq(self.cells, self.dx)
        charge = np.fft.rfft(1.0 - density)
        field = np.zeros_like(charge)
        field[1:] = charge[1:] / (1j * k[1:])
        return np.fft.irfft(field, self.cells)

    def collide(self) -> None:
        """Apply drag and random kicks, which relax the velocities towards a Maxwellian."""
        rate = self.collision_rate * self.dt
        kicks = self.rng.normal(0.0, THERMAL_SPEED * np.sqrt(2 * rate), len(self.v))
        self.v += kicks - rate * self.v

    def step(self) -> None:
        left, right, share = self.locate()
        density = np.bincount(left, 1 - share, self.cells) + np.bincount(right, share, self.cells)
        self.field = self.solve_field(density * self.weight / self.dx)
        self.v -= self.dt * ((1 - share) * self.field[left] + share * self.field[right])
        self.x = (self.x + self.dt * self.v) % self.length
        self.t += self.dt
        self.history.append((self.t, self.kinetic_energy, self.field_energy))
        if self.collision_rate > 0:
            self.collide()

    @dpjit
    def run(self, steps: int) -> None:
        for _ in range(steps):
            self.step()


def main() -> None:
    plasma = Plasma(np.random.default_rng(0))
    plasma.run(400)
    t, kinetic, field = np.array(plasma.history).T
    total = kinetic + field
    print(
        f"The field's energy grew {field.max() / field[0]:.0f}-fold by t = {t[field.argmax()]:.1f}."
    )
    print(f"The total energy stayed within {np.ptp(total) / total[0]:.2%}.")


if __name__ == "__main__":
    main()

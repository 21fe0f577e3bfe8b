"""Chemistry, written with no thought for the compiler."""

import itertools
from math import erf, pi, sqrt

import numpy as np

from support import assert_matches_numpy, sample

EXPONENTS = [3.42525091, 0.62391373, 0.16885540]


def boys(t):
    return 1.0 if t < 1e-12 else 0.5 * sqrt(pi / t) * erf(sqrt(t))


def one_electron_energy(centres, charges):
    basis = [(alpha, centre) for centre in centres for alpha in EXPONENTS]
    n = len(basis)
    S, H = np.zeros((2, n, n))
    for i, j in itertools.product(range(n), repeat=2):
        (a, A), (b, B) = basis[i], basis[j]
        p, r2 = a + b, np.sum((A - B) ** 2)
        P = (a * A + b * B) / p
        K = (4 * a * b / pi**2) ** 0.75 * np.exp(-a * b / p * r2)
        S[i, j] = K * (pi / p) ** 1.5
        H[i, j] = a * b / p * (3 - 2 * a * b / p * r2) * S[i, j]
        for Z, C in zip(charges, centres, strict=True):
            H[i, j] -= 2 * pi / p * Z * K * boys(p * np.dot(P - C, P - C))
    s, U = np.linalg.eigh(S)
    X = U @ np.diag(s**-0.5) @ U.T
    repulsion = sum(
        charges[i] * charges[j] / np.linalg.norm(centres[i] - centres[j])
        for i, j in itertools.combinations(range(len(charges)), 2)
    )
    return round(np.linalg.eigvalsh(X @ H @ X)[0] + repulsion, 8)


def lennard_jones(positions, box, cutoff):
    delta = positions[:, np.newaxis] - positions
    delta -= box * np.rint(delta / box)
    r2 = np.einsum("ijk,ijk->ij", delta, delta)
    np.fill_diagonal(r2, np.inf)
    inverse6 = np.where(r2 < cutoff**2, r2**-3, 0)
    forces = ((48 * inverse6**2 - 24 * inverse6) / r2)[..., None] * delta
    return forces.sum(axis=1), 2 * np.sum(inverse6**2 - inverse6)


def molecular_dynamics(positions, velocities, params):
    box, dt = params["box"], params["dt"]
    forces, _ = lennard_jones(positions, box, params["cutoff"])
    trajectory, energies = [positions.copy()], []
    for step in range(params["steps"]):
        velocities += 0.5 * dt * forces
        positions += dt * velocities
        positions %= box
        forces, potential = lennard_jones(positions, box, params["cutoff"])
        velocities += 0.5 * dt * forces
        kinetic = 0.5 * (velocities**2).sum()
        if step % 2 == 0:
            trajectory.append(positions.copy())
            energies.append((kinetic, potential))
    return np.array(trajectory), np.array(energies).sum(axis=1)


RATES = {"forward": 2.0, "back": 0.5, "turnover": 1.5}


def enzyme(t, y, forward, back, turnover):
    E, S, ES, P = y
    bind, release, react = forward * E * S, back * ES, turnover * ES
    return np.array([release + react - bind, release - bind, bind - release - react, react])


def integrate_kinetics(y0, t_end, tolerance=1e-3):
    def rhs(t, y):
        return enzyme(t, y, **RATES)

    t, h, y = 0, 0.25, np.array(y0, dtype=float)
    ts, ys = [t], [y]
    while t < t_end:
        h = min(h, t_end - t)
        k1 = rhs(t, y)
        k2 = rhs(t + h, y + h * k1)
        error = np.max(np.abs(h / 2 * (k2 - k1)))
        if error <= tolerance:
            t += h
            y = y + h / 2 * (k1 + k2)
            ts.append(t)
            ys.append(y)
        h *= 2 if error < tolerance / 4 else 0.5 if error > tolerance else 1
    return np.array(ts), np.vstack(ys)


def test_one_electron_energy(mode):
    assert_matches_numpy(one_electron_energy, np.array([[0, 0, 0], [0, 0, 2.0]]), np.ones(2))


def test_molecular_dynamics(mode):
    lattice = 1.3 * np.indices((3, 3, 3)).reshape(3, -1).T + 0.6
    params = {"box": 3.9, "dt": 0.005, "cutoff": 1.9, "steps": 6}
    assert_matches_numpy(molecular_dynamics, lattice.copy(), sample((27, 3)) + 5, params)


def test_integrate_kinetics(mode):
    assert_matches_numpy(integrate_kinetics, [0.5, 1, 0, 0], 2.0)

"""Optimisation, written with no thought for the compiler."""

from dataclasses import dataclass

import numpy as np

from support import assert_matches_numpy, sample


def rosenbrock(x):
    return sum(100.0 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def nelder_mead(f, start, step=0.5, max_iter=25):
    n = len(start)
    simplex = np.vstack([start, start + step * np.eye(n)])
    values = np.array(list(map(f, simplex)))
    for _ in range(max_iter):
        order = values.argsort()
        simplex, values = simplex[order], values[order]
        centroid = simplex[:-1].mean(axis=0)
        reflected = 2 * centroid - simplex[-1]
        if (fr := f(reflected)) < values[0]:
            expanded = 3 * centroid - 2 * simplex[-1]
            fe = f(expanded)
            simplex[-1], values[-1] = (expanded, fe) if fe < fr else (reflected, fr)
        elif fr < values[-2]:
            simplex[-1], values[-1] = reflected, fr
        else:
            contracted = (centroid + simplex[-1]) / 2
            if f(contracted) < values[-1]:
                simplex[-1], values[-1] = contracted, f(contracted)
            else:
                simplex[1:] = (simplex[0] + simplex[1:]) / 2
                values[1:] = [f(x) for x in simplex[1:]]
    best = min(range(n + 1), key=lambda i: values[i])
    return simplex[best], values[best]


@dataclass(frozen=True)
class Options:
    penalty: float = 0.1
    steps: int = 15
    shrink: float = 0.5


OPTIONS = Options()


def soft_threshold(x, amount):
    return np.sign(x) * np.maximum(np.abs(x) - amount, 0)


def lasso(A, b, x0=None, **overrides):
    penalty = overrides.get("penalty", OPTIONS.penalty)
    x = np.zeros(A.shape[1]) if x0 is None else x0.copy()

    def loss(w):
        return 0.5 * np.mean((A @ w - b) ** 2)

    y, t, rate = x, 1, 4
    history = {"loss": [], "active": []}
    for k in range(OPTIONS.steps):
        gradient = A.T.dot(A.dot(y) - b) / len(b)
        while True:
            candidate = soft_threshold(y - rate * gradient, rate * penalty)
            move = candidate - y
            if loss(candidate) <= loss(y) + gradient @ move + move @ move / (2 * rate) + 1e-9:
                break
            rate *= OPTIONS.shrink
        t, t_old = (1 + (1 + 4 * t * t) ** 0.5) / 2, t
        x, y = candidate, candidate + (t_old - 1) / t * (candidate - x)
        history["loss"].append(loss(x) + penalty * np.abs(x).sum())
        history["active"].append(np.count_nonzero(x))
    return x, {name: np.array(values) for name, values in history.items()}


def test_nelder_mead(mode):
    assert_matches_numpy(nelder_mead, rosenbrock, np.array([-1.25, 1.0, 0.75]))


def test_lasso(mode):
    A = sample((80, 12))
    b = A[:, 2] * 3 - A[:, 7] + 0.1 * sample(80, seed=1)
    assert_matches_numpy(lasso, A, b, penalty=0.2)

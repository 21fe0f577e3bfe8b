"""Statistics, written with no thought for the compiler."""

import math
from collections import namedtuple

import numpy as np

from support import assert_matches_numpy, sample


def log_normal(X, mean, cov):
    centred = X - mean
    distance = np.sum(centred @ np.linalg.inv(cov) * centred, axis=1)
    return -0.5 * (distance + X.shape[1] * math.log(2 * math.pi) + np.log(np.linalg.det(cov)))


def gaussian_mixture(X, k, max_iter=20, tol=1e-3):
    n, d = X.shape
    weights = np.full(k, 1 / k)
    means = X[np.linspace(0, n - 1, k).astype(int)]
    covs = np.array([np.cov(X.T)] * k)
    previous = None
    for iteration in range(max_iter):
        log_p = np.column_stack([log_normal(X, m, c) for m, c in zip(means, covs, strict=True)])
        log_p += np.log(weights)
        top = log_p.max(axis=1, keepdims=True)
        log_total = top + np.log(np.exp(log_p - top).sum(axis=1, keepdims=True))
        resp = np.exp(log_p - log_total)

        mass = resp.sum(0)
        weights, means = mass / n, resp.T @ X / mass[:, None]
        for j in range(k):
            centred = X - means[j]
            covs[j] = (resp[:, j] * centred.T) @ centred / mass[j] + 1e-6 * np.eye(d)

        score = log_total.mean()
        if previous is not None and abs(score - previous) < tol:
            break
        previous = score
    return weights, means, resp.argmax(axis=1), iteration


Result = namedtuple("Result", "statistic median error")  # noqa: PYI024


def kaplan_meier(time, event):
    times = np.unique(time[event])
    at_risk = np.array([(time >= t).sum() for t in times])
    deaths = np.array([np.count_nonzero((time == t) & event) for t in times])
    return times, np.cumprod(1 - deaths / at_risk)


def jackknife(statistic, data):
    n = len(data)
    estimates = [statistic(np.delete(data, i)) for i in range(n)]
    centre = sum(estimates) / n
    return math.sqrt((n - 1) / n * sum((e - centre) ** 2 for e in estimates))


def log_rank(time, event, group):
    if not (time.shape == event.shape == group.shape):
        raise ValueError("time, event and group must have one shape")
    if any(t < 0 for t in time):
        raise ValueError("times cannot be negative")
    observed = expected = variance = 0.0
    for t in sorted(time[event]):
        risk = time >= t
        n, n1 = risk.sum(), (risk & (group == 1)).sum()
        observed += np.mean(group[(time == t) & event])
        expected += n1 / n
        variance += n1 * (n - n1) / n**2
    times, survival = kaplan_meier(time, event)
    median = next((t for t, s in zip(times, survival, strict=True) if s <= 0.5), np.inf)
    error = jackknife(lambda x: np.log(x.mean()), time)
    return Result((observed - expected) ** 2 / variance, median, error=error)


def test_gaussian_mixture(mode):
    points = sample((300, 2)) + np.repeat([[9, 3], [3, 12], [18, 19]], 100, axis=0)
    assert_matches_numpy(gaussian_mixture, points, 3)


def test_log_rank(mode):
    group = np.arange(30) % 2
    time = np.exp(sample(30) + 2 * group)
    assert_matches_numpy(log_rank, time, sample(30, seed=1) < 0.8, group)

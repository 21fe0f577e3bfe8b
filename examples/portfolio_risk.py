"""Finds a portfolio's value at risk and expected shortfall, from fat-tailed daily returns.

With NumPy's generator, the compiled model draws the plain run's very scenarios. With dpex.random's
it draws them in parallel, and on a GPU they never leave the device.
"""

import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import norm

import dpex
from dpex import dpjit

type Array = NDArray[np.float64]


class Risk(NamedTuple):
    value_at_risk: float
    expected_shortfall: float
    normal_value_at_risk: float
    worst_drawdown: float


@dpjit
def portfolio_risk(
    rng: Any,
    holdings: Array,
    history: Array,
    days: int = 10,
    scenarios: int = 100_000,
    confidence: float = 0.99,
    dof: float = 4.0,
) -> Risk:
    """Simulate the holdings over some days. `history` has a row of log returns for each day."""
    drift = history.mean(axis=0)
    covariance = np.cov(history, rowvar=False)
    loadings = np.linalg.cholesky(covariance) * np.sqrt((dof - 2) / dof)

    positions = np.tile(holdings, (scenarios, 1))
    peak = positions.sum(axis=1)
    drawdown = np.zeros(scenarios)
    for _ in range(days):
        shocks = rng.standard_t(dof, size=positions.shape)
        positions *= np.exp(drift + shocks @ loadings.T)
        value = positions.sum(axis=1)
        peak = np.maximum(peak, value)
        drawdown = np.maximum(drawdown, 1 - value / peak)

    losses = holdings.sum() - positions.sum(axis=1)
    value_at_risk = np.quantile(losses, confidence)
    shortfall = losses[losses >= value_at_risk].mean()

    # What the usual normal approximation would report.
    volatility = np.sqrt(days * holdings @ covariance @ holdings)
    normal = norm.ppf(confidence, loc=-days * drift @ holdings, scale=volatility)
    return Risk(value_at_risk, shortfall, normal, drawdown.max())


def make_market(assets: int = 12, days: int = 750) -> tuple[Array, Array]:
    """Return the holdings, and a history in which all assets follow one index."""
    rng = np.random.default_rng(0)
    index = 0.01 * rng.standard_t(5, (days, 1))
    history = 2e-4 + index * rng.uniform(0.5, 1.5, assets) + rng.normal(0, 0.008, (days, assets))
    return 1e6 * rng.dirichlet(np.full(assets, 4.0)), history


def main() -> None:
    holdings, history = make_market()
    print(f"Ten-day risk at 99% of {holdings.sum():,.0f} in {len(holdings)} assets.")
    print(f"{'':28}{'VaR':>10}{'shortfall':>11}{'normal VaR':>12}{'drawdown':>10}{'seconds':>9}")
    for name, model, make_generator in (
        ("NumPy", portfolio_risk.py_func, np.random.default_rng),
        ("dpex with NumPy's generator", portfolio_risk, np.random.default_rng),
        ("dpex with dpex.random", portfolio_risk, dpex.random.default_rng),
    ):
        model(make_generator(1), holdings, history)  # the first call compiles
        start = time.perf_counter()
        risk = model(make_generator(1), holdings, history)
        print(
            f"{name:28}{risk.value_at_risk:10,.0f}{risk.expected_shortfall:11,.0f}"
            f"{risk.normal_value_at_risk:12,.0f}{risk.worst_drawdown:10.1%}"
            f"{time.perf_counter() - start:9.2f}"
        )


if __name__ == "__main__":
    main()

"""Prices four million European options with the Black-Scholes formula.

NumPy makes a temporary array for each operation. dpex makes one kernel that writes both results.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

from dpex import dpjit

type Array = NDArray[np.float64]

STRIKE = 100.0
RATE = 0.03
VOLATILITY = 0.25


@dpjit
def black_scholes(
    spot: Array, years: Array, strike: float, rate: float, volatility: float
) -> tuple[Array, Array]:
    """Return the prices of the calls and of the puts."""
    deviation = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / deviation
    d2 = d1 - deviation
    cdf1 = 0.5 + 0.5 * erf(d1 / math.sqrt(2.0))
    cdf2 = 0.5 + 0.5 * erf(d2 / math.sqrt(2.0))
    discounted_strike = strike * np.exp(-rate * years)
    call = spot * cdf1 - discounted_strike * cdf2
    put = call - spot + discounted_strike
    return call, put


def make_options(size: int = 2048) -> tuple[Array, Array]:
    """Return a grid of spot prices and of years to expiry."""
    spot, years = np.meshgrid(np.linspace(50.0, 150.0, size), np.linspace(0.01, 2.0, size))
    return spot, years


def main() -> None:
    spot, years = make_options()
    call, put = black_scholes(spot, years, STRIKE, RATE, VOLATILITY)
    print(f"Priced {call.size:,} calls and puts with a strike of {STRIKE:.0f}.")
    print(f"{'spot':>8}{'years':>8}{'call':>8}{'put':>8}")
    for column in range(0, spot.shape[1], 256):
        print("".join(f"{values[-1, column]:8.2f}" for values in (spot, years, call, put)))


if __name__ == "__main__":
    main()

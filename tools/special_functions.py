"""Writes the coefficients of SciPy's special functions, and the exact values that test them.

It needs only NumPy and mpmath: ``python tools/special_functions.py``. Then format the module.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
MODULE = ROOT / "python" / "dpex" / "numpy" / "_coefficients.py"
VALUES = ROOT / "test" / "python" / "special_values.npz"

_NODES = 64
_SMALLEST = 2.0**-57  # a coefficient that is kept, over the first

_HEADER = f'''\
"""Chebyshev series for the special functions. ``tools/special_functions.py`` writes this file.

Each function is interpolated at {_NODES} Chebyshev nodes of its interval, in 60 digits. The
series is cut where its terms fall below 2**-57 of the largest.
"""

from ._series import Series
'''


def erfcx(x: Any) -> Any:
    return mp.erfc(x) * mp.exp(x * x) if x < 1e6 else (1 - 1 / (2 * x * x)) / (x * mp.sqrt(mp.pi))


def erfcinv(q: Any) -> Any:
    if q > 1e-9:
        return mp.erfinv(1 - q)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / q), mp.sqrt(-mp.log(q)))


def _erfinv_near(w: Any) -> Any:
    y = mp.sqrt(-mp.expm1(-w))
    return erfcinv(mp.exp(-w) / (1 + y)) / y


def _erfinv_far(u: Any) -> Any:
    w = mp.exp(u)
    return _erfinv_near(w) * mp.sqrt(-mp.expm1(-w) / w)


def _hankel(order: int, v: Any) -> Any:
    """Give P + iQ of Hankel's expansion, with Q multiplied by x, where ``v = 1 / x**2``."""
    x = 1 / mp.sqrt(v)
    phase = x - (2 * order + 1) * mp.pi / 4
    both = mp.hankel1(order, x) * mp.expj(-phase) * mp.sqrt(mp.pi * x / 2)
    return mp.mpc(both.real, both.imag * x)


def _erfcx_slope(u: Any) -> Any:
    x = 4 * u / (1 - u)
    return (1 / erfcx(x) - 1) / x


def _scaled_i(order: int, v: Any) -> Any:
    return mp.besseli(order, 1 / v) * mp.exp(-1 / v) / mp.sqrt(v)


_SERIES: list[tuple[str, str, float, float, Callable[[Any], Any]]] = [
    ("ERFCX", "(1 / erfcx(x) - 1) / x, in x / (x + 4)", 0, 1, _erfcx_slope),
    ("ERFINV_NEAR", "erfinv(y) / y, in w = -log(1 - y**2)", 0, 6, _erfinv_near),
    ("ERFINV_FAR", "erfinv(y) / sqrt(w), in log(w)", 1.75, 6.75, _erfinv_far),
    ("I0_FAR", "sqrt(x) i0e(x), in 1 / x", 0, 1 / 8, lambda v: _scaled_i(0, v)),
    ("I1_FAR", "sqrt(x) i1e(x), in 1 / x", 0, 1 / 8, lambda v: _scaled_i(1, v)),
    ("J0_MIDDLE", "j0(x)", 2, 8, mp.j0),
    ("J1_MIDDLE", "j1(x)", 2, 8, mp.j1),
    ("J0_P", "Hankel's P(0, x), in 1 / x**2", 0, 1 / 64, lambda v: _hankel(0, v).real),
    ("J0_Q", "x Q(0, x), in 1 / x**2", 0, 1 / 64, lambda v: _hankel(0, v).imag),
    ("J1_P", "P(1, x), in 1 / x**2", 0, 1 / 64, lambda v: _hankel(1, v).real),
    ("J1_Q", "x Q(1, x), in 1 / x**2", 0, 1 / 64, lambda v: _hankel(1, v).imag),
]


def _chebyshev(function: Callable[[Any], Any], low: float, high: float) -> list[float]:
    angles = [mp.pi * (k + 0.5) / _NODES for k in range(_NODES)]
    values = [function((low + high + (high - low) * mp.cos(angle)) / 2) for angle in angles]
    terms = [
        float(mp.fdot(values, [mp.cos(k * angle) for angle in angles]) * (2 if k else 1) / _NODES)
        for k in range(_NODES)
    ]
    least = _SMALLEST * max(map(abs, terms))
    return terms[: 1 + max(k for k, term in enumerate(terms) if abs(term) > least)]


def module() -> str:
    text = _HEADER
    for name, meaning, low, high, function in _SERIES:
        terms = [f"{term!r}," for term in _chebyshev(function, low, high)]
        rows = "".join(f"    {' '.join(terms[k : k + 3])}\n" for k in range(0, len(terms), 3))
        text += f"\n# {meaning}\n{name} = Series({low}, {high}, (\n{rows}))  # fmt: skip\n"
    return text


def _log_ndtr(x: Any) -> Any:
    return mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x))


def values(count: int) -> dict[str, Any]:
    """Give rows of operands for each function, and a last row of its exact values, rounded."""
    random = np.random.default_rng(0)

    def even(low: float, high: float) -> Any:
        return random.uniform(low, high, count)

    def decades(low: float, high: float) -> Any:
        return 10 ** even(low, high)

    def reals(reach: float) -> Any:
        return [even(-3, 3), even(-10, 10), even(-reach, reach), decades(-30, 0)]

    def unit() -> Any:
        return [even(0, 1), decades(-6, 0), decades(-320, 0), 1 - decades(-15.5, 0)]

    def positive() -> Any:
        return random.permutation(np.concatenate([even(0, 12), even(0, 80), decades(-8, 6)]))

    exact: dict[str, Any] = {
        "ndtr": (mp.ncdf, reals(37)),
        "log_ndtr": (_log_ndtr, [*reals(37), -decades(1, 100)]),
        "erfcx": (erfcx, [*reals(26), decades(1, 100)]),
        "erfinv": (mp.erfinv, [*unit(), even(-1, 0)]),
        "erfcinv": (erfcinv, [*unit(), even(1, 2)]),
        "ndtri": (lambda p: -mp.sqrt(2) * erfcinv(2 * p), unit()),
        "gamma": (mp.gamma, reals(170)),
        "gammaln": (lambda x: mp.loggamma(x).real, [*reals(170), decades(1, 100)]),
        "beta": (mp.beta, positive(), positive()),
        "betaln": (lambda a, b: mp.log(mp.beta(a, b)), positive(), positive()),
        "expit": (mp.sigmoid, reals(700)),
        "log_expit": (lambda x: -mp.log1p(mp.exp(-x)), reals(700)),
        "logit": (lambda p: mp.log(p / (1 - p)), unit()),
        "entr": (lambda x: -x * mp.log(x), positive()),
        "xlogy": (lambda x, y: x * mp.log(y), positive(), positive()),
        "xlog1py": (lambda x, y: x * mp.log1p(y), positive(), positive()),
        "j0": (mp.j0, [*reals(100), decades(1, 12)]),
        "j1": (mp.j1, [*reals(100), decades(1, 12)]),
        "i0": (lambda x: mp.besseli(0, x), reals(700)),
        "i1": (lambda x: mp.besseli(1, x), reals(700)),
        "i0e": (lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), [*reals(700), decades(1, 12)]),
        "i1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), [*reals(700), decades(1, 12)]),
    }
    table = {}
    for name, (function, *operands) in exact.items():
        rows = [np.ravel(operand) for operand in operands]
        found = [float(function(*map(mp.mpf, point))) for point in zip(*rows, strict=True)]
        table[name] = np.array([*rows, found])
    return table


if __name__ == "__main__":
    mp.mp.dps = 60
    MODULE.write_text(module())
    np.savez(VALUES, **values(50))

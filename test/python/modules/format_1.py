"""The source of format_1.so, which is kept as the first release built it, with --march=x86-64."""

import numpy as np

from dpex import dpjit

STEPS = np.array([2.0, 3.0])


@dpjit("(float64[:], float64)")
def shift(x, by=1.0):
    out = x * by + STEPS[1] + 0 * x[0]
    return out, {"total": out.sum()}

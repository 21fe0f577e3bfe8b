"""SciPy's normal distribution."""

import numpy as np
from scipy.stats import norm

from support import SIZE, sample

from . import case
from .reductions import names


def points():
    x = np.concatenate([[0, 1, 0.5, -30, np.inf, -np.inf, np.nan], sample(SIZE) / 2 + 0.5])
    return x, np.array([[2.0], [0.0], [-1.0], [np.nan]])


@case(
    "scipy.stats.norm",
    *names("scipy.stats.norm", "pdf", "logpdf", "cdf", "sf", "logcdf", "logsf", "ppf", "isf"),
    arguments=points,
)
def normal(x, scale):
    densities = norm.pdf(x, 1, scale), norm.logpdf(x, scale=scale), norm(1, 3).sf(x)
    tails = norm.logcdf(x), norm.logsf(x)
    return (
        densities,
        tails,
        norm.cdf(x.astype(np.float32)),
        norm.ppf(x, loc=scale),
        norm.isf(x, 1, scale),
    )

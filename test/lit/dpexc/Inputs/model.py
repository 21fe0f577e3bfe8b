import numpy as np
from helpers import double

from dpex import dpjit

print("what a source prints goes to standard error")


@dpjit("(float64[:], float64[:])")
def add(x, y):
    return double(x) + np.sqrt(y)


@dpjit("(float32[::1],)")
def total(x):
    return x.sum()


def plain(x, n):
    return x * n

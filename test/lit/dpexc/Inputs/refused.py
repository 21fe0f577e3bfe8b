import numpy as np

from dpex import dpjit

TABLE = np.zeros(3)


@dpjit("(float64[:],)")
def asks(größe):
    return größe + input("file")


@dpjit("(float64[:],)")
def writes(x):
    TABLE[0] = x[0]


@dpjit("(float64[:, :], int64)")
def needs_value(x, axis):
    return x.sum(axis)


@dpjit("float32(float64[:])")
def other_result(x):
    return x.sum()


@dpjit("(float64[:],)")
def odd_result(x):
    return np.sin

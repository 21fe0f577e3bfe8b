import numpy as np
from scipy import special

from support import SIZE, sample

from . import case
from .shapes import methods, numpy


def pair(dtype):
    return lambda: (sample(SIZE, dtype), sample(SIZE, dtype, seed=1))


def awkward(dtype):
    x, y = pair(dtype)()
    x[:4], y[:4] = [np.nan, np.inf, -np.inf, 0], [np.nan, np.inf, 1, 0]
    y[4::2] = x[4::2] * (1 + 1e-6)
    return x, y


def family(name, dtype, names):
    """Register a case that applies each of some ufuncs."""
    ufuncs = tuple(getattr(np, word) for word in names.split())

    def program(x, y):
        return {f.__name__: f(x) if f.nin == 1 else f(x, y) for f in ufuncs}

    program.__name__ = name
    case(*numpy(names), arguments=pair(dtype))(program)


family(
    "arithmetic",
    "f8",
    "add subtract multiply divide floor_divide remainder fmod divmod power float_power negative "
    "positive absolute fabs sign square reciprocal conjugate heaviside maximum minimum fmax fmin",
)
family(
    "trigonometry",
    "f4",
    "sin cos tan arcsin arccos arctan arctan2 hypot sinh cosh tanh arcsinh arccosh arctanh "
    "degrees radians deg2rad rad2deg",
)
family("exponentials", "f8", "exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 sqrt cbrt")
family(
    "parts_of_floats",
    "f4",
    "floor ceil trunc rint modf frexp copysign nextafter spacing signbit isnan isinf isfinite",
)
family(
    "logic",
    "i1",
    "less less_equal greater greater_equal equal not_equal logical_and logical_or logical_xor "
    "logical_not",
)
family(
    "bits",
    "i2",
    "bitwise_and bitwise_or bitwise_xor invert left_shift right_shift bitwise_count gcd lcm",
)
family(
    "complex_functions", "c16", "tan tanh arcsin arccos arctan arcsinh arccosh arctanh expm1 sign"
)
family("half_precision", "f2", "add subtract multiply divide sqrt floor maximum less absolute")


@case("numpy.ldexp", arguments=lambda: (sample(SIZE), sample(SIZE, "i1")))
def scaling(x, n):
    return np.ldexp(x, n)


@case(*numpy("where clip round around fix"), *methods("clip round"), arguments=pair("f8"))
def choosing_and_rounding(x, y):
    rounded = np.round(x, 2), np.around(x * 99, -1), (x + 1j * y).round(1), np.fix(x)
    np.round(y, 1, out=y)
    return np.where(x > y, x, 0), np.clip(x, -1, y), x.clip(min=0), rounded


@case(*numpy("angle isreal iscomplex"), *methods("conj conjugate"), arguments=pair("c8"))
def complex_parts(z, w):
    w.imag = np.where(z.real > 0, 0, w.imag)
    z.real = 2
    angles = np.angle(z), np.angle(w, deg=True), np.angle(w.real)
    return angles, np.isreal(w), np.iscomplex(w), z.conj(), w.conjugate()


@case(*numpy("nan_to_num isposinf isneginf"), arguments=lambda: awkward("f4"))
def infinities(x, y):
    np.nan_to_num(y, copy=False, nan=-1, posinf=9)
    return np.nan_to_num(x), np.nan_to_num(x.astype("c8")), np.isposinf(x), np.isneginf(x)


@case(*numpy("isclose allclose array_equal"), arguments=lambda: awkward("f8"))
def closeness(x, y):
    each = np.isclose(x, y), np.isclose(x, y, 1e-7, equal_nan=True), np.isclose(x, 0, atol=0.5)
    equal = np.array_equal(x, x), np.array_equal(x, x, equal_nan=True), np.array_equal(x, y[1:])
    return each, equal, np.allclose(x, y), np.allclose(x[4::2], y[4::2])


@case(*numpy("sinc polyval"), arguments=lambda: (np.linspace(-4, 4, SIZE), sample(6)))
def curves(x, p):
    return np.sinc(x), np.polyval(p, x), np.polyval([1, 0, -2], x), np.polyval(p, 2)


@case("scipy.special.erf", "scipy.special.erfc", arguments=pair("f8"))
def error_functions(x, y):
    return special.erf(x), special.erfc(y)

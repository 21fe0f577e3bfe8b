"""Numbers, their types, and conversions between them.

A number is a Python or NumPy constant, an `Integer` (a Python int at run time), or a `Scalar`.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from . import float16, integers
from .builder import (
    Bit,
    active,
    all_of,
    any_of,
    bit_value,
    compute,
    constant,
    negate,
    select_value,
    settled,
)
from .checks import check, check_number, errors_at_run_time, fail, refuse, refuse_unless
from .integers import Int, Integer
from .ir import BIT, INDEX, Value
from .overloads import NumPyOperators

type DType = np.dtype[Any]
type Number = Any

BOOL: DType = np.dtype(np.bool)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
UINT64: DType = np.dtype(np.uint64)
FLOAT16: DType = np.dtype(np.float16)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)
COMPLEX64: DType = np.dtype(np.complex64)
COMPLEX128: DType = np.dtype(np.complex128)

_PYTHON_TYPES: dict[str, type] = {"b": bool, "i": int, "f": float, "c": complex}
_HALVED = {FLOAT64: FLOAT32, COMPLEX128: COMPLEX64}


@dataclass(frozen=True, eq=False)
class Scalar(NumPyOperators):
    """A NumPy scalar at run time or, if ``python``, a Python bool, float or complex.

    Its operators are NumPy's ufuncs. A complex number has two parts, and any other has one.
    """

    dtype: DType
    parts: tuple[Value, ...]
    python: bool = False

    def __bool__(self) -> NoReturn:
        raise TypeError("a run-time scalar has no truth while tracing")

    @property
    def value(self) -> Value:
        [value] = self.parts
        return value

    @property
    def real(self) -> Scalar:
        return Scalar(part_dtype(self.dtype), self.parts[:1], self.python)

    @property
    def imag(self) -> Scalar:
        parts = self.parts[1:] or cast(0, self.dtype).parts
        return Scalar(part_dtype(self.dtype), parts, self.python)

    @property
    def constant(self) -> Any:
        """The NumPy scalar that this always is, or None."""
        numbers = [part.constant for part in self.parts]
        if any(number is None for number in numbers):
            return None
        return np.array(complex(*numbers) if len(numbers) == 2 else numbers[0]).astype(self.dtype)[
            ()
        ]


def part_dtype(dtype: DType) -> DType:
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


def is_supported(dtype: DType) -> bool:
    return dtype.isnative and dtype.char in "?bBhHiIlLqQefdFD"


def part_type(dtype: DType) -> str:
    """Give the MLIR type of a number, or of each half of a complex one."""
    if not is_supported(dtype):
        refuse(f"dtype {dtype} is not supported")
    if dtype == FLOAT16:
        return part_type(FLOAT32)
    if dtype.kind == "b":
        return BIT
    return f"{'i' if dtype.kind in 'iu' else 'f'}{8 * part_dtype(dtype).itemsize}"


def is_number(x: object) -> bool:
    return isinstance(x, int | float | complex | np.number | np.bool | Integer | Scalar)


def python_type(x: object) -> type | None:
    """Give bool, int, float or complex for a Python number, and None for anything else."""
    if isinstance(x, Scalar):
        return _PYTHON_TYPES[x.dtype.kind] if x.python else None
    if isinstance(x, Integer):
        return int
    if isinstance(x, np.generic):
        return None
    return next((kind for kind in _PYTHON_TYPES.values() if isinstance(x, kind)), None)


def default_float() -> DType:
    """Give the dtype of a Python float, and of a float whose dtype nothing else decides."""
    return np.dtype(active().options.default_float)


def working_float(dtype: DType) -> DType:
    """Give the dtype for steps that would gain from more digits than their result has."""
    target = active().target
    spare = FLOAT32 if target.gpu or not target.has_float64 else default_float()
    return np.promote_types(dtype, spare)


def spares_float64(dtype: DType) -> bool:
    """Whether a result is float32, and kernels should get there without float64."""
    return dtype == FLOAT32 and working_float(dtype) == FLOAT32


def narrowed(chosen: DType, *sources: object) -> DType:
    """Narrow a dtype that NumPy chose to the default's width, unless a source is that wide."""
    if chosen not in _HALVED or default_float() == FLOAT64:
        return chosen
    asked = any(isinstance(source, np.dtype) and source in _HALVED for source in sources)
    return chosen if asked else _HALVED[chosen]


def promote(*dtypes: DType) -> DType:
    """Give the common dtype, as ``np.result_type`` does, but `narrowed`."""
    return narrowed(np.result_type(*dtypes), *dtypes)


def dtype_of(x: Any) -> DType:
    """Give the dtype of a number or an array, with Python's numbers at their default width."""
    kind = python_type(x)
    return x.dtype if kind is None else narrowed(np.dtype(kind))


def result_type(*operands: Any) -> DType:
    """Promote numbers and arrays as NumPy does, with Python's numbers weak."""
    kinds = [python_type(x) for x in operands]
    sources = [k() if k else x.dtype for k, x in zip(kinds, operands, strict=True)]
    return narrowed(np.result_type(*sources), *sources)


def folded(x: Any) -> Any:
    """Give the Python or NumPy constant that a `Scalar` is, if it is one."""
    if isinstance(x, Scalar) and (known := x.constant) is not None:
        return known.item() if x.python else known
    return x


def boolean(bit: Bit) -> bool | Scalar:
    """Make a Python bool of a condition."""
    return bit if isinstance(bit, bool) else Scalar(BOOL, (bit,), python=True)


def as_python(x: Number) -> Number:
    """Give the Python number that ``x.item()`` would."""
    x = cast(x, dtype_of(x))
    if x.dtype.kind in "iu":
        return to_int(x)
    wide = cast(x, narrowed(np.dtype(_PYTHON_TYPES[x.dtype.kind])))
    return folded(Scalar(wide.dtype, wide.parts, python=True))


def as_exact_float(x: Number) -> Scalar:
    """Give a real number as a float32 or a float64, no wider than it takes to keep its digits."""
    known = not isinstance(folded(x), Scalar | Integer)
    return cast(x, FLOAT64 if known else promote(dtype_of(x), FLOAT32))


def instruction(name: str, *operands: Scalar) -> Scalar:
    """Apply an ``arith`` op to real scalars of one dtype."""
    type = operands[0].value.type
    value = compute(type, f"arith.{name}", tuple(x.value for x in operands), f" : {type}")
    return Scalar(operands[0].dtype, (value,))


def libm(name: str, *operands: Scalar) -> Scalar:
    """Call a function of MathFunctions.def on floats of one dtype."""
    type = operands[0].value.type
    values = tuple(x.value for x in operands)
    value = compute(type, "kernel.math", f'"{name}"(', values, f") : {type}")
    return Scalar(operands[0].dtype, (value,))


def compare(relation: str, left: Scalar, right: Scalar) -> Scalar:
    """Compare real scalars of one dtype by ``lt``, ``le``, ``gt``, ``ge``, ``eq`` or ``ne``."""
    if left.dtype.kind == "f":
        name, prefix = "arith.cmpf", "u" if relation == "ne" else "o"
    else:
        sign = "s" if left.dtype.kind == "i" else "u"
        name, prefix = "arith.cmpi", "" if relation in ("eq", "ne") else sign
    parts = f"{prefix}{relation}, ", (left.value, right.value), f" : {left.value.type}"
    return Scalar(BOOL, (compute(BIT, name, *parts),))


def _convert(name: str, value: Value, type: str) -> Value:
    return compute(type, f"arith.{name}", value, f" : {value.type} to {type}", hoist=type == INDEX)


def reinterpret(x: Scalar, dtype: DType) -> Scalar:
    """Read the bits of a real scalar as another dtype of the same size."""
    if x.dtype != dtype and FLOAT16 in (x.dtype, dtype):
        return float16.from_bits(x) if dtype == FLOAT16 else cast(float16.to_bits(x), dtype)
    type = part_type(dtype)
    return Scalar(dtype, (x.value if type == x.value.type else _convert("bitcast", x.value, type),))


def _constant(number: Any, dtype: DType) -> Scalar:
    type = part_type(dtype)
    if isinstance(number, int) and not -(2**63) <= number < 2**64 and dtype.kind in "bfc":
        with errors_at_run_time():
            number = float(number)
    elif isinstance(number, int) and (dtype == INT64 or not 0 <= number < 2**64):
        require_64_bits(number)  # NumPy would raise, or make it a uint64 or an object
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        converted = np.array(number).astype(dtype)
    if dtype.kind == "u":
        converted = converted.view(f"i{dtype.itemsize}")
    parts = (converted.real, converted.imag) if dtype.kind == "c" else (converted,)
    return Scalar(dtype, tuple(constant(part.item(), type) for part in parts))


def cast(x: Number, dtype: DType) -> Scalar:
    """Convert a number as ``astype`` does: integers wrap, and nothing is checked."""
    if isinstance(x, Integer):
        x = Scalar(INT64, (_convert("index_cast", integers.value_of(x), "i64"),))
    if not isinstance(x, Scalar):
        return _constant(x, dtype)
    if x.dtype == dtype:
        return Scalar(dtype, x.parts)
    if x.constant is not None:
        return _constant(x.constant, dtype)
    if x.dtype == FLOAT16:
        return cast(Scalar(FLOAT32, x.parts), dtype)
    if dtype == FLOAT16:
        return float16.rounded(cast(x, FLOAT64 if x.real.dtype == FLOAT64 else FLOAT32))
    if dtype.kind == "b":
        return Scalar(BOOL, (bit_value(nonzero(x)),))
    if dtype.kind == "c":
        halves = (cast(half, part_dtype(dtype)).value for half in (x.real, x.imag))
        return Scalar(dtype, tuple(halves))
    if x.dtype.kind == "c":
        return cast(x.real, dtype)
    if x.dtype.kind == "f" and dtype.kind != "f":
        return _truncate(x, dtype)
    type = part_type(dtype)
    if type == x.value.type:
        return Scalar(dtype, x.parts)
    widens = x.dtype.kind == "b" or dtype.itemsize > x.dtype.itemsize
    if x.dtype.kind == "f":
        name = "extf" if widens else "truncf"
    elif dtype.kind == "f":
        name = "sitofp" if x.dtype.kind == "i" else "uitofp"
    else:
        name = "trunci" if not widens else "extsi" if x.dtype.kind == "i" else "extui"
    return Scalar(dtype, (_convert(name, x.value, type),))


def _truncate(x: Scalar, dtype: DType) -> Scalar:
    """Convert a float to an integer. Out of range, this gives what NumPy gives on x86-64."""
    if dtype == UINT64:
        high = cast(_truncate(x - 2.0**63, INT64), UINT64) ^ 2**63
        return cast(select(x >= 2.0**63, high, cast(_truncate(x, INT64), UINT64)), UINT64)
    wide = INT32 if np.can_cast(dtype, INT32) else INT64
    least = float(np.iinfo(wide).min)
    safe = select(libm("fabs", x) < -least, x, least)
    return cast(Scalar(wide, (_convert("fptosi", safe.value, part_type(wide)),)), dtype)


def fits_in(number: Int, dtype: DType) -> Bit:
    """Whether an integer dtype can hold a Python int."""
    limits = np.iinfo(dtype)
    if isinstance(number, int):
        return limits.min <= number <= limits.max
    above = limits.min == -(2**63) or integers.at_most(limits.min, number)
    return all_of(above, limits.max >= 2**63 - 1 or integers.at_most(number, limits.max))


def coerce(x: Number, dtype: DType) -> Scalar:
    """Convert an operand as a ufunc does: like `cast`, but a Python int must fit."""
    if python_type(x) is int and dtype.kind in "iu":
        message = "Python integer {} out of bounds for {}"
        check(fits_in(x, dtype), OverflowError, message, x, dtype.name)
    return cast(x, dtype)


def construct(x: Number, dtype: DType) -> Scalar:
    """Convert as ``np.int8(x)`` does: a Python number goes through ``int``, and must fit."""
    if python_type(x) is complex and dtype.kind not in "bc":
        fail(TypeError, "float() argument must be a string or a real number, not 'complex'")
    if python_type(x) is float and dtype == UINT64 and isinstance(x, Scalar):
        check_number(nonzero(x == x), ValueError, "cannot convert float NaN to integer")
        check(nonzero((x > -1) & (x < 2.0**64)), OverflowError, "float out of bounds for uint64")
        return cast(x, dtype)
    return coerce(to_int(x) if python_type(x) and dtype.kind in "iu" else x, dtype)


def nonzero(x: Number | Bit) -> Bit:
    """Give the truth of a number."""
    if isinstance(x, Value):
        return settled(x)
    if isinstance(x, Integer):
        return integers.unequal(x, 0)
    x = folded(x)
    if not isinstance(x, Scalar):
        return bool(x)
    if x.dtype.kind == "c":
        return any_of(nonzero(x.real), nonzero(x.imag))
    return settled(x.value if x.dtype.kind == "b" else compare("ne", x, cast(0, x.dtype)).value)


def to_int(x: Number) -> Int:
    """Convert a number as Python's ``int`` does."""
    if isinstance(x, Integer):
        return x
    x = folded(x)
    if not isinstance(x, Scalar):
        with errors_at_run_time():
            return int(x)
    if python_type(x) is complex:
        fail(TypeError, "int() argument must be a real number, not 'complex'")
    x = Scalar(x.real.dtype, x.real.parts)
    too_large = "this value does not fit in an int, which has 64 bits in compiled code"
    if x.dtype.kind == "f":
        check_number(
            negate(nonzero(np.isnan(x))), ValueError, "cannot convert float NaN to integer"
        )
        x = cast(x, np.promote_types(x.dtype, FLOAT32))
        finite = negate(nonzero(np.isinf(x)))
        check(finite, OverflowError, "cannot convert float infinity to integer")
        check(nonzero((x >= -(2.0**63)) & (x < 2.0**63)), OverflowError, too_large)
    elif x.dtype == UINT64:
        check(nonzero(cast(x, INT64) >= 0), OverflowError, too_large)
    wide = cast(x, INT64).value
    if operands := wide.operands_if("arith.index_cast"):
        return integers.wrap(operands[0])
    return integers.wrap(_convert("index_cast", wide, INDEX), 0 if x.dtype.kind in "bu" else None)


def joined_type(numbers: Sequence[Number]) -> tuple[DType, bool]:
    """Give the one dtype of numbers that meet at a join, and whether it is Python's."""
    return result_type(*numbers), all(python_type(x) for x in numbers)


def widen(x: Number, dtype: DType, python: bool) -> Number:
    """Give a number the type that `joined_type` chose."""
    if python and dtype.kind == "i":
        return require_64_bits(to_int(x))
    if python_type(x) is int and dtype.kind in "iu":
        refuse_unless(
            fits_in(x, dtype),
            f"a Python int meets a {dtype} here, and does not fit in that type",
            "Convert the NumPy value with int().",
        )
    return Scalar(dtype, cast(x, dtype).parts, python)


def require_64_bits(number: Int) -> Int:
    if isinstance(number, int) and not integers.fits(number):
        refuse(
            f"{number} does not fit in an int, which has 64 bits in compiled code",
            "Use a float, or numpy.uint64.",
        )
    return number


def select(condition: Number | Bit, chosen: Number, other: Number) -> Number:
    """Give one of two numbers, in their joined type. Both are computed."""
    bit = nonzero(condition)
    dtype, python = joined_type([chosen, other])
    chosen, other = widen(chosen, dtype, python), widen(other, dtype, python)
    if not isinstance(chosen, Scalar):
        return integers.select(bit, chosen, other)
    pairs = zip(chosen.parts, other.parts, strict=True)
    return Scalar(dtype, tuple(select_value(bit, a, b) for a, b in pairs), python)

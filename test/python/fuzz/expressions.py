"""Writes expressions that broadcast to a given shape, and whose values are exactly defined."""

import itertools
import math

import numpy as np

from .linear import ONE, Linear
from .scope import Value
from .views import view

BOOL, INT64 = np.dtype(bool), np.dtype(np.int64)


def _joined(text, dtype, *operands):
    columns = itertools.zip_longest(*(reversed(x.shape) for x in operands), fillvalue=ONE)
    shape = [next((size for size in column if size != ONE), ONE) for column in columns]
    return Value(text, np.dtype(dtype), tuple(reversed(shape)))


def real(x):
    return Value(f"{x.text}.real", np.dtype(float), x.shape) if x.dtype.kind == "c" else x


def cast(x, dtype):
    if x.dtype == dtype:
        return x
    x = real(x)
    # A float that is out of range has no defined conversion.
    text = f"np.clip({x.text}, 0, 99)" if x.dtype.kind == "f" and dtype.kind in "iu" else x.text
    return Value(f"{text}.astype(np.{dtype})" if x.shape else f"np.{dtype}({text})", dtype, x.shape)


def storable(x, dtype):
    """Cast only where storing would raise, or would not be defined."""
    converts = np.can_cast(x.dtype, dtype, "same_kind" if x.shape else "safe")
    return x if converts else cast(x, dtype)


def filled(scope, x, shape):
    """Give an operand all of a shape that it broadcasts to."""
    if x.shape == shape:
        return x
    return Value(f"np.full({scope.spell_shape(shape)}, {x.text})", x.dtype, shape)


def _generated(scope, shape, depth=0):
    if shape:
        return Value(f"np.arange({scope.spell(shape[-1])})", INT64, shape[-1:])
    return Value(f"np.int64({scope.spell(scope.choose.pick([ONE, *scope.counters]))})", INT64)


def leaf(scope, shape, depth=0):
    for attempts_left in (2, 1, 0) if scope.variables else ():
        found = view(scope, scope.recent(scope.variables), shape, broadcasts=True)
        if found and (
            len(found.shape) == len(shape) or not attempts_left or scope.choose.one_in(3)
        ):
            return found
    return _generated(scope, shape)


def _number(scope, shape, depth):
    x = expression(scope, shape, depth)
    return cast(x, np.dtype(np.int32)) if x.dtype == BOOL else x


def _arithmetic(scope, shape, depth):
    left, right = _number(scope, shape, depth), expression(scope, shape, depth)
    dtype = np.result_type(left.dtype, right.dtype)
    # NumPy may contract a complex product.
    operators = {"c": "+-", "f": "++--*"}.get(dtype.kind, "+++--**^&|")
    text = f"({left.text} {scope.choose.pick(operators)} {right.text})"
    return _joined(text, dtype, left, right)


def _with_constant(scope, shape, depth):
    x = real(_number(scope, shape, depth))
    forms = ["({} + 1)", "({} * 2)", "(3 - {})", "(-{})", "abs({})", "({} * 0.5)"]
    forms += ["({} % 7)", "({} // 3)", "({} >> 1)"] if x.dtype.kind in "iu" else ["np.floor({})"]
    form = scope.choose.pick(forms)
    return Value(form.format(x.text), np.result_type(x.dtype, 0.5 if "0.5" in form else 1), x.shape)


def _extreme(scope, shape, depth):
    left, right = (real(expression(scope, shape, depth)) for _ in range(2))
    text = f"np.{scope.choose.pick(['minimum', 'maximum'])}({left.text}, {right.text})"
    return _joined(text, np.result_type(left.dtype, right.dtype), left, right)


def comparison(scope, shape, depth):
    left = real(expression(scope, shape, depth))
    right = real(leaf(scope, shape)) if scope.choose.one_in(2) else Value("2", INT64)
    operator = scope.choose.pick(["<", ">", "<=", ">=", "!="])
    return _joined(f"({left.text} {operator} {right.text})", BOOL, left, right)


def _where(scope, shape, depth):
    operands = comparison(scope, shape, 0), expression(scope, shape, depth), leaf(scope, shape)
    text = f"np.where({', '.join(x.text for x in operands)})"
    result = _joined(text, np.result_type(operands[1].dtype, operands[2].dtype), *operands)
    return result if result.shape else Value(f"{text}[()]", result.dtype)


def _converted(scope, shape, depth):
    return cast(expression(scope, shape, depth), scope.some_dtype())


def _summed_dtype(dtype):
    return np.zeros(1, dtype).sum().dtype


def _reduction(scope, shape, depth):
    choose = scope.choose
    keeps = bool(shape) and choose.one_in(2)
    if keeps:
        axes = [choose.between(0, len(shape) - 1)]
        whole = shape
    elif not shape or len(shape) > 2 or choose.one_in(4):
        whole = scope.some_shape() or (ONE,)
        axes = list(range(len(whole)))
    else:
        axes = [choose.between(0, len(shape))]
        sizes = scope.some_shape() or (ONE,)
        whole = (*shape[: axes[0]], choose.pick(sizes), *shape[axes[0] :])
    if not scope.affords(whole):
        return leaf(scope, shape)
    x = expression(scope, whole, depth)
    x = x if len(x.shape) == len(whole) else filled(scope, x, whole)

    names = ["sum"] * 6 + ["any"]
    if x.dtype.kind != "c" and (all(x.shape[axis].least > 0 for axis in axes) or choose.errs()):
        names += ["max", "min"] * 2 + ["mean", "argmax"]
    name = choose.pick(names)
    keywords = f", axis={axes[0]}" if len(axes) < len(whole) else ""
    keywords += ", keepdims=True" if keeps else ""
    sizes = [ONE if k in axes else size for k, size in enumerate(x.shape) if keeps or k not in axes]
    dtype = getattr(np, name)(np.zeros(1, x.dtype)).dtype
    text = f"np.{name}({x.text}{keywords})"
    return Value(f"np.floor({text})" if name == "mean" else text, dtype, tuple(sizes))


def _view_of_result(scope, shape, depth):
    """Read a temporary at shifted, reversed or repeated indices."""
    larger = tuple(size + scope.choose.pick([0, 0, 1, 2]) for size in shape) or scope.some_shape()
    return view(scope, expression(scope, larger, depth), shape, broadcasts=True) or leaf(
        scope, shape
    )


def positions(scope, shape, size):
    """Write data that can index an axis which is not empty."""
    x = cast(expression(scope, shape, 1), INT64)
    text = f"{x.text} % ({scope.spell(size)})"
    if scope.choose.errs():
        text += f" + {size.most - 1}"
    elif scope.choose.one_in(4):
        text += f" - ({size.text()})"
    return Value(f"({text})", INT64, x.shape)


def _gather(scope, shape, depth):
    size = scope.choose.pick(scope.some_shape() or (ONE,))
    if size.least == 0:
        return leaf(scope, shape)
    if len(shape) == 2 and scope.choose.one_in(2):
        source = filled(scope, leaf(scope, (size, shape[1])), (size, shape[1]))
        rows = filled(scope, positions(scope, shape[:1], size), shape[:1])
        return Value(f"{source.text}[{rows.text}]", source.dtype, shape)
    source = filled(scope, expression(scope, (size,), depth), (size,))
    at = positions(scope, shape, size)
    return Value(f"{source.text}[{at.text}]", source.dtype, at.shape)


def _sum_of_selection(scope, shape, depth):
    whole = scope.some_shape() or (ONE,)
    x, mask = (filled(scope, f(scope, whole, depth), whole) for f in (expression, comparison))
    part = scope.choose.pick(["", "", "[::2]", "[1:5]"])
    return Value(f"np.sum({x.text}[{mask.text}]{part})", _summed_dtype(x.dtype))


def _running_sum(scope, shape, depth):
    x = expression(scope, shape, depth)
    if not x.shape:
        return x
    text = f"np.cumsum({x.text}, axis={scope.choose.between(0, len(x.shape) - 1)})"
    return Value(text, _summed_dtype(x.dtype), x.shape)


def _rearranged(scope, shape, depth):
    x = real(expression(scope, shape, depth))
    if not x.shape:
        return x
    axis, shift = scope.choose.between(0, len(x.shape) - 1), scope.spell(ONE)
    forms = [f"np.roll({x.text}, {shift}, axis={axis})"] * 2 + [f"np.sort({x.text}, axis={axis})"]
    return Value(scope.choose.pick(forms), x.dtype, x.shape)


def _concatenated(scope, shape, depth):
    if not shape:
        return leaf(scope, shape)
    first = scope.part_of(shape[0])
    shapes = [(length, *shape[1:]) for length in (first, shape[0] - first)]
    left, right = (filled(scope, expression(scope, part, depth), part) for part in shapes)
    text = f"np.concatenate(({left.text}, {right.text}))"
    return Value(text, np.result_type(left.dtype, right.dtype), shape)


def _reshaped(scope, shape, depth):
    if not shape or any(size.terms for size in shape):
        return leaf(scope, shape)
    other = scope.choose.pick([shape[::-1], (Linear(math.prod(size.most for size in shape)),)])
    x = filled(scope, expression(scope, other, depth), other)
    return Value(f"{x.text}.reshape{scope.spell_shape(shape)}", x.dtype, shape)


def _product(scope, shape, depth):
    shape, inner = shape[-2:], scope.choose.pick(scope.some_shape() or (ONE,))
    if not scope.affords((*shape, inner)):
        return leaf(scope, shape)
    rows = scope.choose.between(max(len(shape) - 1, 0), min(len(shape), 1))
    shapes = (*shape[:rows], inner), (inner, *shape[rows:])
    left, right = (filled(scope, real(expression(scope, s, depth)), s) for s in shapes)
    dtype = np.result_type(left.dtype, right.dtype)
    # The comparison can watch the rounding of a function, but not of an operator.
    form = "np.matmul({}, {})" if dtype.kind == "f" else "({} @ {})"
    return Value(form.format(left.text, right.text), dtype, shape)


_KINDS = {
    leaf: 14,
    _arithmetic: 20,
    _with_constant: 6,
    _reduction: 7,
    _view_of_result: 3,
    _extreme: 2,
    _where: 2,
    _converted: 2,
    comparison: 1,
    _generated: 1,
    _gather: 1,
    _sum_of_selection: 1,
    _running_sum: 1,
    _rearranged: 1,
    _concatenated: 1,
    _reshaped: 1,
    _product: 1,
}


def expression(scope, shape, depth=2):
    kind = scope.choose.weighted(_KINDS) if depth else leaf
    return kind(scope, shape, depth - 1)

"""Dtypes, and conversions between them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers, maps, numba_rules, views
from .._frontend.arrays import Array
from .._frontend.checks import check, errors_at_run_time, refuse
from .._frontend.iteration import Items
from .._frontend.lists import collect
from .._frontend.operators import get_item
from .._frontend.scalars import DType, as_python, cast, construct, is_number, narrowed, python_type
from .._frontend.statements import NoEffect
from .._frontend.table import attribute, attributes, function, method
from .._frontend.values import (
    as_array,
    as_dtype,
    as_index,
    as_indices,
    as_order,
    default_width,
    definite,
    static,
)
from ._reshaping import contiguous

attribute("dtype")(lambda a: a.dtype)
attribute("itemsize")(lambda a: a.dtype.itemsize)


def _scalar_type(kind: type) -> None:
    @function(kind)
    def convert(x: Any = 0, /) -> Any:
        x, dtype = definite(x), as_dtype(kind)
        if isinstance(x, str):
            with errors_at_run_time():
                return kind(x)
        if is_number(x):
            return cast(x, dtype) if numba_rules.current() else construct(x, dtype)
        array = as_array(x, dtype)
        if array.ndim == 0:
            return cast(array.load(()), dtype)
        return array if array.dtype == dtype else maps.copy(array, dtype)


for _code in "?bBhHiIlLqQefdFD":
    _scalar_type(np.dtype(_code).type)


def require_castable(source: DType, target: DType, casting: Any) -> None:
    rule = static(casting, "`casting`")
    with errors_at_run_time():
        allowed = bool(np.can_cast(source, target, rule))
    message = "Cannot cast array data from dtype('{}') to dtype('{}') according to the rule '{}'"
    check(allowed, TypeError, message, source.name, target.name, rule)


@function(np.astype)
@method("astype")
def _astype(
    a: Any, dtype: Any, order: Any = "K", casting: Any = "unsafe", *, copy: Any = True
) -> Any:
    dtype = as_dtype(dtype)
    require_castable(a.dtype, dtype, casting)
    if not isinstance(a, Array):
        return cast(a, dtype)
    return converted(a, dtype, order, always=static(copy, "`copy`"))


def converted(a: Array, dtype: DType, order: Any, *, always: bool) -> Array:
    """Give an array this dtype and order. Unless ``always``, it is copied only if it must be."""
    layout = as_order(order or "K", a.ndim, a)
    if always or dtype != a.dtype:
        return maps.copy(a, dtype, layout)
    return a if str(order or "K").upper() in "AK" else contiguous(a, layout)


@method("item")
def _item(a: Any, *index: Any) -> Any:
    a = as_array(a) if index else a
    if len(index) == 1 and not isinstance(index[0], tuple):
        a = get_item(attributes["flat"](a), as_index(index[0]))
    elif index:
        point = as_indices(index[0] if len(index) == 1 else index)
        check(len(point) == a.ndim, ValueError, "incorrect number of indices for array")
        a = get_item(a, point)
    elif isinstance(a, Array):
        message = "can only convert an array of size 1 to a Python scalar"
        check(integers.equal(a.size, 1), ValueError, message)
        a = a.load((0,) * a.ndim)
    return as_python(a)


@method("tolist")
def _tolist(a: Any) -> Any:
    if isinstance(a, Array) and a.ndim:
        return collect(Items(a.shape[0], lambda k: _tolist(views.take(a, 0, k))))
    return _item(a)


def _sample(x: Any) -> Any:
    """Give a constant that NumPy's rules for types treat as they treat a traced value."""
    if (kind := python_type(x)) is not None:
        return kind()
    if isinstance(x, Array):
        return np.empty((0,) * x.ndim, x.dtype)
    return x.dtype.type() if is_number(x) else _type_given(static(x, "a dtype"))


def _type_given(x: Any) -> Any:
    return default_width(x) if isinstance(x, type) else x


def _about_types(question: Callable[..., Any]) -> None:
    @function(question)
    def answer(*arguments: Any, **keywords: Any) -> Any:
        named = {name: _sample(value) for name, value in keywords.items()}
        samples = list(map(_sample, arguments))
        with errors_at_run_time():
            found = question(*samples, **named)
        if question not in (np.result_type, np.promote_types):
            return found
        return narrowed(found, *(np.result_type(x) for x in samples if not python_type(x)))


for _question in (
    *(np.dtype, np.finfo, np.iinfo, np.result_type, np.promote_types, np.can_cast),
    *(np.isdtype, np.issubdtype, np.isscalar, np.iscomplexobj, np.isrealobj),
):
    _about_types(_question)


@function(np.errstate)
def _errstate(**handling: Any) -> NoEffect:
    for action in handling.values():
        if static(action, "an argument of `numpy.errstate`") not in ("ignore", "warn", None):
            refuse(
                f"`numpy.errstate` cannot {action} in compiled code, which has no such errors",
                "Test the result with numpy.isfinite.",
            )
    return NoEffect()

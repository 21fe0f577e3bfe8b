"""The other methods of NumPy's Generator and RandomState, under NumPy's parameter names."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._frontend import integers, maps, table, views
from ..._frontend.arrays import Array, allocate, c_order, dense_strides, order_like
from ..._frontend.broadcasting import broadcast_shapes
from ..._frontend.builder import all_of, any_of, negate
from ..._frontend.captures import Inputs
from ..._frontend.checks import check, fail, refuse
from ..._frontend.control import branch, loop
from ..._frontend.flags import Flags
from ..._frontend.handles import Handle
from ..._frontend.integers import Int
from ..._frontend.scalars import as_python, cast, dtype_of, is_number, nonzero
from ..._frontend.scans import known_index
from ..._frontend.values import (
    as_array,
    as_axis,
    as_index,
    as_shape,
    class_of,
    describe,
    is_index,
    static,
)
from .. import _parameters
from .._engine import FLOAT32, FLOAT64, INT64, UINT64, DType, Shape
from . import numpy_distributions
from .engine import ENGINE
from .numpy_routines import call_numpy, delivered, draw


def _numpy(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    return table.functions[function].call(arguments, keywords)


def _is_integer(x: Any) -> bool:
    return is_index(x) and not isinstance(x, Array)


def _leading(size: Any) -> tuple[Int, ...]:
    return () if size is None else as_shape(size)


@dataclass(frozen=True)
class _Methods:
    """What the two classes have in common."""

    _generator: Handle
    _inputs: Inputs

    def _call(self, name: str, out: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return call_numpy(self._generator, self._inputs, name, out, *arguments, **keywords)

    def _integers(
        self, bounds: _parameters.Bounds, size: Any, dtype: Any, by_numpy: Callable[[Any], Any]
    ) -> Any:
        if isinstance(bounds.low, Array) or isinstance(bounds.high, Array):
            # NumPy checks no shapes for a draw of nothing, so it does all the checking here.
            given = broadcast_shapes(*map(maps.shape_of, (bounds.low, bounds.high)))
            return by_numpy(allocate(given if size is None else as_shape(size), bounds.dtype))
        shape = ENGINE.shape(size, ())
        bounds.check(excused=ENGINE.is_empty(shape))
        width = bounds.dtype.itemsize
        name = "bool" if bounds.dtype.kind == "b" else f"uint{8 * width}"
        masked = self._generator.kind is np.random.RandomState
        numbers = [(x, UINT64) for x in (*bounds.offset_and_span(bounds.low, bounds.high), masked)]
        routine = f"bounded{width} random_bounded_{name}_fill"
        drawn = draw(self._generator, routine, shape, bounds.dtype, numbers)
        return as_python(drawn) if shape is None and (dtype is int or dtype is bool) else drawn

    def _order(self, count: Int) -> Array:
        """Give ``arange(count)`` as NumPy would shuffle it."""
        order: Array = draw(self._generator, "order random_interval", (count,), INT64)
        return order

    def _shuffle(self, x: Any, axis: Any) -> None:
        if not isinstance(x, Array):
            refuse(f"shuffling {describe(x)} is not supported", "Use an array.")
        check(x.ndim > 0, TypeError, "len() of unsized object")
        x.require_writable("array")
        along = as_axis(axis, x.ndim)
        order = self._order(integers.select(integers.equal(x.size, 0), 0, x.shape[along]))

        def element(at: Sequence[Int]) -> Any:
            return x.load((*at[:along], known_index(order.load((at[along],))), *at[along + 1 :]))

        maps.overwrite(x, element)

    def _permuted_range(self, stop: Any) -> Array:
        order = self._order(integers.maximum(as_index(stop), 0))
        return maps.copy(order, FLOAT64) if dtype_of(stop) == UINT64 else order  # as `arange` does

    def _permuted(self, x: Array, axis: int) -> Any:
        index = *[slice(None)] * axis, self._order(x.shape[axis])
        return _numpy(operator.getitem, x, index)

    def _weighted(self, count: Int, shape: Shape, given: Any) -> Any:
        p = as_array(given)
        if p.ndim != 1:
            fail(ValueError if p.ndim else TypeError, "p must be 1-dimensional")
        check(p.dtype.kind != "c", TypeError, "p must be real")
        check(integers.equal(p.shape[0], count), ValueError, "a and p must have same size")
        totals = allocate((count,), FLOAT64)

        # These sums are in order, as NumPy's are, for their last bits may decide a draw.
        def add(k: Int, total: Any) -> Any:
            chance = cast(p.load((k,)), FLOAT64)
            check(nonzero(chance >= 0), ValueError, "Probabilities are negative, or contain NaN")
            totals.store((k,), total + chance)
            return total + chance

        total = loop(0, count, np.float64(0), add)
        coarse = isinstance(given, Array) and p.dtype.kind == "f"
        tolerance = math.sqrt(np.finfo(p.dtype if coarse else FLOAT64).eps)
        check(nonzero(abs(total - 1) <= tolerance), ValueError, "Probabilities do not sum to 1")
        uniform = draw(self._generator, "D random_standard_uniform_fill", shape, FLOAT64)
        return _numpy(np.searchsorted, totals / total, uniform, side="right")

    def _choice(self, a: Any, size: Any, replace: Any, p: Any, axis: Any, **options: Any) -> Any:
        items = None if is_number(a) else as_array(a)
        if items is not None and items.ndim:
            count = items.shape[axis := as_axis(axis, items.ndim)]
        else:
            check(is_index(a), ValueError, "a must be a sequence or an integer")
            items, count = None, as_index(a)
        shape = ENGINE.shape(size, ())
        possible = any_of(integers.less(0, count), nonzero(ENGINE.is_empty(shape)))
        check(possible, ValueError, "a cannot be empty unless no samples are taken")
        if not static(replace, "`replace`"):
            out = INT64 if shape is None else allocate(shape, INT64)
            chosen = self._call("choice", out, count, size, False, p, **options)
        elif p is None:
            bounds = _parameters.Bounds(ENGINE, 0, count, INT64, False)
            chosen = self._integers(bounds, size, INT64, operator.pos)
        else:
            chosen = self._weighted(count, shape, p)
        if items is None:
            return as_python(chosen) if shape is None else as_array(chosen)
        taken = _numpy(np.take, items, chosen, axis=axis)
        return taken if shape is None else as_array(taken)

    def dirichlet(self, alpha: Any, size: Any = None) -> Any:
        out = allocate((*_leading(size), as_array(alpha).size), FLOAT64)
        return delivered(self._call("dirichlet", out, alpha, size))

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        *stack, last = as_array(pvals).shape or (0,)
        given = broadcast_shapes(maps.shape_of(ENGINE.operand(n)), tuple(stack))
        out = allocate((*(given if size is None else as_shape(size)), last), INT64)
        return self._call("multinomial", out, n, pvals, size)

    def multivariate_normal(
        self, mean: Any, cov: Any, size: Any = None, *rest: Any, **options: Any
    ) -> Any:
        out = allocate((*_leading(size), as_array(mean).size), FLOAT64)
        return delivered(self._call("multivariate_normal", out, mean, cov, size, *rest, **options))


class GeneratorMethods(_Methods):
    def _floats(
        self, routines: tuple[str, str], size: Any, dtype: Any, out: Any, *operands: Any
    ) -> Any:
        """``routines`` has those for float64 and float32. NumPy's ``out`` fills in memory order."""
        asked = FLOAT64 if dtype is None or dtype is float else dtype
        chosen: DType = _parameters.float_dtype(ENGINE, asked)
        routine = routines[chosen == FLOAT32]
        parameters = [(x, FLOAT64) for x in operands]
        if out is None:
            drawn = draw(self._generator, routine, ENGINE.shape(size, operands), chosen, parameters)
            return drawn if isinstance(drawn, Array) and asked is dtype else delivered(drawn)
        shape = ENGINE.shape(ENGINE.output_shape(out, size, chosen), operands)
        by_rows, by_columns = (nonzero(Flags(out).attribute(x)) for x in ("contiguous", "fortran"))
        usable = all_of(out.writable, by_rows if operands else any_of(by_rows, by_columns))
        check(usable, ValueError, "Supplied output array must be contiguous and writable")
        drawn = draw(self._generator, routine, shape, chosen, parameters)
        strides = dense_strides(out.shape, c_order(out.ndim)[::-1])
        branch(
            negate(by_rows),
            lambda: maps.assign(out, views.restride(drawn, out.shape, strides)),
            lambda: maps.assign(out, drawn),
        )
        return out

    def _filled(self, name: str, size: Any, dtype: Any, out: Any) -> Any:
        routines = f"D random_standard_{name}_fill", f"F random_standard_{name}_fill_f"
        return self._floats(routines, size, dtype, out)

    def random(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        return self._filled("uniform", size, dtype, out)

    def standard_normal(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        return self._filled("normal", size, dtype, out)

    def standard_exponential(
        self, size: Any = None, dtype: Any = None, method: Any = "zig", out: Any = None
    ) -> Any:
        name = "exponential" if static(method, "`method`") == "zig" else "exponential_inv"
        return self._filled(name, size, dtype, out)

    def standard_gamma(
        self, shape: Any, size: Any = None, dtype: Any = None, out: Any = None
    ) -> Any:
        operand = _parameters.real(ENGINE, shape, "shape", FLOAT64, [_parameters.NOT_NEGATIVE])
        routines = "dd random_standard_gamma", "ff random_standard_gamma_f"
        return self._floats(routines, size, dtype, out, operand)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = INT64,
        endpoint: Any = False,
    ) -> Any:
        bounds = _parameters.Bounds(ENGINE, low, high, dtype, endpoint)
        given = low, high, size, dtype, endpoint
        return self._integers(bounds, size, dtype, lambda out: self._call("integers", out, *given))

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: Any = True,
        p: Any = None,
        axis: Any = 0,
        shuffle: Any = True,
    ) -> Any:
        return self._choice(a, size, replace, p, axis, shuffle=shuffle)

    def shuffle(self, x: Any, axis: Any = 0) -> None:
        self._shuffle(x, axis)

    def permutation(self, x: Any, axis: Any = 0) -> Any:
        if _is_integer(x):
            return self._permuted_range(x)
        items = as_array(x)
        return self._permuted(items, as_axis(axis, items.ndim))

    def permuted(self, x: Any, *, axis: Any = None) -> Any:
        items = as_array(x)
        if axis is None and items.ndim > 1:
            refuse("`permuted` without `axis` depends on the layout", "Give an axis, or flatten.")
        out = allocate(items.shape, items.dtype, order_like(items.ndim, items))
        return self._call("permuted", out, items, axis=axis)

    def multivariate_hypergeometric(
        self, colors: Any, nsample: Any, size: Any = None, method: Any = "marginals"
    ) -> Any:
        out = allocate((*_leading(size), as_array(colors).size), INT64)
        return self._call("multivariate_hypergeometric", out, colors, nsample, size, method)


class LegacyMethods(_Methods):
    def seed(self, seed: Any = None) -> None:
        self._call("seed", None, seed)

    def random_sample(self, size: Any = None) -> Any:
        routine = "D random_standard_uniform_fill"
        return delivered(draw(self._generator, routine, ENGINE.shape(size, ()), FLOAT64))

    random = random_sample

    def rand(self, *sizes: Any) -> Any:
        return self.random_sample(sizes or None)

    def _sample(self, name: str, size: Any, *given: Any) -> Any:
        return numpy_distributions.sample(self._generator, self._inputs, name, list(given), size)

    def standard_normal(self, size: Any = None) -> Any:
        # Adding negative zero changes no number.
        return self._sample("normal", size, -0.0, 1.0)

    def randn(self, *sizes: Any) -> Any:
        return self.standard_normal(sizes or None)

    def standard_exponential(self, size: Any = None) -> Any:
        return self._sample("exponential", size, 1.0)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        bounds = _parameters.Bounds(ENGINE, low, high, dtype, False)
        given = low, high, size, dtype
        return self._integers(bounds, size, dtype, lambda out: self._call("randint", out, *given))

    def choice(self, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        flat = is_number(a) or as_array(a).ndim <= 1
        check(flat, ValueError, "a must be 1-dimensional")
        return self._choice(a, size, replace, p, 0)

    def shuffle(self, x: Any) -> None:
        self._shuffle(x, 0)

    def permutation(self, x: Any) -> Any:
        if _is_integer(x):
            return self._permuted_range(x)
        items = as_array(x)
        check(items.ndim > 0, IndexError, "x must be an integer or at least 1-dimensional")
        return self._permuted(items, 0)


_CLASSES = {np.random.Generator: GeneratorMethods, np.random.RandomState: LegacyMethods}


@functools.cache
def supported(kind: type) -> list[str]:
    """Name the methods of one of NumPy's classes that compiled code has."""
    if kind not in _CLASSES:
        return []
    own = (name for name in dir(_CLASSES[kind]) if not name.startswith("_"))
    return sorted({*own, *numpy_distributions.DISTRIBUTIONS})


def method(generator: Handle, inputs: Inputs, name: str) -> Callable[..., Any]:
    found = getattr(_CLASSES[class_of(generator)](generator, inputs), name, None)
    return found or numpy_distributions.method(generator, inputs, name)

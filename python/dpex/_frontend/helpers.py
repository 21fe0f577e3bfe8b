"""Calls of what `dpex.overload`, `dpex.vectorize` and Numba's decorators have made."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import FunctionType
from typing import Any

import numpy as np

from .. import _types
from .._extending import Vectorized, overloads
from ..numpy import _applying
from . import calls, maps, numba_rules, table
from .arrays import Array, c_order
from .builder import checking
from .captures import Inputs
from .checks import check, errors_at_run_time, fail, refuse
from .frames import Frame
from .scalars import DType, as_python, cast, coerce, dtype_of, folded, is_number, python_type
from .source import NoSourceError
from .ufuncs import promotion_type
from .values import as_operand, definite, describe, is_static

type Meaning = Callable[[Sequence[Any], Mapping[str, Any], Frame], Any]
type Loop = tuple[Sequence[DType], DType | None]

_KIND_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def overload_of(callee: Any, frame: Frame) -> Any:
    """Give the body that stands for a function, or None. Inside its body, a function is itself."""
    frame.scope.inputs.guard("attribute", overloads, "version", overloads.version)
    _, body = overloads.bodies.get(overloads.key(callee), (None, None))
    for function, other in list(overloads.bodies.values()) if body is None else ():
        body = other if table.is_dpnp_twin(function, callee) else body
    own, caller = getattr(body, "py_func", body), frame
    while body is not None and caller is not None:
        if caller.closure.scope.function is own:
            return None
        caller = caller.caller  # type: ignore[assignment]
    return body


def meaning_of(callee: Any) -> Meaning | None:
    if isinstance(callee, Vectorized):
        return lambda x, named, frame: _call_vectorized(callee, x, named, frame, frame.scope.inputs)
    if _types.is_numba(callee, "DUFunc"):
        return functools.partial(_call_numba_ufunc, callee)
    if _types.is_numba(callee, "CPUDispatcher"):
        return functools.partial(_call_numba_function, callee)
    rules = numba_rules.current()
    if rules and not rules.parallel and callee is sys.modules["numba"].prange:
        return functools.partial(calls.call, range)
    return None


def refuse_numbas_own_stream(callee: Any) -> None:
    """In Numba, the functions of ``numpy.random`` draw from a state that is not NumPy's."""
    name = getattr(callee, "__name__", "")
    if numba_rules.current() and vars(np.random).get(name) is callee:
        message = f"`numpy.random.{name}` is not supported in a function that Numba decorates"
        refuse(message, "Numba gives it a stream of its own. Pass a Generator.")


def _inline(
    function: FunctionType, numbers: Sequence[Any], caller: Frame | None, inputs: Inputs
) -> Any:
    try:
        closure = calls.read_function(function, inputs)
    except NoSourceError as error:
        refuse(str(error))
    return calls.inline(closure, calls.bind(closure, numbers, {}), caller)


def _split(
    name: str, count: int, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[list[Any], Any]:
    """Give a ufunc's operands and its output."""
    for keyword in keywords.keys() - {"out"}:
        refuse(f"the `{keyword}` argument of `{name}` is not supported", "It takes out.")
    outputs = [x for x in (*arguments[count:], keywords.get("out")) if x is not None]
    if len(arguments) < count or len(outputs) > 1:
        fail(TypeError, "{}() takes {} operands, and at most one output", name, count)
    out = definite(outputs[0]) if outputs else None
    out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    return list(map(as_operand, arguments[:count])), out


def _apply(
    name: str, inline: Callable[..., Any], operands: Sequence[Any], loop: Loop | None, out: Any
) -> Any:
    parameters, dtype = loop or ((), None)
    if loop:
        pairs = zip(operands, parameters, strict=True)
        operands = [x if isinstance(x, Array) else coerce(x, wanted) for x, wanted in pairs]

    def element(*numbers: Any) -> Any:
        given = list(map(cast, numbers, parameters)) if loop else numbers
        result = _applying.without_effects(f"`{name}`", lambda: inline(given))
        found = [
            cast(x, dtype_of(x) if dtype is None else dtype) for x in _applying.as_numbers(result)
        ]
        return tuple(found) if isinstance(result, tuple) else found[0]

    result = maps.elementwise(element, *operands)
    if out is None:
        return tuple(map(folded, result)) if isinstance(result, tuple) else folded(result)
    if isinstance(result, tuple):
        refuse(f"`out` is not supported for `{name}`, which has several results")
    check(isinstance(out, Array), TypeError, "return arrays must be of ArrayType")
    message = "Cannot cast the output of '{}' from {} to {} with casting rule 'same_kind'"
    fits = np.can_cast(result.dtype, out.dtype, "same_kind")
    check(bool(fits), TypeError, message, name, result.dtype.name, out.dtype.name)
    message = "non-broadcastable output operand with shape {}"
    check(len(maps.shape_of(result)) <= out.ndim, ValueError, message, out.shape)
    maps.assign(out, result)
    return out


def _choose_loop(name: str, loops: Sequence[Loop], operands: Sequence[Any]) -> Loop:
    """Choose as a ufunc does: the first that loses nothing."""
    strong = [x for x in operands if not python_type(x)]
    highest = max((_KIND_RANKS[x.dtype.kind] for x in strong), default=-1)

    def holds(x: Any, dtype: DType) -> bool:
        rank = _KIND_RANKS[dtype_of(x).kind]
        if python_type(x) and rank <= highest:
            return rank <= _KIND_RANKS[dtype.kind]
        return bool(np.can_cast(dtype_of(x), dtype))

    for loop in loops:
        if all(map(holds, operands, loop[0])):
            return loop
    fail(
        TypeError,
        "{}() has no signature for ({})",
        name,
        ", ".join(dtype_of(x).name for x in operands),
    )


def _call_vectorized(
    callee: Vectorized,
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
    caller: Frame | None,
    inputs: Inputs,
) -> Any:
    name, signatures = callee.py_func.__name__, tuple[Any, ...](callee._signatures)
    operands, out = _split(name, callee._count, arguments, keywords)
    loops = [([k.dtype for k in s.parameters], s.result and s.result.dtype) for s in signatures]

    def inline(numbers: Sequence[Any]) -> Any:
        with checking(callee._options.boundscheck):
            return _inline(callee.py_func, numbers, caller, inputs)

    return _apply(
        name, inline, operands, _choose_loop(name, loops, operands) if loops else None, out
    )


def call_from_python(callee: Vectorized, values: Sequence[Any], inputs: Inputs) -> Any:
    return _call_vectorized(callee, values[0], {"out": values[1]}, None, inputs)


@contextmanager
def _as_numba_would(dispatcher: Any, error_model: str) -> Iterator[None]:
    options = dispatcher.targetoptions
    if dispatcher.locals:
        message = f"`{dispatcher.py_func.__name__}` has Numba's `locals`, which is not supported"
        refuse(message, "Convert those variables in its body.")
    checks = options.get("error_model", error_model) == "python"
    rules = numba_rules.Rules(bool(options.get("parallel")), checks)
    with numba_rules.following(None if options.get("forceobj") else rules):
        yield


def _call_numba_ufunc(
    callee: Any, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame
) -> Any:
    inputs, name, dispatcher = frame.scope.inputs, callee.__name__, callee._dispatcher
    operands, out = _split(name, callee.nin, arguments, keywords)
    # Without signatures it gains loops as it is called, and then prefers those that it has.
    inputs.guard("attribute", callee, "ntypes", callee.ntypes)
    loop: Loop = list(map(dtype_of, operands)), None
    try:
        if callee.ntypes:
            given = numba_rules.ufunc_operands(operands)
            *parameters, dtype = callee.ufunc.resolve_dtypes((*map(promotion_type, given), None))
            loop = parameters, dtype
    except TypeError:
        if callee._frozen:
            fail(TypeError, "ufunc '{}' not supported for the input types", name)

    def inline(numbers: Sequence[Any]) -> Any:
        with _as_numba_would(dispatcher, "numpy"):
            return _inline(dispatcher.py_func, numbers, frame, inputs)

    return _apply(name, inline, operands, loop, out)


def _numba_type(x: Any, *, hopeful: bool) -> Any:
    """A ``hopeful`` type takes an array for contiguous where the trace cannot tell."""
    numba = sys.modules["numba"]
    if isinstance(x, Array):
        rows = c_order(x.ndim)
        unknown = "C" if hopeful else "A"
        layout = "C" if x.is_dense(rows) else "F" if x.is_dense(rows[::-1]) else unknown
        return numba.types.Array(numba.from_dtype(x.dtype), x.ndim, layout)
    if is_number(x):
        return numba.from_dtype(dtype_of(x))
    if type(x) is tuple:
        return numba.types.Tuple([_numba_type(item, hopeful=hopeful) for item in x])
    if not is_static(x) or not (x is None or isinstance(x, str)):
        message = f"passing {describe(x)} to a function with Numba's signatures is not supported"
        refuse(message, "Leave the signatures out.")
    return numba.typeof(x)


def _converted(x: Any, kind: Any) -> Any:
    """Convert a value to the type that a signature of Numba's gives it."""
    if _types.is_numba(kind, "Optional"):
        return None if definite(x) is None else _converted(x, kind.type)
    if _types.is_numba(kind, "Number", "Boolean"):
        dtype, x = np.dtype(kind.name), definite(x)
        return x if dtype_of(x) == dtype else cast(x, dtype)
    if _types.is_numba(kind, "BaseTuple") and isinstance(x, tuple):
        return getattr(type(x), "_make", tuple)(map(_converted, x, kind.types))
    if _types.is_numba(kind, "Array") and definite(x).dtype != np.dtype(kind.dtype.name):
        refuse(f"{describe(x)} is not the {kind} that Numba's signature says", "Convert it.")
    return x


def _declared_signature(callee: Any, values: Sequence[Any]) -> Any:
    for hopeful in False, True:
        given = tuple(_numba_type(definite(x), hopeful=hopeful) for x in values)
        with errors_at_run_time():
            found = callee.typingctx.resolve_overload(
                callee.py_func, callee.nopython_signatures, given, {}, allow_ambiguous=False
            )
        if found is not None:
            return found
    fail(TypeError, "No matching definition for argument type(s) {}", ", ".join(map(str, given)))


def _boxed(x: Any) -> Any:
    """Numba hands Python's own numbers back to Python."""
    if isinstance(x, tuple):
        return getattr(type(x), "_make", tuple)(map(_boxed, x))
    return as_python(x) if is_number(x) and not python_type(x) else x


def _call_numba_function(
    callee: Any, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame
) -> Any:
    inputs = frame.scope.inputs
    if callee.targetoptions.get("forceobj") and not callee._can_compile:
        refuse("Numba's signatures are not supported with `forceobj`", "Leave them out.")
    inputs.guard("attribute", callee, "_can_compile", callee._can_compile)
    try:
        closure = calls.read_function(callee.py_func, inputs)
    except NoSourceError as error:
        refuse(str(error))
    values = calls.bind(closure, arguments, keywords)
    signature = None if callee._can_compile else _declared_signature(callee, values)
    if signature is not None:
        values = list(map(_converted, values, signature.args))
    with _as_numba_would(callee, "python"):
        result = calls.inline(closure, values, frame)
    if signature is not None:
        result = _converted(result, signature.return_type)
    stays = numba_rules.current() or callee.targetoptions.get("forceobj")
    return result if stays else _boxed(result)

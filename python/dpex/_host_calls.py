"""`host_call`, and what it does at run time. Compiled and plain code follow the same rules here."""

from __future__ import annotations

import collections
import itertools
import operator
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _printing, _runtime
from ._devices import asnumpy
from ._errors import CompileError

type _Array = np.ndarray[Any, Any]

_PYTHON_TYPES = bool, int, float, complex, "bool", "int", "float", "complex"


def host_call(function: Callable[..., Any], /, *args: Any, out: Any = None, **kwargs: Any) -> Any:
    """Run a Python function in the middle of a compiled one. Plain Python may call this too.

    The function gets each array as a NumPy copy, which it may keep. What it writes to one before it
    returns is copied back. Its exceptions pass on unchanged.

    Parameters
    ----------
    function
        Anything that Python can call. It is not compiled.
    *args, **kwargs
        Its arguments: arrays, numbers, constants, and tuples, lists and dicts of those.
    out
        What it returns. An array takes a result of its own shape. A type of number, such as
        ``int`` or ``numpy.float32``, gives a number. A type of array, such as ``"int32[:, :]"``,
        gives a new array of any sizes. A tuple of these takes a tuple, and None drops the result.

    Returns
    -------
    object
        ``out``, with each type replaced by a value.

    Examples
    --------
    >>> labels, count = dpex.host_call(ndimage.label, mask, out=("int32[:, :]", int))
    """
    if not callable(function):
        raise TypeError(f"'{type(function).__name__}' object is not callable")
    lent: list[tuple[Any, Loan]] = []

    def lend(x: Any) -> Any:
        if not _is_array(x) or x.dtype.hasobject:
            return x
        writable = not isinstance(x, _runtime.ndarray) and x.flags["W"]
        lent.append((x, Loan(np.array(asnumpy(x), order="A"), writable)))
        return lent[-1][1].view

    def want(x: Any) -> Wanted:
        if not _is_array(x):
            return read_type(x)
        if isinstance(x, _runtime.ndarray):
            raise TypeError("only compiled code can write to a dpex.ndarray")
        if not x.flags["W"]:
            raise ValueError("output array is read-only")
        return Wanted(x.dtype, x.shape)

    wanted = map_outputs(want, out)
    results = iter(_run(function, _map_arguments(lend, (args, kwargs)), wanted))
    for original, loan in lent:
        if loan.was_written():
            original[...] = loan.copy
    of_dpnp = next((x for x, _ in lent if hasattr(x, "sycl_queue")), None)

    def deliver(x: Any) -> Any:
        result = next(results)
        if _is_array(x):
            x[...] = result
            return x
        if number := read_type(x).number:
            return number(result[()])
        if of_dpnp is None:
            return result
        return of_dpnp.__array_namespace__().asarray(result, sycl_queue=of_dpnp.sycl_queue)

    return map_outputs(deliver, out)


def _is_array(x: object) -> bool:
    of_dpnp = hasattr(type(x), "__sycl_usm_array_interface__")
    return of_dpnp or type(x) in (np.ndarray, _runtime.ndarray)


def is_named_tuple(x: object) -> bool:
    return isinstance(x, tuple) and hasattr(type(x), "_make")


def _map_arguments(convert: Callable[[Any], Any], x: Any) -> Any:
    if type(x) is dict:
        return {key: _map_arguments(convert, item) for key, item in x.items()}
    if type(x) in (tuple, list) or is_named_tuple(x):
        return getattr(x, "_make", type(x))(_map_arguments(convert, item) for item in x)
    return convert(x)


def map_outputs(convert: Callable[[Any], Any], out: Any) -> Any:
    """Convert each array and type in an ``out``, in order."""
    if isinstance(out, tuple):
        return getattr(type(out), "_make", tuple)([map_outputs(convert, item) for item in out])
    return None if out is None else convert(out)


@dataclass(frozen=True)
class Wanted:
    """One result. A size of None may be any. ``number`` is the class of one that is no array."""

    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]
    number: type | None = None


def read_type(given: Any) -> Wanted:
    from ._signatures import read_type as parse
    from ._types import PYTHON_NUMBERS, Array, Number

    if isinstance(given, int | float | complex | np.number | np.bool):
        given = type(given)
    try:
        kind = parse(given)
    except TypeError:
        kind = None
    if isinstance(kind, Array):
        return Wanted(kind.dtype, (None,) * kind.ndim)
    if isinstance(kind, Number):
        python = not isinstance(given, np.dtype) and given in _PYTHON_TYPES
        return Wanted(kind.dtype, (), PYTHON_NUMBERS[kind.dtype] if python else kind.dtype.type)
    raise TypeError(
        "`out` takes an array, a type such as int, numpy.float32 or 'float64[:, :]', None, or a "
        f"tuple of those, and not {given!r}"
    )


class Loan:
    """A contiguous copy of an argument. The function gets ``view``, which it may reshape."""

    def __init__(self, copy: _Array, writable: bool) -> None:
        copy.flags.writeable = writable
        self.copy, self.view = copy, copy.view()
        self._before = bytearray(self._bytes()) if writable else None

    def _bytes(self) -> memoryview:
        return self.copy.ravel("K").view(np.uint8).data

    def was_written(self) -> bool:
        return self._before is not None and self._before != self._bytes()


def name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _contents(x: Any) -> Iterator[Any]:
    """Give everything in nested containers, the containers too."""
    yield x
    if type(x) in (tuple, list, dict) or is_named_tuple(x):
        for item in (*x, *x.values()) if type(x) is dict else x:
            yield from _contents(item)
        yield ...  # moving an item out of a container must show


def _run(function: Any, arguments: tuple[Any, Any], wanted: Any) -> list[_Array]:
    """Make the call, and give a new array in C order for each `Wanted`."""
    name, before = name_of(function), list(_contents(arguments))
    start = time.perf_counter()
    try:
        result = function(*arguments[0], **arguments[1])
    finally:
        _runtime.note_host_call(name, time.perf_counter() - start)
    after = list(itertools.islice(_contents(arguments), len(before) + 1))
    if len(after) != len(before) or any(map(operator.is_not, before, after)):
        raise ValueError(
            f"`{name}` changed a list or dict among its arguments, of which host_call gives it "
            "copies. Let it reach that as a global or an attribute."
        )
    return list(_fitted(result, wanted, name))


def _fitted(result: Any, wanted: Any, name: str) -> Iterator[_Array]:
    if isinstance(wanted, tuple):
        if not isinstance(result, tuple | list) or len(result) != len(wanted):
            raise TypeError(f"`{name}` returned {_show(result)}, but `out` has {len(wanted)} items")
        for item, part in zip(result, wanted, strict=True):
            yield from _fitted(item, part, name)
    elif wanted is not None:
        yield _converted(result, wanted, name)


def _converted(result: Any, wanted: Wanted, name: str) -> _Array:
    array = asnumpy(result)
    if hasattr(array, "mask"):
        raise TypeError(f"`{name}` returned a masked array, but `out` has no mask")
    is_weak = type(result) is int and wanted.dtype.kind != "b"
    if not is_weak and not np.can_cast(array.dtype, wanted.dtype, "same_kind"):
        raise TypeError(f"`{name}` returned {_show(result)}, but `out` asks for {wanted.dtype}")
    pairs = zip(array.shape, wanted.shape, strict=False)
    if array.ndim != len(wanted.shape) or any(size not in (None, found) for found, size in pairs):
        shape = str(wanted.shape).replace("None", "any")
        raise ValueError(f"`{name}` returned the shape {array.shape}, but `out` asks for {shape}")
    return np.array(result if is_weak else array, wanted.dtype, order="C")


def _show(x: Any) -> str:
    if isinstance(x, tuple | list):
        return f"a {type(x).__name__} of {len(x)}"
    if _is_array(x):
        return f"an array of {x.dtype}"
    return "None" if x is None else f"a value of type {type(x).__name__}"


class Operands:
    """Reads the slots of one compiled call in order."""

    def __init__(self, address: int, fetch: _printing.Fetch) -> None:
        self._slots, self._fetch = _printing.slots_at(address), fetch
        self.loans: list[Loan] = []

    def read(self, recipe: Any) -> Any:
        return _printing.build(recipe, self._slots, self._fetch)

    def read_int(self) -> int:
        return int(self.read(["number", "i8", True]))

    def borrow(self, recipe: Any) -> _Array:
        self.loans.append(Loan(self.read(recipe), bool(self.read_int())))
        return self.loans[-1].view


type Maker = Callable[[Operands], Any]


class Site:
    """One `host_call` in compiled code. That gets ``key`` as an argument, so it can be cached."""

    _all: weakref.WeakValueDictionary[int, Site] = weakref.WeakValueDictionary()
    _keys = itertools.count()

    def __init__(self, make: Maker) -> None:
        self.key = next(self._keys)
        self._make = make
        self._all[self.key] = self

    @classmethod
    def run(cls, operands: Operands, find_change: Callable[[], str]) -> list[_Array]:
        site = cls._all[operands.read_int()]
        function, arguments, wanted = site._make(operands)
        results = _run(function, arguments, wanted)
        if what := find_change():
            raise CompileError(
                f"`{name_of(function)}` changed {what}, which the compiled function that calls "
                "it read when it began.\nReturn the new value through `out`."
            )
        return results


class Server:
    """Serves the routine "python" for one compiled call.

    "call" runs a site. Then, for each loan, "written" tells whether it was written, and if so
    "array" copies it out. Last, "array" copies out each result, of which "size" gives any size.
    """

    def __init__(
        self,
        fetch: _printing.Fetch,
        store: Callable[[int, _Array], None],
        find_change: Callable[[], str],
    ) -> None:
        self._fetch, self._store, self._find_change = fetch, store, find_change
        self._answers: collections.deque[Any] = collections.deque()

    def __call__(self, request: str, address: int) -> int:
        operands = Operands(address, self._fetch)
        if request == "written":
            return int(self._answers.popleft())
        if request == "size":
            return int(self._answers[0].shape[operands.read_int()])
        if request == "array":
            self._store(operands.read_int(), self._answers.popleft())
            return 0
        results = Site.run(operands, self._find_change)
        for loan in operands.loans:
            written = loan.was_written()
            self._answers += [True, np.array(loan.copy, order="C")] if written else [False]
        self._answers += results
        return 0

"""The arrays that a simulated kernel sees: NumPy's, with each read and write noted."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._enums import MemoryOrder
from .._items import Index
from .._running import RUNNING
from .ordering import Clock
from .places import is_debugger_input, site_of, user_frame
from .shadow import Access, Array, Kind, Origin, Shadow, address_of, addresses

# Functions and methods that look at no element of their first argument.
_BLIND = frozenset({
    "can_cast", "empty_like", "full_like", "iscomplexobj", "isrealobj", "may_share_memory", "ndim",
    "ones_like", "result_type", "shape", "shares_memory", "size", "zeros_like",
})  # fmt: skip
# Those that write all of it, and whether they read it first.
_OVERWRITING = {"fill": False, "copyto": False, "sort": True, "partition": True}
# Those that write some of it.
_SCATTERING = frozenset({"fill_diagonal", "place", "put", "put_along_axis", "putmask"})
# Those that read only the elements that they return.
_GATHERING = frozenset({"item", "take", "take_along_axis", "trace"})


class WatchedArray(NDArrayOperatorsMixin):
    """A view of an `Origin`.

    It is no subclass of ndarray, because NumPy would then read it without a word.
    """

    __slots__ = ("_address", "_data", "_origin")

    def __init__(self, data: Array, origin: Origin) -> None:
        self._data = data
        self._origin = origin
        self._address = address_of(data)
        origin.shadow.admit(data, self._address)

    @classmethod
    def undefined(cls, name: str, shape: Index, dtype: np.dtype[Any], space: str) -> WatchedArray:
        """Make a local or private array."""
        data = np.zeros(shape, dtype)
        return cls(data, Origin(name, data, Shadow(space)))

    def __repr__(self) -> str:
        return repr(self._data)

    def __str__(self) -> str:
        return str(self._data)

    def __format__(self, spec: str) -> str:
        return format(self._data, spec)

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self._read())

    def __int__(self) -> int:
        return int(self._read())

    def __index__(self) -> int:
        return self._read().__index__()

    def __float__(self) -> float:
        return float(self._read())

    def __complex__(self) -> complex:
        return complex(self._read())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._read(), dtype, copy=copy)

    def __getitem__(self, index: Any) -> Any:
        index = _plain(index, WatchedArray._read)
        result = self._data[index]
        if self._holds(result):
            return WatchedArray(result, self._origin)
        self._note(Kind.READ, self._locate(index))
        return result

    def __setitem__(self, index: Any, value: Any) -> None:
        index, value = _plain((index, value), WatchedArray._read)
        before = np.array(self._data[index])
        self._data[index] = value
        self._note(Kind.WRITE, self._locate(index), _changes(before, self._data[index]))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"an array in a kernel has no attribute {name!r}")
        if name == "flat":
            return _Flat(self)
        value = getattr(self._data, name)
        if callable(value):
            return functools.partial(_call, getattr(np.ndarray, name), self)
        return WatchedArray(value, self._origin) if self._holds(value) else value

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _call(function, *args, **kwargs)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method == "at" and isinstance(target := inputs[0], WatchedArray):
            index, *operands = _plain(inputs[1:], WatchedArray._read)
            target._note(Kind.READ, target._locate(index))
            ufunc.at(target._data, index, *operands)
            return target._note(Kind.WRITE, target._locate(index))
        return _call(getattr(ufunc, method), *inputs, **kwargs)

    def atomically(self, index: Index, order: MemoryOrder, step: Any, clock: Clock) -> Any:
        """Update an element and give the old one, as `WorkItem.atomically` does."""
        old, (address,) = self._data[index], self._locate(index)
        released = self._origin.shadow.released
        if callable(step):
            clock.load(released.get(address, 0), order)
            self._note(Kind.ATOMIC_READ, [address])
        if (new := step(old) if callable(step) else step) is not None:
            self._data[index] = new
            self._note(Kind.ATOMIC_WRITE, [address])
            released[address] = clock.store(order) | (callable(step) and released.get(address, 0))
        return old

    def _read(self) -> Array:
        self._note(Kind.READ, self._locate(...))
        return self._data

    def _holds(self, value: object) -> bool:
        if not isinstance(value, np.ndarray):
            return False
        (low, high), (start, stop) = byte_bounds(self._data), byte_bounds(value)
        return bool(low <= start and stop <= high)

    def _locate(self, index: Any) -> list[int]:
        data, positions = self._data, index if type(index) is tuple else (index,)
        if len(positions) == data.ndim and all(
            type(i) is int or isinstance(i, np.integer) for i in positions
        ):
            axes = zip(positions, data.shape, data.strides, strict=True)
            return [self._address + sum(int(i) % extent * stride for i, extent, stride in axes)]
        return list(addresses(data, index).ravel().tolist())

    def _note(self, kind: Kind, starts: list[int], changes: list[bool] | None = None) -> None:
        item: Any = RUNNING.get()
        if item is None or is_debugger_input(frame := user_frame()):
            return
        access = Access(kind, item.now(), site_of(frame), self._origin)
        record, size = self._origin.shadow.record, self._data.itemsize
        for position, address in enumerate(starts):
            record(access, address, size, changes is None or changes[position])


class _Flat:
    """``array.flat``."""

    def __init__(self, array: WatchedArray) -> None:
        self._array = array

    def __len__(self) -> int:
        return self._array._data.size

    def __getitem__(self, index: Any) -> Any:
        return self._array[self._unravel(index)]

    def __setitem__(self, index: Any, value: Any) -> None:
        self._array[self._unravel(index)] = value

    def _unravel(self, index: Any) -> Any:
        whole = isinstance(index, int | np.integer)
        positions = range(len(self))[index] if whole else np.arange(len(self))[index]
        return np.unravel_index(positions, self._array._data.shape)


def _changes(before: Array, after: Any) -> list[bool]:
    old, new, size = before.tobytes(), np.asarray(after).tobytes(), before.itemsize
    return [old[i : i + size] != new[i : i + size] for i in range(0, len(old), size)]


def _plain(value: Any, unwrap: Callable[[WatchedArray], Array]) -> Any:
    if isinstance(value, WatchedArray):
        return unwrap(value)
    if type(value) in (tuple, list):
        return type(value)(_plain(item, unwrap) for item in value)
    return value


def _call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call one of NumPy's functions or methods, and note what it reads and writes."""
    name, inputs = function.__name__, list[WatchedArray]()

    def unwrap(array: WatchedArray) -> Array:
        inputs.append(array)
        return array._data

    if not isinstance(getattr(function, "__self__", None), np.ufunc):
        args, kwargs = _with_out_named(function, args, kwargs)
    out = kwargs.pop("out", None)
    plain_args = _plain(args, unwrap)
    kwargs = {key: _plain(value, unwrap) for key, value in kwargs.items()}
    outputs = [x for x in (out if type(out) is tuple else (out,)) if isinstance(x, WatchedArray)]
    first = inputs.pop(0) if args and isinstance(args[0], WatchedArray) else None
    in_place = name in _OVERWRITING and function is not np.sort and function is not np.partition
    if first is not None and in_place:
        outputs.append(first)
    before = [output._data.copy() for output in outputs]
    plain_out = {} if out is None else {"out": _plain(out, lambda array: array._data)}
    result = function(*plain_args, **kwargs, **plain_out)

    if name in _BLIND:
        return result
    if first is not None and out is None:
        many = type(result) in (tuple, list)
        parts = result if many else [result]
        if parts and all(map(first._holds, parts)):
            views = [WatchedArray(part, first._origin) for part in parts]
            return type(result)(views) if many else views[0]
    for array in inputs:
        array._read()
    if first is not None and (not in_place or _OVERWRITING[name]):
        _note_first(first, function, plain_args[1:], kwargs)
    for output, old in zip(outputs, before, strict=True):
        mask = np.broadcast_to(kwargs.get("where", True), old.shape) if old.ndim else ...
        output._note(Kind.WRITE, output._locate(mask), _changes(old[mask], output._data[mask]))
    if out is None:
        return result
    return out[0] if type(out) is tuple and len(out) == 1 else out


def _with_out_named(function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Some of NumPy's compiled functions have no signature.
        return args, kwargs
    names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    if "out" not in names[: len(args)]:
        return args, kwargs
    start = names.index("out")
    return args[:start], dict(zip(names[start:], args[start:], strict=False)) | kwargs


def _note_first(array: WatchedArray, function: Any, rest: Any, kwargs: dict[str, Any]) -> None:
    name = function.__name__
    if name in _SCATTERING:
        # The elements that come out the same from two different fills are those written.
        probes = [np.full(array._data.shape, fill, array._data.dtype) for fill in (0, 1)]
        for probe in probes:
            function(probe, *rest, **kwargs)
        array._note(Kind.WRITE, array._locate(np.logical_or(probes[0] != 0, probes[1] != 1)))
    elif name in _GATHERING:
        select = np.diagonal if name == "trace" else function
        options = {key: value for key, value in kwargs.items() if key != "dtype"}
        array._note(Kind.READ, np.ravel(select(addresses(array._data), *rest, **options)).tolist())
    else:
        array._read()

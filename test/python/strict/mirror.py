"""Makes calls on NumPy arrays run on a GPU, where they would otherwise run on the CPU.

The arguments' whole allocations go to the device, so that views keep their strides and overlap as
before, and come back afterwards. This happens while all is offloaded to a `level_zero` device.
"""

import contextvars
import ctypes
import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import dpex
from dpex import _jit, _overloads, _runtime
from dpex._frontend.results import scalar_on_device

_ALIGNMENT = 16
_BYTE = np.dtype(np.uint8)

# A profile sees only its own thread, so tests do not see the copies that this one makes.
_aside = ThreadPoolExecutor(1)
_is_mirrored = contextvars.ContextVar("is_mirrored", default=False)


def _map_leaves(function, value):
    if type(value) in (tuple, list):
        return type(value)(_map_leaves(function, item) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(_map_leaves(function, item) for item in value)
    if type(value) is dict:
        return {key: _map_leaves(function, item) for key, item in value.items()}
    return function(value)


def _list_leaves(value):
    leaves = []
    _map_leaves(leaves.append, value)
    return leaves


def _address(array):
    return array.ctypes.data if isinstance(array, np.ndarray) else array._locate()[0]


def _bounds(array):
    start = _address(array)
    reaches = [stride * (n - 1) for n, stride in zip(array.shape, array.strides, strict=True)]
    below, above = sum(min(x, 0) for x in reaches), sum(max(x, 0) for x in reaches)
    return start + below, start + above + array.dtype.itemsize


def _merge(arrays):
    """Give ``[low, high, arrays]`` for each run of bytes that arrays share."""
    runs = []
    for array in sorted((array for array in arrays if array.size), key=_bounds):
        low, high = _bounds(array)
        if not runs or low >= runs[-1][1]:
            runs.append([low, high, []])
        runs[-1][1] = max(runs[-1][1], high)
        runs[-1][2].append(array)
    return runs


def _with_bases(array):
    while array is not None:
        if isinstance(array, np.ndarray):
            yield array
        array = getattr(array, "base", None)


def _can_mirror(value):
    return type(value) is np.ndarray and value.dtype.kind in "biufc" and value.dtype.isnative


def _view_on_host(array, memory, start):
    """Give the NumPy twin of a device array, where `memory` stands for the bytes from `start`."""
    address, read_only = array._locate()
    offset = address - start if array.size else 0
    view = np.ndarray(array.shape, array.dtype, memory, offset, array.strides)
    view.flags.writeable = not read_only
    return view


class _Region:
    """A run of the host's bytes, and its copy on the device."""

    def __init__(self, low, high, owners, device):
        self.low = low - low % _ALIGNMENT
        buffer = (ctypes.c_char * (high - self.low)).from_address(self.low)
        buffer.owners = owners
        self.on_host = np.frombuffer(buffer, _BYTE)
        self.before = self.on_host.copy()
        self.on_device = dpex.asarray(self.before, device=device)
        self.start = _address(self.on_device)

    def copy_back(self):
        after = dpex.asnumpy(self.on_device)
        np.copyto(self.on_host, after, where=after != self.before)


class _Mirror:
    """The arrays of one call."""

    def __init__(self, arrays, device):
        runs = _merge(base for array in arrays for base in _with_bases(array))
        self._regions = [_Region(*run, device) for run in runs]
        self._twins = {id(array): self._make_twin(array, device) for array in arrays}
        self._originals = {id(self._twins[id(array)]): array for array in arrays}

    def _make_twin(self, array, device):
        for region in self._regions:
            if 0 <= (offset := _address(array) - region.low) < region.on_host.size:
                memory = region.on_device
                break
        else:  # It is empty.
            memory, offset = dpex.asarray(np.empty(0), device=device), 0
        address = _address(memory) + offset
        return memory._view(array.dtype, array.shape, array.strides, address, array.flags.writeable)

    def to_device(self, value):
        """A container without such arrays stays itself, so that changes to it reach the test."""
        if not any(id(leaf) in self._twins for leaf in _list_leaves(value)):
            return value
        if isinstance(value, np.ndarray):
            return self._twins[id(value)]
        if type(value) is dict:
            return {key: self.to_device(item) for key, item in value.items()}
        return getattr(value, "_make", type(value))(map(self.to_device, value))

    def copy_back(self):
        for region in self._regions:
            region.copy_back()

    def to_host(self, result):
        arrays = [leaf for leaf in _list_leaves(result) if isinstance(leaf, dpex.ndarray)]
        twins, fresh = dict(self._originals), []
        for array in arrays:
            if id(array) in twins:
                continue
            for region in self._regions:
                if 0 <= _address(array) - region.start < region.on_host.size:
                    twins[id(array)] = _view_on_host(array, region.on_host, region.start)
                    break
            else:
                fresh.append(array)
                twins[id(array)] = None if array.size else _view_on_host(array, bytearray(), 0)
        for low, high, sharers in _merge(fresh):
            memory = dpex.asnumpy(sharers[0]._view(_BYTE, (high - low,), (1,), low, False))
            twins |= {id(array): _view_on_host(array, memory, low) for array in sharers}
        return _map_leaves(lambda leaf: twins.get(id(leaf), leaf), result)


def _mirroring_device():
    settings = _runtime.settings()
    wanted = settings.offload_always and settings.device.backend == "level_zero"
    return settings.device if wanted else None


def _fetch_scalar(value):
    if isinstance(value, dpex.ndarray) and _is_mirrored.get():
        return _aside.submit(dpex.asnumpy, value).result()[()]
    return value


def _fetch_scalars(tree):
    """Plan for scalars in the result, which a caller could not tell from 0-d device arrays."""
    if tree[0] == "scalar" or (tree[0] == "call" and tree[1] is scalar_on_device):
        return "call", _fetch_scalar, [tree]
    if tree[0] in ("tuple", "list", "call", "keep"):
        return *tree[:-1], [_fetch_scalars(child) for child in tree[-1]]
    return tree


def _call(function, *args, **kwargs):
    device = _mirroring_device()
    leaves = _list_leaves((args, kwargs)) if device else []
    if not device or any(isinstance(leaf, dpex.ndarray) for leaf in leaves):
        return _runtime.Dispatcher.__call__(function, *args, **kwargs)
    mirror = _aside.submit(_Mirror, list(filter(_can_mirror, leaves)), device).result()
    token = _is_mirrored.set(True)
    try:
        with dpex.profile() as profile:
            args, kwargs = mirror.to_device((args, kwargs))
            result = _runtime.Dispatcher.__call__(function, *args, **kwargs)
    finally:
        _is_mirrored.reset(token)
        _aside.submit(mirror.copy_back).result()
    assert all(launch.device is device for launch in profile.launches), "a kernel ran elsewhere"
    return _aside.submit(mirror.to_host, result).result()


_plain_trace = _jit.Function._trace


def _trace(function, arguments, leaves, target):
    traced = _plain_trace(function, arguments, leaves, target)
    return dataclasses.replace(traced, result=_fetch_scalars(traced.result))


def install():
    _jit.Function.__call__ = _overloads._dispatch = _call
    _jit.Function._trace = _trace

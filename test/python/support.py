"""Compares compiled functions with plain NumPy."""

import copy
import re
import subprocess
import warnings

import numpy as np
import pytest

import dpex
from dpex import _runtime

# More than one chunk of work, and no multiple of a vector's width.
SIZE = 20_011
ROWS, COLUMNS = 131, 173
# The `on_host` fixture turns this off, for its tests may have no parallel work.
KERNELS_ARE_EXPECTED = True


def sample(shape, dtype=np.float64, seed=0):
    """Give floats around zero, or integers from the dtype's whole range."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values = random.normal(size=shape)
    return (values + 1j * random.normal(size=shape) if dtype.kind == "c" else values).astype(dtype)


def assert_same(got, want, where="result"):
    """Compare types, dtypes, shapes and values, through tuples, lists and dicts."""
    assert type(got) is type(want), f"{where}: got {got!r}, wanted {want!r}"
    if isinstance(want, dict):
        assert list(got) == list(want), where
        for key in want:
            assert_same(got[key], want[key], f"{where}[{key!r}]")
    elif isinstance(want, tuple | list):
        assert len(got) == len(want), where
        for position, pair in enumerate(zip(got, want, strict=True)):
            assert_same(*pair, f"{where}[{position}]")
    elif isinstance(want, np.ndarray | np.generic | float | complex):
        got, want = np.asarray(got), np.asarray(want)
        assert (got.dtype, got.shape) == (want.dtype, want.shape), where
        if want.dtype.kind in "fc":
            error = 256 * np.finfo(want.dtype).eps
            np.testing.assert_allclose(got, want, rtol=error, atol=error / 16, err_msg=where)
        else:
            np.testing.assert_array_equal(got, want, err_msg=where)
    elif not callable(want):
        assert got == want, f"{where}: got {got!r}, wanted {want!r}"


def _clone(value, bases):
    """Copy arguments, keeping their strides, their flags and how they overlap."""
    if type(value) in (tuple, list):
        return type(value)(_clone(item, bases) for item in value)
    if not isinstance(value, np.ndarray):
        return copy.copy(value)
    base = value.base if isinstance(value.base, np.ndarray) else value
    memory = bases.setdefault(id(base), base.ravel("K").copy())
    offset = value.ctypes.data - base.ctypes.data if value.size else 0
    clone = np.ndarray(value.shape, value.dtype, memory, offset, value.strides)
    clone.flags.writeable = value.flags.writeable
    return clone


def _run_plain(function, arguments, keywords):
    with warnings.catch_warnings(action="ignore"):
        return function.py_func(*arguments, **keywords)


def _compiled(function):
    return function if hasattr(function, "py_func") else dpex.dpjit(function)


def counted(function):
    """Compile a function, counting in ``.compilations``."""
    compiled = dpex.dpjit(function)
    compiled.compilations = 0
    specialize = compiled._specialize

    def count(*args):
        compiled.compilations += 1
        return specialize(*args)

    compiled._specialize = count
    return compiled


def assert_matches_numpy(function, *arguments, launches=True, **keywords):
    """Check the result and the arguments afterwards, and give the result.

    When everything is offloaded, a kernel must have been launched, unless `launches` is false.
    """
    function = _compiled(function)
    ours, theirs = _clone(arguments, {}), _clone(arguments, {})
    want = _run_plain(function, theirs, keywords)
    with dpex.profile() as profile:
        got = function(*ours, **keywords)
    assert_same(got, want)
    assert_same(ours, theirs, "arguments")
    if launches and KERNELS_ARE_EXPECTED and _runtime.settings().offload_always:
        assert profile.launches, "no kernel was launched"
    return got


def assert_raises_like_numpy(exception, message, function, *arguments):
    """Check that both versions raise an exception, and that ours says `message`."""
    function = _compiled(function)
    with pytest.raises(exception):
        _run_plain(function, _clone(arguments, {}), {})
    with pytest.raises(exception, match=re.escape(message)):
        function(*_clone(arguments, {}))


def spirv_text(compiled):
    """Disassemble the one SPIR-V module of what `compile` gave."""
    [image] = compiled.spirv
    return subprocess.check_output(["spirv-dis", "-"], input=image)


def assert_refused(message, function, *arguments):
    """Check for a CompileError that says `message`, and give all of its text."""
    with pytest.raises(dpex.CompileError, match=re.escape(message)) as caught:
        _compiled(function)(*arguments)
    return str(caught.value)

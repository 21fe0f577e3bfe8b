"""Runs a program with NumPy and with dpex, and says how they differ."""

import copy
import faulthandler
import itertools
import linecache
import re
import warnings
from dataclasses import dataclass

import numpy as np

import dpex
import strict
from dpex import _runtime

_SECONDS_TO_HANG = 120
_PROGRAM_ERRORS = (IndexError, ValueError, OverflowError, ZeroDivisionError)
_STATED_LIMIT = "depends on a memory layout that is known only at run time"
_files = (f"<fuzz {number}>" for number in itertools.count())


class UndefinedError(Exception):
    """The contract allows the program more than one answer, or a refusal."""


@dataclass(frozen=True)
class Mode:
    device: str
    offload_always: bool = False
    fusion: bool = True

    def __str__(self):
        offload = "always" if self.offload_always else "auto"
        text = f"DPEX_DEVICE={self.device} DPEX_OFFLOAD={offload} DPEX_FUSION={self.fusion:d}"
        return f"{text} DPEX_SCHEDULE=gpu" if _runtime.settings().gpu_schedule else text


@dataclass(frozen=True)
class Fault:
    kind: str  # what shrinking has to keep
    detail: str
    mode: Mode


def _require_exact(terms, total, dtype):
    """Require that a sum has no rounding in any order, given the sum of its terms' magnitudes."""
    for scale in (1, 2**4, 2**10):
        if all(np.all(x * scale == np.round(x * scale)) for x in terms):
            if np.all(total * scale ** len(terms) < 2 ** np.finfo(dtype).nmant):
                return
    raise UndefinedError


class _WatchfulNumPy:
    """NumPy, except that it gives up on a sum whose order matters."""

    def __getattr__(self, name):
        function = getattr(np, name)

        def watched(x, axis=None, **keywords):
            result = function(x, axis=axis, **keywords)
            if result.dtype.kind in "fc":
                wide = np.asarray(x, np.result_type(x, np.float64))
                _require_exact([wide], np.sum(abs(wide), axis=axis), result.dtype)
            return result

        return watched if name in ("sum", "mean", "cumsum") else function

    def matmul(self, left, right):
        result = left @ right
        wide = [np.asarray(x, np.float64) for x in (left, right)]
        _require_exact(wide, abs(wide[0]) @ abs(wide[1]), np.result_type(result, np.float32))
        return result


def _watchful_int(x):
    """A compiled int has 64 bits, and a program may add thousands of these."""
    if abs(result := int(x)) >= 2**48:
        raise UndefinedError("an int may pass 64 bits")
    return result


def _define(source):
    file, namespace = next(_files), {}
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    exec(compile(source, file, "exec"), namespace)
    return namespace


def _observe(function, arguments):
    """Give all that a caller can see of a call, by name."""
    try:
        results = function(*arguments)
    except _PROGRAM_ERRORS as error:
        return {"exception": type(error).__name__}
    seen = {"exception": None}
    memories = [x if x.base is None else x.base for x in arguments if isinstance(x, np.ndarray)]
    for k, result in enumerate(results if isinstance(results, tuple) else [results]):
        seen[f"result {k}"] = result
        seen[f"which arguments result {k} is a view of"] = [
            np.may_share_memory(result, memory) for memory in memories
        ]
    return seen | {f"the memory of argument {k}": memory for k, memory in enumerate(memories)}


def _observe_all(function, namespace):
    return {
        f"{name} at limit {limit}": value
        for limit in namespace["LIMITS"]
        for name, value in _observe(function, namespace["arguments"](limit)).items()
    }


def _difference(got, want):
    for name, wanted in want.items():
        found = got.get(name)
        if type(found) is not type(wanted) or not isinstance(wanted, np.ndarray | np.generic):
            if type(found) is not type(wanted) or found != wanted:
                return f"{name}: got {found!r}, wanted {wanted!r}"
        elif (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
            return f"{name}: got {found.dtype}{found.shape}, wanted {wanted.dtype}{wanted.shape}"
        elif len(wrong := np.argwhere(found != wanted)):
            at = tuple(wrong[0].tolist())
            return f"{name}: {len(wrong)} wrong, and at {at} got {found[at]}, wanted {wanted[at]}"
    return None


def _run_plain(source, prange):
    namespace = _define(source)
    namespace.update(np=_WatchfulNumPy(), int=_watchful_int, prange=prange, copy=copy.copy)
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(invalid="raise"):
            return _observe_all(namespace["program"], namespace)
    except Exception as error:  # A NaN, or a program that shrinking has made meaningless.
        raise UndefinedError(repr(error)) from None


def _expected(source):
    want = _run_plain(source, range)
    # In `a[::2] = a[:5]`, of one axis and unequal strides, NumPy reads what it has just written.
    staged = re.sub(r"\] = (.*)", r"] = copy(\1)", source)
    if _difference(_run_plain(staged, lambda *bounds: range(*bounds)[::-1]), want):
        raise UndefinedError("the order of a prange or of an assignment shows")
    return want


def compare(source, mode):
    """Give the `Fault` or None, and the name of the exception of NumPy's first call or None."""
    faulthandler.dump_traceback_later(_SECONDS_TO_HANG, exit=True)
    want, namespace = _expected(source), _define(source)
    exception = want["exception at limit None"]
    if strict.is_requested():
        strict.start()
    _runtime.override_settings(
        device=dpex.device(mode.device), offload_always=mode.offload_always, fusion=mode.fusion
    )
    try:
        got = _observe_all(dpex.dpjit(namespace["program"]), namespace)
    except Exception as error:
        if isinstance(error, dpex.CompileError) and _STATED_LIMIT in str(error):
            raise UndefinedError(_STATED_LIMIT) from None
        kind = f"{type(error).__name__}: {str(error).partition('\n')[0][:40]}"
        return Fault(kind, f"{type(error).__name__}: {error}", mode), exception
    detail = _difference(got, want)
    kind = detail if detail and detail.startswith("exception") else "another answer"
    return detail and Fault(kind, detail, mode), exception

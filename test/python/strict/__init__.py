"""Runs tests on the strict Level Zero driver, when ``DPEX_TEST_STRICT=1``."""

import ctypes
import functools
import os
from pathlib import Path

import dpex

DRIVER = Path(dpex.__file__).parents[2] / "lib/libdpex-strict-driver.so"
IS_BUILT = (DRIVER.parents[1] / "level-zero-headers").exists()

# The loader reads these once, at the first search for devices.
ENVIRONMENT = {
    "ZE_ENABLE_ALT_DRIVERS": str(DRIVER),
    "ZE_ENABLE_VALIDATION_LAYER": "1",
    "ZE_ENABLE_PARAMETER_VALIDATION": "1",
}


def is_requested():
    return os.environ.get("DPEX_TEST_STRICT") == "1"


def start():
    """Offer the driver to the loader, and mirror NumPy arguments from here on."""
    from . import mirror

    os.environ.update(ENVIRONMENT)
    mirror.install()


@functools.cache
def _library():
    library = ctypes.CDLL(str(DRIVER))
    library.dpex_strict_take_violations.restype = ctypes.c_char_p
    library.dpex_strict_count_calls.restype = ctypes.c_int64
    return library


def take_violations():
    """Give the rules that were broken since the last time."""
    return _library().dpex_strict_take_violations().decode().splitlines()


def count_calls(function):
    return _library().dpex_strict_count_calls(function.encode())


def fail(function):
    """Make the next call of a function fail, with ZE_RESULT_ERROR_UNKNOWN."""
    _library().dpex_strict_fail(function.encode(), ctypes.c_int64(0), ctypes.c_uint32(0x7FFFFFFE))

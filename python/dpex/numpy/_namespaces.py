"""Asking which library and device arrays belong to."""

from typing import Any

import numpy as np

from .._eager.inspection import assert_same_device, get_array_module
from .._frontend.checks import errors_at_run_time
from .._frontend.table import function, method
from .._frontend.values import static

# A call has one device, and all modules that mirror NumPy are NumPy there.
function(get_array_module)(lambda *_: np)
function(assert_same_device)(lambda *_: None)


@method("__array_namespace__")
def _array_namespace(_: Any, /, *, api_version: Any = None) -> Any:
    version = static(api_version, "`api_version`")
    with errors_at_run_time():
        return np.empty(0).__array_namespace__(api_version=version)

"""Where numba-dpex 0.22 kept the kernel API. `dpex` itself has the same names."""

from .kernel_api._compiled.decorators import device_func, kernel
from .kernel_api._compiled.launching import call_kernel, call_kernel_async

__all__ = ["call_kernel", "call_kernel_async", "device_func", "kernel"]

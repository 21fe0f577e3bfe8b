"""The types of arrays, from `dpex.types`."""

from ...types import DpnpNdArray, USMNdArray

__all__ = ["DpnpNdArray", "USMNdArray"]

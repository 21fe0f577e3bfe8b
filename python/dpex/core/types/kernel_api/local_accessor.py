"""The type of local accessors, from `dpex.types`."""

from ....types import LocalAccessorType

__all__ = ["LocalAccessorType"]

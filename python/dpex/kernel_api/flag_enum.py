"""numba-dpex's base for enums that kernels use. Any `enum.IntEnum` serves as well."""

import enum as _enum

__all__ = ["FlagEnum"]


class FlagEnum(_enum.IntEnum):
    """An enum whose members are ints in a kernel."""

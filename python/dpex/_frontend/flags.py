"""An array's ``flags``."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .arrays import Array, c_order, dense_strides
from .builder import Bit, all_of, any_of, negate
from .checks import refuse
from .integers import equal
from .layouts import note_shown
from .scalars import boolean
from .values import Traced

_LETTERS = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable"}


@dataclass(frozen=True, eq=False)
class Flags(Traced):
    array: Array

    def _is_contiguous(self, *, by_rows: bool) -> Bit:
        a, order = self.array, c_order(self.array.ndim)
        dense = dense_strides(a.shape, order if by_rows else order[::-1])
        axes = zip(a.shape, a.strides, dense, strict=True)
        adjacent = (any_of(equal(size, 1), equal(stride, wanted)) for size, stride, wanted in axes)
        return any_of(all_of(*adjacent), equal(a.size, 0))

    def attribute(self, name: str) -> Any:
        rows, columns = self._is_contiguous(by_rows=True), self._is_contiguous(by_rows=False)
        known = {
            "c_contiguous": rows,
            "contiguous": rows,
            "f_contiguous": columns,
            "fortran": columns,
            "forc": any_of(rows, columns),
            "fnc": all_of(columns, negate(rows)),
            "writeable": self.array.writable,
        }
        if name not in known:
            refuse(f"the flag `{name}` is not supported", f"These are: {', '.join(known)}.")
        if name != "writeable":
            note_shown(self.array)
        return boolean(known[name])

    def item(self, key: Any) -> Any:
        if not (isinstance(key, str) and key.isupper()):
            refuse("the key of a flag is its name in capitals")
        return self.attribute(_LETTERS.get(key, key.lower()))

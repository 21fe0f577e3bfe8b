"""How a list of run-time length keeps dicts and objects: a column for each key or attribute."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .arrays import Array
from .checks import refuse
from .columns import Layout, Records
from .instances import Instance
from .integers import Int


@dataclass(frozen=True)
class NamedRecords(Records):
    """Dicts, or objects of one class."""

    keys: tuple[Any, ...]

    def __str__(self) -> str:
        parts = (f"{key}: {part}" for key, part in zip(self.keys, self.parts, strict=True))
        return f"{self.kind.__name__} of ({', '.join(parts)})"

    def read(self, storage: Any, at: Int) -> Any:
        named = dict(zip(self.keys, super().read(storage, at), strict=True))
        return named if self.kind is dict else Instance.copy_with(self.kind, named)

    def _make(self, items: Any) -> Any:
        return items

    def write(self, storage: Any, at: Int, item: Any) -> Any:
        named = item if self.kind is dict else item.attributes()
        return super().write(storage, at, named.values())

    def stacked(self, storage: Any, count: Int) -> Array:
        refuse(f"a list of {self} cannot be used as an array", "Make a list of one of its parts.")

    def unpacked(self, arrays: Any) -> list[Any]:
        rows = (dict(zip(self.keys, row, strict=True)) for row in super().unpacked(arrays))
        return [row if self.kind is dict else _made_with(self.kind, row) for row in rows]

    def joined(self, other: Layout) -> Layout | None:
        alike = isinstance(other, NamedRecords) and other.keys == self.keys
        return super().joined(other) if alike else None


def _made_with(kind: Any, attributes: dict[str, Any]) -> Any:
    result = kind.__new__(kind)
    for name, value in attributes.items():
        object.__setattr__(result, name, value)
    return result

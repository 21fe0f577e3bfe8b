"""The types of items, from `dpex.types`."""

from ....types import ItemType, NdItemType

__all__ = ["ItemType", "NdItemType"]

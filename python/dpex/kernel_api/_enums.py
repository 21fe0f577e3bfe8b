"""SYCL's memory orders, scopes and address spaces."""

from enum import IntEnum


class MemoryOrder(IntEnum):
    """How an atomic operation or a fence orders the accesses around it.

    Each order but ``RELAXED`` is compiled as ``SEQ_CST``, the strongest.
    """

    RELAXED = 0
    ACQUIRE = 1
    CONSUME_UNSUPPORTED = 2
    RELEASE = 3
    ACQ_REL = 4
    SEQ_CST = 5


class MemoryScope(IntEnum):
    """The items for which an ordering must hold. It may hold for more."""

    WORK_ITEM = 0
    SUB_GROUP = 1
    WORK_GROUP = 2
    DEVICE = 3
    SYSTEM = 4


class AddressSpace(IntEnum):
    """The kind of memory that an array is in."""

    PRIVATE = 0
    GLOBAL = 1
    CONSTANT = 2
    LOCAL = 3
    GENERIC = 4

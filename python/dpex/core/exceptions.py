"""The errors of the kernel API."""

from .._errors import Error as _Error
from .._errors import (
    ExecutionQueueInferenceError,
    InvalidKernelSpecializationError,
    KernelHasReturnValueError,
    UnmatchedNumberOfRangeDimsError,
    UnsupportedGroupWorkItemSizeError,
    UnsupportedKernelArgumentError,
)

__all__ = [
    "ExecutionQueueInferenceError",
    "InvalidKernelSpecializationError",
    "KernelHasReturnValueError",
    "MissingSpecializationError",
    "UnmatchedNumberOfRangeDimsError",
    "UnsupportedGroupWorkItemSizeError",
    "UnsupportedKernelArgumentError",
]


class MissingSpecializationError(_Error, TypeError):
    """A launch fits none of the signatures of its kernel."""

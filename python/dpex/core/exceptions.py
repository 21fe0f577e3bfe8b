"""The errors of the kernel API."""

from .._errors import (
    Error,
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


class MissingSpecializationError(Error, TypeError):
    """A launch fits none of the signatures of its kernel."""

"""The errors of dpex itself. A compiled function's own errors keep their Python classes."""


class Error(Exception):
    """The base of dpex's errors."""

    __module__ = "dpex"


class CompileError(Error):
    """A function uses something that cannot be compiled to give NumPy's answer."""

    __module__ = "dpex"


class DeviceError(Error):
    """A device is missing, or its driver failed."""

    __module__ = "dpex"


class PlacementError(Error):
    """The arrays of one call live on different devices."""

    __module__ = "dpex"


class ExecutionQueueInferenceError(PlacementError):
    """The arrays of one call are on SYCL queues that cannot work together."""

    __module__ = "dpex"


class KernelHasReturnValueError(CompileError):
    """A kernel returns a value. Its results go into its array arguments."""

    __module__ = "dpex"


class InvalidKernelSpecializationError(CompileError):
    """A kernel's signature names a type that a kernel cannot take."""

    __module__ = "dpex"


class UnsupportedKernelArgumentError(Error, TypeError):
    """A kernel is given something that it cannot take."""

    __module__ = "dpex"


class UnmatchedNumberOfRangeDimsError(Error, ValueError):
    """The global and local ranges of an `NdRange` differ in rank."""

    __module__ = "dpex"


class UnsupportedGroupWorkItemSizeError(Error, ValueError):
    """The local range of an `NdRange` does not divide its global range."""

    __module__ = "dpex"


class SimulationError(Error):
    """The simulator found a kernel whose result on a device would be undefined."""

    __module__ = "dpex"


class RecompileWarning(UserWarning):
    """A function keeps being compiled for arguments of the same types."""

    __module__ = "dpex"

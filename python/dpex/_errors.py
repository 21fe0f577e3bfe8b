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

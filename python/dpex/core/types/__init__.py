"""Another name for `dpex.types`."""

from ...types import *  # noqa: F403
from ...types import __all__ as __all__

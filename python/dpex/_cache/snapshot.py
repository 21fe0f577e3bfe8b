"""How things stood at ``import dpex``, before the compiler or any driver was loaded by it."""

# ruff: noqa: PTH118 (pathlib would slow the import)

import os

from .. import _runtime

_FOLDER, _FILE = os.path.split(_runtime.__file__)
# Drivers take options for their compilers from these.
_DRIVER_VARIABLES = ("CL_", "IGC_", "NEO", "OCL_", "Override", "RUSTICL_", "ZE_", "ZET_", "ZEX_")

EXTENSIONS = _runtime.__file__, os.path.join(_FOLDER, _FILE.replace("_runtime", "_compiler"))


def extension_files() -> list[tuple[int, ...]]:
    try:
        found = list(map(os.stat, EXTENSIONS))
    except OSError:
        return []
    return [(x.st_ino, x.st_size, x.st_mtime_ns, x.st_ctime_ns) for x in found]


def driver_variables() -> list[tuple[str, str]]:
    return sorted(
        item for item in os.environ.copy().items() if item[0].startswith(_DRIVER_VARIABLES)
    )


EXTENSION_FILES = extension_files()
DRIVER_VARIABLES = driver_variables()

"""The Python side of ``dpexc``: the command that pip installs, and the frontend for .py files."""

import os
import sys
from pathlib import Path


def launch() -> None:
    """Become the real program, which is in the package, and tell it of this Python."""
    program = Path(__file__).parents[1] / "bin" / "dpexc"
    os.execv(program, ["dpexc", f"--python={sys.executable}", *sys.argv[1:]])

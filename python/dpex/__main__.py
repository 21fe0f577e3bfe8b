"""The command line: ``python -m dpex doctor`` and ``python -m dpex cache``."""

import argparse
import math
import sys

from ._cache import command as cache_command
from ._doctor.report import examine


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return seconds


def _main() -> int:
    parser = argparse.ArgumentParser(prog="python -m dpex")
    commands = parser.add_subparsers(dest="command", required=True)
    summary = "list the drivers and devices, and check kernels on each against NumPy"
    doctor = commands.add_parser("doctor", help=summary, description=summary)
    doctor.add_argument(
        "--timeout",
        type=_seconds,
        default=120.0,
        metavar="SECONDS",
        help="how long a backend or a device may take (default: 120)",
    )
    summary = "show where the disk cache is and what it holds, or clear it"
    cache = commands.add_parser("cache", help=summary, description=summary)
    cache.add_argument(
        "action", nargs="?", choices=("show", "clear"), default="show", help="(default: show)"
    )
    given = parser.parse_args()
    if given.command == "cache":
        return 0 if cache_command.run(clear=given.action == "clear") else 1
    return 0 if examine(given.timeout) else 1


if __name__ == "__main__":
    sys.exit(_main())

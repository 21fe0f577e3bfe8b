"""The command line: ``python -m dpex doctor``."""

import argparse
import math
import sys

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
    return 0 if examine(parser.parse_args().timeout) else 1


if __name__ == "__main__":
    sys.exit(_main())

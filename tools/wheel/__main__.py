"""The command line of ``tools/dev wheel`` and ``tools/dev check-install``."""

import argparse
import sys
import tempfile
from pathlib import Path

from tools.wheel.building import build_wheel
from tools.wheel.checking import check
from tools.wheel.commands import ROOT, Environments, StepError


def _existing_file(name: str) -> Path:
    if not Path(name).is_file():
        raise argparse.ArgumentTypeError(f"{name} is not a file")
    return Path(name).absolute()


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/dev")
    parser.add_argument("--environments", nargs=3, type=Path, required=True, help=argparse.SUPPRESS)
    tasks = parser.add_subparsers(dest="task", required=True, prog="tools/dev")
    tasks.add_parser("wheel", description="Build a wheel that stands alone, in dist/.")
    checks = tasks.add_parser("check-install", description="Check both ways of installing dpex.")
    checks.add_argument("--only", choices=("wheel", "source"), help="check one way")
    checks.add_argument("--wheel", type=_existing_file, help="check this wheel, not a new one")
    checks.add_argument(
        "--python", type=_existing_file, help="the Python 3.12 of the plain virtual environments"
    )
    return parser.parse_args()


def main() -> None:
    options = _parse()
    environments = Environments(*options.environments)
    if options.task == "wheel":
        print(build_wheel(environments, ROOT / "dist", compression=6))
        return
    python = options.python or environments.tools / "bin/python"
    with tempfile.TemporaryDirectory(prefix="dpex-dist-") as folder:
        wheel = None
        if options.only != "source":
            wheel = options.wheel or build_wheel(environments, Path(folder), compression=0)
        check(environments, wheel, options.only != "wheel", python)


if __name__ == "__main__":
    try:
        main()
    except StepError as error:
        sys.exit(f"tools/dev: {error}")

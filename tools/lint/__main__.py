"""Chooses the files, and runs each formatter or checker on those of its language."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tools.lint import clang_tidy

ROOT = Path(__file__).resolve().parents[2]
CPP_SUFFIXES = {".c", ".cpp", ".h"}
PYTHON_SUFFIXES = {".py", ".pyi"}


def project_files() -> list[Path]:
    """List the files that git tracks or would track."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listing = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
    files = {ROOT / name for name in listing.stdout.split("\0")}
    return sorted(file for file in files if file.is_file())


def files_under(paths: list[Path]) -> list[Path]:
    """List the files among `paths`, and the project's files in the folders among them."""
    named = {path for path in paths if path.is_file()}
    inside = {file for file in project_files() if any(map(file.is_relative_to, paths))}
    return sorted(named | inside)


def run(command: str, files: list[Path]) -> bool:
    """Run `command` on the files, if there are any, and tell whether it succeeded."""
    if not files:
        return True
    print(f"{command}: {len(files)} file{'s' * (len(files) != 1)}", flush=True)
    names = [os.path.relpath(file, ROOT) for file in files]
    return subprocess.run([*command.split(), *names], cwd=ROOT, check=False).returncode == 0


def format_files(cpp: list[Path], python: list[Path]) -> dict[str, bool]:
    return {
        "clang-format": run("clang-format -i", cpp),
        "import order": run("ruff check --quiet --select I --fix", python),
        "ruff format": run("ruff format --quiet", python),
    }


def check_files(
    cpp: list[Path], python: list[Path], build_dir: Path, stamp_dir: Path
) -> dict[str, bool]:
    typed = [file for file in python if not file.is_relative_to(ROOT / "test")]
    return {
        "clang-format": run("clang-format --dry-run --Werror", cpp),
        "ruff format": run("ruff format --check", python),
        "ruff check": run("ruff check --quiet --output-format concise", python),
        # A warm cache has hidden errors that a new clone shows.
        "mypy": run(f"mypy --no-error-summary --cache-dir={os.devnull}", typed),
        "clang-tidy": not cpp or clang_tidy.check(cpp, ROOT, build_dir, stamp_dir),
    }


def existing_path(name: str) -> Path:
    if not Path(name).exists():
        raise argparse.ArgumentTypeError(f"{name} does not exist")
    return Path(name).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev")
    tasks = parser.add_subparsers(dest="task", required=True)
    lint = tasks.add_parser("lint")
    lint.add_argument("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    lint.add_argument("--stamp-dir", type=Path, required=True, help=argparse.SUPPRESS)
    for task in (lint, tasks.add_parser("format")):
        task.add_argument("paths", nargs="*", type=existing_path, help="files or folders")
    options = parser.parse_args()

    files = files_under(options.paths or [ROOT])
    cpp = [file for file in files if file.suffix in CPP_SUFFIXES]
    python = [file for file in files if file.suffix in PYTHON_SUFFIXES]
    if options.task == "format":
        results = format_files(cpp, python)
    else:
        results = check_files(cpp, python, options.build_dir, options.stamp_dir)
    if failed := [name for name, passed in results.items() if not passed]:
        sys.exit(f"{options.task} failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()

"""Runs clang-tidy in parallel, skipping units that have passed with the same inputs."""

import hashlib
import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.lint.compile_commands import Unit, read_units


def check(files: list[Path], root: Path, build_dir: Path, stamp_dir: Path) -> bool:
    """Check the files, print what is wrong with them, and tell whether all passed."""
    units = read_units(root, build_dir)
    unbuilt = [file for file in files if file.suffix != ".h" and file not in units]
    for file in unbuilt:
        print(f"{os.path.relpath(file, root)}: no CMake target compiles this file")

    stamps = {unit: stamp_dir / fingerprint(unit, root) for unit in units_covering(files, units)}
    stale = [unit for unit, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: {len(stale)} to check, {len(stamps) - len(stale)} unchanged", flush=True)
    stamp_dir.mkdir(parents=True, exist_ok=True)

    def check_and_stamp(unit: Unit) -> bool:
        passed = check_unit(unit, root)
        # A file that was edited meanwhile may not be the one that passed.
        if passed and stamps[unit].name == fingerprint(unit, root):
            stamps[unit].touch()
        return passed

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check_and_stamp, stale))
    return all(results) and not unbuilt


def units_covering(files: list[Path], units: dict[Path, Unit]) -> list[Unit]:
    """Choose the sources among `files`, and for each header one unit that includes it."""
    chosen = [units[file] for file in files if file in units]
    for file in files:
        if not any(file in unit.inputs for unit in chosen):
            users = [unit for unit in units.values() if file in unit.inputs]
            chosen += sorted(users, key=lambda unit: len(unit.inputs))[:1]
    return chosen


def fingerprint(unit: Unit, root: Path) -> str:
    """Hash all that the verdict depends on, but not where the checkout is.

    The paths of clang-tidy and of the system headers name their pinned environments, so they
    stand for the versions.
    """
    configs = [folder / ".clang-tidy" for folder in unit.source.parents]
    files = unit.inputs | {file for file in configs if file.is_relative_to(root) and file.exists()}
    parts = [str(shutil.which("clang-tidy")), str(unit.source), *unit.flags]
    for file in sorted(files):
        parts += [str(file), hashlib.sha256(file.read_bytes()).hexdigest()]
    return hashlib.sha256("\0".join(parts).replace(str(root), "").encode()).hexdigest()


def check_unit(unit: Unit, root: Path) -> bool:
    start = time.monotonic()
    command = ["clang-tidy", "--quiet", str(unit.source), "--", *unit.flags]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    passed = result.returncode == 0
    summary = f"  {unit.source.relative_to(root)} ({time.monotonic() - start:.0f} s)"
    print(summary if passed else f"{summary} failed\n{result.stdout}{result.stderr}", flush=True)
    return passed

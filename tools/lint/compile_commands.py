"""Reads the build's GCC commands as translation units that clang can parse."""

import json
import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    """A source file, clang's flags for it, and the project's files that it reads."""

    source: Path
    flags: tuple[str, ...]
    inputs: frozenset[Path]


def read_units(root: Path, build_dir: Path) -> dict[Path, Unit]:
    """Map each source file that the build compiles to its unit."""
    units = {}
    for entry in json.loads((build_dir / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source.is_relative_to(build_dir) or not source.exists():
            continue
        compiler, *arguments = shlex.split(entry["command"])
        language = "c" if source.suffix == ".c" else "c++"
        flags = (*parsing_flags(arguments), *standard_library_flags(compiler, language))
        folders = [folder for folder in include_folders(flags) if folder.is_relative_to(root)]
        units[source] = Unit(source, flags, included_files(source, folders))
    return units


def parsing_flags(arguments: list[str]) -> Iterator[str]:
    """Drop the input, the output, the warnings and GCC's precompiled header."""
    remaining = iter(arguments)
    for flag in remaining:
        if flag in {"-c", "-o"}:
            next(remaining)
        elif flag == "-include":
            header = next(remaining)
            if not Path(header).name.startswith("cmake_pch"):
                yield from (flag, header)
        elif not flag.startswith(("-W", "-fpch", "-flto", "-fno-fat-lto", "-fno-lifetime-dse")):
            yield flag


@cache
def standard_library_flags(compiler: str, language: str) -> tuple[str, ...]:
    """Point clang at the headers that `compiler` uses, in place of the system's."""
    command = [compiler, "-x", language, "-E", "-v", "-"]
    log = subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr
    listing = log.partition("#include <...>")[2].splitlines()[1:]
    flags = ["-nostdlibinc"]
    for line in listing:
        if not line.startswith(" "):
            break
        folder = Path(line.strip()).resolve()
        if (folder / "stdarg.h").exists() or folder.name == "include-fixed":
            continue  # GCC's built-in headers; clang has its own.
        # The C library comes after clang's built-in headers, which wrap some of it.
        flags += ["-idirafter" if (folder / "stdio.h").exists() else "-isystem", str(folder)]
    return tuple(flags)


def include_folders(flags: tuple[str, ...]) -> Iterator[Path]:
    remaining = iter(flags)
    for flag in remaining:
        for option in ("-I", "-isystem", "-iquote"):
            if flag.startswith(option):
                yield Path(flag.removeprefix(option) or next(remaining)).resolve()


def included_files(source: Path, folders: list[Path]) -> frozenset[Path]:
    """Follow includes through `folders`. Ignoring `#if` may find too many, which is harmless."""
    found = {source}
    pending = [source]
    while pending:
        file = pending.pop()
        for name in included_names(file):
            candidates = [folder / name for folder in (file.parent, *folders)]
            new = {path.resolve() for path in candidates if path.is_file()} - found
            found |= new
            pending += new
    return frozenset(found)


@cache
def included_names(file: Path) -> list[str]:
    return [name.decode() for name in INCLUDE.findall(file.read_bytes())]

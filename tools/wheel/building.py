"""Builds a wheel that needs nothing of the development environment."""

import os
import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from tools.wheel.commands import ROOT, Environments, StepError, run, say
from tools.wheel.licences import add_licences

# auditwheel refuses this tag if the wheel needs more of the system than the tag allows.
PLATFORM = "manylinux_2_35_x86_64"

# As deep as build/, so that ccache sees the same relative paths.
_BUILD_DIR = ROOT / "build-wheel"
_TRANSLATOR = "bin/llvm-spirv-19"
_LEFT_TO_THE_SYSTEM = ("libgcc_s.", "libstdc++.", "libz.")
# What our compiler's headers call and the baseline lacks. None of these holds any state.
_NEWER_MEMBERS = ("floating_to_chars.o", "string-inst.o")
# The library's own would bring a second terminate handler, and a second set of standard streams.
_NEWER_SOURCE = """
#include <cxxabi.h>
#include <exception>
#include <ios>

extern "C" void __cxa_call_terminate(void *exception) noexcept {
  if (exception)
    abi::__cxa_begin_catch(exception);
  std::terminate();
}

// <iostream> names this function, and counts on its library to have made std::cout.
namespace std { void ios_base_library_init() {} }
[[gnu::init_priority(101)]] static std::ios_base::Init streams;
"""


def _link_with_baseline(environments: Environments) -> str:
    """Give flags that link with the oldest C++ library, and take the rest from a static one.

    The manylinux compilers do the same. A wheel cannot carry a newer libstdc++.so instead: two in
    one process share some of their locale's state, and crash.
    """
    programs = environments.development / "bin"
    folder = _BUILD_DIR / "baseline"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    whole = run(programs / "g++", "-print-file-name=libstdc++.a").strip()
    run(programs / "llvm-ar", "x", whole, *_NEWER_MEMBERS, folder=folder)
    (folder / "newer.cpp").write_text(_NEWER_SOURCE)
    run(programs / "g++", "-O2", "-fPIC", "-c", "newer.cpp", folder=folder)
    run(programs / "llvm-ar", "rcs", "libnewer.a", "newer.o", *_NEWER_MEMBERS, folder=folder)
    script = f'INPUT("{environments.oldest_cxx_library}" -lnewer)\n'
    (folder / "libstdc++.so").write_text(script)
    return f"-L{folder.name} -Wl,--exclude-libs,libnewer.a"


def _compile(environments: Environments, scratch: Path) -> Path:
    prefix = environments.development
    flags = _link_with_baseline(environments)
    definitions = {
        "CMAKE_PREFIX_PATH": prefix,
        "CMAKE_C_COMPILER": prefix / "bin/gcc",
        "CMAKE_CXX_COMPILER": prefix / "bin/g++",
        "CMAKE_CXX_COMPILER_LAUNCHER": prefix / "bin/ccache",
        "CMAKE_EXE_LINKER_FLAGS": flags,
        "CMAKE_MODULE_LINKER_FLAGS": flags,
        "pybind11_DIR": prefix / "share/cmake/pybind11",
    }
    # A cache would keep the libraries of an earlier environment.
    (_BUILD_DIR / "CMakeCache.txt").unlink(missing_ok=True)
    run(
        *(sys.executable, "-m", "pip", "wheel", ROOT, "--no-deps", "--no-build-isolation"),
        f"--wheel-dir={scratch}",
        f"-Cbuild-dir={_BUILD_DIR}",
        *(f"-Ccmake.define.{name}={value}" for name, value in definitions.items()),
    )
    (wheel,) = scratch.glob("*.whl")
    return wheel


def _is_elf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def _libraries_of(binary: Path, environments: Environments) -> set[Path]:
    prefix, baseline = environments.development, environments.oldest_cxx_library
    variables = {"LD_LIBRARY_PATH": str(prefix / "lib"), "LD_PRELOAD": str(baseline)}
    listing = run("ldd", "-r", binary, environment=os.environ | variables)
    # The linker lets an extension module lack symbols, since Python's are among them.
    if lacking := re.findall(r"undefined symbol: (?!_?Py)(\S+)", listing):
        raise StepError(f"{binary.name} needs {', '.join(lacking)}, which {baseline} lacks")
    paths = (Path(os.path.normpath(path)) for path in re.findall(r"=> (/.*) \(0x", listing))
    ours = (path for path in paths if path.is_relative_to(prefix))
    return {path for path in ours if not path.name.startswith(_LEFT_TO_THE_SYSTEM)}


def _rename_llvm_symbols(environments: Environments, binaries: list[Path], names: Path) -> None:
    """Keep our LLVM apart from any other in the process.

    A file name of its own is not enough. PoCL makes its LLVM global, and so first in every search,
    and a process has one instance of each GNU_UNIQUE symbol, whatever its library or version.
    """
    list_symbols = environments.development / "bin/llvm-nm", "--dynamic", "--defined-only"
    listing = run(*list_symbols, *binaries)
    ours = set(re.findall(r" (\w+)@@LLVM_", listing))
    ours -= set(re.findall(r" (\w+)@", run(*list_symbols, environments.oldest_cxx_library)))
    for kind, name in re.findall(r" (\w) (\w+)$", listing, re.MULTILINE):
        if kind == "u" if "4mlir" in name else "4llvm" in name:
            ours.add(name)
    names.write_text("".join(f"{name} {name}.dpex\n" for name in sorted(ours)))
    for binary in binaries:
        run(environments.tools / "bin/patchelf", "--rename-dynamic-symbols", names, binary)


def _complete(environments: Environments, contents: Path, copies: Path) -> set[Path]:
    """Add the translator and the licences, copy the libraries, and give where those came from."""
    prefix = environments.development
    shutil.copy(prefix / _TRANSLATOR, contents / "dpex" / _TRANSLATOR)
    libraries = set()
    binaries = [file for file in contents.rglob("*") if file.is_file() and _is_elf(file)]
    for binary in binaries:
        run(environments.tools / "bin/patchelf", "--remove-rpath", binary)
        libraries |= _libraries_of(binary, environments)
    copies.mkdir()
    binaries += [Path(shutil.copy(library, copies)) for library in libraries]
    _rename_llvm_symbols(environments, binaries, copies / "names.txt")
    (dist_info,) = contents.glob("*.dist-info")
    add_licences(dist_info, prefix, [prefix / _TRANSLATOR, *map(Path.resolve, libraries)])
    return libraries


def _add_libraries(environments: Environments, wheel: Path, copies: Path, compression: int) -> Path:
    programs, folder = environments.tools / "bin", wheel.parent / "repaired"
    variables = {
        "PATH": f"{programs}:{os.environ['PATH']}",
        "PYTHONPATH": "",
        "LD_LIBRARY_PATH": str(copies),
    }
    run(
        *(programs / "auditwheel", "repair", wheel, f"--plat={PLATFORM}", "--only-plat"),
        # The C library's start-up code marks dpexc as x86-64-v2, which NumPy needs as well.
        "--disable-isa-ext-check",
        f"--zip-compression-level={compression}",
        f"--wheel-dir={folder}",
        environment=os.environ | variables,
    )
    (repaired,) = folder.glob("*.whl")
    return repaired


def build_wheel(environments: Environments, destination: Path, compression: int) -> Path:
    """Build the working tree's wheel in a folder, and give its path."""
    with tempfile.TemporaryDirectory(prefix="dpex-wheel-") as name:
        scratch = Path(name)
        say(f"compiling in {_BUILD_DIR}")
        wheel = _compile(environments, scratch)
        run(sys.executable, "-m", "wheel", "unpack", wheel, "--dest", scratch / "unpacked")
        (contents,) = (scratch / "unpacked").iterdir()
        libraries = _complete(environments, contents, scratch / "libraries")
        run(sys.executable, "-m", "wheel", "pack", contents, "--dest-dir", scratch)

        say(f"adding {len(libraries)} libraries")
        wheel = _add_libraries(environments, wheel, scratch / "libraries", compression)
        with zipfile.ZipFile(wheel) as archive:
            carried = [name for name in archive.namelist() if name.startswith("dpex.libs/lib")]
        if len(carried) != len(libraries):
            raise StepError(f"the wheel carries {carried}, but the licences are for {libraries}")
        destination.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(wheel, destination / wheel.name))

"""An installed dpex finds the driver that pip put beside it.

Both libraries are imitations here. ``tools/dev check-install`` uses Intel's.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dpex
from dpex import _runtime
from dpex._doctor import system

API = Path(__file__).parents[2] / "runtime/opencl/Api.h"
LOADER = """
    #include <stdio.h>
    #include <stdlib.h>
    int clGetPlatformIDs(void) {
        const char *names = getenv("OCL_ICD_FILENAMES");
        puts(names ? names : "unset");
        return -1001;
    }
"""


def build(library, source):
    command = ["gcc", "-shared", "-fPIC", f"-Wl,-soname,{library.name}", "-o", library, "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("venv").resolve()
    package = prefix / "lib/python3.12/site-packages/dpex"
    package.mkdir(parents=True)
    shutil.copy(_runtime.__file__, package)
    for entry in Path(dpex.__file__).parent.iterdir():
        if not (package / entry.name).exists():
            (package / entry.name).symlink_to(entry)
    (package.parent / "intel_opencl_rt-2026.2.1.dist-info").mkdir()
    others = set(re.findall(r"X\((cl\w+)\)", API.read_text())) - {"clGetPlatformIDs"}
    build(prefix / "lib/libOpenCL.so.1", LOADER + "".join(f"void {f}(void) {{}}" for f in others))
    build(prefix / "lib/libintelocl.so", "int driver;")
    return prefix


def told_to_loader(prefix, **variables):
    """Give OCL_ICD_FILENAMES as the loader saw it, at each of its calls."""
    # ZE_ may name the strict driver, which would bring the real OpenCL loader into the process.
    settings = "OCL_", "ONEAPI_", "DPEX_", "ZE_"
    others = {k: v for k, v in os.environ.items() if not k.startswith(settings)}
    packages = prefix / "lib/python3.12/site-packages"
    return subprocess.check_output(
        [sys.executable, "-c", "import dpex; dpex.devices()"],
        env={**others, "PYTHONPATH": str(packages), **variables},
        text=True,
    ).splitlines()


def test_the_loader_is_told_as_it_starts_and_the_variable_does_not_stay(prefix):
    assert told_to_loader(prefix) == [f"{prefix}/lib/libintelocl.so", "unset"]


def test_the_users_choice_of_drivers_stands(prefix):
    assert told_to_loader(prefix, OCL_ICD_FILENAMES="mine.so") == ["mine.so"]
    assert told_to_loader(prefix, OCL_ICD_VENDORS=str(prefix)) == ["unset"]


def test_a_path_with_a_space_is_left_out_and_doctor_says_why(prefix, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "my venv", symlinks=True)
    assert told_to_loader(moved) == []
    (advice,) = system.advise_on_cpu_driver(moved / "lib/libintelocl.so")
    assert "cannot run from a path with a space" in advice


def test_doctor_finds_the_same_driver(prefix):
    package = prefix / "lib/python3.12/site-packages/dpex"
    assert system.pip_driver(package) == prefix / "lib/libintelocl.so"
    assert system.pip_driver() is None

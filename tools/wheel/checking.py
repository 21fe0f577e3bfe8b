"""Installs dpex in each documented way, outside the checkout, and uses it as a user would."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from tools.wheel.commands import ROOT, Environments, StepError, run, say
from tools.wheel.import_order import ORDERS

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_DEVELOPMENT_VARIABLES = ("CCACHE_", "CMAKE_", "CONDA_", "DPEX_", "LD_", "OCL_", "PYTHON", "SYCL_")
_DEMO = ("examples", "tools/__init__.py", "tools/demo.py", "tools/devices.py")
_C_PROJECT = "test/python/modules"
_SCRIPTS = ("tools/wheel/import_order.py", "tools/wheel/trial.py")


def _expect(text: str, output: str) -> None:
    if text not in output:
        raise StepError(f"expected {text!r} in:\n{output}")


def _expect_apart(environments: Environments, loaded: str) -> None:
    if str(environments.development) in loaded:
        raise StepError(f"the wheel uses the development environment:\n{loaded}")


class _Installation:
    """A virtual environment, in which programs see no variable but those given here."""

    def __init__(self, home: Path, python: Path, *options: str) -> None:
        self.home = home
        self.prefix = home / "venv"
        for name in (*_DEMO, *_SCRIPTS, _C_PROJECT):
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copyfile
            copy(ROOT / name, home / name)
        path = f"{self.prefix}/bin:{_SYSTEM_PATH}"
        self.variables = {"HOME": str(home), "PATH": path, "DPEX_CACHE": "0"}
        self.run(python, "-m", "venv", *options, self.prefix)

    def run(self, *command: str | Path, **variables: str) -> str:
        return run(*command, environment=self.variables | variables, folder=self.home)

    def install(
        self, *arguments: str, variables: Mapping[str, str] = {}, should_fail: bool = False
    ) -> str:
        # pip needs the user's proxies, indexes and certificates.
        users = {k: v for k, v in os.environ.items() if not k.startswith(_DEVELOPMENT_VARIABLES)}
        return run(
            self.prefix / "bin/python",
            *("-m", "pip", "install", "--no-compile", *arguments),
            environment={**users, "PATH": self.variables["PATH"], **variables},
            folder=self.home,
            should_fail=should_fail,
        )

    def try_out(self, backend: str, **variables: str) -> str:
        """Run compiled code and a module from dpexc, and give the libraries that they loaded."""
        self.run("dpexc", "tools/wheel/trial.py", "-o", "trial.so", **variables)
        return self.run("python", "-m", "tools.wheel.trial", "trial.so", backend, **variables)

    def demo(self) -> None:
        output = self.run("python", "-m", "tools.demo", "--picture", "demo.png")
        _expect("opencl:cpu:0", output)
        print(output, end="", flush=True)

    def run_c_program(self, tools: Path) -> None:
        self.run(
            *(tools / "cmake", "-S", _C_PROJECT, "-B", "c", "-G", "Ninja"),
            f"-DCMAKE_MAKE_PROGRAM={tools}/ninja",
            f"-DCMAKE_C_COMPILER={tools}/gcc",
            f"-DCMAKE_PREFIX_PATH={self.run('dpexc', '--print-prefix').strip()}",
        )
        self.run(tools / "ninja", "-C", "c")
        self.run("c/caller", "c/libmodel.so", "opencl:cpu")

    def import_in_each_order(self, **variables: str) -> str:
        command = "python", "-m", "tools.wheel.import_order"
        return "".join(self.run(*command, *order, **variables) for order in ORDERS)


def _check_alone(environments: Environments, wheel: Path, python: Path, scratch: Path) -> None:
    say("the wheel, with no driver and the oldest C++ library")
    plain = _Installation(scratch / "wheel alone", python)
    plain.install(str(wheel))
    vendors = plain.home / "vendors"
    vendors.mkdir()
    bare = {"OCL_ICD_VENDORS": str(vendors), "LD_PRELOAD": str(environments.oldest_cxx_library)}
    _expect_apart(environments, plain.try_out("host", **bare))
    _expect("pip install intel-opencl-rt", plain.run("python", "-m", "dpex", "doctor", **bare))
    _expect("host", plain.run("dpexc", "--list-devices", **bare))
    # dpex would fall back on the translator that the build found.
    plain.run(*plain.prefix.glob("lib/*/site-packages/dpex/bin/llvm-spirv*"), "--version", **bare)


def _check_with_driver(
    environments: Environments, wheel: Path, python: Path, scratch: Path
) -> None:
    say("the wheel, with Intel's CPU runtime")
    plain = _Installation(scratch / "wheel", python)
    plain.install(f"{wheel}[intel-cpu]", "jax", "matplotlib", "numba", "rich", "scipy")
    _expect_apart(environments, plain.try_out("opencl"))
    _expect("opencl:cpu:0", plain.run("dpexc", "--list-devices"))
    _expect(f"{plain.prefix}/lib/libintelocl.so", plain.run("python", "-m", "dpex", "doctor"))
    plain.demo()
    plain.run_c_program(environments.development / "bin")

    say("the wheel, with Numba, JAX, Intel's runtime and PoCL in each order")
    vendors = plain.home / "vendors"
    vendors.mkdir()
    # PoCL brings a second copy of our very LLVM, and needs a new C++ library.
    shutil.copy(environments.development / "etc/OpenCL/vendors/pocl.icd", vendors)
    (vendors / "intel.icd").write_text(f"{plain.prefix}/lib/libintelocl.so\n")
    newest = environments.development / "lib/libstdc++.so.6"
    drivers = plain.import_in_each_order(OCL_ICD_VENDORS=str(vendors), LD_PRELOAD=str(newest))
    _expect("Intel", drivers)
    _expect("Portable Computing Language", drivers)


def _check_source(environments: Environments, python: Path, scratch: Path) -> None:
    source = f"git+{ROOT.as_uri()}"
    say("the last commit, where the build's tools are missing")
    elsewhere = _Installation(scratch / "elsewhere", python)
    _expect("These are missing:", elsewhere.install(source, should_fail=True))

    say("the last commit, in the development environment")
    prefix = environments.development
    inside = _Installation(scratch / "source", prefix / "bin/python", "--system-site-packages")
    inside.variables["PATH"] = f"{inside.prefix}/bin:{prefix}/bin:{_SYSTEM_PATH}"
    inside.variables["CONDA_PREFIX"] = str(prefix)
    # All but the first two only let ccache find the objects of build/.
    variables = {name: value for name, value in os.environ.items() if name.startswith("CCACHE_")}
    variables |= {
        "CONDA_PREFIX": str(prefix),
        "CMAKE_INCLUDE_PATH": os.environ["CMAKE_INCLUDE_PATH"],
        "CCACHE_BASEDIR": str(scratch),
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CXX": str(prefix / "bin/g++"),
        "SKBUILD_BUILD_DIR": "build",
        "TMPDIR": str(scratch),
    }
    inside.install(source, variables=variables)
    inside.try_out("opencl")
    inside.demo()


def check(environments: Environments, wheel: Path | None, source: bool, python: Path) -> None:
    """Check the wheel, if there is one, and installing from git, if `source` is true."""
    with tempfile.TemporaryDirectory(prefix="dpex-install-") as name:
        if wheel:
            _check_alone(environments, wheel, python, Path(name).resolve())
            _check_with_driver(environments, wheel, python, Path(name).resolve())
        if source:
            _check_source(environments, python, Path(name).resolve())
    say("all checks passed")

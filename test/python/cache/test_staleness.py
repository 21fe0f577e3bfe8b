"""A later process gets cached code only if the compiler would have made the same."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from caching import ONE_FUNCTION, Project

import dpex
import strict
from dpex._cache import identity


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


# Neither the text of a function nor its place differs between versions, except for `own_code`.
WAYS = """
import helpers
V = int(os.environ["VERSION"])
SCALE, ZERO, WEIGHTS = 2.0 + V, (0.0, -0.0)[V], {"first": [1.0, 2.0 + V]}
TABLE = np.arange(8, dtype=("f8", "i4")[V])
UFUNC = (np.sin, np.cos)[V]
memory = np.arange(9.0)
SOURCE = (np.arange(8.0), memory[:-1])[V]
if V:
    abs = np.negative

class Model:
    rate = 0.5 + V

def with_default(x, by=3 + V):
    return x * by

def closed_over(by):
    def closure(x): return x * by
    return closure

def own_code(x): return x OPERATOR 3
def helper_in_another_file(x): return helpers.outer(x)
def module_attribute(x): return x + helpers.OFFSET
def global_number(x): return x * SCALE
def sign_of_zero(x): return np.copysign(x, ZERO)
def item_of_global(x): return x * WEIGHTS["first"][1]
def global_function(x): return UFUNC(x)
def shadowed_builtin(x): return abs(x)
def default(x): return with_default(x)
def class_attribute(x): return x * Model.rate
def captured_dtype(x): return TABLE * 2
def pinned(x, axis): return x.sum(axis)
def argument_dtype(x): return x * x
def argument_layout(x): return x + 1
def captured_alias(out): out[:] = SOURCE * 2
def boundscheck(x, k): return x[k]
def fastmath(x): return x * x + 1
def default_float(n): return np.ones(n)
def unchanged(x): return x - 1

@dpex.kernel
def kernel(item, x):
    x[item.get_id(0)] = helpers.inner(x[item.get_id(0)])

for function in (
    own_code, helper_in_another_file, module_attribute, global_number, sign_of_zero,
    item_of_global, global_function, shadowed_builtin, default, class_attribute, captured_dtype,
    closed_over(2 + V), unchanged,
):
    check(dpjit(function), a)
check(dpjit(pinned), a.reshape(2, 4), V)
check(dpjit(argument_dtype), a.astype(("f8", "f4")[V]))
check(dpjit(argument_layout), (a, a[::2])[V])
check(dpjit(fastmath, fastmath=bool(V)), a)
check(dpjit(boundscheck, boundscheck=bool(V)), a, 3)
assert dpjit(default_float, default_float=("f8", "f4")[V])(3).dtype == ("f8", "f4")[V]
dpjit(captured_alias)(memory[1:])
assert memory.tolist() == [0, *range(0, 16, 2)]
b = a.copy()
dpex.call_kernel(kernel, dpex.Range(8), b)
assert b.tolist() == helpers.inner(a).tolist()
"""


def write_version(project, version):
    project.program(WAYS.replace("OPERATOR", "+-"[version]))
    helpers = f"""
        OFFSET = {version + 5}
        def inner(x): return x {"*/"[version]} 4
        def outer(x): return inner(x) + 1
    """
    project.write("helpers.py", helpers)
    for name in ("program.py", "helpers.py"):  # the sizes are the same too
        os.utime(project.root / name, (10**9, 10**9))


def test_all_that_a_function_reads_counts(project):
    write_version(project, 0)
    cold = project.run(VERSION=0)
    assert len(set(cold["compiled"])) == 21
    assert cold["mlir"]

    write_version(project, 1)
    changed = project.run(VERSION=1)
    assert set(cold["compiled"]) - set(changed["compiled"]) == {"unchanged"}

    for version in (1, 0):
        write_version(project, version)
        warm = project.run(VERSION=version)
        assert (warm["compiled"], warm["mlir"]) == ([], False)


def test_a_hit_reads_captured_arrays_prints_raises_and_explains(project):
    project.program("""
        TABLE = a * int(os.environ["VERSION"])

        @dpjit
        def look_up(k):
            print("at", k)
            return TABLE[k]

        check(look_up, 2)
        try:
            look_up(8)
        except IndexError as error:
            facts["error"] = [str(error), *error.__notes__]
        compiled = look_up.compile(2)
        facts["compiled_as"] = compiled.mlir, compiled.explain()
    """)
    cold, warm = project.run(VERSION=1), project.run(VERSION=2)
    assert (cold["compiled"], warm["compiled"], warm["mlir"]) == (["look_up"], [], False)
    assert warm["output"].startswith("at 2\nat 2\nat 8\n")
    assert (warm["error"], warm["compiled_as"]) == (cold["error"], cold["compiled_as"])


def test_settings_and_the_target_count(project):
    project.program("""
        def twice(x):
            return x * 2

        def compile_with(**settings):
            dpex._runtime.override_settings(**settings)
            dpjit(twice).compile(a)

        compile_with()
        compile_with(fusion=False)
        cpu = dpex.device("opencl:cpu")
        compile_with(device=cpu)
        compile_with(device=cpu, offload_always=True)
        compile_with(device=cpu, offload_always=True, gpu_schedule=True)
    """)
    assert len(project.run()["compiled"]) == 5
    assert len(project.run(DPEX_DEBUG=1)["compiled"]) == 5
    assert project.run(DPEX_OFFLOAD="always", DPEX_DEVICE="opencl:cpu")["compiled"] == ["twice"]


def test_the_processor_and_numpy_count(project):
    setting = """
from pathlib import Path
from dpex._cache import identity
identity._CPUINFO = Path(os.environ.get("CPUINFO", identity._CPUINFO))
np.__version__ += os.environ.get("SUFFIX", "")
"""
    project.program(setting + ONE_FUNCTION)
    real = Path("/proc/cpuinfo").read_text()
    project.write("fewer", real.replace(" sse4_2", ""))
    project.write("slower", real.replace("cpu MHz\t\t: ", "cpu MHz\t\t: 1"))
    project.write("unknown", "processor: 0\n")
    assert project.run()["compiled"]
    assert not project.run(CPUINFO="slower")["compiled"]
    assert project.run(CPUINFO="fewer")["compiled"]
    assert project.run(SUFFIX=".1")["compiled"]
    assert project.run(CPUINFO="unknown")["compiled"]
    assert len(project.files()) == 3


@pytest.fixture
def installed(project):
    """A copy of the package, which the project's programs import."""
    package = project.root / "dpex"
    shutil.copytree(Path(dpex.__file__).parent, package, ignore=shutil.ignore_patterns("*.pyc"))
    return package


def rebuild(extension):
    """Change a library's last byte, which nothing reads, and keep its size and its time."""
    before, contents = extension.stat(), extension.read_bytes()
    extension.write_bytes(contents[:-1] + bytes([contents[-1] ^ 1]))
    os.utime(extension, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_our_own_build_counts(project, installed):
    project.program("""
        @dpjit
        def wave(x):
            return np.sin(x)

        facts["value"] = wave(a)[0]
    """)
    translator = installed / "bin" / "llvm-spirv-0"
    translator.parent.mkdir(exist_ok=True)
    translator.write_text("old")
    first = project.run()
    for extension in ("_compiler", "_runtime"):
        rebuild(next(installed.glob(f"{extension}.*.so")))
        assert project.run()["compiled"], extension
    translator.write_text("newer")
    assert project.run()["compiled"]
    assert not project.run()["compiled"]

    with (installed / "_frontend" / "table.py").open("a") as table:
        table.write("\nfind = lambda x, find=find: find(np.negative if x is np.sin else x)\n")
    assert (first["value"], project.run()["value"]) == (pytest.approx(0.841471), -1)


def test_nothing_is_stored_after_a_rebuild_under_a_running_process(project, installed):
    replacing = """
import glob, shutil
[compiler] = glob.glob("dpex/_compiler.*.so")
shutil.copy(compiler, "new")
os.replace("new", compiler)
check(dpjit(lambda x: x + 1), a)
"""
    project.program(ONE_FUNCTION + replacing)
    assert project.run()["compiled"] == ["double", "<lambda>"]
    assert len(project.files()) == 1


DRIVER_PROGRAM = """
@dpjit
def norm(x):
    return np.sqrt(x * x + 1)

with dpex.profile() as profile:
    result = dpex.asnumpy(norm(dpex.asarray(a)))
np.testing.assert_allclose(result, norm.py_func(a))
assert profile.launches
"""
DRIVERS = [pytest.param({"DPEX_DEVICE": "opencl:cpu"}, id="opencl")]
if strict.IS_BUILT:
    DRIVERS.append(pytest.param({"DPEX_DEVICE": "level_zero"} | strict.ENVIRONMENT, id="strict"))


@pytest.mark.parametrize("driver", DRIVERS)
def test_the_drivers_binary_is_used_unless_it_is_refused(project, driver):
    def run(**variables):
        facts = project.run(DPEX_OFFLOAD="always", **driver, **variables)
        # An entry that is written again is another file.
        return facts["mlir"], {path: path.stat().st_ino for path in project.files("binary")}

    project.program(DRIVER_PROGRAM)
    _, binaries = run()
    [path] = binaries
    os.utime(path, (1, 1))
    assert run() == (False, binaries)
    assert path.stat().st_mtime > 1

    from dpex._cache import folder

    with folder.opened(project.folder) as cache:
        cache.write(path.name, b"of another driver's" * 16, 2**30)
        assert not run()[0]
        assert b"of another driver's" not in cache.read(path.name)

    mlir, binaries = run(CL_CONFIG_USE_VECTORIZER="False")
    assert (mlir, len(binaries)) == (False, 2)


LARGE_PROGRAM = """
import os

@dpjit
def either(x, first):
    return np.exp(x[1:] + x[:-1]) if first else np.log(x[2:] + x[:-2]) * np.exp(x[2:])

x = np.linspace(1, 2, 1000)
assert len(either.compile(x, True).spirv[0]) > 10_000
for first in map(int, os.environ["BRANCHES"]):
    with dpex.profile() as profile:
        np.testing.assert_allclose(either(x, first == 1), either.py_func(x, first))
    assert profile.launches
"""


def test_a_large_modules_binary_gains_each_kernel_at_its_first_launch(project):
    def run(branches):
        project.run(DPEX_OFFLOAD="always", DPEX_DEVICE="opencl:cpu", BRANCHES=branches)
        [path] = project.files("binary")
        return path.stat().st_size, path.stat().st_ino

    project.program(LARGE_PROGRAM)
    one, both = run("1"), run("0")
    assert both[0] > one[0]
    assert run("10") == both


@pytest.mark.parametrize("field", ["driver_version", "platform", "name", "architecture"])
def test_the_driver_counts(field):
    device = dpex.device("opencl")
    fields = {name: getattr(device, name) for name in dir(device) if not name.startswith("_")}
    assert identity.driver(SimpleNamespace(**fields)) == identity.driver(device)
    assert identity.driver(SimpleNamespace(**fields | {field: "new"})) != identity.driver(device)
    with pytest.raises(OSError, match="does not give its version"):
        identity.driver(SimpleNamespace(**fields | {"driver_version": "unknown"}))

"""Modules that dpexc built, called from Python and from C."""

import inspect
import itertools
import os
import re
import runpy
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dpex
import strict
from dpex import _runtime, _signatures
from dpex.kernel_api import LocalAccessor
from support import _clone, assert_same, sample

FILES = Path(__file__).parent / "modules"
PACKAGE = Path(dpex.__file__).parent
DPEXC = PACKAGE / "bin" / "dpexc"
# Enough work for a launch to pay.
LARGE = 2**20 + 3


def run(*command, **environment):
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def build(folder, text, *options):
    (folder / "source.py").write_text(f"import numpy as np\nfrom dpex import dpjit\n{text}")
    done = run(DPEXC, folder / "source.py", "-o", folder / "built.so", "--target=host", *options)
    return dpex.load(folder / "built.so"), done.stderr


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Build the C project, and with it the module, with no driver. Then delete the sources."""
    folder = tmp_path_factory.mktemp("a project")
    shutil.copytree(FILES, folder / "source")
    prefix = run(DPEXC, "--print-prefix").stdout.strip()
    run("cmake", "-GNinja", "-S", folder / "source", "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder, OCL_ICD_VENDORS=str(folder / "none"))
    shutil.rmtree(folder / "source")
    return folder


@pytest.fixture(scope="module")
def model(project):
    return dpex.load(project / "libmodel.so")


@pytest.fixture(scope="module")
def plain():
    with _signatures.deferred():
        members = runpy.run_path(str(FILES / "model.py"))
    return {name: getattr(member, "py_func", member) for name, member in members.items()}


@pytest.fixture(params=["host", "cpu", "gpu schedule"])
def place(request):
    device = dpex.device("host" if request.param == "host" else "opencl:cpu")
    _runtime.override_settings(device=device, gpu_schedule=request.param == "gpu schedule")
    yield request.param
    _runtime.override_settings()


def compare(loaded, original, *arguments, **keywords):
    ours, theirs = _clone(arguments, {}), _clone(arguments, {})
    try:
        want = original(*theirs, **keywords)
    except (IndexError, ValueError) as error:
        with pytest.raises(type(error)):
            loaded(*ours, **keywords)
        return
    assert_same(loaded(*ours, **keywords), want)
    assert_same(ours, theirs)


def read_only(array):
    array = array.view()
    array.flags.writeable = False
    return array


def test_every_vector_that_fits(model, plain, place):
    x, y = sample(24), sample(24, seed=1)
    cuts = np.s_[:8], np.s_[3:11], np.s_[::3], np.s_[15:7:-1], np.s_[:3], np.s_[5:6], np.s_[:0]
    for first, second in itertools.product(cuts, repeat=2):
        for u, out in (x[first], y[second]), (x[first], x[second]):
            compare(model.smooth, plain["smooth"], u, out)
            compare(model.smooth, plain["smooth"], read_only(u), out)
            compare(model.smooth, plain["smooth"], u, read_only(out))


def test_every_matrix_that_fits(model, plain, place):
    def views(x):
        square = x[:16].reshape(4, 4)
        return square, square.T, x.reshape(8, 8)[::-2, 1::2], square[:1], square[:, 2:3], square[:0]

    x, y = sample(64), sample(64, seed=1)
    for a, b, out in itertools.product(views(x), views(y), views(x) + views(sample(64, seed=2))):
        compare(model.blend, plain["blend"], a, b, out)
    stretched = np.broadcast_to(x[:4], (4, 4))
    compare(model.blend, plain["blend"], stretched, stretched.T, y[:16].reshape(4, 4))


def test_large_arrays_launch_kernels(model, plain, place):
    x = np.arange(2.0 * LARGE) % 7
    for u, out in (x[:LARGE], x[LARGE:]), (x[::2], x[1::2]), (x[1:], x[:-1]):
        with dpex.profile() as profile:
            compare(model.smooth, plain["smooth"], u, out)
        assert bool(profile.launches) == (place != "host")
        assert any(x.group_size > 1 for x in profile.launches) == (place == "gpu schedule")


def test_separate_arrays_get_the_variant_without_a_temporary(model, only_on_host):
    x, peaks = np.zeros(2000), []
    for out in np.zeros(2000), x:
        with dpex.profile() as profile:
            model.smooth(x, out)
        peaks.append(profile.peak_bytes)
    assert peaks[0] < x.nbytes / 2 < peaks[1]


def test_an_array_that_overlaps_itself_is_not_written(model):
    out = np.lib.stride_tricks.as_strided(np.zeros(1), (5,), (0,))
    with pytest.raises(dpex.CompileError, match="whose elements overlap"):
        model.smooth(np.ones(5), out)


def test_numbers(model, plain, place):
    x, k = sample(5, np.float32), np.arange(6).reshape(2, 3).T
    for arguments in (x,), (x, 0.1), (x, np.float64(0.1)), (k, np.int32(3)), (k[:0], np.int32(3)):
        compare(model.scale, plain["scale"], *arguments)
    assert_same(model.scale(factor=3, x=k), k * 3)
    assert_same(model.scale(x, 3), x * 3)


@pytest.mark.parametrize(
    ("types", "body", "numbers"),
    [
        ("boolean, boolean", "x * 1.0 * ~a + b", (True, True)),
        ("boolean, boolean", "a + b + x", (True, True)),
        ("boolean, boolean", "x * a if a is True else x + b", (True, True)),
        ("float64, int64", "x * 1.0 * ((a > 0) + (b > 0))", (1.0, 1)),
        ("float64, int64", "float(x[0] - b) + a", (1.0, 2)),
        ("float64, int64", "a + hasattr(a, 'dtype') + 2 * isinstance(b, int)", (1.0, 2)),
    ],
)
@pytest.mark.filterwarnings("ignore:Bitwise inversion")
def test_numpys_numbers_keep_their_meaning(tmp_path, only_on_host, types, body, numbers):
    source = f"f = dpjit('(uint64[::1], {types})')(lambda x, a, b: 1.0 * np.sum({body}))"
    module, _ = build(tmp_path, source, "--march=x86-64")
    with _signatures.deferred():
        original = runpy.run_path(str(tmp_path / "source.py"))["f"].py_func
    for mix in itertools.product(*((n, np.array(n)[()]) for n in numbers)):
        with np.errstate(over="ignore"):
            compare(module.f, original, np.ones(2, np.uint64), *mix)


def test_numbers_that_only_divide_may_be_mixed(tmp_path, only_on_host):
    text = (
        "f = dpjit('(f8[::1], f8, f8, i8, i8)')(lambda x, a, b, m, n: x[:n] * (a / b**2 / m + n))"
    )
    module, _ = build(tmp_path, text, "--march=x86-64")
    assert_same(module.f(np.ones(3), np.float64(8), 2.0, np.int64(2), 1), np.array([2.0]))


def test_a_function_that_needs_an_extent_of_1_keeps_its_result(tmp_path, only_on_host):
    body = "np.sum(a, 0, out=out, keepdims=True)\n    return a.max()"
    module, _ = build(tmp_path, f"@dpjit('(f8[::1], f8[::1])')\ndef f(a, out):\n    {body}")
    assert "double *result" in (tmp_path / "built.h").read_text()
    assert module.f(np.arange(3.0), np.zeros(1)) == 2


def test_a_path_in_a_message_is_kept(tmp_path, only_on_host):
    text = f"@dpjit('(float64,)')\ndef f(a):\n assert a, 'see {tmp_path}/notes'\n return a**0.5"
    module, _ = build(tmp_path, text, "--march=x86-64")
    with pytest.raises(AssertionError, match=re.escape(f"see {tmp_path}/notes")):
        module.f(0.0)
    with pytest.raises(dpex.CompileError, match=r"\n  source\.py:6, in f"):
        module.f(-1.0)


def test_a_name_that_is_no_identifier_is_refused(tmp_path):
    with pytest.raises(AssertionError, match=r"error: the name 'f\(int8\)' is not an identifier"):
        build(tmp_path, "globals()['f(int8)'] = dpjit('(int8,)')(lambda n: n)")


def test_results_of_every_form(model, plain, place):
    x = sample(6)
    for wanted in True, False:
        got, want = (f(x, (1, 4), 1 + 2j, wanted=wanted) for f in (model.report, plain["report"]))
        assert got["n"][-1]._fields == ("low", "high")
        assert_same(got["fixed"], want["fixed"])
        assert_same((*got["n"][:-1], *got["n"][-1]), (*want["n"][:-1], *want["n"][-1]))
        whole, part, doubled, again = got["fixed"]
        assert whole is x
        assert doubled is again
        assert np.shares_memory(part, x)


def test_globals_are_frozen_and_lapack_is_found(model, plain, place):
    compare(model.project, plain["project"], sample((4, 3)))
    assert not model.project(sample((1, 3)))[1].flags.writeable
    compare(model.solve, plain["solve"], sample((4, 4)).T, sample(8)[::2])
    compare(model.solve, plain["solve"], np.zeros((2, 2)), sample(2))


def test_errors_keep_their_place_and_a_base_class(model, place):
    with pytest.raises(IndexError, match="index 3 is out of bounds") as caught:
        model.pick(np.arange(3), 3)
    assert re.fullmatch(r"at model\.py:\d+", caught.value.__notes__[0])
    with pytest.raises(ValueError, match="NegativeError: it is below zero"):
        model.pick(np.array([-1]), 0)


def test_kernels(model, place):
    out, x = np.zeros((1200, 2000), np.float32)[:, ::2], np.arange(2**20)
    with dpex.profile() as profile:
        dpex.call_kernel(model.fill, dpex.Range(*out.shape), out, 2.0)
        model.mirror[dpex.NdRange((x.size,), (32,))](x, LocalAccessor(32, np.int64))
    assert (len(profile.launches) >= 2) == (place != "host")
    assert_same(out, np.fromfunction(lambda i, j: 2 * i + j, out.shape, dtype=np.float32))
    assert_same(x, np.arange(x.size).reshape(-1, 32)[:, ::-1].ravel())
    with pytest.raises(TypeError, match=re.escape("fill(ItemType(2), float32[:, :], float32)")):
        dpex.call_kernel(model.fill, dpex.Range(4), out, 2.0)


@pytest.mark.parametrize(
    "arguments",
    [(np.ones(3),), (np.ones(6, "f")[::2],), ([1.0],), (np.ones(3, "f"), "2"), (), (1, 2, 3)],
)
def test_a_wrong_argument_shows_the_signatures(model, arguments):
    shown = "\n  scale(float32[::1], float64)\n  scale(int64[::1, :], int32)"
    with pytest.raises(TypeError, match=re.escape(shown)):
        model.scale(*arguments)


def test_functions_describe_themselves(model):
    assert model.smooth.__doc__ == "Average the neighbours."
    assert str(inspect.signature(model.scale)) == "(x, factor=2.0)"
    assert model.__all__[:2] == ["smooth", "blend"]


_WITHOUT_THE_COMPILER = """
import sys, numpy as np, dpex
model = dpex.load(sys.argv[1])
x = dpex.asarray(np.arange(6.0).reshape(2, 3), device=sys.argv[2])
with dpex.profile() as profile:
    product, weights = model.project(x)
    total = model.smooth(*(dpex.asarray(np.ones(2**20), device=x.device) for _ in "ab"))
assert profile.launches and weights.device is x.device
print(dpex.asnumpy(product).tolist(), float(total))
assert not any(name in open("/proc/self/maps").read() for name in ("libMLIR", "/dpex/_loader"))
assert "dpex._frontend" not in sys.modules
"""


@pytest.mark.parametrize("device", ["opencl:cpu", *["level_zero"] * strict.IS_BUILT])
def test_device_arrays_with_no_compiler_in_the_process(project, device):
    command = sys.executable, "-c", _WITHOUT_THE_COMPILER, project / "libmodel.so", device
    assert run(*command, **strict.ENVIRONMENT).stdout == "[[5.5, 14.5], [14.5, 50.5]] 1048576.0\n"


@pytest.mark.parametrize("device", ["host", "opencl:cpu", *["level_zero"] * strict.IS_BUILT])
def test_the_c_program(project, device):
    done = run(project / "caller", project / "libmodel.so", device, **strict.ENVIRONMENT)
    assert done.stdout == "all is well\n"


def test_the_c_program_needs_no_python_or_llvm(project):
    assert not re.search(r"lib(python|LLVM|MLIR|stdc)", run("ldd", project / "caller").stdout)


def test_a_device_that_was_not_a_target(tmp_path, only_on_host):
    (tmp_path / "f.py").write_text("def f(x):\n    return x + 1\n")
    run(DPEXC, tmp_path / "f.py", "--signature=(int8[:])", "--target=gpu", "-o", tmp_path / "f.so")
    with pytest.raises(dpex.DeviceError, match=r"not built for host.*--target=cpu"):
        dpex.load(tmp_path / "f.so").f(np.ones(3, np.int8))


def test_calls_that_cannot_be_compiled_are_refused(tmp_path):
    module, warnings = build(
        tmp_path, "@dpjit('(int64[:, :])')\ndef f(x):\n return (x * 2).strides"
    )
    assert "source.py:5:9: warning: f() will raise CompileError" in warnings
    assert module.f(np.ones((2, 3), int)) == (24, 8)
    with pytest.raises(dpex.CompileError, match=r"(?s)no code for these arguments.*memory layout"):
        module.f(np.ones((2, 3), int).T)


def test_loading_again_gives_the_new_code(tmp_path, only_on_host):
    old, new = (build(tmp_path, f"f = dpjit('(int64)')(lambda n: n + {k})")[0] for k in (1, 2))
    assert (old.f(0), new.f(0)) == (1, 2)


def test_an_object_file_links_into_a_module(tmp_path, only_on_host):
    source = "f = dpjit('(float64)')(lambda x: np.sin(x))"
    build(tmp_path, source)
    run(DPEXC, tmp_path / "source.py", "--emit=object", "-o", tmp_path / "f.o")
    run("gcc", "-shared", "-s", tmp_path / "f.o", "-o", tmp_path / "f.so", "-lm")
    assert dpex.load(tmp_path / "f.so").f(1.0) == pytest.approx(np.sin(1.0), rel=1e-15)
    with pytest.raises(dpex.Error, match="is no shared object"):
        dpex.load(tmp_path / "f.o")


def test_emitted_mlir_builds_the_same_function(tmp_path, plain):
    run(DPEXC, FILES / "model.py", "--function=smooth", "--emit=mlir", "-o", tmp_path / "m.mlir")
    run(DPEXC, tmp_path / "m.mlir", "--target=host", "-o", tmp_path / "m.so")
    x = sample(9)
    for out in x[::-1], read_only(x):
        compare(dpex.load(tmp_path / "m.so").smooth, plain["smooth"], x, out)


def test_an_older_cpu_gets_code_that_it_can_run(tmp_path, project, plain):
    # No CPU meets a need that no runtime knows.
    contents = _with_note((project / "libmodel.so").read_bytes(), 8, bytes(40))  # no checksums
    (tmp_path / "m.so").write_bytes(contents.replace(b"needs x86-64-v3", b"needs x86-64-v9"))
    compare(dpex.load(tmp_path / "m.so").blend, plain["blend"], *sample((3, 9, 9)))

    build(tmp_path, "f = dpjit('(float64[:])')(lambda x: np.floor(x * 3))", "--march=x86-64")
    listing = run("objdump", "--disassemble", tmp_path / "built.so").stdout
    assert "mulpd" in listing
    assert not re.search(r"\t(v\w+ |round|\w+x +%)", listing.replace("movzx", ""))


SOURCE = """\
import numpy as np
from dpex import dpjit

@dpjit("(float64[:], int64)")
def größe(länge, n):
    if n < 0:
        raise ValueError("zu groß")
    return länge.sum() * n
"""


@pytest.mark.parametrize(
    "contents",
    [
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.encode("utf-8-sig"),
        f"# -*- coding: latin-1 -*-\n{SOURCE}".encode("latin-1"),
        SOURCE.replace("    ", "\t").encode(),
    ],
    ids=["crlf", "bom", "coding", "tabs"],
)
def test_sources_as_editors_save_them(tmp_path, contents):
    folder = tmp_path / "my modèls #1, 100%"
    folder.mkdir()
    (folder / "ein maß.py").write_bytes(contents)
    run(DPEXC, folder / "ein maß.py", "-o", folder / "ein maß.so", "--target=host")
    function = dpex.load(folder / "ein maß.so").größe
    assert function(länge=np.ones(3), n=2) == 6
    with pytest.raises(ValueError, match="zu groß"):
        function(np.ones(3), -1)
    flags = "-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{PACKAGE / 'include'}"
    run("g++", *flags, "-xc++", folder / "ein maß.h")


def test_format_1_still_opens(place):
    """Never rebuild format_1.so: it stands for the modules that users have stored."""
    module, x = dpex.load(FILES / "format_1.so"), np.arange(12.0)
    out, total = module.shift(x[::-1], by=1.5)
    assert_same((out, total), (x[::-1] * 1.5 + [2, 3][1], {"total": np.float64(135)}))
    with pytest.raises(IndexError, match="out of bounds"):
        module.shift(x[:0])
    x = np.ones(LARGE)
    with dpex.profile() as profile:
        assert module.shift(x)[1]["total"] == 4 * LARGE
    assert bool(profile.launches) == (place != "host")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "is not a dpex module: it is empty"),
        (lambda data: b"def f(): pass\n", "is not a dpex module"),
        (lambda data: Path(_runtime.__file__).read_bytes(), "that dpexc did not build"),
        (lambda data: data[:3], "is truncated"),
        (lambda data: data[:200], "is truncated"),
        (lambda data: data[:-1], "is truncated"),
        (lambda data: data.replace(b"libm.so", b"libz.so"), "does not match its checksum"),
        (
            lambda data: _with_versions(data, 99, 1),
            "newer than this runtime: it has format version 99",
        ),
        (
            lambda data: _with_versions(data, 1, 99),
            "newer than this runtime: it has ABI version 99",
        ),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, damage, message):
    path = tmp_path / "damaged.so"
    path.write_bytes(damage((FILES / "format_1.so").read_bytes()))
    with pytest.raises(dpex.Error, match=f"^{re.escape(str(path))} .*{message}"):
        dpex.load(path)


def _with_note(data, offset, fields):
    start = data.index(b"dpex\0\0\0\0") + 8 + offset
    return data[:start] + fields + data[start + len(fields) :]


def _with_versions(data, *versions):
    return _with_note(data, 0, struct.pack("<II", *versions))


def _with_another_segment(data):
    """Move the program headers to a new segment at the end, as patchelf does with a table."""
    end = -(-len(data) // 4096) * 4096
    headers = data[64 : 64 + 6 * 56] + struct.pack("<II6Q", 1, 4, *[end] * 3, *[7 * 56] * 2, 4096)
    header = data[:32] + struct.pack("<Q", end) + data[40:56] + struct.pack("<H", 7) + data[58:64]
    return (header + data[64:]).ljust(end, b"\0") + headers


@pytest.mark.parametrize("tool", ["strip", "llvm-strip", "llvm-objcopy --strip-sections", None])
def test_packaging_tools_may_rewrite_a_module(tmp_path, only_on_host, tool):
    path = Path(shutil.copy(FILES / "format_1.so", tmp_path))
    if tool:
        run(*tool.split(), path)
    else:
        path.write_bytes(_with_another_segment(path.read_bytes()))
    assert dpex.load(path).shift(np.ones(2))[0].tolist() == [4, 4]
    path.write_bytes(path.read_bytes().replace(struct.pack("<2d", 2, 3), struct.pack("<2d", 2, 4)))
    with pytest.raises(dpex.Error, match="is damaged: it does not match its checksum"):
        dpex.load(path)


def test_host_call_is_refused(tmp_path):
    text = "from dpex import host_call\n@dpjit('(int8,)')\ndef f(n):\n host_call(print, n)"
    with pytest.raises(AssertionError, match=r"source.py:6:2: error: .* cannot use `host_call`"):
        build(tmp_path, text)


def test_a_module_reads_and_makes_objects_but_changes_none(tmp_path):
    text = (
        "from types import SimpleNamespace as Box\n"
        "SETTINGS = Box(weights=[np.arange(3.0)], gain=2)\n"
        "@dpjit('(float64[:],)')\n"
        "def f(a):\n"
        "    box = Box(total=a @ SETTINGS.weights[0])\n"
        "    box.total *= SETTINGS.gain\n"
    )
    module, _ = build(tmp_path, text + "    return box.total\n")
    assert module.f(np.ones(3)) == 6
    for ending, message in (
        ("SETTINGS.gain = 3", "changes `SETTINGS`, of which a module has only a frozen copy"),
        ("SETTINGS.weights.append(a)", "is frozen into a module"),
        ("return box", "cannot return an object of the class SimpleNamespace"),
    ):
        with pytest.raises(AssertionError, match=re.escape(message)):
            build(tmp_path, f"{text}    {ending}\n")

"""Users' names, paths and messages stay text in all that dpex writes."""

import json
import re
import runpy
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

import dpex
from support import assert_same
from test_modules import DPEXC, PACKAGE, run

# What C, C++'s and Python's formats, MLIR, HTML, JSON, Make and a shell each take for syntax.
ODD = "*/ ??/ {} {0} {{ %s %n \\ \\22 \" ' <b>&amp; $(x) `y` #; é\N{ZERO WIDTH JOINER}"
FOLDER = ODD.replace("/", "")

SOURCE = f"""\
import numpy as np
from dpex import dpjit

@dpjit("(float64[::1], int64)")
def größe(int, register=1):
    {ODD + chr(10) + "variant 7"!r}
    if register < 0:
        raise ValueError({ODD + chr(10)!r})
    doubled = int * 2  # {ODD} </table>
    return {{{ODD!r}: doubled[::register] + doubled[register]}}
"""


def write_source(tmp_path, name):
    path = tmp_path / FOLDER / name
    path.parent.mkdir()
    path.write_text(SOURCE, encoding="utf-8")
    return path


def shown(path):
    return str(path).encode(errors="backslashreplace").decode()


def check_calls(function, path):
    x = np.arange(5.0)
    assert_same(function(x), {ODD: x * 2 + 2})
    with pytest.raises(ValueError, match=rf"^{re.escape(ODD)}\n") as caught:
        function(x, -1)
    assert str(caught.value) == ODD + "\n"
    with pytest.raises(IndexError, match="index 9 is out of bounds") as caught:
        function(x, 9)
    assert caught.value.__notes__[0].endswith(f"{shown(path.name)}:10")


@pytest.mark.parametrize("name", [f"{FOLDER}\n.py", "not utf-8 \udcff.py"], ids=["odd", "bytes"])
def test_in_errors_reports_and_traces(tmp_path, on_gpu, name):
    path = write_source(tmp_path, name)
    function = runpy.run_path(str(path))["größe"]
    with dpex.profile() as profile, dpex.timed_region(ODD):
        check_calls(function, path)
    assert profile.launches
    assert {launch.file for launch in profile.launches} <= {str(path), shown(path)}

    explanation = function.compile(np.ones(5)).explain()
    for report in explanation, profile:
        page = ElementTree.fromstring(report._repr_html_())
        assert "&amp;" in "".join(page.itertext())
        assert "amp;" not in "".join(x.tail or "" for x in page.iter("b"))
    assert "</table>" in "".join(ElementTree.fromstring(explanation._repr_html_()).itertext())
    profile.export_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert ODD in [event["name"] for event in events]


@pytest.mark.parametrize("name", [f"{FOLDER}\n.py", "not utf-8 \udcff.py"], ids=["odd", "bytes"])
def test_in_a_module_and_its_header(tmp_path, only_on_host, name):
    path = write_source(tmp_path, name)
    targets = "--target=host", "--target=gpu", "--target=cuda", "--march=x86-64"
    run(DPEXC, path, "-o", path.with_suffix(".so"), *targets)
    function = dpex.load(path.with_suffix(".so")).größe
    check_calls(function, path)
    assert function.__doc__ == f"{ODD}\nvariant 7"
    flags = "-fsyntax-only", "-trigraphs", "-Wall", "-Werror", f"-I{PACKAGE / 'include'}"
    for language in "c", "c++":
        run("gcc", *flags, f"-x{language}", path.with_suffix(".h"))


def test_a_message_does_not_end_at_a_null(only_on_host):
    @dpex.dpjit
    def check(n):
        if n < 0:
            raise ValueError(f"a\0b {n}")

    with pytest.raises(ValueError, match=r"^a\\x00b -1"):
        check(-1)


@pytest.mark.parametrize("name", ["größe", "WARP_SZ", "sin"])
def test_the_name_of_a_kernel(tmp_path, on_gpu, name):
    (tmp_path / "k.py").write_text(f"def {name}(item, x):\n    x[item.get_id(0)] += 1\n")
    x = dpex.asarray(np.zeros(3))
    with dpex.profile() as profile:
        kernel = dpex.kernel(runpy.run_path(str(tmp_path / "k.py"))[name])
        dpex.call_kernel(kernel, dpex.Range(3), x)
    assert profile.launches
    assert dpex.asnumpy(x).tolist() == [1, 1, 1]
    signature = "--signature=(ItemType(1), float64[::1])"
    run(DPEXC, tmp_path / "k.py", signature, "--emit=ptx", "-o", tmp_path / "k.ptx")
    run("ptxas", "-arch=sm_80", tmp_path / "k.ptx", "-o", tmp_path / "k.cubin")


_MLIR = 'func.func @"{}"(%x: i64) -> i64 {{\n  return %x : i64\n}}\n'


@pytest.mark.parametrize(
    ("module", "function"), [("static", "assert"), ("dpex", "call"), ("int8", "t"), ("co", "await")]
)
def test_a_function_cannot_take_a_name_that_c_has(tmp_path, module, function):
    (source := tmp_path / f"{module}.mlir").write_text(_MLIR.format(function))
    message = f"{function} would be named {module}_{function} in C, which is taken. Give --name."
    with pytest.raises(AssertionError, match=re.escape(message)):
        run(DPEXC, source, "--target=host", "-o", tmp_path / "m.so")


def test_a_symbol_of_mlir_in_a_header(tmp_path, only_on_host):
    (tmp_path / "m.mlir").write_text(_MLIR.format("*/??/\\22\\5C%n{}\\0D"))
    run(DPEXC, tmp_path / "m.mlir", "--target=host", "-o", tmp_path / "m.so")
    assert getattr(dpex.load(tmp_path / "m.so"), '*/??/"\\%n{}\r')(3) == 3
    call = re.search(r"inline int (\w+)", (tmp_path / "m.h").read_text())[1]
    main = f'#include "m.h"\nint main(void) {{ int64_t r; return {call}(3, &r) || r != 3; }}'
    (tmp_path / "main.c").write_text(main)
    files = tmp_path / "main.c", tmp_path / "m.so", PACKAGE / "lib/libdpex.so"
    flags = "-trigraphs", f"-I{PACKAGE / 'include'}", f"-Wl,-rpath,{PACKAGE / 'lib'}"
    run("gcc", *flags, *files, "-o", tmp_path / "main")
    run(tmp_path / "main", DPEX_DEVICE="host")


@pytest.mark.parametrize("name", ["a b", "a#b", "a$b", "a:b", "a\\ b", "a%b", "é(x)"])
def test_ninja_finds_the_file_that_a_depfile_names(tmp_path, name):
    source = tmp_path / f"{name}.mlir"
    source.write_text(_MLIR.format("f"))
    rule = 'rule r\n command = "$$DPEXC" "$$SOURCE" --emit=mlir -o out --depfile=d\n'
    (tmp_path / "build.ninja").write_text(f"{rule} depfile = d\n deps = gcc\nbuild out: r\n")
    run("ninja", "-C", tmp_path, DPEXC=str(DPEXC), SOURCE=source.name)
    listed = run("ninja", "-C", tmp_path, "-t", "deps").stdout.splitlines()
    assert [line[4:] for line in listed if line.startswith(" ")] == [source.name]


def test_a_depfile_cannot_hold_a_newline(tmp_path):
    (source := tmp_path / "a\nb.mlir").write_text(_MLIR.format("f"))
    command = DPEXC, source, "--emit=mlir", "-o", tmp_path / "out", f"--depfile={tmp_path}/d"
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert "a depfile cannot name a file that has a newline in its path" in done.stderr
    assert list(tmp_path.iterdir()) == [source]

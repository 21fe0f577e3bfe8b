import io
import sys
import types

import numpy as np
import pytest
from caching import Project

import dpex
from dpex import _building

LIBRARY = """
    import numpy as np
    import dpex
    from dpex.types import ItemType, float64, void
    import parts

    @dpex.dpjit(["(float64[::1],)", "(float32[::1],)"])
    def double(x):
        return x * 2

    again = double

    @dpex.dpjit
    def without_signature(x):
        return open(x)

    class Shapes:
        @staticmethod
        @dpex.dpjit("(float64[::1],)")
        def square(x):
            return x * x

    @dpex.kernel(void(ItemType(1), float64[::1]))
    def fill(item, x):
        x[item.get_id(0)] = 7
"""
PARTS = """
    import dpex
    STEPS = {"halve": dpex.dpjit("(float64[::1],)")(lambda x: x / 2)}
"""


def test_it_fills_the_cache_for_a_later_import(tmp_path):
    project = Project(tmp_path)
    project.write("library.py", LIBRARY)
    project.write("parts.py", PARTS)
    project.program("""
        if "FIRST" in os.environ:
            dpex.compile_all("library", jobs=2)
            facts["binaries"] = sum(".binary" in x for _, _, xs in os.walk(".") for x in xs)
        import library
        check(library.double, a)
        check(library.double, a.astype("f4"))
        check(library.Shapes.square, a)
        check(library.parts.STEPS["halve"], a)
        dpex.call_kernel(library.fill, dpex.Range(8), a)
        assert (a == 7).all()
    """)
    offloaded = {"DPEX_DEVICE": "opencl:cpu", "DPEX_OFFLOAD": "always"}
    first = project.run(FIRST=1, **offloaded)
    assert sorted(first["compiled"]) == ["<lambda>", "double", "double", "fill", "square"]
    assert (first["binaries"], first["launches"]) == (5, 4)
    lines = first["errors"].splitlines()
    assert len(lines) == 5
    assert lines[-1].startswith(f"[{'#' * 24}] 5/5 ")
    assert "library.Shapes.square: (float64[::1])" in first["errors"]

    later = project.run(**offloaded)
    assert (later["compiled"], later["mlir"], later["launches"]) == ([], False, 4)
    assert len(project.files("binary")) == 5


FAULTY = """
    import dpex

    @dpex.dpjit("(int64,)")
    def reads(n):
        return open(n)

    @dpex.dpjit(["float64[:](float64[:])", "float64[:](float32[:])"])
    def half_right(x):
        return x + 1
"""


def test_all_failures_come_together(tmp_path, monkeypatch, only_on_host):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    Project(tmp_path).write("faulty_signatures.py", FAULTY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(dpex.CompileError) as caught:
        dpex.compile_all("faulty_signatures")
    heading, first, second = str(caught.value).split("\n\n")
    assert heading == "2 of 3 signatures did not compile"
    assert first.startswith("faulty_signatures.reads: (int64)\n")
    assert "faulty_signatures.py:6" in first
    assert "returns float32[:], not float64[:]" in second
    bar = sys.stderr.getvalue()
    assert (bar.count("\r"), bar.count("\n")) == (4, 1)

    monkeypatch.delattr(_building, "build")
    assert sys.modules.pop("faulty_signatures").half_right(np.ones(2)).tolist() == [2, 2]


def test_what_an_import_has_compiled_is_not_compiled_again(monkeypatch, capsys, only_on_host):
    module = types.ModuleType("imported")
    module.double = dpex.dpjit("(float64[:],)")(lambda x: x * 2)
    monkeypatch.delattr(_building, "build")
    dpex.compile_all(module)
    assert "1/1" in capsys.readouterr().err
    assert module.double(np.ones(2)).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("arguments", "exception", "message"),
    [
        ((len,), TypeError, "takes a module or its name, not builtin_function"),
        (("no_such_module",), ModuleNotFoundError, "no_such_module"),
        ((types, 0), ValueError, "jobs must be at least 1, not 0"),
        ((types, 1.5), TypeError, "jobs must be an int, not float"),
    ],
)
def test_bad_arguments(arguments, exception, message):
    with pytest.raises(exception, match=message):
        dpex.compile_all(*arguments)

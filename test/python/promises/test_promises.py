"""What is public stays as it is, and what is private stays out of reach.

test/unit/runtime/AbiTest.cpp pins the layouts and the functions' types of the C interfaces.
"""

import re
import sys
from pathlib import Path

import pytest
import surface

PINNED = Path(__file__).with_name("public.txt")
ROOT = Path(__file__).parents[3]


def test_the_public_names_are_those_that_were_promised():
    pinned = PINNED.read_text().splitlines()
    # In a process of its own, where no other test has touched the modules.
    present = surface.output_of(sys.executable, surface.__file__).splitlines()
    gone = "\n".join(line for line in pinned if line not in present)
    new = "\n".join(line for line in present if line not in pinned)
    if gone:
        pytest.fail(
            f"Users rely on these, which have gone or changed:\n{gone}\n\nBring them back."
            f" Edit {PINNED.name} only if all that worked still does, as with a new last parameter "
            f"that has a default. These are new:\n{new}",
            pytrace=False,
        )
    assert not new, f"Make these private, or promise them for good in {PINNED.name}:\n{new}"


@pytest.mark.parametrize("name", ["runtime", "loader", "compiler"])
def test_an_extension_exports_none_of_our_code(name):
    (file,) = surface.PACKAGE.glob(f"_{name}.*.so")
    exported = surface.exported_by(file)
    assert f"PyInit__{name}" in exported
    assert [symbol for symbol in exported if "dpex" in symbol.lower()] == []


_LLVM, _PYTHON = r"llvm|mlir", r"pybind11|numpy|Python\.h|python/"
_RUNTIME = r"runtime/|dpex/(?!abi\.h)"


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("runtime", f"{_LLVM}|{_PYTHON}|dialects/|compiler/"),
        ("dialects", f"{_PYTHON}|{_RUNTIME}|compiler/|mlir/Pass/"),
        ("compiler", f"{_PYTHON}|{_RUNTIME}"),
        ("python/bindings/runtime", f"{_LLVM}|dialects/|compiler/"),
        ("python/bindings/loader", "mlir|dialects/|compiler/"),
    ],
)
def test_includes_go_one_way(folder, forbidden):
    pattern = re.compile(rf'^\s*#?\s*include\s*["<](?:\.\./)*(?:{forbidden}|tools/|test/).*', re.M)
    files = [x for x in (ROOT / folder).rglob("*") if x.suffix in (".h", ".cpp", ".td")]
    assert files
    assert [(x.name, line) for x in files for line in pattern.findall(x.read_text())] == []

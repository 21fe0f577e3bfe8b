"""The manual's examples run and print what it shows, its links hold, and it lists all names."""

import importlib
import os
import re
import subprocess
import sys

import pytest

import dpex
import manual
import strict
from manual import ROOT, blocks_of, prose_of

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
PUBLIC_MODULES = ["dpex", *(f"dpex.{name}" for name in dpex._SUBMODULES if name != "core")]
PUBLIC_MODULES += ["dpex.core.exceptions", "dpex.core.types", "dpex.kernel_api.flag_enum"]


def read(page):
    return (ROOT / page).read_text()


def has_examples(page):
    return any(block.is_example and not block.mark for block in blocks_of(read(page)))


def run_page(path, folder, **variables):
    """Run it in a new process, as a reader would: without the settings of this run of the tests."""
    ours = {name for name in os.environ if name.startswith("DPEX_")} - {"DPEX_CACHE"}
    kept = os.environ.keys() - ours - strict.ENVIRONMENT.keys()
    return subprocess.run(
        [sys.executable, manual.__file__, path],
        cwd=folder,
        env={name: os.environ[name] for name in kept} | variables,
        capture_output=True,
        text=True,
        timeout=600,
    )


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)))
def test_the_examples_run(page, tmp_path):
    done = run_page(ROOT / page, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("driver", ["pocl", "none"])
def test_the_tutorial_runs_with_other_drivers(driver, tmp_path):
    if driver == "pocl":
        (pocl,) = [device for device in dpex.devices() if "Portable" in device.platform]
        variables = {"DPEX_DEVICE": pocl.spec}
    else:
        (tmp_path / "vendors").mkdir()
        variables = {"OCL_ICD_VENDORS": str(tmp_path / "vendors"), "OCL_ICD_FILENAMES": ""}
    done = run_page(ROOT / "docs/tutorial.md", tmp_path, **variables)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("```python\nprint(1)\n```\n```text\n2\n```", "page.md:5 shows:\n2"),
        ("```python\npass\n```\n```text\nKeyError: 1\n```", "page.md:5 shows:\nKeyError"),
        ("Text\n- Item\n  ```python\n  1 / 0\n  ```", 'page_page.py", line 4'),
        ("```sh\ndpexc absent.py\ntrue\n```", "exit status 1"),
        ("```c\nint x;\n```", "line 2: start with the file's name"),
    ],
    ids=["output", "no-exception", "exception", "command", "fragment"],
)
def test_a_false_example_fails(page, message, tmp_path):
    (tmp_path / "page.md").write_text(page)
    done = run_page("page.md", tmp_path)
    assert done.returncode == 1
    assert message in done.stderr


@pytest.mark.parametrize("page", PAGES)
def test_a_block_that_is_not_run_says_why(page):
    for block in blocks_of(read(page)):
        if test_file := re.fullmatch(r"run by (\w+\.py)", block.mark or ""):
            assert f'script_for(__file__, "{page}")' in read(f"test/python/{test_file[1]}")
        elif block.mark:
            assert re.fullmatch(r"not run: .+|varies", block.mark), f"line {block.line}"


def anchors_of(page):
    """Name the headings as GitHub does."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    return [link for link in re.findall(r"\]\(([^)]*)\)", prose) if "://" not in link]


@pytest.mark.parametrize("page", PAGES)
def test_the_links_hold(page):
    def holds(link):
        file, _, anchor = link.partition("#")
        target = (ROOT / page).parent / file if file else ROOT / page
        return target.exists() and (not anchor or anchor in anchors_of(target.read_text()))

    assert [link for link in links_of(read(page)) if not holds(link)] == []


def test_the_readme_lists_each_page():
    assert set(PAGES) - set(links_of(read("README.md"))) == {"README.md"}


def own_names(module):
    numpys = importlib.import_module("numpy").__all__ if module == "dpex.numpy" else ()
    return set(importlib.import_module(module).__all__).difference(numpys)


@pytest.mark.parametrize("module", PUBLIC_MODULES)
def test_the_reference_has_each_public_name(module):
    sections = [section.partition("\n") for section in read("docs/api.md").split("\n## ")]
    (text,) = [text for heading, _, text in sections if f"`{module}`" in heading]
    first_cells = " ".join(re.findall(r"(?m)^\| (.*?) \|", text))
    assert own_names(module) - set(re.findall(r"`(\w+)[`(]", first_cells)) == set()


@pytest.mark.parametrize("module", PUBLIC_MODULES)
def test_each_public_function_and_class_has_a_docstring(module):
    members = {name: getattr(importlib.import_module(module), name) for name in own_names(module)}
    assert [name for name, value in members.items() if callable(value) and not value.__doc__] == []


def test_the_page_of_errors_names_each_class():
    classes = [getattr(dpex, name) for name in dpex.__all__ if name.endswith("Error")]
    page = read("docs/errors.md")
    assert [error for error in classes if f"`{error.__name__}`" not in page] == []

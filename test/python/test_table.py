import runpy
from pathlib import Path

import pytest

from dpex._frontend import table
from support import assert_matches_numpy
from table_cases import all_cases


@pytest.mark.parametrize(
    "case",
    all_cases(),
    ids=lambda case: f"{case.function.__module__.rpartition('.')[2]}.{case.function.__name__}",
)
def test_entry_matches_numpy(case, mode, monkeypatch):
    called, call = set(), table.Entry.call

    def recording_call(entry, *arguments):
        called.add(entry.name)
        return call(entry, *arguments)

    monkeypatch.setattr(table.Entry, "call", recording_call)
    assert_matches_numpy(case.function, *case.arguments(), launches=case.launches)
    assert set(case.entries) <= called


def test_each_entry_has_a_case():
    table.load()
    tables = table.functions, table.methods, table.ufunc_methods
    names = {entry.name for entries in tables for entry in entries.values()}
    names = {name for name in names if name.startswith(("numpy.", "scipy.", "ndarray.", "ufunc."))}
    missing = names.difference(*(case.entries for case in all_cases()))
    assert not missing, f"table_cases has nothing for {', '.join(sorted(missing))}"


def test_the_list_of_functions_is_current():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "function_list.py"))
    assert tool["PAGE"].read_text() == tool["page"](), "run `python -m tools.function_list`"

import pytest
from support import assert_matches_numpy
from table_cases import all_cases

from dpex.frontend import table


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

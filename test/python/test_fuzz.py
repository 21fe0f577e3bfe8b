import os
import runpy

import pytest

from dpex import _runtime
from dpex._frontend import maps
from fuzz.campaign import HOST, Campaign, other_modes


def test_random_programs_match_numpy(request, capsys):
    count, seed = request.config.getoption("fuzz"), request.config.getoption("fuzz_seed")
    with Campaign() as campaign:
        script = next(campaign.faults(count, seed, other_modes()), None)
    if script:
        pytest.fail(f"after {campaign.counts['compared']} programs:\n\n{script}", pytrace=False)
    assert campaign.exit_codes() == {0}
    with capsys.disabled():
        print(f" seed {seed}: {dict(campaign.counts)}", end=" ")
    # The generator has gone wrong if many programs test nothing.
    assert campaign.counts["set aside"] + campaign.counts["raising"] <= 5 + count // 5


def _assume_that_arguments_never_overlap():
    _runtime.alias_groups = lambda leaves: list(range(len(leaves)))


def _store_without_staging():
    def overwrite(target, element):
        def store(point):
            target.store(point, maps.cast(element(point), target.dtype))

        maps.for_each(target.shape, store)

    maps.overwrite = overwrite


def _crash_at_each_store():
    maps.overwrite = lambda *_: os._exit(1)


def _first_fault(sabotage, shrink_seconds):
    with Campaign(sabotage) as campaign:
        return next(campaign.faults(300, 0, shrink_seconds=shrink_seconds), "")


def test_arguments_that_are_wrongly_held_apart_are_found():
    assert " wrong, and at " in _first_fault(_assume_that_arguments_never_overlap, 0)


def test_an_unstaged_store_is_found_and_shrunk():
    script = _first_fault(_store_without_staging, 60)
    assert " wrong, and at " in script
    body = script.partition("def program")[2].partition("    return")[0]
    assert len(body.splitlines()[1:]) <= 4, script


def test_a_crash_is_reported_with_a_program_that_runs(on_host, tmp_path, capsys):
    script = _first_fault(_crash_at_each_store, 0)
    assert script.startswith(f"# The process crashed or hung.\n# Run with {HOST}\n")
    (tmp_path / "fault.py").write_text(script)
    runpy.run_path(str(tmp_path / "fault.py"), run_name="__main__")
    assert "array" in capsys.readouterr().out

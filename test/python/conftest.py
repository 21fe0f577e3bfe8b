import pytest

import dpex
import strict
from dpex import _runtime

pytest.register_assert_rewrite("support")
if strict.is_requested():
    strict.start()
else:
    collect_ignore = ["strict"]


def pytest_addoption(parser):
    parser.addoption("--fuzz", type=int, default=60, metavar="N", help="how many programs to fuzz")
    parser.addoption("--fuzz-seed", type=int, default=0, metavar="S", help="the fuzzer's seed")
    parser.addoption(
        "--strict-share", type=int, metavar="N", help="run one in N of the tests that take a mode"
    )


def pytest_collection_modifyitems(config, items):
    if share := config.getoption("strict_share"):
        items[:] = strict.choose_share(items, share)


def _modes():
    if strict.is_requested():
        yield pytest.param({"device": dpex.device("level_zero"), "offload_always": True}, id="gpu")
        return
    yield pytest.param({"device": dpex.device("host"), "offload_always": False}, id="host")
    yield pytest.param({"offload_always": False}, id="auto")
    for device in dpex.devices():
        if device.backend == "opencl":
            yield pytest.param({"device": device, "offload_always": True}, id=device.spec)


def _with_settings(settings):
    _runtime.override_settings(**settings)
    yield _runtime.settings()
    _runtime.override_settings()


@pytest.fixture(params=list(_modes()))
def mode(request):
    """Run a test inline on the host, by the default rules, and offloaded to each OpenCL device."""
    yield from _with_settings(request.param)


@pytest.fixture
def on_host():
    """For tests of the language alone, which need no driver to build anything."""
    yield from _with_settings({"device": dpex.device("host"), "offload_always": False})


@pytest.fixture(autouse=strict.is_requested())
def _no_rule_of_the_strict_driver_is_broken():
    yield
    dpex.synchronize()
    assert not strict.take_violations()

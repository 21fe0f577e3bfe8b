"""What ``profile`` records."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dpex
from dpex import _runtime

DRIVERS = [d for d in dpex.devices() if d.backend != "host"]


@dpex.dpjit
def double(a):
    return a * 2


@pytest.fixture(autouse=True)
def _restore_settings():
    yield
    _runtime.override_settings()


def test_transfers_tell_their_ends_and_size():
    first, host = dpex.devices()[0], dpex.device("host")
    with dpex.profile() as p:
        x = dpex.asarray(np.zeros(10), device=first)
        y = dpex.asarray(x, device=host)
        dpex.asnumpy(y)
    assert [(t.source, t.destination, t.nbytes) for t in p.transfers] == [
        (None, first, 80),
        (first, host, 80),
        (host, None, 80),
    ]


def test_reading_elements_is_a_transfer_and_reading_the_shape_is_not():
    x = dpex.asarray(1.5)
    with dpex.profile() as p:
        assert x.shape == ()
        assert p.transfers == []
        assert float(x) == 1.5
    assert len(p.transfers) == 1


def test_profiles_nest_and_end_with_their_block():
    earlier = dpex.asarray(np.zeros(1000))
    with dpex.profile() as outer:
        kept = dpex.asarray(np.zeros(10))
        with dpex.profile() as inner:
            del earlier
            dpex.asarray(np.zeros(3))
            dpex.asarray(np.zeros(2))
    dpex.asarray(np.zeros(1000))
    assert (len(inner.transfers), inner.peak_bytes) == (2, 24)
    assert (len(outer.transfers), outer.peak_bytes) == (3, kept.nbytes + 24)


def test_an_error_ends_a_profile():
    with pytest.raises(dpex.DeviceError), dpex.profile() as p:
        dpex.device("quantum")
    dpex.asarray([1])
    assert p.transfers == []


def test_other_threads_are_not_recorded():
    with ThreadPoolExecutor(1) as pool, dpex.profile() as p:
        pool.submit(dpex.asarray, [1]).result()
    assert (p.transfers, p.peak_bytes) == ([], 0)


@pytest.mark.parametrize("place", DRIVERS, ids=lambda d: d.spec)
@pytest.mark.parametrize("on_device", [False, True])
def test_a_launch_has_a_name_a_device_and_a_time(place, on_device):
    _runtime.override_settings(device=place, offload_always=True)
    a = dpex.asarray(np.ones(1000)) if on_device else np.ones(1000)
    with dpex.profile() as p:
        double(a)
    (launch,) = p.launches
    assert launch.name
    assert launch.device == place
    assert 0 <= launch.seconds < 60
    assert launch.groups >= 1
    assert 1 <= launch.group_size <= launch.device.max_work_group_size
    assert (p.inlined, p.transfers, p.peak_bytes) == ([], [], 8000)


@pytest.mark.parametrize("place", dpex.devices(), ids=lambda d: d.spec)
def test_small_work_runs_inline(place):
    _runtime.override_settings(device=place, offload_always=False, gpu_schedule=False)
    with dpex.profile() as p:
        double(np.ones(4))
    (kernel,) = p.inlined
    assert kernel.device == (place if place.host_accessible else dpex.device("cpu"))
    assert kernel.seconds is None
    assert (kernel.groups, kernel.group_size) == (0, 0)
    assert p.launches == []

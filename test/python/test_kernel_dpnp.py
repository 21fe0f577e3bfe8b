"""Kernels on dpnp's arrays."""

import dpctl
import dpnp
import numpy as np
import pytest

import dpex
from dpex import _runtime
from dpex import kernel_api as kapi


@pytest.fixture(autouse=True)
def _offload_always():
    _runtime.override_settings(offload_always=True)
    yield
    _runtime.override_settings()


@dpex.kernel
def total(item, a, out):
    group = item.get_group()
    part = kapi.reduce_over_group(group, dpnp.sqrt(a[item.get_global_id(0)]), dpnp.add)
    if group.leader:
        kapi.AtomicRef(out, 0).fetch_add(part)


def test_groups_on_a_reversed_view():
    a, out = dpnp.arange(300.0)[:43:-1] ** 2, dpnp.zeros(1)
    with dpex.profile() as profile:
        dpex.call_kernel(total, dpex.NdRange((256,), (64,)), a[::-1], out)
    assert (len(profile.launches), profile.transfers) == (1, [])
    assert out.asnumpy() == np.arange(44, 300).sum()


def test_events_are_those_of_sycl():
    @dpex.dpjit
    def again(event, space, a, out):
        event.wait()
        dpex.call_kernel_async(total, space, (event,), a, out)[1].wait()

    a, out, space = dpnp.ones(8), dpnp.zeros(1), dpex.NdRange((8,), (4,))
    with dpex.profile() as profile:
        events = dpex.call_kernel_async(total, space, (a.sycl_queue.submit_barrier(),), a, out)
        again(events[1], space, a, out)
    assert len(profile.launches) == 2
    assert all(isinstance(event, dpctl.SyclEvent) for event in events)
    assert out.asnumpy() == 16

"""Calls on the double of CUDA's driver. It computes nothing, so no kernel's result is checked."""

import ctypes
import gc
import re
import runpy
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import dpex
import dpex.numpy as xp
from cuda_double import OUT_OF_MEMORY
from dpex import dpjit
from dpex import kernel_api as kapi
from manual import script_for
from support import sample

pytestmark = pytest.mark.usefixtures("cuda")
ROOT = Path(__file__).parents[2]


def on_gpu(array, number=0):
    return dpex.asarray(array, device=f"cuda:{number}")


def launched(double):
    return [call.split()[2] for call in double.take_calls() if call.startswith("cuLaunchKernel")]


def memory(address, dtype, count):
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype)


@dpjit
def double_it(a):
    return a * 2


@dpjit
def gather(a, indices):
    return a[indices]


def test_devices_are_found_only_by_name():
    first, second = dpex.devices("cuda")
    assert (first.spec, first.architecture) == ("cuda:gpu:0", "sm_80")
    assert (second.spec, second.architecture) == ("cuda:gpu:1", "sm_90")
    assert (first.sub_group_sizes, first.host_accessible) == ((32,), False)
    assert dpex.device("cpu,cuda") is first
    assert "cuda" not in {device.backend for device in (dpex.device(), *dpex.devices())}
    assert not {first, second} & set(dpex.devices("gpu"))


def test_copies_keep_the_values(cuda):
    a = sample((5, 7), np.complex64)
    x = on_gpu(a.T)
    y = dpex.asarray(x, device="cuda:1")
    assert [cuda.ordinal_of(z._locate()[0]) for z in (x, y)] == [0, 1]
    np.testing.assert_array_equal(dpex.asnumpy(y), a.T)
    np.testing.assert_array_equal(dpex.asnumpy(x[::-2, 1:]), a.T[::-2, 1:])
    assert not launched(cuda)


@pytest.mark.parametrize(("number", "architecture"), [(0, "sm_80"), (1, "sm_90")])
def test_a_call_queues_ptx_for_the_gpu_of_its_arrays(cuda, number, architecture):
    x = on_gpu(np.ones(3), number)
    cuda.take_calls()
    y = double_it(x)
    [call] = cuda.take_calls()
    assert re.fullmatch("cuLaunchKernel 0x[0-9a-f]+ double_it_0", call)
    assert (y.device, y.shape, y.dtype) == (x.device, (3,), np.float64)
    assert f".target {architecture}\n" in double_it.compile(x).ptx[0]


def test_numpy_arrays_stay_on_the_cpu_and_two_gpus_do_not_mix(cuda):
    with dpex.default_device("cuda"):
        np.testing.assert_array_equal(double_it(np.arange(3.0)), [0, 2, 4])
    with pytest.raises(dpex.PlacementError, match=r"cuda:gpu:0.*cuda:gpu:1"):
        gather(on_gpu(np.ones(3)), on_gpu(np.zeros(3, int), 1))
    assert not launched(cuda)


def test_a_read_follows_the_kernel_that_writes(cuda):
    x = on_gpu(np.full(3, 7.0))

    def play(name, groups, group_size, arguments):
        [result] = [
            address
            for address in arguments[: len(re.findall(r"\.param \.", text))]
            if address >> 32 and memory(address, np.float64, 1) != 7
        ]
        memory(result, np.float64, 3)[:] = 1, 2, 3

    [text] = double_it.compile(x).ptx
    with cuda.standing_in(play):
        np.testing.assert_array_equal(dpex.asnumpy(double_it(x)), [1, 2, 3])


def test_scalars_of_each_width_reach_the_kernel(cuda):
    @dpex.kernel
    def spread(item, out, flag, byte, double, short, single):
        out[item.get_id(0)] = byte * double + short * single if flag else 0

    scalars = True, np.int8(-3), 2.5, np.int16(-300), np.float32(0.75)
    arguments = dpex.Range(4), on_gpu(np.zeros(4)), *scalars
    [text] = spread.compile(*arguments).ptx
    kinds, seen = re.findall(r"\.param \.(\w+)", text), []

    def play(name, groups, group_size, values):
        seen.extend(zip(kinds, values[: len(kinds)], strict=True))

    with cuda.standing_in(play):
        dpex.call_kernel(spread, *arguments)
    assert {
        ("u8", 1),
        ("u8", 2**8 - 3),
        ("f64", *struct.unpack("Q", struct.pack("d", 2.5))),
        ("u16", 2**16 - 300),
        ("f32", *struct.unpack("I", struct.pack("f", 0.75))),
    } <= set(seen)


def test_a_kernel_gets_its_groups_within_the_limits(cuda):
    @dpex.kernel
    def reverse(item, a, tile):
        i, j = item.get_global_id(0), item.get_local_id(0)
        tile[j] = a[i]
        kapi.group_barrier(item.get_group())
        a[i] = tile[item.get_local_range(0) - 1 - j]

    def launch(items, elements):
        space = dpex.NdRange((3 * items,), (items,))
        dpex.call_kernel(reverse, space, x, kapi.LocalAccessor(elements, np.float64))

    x, seen = on_gpu(np.zeros(3 * 2048)), []
    with cuda.standing_in(lambda name, groups, size, _: seen.append((groups, size))):
        launch(1024, (48 << 10) // 8)
        with pytest.raises(dpex.Error, match=r"2048 items.*1024"):
            launch(2048, 2048)
        with pytest.raises(dpex.Error, match=r"49160 bytes of local memory.*49152"):
            launch(1024, (48 << 10) // 8 + 1)
    assert seen == [(3, 1024)]


def test_a_kernels_failed_check_is_raised_and_forgotten(cuda):
    arguments = on_gpu(np.ones(3)), on_gpu(np.zeros(5, int))
    [text] = gather.compile(*arguments).ptx
    [site] = set(re.findall(r"atom\.global\.cas\.b32\s+%r\d+, \[%rd\d+\], 0, (\d+);", text))
    records = []

    def play(name, groups, group_size, values):
        count = text.count(f"\t.param .u64 {name}_param_")
        record = memory(values[count - 1], np.int64, 3)
        records.append(record[0])
        if len(records) == 1:
            record[:] = int(site), 9, 3

    with cuda.standing_in(play):
        with pytest.raises(IndexError, match="index 9 is out of bounds for axis 0 with size 3"):
            gather(*arguments)
        assert gather(*arguments).shape == (5,)
    assert records == [0, 0]


def test_eager_arrays_launch_where_they_live(cuda):
    x = xp.ones((4, 6), dtype=np.float32, device="cuda:1")
    with dpex.profile() as profile:
        total = xp.sum(xp.sin(x), axis=0)
        dpex.synchronize()
    assert (total.device, total.shape, total.dtype) == (dpex.device("cuda:1"), (6,), np.float32)
    assert len(profile.launches) >= 2
    assert all(launch.device is x.device and launch.seconds >= 0 for launch in profile.launches)
    assert not profile.transfers
    assert not profile.inlined


def test_threads_need_no_context_of_their_own(cuda):
    def work(number):
        x = on_gpu(np.full(100, float(number)), number % 2)
        double_it(x)
        return dpex.asnumpy(x)[0], cuda.current_context()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(16))) == [(number, None) for number in range(16)]
    assert launched(cuda) == ["double_it_0"] * 16


def test_a_module_serves_cpus_and_gpus(cuda, tmp_path):
    source = (
        "import dpex\n@dpex.dpjit('(float64[::1],)')\ndef total(a):\n    return (a * a).sum()\n"
    )
    (tmp_path / "source.py").write_text(source)
    command = "dpexc", "source.py", "--target=host", "--target=sm_90", "-o", "built.so"
    subprocess.run(command, cwd=tmp_path, check=True)
    module = dpex.load(tmp_path / "built.so")
    assert module.total(np.arange(4.0)) == 14
    assert module.total(on_gpu(np.ones(10_000), 1)).device.spec == "cuda:gpu:1"
    assert launched(cuda) == ["total_0", "total_0_total"]
    with pytest.raises(dpex.Error, match="cuda:gpu:0"):
        module.total(on_gpu(np.ones(10_000), 0))


def test_a_failed_call_of_the_driver_is_named_and_the_next_works(cuda):
    x, function = on_gpu(np.ones(3)), dpjit(double_it.py_func)
    for name in "cuLinkAddData", "cuModuleLoadData", "cuLaunchKernel", "cuMemcpyAsync":
        cuda.fail(name)
        with pytest.raises(dpex.DeviceError, match=f"{name} failed with CUDA_ERROR_UNKNOWN"):
            dpex.asnumpy(function(x))
    cuda.take_calls()
    assert dpex.asnumpy(function(x)).shape == (3,)
    assert launched(cuda) == ["double_it_0"]


def test_a_full_device_is_tried_again_and_then_raises(cuda):
    cuda.fail("cuMemAlloc", OUT_OF_MEMORY)
    assert xp.empty(123_457, device="cuda").device.backend == "cuda"
    with pytest.raises(MemoryError, match="on Test double 80"):
        xp.empty(2**31, device="cuda")


def test_calls_and_dead_functions_leave_nothing_behind(cuda):
    def work():
        function = dpjit(gather.py_func)
        with dpex.profile() as profile:
            for _ in range(20):
                function(on_gpu(np.ones(3)), on_gpu(np.zeros(5, int)))
        assert all(launch.seconds >= 0 for launch in profile.launches)

    def count():
        gc.collect()
        return {
            kind: cuda.count_objects(kind) for kind in ("allocation", "event", "link", "module")
        }

    work()
    before = count()
    work()
    assert count() == before
    assert (before["event"], before["link"]) == (0, 0)


def test_the_examples_of_the_manual_run(cuda, tmp_path):
    (tmp_path / "page.py").write_text(script_for(__file__, "docs/cuda.md"))
    runpy.run_path(str(tmp_path / "page.py"))
    assert launched(cuda)

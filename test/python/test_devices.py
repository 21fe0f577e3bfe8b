"""Listing and choosing devices, the environment, and the end of a process."""

import os
import platform
import subprocess
import sys
import textwrap

import pytest

import dpex
import strict

GPUS = ["level_zero:gpu:0"] * strict.is_requested()


def run_python(tmp_path, source, **variables):
    script = tmp_path / "script.py"
    script.write_text("import numpy as np, dpex\n" + textwrap.dedent(source))
    environment = {k: v for k, v in os.environ.items() if not k.startswith("DPEX_")} | variables
    return subprocess.run(
        [sys.executable, script],
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def test_both_drivers_come_before_the_host():
    platforms = ["Intel"] * (platform.machine() == "x86_64") + ["Portable Computing Language"]
    assert [d.spec for d in dpex.devices()[: len(GPUS)]] == GPUS
    *drivers, host = dpex.devices()[len(GPUS) :]
    assert [d.spec for d in drivers] == [f"opencl:cpu:{k}" for k in range(len(platforms))]
    assert all(d.platform.startswith(name) for d, name in zip(drivers, platforms, strict=True))
    assert (host.spec, host.backend) == ("host", "host")


@pytest.mark.parametrize("place", dpex.devices(), ids=lambda d: d.spec)
def test_a_device_describes_itself(place):
    assert dpex.device(place.spec) is place
    assert dpex.device(place) is place
    assert place.spec in repr(place)
    assert place.name
    assert place.compute_units >= 1
    assert place.memory_bytes > 2**20
    assert place.has_float64
    assert place.host_accessible == (place.spec not in GPUS)


@pytest.mark.parametrize("spec", ["cpu", "opencl", "opencl:cpu", "opencl:0", "cpu:0"])
def test_a_partial_spec_gives_the_best_match(spec):
    assert dpex.device(spec) == dpex.devices()[len(GPUS)]


@pytest.mark.parametrize("spec", ["opencl:gpu", "opencl:cpu:9", "quantum", ""])
def test_a_failed_choice_lists_the_devices(spec):
    with pytest.raises(dpex.DeviceError, match=f"'{spec}'") as caught:
        dpex.device(spec)
    assert all(d.spec in str(caught.value) for d in dpex.devices())


def test_a_spec_must_be_text():
    with pytest.raises(TypeError, match="a str or a Device, not by int"):
        dpex.device(0)


def test_the_host_loads_no_driver(tmp_path):
    source = "print(dpex.asarray([1]).device.spec, 'libOpenCL' in open('/proc/self/maps').read())"
    assert run_python(tmp_path, source, DPEX_DEVICE="host").stdout == "host False\n"


def test_the_host_serves_without_drivers(tmp_path):
    source = "print(dpex.device().spec); dpex.device('opencl')"
    done = run_python(tmp_path, source, OCL_ICD_VENDORS=str(tmp_path))
    assert done.stdout == "host\n"
    assert "Left out: OpenCL: the loader found no driver" in done.stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("DPEX_DEVICE", "DPEX_DEVICE: 'yes' is not of the form backend:type:number"),
        ("DPEX_OFFLOAD", "DPEX_OFFLOAD is 'yes', but must be 'auto' or 'always'"),
        ("DPEX_SCHEDULE", "DPEX_SCHEDULE is 'yes', but must be 'auto' or 'cpu' or 'gpu'"),
        ("DPEX_FUSION", "DPEX_FUSION is 'yes', but must be '0' or '1'"),
        ("DPEX_DEBUG", "DPEX_DEBUG is 'yes', but must be '0' or '1'"),
    ],
)
def test_a_bad_setting_is_an_error_at_first_use(tmp_path, name, message):
    done = run_python(tmp_path, "print('imported'); dpex.device()", **{name: "yes"})
    assert done.stdout == "imported\n"
    assert message in done.stderr


@pytest.mark.parametrize("place", dpex.devices(), ids=lambda d: d.spec)
def test_exit_is_clean_with_work_in_flight(tmp_path, place):
    source = """
        import threading

        @dpex.dpjit
        def wave(a):
            return np.sin(a)

        def work(a):
            while True:
                wave(a)

        x = dpex.asarray(np.ones(2**20))
        wave(x)
        threading.Thread(target=work, args=(x,), daemon=True).start()
        kept = [wave(x) for _ in range(10)]
    """
    done = run_python(tmp_path, source, DPEX_DEVICE=place.spec, DPEX_OFFLOAD="always")
    assert (done.returncode, done.stderr) == (0, "")

"""Fourier transforms, by NumPy's library on the host and by our own kernels elsewhere."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.fft

import dpex
from dpex import dpjit, prange
from support import assert_matches_numpy, assert_raises_like_numpy, sample, spirv_text

# Each radix, each mix of them, primes, and either side of what a work-group holds.
LENGTHS = *range(1, 20), 64, 97, 120, 143, 243, 1024, 1031, 2 * 1031, 2310, 4096, 10_007, 12_288


def assert_accurate(got, want):
    """Compare with a result of more precision. The error is measured against the whole signal."""
    got = dpex.asnumpy(got)
    assert (got.shape, got.dtype.kind) == (want.shape, want.dtype.kind)
    assert np.linalg.norm(got - want) <= 6 * np.finfo(got.dtype).eps * np.linalg.norm(want)


def precisely(function, *arguments):
    """Run NumPy in twice the precision, but for long arrays of doubles, where that is slow."""
    array, *rest = arguments
    wide = np.longdouble if np.finfo(array.dtype).bits == 64 and array.size < 30_000 else float
    return function.py_func(array.astype(np.promote_types(array.dtype, wide)), *rest)


def check_accuracy(function, *arguments):
    for got, want in zip(function(*arguments), precisely(function, *arguments), strict=True):
        assert_accurate(got, want)


@dpjit
def each_kind(z, n):
    return (
        np.fft.fft(z, n),
        np.fft.ifft(z, n, norm="ortho"),
        np.fft.rfft(z.real, n),
        np.fft.irfft(z, n),
    )


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_the_library_at_many_lengths(dtype, only_on_host):
    # The last are long enough to be split, which a prime cannot be.
    cut_or_padded = (50, 20), (20, 51), (40_001, 2**17), (2**17, 2**16)
    for size, n in *((max(n, 2), n) for n in (*LENGTHS, 3**11, 131_250, 65_537)), *cut_or_padded:
        check_accuracy(each_kind, sample((2, size), dtype, n), n)


def test_threads_share_lines_of_any_layout(cpu_schedule):
    @dpjit
    def along_each_axis(z):
        x = z.real
        return np.fft.fft(z, axis=0), scipy.fft.rfft(x, axis=1), np.fft.irfft(z), np.fft.ifftn(z)

    z = sample((70, 66, 50), complex)
    for view in z, z[::-1, 1:, ::2], np.broadcast_to(z[:1], z.shape):
        check_accuracy(along_each_axis, view)
    columns = dpjit(lambda x: (np.fft.irfft(np.fft.rfft(x, axis=0), axis=0),))
    check_accuracy(columns, sample((2**17, 2)))


def test_the_count_of_threads_changes_no_bit(cpu_schedule):
    transform = dpjit(lambda z, workers: scipy.fft.fft(z, workers=workers))
    for shape in (301, 1000), (2, 2**17):
        z = sample(shape, complex)
        np.testing.assert_array_equal(transform(z, 1), transform(z, 3))


def test_our_kernels_at_many_lengths(on_gpu):
    @dpjit
    def real_kinds(z, n):
        return np.fft.rfft(z.real, n), np.fft.irfft(z, n)

    for size, n in *((max(n, 2), n) for n in LENGTHS), (50, 20), (20, 51), (70, 128):
        z = sample((3, size), np.complex64, n)
        on_device = dpex.asarray(z, device=on_gpu.device)
        with dpex.profile() as profile:
            got = real_kinds(on_device, n)
        assert profile.launches
        assert not profile.transfers
        assert not profile.inlined
        if n in (120, 128):
            assert sum(launch.name.endswith("_groups") for launch in profile.launches) == 2
        for pair in zip(got, precisely(real_kinds, z, n), strict=True):
            assert_accurate(*pair)
        assert not dpex.asnumpy(got[0])[:, 0].imag.any()
    text = spirv_text(real_kinds.compile(on_device, n))
    assert b"OpTypeFloat 32" in text
    assert b"OpTypeFloat 64" not in text


def test_our_kernels_down_columns(on_gpu):
    columns = dpjit(lambda z: (np.fft.ifft(z, axis=1),))
    for n in 6, 17, 256, 1031, 4096:
        z = sample((2, n, 3), complex)
        on_device = dpex.asarray(z, device=on_gpu.device)
        with dpex.profile() as profile:
            [got] = columns(on_device)
        assert profile.launches
        assert not profile.transfers
        assert_accurate(got, *precisely(columns, z))
    assert columns(dpex.asarray(z[:0], device=on_gpu.device))[0].shape == (0, n, 3)


def test_in_a_prange(mode):
    @dpjit
    def spectra(z):
        out = np.empty_like(z)
        for i in prange(len(z)):
            out[i] = np.fft.fft(z[i])
        return (out,)

    for n in 2, 60, 101, 256:
        with dpex.profile() as profile:
            check_accuracy(spectra, sample((37, n), complex))
        if mode.offload_always:
            assert len(profile.launches) in (2, 3)  # the roots, and the whole loop
            assert not profile.inlined


def test_several_axes(only_on_host):
    def of_numpy(x, z, n):
        fft = np.fft
        return (
            *(fft.fft2(z), fft.ifft2(z, (3, n), (1, 0)), fft.rfftn(x), fft.irfft2(z, norm="ortho")),
            *(fft.fftn(x, axes=(0, 2, 0)), fft.irfftn(x, (-1, n, n - 9), (0, 1, 2), "forward")),
            *(fft.ifftn(z, (None, 2), (0, 1)), fft.rfft2(x, (2, 5)), fft.irfftn(x, axes=(2, 0, 1))),
        )

    def of_scipy(x, z, n):
        fft = scipy.fft
        return (
            *(fft.fft2(z), fft.ifftn(z, (3, n), (1, 0)), fft.rfftn(x), fft.irfft2(z[:, :1])),
            *(fft.hfft2(z), fft.ihfft2(x, norm="ortho"), fft.hfftn(z, (3, n)), fft.ihfftn(x)),
            fft.irfftn(x, (-1, n - 9), norm="forward"),
        )

    for function in of_numpy, of_scipy:
        assert_matches_numpy(function, sample((3, 4, 6)) / 64, sample((4, 5), complex) / 64, 8)


def test_a_module_has_no_need_of_the_library(tmp_path, only_on_host):
    source, module = tmp_path / "spectra.py", tmp_path / "spectra.so"
    source.write_text(
        "import numpy as np\nfrom dpex import dpjit\n"
        "@dpjit('complex128[::1](float64[::1])')\n"
        "def spectrum(x):\n    return np.fft.rfft(x)\n"
    )
    dpexc = Path(dpex.__file__).parent / "bin" / "dpexc"
    subprocess.run([dpexc, source, "-o", module, "--target=host"], check=True)
    assert b"\0fft\0" not in module.read_bytes()  # the routine's name
    for n in 1, 48, 101:
        x = sample(n)
        assert_accurate(dpex.load(module).spectrum(x), np.fft.rfft(x.astype(np.longdouble)))


def test_dtypes_and_layouts(only_on_host):
    @dpjit
    def both(a):
        return np.fft.fft(a), np.fft.irfft(a), np.fft.ihfft(a.real), scipy.fft.irfft(a, axis=0)

    for dtype in np.bool, np.int8, np.float16, np.float32:
        a = (np.arange(20).reshape(4, 5) % 3).astype(dtype).T
        for got, want in zip(both(a), both.py_func(a), strict=True):
            assert (got.dtype, got.strides) == (want.dtype, want.strides)
            np.testing.assert_allclose(got, want, atol=16 * np.finfo(want.dtype).eps)


def test_out(only_on_host):
    def into(z, narrow, wide, out):
        same = np.fft.fft2(z, out=z)
        same[0, 0] = 5
        np.fft.ihfft(z.real, out=narrow)
        return np.fft.irfft(z[:1], 6, out=out), np.fft.fft(narrow, out=wide)

    outputs = np.zeros((3, 3), np.complex64), np.zeros((3, 3), complex), np.zeros((2, 6))
    assert_matches_numpy(into, sample((3, 4), complex) / 8, *outputs)


def test_nothing_to_transform(only_on_host):
    def padded(z):
        return np.fft.fft(z, 4), scipy.fft.irfft(z, 4), np.fft.fft(z.T), np.fft.fftn(z, axes=())

    assert_matches_numpy(padded, np.zeros((3, 0), complex))


@dpjit
def misused(a, n, case):
    if case == 0:
        np.fft.fft(a, n)
    elif case == 1:
        np.fft.rfft(a * 1j)
    elif case == 2:
        np.fft.fft(a, axis=2)
    elif case == 3:
        np.fft.ifft(a, norm="unitary")
    elif case == 4:
        np.fft.fftn(a, (2,), (0, 1))
    elif case == 5:
        np.fft.rfft(a, out=a * 1j)
    elif case == 6:
        np.fft.fft(a, out=a)
    elif case == 7:
        np.fft.fftfreq(n)
    elif case == 8:
        np.fft.fftfreq(2.0)
    elif case == 9:
        scipy.fft.rfft2(a * 1j)
    elif case == 10:
        scipy.fft.fftn(a, axes=(0, -2))
    elif case == 11:
        scipy.fft.fft2(a, (2, n))
    elif case == 12:
        scipy.fft.fft(a, workers=n)
    elif case == 13:
        scipy.fft.fftn(a, axes=2)
    else:
        scipy.fft.next_fast_len(n - 1)


def test_errors(only_on_host):
    errors = [
        (ValueError, "Invalid number of FFT data points (0)"),
        (TypeError, "not supported for the input types"),
        (IndexError, "out of range"),
        (ValueError, "Invalid norm value unitary"),
        (ValueError, "Shape and axes have different lengths"),
        (ValueError, "output array has wrong shape"),
        (TypeError, "Cannot cast"),
        (ZeroDivisionError, "division by zero"),
        (ValueError, "n should be an integer"),
        (TypeError, "x must be a real sequence"),
        (ValueError, "all axes must be unique"),
        (ValueError, "invalid number of data points"),
        (ValueError, "workers must not be zero"),
        (ValueError, "axes exceeds dimensionality"),
        (ValueError, "Target length must be positive"),
    ]
    for case, error in enumerate(errors):
        assert_raises_like_numpy(*error, misused, sample((3, 4)), 0, case)


def test_fast_lengths(only_on_host):
    @dpjit
    def around(n):
        return [(f(n), f(n, True)) for f in (scipy.fft.next_fast_len, scipy.fft.prev_fast_len)]

    for n in *range(300), 10**6 + 1, 2**40 - 1, 1_600_000_000_000_000_001:
        assert around(n) == around.py_func(n)


_WITHOUT_ROOM = """
import resource
import numpy as np
from dpex import dpjit

@dpjit
def transform(z):
    return np.fft.fft(z)

transform(np.ones((512, 512), complex))  # this starts the threads
z = np.ones((2, 1_000_003), complex)
with open("/proc/self/statm") as sizes:
    used = int(sizes.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2 * z.nbytes, resource.RLIM_INFINITY))
try:
    transform(z)
except MemoryError as error:
    print(error)
print(transform(np.ones((2, 8), complex))[1, 0])
"""


def test_a_library_without_memory_raises(tmp_path):
    script = tmp_path / "without_room.py"
    script.write_text(_WITHOUT_ROOM)
    settings = {k: v for k, v in os.environ.items() if k != "DPEX_SCHEDULE"}
    run = subprocess.run([sys.executable, script], env=settings, capture_output=True, text=True)
    assert run.stdout == "there is no memory for an FFT of 1000003 points\n(8+0j)\n", run.stderr

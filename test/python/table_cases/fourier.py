"""Each function of numpy.fft and scipy.fft. Offloaded work is tested in test_fft.py."""

import numpy as np
import scipy.fft

from support import sample
from table_cases import case

_ONE_AXIS = "fft", "ifft", "rfft", "irfft", "hfft", "ihfft"
_HELPERS = "fftshift", "ifftshift", "fftfreq", "rfftfreq"


def _names(library, stems, suffixes=("",)):
    return [f"{library}.fft.{stem}{suffix}" for stem in stems for suffix in suffixes]


def _small():
    return [sample((3, 4, 6)) / 16, sample((4, 5), complex) / 16]


@case(*_names("numpy", _ONE_AXIS[:4], ("", "2", "n")), arguments=_small, launches=False)
def transforms(x, z):
    fft = np.fft
    return (
        *(fft.fft(z), fft.ifft(z, 7, 0), fft.rfft(x, 5), fft.irfft(z, norm="ortho")),
        *(fft.fft2(z), fft.ifft2(z, (3, 8), (1, 0)), fft.rfft2(x), fft.irfft2(z)),
        *(fft.fftn(z), fft.ifftn(z), fft.rfftn(x), fft.irfftn(z, (-1, 7), (0, 1), "forward")),
    )


@case(*_names("scipy", _ONE_AXIS[:4], ("", "2", "n")), arguments=_small, launches=False)
def transforms_of_scipy(x, z):
    fft = scipy.fft
    return (
        *(fft.fft(z), fft.ifft(z, 7, 0), fft.rfft(x, 5), fft.irfft(z, norm="ortho", workers=-1)),
        *(fft.fft2(z), fft.ifft2(z, (3, 8), (1, 0)), fft.rfft2(x), fft.irfft2(z)),
        *(fft.fftn(z), fft.ifftn(z, 3), fft.rfftn(x), fft.irfftn(z, (-1, 7), None, "forward")),
    )


@case(
    *_names("numpy", _ONE_AXIS[4:]),
    *_names("scipy", _ONE_AXIS[4:], ("", "2", "n")),
    arguments=_small,
    launches=False,
)
def hermitian(x, z):
    fft = scipy.fft
    return (
        *(np.fft.hfft(z, 9), np.fft.ihfft(x, axis=1), fft.hfft(z, norm="forward"), fft.ihfft(x)),
        *(fft.hfft2(z), fft.ihfft2(x, norm="ortho"), fft.hfftn(z, (3, 5)), fft.ihfftn(x)),
    )


@case(
    *_names("numpy", _HELPERS),
    *_names("scipy", (*_HELPERS, "next_fast_len", "prev_fast_len")),
    arguments=lambda: [sample((5, 6)), 0.25],
)
def helpers(a, d):
    fft, (m, n) = scipy.fft, a.shape
    return (
        *(np.fft.fftshift(a), np.fft.ifftshift(a, 0), fft.fftshift(a, [-1]), fft.ifftshift(a)),
        *(np.fft.fftfreq(m, d), np.fft.rfftfreq(m), fft.fftfreq(n), fft.rfftfreq(n, d=d)),
        *(fft.next_fast_len(1001 + m, True), fft.prev_fast_len(1013)),
    )

"""Each function of numpy.fft and scipy.fft. Few take two axes: a GPU compiles each one."""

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
        *(
            fft.fft2(z, (3,), (0,)),
            fft.ifft2(z, axes=[1]),
            fft.rfft2(x[0]),
            fft.irfft2(z, axes=[0]),
        ),
        *(fft.fftn(z[0]), fft.ifftn(z[1]), fft.rfftn(x, [-1], [1]), fft.irfftn(z[0])),
    )


@case(*_names("scipy", _ONE_AXIS[:4], ("", "2", "n")), arguments=_small, launches=False)
def transforms_of_scipy(x, z):
    fft = scipy.fft
    return (
        *(fft.fft(z), fft.ifft(z, 7, 0), fft.rfft(x, 5), fft.irfft(z, norm="ortho", workers=-1)),
        *(
            fft.fft2(z, (3,), (0,)),
            fft.ifft2(z, axes=[1]),
            fft.rfft2(x[0]),
            fft.irfft2(z, axes=[0]),
        ),
        *(fft.fftn(z[0]), fft.ifftn(z, 3), fft.rfftn(x, axes=1), fft.irfftn(z, 7)),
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
        *(fft.hfft2(z, axes=0), fft.ihfft2(x, axes=0), fft.hfftn(z, 5), fft.ihfftn(x, 3)),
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

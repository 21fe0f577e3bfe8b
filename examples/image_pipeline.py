"""Counts and measures the nuclei in a blurred, noisy fluorescence image.

The whole analysis is one compiled function. dpex lacks `scipy.ndimage.label`, so that one call goes
through `host_call`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

import dpex

type Image = NDArray[np.float64]

PIXEL_SIZE = 0.325  # in micrometres
PSF_SIGMA = 2.5  # in pixels
MIN_AREA = 30  # in pixels


class Nuclei(NamedTuple):
    area: Image  # in square micrometres
    mean_intensity: Image
    y: Image
    x: Image


def gaussian_otf(shape: tuple[int, ...], sigma: float) -> Any:
    """Return the optical transfer function of a Gaussian blur, laid out as `rfft2` is."""
    fy = np.fft.fftfreq(shape[0])[:, None]
    fx = np.fft.rfftfreq(shape[1])
    return np.exp(-2 * (np.pi * sigma) ** 2 * (fy**2 + fx**2))


def blur(image: Image, otf: Image) -> Image:
    return np.fft.irfft2(np.fft.rfft2(image) * otf, s=image.shape)


def deconvolve(image: Image, sigma: float, iterations: int) -> Image:
    """Run Richardson-Lucy, with a margin so that opposite edges do not bleed into each other."""
    margin = int(4 * sigma) + 1
    observed = np.pad(image, margin, mode="reflect")
    otf = gaussian_otf(observed.shape, sigma)
    estimate = np.full_like(observed, observed.mean())
    for _ in range(iterations):
        estimate *= blur(observed / np.maximum(blur(estimate, otf), 1e-6), otf)
    return estimate[margin:-margin, margin:-margin]


def otsu_threshold(image: Image) -> Any:
    counts, edges = np.histogram(image, bins=256)
    centres = (edges[:-1] + edges[1:]) / 2
    below = np.cumsum(counts)[:-1] / image.size
    moment = np.cumsum(counts * centres) / image.size
    between = (moment[-1] * below - moment[:-1]) ** 2 / (below * (1 - below))
    return centres[np.argmax(between)]


def measure(labels: NDArray[np.int32], count: int, image: Image) -> Nuclei:
    def total(weights: Any) -> Any:
        return np.bincount(labels.ravel(), weights.ravel(), minlength=count + 1)[1:]

    pixels = np.bincount(labels.ravel(), minlength=count + 1)[1:].astype(np.float64)
    rows, columns = np.indices(labels.shape)
    keep = pixels >= MIN_AREA
    return Nuclei(
        area=pixels[keep] * PIXEL_SIZE**2,
        mean_intensity=(total(image) / pixels)[keep],
        y=(total(rows) / pixels)[keep],
        x=(total(columns) / pixels)[keep],
    )


@dpex.dpjit
def analyse(raw: NDArray[np.uint16], iterations: int = 10) -> Nuclei:
    """Deconvolve a camera frame, segment it, and measure what is large enough to be a nucleus."""
    sharp = deconvolve(raw.astype(np.float64), PSF_SIGMA, iterations)
    signal = np.clip(sharp - np.median(sharp), 0, None)
    mask = signal > otsu_threshold(signal)
    labels, count = dpex.host_call(ndimage.label, mask, out=("int32[:, :]", int))
    return measure(labels, count, signal)


def acquire(shape: tuple[int, int] = (746, 1002), spacing: int = 40) -> NDArray[np.uint16]:
    """Simulate a frame: one nucleus near each point of a grid, with blur and shot noise."""
    rng = np.random.default_rng(0)
    y, x = np.ogrid[:spacing, :spacing]
    scene = np.full(shape, 100.0)
    for top in range(0, shape[0] - spacing + 1, spacing):
        for left in range(0, shape[1] - spacing + 1, spacing):
            cy, cx = spacing / 2 + rng.uniform(-6, 6, 2)
            inside = np.hypot(y - cy, x - cx) < rng.uniform(6, 11)
            scene[top : top + spacing, left : left + spacing] += rng.uniform(300, 500) * inside
    return np.asarray(rng.poisson(blur(scene, gaussian_otf(shape, PSF_SIGMA))), np.uint16)


def main() -> None:
    nuclei = analyse(acquire())
    print(f"Found {len(nuclei.area)} nuclei, with a mean area of {nuclei.area.mean():.1f} um^2.")
    print(f"{'area':>8}{'mean':>8}{'y':>8}{'x':>8}")
    for row in np.column_stack(nuclei)[:8]:
        print("".join(f"{value:8.1f}" for value in row))


if __name__ == "__main__":
    main()

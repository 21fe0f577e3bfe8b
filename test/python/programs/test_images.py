"""Image processing, written with no thought for the compiler."""

import numpy as np

from support import assert_matches_numpy


def gaussian_kernel(sigma):
    radius = int(3 * sigma + 0.5)
    x = np.arange(-radius, radius + 1)
    kernel = np.exp(-0.5 * (x / sigma) ** 2)
    return kernel / kernel.sum()


def correlate(image, kernel):
    kh, kw = kernel.shape
    padded = np.pad(image, ((kh // 2, kh // 2), (kw // 2, kw // 2)), mode="edge")
    out = np.zeros_like(image)
    for (i, j), weight in np.ndenumerate(kernel):
        out += weight * padded[i : i + image.shape[0], j : j + image.shape[1]]
    return out


def canny(image, sigma=1.2, low=0.1, high=0.3):
    if image.ndim == 3:
        image = image[..., :3] @ [0.299, 0.587, 0.114]
    g = gaussian_kernel(sigma)
    smooth = np.apply_along_axis(np.convolve, 0, image, g, mode="same")
    smooth = np.array([np.convolve(row, g, mode="same") for row in smooth])

    sobel = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])
    gx, gy = (correlate(smooth, k) for k in (sobel, sobel.T))
    magnitude = np.hypot(gx, gy)
    magnitude /= magnitude.max()
    sector = np.round(np.rad2deg(np.arctan2(gy, gx)) / 45).astype(int) % 4

    thin = np.zeros(magnitude.shape, dtype=bool)
    for s, (dy, dx) in enumerate([(0, 1), (1, 1), (1, 0), (1, -1)]):
        ahead = np.roll(magnitude, (dy, dx), axis=(0, 1))
        behind = np.roll(magnitude, (-dy, -dx), axis=(0, 1))
        thin |= (sector == s) & (magnitude >= ahead) & (magnitude >= behind)

    edges, weak = thin & (magnitude > high), thin & (magnitude > low)
    while True:
        grown = weak & (correlate(edges.astype(float), np.ones((3, 3))) > 0)
        if np.array_equal(grown, edges):
            break
        edges = grown
    return edges.astype(np.uint8) * 255


def otsu(image):
    counts = np.bincount(image.ravel(), minlength=256)
    levels = np.arange(256)
    best, threshold = -np.inf, None
    for t in range(1, 256):
        w0, w1 = counts[:t].sum(), counts[t:].sum()
        if not w0 or not w1:
            continue
        m0 = (levels[:t] * counts[:t]).sum() / w0
        m1 = (levels[t:] * counts[t:]).sum() / w1
        between = w0 * w1 * (m0 - m1) ** 2
        if between > best:
            best, threshold = between, t
    if threshold is None:
        raise ValueError("the image has one level only")
    return threshold


def label_regions(image):
    mask = image >= otsu(image)
    height, width = mask.shape
    labels = np.zeros((height, width), dtype=np.int32)
    count = 0
    for y, x in zip(*np.nonzero(mask), strict=True):
        if labels[y, x]:
            continue
        count += 1
        stack = [(y, x)]
        while stack:
            i, j = stack.pop()
            if 0 <= i < height and 0 <= j < width and mask[i, j] and labels[i, j] == 0:
                labels[i, j] = count
                stack.extend([(i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)])
    areas = [np.sum(labels == k) for k in range(1, count + 1)]
    centres = np.array([np.argwhere(labels == k).mean(axis=0) for k in range(1, count + 1)])
    return labels, max(areas), centres


def blobs(*channels):
    y, x = np.mgrid[:48, :56]
    light = np.sin(x / 4.1) * np.cos(y / 3.3) > 0.4
    noise = np.random.default_rng(0).integers(0, 40, (48, 56, *channels))
    return (noise.T + 180 * light.T).T.astype(np.uint8, order="C")


def test_canny(mode):
    assert assert_matches_numpy(canny, blobs(3)).any()


def test_label_regions(mode):
    assert_matches_numpy(label_regions, blobs())

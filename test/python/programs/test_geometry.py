"""Geometry, written with no thought for the compiler."""

import numpy as np

from support import assert_matches_numpy, sample


def turn(o, a, b):
    return (a[0] - o[0]) * (b[1] - o[1]) - (a[1] - o[1]) * (b[0] - o[0])


def convex_hull(points):
    points = points[np.lexsort((points[:, 1], points[:, 0]))]

    def half(ordered):
        chain = []
        for p in ordered:
            while len(chain) >= 2 and turn(chain[-2], chain[-1], p) <= 0:
                chain.pop()
            chain.append(p)
        return chain[:-1]

    hull = np.array(half(points) + half(points[::-1]))
    x, y = hull.T
    area = 0.5 * abs(np.dot(x, np.roll(y, -1)) - np.dot(y, np.roll(x, -1)))
    perimeter = sum(np.linalg.norm(hull[i] - hull[i - 1]) for i in range(len(hull)))
    diameter = max(np.hypot(*(p - q)) for p in hull for q in hull)
    return hull, area, perimeter, diameter


def best_fit(source, target):
    source_centre, target_centre = source.mean(axis=0), target.mean(axis=0)
    U, _, Vt = np.linalg.svd((source - source_centre).T @ (target - target_centre))
    R = Vt.T @ U.T
    if np.linalg.det(R) < 0:
        Vt[-1] *= -1
        R = Vt.T @ U.T
    T = np.identity(4)
    T[:3, :3], T[:3, 3] = R, target_centre - R @ source_centre
    return T


def iterative_closest_point(source, target, iterations=10, tolerance=1e-6):
    moving = np.c_[source, np.ones(len(source))]
    errors = []
    for _ in range(iterations):
        distances = np.linalg.norm(moving[:, None, :3] - target[None], axis=-1)
        nearest = distances.argmin(axis=1)
        errors.append(distances[np.arange(len(nearest)), nearest].mean())
        moving = moving @ best_fit(moving[:, :3], target[nearest]).T
        if len(errors) > 1 and abs(errors[-2] - errors[-1]) < tolerance:
            break
    else:
        raise RuntimeError("the clouds did not converge")
    return moving[:, :3], errors


def test_convex_hull(mode):
    assert_matches_numpy(convex_hull, sample((200, 2)))


def test_iterative_closest_point(mode):
    cloud = sample((60, 3)) + 10
    c, s = np.cos(0.02), np.sin(0.02)
    moved = cloud @ np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]]) + 0.1 * sample((60, 3), seed=1)
    assert_matches_numpy(iterative_closest_point, cloud, moved)

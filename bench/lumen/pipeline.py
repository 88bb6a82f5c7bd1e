"""The default method's steps with OpenCV, SciPy and Numba on one thread: `pipeline.py FRAMES PIXEL_MM AREAS`.

It is handed the catheter's place and size, and leaves out the removal of overlays, the review flags and the exact
closure.
"""

import sys

import cv2
import numba
import numpy as np
import timing
from scipy import ndimage

RAYS, STEP_MM, SHEATH, WINDOW, REACH = 360, 0.01, 45, 6, 8
DRAWN_OFFSET = 15 / 16
ANGLES = np.radians(np.arange(RAYS))
UNITS = np.exp(1j * ANGLES)


@numba.njit(cache=True, fastmath=True)
def cheapest_path(costs: np.ndarray) -> np.ndarray:
    """The middle of a path that runs a quarter turn further at both ends."""
    rays, radii = costs.shape
    quarter, penalty = rays // 4, np.float32(0.02)
    totals = np.full((rays + 2 * quarter + 1, radii + 2 * REACH), np.float32(1e9))
    totals[0, REACH:-REACH] = 0
    for row in range(1, len(totals)):
        best = totals[row, REACH:-REACH]
        for move in range(-REACH, REACH + 1):
            before, price = totals[row - 1, REACH + move :], penalty * np.float32(abs(move))
            for r in range(radii):
                best[r] = min(best[r], before[r] + price)
        own = costs[(row - 1 - quarter) % rays]
        for r in range(radii):
            best[r] += own[r]
    path = np.empty(len(totals), np.int64)
    path[-1] = totals[-1].argmin()
    for row in range(len(totals) - 1, 1, -1):
        lowest = np.float32(np.inf)
        for move in range(-REACH, REACH + 1):
            total = totals[row - 1, path[row] + move] + penalty * np.float32(abs(move))
            if total < lowest:
                lowest, path[row - 1] = total, path[row] + move
    return path[1 + quarter : 1 + quarter + rays] - REACH


@numba.njit(cache=True)
def refine(picture: np.ndarray, path: np.ndarray) -> np.ndarray:
    edges = path - 0.5
    for ray, radius in enumerate(path):
        best = 0.0
        for r in range(max(radius - 5, SHEATH), min(radius + 6, picture.shape[1] - 2)):
            step = 0.0
            for k in range(3):
                step += float(picture[ray, r + k]) - float(picture[ray, r - 1 - k])
            if step > best:
                best, edges[ray] = step, r - 0.5
    return np.asarray(edges)


def bridge(radii: np.ndarray, blind: np.ndarray) -> None:
    """Crosses each shadow on a circle through the wall beside it."""
    for first in np.flatnonzero(blind & ~np.roll(blind, 1)):
        length = int(np.argmin(np.roll(blind, -first)))
        beside = np.r_[first - 40 : first, first + length : first + length + 40] % RAYS
        wall = (radii * UNITS)[beside[~blind[beside]]]
        terms = np.stack([2 * wall.real, 2 * wall.imag, np.ones(len(wall))])
        x, y, power = np.linalg.solve(terms @ terms.T, terms @ abs(wall) ** 2)
        span = np.arange(first - 1, first + length + 1) % RAYS
        foot = x * UNITS[span].real + y * UNITS[span].imag
        model = foot + np.sqrt(foot**2 + power) if power > 0 else 0 * foot
        radii[span] = model + np.linspace(radii[span[0]] - model[0], radii[span[-1]] - model[-1], len(span))


def area_mm2(frame: np.ndarray, maps: tuple[np.ndarray, np.ndarray]) -> float:
    if frame.ndim == 3:
        frame = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    wrapped = cv2.remap(frame, maps[0], maps[1], cv2.INTER_LINEAR)
    polar = cv2.GaussianBlur(wrapped, (5, 5), 1)[2:-2]
    polar[:, : SHEATH + 2] = 0
    counts = np.bincount(polar[::4, SHEATH + 2 :: 4].ravel(), minlength=256).cumsum()
    low, high = np.searchsorted(counts, (0.1 * counts[-1], 0.99 * counts[-1]))
    levels = (np.clip((np.arange(256) - low) / (high - low), 0, 1) ** 2).astype(np.float32)
    opened = cv2.morphologyEx(polar, cv2.MORPH_OPEN, np.ones((1, 15), np.uint8))
    peaks = levels[opened.max(axis=1)]
    blind = ndimage.maximum_filter1d(peaks < 0.08 * np.partition(peaks, 270)[270], 5, mode="wrap")
    step = np.repeat(np.array([[1, -1]], np.float32), WINDOW, axis=1) / WINDOW
    costs = cv2.filter2D(cv2.LUT(opened, levels), -1, step, anchor=(WINDOW, 0), borderType=cv2.BORDER_CONSTANT)
    costs[blind] = 0
    path = cheapest_path(np.ascontiguousarray(costs[:, SHEATH:])) + SHEATH
    radii = ndimage.median_filter(refine(polar, path) + DRAWN_OFFSET, 5, mode="wrap") * STEP_MM
    bridge(radii, blind)
    radii = ndimage.gaussian_filter1d(radii, 1.5, mode="wrap")
    return float(radii @ np.roll(radii, 1) * np.sin(ANGLES[1]) / 2)


def polar_maps(side: int, pixel_mm: float) -> tuple[np.ndarray, np.ndarray]:
    centre = (side - 1) / 2
    places = np.outer(UNITS[np.arange(-2, RAYS + 2) % RAYS], np.arange(int(centre * pixel_mm / STEP_MM))) * STEP_MM
    x, y = ((part / pixel_mm + centre).astype(np.float32) for part in (places.real, places.imag))
    return cv2.convertMaps(x, y, cv2.CV_16SC2)


def main() -> None:
    cv2.setNumThreads(1)
    frames, pixel_mm = np.load(sys.argv[1]), float(sys.argv[2])
    maps = polar_maps(frames.shape[1], pixel_mm)
    areas = np.zeros((1, len(frames)))

    def segment() -> None:
        areas[0] = [area_mm2(frame, maps) for frame in frames]

    timing.report(segment)
    np.save(sys.argv[3], areas)


if __name__ == "__main__":
    main()

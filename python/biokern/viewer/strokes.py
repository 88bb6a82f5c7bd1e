"""A round brush in any plane of a scan, and the pixels that strokes cover."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from biokern.tumor import Stroke
from biokern.viewer.layers import Box, Grid

#: Rows of (z, y, x).
Pixels = NDArray[np.int64]
VALUES = {"object": 1, "background": 2}


def brush(grid: Grid, plane: Sequence[int], ends: NDArray[np.float64], width: float) -> Pixels:
    """The pixels near a line in the plane of two axes. `width` counts the plane's finer pixels, so it is round."""
    steps = np.take(grid.scale, plane) / min(np.take(grid.scale, plane))
    reach = np.zeros(len(grid.shape))
    reach[list(plane)] = width / 2 / steps
    ends = np.rint(ends)
    box = grid.box_between(ends.min(axis=0) - reach, ends.max(axis=0) + reach)
    near = np.mgrid[box].reshape(len(box), -1).T
    offsets, along = (near - ends[0])[:, plane] * steps, (ends[1] - ends[0])[list(plane)] * steps
    share = np.clip(offsets @ along / max(along @ along, 1), 0, 1)
    aside = offsets - share[:, None] * along
    # A line passes through some pixels of every row, however thick those are.
    inside = (np.linalg.norm(aside, axis=1) <= width / 2) | np.all(np.abs(aside) <= steps / 2, axis=1)
    pixels: Pixels = near[inside]
    return pixels


def runs_of(pixels: Pixels) -> tuple[tuple[int, int, int, int], ...]:
    ordered = np.unique(pixels, axis=0)
    starts = np.flatnonzero(np.r_[True, np.any(np.diff(ordered, axis=0) != (0, 0, 1), axis=1)])
    return tuple(map(tuple, np.column_stack([ordered[starts], np.diff(starts, append=len(ordered))]).tolist()))


def touches(stroke: Stroke, box: Box | None) -> bool:
    """No box stands for the whole image."""
    if box is None:
        return True
    slices, rows, columns = (range(part.start, part.stop) for part in box)
    return any(z in slices and y in rows and columns.start - n < x < columns.stop for z, y, x, n in stroke.runs)


def paint(labels: NDArray[np.uint8], strokes: Iterable[Stroke], erase: bool = False) -> None:
    for stroke in strokes:
        for z, y, x, length in stroke.runs:
            labels[z : z + 1, y : y + 1, x : x + length] = 0 if erase else VALUES[stroke.label]

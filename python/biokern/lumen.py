"""The lumen of a vessel in every frame of an intravascular OCT pullback. Points are (y, x)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from biokern import _core
from biokern._arrays import Place
from biokern._call import Call, host_source
from biokern._files import Mesh
from biokern._image import Header, header_of
from biokern._options import takes
from biokern._types import PATHS, Array, ArrayInput, PathLike, Table
from biokern.keywords import Lumen

__all__ = ["Corrections", "Pin", "Result", "load_corrections", "save_corrections", "segment"]

_Raw = tuple[Sequence[tuple[int, float, float]], Sequence[int], tuple[int, int] | None, Sequence[int], Sequence[int]]


class Pin(NamedTuple):
    """A point that the contour of `frame` must pass through."""

    frame: int
    y: float
    x: float


class Corrections(NamedTuple):
    """A reviewer's changes.

    Frames in `exclude`, or outside `frames`, keep their numbers but leave the summary. Those in `accept` count and are
    not flagged. `reference` is one or two frames of healthy vessel.
    """

    pins: Sequence[Pin] = ()
    exclude: Sequence[int] = ()
    frames: range | None = None
    accept: Sequence[int] = ()
    reference: Sequence[int] = ()


def _raw(corrections: Corrections) -> _Raw:
    pins, exclude, frames, accept, reference = corrections
    return pins, exclude, None if frames is None else (frames.start, frames.stop), accept, reference


def _corrections_from(raw: _Raw) -> Corrections:
    pins, exclude, frames, accept, reference = raw
    return Corrections(
        tuple(map(Pin._make, pins)), tuple(exclude), frames and range(*frames), tuple(accept), tuple(reference)
    )


def load_corrections(path: PathLike, shape: Sequence[int]) -> Corrections:
    """Read a corrections.json, which must have been made for a pullback of `shape`: frames, rows and columns."""
    return _corrections_from(_core.read_corrections(path, shape[:3]))


def save_corrections(path: PathLike, corrections: Corrections, shape: Sequence[int]) -> None:
    """Write the corrections.json that ``biokern lumen --corrections`` replays on a pullback of `shape`."""
    with Call() as call:
        _core.write_corrections(call.worker, path, _raw(corrections), shape[:3])


@dataclass
class Result:
    """The contours of a pullback, and what follows from them.

    Attributes
    ----------
    frames, lesions
        The columns of frames.csv and lesions.csv.
    struts, malappositions
        Those of struts.csv and malappositions.csv; None without `stent`.
    gain
        Those of gain.csv; None without `baseline`.
    radii_mm
        For each frame, the wall's distance from the axis at each degree, from +x towards +y.
    summary, settings, device
        As in result.json.
    shape, centre
        The pullback's frames, rows and columns, and the catheter's axis in Cartesian frames.
    corrections
        All that were applied.
    """

    frames: Table
    lesions: Table
    struts: Table | None
    malappositions: Table | None
    gain: Table | None
    radii_mm: NDArray[np.float32]
    summary: dict[str, Any]
    settings: dict[str, Any]
    shape: tuple[int, int, int]
    centre: tuple[float, float]
    corrections: Corrections
    device: str
    _polar: object = field(repr=False)
    _place: Place | None = field(repr=False)

    @cached_property
    def mask(self) -> Array:
        """1 inside the lumen, on the input's grid; made when first asked for."""
        with Call({"device": self._place and self._place.device}) as call:
            call.place = self._place
            mask, spacing = _core.lumen_mask(call.worker, self, self._place is not None)
            return call.result(mask, Header(spacing=spacing))

    @cached_property
    def contours(self) -> NDArray[np.float64]:
        """For each frame, 360 points (y, x) in the input's pixels."""
        with Call() as call:
            points: NDArray[np.float64] = _core.lumen_contours(call.worker, self)
        return points

    def surface(self) -> Mesh:
        """A closed tube through the frames of the summary. Needs the frame pitch."""
        with Call() as call:
            return Mesh(*_core.lumen_mesh(call.worker, self))

    def save_contours(self, path: PathLike) -> None:
        """Write a contours.json."""
        with Call() as call:
            _core.write_contours(call.worker, path, self)


@takes("Lumen")
def segment(
    pullback: ArrayInput | PathLike, corrections: Corrections | PathLike | None = None, **keywords: Unpack[Lumen]
) -> Result:
    """Outline and measure the lumen.

    `centre` is (y, x), a `pin` is (frame, y, x), `exclude`, `accept` and `reference` are frame numbers and `frames`
    a range; the flags' texts work too.

    Parameters
    ----------
    pullback
        Frames, grey or with colour last; on a GPU they must be uint8. A file is decoded a few frames at a time.
    corrections
        Or a corrections.json. `pin`, `exclude` and `accept` add to them; `frames` and `reference` replace theirs.
    **keywords

    Returns
    -------
    Result
    """
    frames: Any = pullback
    with Call(keywords, frames) as call:
        if isinstance(corrections, PATHS):
            call.options["corrections"], corrections = corrections, None
        if call.place and "uint8" not in str(frames.dtype):
            raise TypeError(f"a pullback on the GPU must hold uint8, not {frames.dtype}; scale it to 0 to 255")
        source = (
            (call.pixels(frames, "pullback", np.uint8), header_of(frames, frames.shape))
            if call.place
            else host_source(frames)
        )
        fields = _core.lumen_segment(call.worker, source, _raw(corrections or Corrections()), call.options)
        fields["corrections"] = _corrections_from(fields["corrections"])
        return Result(**fields, _place=call.place)

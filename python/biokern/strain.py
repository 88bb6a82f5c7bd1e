"""Strain elastography: tissue motion between ultrasound RF frames. A frame is indexed [sample, line]."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from biokern import _core
from biokern._arrays import dense, on_host
from biokern._call import Call, HeldCall, Source, host_source
from biokern._files import image_from
from biokern._image import GREY, Image, header_of
from biokern._options import takes
from biokern._types import PATHS, Array, ArrayInput, Box, PathLike, Table
from biokern.keywords import Follow, ReadRf, Track
from biokern.keywords import Stream as StreamKeywords

__all__ = ["Cartesian", "Result", "Sequence", "Stream", "b_mode", "follow", "read", "track"]

_FIELDS = ("axial", "lateral", "axial_strain", "lateral_strain", "shear_strain", "correlation", "valid")


class Cartesian(NamedTuple):
    """Places and strains on the grid of nodes, with z along the central beam and x from it towards the last line."""

    x_mm: NDArray[np.float32]
    z_mm: NDArray[np.float32]
    strain_xx: NDArray[np.float32]
    strain_zz: NDArray[np.float32]
    strain_xz: NDArray[np.float32]
    principal_strain_min: NDArray[np.float32]
    principal_strain_max: NDArray[np.float32]


@dataclass
class Result:
    """Fields on the grid of nodes, as in fields.mat.

    Attributes
    ----------
    sample, line
        Where the rows and columns of nodes lie in the first frame.
    axial, lateral
        Displacement in samples and lines, finite everywhere.
    axial_strain, lateral_strain, shear_strain
        Along and across the beams. Compression is negative. Shear is NaN unless both spacings are known.
    correlation, valid
        The peak of the normalised correlation, and 0 where the displacement was filled in.
    spacing
        Millimetres between samples and between lines; None where unknown.
    summary, settings, device
        As in result.json.
    """

    sample: NDArray[np.int64]
    line: NDArray[np.int64]
    axial: Array
    lateral: Array
    axial_strain: Array
    lateral_strain: Array
    shear_strain: Array
    correlation: Array
    valid: Array
    spacing: tuple[float | None, float | None]
    summary: dict[str, Any]
    settings: dict[str, Any]
    device: str
    _shape: tuple[int, ...] = field(default=(), repr=False)

    def _on_host(self) -> "Result":
        fields: dict[str, Any] = {name: dense(getattr(self, name)) for name in _FIELDS}
        return replace(self, **fields)

    def cartesian(self) -> Cartesian:
        """The strain in Cartesian axes, on the host. For a sector, these differ from the beams' own."""
        return Cartesian(*_core.strain_cartesian(self._on_host()))

    def measure(self, region: Box) -> dict[str, Any]:
        """`nodes`, `mean_strain`, `deviation` and `snr` of the axial strain over a region's valid nodes.

        A region is slices of the frame, as in ``np.s_[850:1100, 205:285]``.
        """
        statistics: dict[str, Any] = _core.strain_measure(self._on_host(), region)
        return statistics

    def compare(self, target: Box, background: Box) -> dict[str, Any]:
        """`strain_ratio`, above 1 for a stiff target, `cnr`, `edge_width_mm`, and the `measure` of each region."""
        contrast: dict[str, Any] = _core.strain_compare(self._on_host(), target, background)
        return contrast

    def save(self, path: PathLike) -> None:
        """Write a fields.mat."""
        with Call() as call:
            _core.write_fields(call.worker, path, self._on_host())


@dataclass
class Sequence:
    """The motion through many frames.

    Attributes
    ----------
    best
        Of the pair with the highest quality.
    total
        From the first frame to the last, on the first frame's nodes.
    pairs
        The columns of pairs.csv, best first.
    """

    best: Result
    total: Result
    pairs: Table


def _result(call: Call, fields: dict[str, Any]) -> Result:
    if call.place:
        fields.update({name: call.result(fields[name]) for name in _FIELDS})
    return Result(**fields)


def _source(call: Call, frames: Any, name: str) -> Source:
    """Real values are read where they are; IQ data is rebuilt on the host."""
    if isinstance(frames, PATHS):
        return frames
    values = frames if hasattr(frames, "dtype") else np.asarray(frames)
    is_real = values.dtype.kind != "c" if isinstance(values, np.ndarray) else "complex" not in str(values.dtype)
    header = header_of(values, ())
    if is_real and values.ndim <= 3 and not header.colour:
        return call.pixels(values, name), None if header is GREY else header
    return host_source(values, False)


@takes("ReadRf")
def read(*paths: PathLike, **keywords: Unpack[ReadRf]) -> Image:
    """Read RF or IQ data: any array that `biokern.read` opens, a scanner's file, or plain values.

    Parameters
    ----------
    *paths
        Their frames follow each other.
    **keywords

    Returns
    -------
    Image
        RF as [sample, line], or [frame, sample, line] if there are several, with its spacing and sampling rate.
    """
    with Call(keywords) as call:
        return image_from(_core.read_rf(call.worker, paths, call.options))


@takes("Track")
def track(pre: ArrayInput | PathLike, post: ArrayInput | PathLike | None = None, **keywords: Unpack[Track]) -> Result:
    """Measure the motion from one frame to another, and the strain.

    `kernel`, `step` and `search` are (samples, lines), or the flags' texts.

    Parameters
    ----------
    pre, post
        RF or IQ data before and after compression, or their files. Of more than two frames in all, the best pair is
        taken.
    **keywords

    Returns
    -------
    Result
    """
    with Call(keywords, pre, post) as call:
        sources = _source(call, pre, "pre"), None if post is None else _source(call, post, "post")
        return _result(call, _core.strain_track(call.worker, *sources, call.options))


@takes("Follow")
def follow(frames: ArrayInput | PathLike, *, max_gap: int = 1, **keywords: Unpack[Follow]) -> Sequence:
    """Sum the motion through a sequence, and find its best pair.

    Parameters
    ----------
    frames
        Indexed [frame, sample, line], or their file.
    max_gap
        Also score pairs up to this many frames apart.
    **keywords

    Returns
    -------
    Sequence
    """
    with Call({**keywords, "max_gap": max_gap}, frames) as call:
        fields = _core.strain_follow(call.worker, _source(call, frames, "frames"), call.options)
        return Sequence(_result(call, fields["best"]), _result(call, fields["total"]), fields["pairs"])


class Stream:
    """Tracks frames as they arrive, and sums their motion along the moving tissue."""

    @takes("Stream")
    def __init__(self, first: ArrayInput | PathLike, **keywords: Unpack[StreamKeywords]) -> None:
        """Start from a frame.

        Parameters
        ----------
        first
            The frame at rest, whose shape the others must have.
        **keywords
        """
        self._call = HeldCall(keywords, first)
        self._stream = _core.Stream()
        with self._call as call:
            self._stream.start(call.worker, _source(call, first, "first"), call.options)

    def push(self, frame: ArrayInput | PathLike) -> Result:
        """The motion from the frame before to this one. A refused frame changes nothing."""
        with self._call as call:
            call.require_place(frame, "frame")
            return _result(call, self._stream.push(call.worker, _source(call, frame, "frame")))

    def total(self) -> Result:
        """The motion from the first frame to the latest. A node is valid if it was so in every pair."""
        with self._call as call:
            return _result(call, self._stream.total(call.worker))


def b_mode(frame: ArrayInput, range_db: float = 50) -> Image:
    """The log-compressed envelope of one frame, on the host: 255 at the strongest echoes, 0 at `range_db` below."""
    with Call() as call:
        picture = _core.b_mode(call.worker, call.pixels(on_host(frame), "frame"), range_db)
    return Image(picture, header=header_of(frame, ()).grid())

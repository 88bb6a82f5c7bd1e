"""Strain elastography: tissue motion between ultrasound RF frames. A frame is indexed [sample, line]."""

from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from biokern import _core
from biokern._arrays import dense, gpu_place, on_host
from biokern._call import Call, HeldCall
from biokern._files import existing
from biokern._image import Header, Image, header_of
from biokern._notation import box_text, convert, extent_text
from biokern._signatures import takes
from biokern._types import PATHS, Array, ArrayInput, Box, PathLike, Table
from biokern.keywords import ReadRf, Strain

__all__ = ["Result", "Sequence", "Stream", "b_mode", "follow", "read", "track"]

_READING = frozenset(row[0] for row in _core.KEYWORDS["ReadRf"]) - {"sampling_rate"}
_FIELDS = ("axial", "lateral", "axial_strain", "lateral_strain", "shear_strain", "correlation", "valid")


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
        Compression is negative. Shear is NaN unless both spacings are known.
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

    def measure(self, region: Box) -> dict[str, Any]:
        """`nodes`, `mean_strain`, `deviation` and `snr` of the axial strain over a region's valid nodes.

        A region is slices of the frame, as in ``np.s_[850:1100, 205:285]``.
        """
        statistics: dict[str, Any] = _core.strain_measure(self._on_host(), box_text(region, self._shape))
        return statistics

    def compare(self, target: Box, background: Box) -> dict[str, Any]:
        """`strain_ratio`, above 1 for a stiff target, `cnr`, and the `measure` of `target` and `background`."""
        regions = box_text(target, self._shape), box_text(background, self._shape)
        contrast: dict[str, Any] = _core.strain_compare(self._on_host(), *regions)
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


def _result(call: Call, fields: dict[str, Any], shape: tuple[int, ...]) -> Result:
    if call.place:
        fields.update({name: call.result(fields[name]) for name in _FIELDS})
    return Result(**fields, device=call.worker.used_device, _shape=shape)


def _rf_image(values: NDArray[np.float32], spacing: Any, sampling_rate: float | None) -> Image:
    return Image(values, header=Header(format="RF", spacing=spacing, sampling_rate=sampling_rate))


@takes("ReadRf")
def read(*paths: PathLike, **keywords: Unpack[ReadRf]) -> Image:
    """Read RF or IQ data: any array that `biokern.read` opens, an Ultrasonix .rf file, or plain values.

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
        return _rf_image(*_core.read_rf(call.worker, [*map(existing, paths)], call.options))


def _frames(call: Call, options: dict[str, Any], rank: int, **sources: Any) -> list[_core.Pixels]:
    """Turns `options` into the method's own. What a file held is taken as the command line takes it."""
    given = _READING.intersection(options)
    reading = {name: value for name in given if (value := options.pop(name)) is not None} if given else {}
    convert(options, kernel=extent_text, step=extent_text, search=extent_text)
    rate = options.get("sampling_rate")
    frames: list[_core.Pixels] = []
    for name, source in sources.items():
        if type(source) is np.ndarray and source.ndim == rank and source.dtype.kind != "c" and not reading:
            frames.append(call.pixels(source, name))
            continue
        header = header_of(source, ())
        if isinstance(source, PATHS):
            source = _rf_image(*_core.read_rf(call.worker, [existing(source)], {**reading, "sampling_rate": rate}))
        elif reading or header.format not in ("", "RF") or (not gpu_place(source) and np.iscomplexobj(source)):
            source = _rf_image(*_core.to_rf(call.worker, dense(source), header, {**reading, "sampling_rate": rate}))
        elif rate is not None and header.sampling_rate is not None:
            source = Image(source, header=replace(header, sampling_rate=rate))
        header = header_of(source, ())
        if header.sampling_rate is not None:
            if frames and options.get("sampling_rate") not in (None, header.sampling_rate):
                raise ValueError(f"{name} was not sampled at the rate of the frame before; give sampling_rate")
            options["sampling_rate"] = header.sampling_rate
        if np.ndim(source) != rank:
            wanted = "[sample, line]" if rank == 2 else "[frame, sample, line]"
            raise ValueError(f"{name} has the shape {tuple(np.shape(source))} but must be indexed {wanted}")
        frames.append(call.pixels(source, name, np.float32, header.spacing))
    return frames


@takes("Strain", "ReadRf")
def track(pre: ArrayInput | PathLike, post: ArrayInput | PathLike, **keywords: Unpack[Strain]) -> Result:
    """Measure the motion from one frame to another, and the strain.

    `kernel`, `step` and `search` are (samples, lines), or the flags' texts.

    Parameters
    ----------
    pre, post
        RF or IQ data before and after compression, or their files.
    **keywords

    Returns
    -------
    Result
    """
    with Call(keywords, pre, post) as call:
        first, second = _frames(call, call.options, 2, pre=pre, post=post)
        return _result(call, _core.strain_track(call.worker, first, second, call.options), tuple(first.shape))


@takes("Strain", "ReadRf")
def follow(frames: ArrayInput | PathLike, *, max_gap: int = 1, **keywords: Unpack[Strain]) -> Sequence:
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
    with Call(keywords, frames) as call:
        (pixels,) = _frames(call, call.options, 3, frames=frames)
        best, total, pairs = _core.strain_follow(call.worker, pixels, max_gap, call.options)
        shape = tuple(pixels.shape[1:])
        return Sequence(_result(call, best, shape), _result(call, total, shape), pairs)


class Stream:
    """Tracks frames as they arrive, and sums their motion along the moving tissue."""

    @takes("Strain", "ReadRf")
    def __init__(self, first: ArrayInput | PathLike, **keywords: Unpack[Strain]) -> None:
        """Start from a frame.

        Parameters
        ----------
        first
            The frame at rest, whose shape the others must have.
        **keywords
        """
        self._call = HeldCall(keywords, first)
        self._has_pair = False
        with self._call as call:
            options = dict(call.options)
            (frame,) = _frames(call, options, 2, first=first)
            self._shape = tuple(frame.shape)
            self._stream = _core.Stream(call.worker, frame, options)
            self._stream.push(call.worker, frame)

    def push(self, frame: ArrayInput | PathLike) -> Result:
        """The motion from the frame before to this one. A refused frame changes nothing."""
        with self._call as call:
            call.require_place(frame, "frame")
            self._stream.push(call.worker, *_frames(call, dict(call.options), 2, frame=frame))
            self._has_pair = True
            return _result(call, self._stream.pair(), self._shape)

    def total(self) -> Result:
        """The motion from the first frame to the latest. A node is valid if it was so in every pair."""
        with self._call as call:
            if not self._has_pair:
                raise ValueError("there is no motion yet; push a second frame")
            return _result(call, self._stream.total(), self._shape)


def b_mode(frame: ArrayInput, range_db: float = 50) -> Image:
    """The log-compressed envelope of one frame, on the host: 255 at the strongest echoes, 0 at `range_db` below."""
    values = on_host(frame)
    if values.ndim != 2 or values.size == 0 or not range_db > 0:
        raise ValueError(f"b_mode needs one frame and a range above 0, but got the shape {values.shape} and {range_db}")
    with Call() as call:
        return Image(
            _core.b_mode(call.worker, call.pixels(values, "frame"), range_db), header=header_of(frame, ()).grid()
        )

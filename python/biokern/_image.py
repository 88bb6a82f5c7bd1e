"""Arrays that know their spacing and their place in the patient."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biokern import _core
from biokern._types import Spacing, Spacing3

Vector = tuple[float, ...]


@dataclass(frozen=True)
class Header:
    """All that is known of an image but its values.

    Attributes
    ----------
    source, format
        The file, and its kind, such as "DICOM series".
    spacing
        Millimetres along z, y and x; None where unknown.
    origin
        The first pixel's centre in DICOM's patient coordinates (left, back, head), if the file places it.
    directions
        The unit vectors along which the z, y and x indices grow there.
    colour
        Whether the last axis holds red, green and blue.
    white_is_zero
        Whether low values are meant to be shown bright. They are kept as stored.
    padding, ceiling
        The value outside the scanned field, and the largest that the encoding can hold.
    polar
        For OCT with one A-line a row: the millimetres between samples, each frame's depth offset in samples, the
        seam line's degrees clockwise from straight up, and whether the rows turn clockwise.
    sampling_rate
        Of RF frames, in Hz.
    seams, lines
        For each polar frame, the row of its seam line and the rows that are no padding; empty for row 0 and all rows.
    positions, moving
        Of a pullback: each frame's millimetres from the first, if uneven; the frames in motion, if not all.
    linear
        Whether OCT intensities have yet to be compressed.
    burned_in_text
        Whether the file says that its pixels show the patient's details.
    volumes
        What the first axis counts, such as "channels", if it is no axis of space.
    nifti_forms
        A NIfTI file's two codes and its qform, which a mask on its grid keeps.
    """

    source: Path = Path("the array")
    format: str = ""
    spacing: Spacing3 = (None, None, None)
    origin: Vector | None = None
    directions: tuple[Vector, ...] = ((0.0, 0.0, 1.0), (0.0, 1.0, 0.0), (1.0, 0.0, 0.0))
    colour: bool = False
    white_is_zero: bool = False
    padding: float | None = None
    ceiling: float | None = None
    polar: tuple[float, list[float], float, bool] | None = None
    sampling_rate: float | None = None
    seams: tuple[int, ...] = ()
    lines: tuple[int, ...] = ()
    positions: Vector = ()
    moving: tuple[int, int] | None = None
    linear: bool = False
    burned_in_text: bool = False
    volumes: str = ""
    nifti_forms: tuple[Any, ...] | None = None

    def grid(self) -> "Header":
        """The header of a mask on the same grid."""
        if self is GREY:
            return self
        return Header(
            spacing=self.spacing, origin=self.origin, directions=self.directions, nifti_forms=self.nifti_forms
        )


GREY = Header()
COLOUR = Header(colour=True)


class Image(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array with a `Header`, whose spacing the methods use.

    Slicing, arithmetic, `astype`, copying and pickling keep the header right. Whatever else rearranges the values,
    such as transposing, drops it.

    Parameters
    ----------
    values
        They are shared, not copied.
    spacing
        Millimetres in NumPy's order, in place of the header's.
    header
        By default that of `values`, if they have one.
    """

    header: Header = GREY

    def __new__(cls, values: ArrayLike, spacing: Spacing | None = None, header: Header | None = None) -> Self:
        image = np.asarray(values).view(cls)
        image.header = header or header_of(values, image.shape)
        if spacing is not None:
            z, y, x = (new or old for new, old in zip(_core.spacing_of(spacing), image.header.spacing, strict=True))
            if (z, y, x) != image.header.spacing:
                positions = image.header.positions if z == image.header.spacing[0] else ()
                image.header = replace(image.header, spacing=(z, y, x), positions=positions, nifti_forms=None)
        return image

    @property
    def spacing(self) -> tuple[float | None, ...]:
        """Millimetres along y and x, or along z, y and x; None where unknown."""
        return self.header.spacing[1 if self.ndim - self.header.colour < 3 else 0 :]

    def __getitem__(self, index: Any) -> Any:
        part = np.asarray(self)[index]
        header = _cropped(self.header, self.shape, index) if self.header is not GREY and np.ndim(part) > 1 else None
        return part if header is None else Image(part, header=header)

    def __array_wrap__(self, array: NDArray[Any], context: Any = None, return_scalar: bool = False, /) -> Any:
        if array is self:
            return self
        if array.shape != self.shape or self.header is GREY:
            return array[()] if array.ndim == 0 else np.asarray(array)
        return Image(array, header=replace(self.header, white_is_zero=False, padding=None, ceiling=None, linear=False))

    def astype(self, *arguments: Any, **keywords: Any) -> Any:
        return Image(np.asarray(self).astype(*arguments, **keywords), header=self.header)

    def copy(self, order: Any = "C") -> Self:
        return type(self)(np.array(self, order=order), header=self.header)

    def __copy__(self) -> Self:
        return self.copy("K")

    def __deepcopy__(self, memo: object, /) -> Self:
        return self.copy("K")

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> Any:
        return Image, (np.asarray(self), None, self.header)


def header_of(values: object, shape: tuple[int, ...]) -> Header:
    """Without a header, a third or fourth axis that is last and 3 long is colour."""
    if isinstance(values, Image) and values.header is not GREY:
        return values.header
    return COLOUR if len(shape) > 2 and shape[-1] == 3 else GREY


def _cropped(header: Header, shape: tuple[int, ...], index: Any) -> Header | None:
    """The header of ``image[index]``; None unless that is a part of the grid."""
    parts = list(index) if isinstance(index, tuple) else [index]
    if not all(
        part is ... or (isinstance(part, slice | int | np.integer) and type(part) is not bool) for part in parts
    ):
        return None
    gap = parts.index(...) if ... in parts else len(parts)
    given = parts[:gap] + parts[gap + 1 :]
    parts = given[:gap] + [slice(None)] * (len(shape) - len(given)) + given[gap:]
    picks = [range(size)[part] for size, part in zip(shape, parts, strict=True)]
    channels = picks.pop() if header.colour else 0
    if isinstance(channels, range) and len(channels) != 3:
        return None
    volumes = header.volumes if isinstance(picks[0], range) else ""
    # Three axes of space, of which those that the index drops move to the front.
    picks = ([0, 0] + picks)[-3:]
    runs = [pick if isinstance(pick, range) else range(pick, pick + 1) for pick in picks]
    order = sorted(range(3), key=lambda axis: isinstance(picks[axis], range))
    if not isinstance(picks[order[1]], range):
        return None
    z, y, x = (None if (mm := header.spacing[axis]) is None else mm * abs(runs[axis].step) for axis in order)
    directions = np.array(header.directions)
    origin = None
    if header.origin is not None:
        steps = [run.start * (mm or 1) for run, mm in zip(runs, header.spacing, strict=True)]
        origin = tuple((header.origin + np.array(steps) @ directions).tolist())
    polar = None
    if header.polar and order == [0, 1, 2] and runs[1] == range(shape[-2 - header.colour]) and runs[2].step == 1:
        sample_mm, offsets, degrees, clockwise = header.polar
        polar = (sample_mm, [offsets[frame] + runs[2].start for frame in runs[0]], degrees, clockwise)
    frames = runs[0] if order == [0, 1, 2] else range(0)
    positions = [header.positions[frame] for frame in frames if header.positions]
    moving = [at for at, frame in enumerate(frames) if header.moving and frame in range(*header.moving)]
    is_whole = order == [0, 1, 2] and all(run.start == 0 and run.step == 1 for run in runs)
    return replace(
        header,
        seams=tuple(header.seams[frame] for frame in frames if polar and header.seams),
        lines=tuple(header.lines[frame] for frame in frames if polar and header.lines),
        positions=tuple(abs(mm - positions[0]) for mm in positions),
        moving=(moving[0], moving[-1] + 1) if moving else None,
        volumes=volumes,
        nifti_forms=header.nifti_forms if is_whole else None,
        spacing=(z, y, x),
        origin=origin,
        directions=tuple(tuple((directions[axis] * np.sign(runs[axis].step)).tolist()) for axis in order),
        colour=isinstance(channels, range),
        polar=polar,
        sampling_rate=header.sampling_rate if runs[1].step == 1 else None,
    )

"""Protein spots on 2-D gels: detection, and differences between groups of gels. Points are (y, x)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack, get_args

import numpy as np
from numpy.typing import NDArray

from biokern import _core
from biokern._call import Call, host_values
from biokern._files import existing, loaded, read
from biokern._image import header_of
from biokern._notation import box_text, convert
from biokern._signatures import takes
from biokern._types import PATHS, Array, ArrayInput, PathLike, Table
from biokern.keywords import Compare, Detect

__all__ = ["Comparison", "Edit", "Result", "Sample", "compare", "detect", "load_edits", "read_design", "save_edits"]

Point = tuple[float, float]


class Edit(NamedTuple):
    """A change to the detected spots. A point names the spot whose peak is nearest, within three spot sigmas.

    "add" puts a spot at each point, and "delete" takes the spot at each away. "split" replaces the spot at the
    points' mean with one at each, and "merge" makes one of the spots at the points.
    """

    kind: Literal["add", "delete", "split", "merge"]
    points: Sequence[Point]


_KINDS = get_args(Edit.__annotations__["kind"])


def load_edits(path: PathLike) -> list[Edit]:
    """Read an edits.json."""
    return [Edit(_KINDS[kind], points) for kind, points in _core.read_edits(existing(path))]


def save_edits(path: PathLike, edits: Iterable[Edit]) -> None:
    """Write the edits.json that ``biokern gel detect --edits`` replays."""
    with Call() as call:
        _core.write_edits(call.worker, path, _numbered(edits))


def _numbered(edits: Iterable[Edit] | PathLike) -> list[tuple[int, list[Point]]]:
    numbered = []
    for kind, points in load_edits(edits) if isinstance(edits, PATHS) else edits:
        if kind not in _KINDS:
            raise ValueError(f"an edit is {kind!r} but must be one of {', '.join(_KINDS)}")
        numbered.append((_KINDS.index(kind), [(float(y), float(x)) for y, x in points]))
    return numbered


@dataclass
class Result:
    """The spots of one gel.

    Attributes
    ----------
    spots
        The columns of spots.csv.
    labels
        0 for background, and a spot's id inside its outline.
    settings, device
        Every value that was used, automatic ones too, and where it ran.
    """

    spots: Table
    labels: Array
    settings: dict[str, Any]
    device: str


@takes("Detect")
def detect(
    image: ArrayInput | PathLike,
    *,
    edits: Iterable[Edit] | PathLike = (),
    known_spots: PathLike | None = None,
    **keywords: Unpack[Detect],
) -> Result:
    """Find, outline and measure the spots of a gel.

    Parameters
    ----------
    image
        One frame of linear values, grey or colour, or its file.
    edits
        Applied in order; or an edits.json.
    known_spots
        A sheet with x, y, pi and weight_kda, which adds the last two to the table.
    **keywords

    Returns
    -------
    Result
    """
    scan = loaded(image)
    with Call(keywords, scan) as call:
        header = header_of(scan, np.shape(scan))
        pixels = call.grey(scan, "image", header)
        convert(call.options, region=lambda box: box_text(box, pixels.shape))
        known = None if known_spots is None else existing(known_spots)
        spots, labels, settings = _core.gel_detect(call.worker, pixels, _numbered(edits), known, call.options)
        return Result(spots, call.result(labels, header.grid()), settings, call.worker.used_device)


class Sample(NamedTuple):
    """One image of a study, or its file.

    The group "standard" is DIGE's pooled standard. Samples with the same `gel` are its channels, and share its
    alignment. A landmark is a spot's point on the first image, and its point on this one.
    """

    image: ArrayInput | PathLike
    group: str
    name: str = ""
    gel: str = ""
    landmarks: Sequence[tuple[Point, Point]] = ()


def read_design(path: PathLike, landmarks: PathLike | None = None) -> list[Sample]:
    """Read a sheet with file and group, and perhaps one with file, x, y, reference_x and reference_y."""
    rows = _core.read_design(existing(path))
    marks = _core.read_landmarks(existing(landmarks), path) if landmarks else [[] for _ in rows]
    return [
        Sample(file, group or "standard", name, gel, own)
        for (file, name, group, gel), own in zip(rows, marks, strict=True)
    ]


@dataclass
class Comparison:
    """One set of spots, measured on every gel of a study.

    Attributes
    ----------
    volumes, differential, picking
        The columns of the CSV files with these names.
    fused, labels
        The mean of the aligned images on the first one's grid, with bright spots, and their outlines.
    summary, settings, device
        As in result.json.
    """

    volumes: Table
    differential: Table
    picking: Table
    fused: NDArray[np.float32]
    labels: NDArray[np.int32]
    summary: dict[str, Any]
    settings: dict[str, Any]
    device: str


@takes("Compare")
def compare(
    design: Iterable[Sample] | PathLike,
    *,
    landmarks: PathLike | None = None,
    edits: Iterable[Edit] | PathLike = (),
    known_spots: PathLike | None = None,
    **keywords: Unpack[Compare],
) -> Comparison:
    """Align gels, and find the spots that differ between groups.

    Alignment runs on the host, so images on a GPU are copied there. Files are read when they are needed.

    Parameters
    ----------
    design
        The samples, or a sheet with file and group. Changes are relative to the first group.
    landmarks
        For a sheet: another with file, x, y, reference_x and reference_y.
    edits, known_spots
        As for `detect`, on the first image.
    **keywords

    Returns
    -------
    Comparison
    """
    if isinstance(design, PATHS):
        design = read_design(design, landmarks)
    elif landmarks is not None:
        raise ValueError("a sheet of landmarks goes with a design sheet; give each Sample its own instead")
    samples = [Sample(*sample) for sample in design]
    rows = [
        (
            name or (Path(image).name if isinstance(image, PATHS) else f"{group}_{i}"),
            "" if group.lower() == "standard" else group,
            gel,
            marks,
        )
        for i, (image, group, name, gel, marks) in enumerate(samples)
    ]
    with Call(keywords) as call:

        def grey(i: int) -> NDArray[np.float32]:
            image = samples[i].image
            with Call({"threads": keywords.get("threads")}) as inner:
                scan = read(image, threads=keywords.get("threads", 0)) if isinstance(image, PATHS) else image
                values: NDArray[np.float32] = _core.to_grey(inner.worker, *host_values(scan))
            if values.ndim < 2 or values.size != values.shape[-2] * values.shape[-1]:
                raise ValueError(f"{rows[i][0]} has the shape {values.shape} but a gel is one frame")
            return values.reshape(values.shape[-2:])

        convert(call.options, region=lambda box: box_text(box, () if isinstance(box, str) else grey(0).shape))
        known = None if known_spots is None else existing(known_spots)
        parts = _core.gel_compare(call.worker, rows, grey, _numbered(edits), known, call.options)
        return Comparison(*parts, device=call.worker.used_device)  # type: ignore[misc]

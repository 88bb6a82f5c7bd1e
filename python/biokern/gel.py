"""Protein spots on 2-D gels: detection, and differences between groups of gels. Points are (y, x)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack, get_args

import numpy as np
from numpy.typing import NDArray

from biokern import _core
from biokern._call import Call, grid_header, host_source
from biokern._options import takes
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
    return [Edit(_KINDS[kind], points) for kind, points in _core.read_edits(path)]


def save_edits(path: PathLike, edits: Iterable[Edit]) -> None:
    """Write the edits.json that ``biokern gel detect --edits`` replays."""
    with Call() as call:
        _core.write_edits(call.worker, path, _numbered(edits))


def _numbered(edits: Iterable[Edit]) -> list[tuple[int, list[Point]]]:
    numbered = []
    for kind, points in edits:
        if kind not in _KINDS:
            raise ValueError(f"an edit is {kind!r} but must be one of {', '.join(_KINDS)}")
        numbered.append((_KINDS.index(kind), [(float(y), float(x)) for y, x in points]))
    return numbered


def _reviewed(
    call: Call, edits: Iterable[Edit] | PathLike, known_spots: PathLike | None
) -> tuple[list[tuple[int, list[Point]]], dict[str, Any]]:
    """The edits in memory, and the keywords with the files."""
    if isinstance(edits, PATHS):
        return [], {**call.options, "known_spots": known_spots, "edits": edits}
    return _numbered(edits), {**call.options, "known_spots": known_spots}


@dataclass
class Result:
    """The spots of one gel.

    Attributes
    ----------
    spots
        The columns of spots.csv.
    labels
        0 for background, and a spot's id inside its outline.
    settings, device, summary
        As in result.json: every value that was used, where it ran, and the counts of spots.
    """

    spots: Table
    labels: Array
    settings: dict[str, Any]
    device: str
    summary: dict[str, Any]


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
    with Call(keywords, image) as call:
        fields = _core.gel_detect(call.worker, call.grey(image, "image"), *_reviewed(call, edits, known_spots))
        fields["labels"] = call.result(fields["labels"], grid_header(fields.pop("grid")))
        return Result(**fields)


class Sample(NamedTuple):
    """One image of a study, or its file.

    The group "standard" is DIGE's pooled standard. Samples with the same `gel` are its channels, and share its
    alignment. A landmark is a spot's point on the first image, and its point on this one. Samples with the same
    `subject` are paired, and each `batch` has a level of its own.
    """

    image: ArrayInput | PathLike
    group: str
    name: str = ""
    gel: str = ""
    landmarks: Sequence[tuple[Point, Point]] = ()
    subject: str = ""
    batch: str = ""


def read_design(path: PathLike, landmarks: PathLike | None = None) -> list[Sample]:
    """Read a sheet with file and group, and perhaps one with file, x, y, reference_x and reference_y."""
    return [Sample(**fields) for fields in _core.read_design(path, landmarks or "")]


@dataclass
class Comparison:
    """One set of spots, measured on every gel of a study.

    Attributes
    ----------
    volumes, differential, picking, positions, images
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
    positions: Table
    images: Table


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
    sheet, samples = (design, []) if isinstance(design, PATHS) else ("", [Sample(*sample) for sample in design])
    rows = [
        (name or (Path(image).name if isinstance(image, PATHS) else f"{group}_{i}"), group, gel, marks, subject, batch)
        for i, (image, group, name, gel, marks, subject, batch) in enumerate(samples)
    ]
    with Call({**keywords, "landmarks": landmarks}) as call:
        images = [host_source(sample.image) for sample in samples]
        return Comparison(**_core.gel_compare(call.worker, sheet, rows, images, *_reviewed(call, edits, known_spots)))

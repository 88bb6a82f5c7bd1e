"""Reading and writing files. A file that is written appears whole or not at all."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biokern import _core
from biokern._call import Call, host_source
from biokern._image import Header, Image, header_of
from biokern._options import takes
from biokern._types import ArrayInput, PathLike
from biokern.keywords import Read


def _grid_of(image: Any) -> tuple[tuple[int, ...], Header]:
    shape = np.shape(image)
    return shape, header_of(image, shape)


def image_from(pair: tuple[NDArray[Any], dict[str, Any]]) -> Image:
    values, facts = pair
    return Image(values, header=Header(**facts))


@takes("Read")
def read(path: PathLike, **keywords: Unpack[Read]) -> Image:
    """Read an image, a volume or an array. The format follows from the content.

    Parameters
    ----------
    path
        A file, a DICOM folder or a folder of frames.
    **keywords

    Returns
    -------
    Image
        The values after rescale, slowest axis first and colour last; MAT arrays in MATLAB's shape.
    """
    with Call(keywords) as call:
        return image_from(_core.read(call.worker, path, call.options))


def read_labels(labels: PathLike | ArrayInput, like: ArrayInput, *, resample: bool = False) -> Image:
    """Labels from 0 to 255 on the grid of their image. Where both are placed in space, flipped axes are undone.

    Parameters
    ----------
    labels
        A file, or an array.
    like
        The image that they label.
    resample
        Take the nearest labels from any other grid, instead of refusing it.
    """
    shape, header = _grid_of(like)
    with Call() as call:
        values = _core.read_labels(call.worker, host_source(labels, False), (shape, header), resample)
    return Image(values, header=header.grid())


def write(path: PathLike, array: ArrayInput, *, like: Image | None = None) -> None:
    """Write an array, with as much of its geometry as the format can hold.

    Parameters
    ----------
    path
        Ends in .npy, .mat, .h5, .tif, .png, .jpg, .nii, .nii.gz, .nrrd, .mha or .dcm.
    array
        Values that the format cannot hold are refused, never rounded.
    like
        The image whose grid a mask lies on.
    """
    with Call() as call:
        _core.write(call.worker, path, host_source(array, like is None), None if like is None else _grid_of(like))


def _cells(name: str, column: NDArray[Any]) -> list[Any]:
    """All text or all numbers."""
    cells = [int(cell) if isinstance(cell, bool) else cell for cell in column.tolist()]
    if all(isinstance(cell, Real | None) for cell in cells):
        return [np.nan if cell is None else cell for cell in cells]
    if all(isinstance(cell, str | None) for cell in cells):
        return [cell or "" for cell in cells]
    raise TypeError(f"the column {name!r} must hold only text or only real numbers, with None for an empty cell")


def write_csv(path: PathLike, table: Mapping[str, ArrayLike]) -> None:
    """Write a table as the command line does: NaN or None is an empty cell, and text stays text in a spreadsheet."""
    arrays = {name: np.asarray(column) for name, column in table.items()}
    if len({array.shape for array in arrays.values()}) > 1 or any(array.ndim != 1 for array in arrays.values()):
        raise ValueError("the columns of a table must have one axis, and one length")
    cells = {name: _cells(name, array) for name, array in arrays.items()}
    with Call() as call:
        _core.write_csv(call.worker, path, cells)


class Mesh(NamedTuple):
    """A closed surface: `vertices` as x, y and z in millimetres, and `triangles` as indices into them."""

    vertices: NDArray[np.float32]
    triangles: NDArray[np.uint32]

    def save(self, path: PathLike) -> None:
        """Write binary STL."""
        with Call() as call:
            _core.write_stl(call.worker, path, self.vertices.tolist(), self.triangles.tolist())


class Record(NamedTuple):
    """A sequence: its title up to the first white space, its letters, the rest of the title, and FASTQ's qualities."""

    id: str
    letters: str
    description: str = ""
    qualities: str = ""


def read_sequences(path: PathLike) -> list[Record]:
    """Read FASTA or FASTQ, plain or gzipped."""
    with Call() as call:
        return [Record(*row) for row in _core.read_sequences(call.worker, path)]


def write_fasta(path: PathLike, records: Iterable[Record]) -> None:
    """Write FASTA, 60 letters a line."""
    with Call() as call:
        _core.write_fasta(call.worker, path, [(record.id, record.letters, record.description) for record in records])

"""napari's File menu, for the formats that biokern reads."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import biokern
from biokern.viewer.layers import Grid, grid_shape, image_keywords

LayerData = tuple[Any, dict[str, Any], str]
_MEDICAL = (".dcm", ".ima", ".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd")
_EXTENSIONS = (*_MEDICAL, ".mat", ".h5", ".hdf5", ".gel", ".tif", ".tiff", ".rf")


def get_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    """None for a stack of files, a Zarr store or another format, which are other readers' work."""
    if not isinstance(path, str) or ".zarr" in path or not Path(path).exists():
        return None
    if Path(path).is_dir() or path.lower().endswith(_EXTENSIONS):
        return read_layers
    # DICOM files have any name.
    with Path(path).open("rb") as file:
        return read_layers if file.read(132)[128:] == b"DICM" else None


def _placement(header: biokern.Header, grid: Grid) -> dict[str, Any]:
    """Puts a volume in patient space: the world's axes run to the head, the back and the left."""
    if header.origin is None or len(grid.shape) < 2 or "pixel" in grid.units[-2:]:
        return {}
    rank = min(len(grid.shape), 3)
    directions = np.array(header.directions)[-rank:, ::-1].T
    # A single slice keeps the two axes of the world that it lies along.
    world = sorted(np.argsort(-np.linalg.norm(directions, axis=1), kind="stable")[:rank])
    affine = np.eye(len(grid.shape) + 1)
    affine[-rank - 1 : -1, -rank - 1 : -1] = directions[world]
    affine[-rank - 1 : -1, -1] = np.array(header.origin)[::-1][world]
    return {"affine": affine}


def read_layers(path: str) -> list[LayerData]:
    image = biokern.strain.read(path) if path.lower().endswith(".rf") else biokern.read(path)
    if np.iscomplexobj(image):
        image = biokern.Image(np.abs(image), header=image.header)
    grid = Grid.of(grid_shape(image), image.header.spacing)
    return [
        (
            np.asarray(image),
            {"name": Path(path).name, **image_keywords(image, grid), **_placement(image.header, grid)},
            "image",
        )
    ]

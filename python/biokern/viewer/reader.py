"""napari's File menu, for the formats that biokern reads."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import biokern
from biokern.viewer.layers import Grid, grid_shape, image_keywords

LayerData = tuple[Any, dict[str, Any], str]


def get_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    """None for a stack of files, or a Zarr store, which are other readers' work."""
    return read_layers if isinstance(path, str) and ".zarr" not in path and Path(path).exists() else None


def read_layers(path: str) -> list[LayerData]:
    image = biokern.strain.read(path) if path.lower().endswith(".rf") else biokern.read(path)
    if np.iscomplexobj(image):
        image = biokern.Image(np.abs(image), header=image.header)
    grid = Grid.of(grid_shape(image), image.header.spacing)
    return [(np.asarray(image), {"name": Path(path).name, **image_keywords(image, grid)}, "image")]

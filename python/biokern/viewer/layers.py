"""Stock napari layers on the grid of an image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.layers import Image, Labels, Points
from napari.utils import DirectLabelColormap
from numpy.typing import NDArray

import biokern

ORANGE, YELLOW, BLUE, SKY, PINK = "#e69f00", "#f0e442", "#0072b2", "#56b4e9", "#ff50c8"

Box = tuple[slice, ...]


@dataclass(frozen=True)
class Grid:
    """An image's pixels in napari's world. An axis of unknown spacing counts pixels."""

    shape: tuple[int, ...]
    scale: tuple[float, ...]
    units: tuple[str, ...]

    @classmethod
    def of(cls, shape: Sequence[int], spacing: Sequence[float | None]) -> "Grid":
        """`spacing` is in millimetres, and may have more axes than `shape`. It counts if it is known along x and y."""
        known = spacing[-len(shape) :] if all(spacing[-2:]) else [None] * len(shape)
        padded = [None] * (len(shape) - len(known)) + list(known)
        return cls(tuple(shape), tuple(mm or 1.0 for mm in padded), tuple("mm" if mm else "pixel" for mm in padded))

    def placed(self) -> dict[str, Any]:
        """The keywords that put a layer on this grid."""
        return {"scale": self.scale, "units": self.units}

    def box_between(self, first: NDArray[np.float64], last: NDArray[np.float64]) -> Box:
        """The pixels from one corner to the other, as far as they lie in the image."""
        corners = np.clip(np.rint([first, last]), 0, np.subtract(self.shape, 1)).astype(int)
        return tuple(slice(int(ends.min()), int(ends.max()) + 1) for ends in corners.T)

    def holds(self, point: NDArray[np.float64]) -> bool:
        return bool(np.all((point >= -0.5) & (point < np.subtract(self.shape, 0.5))))


def grid_shape(image: biokern.Image) -> tuple[int, ...]:
    return tuple(image.shape[: image.ndim - image.header.colour])


def image_keywords(image: biokern.Image, grid: Grid) -> dict[str, Any]:
    """How to show `image`: CT in a soft-tissue window, anything else nearly from its darkest to its brightest."""
    keywords = {**grid.placed(), "rgb": image.header.colour}
    if not image.header.colour:
        sample = np.asarray(image).ravel()[:: 2 * (image.size // 500_000) + 1]
        low, high = np.nanpercentile(sample, [0.05, 99.95]).tolist()
        is_ct = image.header.origin is not None and low < -900
        keywords["contrast_limits"] = (-160, 240) if is_ct else (low, high if high > low else low + 1)
        keywords["colormap"] = "gray_r" if image.header.white_is_zero else "gray"
    return keywords


def image_layer(image: biokern.Image, grid: Grid, name: str) -> Image:
    layer = Image(np.asarray(image), name=name, blending="translucent_no_depth", **image_keywords(image, grid))
    if not image.header.colour:
        layer.reset_contrast_limits_range()
    return layer


def channel_layer(channel: biokern.Image, image: biokern.Image, grid: Grid, name: str) -> Image | None:
    """Over `image`, which lies on `grid`. None if its axes lie at an angle to those, where napari cannot slice it."""
    ours, theirs = image.header, channel.header
    steps, corner = np.eye(3), np.zeros(3)
    if ours.origin is not None and theirs.origin is not None:
        here, there = (np.array(h.directions).T * [mm or 1 for mm in h.spacing] for h in (ours, theirs))
        steps, corner = np.linalg.solve(here, there), np.linalg.solve(here, np.subtract(theirs.origin, ours.origin))
    if theirs.colour or channel.ndim > 3 or np.abs(steps - np.diag(steps.diagonal())).max() > 1e-3:
        return None
    pixels = biokern.Image(np.array(channel, ndmin=3), header=theirs)
    placed = {"scale": steps.diagonal() * grid.scale, "translate": corner * grid.scale, "colormap": "magma"}
    return Image(np.asarray(pixels), name=name, opacity=0.5, visible=False, **image_keywords(pixels, grid) | placed)


def labels_layer(values: NDArray[Any], grid: Grid, name: str, colours: Sequence[str] = (), **style: Any) -> Labels:
    """A layer that napari's own tools cannot change. `colours` are those of the labels from 1 on."""
    if colours:
        style["colormap"] = DirectLabelColormap(color_dict=dict([(None, "transparent"), *enumerate(colours, 1)]))
    layer = Labels(values, name=name, **grid.placed(), **style)
    layer.editable = False
    return layer


def redraw(layer: Labels) -> None:
    """After a change to its values alone. The thumbnail would cost more than the picture."""
    layer.refresh(thumbnail=False, highlight=False, extent=False)


def marker_layer(grid: Grid, name: str) -> Points:
    size = max(grid.shape[-2:]) / 60
    layer = Points(ndim=len(grid.shape), name=name, size=size, face_color=YELLOW, border_color="black", **grid.placed())
    layer.editable = False
    return layer


class Region:
    """A box with its outline, and a mask inside it. The layer is no larger than the box, so it redraws quickly."""

    def __init__(self, grid: Grid, name: str, colour: str, outline: str) -> None:
        self._grid = grid
        self.box: Box | None = None
        self.layer = labels_layer(np.zeros([1] * len(grid.shape), np.uint8), grid, name, [colour], opacity=0.4)
        self.layer.bounding_box.line_color = outline
        self.layer.bounding_box.line_thickness = 2
        self.layer.bounding_box.points = False

    def show(self, box: Box | None, mask: NDArray[np.uint8] | None = None) -> None:
        if box is not None and box == self.box:
            self.layer.data[...] = 0 if mask is None else mask
            redraw(self.layer)
        elif box is not None:
            self.layer.translate = [part.start * step for part, step in zip(box, self._grid.scale, strict=True)]
            shape = [part.stop - part.start for part in box]
            self.layer.data = np.zeros(shape, np.uint8) if mask is None else mask.copy()
        elif self.box is not None:
            self.layer.data = np.zeros_like(self.layer.data)
        self.box = box
        self.layer.bounding_box.visible = box is not None

"""Strain: the elastogram over B-mode, and the ratio between two drawn regions."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from napari.layers import Image, Layer
from qtpy.QtWidgets import QComboBox, QWidget

import biokern
from biokern import _core
from biokern.strain import Result
from biokern.viewer.layers import ORANGE, Box, Grid, Region
from biokern.viewer.mouse import Drag, Point, Tool
from biokern.viewer.options import Options
from biokern.viewer.panel import Panel
from biokern.viewer.widgets import Text, column

#: "target" and "background", as far as they are drawn.
Regions = Mapping[str, Box]

# A field's title, its attribute, and the factor to the title's unit.
_FIELDS = {
    "Axial strain, %": ("axial_strain", 100),
    "Lateral strain, %": ("lateral_strain", 100),
    "Shear strain, %": ("shear_strain", 100),
    "Axial displacement, samples": ("axial", 1),
    "Lateral displacement, lines": ("lateral", 1),
    "Correlation": ("correlation", 1),
}
_COLOURS = {"target": "#ff3030", "background": "white"}


class Elastogram(NamedTuple):
    fields: Result
    pair: tuple[int, int]
    b_mode: biokern.Image


class Measured(NamedTuple):
    elastogram: Elastogram
    regions: dict[str, dict[str, Any]]
    contrast: dict[str, Any]


class StrainPanel(Panel[Regions, Measured]):
    command = "strain"
    title = "Strain"
    reading = "ReadRf"
    stored_marks = tuple(_COLOURS)

    def read(self, options: Options) -> biokern.Image:
        self._tracked: tuple[Options, Elastogram] | None = None
        frames = biokern.strain.read(*self.inputs, **options)
        if frames.ndim < 3:
            raise ValueError(f"{self.inputs[0]} holds one frame, but strain needs two; open both files together")
        return frames

    def restore(self, image: biokern.Image, stored: Options) -> tuple[Regions, Options]:
        return {name: _core.slices_of(text, 2) for name, text in stored.items()}, {}

    def compute(self, image: biokern.Image, marks: Regions, options: Options) -> Measured:
        if self._tracked is None or self._tracked[0] != options:
            self._tracked = (options, self._track(image, options))
        fields = self._tracked[1].fields
        contrast = fields.compare(marks["target"], marks["background"]) if len(marks) == 2 else {}
        return Measured(self._tracked[1], {name: fields.measure(box) for name, box in marks.items()}, contrast)

    def _track(self, frames: biokern.Image, options: Options) -> Elastogram:
        # The frames carry their sampling rate: for IQ data, that of the rebuilt RF.
        fields = biokern.strain.track(frames, **self.keywords(options))
        pair = fields.summary["pre_frame"], fields.summary["post_frame"]
        return Elastogram(fields, pair, biokern.strain.b_mode(frames[pair[0]]))

    def write(self, marks: Regions, keywords: Options) -> Options:
        if len(marks) == 1:
            raise ValueError("only one region is drawn; draw the other, or undo it")
        biokern.run(self.command, *self.inputs, **{**marks, **keywords})
        return {name: _core.text_of_option(self.command, name, box) for name, box in marks.items()}

    def build(self) -> tuple[Mapping[str, Tool], QWidget]:
        self.chooser, self.details = QComboBox(), Text()
        self.chooser.addItems(list(_FIELDS))
        self.chooser.currentIndexChanged.connect(lambda _: self._show_field())
        return {
            "Target": Tool("Drag a region inside the lesion.", drag=partial(self._drag, "target")),
            "Background": Tool("Drag a region beside it, at the same depth.", drag=partial(self._drag, "background")),
        }, column(self.chooser, self.details)

    def grid_of(self, image: biokern.Image, result: Measured | None) -> Grid:
        """Without both spacings the picture is made square, since samples lie far closer than lines."""
        shape = image.shape[1:]
        spacing = result.elastogram.fields.spacing if result else image.spacing
        return Grid.of(shape, spacing) if all(spacing[-2:]) else Grid(shape, (1, shape[0] / shape[1]), ("pixel",) * 2)

    def make_layers(self, image: biokern.Image) -> list[Layer]:
        self._shown: Elastogram | None = None
        blank = np.zeros(self.grid.shape, np.uint8)
        self.b_mode = Image(blank, name="B-mode", contrast_limits=(0, 255), **self.grid.placed())
        style = {"colormap": "viridis", "opacity": 0.7, "interpolation2d": "linear", "contrast_limits": (0, 1)}
        self.field = Image(np.full((2, 2), np.nan, np.float32), name="elastogram", **style, **self.grid.placed())
        self.field.colorbar.visible = True
        self.regions = {name: Region(self.grid, name, ORANGE, colour) for name, colour in _COLOURS.items()}
        return [self.b_mode, self.field, *(region.layer for region in self.regions.values())]

    def show_marks(self, marks: Regions) -> None:
        for name, region in self.regions.items():
            region.show(marks.get(name))

    def show_result(self, result: Measured | None) -> None:
        elastogram = result.elastogram if result else None
        if elastogram is not self._shown:
            self._shown = elastogram
            self._show_field()
        if result is None:
            self.details.say("")
            return
        fields, pair, _ = result.elastogram
        self.form.show_automatic(fields.settings)
        facts = {f"{name.capitalize()} strain": f"{each['mean_strain']:.3%}" for name, each in result.regions.items()}
        if result.contrast:
            for title, name in ("Strain ratio", "strain_ratio"), ("CNR", "cnr"):
                facts[title] = "undefined" if result.contrast[name] is None else f"{result.contrast[name]:.2f}"
        self.facts.list(facts)
        self.details.list(
            {
                "Frames": f"{pair[0]} and {pair[1]}",
                "Valid nodes": f"{fields.summary['valid_share']:.0%}",
                "Mean correlation": f"{fields.summary['mean_correlation']:.3f}",
            }
        )

    def _show_field(self) -> None:
        if not self.layers:
            return
        if self._shown is None:
            self.field.data = np.full_like(self.field.data, np.nan)
            return
        fields, _, b_mode = self._shown
        self.b_mode.data = np.asarray(b_mode)
        name, factor = _FIELDS[self.chooser.currentText()]
        values = np.where(fields.valid | (name == "correlation"), getattr(fields, name) * factor, np.nan)
        nodes = (fields.sample, fields.line)
        self.field.data = values
        self.field.scale = np.multiply([axis[1] - axis[0] if len(axis) > 1 else 1 for axis in nodes], self.grid.scale)
        self.field.translate = np.multiply([axis[0] for axis in nodes], self.grid.scale)
        if np.isfinite(values).any():
            low, high = np.nanpercentile(values, [2, 98]).tolist()
            span = max(high - low, 1e-3)
            self.field.contrast_limits_range = (low - 2 * span, low + 3 * span)
            self.field.contrast_limits = (low, low + span)

    def _drag(self, name: str, start: Point) -> Drag:
        box = None
        while (end := (yield)) is not None:
            box = self.grid.box_between(start, end)
            self.regions[name].show(box)
        if box and min(part.stop - part.start for part in box) > 1:
            self.edit({**self.marks, name: box})
        else:
            self.show_marks(self.marks)

"""The lumen: each frame with its contour, beside the curve of areas."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyqtgraph
from napari.layers import Layer, Vectors
from numpy.typing import NDArray
from qtpy.QtWidgets import QWidget

import biokern
from biokern import _core
from biokern.lumen import Corrections, Pin, Result
from biokern.viewer.layers import PINK, SKY, YELLOW, Grid, grid_shape, image_layer, marker_layer
from biokern.viewer.mouse import Point, Tool
from biokern.viewer.options import Options
from biokern.viewer.panel import Panel
from biokern.viewer.widgets import Text, button, column, row


def _segments(contours: NDArray[np.float64], shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Every side of every contour as a start (frame, y, x) and a step."""
    steps = np.roll(contours, -1, axis=1) - contours
    # In polar frames the contour leaves at the bottom and comes back at the top.
    steps[np.abs(steps[..., 0]) > shape[1] / 2] = 0
    segments = np.zeros((*contours.shape[:2], 2, 3))
    segments[..., 0, 0] = np.arange(len(contours))[:, None]
    segments[..., 0, 1:], segments[..., 1, 1:] = contours, steps
    return segments.reshape(-1, 2, 3)


class LumenPanel(Panel[Corrections, Result]):
    command = "lumen"
    title = "Lumen"
    stored_marks = ("corrections",)
    drawn_marks = ("pin", "exclude")

    def restore(self, image: biokern.Image, stored: Options) -> tuple[Corrections, Options]:
        if "corrections" not in stored:
            return Corrections(), {}
        pins, exclude, frames = biokern.lumen.load_corrections(stored["corrections"], self.grid_of(image, None).shape)
        return Corrections(pins, exclude), {"frames": frames and _core.text_of_option(self.command, "frames", frames)}

    def compute(self, image: biokern.Image, marks: Corrections, options: Options) -> Result:
        result = biokern.lumen.segment(image, marks, **self.keywords(options))
        _ = result.contours  # Made here, and not on the interface's thread.
        return result

    def write(self, marks: Corrections, keywords: Options) -> Options:
        biokern.lumen.segment(self.inputs[0], marks, **keywords)
        return {"corrections": Path("corrections.json")}

    def build(self) -> tuple[Mapping[str, Tool], QWidget]:
        self.frame_facts = Text()
        self.plot = pyqtgraph.PlotWidget(background=None, enableMenu=False)
        self.plot.setLabels(bottom="Frame", left="Lumen area, mm²")
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.setMinimumHeight(160)
        self.curve = self.plot.plot(pen=pyqtgraph.mkPen(SKY, width=2), connect="finite")
        self.flag_dots = self.plot.plot(pen=None, symbol="o", symbolSize=6, symbolBrush=PINK, symbolPen=None)
        self.cursor_line = self.plot.addLine(x=0, movable=True, pen=YELLOW)
        self.cursor_line.sigDragged.connect(lambda line: self.go_to_frame(line.value()))
        place = self.plot.getViewBox().mapSceneToView
        self.plot.scene().sigMouseClicked.connect(lambda click: self.go_to_frame(place(click.scenePos()).x()))
        tools = {
            "Pin": Tool("Click where the contour should pass.", self._pin),
            "Unpin": Tool("Click near a pin to take it away.", self._unpin),
        }
        jumps = row(
            button("Previous flagged", lambda: self._jump(-1)),
            button("Next flagged", lambda: self._jump(1)),
            button("Exclude", self._toggle_excluded, "Leave this frame out of the summary, or put it back"),
        )
        return tools, column(self.frame_facts, jumps, self.plot)

    def grid_of(self, image: biokern.Image, result: Result | None) -> Grid:
        """The slider counts frames. Polar frames have no one scale."""
        is_polar = image.header.polar or self.state.options.get("polar")
        pixel = None if is_polar else result.settings["pixel_size"] if result else image.header.spacing[2]
        return Grid.of(grid_shape(image), (None, pixel, pixel))

    def make_layers(self, image: biokern.Image) -> list[Layer]:
        width = max(self.grid.shape[1:]) / 300
        style = {
            "vector_style": "line",
            "edge_width": width,
            "edge_color": SKY,
            "opacity": 1,
            "projection_mode": "none",
        }
        self.contour = Vectors(ndim=3, name="contour", **style, **self.grid.placed())
        self.contour.editable = False
        self.pins = marker_layer(self.grid, "pins")
        return [image_layer(image, self.grid, self.inputs[0].name), self.contour, self.pins]

    def show_marks(self, marks: Corrections) -> None:
        self.pins.data = np.reshape(marks.pins, (-1, 3))
        self.pins.selected_data = set()

    def show_result(self, result: Result | None) -> None:
        self.view_changed()
        if result is None:
            self.contour.data = np.empty((0, 2, 3))
            self.curve.setData([])
            self.flag_dots.setData([])
            return
        self.contour.data = _segments(result.contours, self.grid.shape)
        areas, flagged = result.frames["area_mm2"], np.flatnonzero(result.frames["flagged"])
        self.curve.setData(np.where(result.frames["excluded"], np.nan, areas))
        self.flag_dots.setData(flagged, areas[flagged])
        self.plot.setRange(xRange=(0, max(len(areas) - 1, 1)), yRange=(0, areas.max()))
        self.form.show_automatic(result.settings)
        smallest, stenosis, volume = (result.summary[name] for name in ["minimum", "area_stenosis", "volume_mm3"])
        self.facts.list(
            {
                "Minimal lumen area": smallest and f"{smallest['area_mm2']:.2f} mm² at frame {smallest['frame']}",
                "Area stenosis": stenosis and f"{stenosis:.0%}",
                "Volume": volume and f"{volume:.1f} mm³",
                "Flagged": f"{len(flagged)} of {len(areas)} frames",
            }
        )

    @property
    def frame(self) -> int:
        return int(np.clip(round(self.layers[0].world_to_data(self.viewer.dims.point)[0]), 0, self.grid.shape[0] - 1))

    def go_to_frame(self, frame: float) -> None:
        if self.layers:
            self.viewer.dims.set_point(-3, round(frame))

    def view_changed(self) -> None:
        if self.result is None:
            self.frame_facts.say("")
            return
        frame, table = self.frame, self.result.frames
        self.cursor_line.setValue(frame)
        doubts = [reason.replace("_", " ") for reason in table["reasons"][frame].split()]
        remarks = [f"{table['area_mm2'][frame]:.2f} mm²", *doubts, *["excluded"] * int(table["excluded"][frame])]
        self.frame_facts.say(f"Frame {frame}: {', '.join(remarks)}")

    def _jump(self, direction: int) -> None:
        """Goes round at the ends."""
        if self.result and (flagged := np.flatnonzero(self.result.frames["flagged"]).tolist()):
            self.go_to_frame(
                min(flagged, key=lambda frame: ((frame - self.frame) * direction - 1) % self.grid.shape[0])
            )

    def _toggle_excluded(self) -> None:
        if self.state.marks is not None:
            self.edit(self.marks._replace(exclude=tuple(sorted({*self.marks.exclude} ^ {self.frame}))))

    def _pin(self, point: Point) -> None:
        frame, y, x = point.tolist()
        self.edit(self.marks._replace(pins=(*self.marks.pins, Pin(round(frame), round(y, 2), round(x, 2)))))

    def _unpin(self, point: Point) -> None:
        if here := [pin for pin in self.marks.pins if pin.frame == round(point[0])]:
            nearest = min(here, key=lambda pin: float(np.linalg.norm(point - pin)))
            self.edit(self.marks._replace(pins=tuple(pin for pin in self.marks.pins if pin != nearest)))

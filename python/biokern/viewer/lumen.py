"""The lumen: each frame with its contour, beside the curve of areas."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph
from napari.layers import Layer, Vectors
from numpy.typing import NDArray
from qtpy.QtWidgets import QWidget

import biokern
from biokern import _core
from biokern._types import Table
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


def _facts(summary: Mapping[str, Any]) -> dict[str, Any]:
    def site(found: Mapping[str, Any] | None) -> str | None:
        return f"{found['area_mm2']:.2f} mm² at frame {found['frame']}" if found else None

    def figure(value: float | None, pattern: str) -> str | None:
        return None if value is None else pattern.format(value)

    stent, baseline = summary.get("stent", {}), summary.get("baseline", {})
    return {
        "Minimal lumen area": site(summary["minimum"]),
        "Area stenosis": figure(summary["area_stenosis"], "{:.0%}"),
        "Diameter stenosis": figure(summary["diameter_stenosis"], "{:.0%}"),
        "Lesions": str(summary["lesions"]) if summary["lesions"] > 1 else None,
        "Volume": figure(summary["volume_mm3"], "{:.1f} mm³"),
        "Minimum stent area": site(stent.get("minimum")),
        "Expansion": figure(stent.get("expansion"), "{:.0%}"),
        "Mean gain": figure(baseline.get("mean_gain_mm2"), "{:+.2f} mm²"),
    }


class LumenPanel(Panel[Corrections, Result]):
    command = "lumen"
    title = "Lumen"
    stored_marks = ("corrections",)
    drawn_marks = ("pin", "exclude", "accept", "reference")

    def restore(self, image: biokern.Image, stored: Options) -> tuple[Corrections, Options]:
        if "corrections" not in stored:
            return Corrections(), {}
        marks = biokern.lumen.load_corrections(stored["corrections"], self.grid_of(image, None).shape)
        frames = marks.frames and _core.text_of_option(self.command, "frames", marks.frames)
        return marks._replace(frames=None), {"frames": frames}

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
        self.reference_dots = self.plot.plot(pen=None, symbol="t1", symbolSize=10, symbolBrush=YELLOW, symbolPen=None)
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
        )
        verdicts = row(
            button("Accept", lambda: self._toggle("accept"), "This frame is right, whatever its flags; or undo that"),
            button("Exclude", lambda: self._toggle("exclude"), "Leave this frame out of the summary, or put it back"),
            button(
                "Reference", lambda: self._toggle("reference"), "Make this frame one of two references, or undo that"
            ),
        )
        return tools, column(self.frame_facts, jumps, verdicts, self.plot)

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
        self.struts = marker_layer(self.grid, "struts")
        return [image_layer(image, self.grid, self.inputs[0].name), self.contour, self.struts, self.pins]

    def show_marks(self, marks: Corrections) -> None:
        self.pins.data = np.reshape(marks.pins, (-1, 3))
        self.pins.selected_data = set()

    def show_result(self, result: Result | None) -> None:
        self.view_changed()
        self._show_struts(result.struts if result else None)
        if result is None:
            self.contour.data = np.empty((0, 2, 3))
            self.curve.setData([])
            self.flag_dots.setData([])
            self.reference_dots.setData([])
            return
        self.contour.data = _segments(result.contours, self.grid.shape)
        areas, flagged = result.frames["area_mm2"], np.flatnonzero(result.frames["flagged"])
        self.curve.setData(np.where(result.frames["in_summary"], areas, np.nan))
        references = [site["frame"] for side in ("before", "after") if (site := result.summary[f"reference_{side}"])]
        self.reference_dots.setData(references, areas[references])
        self.flag_dots.setData(flagged, areas[flagged])
        self.plot.setRange(xRange=(0, max(len(areas) - 1, 1)), yRange=(0, areas.max()))
        self.form.show_automatic(result.settings)
        self.facts.list({**_facts(result.summary), "Flagged": f"{len(flagged)} of {len(areas)} frames"})

    def _show_struts(self, struts: Table | None) -> None:
        self.struts.data = (
            np.column_stack([struts[axis] for axis in ("frame", "y", "x")]) if struts else np.empty((0, 3))
        )
        self.struts.selected_data = set()
        if struts and len(struts["frame"]):
            self.struts.face_color = [PINK if apart else SKY for apart in struts["malapposed"]]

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
        verdicts = [name for name in ("accepted", "excluded") if table[name][frame]]
        verdicts += ["reference"] * (frame in self.result.corrections.reference)
        verdicts += [
            f"lesion {n}"
            for n, first, last in zip(
                *(self.result.lesions[name] for name in ("lesion", "first_frame", "last_frame")), strict=True
            )
            if first <= frame <= last
        ]
        remarks = [f"{table['area_mm2'][frame]:.2f} mm²", *doubts, *verdicts]
        self.frame_facts.say(f"Frame {frame}: {', '.join(remarks)}")

    def _jump(self, direction: int) -> None:
        """Goes round at the ends."""
        if self.result and (flagged := np.flatnonzero(self.result.frames["flagged"]).tolist()):
            self.go_to_frame(
                min(flagged, key=lambda frame: ((frame - self.frame) * direction - 1) % self.grid.shape[0])
            )

    def _toggle(self, verdict: str) -> None:
        if self.state.marks is not None:
            changed: dict[str, Any] = {verdict: tuple(sorted({*getattr(self.marks, verdict)} ^ {self.frame}))}
            self.edit(self.marks._replace(**changed))

    def _pin(self, point: Point) -> None:
        frame, y, x = point.tolist()
        self.edit(self.marks._replace(pins=(*self.marks.pins, Pin(round(frame), round(y, 2), round(x, 2)))))

    def _unpin(self, point: Point) -> None:
        if here := [pin for pin in self.marks.pins if pin.frame == round(point[0])]:
            nearest = min(here, key=lambda pin: float(np.linalg.norm(point - pin)))
            self.edit(self.marks._replace(pins=tuple(pin for pin in self.marks.pins if pin != nearest)))

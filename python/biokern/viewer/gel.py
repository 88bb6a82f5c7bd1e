"""Gel spots: outlines that can be added, deleted, split and merged, beside their table."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from napari.layers import Layer
from napari.utils import CyclicLabelColormap
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QTableView, QWidget

import biokern
from biokern.gel import Edit, Result
from biokern.viewer.layers import image_layer, labels_layer, marker_layer
from biokern.viewer.mouse import Point, Tool
from biokern.viewer.options import Options
from biokern.viewer.panel import Panel
from biokern.viewer.table import TableModel

Edits = tuple[Edit, ...]
Kind = Literal["add", "delete", "split", "merge"]

# Each stands out from a white gel and from a black one.
_COLOURS = ["#d55e00", "#0090e0", "#009e73", "#e020a0", "#9050ff"]


class GelPanel(Panel[Edits, Result]):
    command = "gel detect"
    title = "Gel"
    rank = 2
    stored_marks = ("edits",)

    def restore(self, image: biokern.Image, stored: Options) -> tuple[Edits, Options]:
        return tuple(biokern.gel.load_edits(stored["edits"]) if "edits" in stored else ()), {}

    def compute(self, image: biokern.Image, marks: Edits, options: Options) -> Result:
        return biokern.gel.detect(image, edits=marks, **self.keywords(options))

    def write(self, marks: Edits, keywords: Options) -> Options:
        biokern.gel.detect(self.inputs[0], edits=marks, **keywords)
        return {"edits": Path("edits.json")}

    def build(self) -> tuple[Mapping[str, Tool], QWidget]:
        self._clicked: list[tuple[float, float]] = []
        self._followed: tuple[float, float] | None = None
        self.model, self.table = TableModel(), QTableView()
        self.table.setModel(self.model)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self.table.horizontalHeader().setResizeContentsPrecision(20)
        self.table.setSortingEnabled(True)
        self.table.verticalHeader().hide()
        self.table.selectionModel().selectionChanged.connect(lambda *_: self._mark())
        self.table.doubleClicked.connect(lambda _: self._centre())
        return {
            "Find": Tool("Click a spot to find its row; double-click a row to find its spot.", self._select),
            "Add": Tool("Click the middle of a missed spot.", partial(self._click, "add", 1)),
            "Delete": Tool("Click a false spot.", partial(self._click, "delete", 1)),
            "Split": Tool("Click the two centres in one outline.", partial(self._click, "split", 2)),
            "Merge": Tool("Click the two spots that are one.", partial(self._click, "merge", 2)),
        }, self.table

    def make_layers(self, image: biokern.Image) -> list[Layer]:
        self.outlines = labels_layer(np.zeros(self.grid.shape, np.int32), self.grid, "spots", opacity=1)
        self.outlines.colormap = CyclicLabelColormap(colors=["transparent", *_COLOURS])
        self.outlines.contour = 1
        self.markers = marker_layer(self.grid, "chosen")
        return [image_layer(image, self.grid, self.inputs[0].name), self.outlines, self.markers]

    def show_marks(self, marks: Edits) -> None:
        self.tool_changed()

    def show_result(self, result: Result | None) -> None:
        self.outlines.data = np.asarray(result.labels) if result else np.zeros(self.grid.shape, np.int32)
        is_first = self.model.columnCount() == 0
        self.model.show(result.spots if result else {})
        if is_first:
            self.table.resizeColumnsToContents()
        if result:
            self.form.show_automatic(result.settings)
            self.facts.list({"Spots": len(result.spots["id"]), "Edits": len(self.marks) or None})
            if self._followed:
                self._select(np.array(self._followed))
        self._followed = None
        self._mark()

    def tool_changed(self) -> None:
        self._clicked = []
        self._mark()

    def _spot_at(self, point: Point) -> int | None:
        """The row in the result of the spot whose outline holds `point`."""
        label = int(self.outlines.data[tuple(np.rint(point).astype(int))])
        return label - 1 if label else None

    def _centre_of(self, spot: int) -> tuple[float, float]:
        assert self.result is not None
        return float(self.result.spots["y"][spot]), float(self.result.spots["x"][spot])

    def _chosen(self) -> list[tuple[float, float]]:
        return [self._centre_of(self.model.order[index.row()]) for index in self.table.selectionModel().selectedRows()]

    def _mark(self) -> None:
        if self.layers:
            self.markers.data = np.reshape(self._clicked or self._chosen(), (-1, 2))
            self.markers.selected_data = set()

    def _centre(self) -> None:
        for point in self._chosen():
            self.viewer.scene.camera.center = tuple(self.layers[0].data_to_world(point))

    def _select(self, point: Point) -> None:
        if (spot := self._spot_at(point)) is None:
            self.table.clearSelection()
        else:
            self.table.selectRow(self.model.order.index(spot))

    def _click(self, kind: Kind, clicks: int, point: Point) -> None:
        y, x = point.tolist()
        if kind in ("delete", "merge"):
            # The library takes the nearest peak, which near an outline's edge may be a neighbour's.
            if (spot := self._spot_at(point)) is None:
                self.message.say("Not applied: there is no spot there; click inside an outline.")
                return
            y, x = self._centre_of(spot)
        place = (round(y, 2), round(x, 2))
        # A double click, or a click on an outline that an edit under way removes, must not take a neighbour.
        repeats = self.background.busy and self.marks and self.marks[-1] == Edit(kind, (place,))
        if place in self._clicked or repeats:
            return
        self._clicked.append(place)
        if len(self._clicked) < clicks:
            self._mark()
        else:
            self._followed = point[0], point[1]
            self.edit((*self.marks, Edit(kind, tuple(self._clicked))))

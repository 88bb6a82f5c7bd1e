"""Milliseconds from letting go of the mouse to the new mask in its layer, and on the screen. Needs a display."""

import math
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import napari
import numpy as np
from qtpy.QtCore import QEventLoop, QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QWidget

import biokern
from biokern.tumor import Prompt, PromptFile
from biokern.viewer.layers import Box
from biokern.viewer.results import Task
from biokern.viewer.tumor import TumorPanel
from biokern.viewer.workbench import Workbench, dock

FIRST_STROKES, CORRECTIONS = 7, 16


def until(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


class Painter:
    """Paints on the middle slice of a box. Places are shares of its half-widths from its centre."""

    def __init__(self, bench: Workbench, scan: Path, box: Box) -> None:
        bench.start(Task("tumor", [scan], {"device": "cpu"}))
        assert isinstance(bench.panel, TumorPanel)
        self.panel, self.viewer = bench.panel, bench.viewer
        self.canvas: Any = next(each for each in bench.window().findChildren(QWidget) if each.inherits("QOpenGLWidget"))
        self.centre = np.array([(part.start + part.stop) // 2 for part in box])
        self.half = np.array([(part.stop - part.start) / 2 for part in box[1:]])
        self.settle()
        self.panel.edit((Prompt(box),))
        self.viewer.dims.set_current_step(0, self.centre[0])
        self.settle()

    def settle(self) -> None:
        until(lambda: not self.panel.background.busy)
        QTest.qWait(100)

    def _place(self, down: float, right: float) -> QPoint:
        camera = self.viewer.scene.camera
        world = self.panel.layers[0].data_to_world(self.centre + (0, *(self.half * (down, right))))
        y, x = (np.array(world[1:]) - camera.center[1:]) * camera.zoom
        return QPoint(round(self.canvas.width() / 2 + x), round(self.canvas.height() / 2 + y))

    def stroke(self, tool: str, first: tuple[float, float], last: tuple[float, float]) -> tuple[float, float]:
        self.panel.toolbar.choose(tool)
        layer = self.panel.regions[0].layer
        before = layer.data.copy()
        QTest.mousePress(self.canvas, Qt.MouseButton.LeftButton, pos=self._place(*first))
        QTest.mouseMove(self.canvas, self._place(*last))
        QTest.qWait(20)
        frames: list[float] = []
        counting = self.canvas.frameSwapped.connect(lambda: frames.append(time.perf_counter()))
        start = time.perf_counter()
        QTest.mouseRelease(self.canvas, Qt.MouseButton.LeftButton, pos=self._place(*last))
        until(lambda: not self.panel.background.busy)
        updated = time.perf_counter()
        until(lambda: frames and frames[-1] > updated)
        self.canvas.disconnect(counting)
        if np.array_equal(layer.data, before):
            raise RuntimeError(f"the stroke changed nothing: {self.panel.message.text()}")
        drawn = frames[-1]
        self.settle()
        return 1000 * (updated - start), 1000 * (drawn - start)

    def undo(self) -> None:
        self.panel.undo()
        self.settle()


def measure(bench: Workbench, name: str, scan: Path, box: Box) -> None:
    painter = Painter(bench, scan, box)
    firsts: list[tuple[float, float]] = []
    corrections = []
    for turn in range(FIRST_STROKES):
        if firsts:
            painter.undo()
        down = 0.05 * (turn - FIRST_STROKES // 2)  # The same stroke again would find its session waiting.
        firsts.append(painter.stroke("Object", (down, -0.4), (down, 0.4)))
    size = painter.panel.facts.text().split(": ")[1]
    for turn in range(CORRECTIONS):
        # Around the tumour's edge, by turns from within and from without.
        tool, inner, outer = ("Background", 0.4, 0.9) if turn % 2 else ("Object", 0.6, 0.93)
        down, right = math.sin(math.tau * turn / CORRECTIONS), math.cos(math.tau * turn / CORRECTIONS)
        corrections.append(painter.stroke(tool, (inner * down, inner * right), (outer * down, outer * right)))
    print(f"{name}: image {painter.panel.grid.shape}, box {tuple(part.stop - part.start for part in box)}, {size}")
    for kind, times in ("first stroke", firsts), ("correction", corrections):
        layer, screen = (
            f"{statistics.median(each):.0f} ms (slowest {max(each):.0f})" for each in zip(*times, strict=True)
        )
        print(f"  {kind}: layer {layer}, screen {screen}", flush=True)
    painter.panel.detach()
    bench.panel = None


def main() -> None:
    viewer = napari.Viewer()
    viewer.window.set_geometry(0, 0, 1280, 760)
    bench = dock(viewer)
    with tempfile.TemporaryDirectory() as scratch:
        biokern.run("simulate ct", size=512, slices=160, slice_step=1.25, output=scratch)
        box = PromptFile.load(Path(scratch, "prompt.json")).lesions[0].box
        assert isinstance(box, tuple)
        measure(bench, "Phantom", Path(scratch, "ct.nii.gz"), box)
    if "BIOKERN_DATA" in os.environ:
        scan = Path(os.environ["BIOKERN_DATA"], "tumor/ircad-17/ct")
        measure(bench, "3D-IRCADb 17", scan, np.s_[1:35, 130:215, 225:350])
    viewer.close()


if __name__ == "__main__":
    main()

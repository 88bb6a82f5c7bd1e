"""The tools of the left mouse button."""

from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any, NamedTuple

import napari
import numpy as np
from napari.layers import Layer
from numpy.typing import NDArray
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QButtonGroup, QPushButton, QVBoxLayout, QWidget

from biokern.viewer.layers import BLUE, Grid
from biokern.viewer.widgets import Text, row

#: In the image's pixels.
Point = NDArray[np.float64]
#: Is sent each point that the mouse moves to, and None after its release.
Drag = Generator[None, Point | None, None]

_CLICK_PIXELS = 4


class Tool(NamedTuple):
    """Unless there is a `drag`, dragging moves the picture."""

    hint: str
    click: Callable[[Point], None] | None = None
    drag: Callable[[Point], Drag] | None = None


class ToolBar(QWidget):
    """A button for each tool, above the hint of the chosen one."""

    changed = Signal()

    def __init__(self, tools: Mapping[str, Tool]) -> None:
        super().__init__()
        self._tools = {**tools, "Move": Tool("Drag the picture. The wheel zooms with every tool.")}
        self._buttons, self._hint = QButtonGroup(self), Text()
        for number, name in enumerate(self._tools):
            choice = QPushButton(name)
            choice.setCheckable(True)
            choice.setStyleSheet(f"QPushButton:checked {{ background: {BLUE}; color: white }}")
            self._buttons.addButton(choice, number)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(row(*self._buttons.buttons()))
        layout.addWidget(self._hint)
        self._buttons.buttonToggled.connect(self._announce)
        self.choose(next(iter(tools)))

    @property
    def tool(self) -> Tool:
        return list(self._tools.values())[self._buttons.checkedId()]

    def choose(self, name: str) -> None:
        self._buttons.buttons()[list(self._tools).index(name)].setChecked(True)

    def _announce(self, *_: object) -> None:
        self._hint.say(self.tool.hint)
        self.changed.emit()

    def follow(self, viewer: napari.Viewer, event: Any, image: Layer, grid: Grid) -> Iterator[None]:
        """A napari drag callback. It stands back in 3-D, and while another layer's own tool is in use."""
        active = viewer.layers.selection.active
        if event.button != 1 or viewer.dims.ndisplay != 2 or (active is not None and active.mode != "pan_zoom"):
            return

        def point() -> Point:
            return np.array(image.world_to_data(event.position))

        tool, start, pressed = self.tool, point(), np.array(event.pos)
        if tool.drag:
            gesture = tool.drag(start)
            viewer.scene.camera.mouse_pan = False
            try:
                next(gesture)
                while event.type != "mouse_release":
                    yield
                    gesture.send(point())
                next(gesture)
            except StopIteration:
                pass
            finally:
                viewer.scene.camera.mouse_pan = True
        elif tool.click:
            while event.type != "mouse_release":
                yield
            if np.linalg.norm(event.pos - pressed) <= _CLICK_PIXELS and grid.holds(start):
                tool.click(start)

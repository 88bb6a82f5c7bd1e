"""The plugin's dock: it opens files, holds one method's panel, and keeps unsaved work from being closed."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import napari
import numpy as np
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QComboBox, QFileDialog, QSizePolicy, QVBoxLayout, QWidget

import biokern
from biokern._warnings import collected_warnings
from biokern.viewer.background import Background
from biokern.viewer.gel import GelPanel
from biokern.viewer.layers import grid_shape
from biokern.viewer.lumen import LumenPanel
from biokern.viewer.panel import Panel
from biokern.viewer.results import Task, reopen, result_folder
from biokern.viewer.strain import StrainPanel
from biokern.viewer.tumor import TumorPanel
from biokern.viewer.widgets import Message, button, message_of, row

_METHODS: list[type[Panel[Any, Any]]] = [TumorPanel, LumenPanel, GelPanel, StrainPanel]
PANELS = {panel.command: panel for panel in _METHODS}
_WIDGET = "Tumour, lumen, gel and strain"
_workbenches: WeakValueDictionary[int, "Workbench"] = WeakValueDictionary()


def _guess(paths: Sequence[Path]) -> str:
    if len(paths) > 1 or paths[0].suffix.lower() in {".rf", ".raw", ".uff", ".mat", ".h5", ".hdf5"}:
        return "strain"
    try:
        with collected_warnings():
            image = biokern.read(paths[0])
    except ValueError as error:
        raise ValueError(f"{error}\nTo set options, choose the method and open the file again.") from None
    header, shape = image.header, grid_shape(image)
    if header.polar or (len(shape) > 2 and (header.colour or image.dtype == np.uint8) and header.origin is None):
        return "lumen"
    if len(shape) > 2 and shape[-2] > 3 * shape[-1]:
        return "strain"
    return "tumor" if len(shape) > 2 or header.origin is not None else "gel detect"


def task_for(paths: Sequence[Path], command: str | None = None) -> Task:
    """Of a saved result, perhaps followed by its images; or of images, whose method is guessed unless it is given."""
    for path in paths:
        if not path.exists():
            raise ValueError(f"{path} does not exist")
    folder = result_folder(paths[0])
    task = reopen(folder, paths[1:]) if folder else Task(command or _guess(paths), paths)
    if task.command not in PANELS:
        raise ValueError(f"{folder} holds a result of '{task.command}', which the viewer cannot correct")
    if len(task.inputs) > 1 and task.command != "strain":
        raise ValueError(f"{task.command} takes one file or folder, but {len(task.inputs)} were given")
    return task


class _CloseGuard(QObject):
    """Lives as long as the window, and keeps the workbench alive also while its dock is closed."""

    def __init__(self, window: QWidget, bench: "Workbench") -> None:
        super().__init__(window)
        self._bench = bench
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Close:
            return False
        event.setAccepted(self._bench.may_close())
        return not event.isAccepted()


class Workbench(QWidget):
    def __init__(self, viewer: napari.Viewer) -> None:
        super().__init__()
        self.viewer = viewer
        self.panel: Panel[Any, Any] | None = None
        self.background = Background(self)
        self.message = Message()
        self.method = QComboBox()
        self.method.addItem("Guess")
        for command, panel in PANELS.items():
            self.method.addItem(panel.title, command)
        self._guard: _CloseGuard | None = None
        self._layout = QVBoxLayout(self)
        files = button("Files…", self._open_files, "An image, two RF frames, or a saved result.json")
        folder = button("Folder…", self._open_folder, "A DICOM series, a folder of frames, or a saved result")
        layer = button("Layer", self._open_layer, "The files of the selected layers")
        self._layout.addWidget(row(self.method, files, folder, layer))
        self._layout.addWidget(self.message)
        self._layout.addStretch()
        self.setMinimumWidth(380)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        viewer.bind_key("Control-Z", lambda _: self.panel and self.panel.undo(), overwrite=True)
        viewer.bind_key("Control-Shift-Z", lambda _: self.panel and self.panel.redo(), overwrite=True)

    def showEvent(self, event: Any) -> None:
        window = self.window()
        if self._guard is None and window is not self:
            self._guard = _CloseGuard(window.parentWidget() or window, self)

    def may_close(self) -> bool:
        return self.panel is None or self.panel.may_close()

    def open(self, paths: Sequence[Path]) -> None:
        """As `task_for`, with the method that is chosen in the dock."""
        if paths:
            self.background.submit(partial(task_for, paths, self.method.currentData()), self.start)

    def start(self, task: Task | Exception) -> None:
        self.message.say(message_of(task) if isinstance(task, Exception) else "")
        if isinstance(task, Exception) or not self.may_close():
            return
        if self.panel:
            self.panel.detach()
        for layer in self.viewer.layers:
            if layer.source.path and Path(layer.source.path) in task.inputs:
                layer.visible = False
        self.panel = PANELS[task.command](self.viewer, task)
        self._layout.insertWidget(2, self.panel, 1)
        self.viewer.title = f"{task.inputs[0].name} - biokern"

    def _open_files(self) -> None:
        self.open([*map(Path, QFileDialog.getOpenFileNames(self, "Open")[0])])

    def _open_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open"):
            self.open([Path(folder)])

    def _open_layer(self) -> None:
        paths = [
            Path(layer.source.path)
            for layer in self.viewer.layers
            if layer in self.viewer.layers.selection and layer.source.path
        ]
        if paths:
            self.open(paths)
        else:
            self.message.say("Select a layer that was opened from a file; a result must be replayable from one.")


def workbench() -> Workbench:
    """The current viewer's one workbench. Closing its dock loses nothing: the Plugins menu brings it back."""
    viewer = napari.current_viewer()
    bench = _workbenches.get(id(viewer))
    if bench is None:
        bench = _workbenches[id(viewer)] = Workbench(viewer)
    return bench


def dock(viewer: napari.Viewer) -> Workbench:
    """Shows the workbench as the Plugins menu does."""
    bench: Workbench = viewer.window.add_plugin_dock_widget("biokern", _WIDGET)[1]
    return bench

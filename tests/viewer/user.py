"""A user at the window: the mouse goes through the X server, and every step waits for its effect."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from qtpy.QtCore import QEvent, QEventLoop, QObject, QPoint, Qt, QTimer
from qtpy.QtGui import QCursor, QKeyEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QMessageBox, QWidget

PATIENCE_S = 120
SCRIPTS = Path(sys.executable).parent


class Program:
    def __init__(self, folders):
        self.folders = folders

    def __call__(self, *words, out=None, cwd=None):
        """Gives the result folder."""
        out = out or self.folders.mktemp("result")
        done = subprocess.run([SCRIPTS / "biokern", *map(str, words), "-o", out], cwd=cwd, capture_output=True)
        assert done.returncode == 0, done.stderr
        return out


def record(folder):
    return json.loads((folder / "result.json").read_text())


class Pointer(QObject):
    """Counts the mouse events that the application has received."""

    def __init__(self):
        super().__init__()
        self.presses = self.releases = 0

    def eventFilter(self, watched, event):
        self.presses += event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
        self.releases += event.type() == QEvent.Type.MouseButtonRelease
        return False


class User:
    def __init__(self, viewer, bench, errors):
        self.viewer, self.bench, self.errors = viewer, bench, errors
        self.until(lambda: bench.isVisible() and bench.window().windowHandle().isExposed())
        self.window = bench.window()
        self.canvas = next(each for each in self.window.findChildren(QWidget) if each.inherits("QOpenGLWidget"))
        self.pointer = Pointer()
        self.window.windowHandle().installEventFilter(self.pointer)
        QApplication.setDoubleClickInterval(0)
        self.answers, self.questions = [], []
        self.clerk = QTimer(interval=20, timeout=self._answer_dialog)
        self.clerk.start()

    def leave(self):
        self.clerk.stop()
        if self.panel:
            self.panel.detach()
            self.bench.panel = None
        self.viewer.layers.clear()
        self.viewer.dims.ndisplay = 2
        self.viewer.dims.order = tuple(range(self.viewer.dims.ndim))
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.until(lambda: True)
        assert self.answers == []

    @property
    def panel(self):
        return self.bench.panel

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        waker = QTimer(interval=10)
        waker.start()
        while True:
            QApplication.processEvents()
            if self.errors:
                raise self.errors.pop()
            if condition():
                return
            assert time.monotonic() < deadline, "the awaited state never came"
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def settle(self):
        self.until(lambda: not self.bench.background.busy and not (self.panel and self.panel.background.busy))
        QApplication.processEvents()

    def open(self, *words):
        """As ``biokern-view WORDS``."""
        from biokern.viewer.__main__ import parse

        self.bench.start(parse([*map(str, words)]))
        self.settle()
        return self.panel

    def _answer_dialog(self):
        """Takes the next of `answers`: a button's text, or a path. An unexpected dialog fails the test."""
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QMessageBox | QFileDialog):
            return
        if isinstance(dialog, QMessageBox):
            self.questions.append(dialog.text())
        if not self.answers:
            self.errors.append(AssertionError(f"an unexpected dialog: {self.questions}"))
            dialog.reject()
        elif isinstance(dialog, QMessageBox):
            QTest.mouseClick(_button(dialog, self.answers.pop(0)), Qt.MouseButton.LeftButton)
        else:
            path, field = self.answers.pop(0), dialog.findChild(QLineEdit, "fileNameEdit")
            dialog.setDirectory(str(path.parent))
            field.setText(path.name)
            # Posted, so that this timer can still meet a dialog that the key opens.
            QApplication.postEvent(
                field, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier)
            )

    def _move(self, place):
        subprocess.run(["xdotool", "mousemove", str(place.x()), str(place.y())], check=True)
        self.until(lambda: QCursor.pos() == place)

    def gesture(self, *places, wait=True):
        """Presses at the first place on the screen, and lets go at the last."""
        assert all(self.window.screen().geometry().contains(place) for place in places)
        self._move(places[0])
        presses, releases = self.pointer.presses, self.pointer.releases
        subprocess.run(["xdotool", "mousedown", "1"], check=True)
        self.until(lambda: self.pointer.presses > presses)
        for place in places[1:]:
            self._move(place)
        subprocess.run(["xdotool", "mouseup", "1"], check=True)
        self.until(lambda: self.pointer.releases > releases)
        if wait:
            self.settle()

    def on_screen(self, pixel):
        """Of a point in the image's pixels."""
        camera = self.viewer.scene.camera
        world = np.take(self.panel.layers[0].data_to_world(pixel), self.viewer.dims.displayed)
        down, right = (world - camera.center[-2:]) * camera.zoom
        place = QPoint(round(self.canvas.width() / 2 + right), round(self.canvas.height() / 2 + down))
        assert self.canvas.rect().contains(place)
        return self.canvas.mapToGlobal(place)

    def drag(self, *pixels, wait=True):
        self.gesture(*map(self.on_screen, pixels), wait=wait)

    click = drag

    def zoom(self, pixel, factor):
        camera = self.viewer.scene.camera
        camera.center = tuple(np.take(self.panel.layers[0].data_to_world(pixel), self.viewer.dims.displayed))
        camera.zoom *= factor

    def press(self, text, *answers, wait=True):
        """A button of the dock."""
        self.answers += answers
        QApplication.processEvents()
        button = _button(self.bench, text)
        self.gesture(button.mapToGlobal(button.rect().center()), wait=wait)

    def set_option(self, name, text):
        field = self.panel.form.fields[name]
        field.selectAll()
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def save(self, folder, *answers):
        """Gives the words of the command that is shown as its replay, without the output."""
        self.press("Save…", folder, *answers)
        shown = re.search(r"^Saved in .*\n(biokern .*)\Z", self.message, re.MULTILINE)
        assert shown, self.message
        return shlex.split(shown[1])[1:-2]

    @property
    def message(self):
        return self.panel.message.text()

    @property
    def facts(self):
        return dict(line.split(": ") for line in self.panel.facts.text().splitlines())

    def pixels(self):
        """The canvas as it is drawn."""
        return self.viewer.screenshot(flash=False)[..., :3].astype(int)

    def colour_at(self, pixel):
        place = self.canvas.mapFromGlobal(self.on_screen(pixel))
        return self.pixels()[place.y(), place.x()]

    def screenshot(self, name):
        if "BIOKERN_SCREENSHOTS" in os.environ:
            self.viewer.screenshot(
                f"{os.environ['BIOKERN_SCREENSHOTS']}/viewer-{name}.png", canvas_only=False, flash=False
            )


def _button(parent, text):
    buttons = parent.findChildren(QAbstractButton)
    (found,) = [each for each in buttons if each.text().replace("&", "") == text and each.isVisible()]
    return found

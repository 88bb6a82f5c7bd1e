"""One napari window on a display of its own. Screenshots go to the folder that BIOKERN_SCREENSHOTS names, if any."""

import os
import subprocess
import sys

import pytest

from .user import Program, User


@pytest.fixture(scope="session")
def display(tmp_path_factory):
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    settings = tmp_path_factory.mktemp("settings")
    os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb", QT_SCALE_FACTOR="1")
    os.environ.update(NAPARI_CONFIG=str(settings / "napari.yaml"), XDG_CONFIG_HOME=str(settings))
    yield
    from qtpy.QtWidgets import QApplication

    if application := QApplication.instance():
        application.shutdown()  # Qt would end the process on losing its display.
    server.terminate()
    server.wait()


@pytest.fixture(scope="session")
def viewer(display):
    import napari
    from napari.settings import get_settings

    get_settings().application.confirm_close_window = False
    window = napari.Viewer(title="biokern")
    window.window.set_geometry(0, 0, 1280, 760)
    yield window
    window.close()


@pytest.fixture
def user(viewer, monkeypatch):
    """Any exception in a callback fails the test."""
    from napari.utils.notifications import notification_manager

    from biokern.viewer.workbench import dock

    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    notification_manager.records.clear()
    person = User(viewer, dock(viewer), errors)
    yield person
    person.leave()
    assert [record.message for record in notification_manager.records] == []


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return Program(tmp_path_factory)

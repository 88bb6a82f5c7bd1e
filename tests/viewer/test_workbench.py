"""Opening, saving and closing, which are the same for every method."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QAbstractButton, QMenu

import biokern

from .user import SCRIPTS, record


@pytest.fixture(scope="module")
def gel(program):
    return program("simulate", "gel", "--size", 200, "--spots", 12) / "gel.tif"


def edited(user, gel):
    panel = user.open(gel)
    user.press("Delete")
    user.click((panel.result.spots["y"][0], panel.result.spots["x"][0]))
    assert panel.unsaved
    return panel


def test_unsaved_work_stops_closing_and_opening(user, gel, tmp_path):
    panel = edited(user, gel)
    user.answers.append("Cancel")
    assert not user.window.close()
    assert user.window.isVisible()
    user.press("Files…", gel, "Cancel")
    assert user.panel is panel
    assert user.questions == ["The work on gel.tif is not saved."] * 2

    user.press("Files…", gel, "Save", tmp_path)
    assert len(biokern.gel.load_edits(tmp_path / "edits.json")) == 1
    assert user.panel.marks == ()
    assert len(user.viewer.layers) == 3


def test_the_plugins_menu_brings_back_a_closed_dock_with_its_work(user, gel):
    panel = edited(user, gel)
    closer = user.bench.parentWidget().findChild(QAbstractButton, "QTitleBarCloseButton")
    user.gesture(closer.mapToGlobal(closer.rect().center()))
    assert not user.bench.isVisible()
    user.answers.append("Cancel")
    assert not user.window.close()

    (menu,) = [each for each in user.window.findChildren(QMenu) if each.title() == "&Plugins"]
    menu.aboutToShow.emit()
    (entry,) = [action for action in menu.actions() if "biokern" in action.text()]
    entry.trigger()
    user.until(user.bench.isVisible)
    assert user.panel is panel
    assert len(panel.marks) == 1


def test_deleted_layers_come_back(user, gel):
    panel = edited(user, gel)
    user.viewer.layers.clear()
    user.press("Undo")
    assert list(user.viewer.layers) == panel.layers


def test_saving_replaces_nothing_unasked(user, gel, tmp_path):
    panel = user.open(gel)
    user.save(tmp_path / "ours")
    count = record(tmp_path / "ours")["summary"]["spots"]
    panel = edited(user, gel)
    user.press("Save…", tmp_path / "ours", "Cancel")
    assert record(tmp_path / "ours")["summary"]["spots"] == count

    (tmp_path / "spots.csv").write_text("mine")
    user.press("Save…", tmp_path)
    assert user.message.startswith("Not saved")
    assert ((tmp_path / "spots.csv").read_text(), panel.unsaved) == ("mine", True)

    user.save(tmp_path / "ours", "Yes")
    assert (record(tmp_path / "ours")["summary"]["spots"], panel.unsaved) == (count - 1, False)


def test_automatic_options_stay_automatic_until_the_program_replaces_the_result(user, program, gel, tmp_path):
    user.open("gel", gel, "--threshold", 7, "--fit=false")
    user.save(tmp_path)
    assert user.open(tmp_path / "result.json").state.options == {"threshold": 7, "fit": False}
    program("gel", "detect", gel, "--threshold", 9, out=tmp_path)
    assert user.open(tmp_path).state.options["threshold"] == 9


def test_a_result_finds_its_input_or_says_why_not(user, program, gel, tmp_path):
    (tmp_path / "study").mkdir()
    shutil.copy(gel, tmp_path / "study/<b>a b.tif")
    out = program("gel", "detect", "<b>a b.tif", out=tmp_path / "study/out", cwd=tmp_path / "study")
    assert user.open(out).inputs == [tmp_path / "study/<b>a b.tif"]

    shutil.copy(gel, tmp_path / "<b>a b.tif")
    assert user.open(out).inputs == [tmp_path / "study/<b>a b.tif"]
    for changed in tmp_path.rglob("<b>a b.tif"):
        changed.write_bytes(gel.read_bytes() + b"more")
    user.press("Files…", out / "result.json")
    assert "not found, or has changed" in user.bench.message.text()
    assert user.open(out, gel).inputs == [gel]

    (out / "viewer.json").write_text(json.dumps({"schema": "biokern.viewer/2"}))
    user.press("Files…", out / "result.json")
    assert "newer biokern" in user.bench.message.text()


def test_bad_files_and_values_give_messages(user, gel, tmp_path):
    (tmp_path / "cut.tif").write_bytes(gel.read_bytes()[:100])
    user.press("Files…", tmp_path / "cut.tif")
    assert "cut.tif" in user.bench.message.text()
    assert user.open("gel", tmp_path / "cut.tif").layers == []
    assert "cut.tif" in user.message

    panel = user.open(gel)
    user.set_option("threshold", "4,5")
    assert "must be a number" in user.message
    assert panel.state.options == {}
    user.set_option("threshold", "-1")
    assert "threshold" in user.message
    assert panel.state.options == {}
    user.set_option("region", "x=0:9000,y=0:9000")
    assert "region" in user.message
    assert panel.model.rowCount() == 0


def test_the_reader_keeps_the_spacing_and_its_layer_can_be_worked_on(user, program):
    scan = program("simulate", "ct", "--size", 128, "--slices", 12, "--slice-step", 5) / "ct.nii.gz"
    (layer,) = user.viewer.open(scan, plugin="biokern")
    assert np.array_equal(layer.data, biokern.read(scan))
    assert layer.scale == pytest.approx([5, 2.8125, 2.8125])
    user.press("Layer")
    assert (user.panel.command, user.panel.inputs) == ("tumor", [scan])


def test_the_reader_lays_a_cropped_and_flipped_scan_on_the_whole_one(user, tmp_path):
    values = np.arange(4 * 6 * 8, dtype=np.uint16).reshape(4, 6, 8)
    scan = biokern.Image(values, header=biokern.Header(spacing=(3, 2, 1), origin=(10, 20, 30)))
    biokern.write(tmp_path / "whole.dcm", scan)
    biokern.write(tmp_path / "part.nii", scan[1:, ::-1, 2:])
    (whole,) = user.viewer.open((tmp_path / "whole.dcm").rename(tmp_path / "IM0001"), plugin="biokern")
    (part,) = user.viewer.open(tmp_path / "part.nii", plugin="biokern")
    assert whole.data_to_world((1, 5, 2)) == pytest.approx((33, 30, 12))
    assert part.data_to_world((0, 0, 0)) == pytest.approx((33, 30, 12))
    assert part.data_to_world((0, 1, 0)) == pytest.approx((33, 28, 12))


def test_the_command_opens_a_window(display, gel):
    with subprocess.Popen([SCRIPTS / "biokern-view", gel], stderr=subprocess.PIPE, text=True) as process:
        try:
            search = [
                "xdotool",
                "search",
                "--sync",
                "--all",
                "--onlyvisible",
                "--pid",
                str(process.pid),
                "--name",
                "gel.tif",
            ]
            subprocess.run(search, check=True, timeout=180, capture_output=True)
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()


def test_the_command_refuses_a_missing_file(tmp_path):
    done = subprocess.run([SCRIPTS / "biokern-view", tmp_path / "none.tif"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, f"biokern-view: {tmp_path}/none.tif does not exist\n")


def test_keys_undo_and_redo_and_work_can_be_given_up(user, gel):
    panel = edited(user, gel)
    control, shift = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
    for modifiers, edits in [(control, 0), (control | shift, 1)]:
        QTest.keyClick(user.canvas, Qt.Key.Key_Z, modifiers)
        user.settle()
        assert len(panel.marks) == edits
    panel.tabs.setCurrentIndex(1)
    user.settle()
    user.screenshot("options")
    assert float(panel.form.fields["spot_sigma"].placeholderText()) == pytest.approx(5, abs=1)
    user.press("Files…", gel, "Discard")
    assert user.panel.marks == ()

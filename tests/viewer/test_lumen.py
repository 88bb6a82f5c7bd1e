import json

import numpy as np
import pytest
from qtpy.QtCore import QPointF

import biokern

from .user import record


@pytest.fixture(scope="module")
def pullback(program):
    return program("simulate", "pullback", "--frames", 40, "--size", 384, "--branches", 1, "--sepia") / "pullback.dcm"


def shown_contours(panel):
    return panel.contour.data[:, 0, 1:].reshape(-1, 360, 2).copy()


def saved_contours(folder):
    frames = json.loads((folder / "contours.json").read_text())["frames"]
    return np.array([np.transpose([frame["y"], frame["x"]]) for frame in frames])


def gap(contour, point):
    return np.linalg.norm(contour - point, axis=1).min()


def test_the_curve_and_the_flags_lead_through_the_frames(user, pullback):
    panel = user.open(pullback)
    areas, flagged = panel.result.frames["area_mm2"], np.flatnonzero(panel.result.frames["flagged"])
    assert np.array_equal(panel.curve.yData, areas)
    assert len(flagged) > 1

    place = panel.plot.mapFromScene(panel.plot.getViewBox().mapViewToScene(QPointF(33, 2)))
    user.gesture(panel.plot.viewport().mapToGlobal(place))
    assert user.viewer.dims.current_step[0] == 33
    assert panel.frame_facts.text() == f"Frame 33: {areas[33]:.2f} mm²"
    for button, frame in [
        ("Next", flagged[0]),
        ("Next", flagged[1]),
        ("Previous", flagged[0]),
        ("Previous", flagged[-1]),
    ]:
        user.press(f"{button} flagged")
        assert user.viewer.dims.current_step[0] == frame
    assert panel.result.frames["reasons"][flagged[-1]].replace("_", " ") in panel.frame_facts.text()
    user.viewer.dims.set_current_step(0, 5)
    assert panel.cursor_line.value() == 5


def test_a_click_pulls_the_contour_and_replays(user, program, pullback, tmp_path):
    panel = user.open(pullback)
    user.viewer.dims.set_current_step(0, 14)
    before, area = shown_contours(panel), panel.curve.yData[14]
    # Here the contour bulges into a side branch.
    point = panel.result.centre + 0.7 * (before[14, 320] - panel.result.centre)
    assert gap(before[14], point) > 5
    user.click((14, *point))
    assert gap(shown_contours(panel)[14], point) < 1.5
    assert panel.curve.yData[14] < area
    user.screenshot("lumen")
    red, _, blue = user.colour_at((14, *shown_contours(panel)[14, 200]))
    assert blue > red + 50
    user.press("Unpin")
    user.click((14, *point))
    assert np.array_equal(shown_contours(panel), before)
    user.press("Undo")

    user.viewer.dims.set_current_step(0, panel.result.summary["minimum"]["frame"])
    narrowest = user.facts["Minimal lumen area"]
    user.press("Exclude")
    assert user.facts["Minimal lumen area"] != narrowest
    user.set_option("frames", "2:38")
    contours, summary, state = shown_contours(panel), panel.result.summary, panel.state
    user.save(tmp_path / "saved")
    again = program("lumen", pullback, "--corrections", tmp_path / "saved/corrections.json")
    for folder in tmp_path / "saved", again:
        assert saved_contours(folder) == pytest.approx(contours, abs=0.01)
        assert record(folder)["summary"] == summary
        reopened = user.open(folder)
        assert (reopened.marks, reopened.result.summary) == (state.marks, summary)


def test_frames_are_accepted_and_chosen_as_references(user, program, tmp_path):
    flags = ("--frames", 30, "--size", 384, "--branches", 1, "--struts", 9, "--stent-share", 0.4)
    panel = user.open(program("simulate", "pullback", *flags) / "pullback.dcm")
    panel.form.fields["stent"].click()
    user.settle()
    assert len(panel.struts.data) == panel.result.summary["stent"]["struts"] > 80
    user.press("Next flagged")
    flagged = panel.frame
    user.press("Accept")
    assert not panel.result.frames["flagged"][flagged]
    for frame in 2, 27:
        user.viewer.dims.set_current_step(0, frame)
        user.press("Reference")
    assert panel.reference_dots.xData.tolist() == [2, 27]
    user.viewer.dims.set_current_step(0, 15)
    assert "lesion 1" in panel.frame_facts.text()
    user.screenshot("lumen-stent")
    marks, summary = panel.marks, panel.result.summary
    user.save(tmp_path / "saved")
    assert record(tmp_path / "saved")["summary"] == summary
    assert user.open(tmp_path / "saved").marks == marks == ((), (), None, (flagged,), (2, 27))


def test_dragging_moves_the_picture_and_a_bad_pin_is_taken_back(user, pullback):
    panel = user.open(pullback)
    frame, centre = panel.frame, user.viewer.scene.camera.center
    user.drag((frame, 100, 100), (frame, 100, 120), (frame, 100, 140))
    assert user.viewer.scene.camera.center != centre
    user.click((frame, *panel.result.centre))
    assert user.message.startswith("Not applied")
    assert (panel.marks.pins, panel.unsaved) == ((), False)
    assert panel.result is not None


def test_frames_without_a_pixel_size_ask_for_one(user, pullback, tmp_path):
    np.save(tmp_path / "frames.npy", biokern.read(pullback)[:3, :, :, 0])
    panel = user.open(tmp_path / "frames.npy")
    assert "pixel_size" in user.message
    assert panel.layers[0] in user.viewer.layers
    user.set_option("pixel_size", "0.018")
    assert "mm²" in user.facts["Minimal lumen area"]
    assert panel.layers[0].scale.tolist() == [1, 0.018, 0.018]


def test_polar_frames_take_pins_in_their_own_pixels(user, program, tmp_path):
    polar = program("simulate", "pullback", "--frames", 3, "--size", 384, "--a-lines", 256) / "pullback.dcm"
    panel = user.open(polar)
    point = shown_contours(panel)[panel.frame, 40] + (0, 10)
    user.click((panel.frame, *point))
    assert gap(shown_contours(panel)[panel.frame], point) < 1.5
    user.screenshot("lumen-polar")
    user.save(tmp_path)
    assert saved_contours(tmp_path) == pytest.approx(shown_contours(panel), abs=0.01)

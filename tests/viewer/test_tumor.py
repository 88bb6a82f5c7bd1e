import threading

import numpy as np
import pytest

import biokern
from biokern.tumor import PromptFile

from .user import record

# On the phantom's slice 20, in (z, y, x).
CORNERS = (20, 103, 61), (20, 138, 104)
ON_TUMOUR = (20, 121, 76), (20, 121, 90)
ON_ITS_EDGE = (20, 110, 78), (20, 110, 88)


@pytest.fixture(scope="module")
def phantom(program):
    return program("simulate", "ct", "--slice-step", 2)


def shown_mask(panel):
    """The lesions' layers on the image's grid, by where napari puts them."""
    mask = np.zeros(panel.grid.shape, np.uint8)
    for number, region in enumerate(panel.regions, 1):
        corner = np.rint(panel.layers[0].world_to_data(region.layer.data_to_world((0, 0, 0)))).astype(int)
        mask[tuple((np.argwhere(region.layer.data) + corner).T)] = number
    return mask


def outline(user, phantom):
    panel = user.open(phantom / "ct.nii.gz")
    user.viewer.dims.set_current_step(0, 20)
    user.zoom((20, 121, 90), 2.5)
    user.drag(*CORNERS)
    user.drag(*ON_TUMOUR)
    return panel


def dice(first, second):
    return 2 * np.sum((first > 0) & (second > 0)) / (np.sum(first > 0) + np.sum(second > 0))


def test_box_strokes_undo_and_replay(user, program, phantom, tmp_path):
    panel = outline(user, phantom)
    # 44 by 36 pixels of 1.41 mm make a box 56 mm deep.
    assert panel.marks[0].box == np.s_[6:35, 103:139, 61:105]
    assert "x 1.406, y 1.406, z 2 mm" in panel.scale_note.text()
    first = shown_mask(panel)
    assert dice(first, biokern.read(phantom / "truth.nii.gz")) > 0.93
    assert user.facts["Lesion 1"].startswith(f"{first.sum() * 1.40625**2 * 2 / 1000:.2f} mL")
    red, _, blue = user.colour_at((20, 110, 83))
    assert red > blue + 50

    session = panel._sessions[0][2]
    user.press("Background")
    user.drag(*ON_ITS_EDGE)
    corrected = shown_mask(panel)
    assert (first[20, 110, 83], corrected[20, 110, 83]) == (1, 0)
    assert user.facts["Lesion 1"].startswith(f"{corrected.sum() * 1.40625**2 * 2 / 1000:.2f} mL")
    user.screenshot("tumor")
    user.press("Undo")
    assert np.array_equal(shown_mask(panel), first)
    assert 2 not in panel.seeds.data
    user.press("Redo")
    assert np.array_equal(shown_mask(panel), corrected)
    assert panel._sessions[0][2] is session

    user.set_option("region_weight", "0.9")
    final, marks = shown_mask(panel), panel.marks
    assert not np.array_equal(final, corrected)
    user.save(tmp_path / "saved")
    again = program("tumor", phantom / "ct.nii.gz", "--prompt", tmp_path / "saved/prompt.json")
    for folder in tmp_path / "saved", again:
        assert np.array_equal(biokern.read(folder / "mask.nii.gz"), final)
        reopened = user.open(folder)
        assert (reopened.marks, reopened.state.options) == (marks, {"region_weight": 0.9})
        assert np.array_equal(shown_mask(reopened), final)


def test_a_box_and_a_round_brush_across_thick_slices(user, program):
    phantom = program("simulate", "ct", "--slice-step", 5, "--slices", 20)
    truth = np.asarray(biokern.read(phantom / "truth.nii.gz"))
    z, y, x = np.argwhere(truth).mean(axis=0).round().astype(int)
    panel = user.open(phantom / "ct.nii.gz")
    user.viewer.dims.order = (1, 0, 2)
    user.viewer.dims.set_current_step(1, y)
    user.viewer.reset_view()
    corner, down, right = (user.on_screen(point) for point in [(0, y, 0), (10, y, 0), (0, y, 100)])
    assert (down.y() - corner.y()) / (right.x() - corner.x()) == pytest.approx(50 / 140.625, rel=0.03)

    user.drag((z - 6, y, x - 21), (z + 6, y, x + 21))
    panel.width_field.setValue(15)
    user.click((z, y, x))
    painted = np.argwhere(panel.seeds.data)
    assert (np.ptp(painted, axis=0) + 1).tolist() == [5, 1, 15]
    assert dice(shown_mask(panel), truth) > 0.85
    user.screenshot("tumor-coronal")
    user.viewer.dims.ndisplay = 3
    user.settle()
    user.screenshot("tumor-3d")


def test_overlapping_lesions_replay(user, phantom, tmp_path):
    panel = outline(user, phantom)
    user.press("New")
    user.drag((20, 108, 80), (20, 134, 116))
    user.drag((20, 121, 94), (20, 121, 106))
    assert shown_mask(panel).max() == 2
    user.save(tmp_path / "saved")
    assert np.array_equal(biokern.read(tmp_path / "saved/mask.nii.gz"), shown_mask(panel))
    user.press("Delete")
    assert shown_mask(panel).max() == 1
    assert "lesion 2" not in user.viewer.layers


def test_strokes_that_cannot_count_are_refused(user, phantom):
    panel = user.open(phantom / "ct.nii.gz")
    user.viewer.dims.set_current_step(0, 20)
    user.press("Background")
    user.drag(*ON_TUMOUR)
    assert "box" in user.message
    user.press("Box")
    user.drag(*CORNERS)
    user.drag((20, 200, 200), (20, 200, 220))
    assert "outside the box" in user.message
    assert not panel.seeds.data.any()


def test_a_click_is_enough(user, phantom):
    panel = user.open(phantom / "ct.nii.gz")
    user.viewer.dims.set_current_step(0, 20)
    user.press("Object")
    user.click(ON_TUMOUR[0])
    assert dice(shown_mask(panel), biokern.read(phantom / "truth.nii.gz")) > 0.9


def test_healthy_liver_is_no_lesion(user, program):
    user.open(program("simulate", "ct", "--contrast", 0) / "ct.nii.gz")
    user.viewer.dims.set_current_step(0, 20)
    user.drag(*CORNERS)
    assert user.facts["Lesion 1"] == "no lesion shows"


def test_a_slow_result_is_dropped_for_a_newer_one(user, phantom, monkeypatch):
    panel = outline(user, phantom)
    started, proceed, shown = threading.Event(), threading.Event(), []
    compute, show = panel.compute, panel.show_result
    monkeypatch.setattr(panel, "compute", lambda *given: (started.set(), proceed.wait(120), compute(*given))[-1])
    monkeypatch.setattr(panel, "show_result", lambda result: (shown.append(result), show(result)))
    user.press("Background")
    user.drag(*ON_ITS_EDGE, wait=False)
    user.until(started.is_set)
    user.drag((20, 131, 78), (20, 131, 88), wait=False)
    assert panel.seeds.data[20, 131, 83] == 2
    proceed.set()
    user.settle()
    assert len(shown) == 1
    assert np.array_equal(shown_mask(panel), biokern.tumor.segment(phantom / "ct.nii.gz", panel.marks).mask)


def test_one_slice_without_spacing_takes_it_as_an_option(user, phantom, tmp_path):
    np.save(tmp_path / "slice.npy", biokern.read(phantom / "ct.nii.gz")[20])
    panel = user.open("tumor", tmp_path / "slice.npy")
    user.drag((0, 103, 61), (0, 138, 104))
    user.drag((0, 121, 76), (0, 121, 90))
    assert " voxels, doubt 0." in user.facts["Lesion 1"]
    user.set_option("spacing", "x=2,y=1")
    mask = shown_mask(panel)
    assert user.facts["Lesion 1"].startswith(f"{2 * mask.sum():.1f} mm²")
    user.save(tmp_path / "saved")
    assert record(tmp_path / "saved")["summary"]["lesions"][0]["voxels"] == mask.sum()
    assert PromptFile.load(tmp_path / "saved/prompt.json").spacing == (None, 1, 2)


def test_a_prompt_for_another_image_is_refused(user, phantom, tmp_path):
    np.save(tmp_path / "other.npy", np.zeros((5, 30, 30)))
    user.open("tumor", tmp_path / "other.npy", "--prompt", phantom / "prompt.json")
    assert "(40, 256, 256)" in user.message


def test_a_channel_shows_what_the_image_does_not_and_is_found_again(user, program, tmp_path):
    faint = program("simulate", "ct", "--contrast", 0) / "ct.nii.gz"
    bright = program("simulate", "ct", "--size", 128, "--contrast", 150) / "ct.nii.gz"
    panel = user.open("tumor", faint, "--channel", bright)
    user.viewer.dims.set_current_step(0, 20)
    user.zoom((20, 121, 90), 2.5)
    user.drag(*CORNERS)
    mask = shown_mask(panel)
    assert dice(mask, biokern.read(faint.parent / "truth.nii.gz")) > 0.8
    layer = panel.channel_layers[str(bright)]
    assert layer.get_value(panel.layers[0].data_to_world(ON_TUMOUR[0]), world=True) is None  # Hidden at first.
    layer.visible = True
    assert layer.get_value(panel.layers[0].data_to_world(ON_TUMOUR[0]), world=True) > 200
    user.screenshot("tumor-channel")

    again = program(*user.save(tmp_path / "saved"))
    for folder in tmp_path / "saved", again:
        panel = user.open(folder)
        assert panel.form.fields["channel"].text() == str(bright)
        assert np.array_equal(shown_mask(panel), mask)
    panel.set_option("channel", None)
    user.settle()
    assert (user.facts["Lesion 1"], panel.channel_layers) == ("no lesion shows", {})
    user.set_option("channel", f"{bright}; {tmp_path / 'missing.nii'}")
    assert "missing.nii" in user.message

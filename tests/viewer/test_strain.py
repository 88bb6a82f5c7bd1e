import numpy as np
import pytest
from scipy.io import loadmat

import biokern

from .user import record

# Corners as (sample, line).
TARGET = (580, 65), (820, 95)
BACKGROUND = (580, 12), (820, 38)


@pytest.fixture(scope="module")
def pair(program):
    folder = program("simulate", "rf", "--samples", 1400, "--lines", 160)
    return folder / "pre.mha", folder / "post.mha"


def saved_strain(folder):
    fields = loadmat(folder / "fields.mat")
    return np.where(fields["valid"], 100 * fields["axial_strain"], np.nan)


def test_two_regions_give_the_ratio_and_replay(user, program, pair, tmp_path):
    panel = user.open(*pair)
    fields = panel.result.elastogram.fields
    assert panel.b_mode.scale == pytest.approx([1540e3 / 80e6, 0.15625])
    node = panel.b_mode.world_to_data(panel.field.data_to_world((30, 20)))
    assert node == pytest.approx([fields.sample[30], fields.line[20]])
    # Viridis makes the stiff inclusion yellow.
    assert user.colour_at((700, 80))[0] > user.colour_at((700, 25))[0] + 60

    user.drag(*TARGET)
    assert list(user.facts) == ["Target strain"]
    user.press("Save…", tmp_path / "saved")
    assert user.message.startswith("Not saved: only one region")
    user.press("Background")
    user.drag(*BACKGROUND)
    ends = [(part.start, part.stop - 1) for part in panel.marks["target"]]
    assert np.transpose(ends) == pytest.approx(np.array(TARGET), abs=3)
    assert 2.5 < float(user.facts["Strain ratio"]) < 4
    user.screenshot("strain")

    user.set_option("kernel", "41x9")
    facts, strain, state = user.facts, panel.field.data.copy(), panel.state
    again = program(*user.save(tmp_path / "saved"))
    for folder in tmp_path / "saved", again:
        assert f"{record(folder)['summary']['strain_ratio']:.2f}" == facts["Strain ratio"]
        assert np.allclose(saved_strain(folder), strain, atol=1e-5, equal_nan=True)
        assert user.open(folder).marks == state.marks
        assert user.facts == facts


def test_a_region_without_nodes_and_a_bad_kernel_give_messages(user, pair):
    panel = user.open(*pair)
    user.drag((2, 20), (20, 60))
    assert user.message.startswith("Not applied")
    assert (panel.marks, panel.regions["target"].box) == ({}, None)
    user.set_option("kernel", "wide")
    assert "wide" in user.message
    assert "kernel" not in panel.state.options
    user.set_option("kernel", "9000x900")
    assert "kernel" in user.message
    assert np.isnan(panel.field.data).all()
    user.press("Undo")
    assert (user.message, panel.form.fields["kernel"].text()) == ("", "")
    assert np.isfinite(panel.field.data).any()


def test_a_sequence_without_spacing_shows_the_pair_that_the_program_picks(user, program, tmp_path):
    phantom = program("simulate", "rf", "--samples", 700, "--lines", 64, "--radius", 2, "--frames", 5)
    np.save(tmp_path / "frames.npy", biokern.read(phantom / "frames.mha"))
    panel = user.open("strain", tmp_path / "frames.npy", "--frames", "1:5")
    assert "not in millimetres" in panel.scale_note.text()
    user.set_option("sampling_rate", "40e6")
    user.set_option("pitch", "0.2")
    assert panel.b_mode.scale == pytest.approx([0.01925, 0.2])
    user.save(tmp_path / "saved")
    summary = record(tmp_path / "saved")["summary"]
    assert panel.result.elastogram.pair == (summary["pre_frame"], summary["post_frame"])
    assert np.allclose(saved_strain(tmp_path / "saved"), panel.field.data, atol=1e-5, equal_nan=True)

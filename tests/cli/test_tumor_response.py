"""`tumor --baseline`: following a lesion from scan to scan."""

import csv
import json
import shutil

import nibabel
import numpy as np
import pytest


def scan(biokern, folder, diameter=44, contrast=-40, shift=(0, 0, 0)):
    """A phantom whose patient lies `shift` voxels aside, in another frame of reference. Returns its file and box."""
    words = ["--size", 128, "--slices", 30, "--slice-step", 4, "--diameter", diameter, "--contrast", contrast]
    box = biokern.result("simulate", "ct", *words, out=folder)["summary"]["box"]
    image = nibabel.load(folder / "ct.nii.gz")
    affine = image.affine.copy()
    affine[:3, 3] = np.multiply(shift, 90)
    values = np.pad(np.asarray(image.dataobj), [(shift[0], 0), (shift[1], 0), (0, 0)], "edge")[..., shift[2] :]
    nibabel.save(nibabel.Nifti1Image(values, affine), folder / "ct.nii")
    return folder / "ct.nii", box


@pytest.fixture(scope="module")
def baseline(biokern, tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    image, box = scan(biokern, folder / "scan")
    biokern("tumor", image, "--box", box, "--no-report", "-o", folder / "result")
    return folder / "result"


def follow(biokern, baseline, folder, *words, **phantom):
    image, _ = scan(biokern, folder / "scan", shift=(5, 3, 2), **phantom)
    result = biokern.result("tumor", image, "--baseline", baseline, *words, out=folder / "result")
    (row,) = csv.DictReader((folder / "result/response.csv").read_text().splitlines())
    assert result["summary"]["response"]["category"] == row["category"]
    return row


@pytest.mark.parametrize(("diameter", "category"), [(44, "SD"), (80, "PD")])
def test_the_change_is_the_phantoms(biokern, baseline, tmp_path, diameter, category):
    row = follow(biokern, baseline, tmp_path, "--no-report", diameter=diameter)
    assert row["category"] == category
    assert float(row["change_percent"]) == pytest.approx(100 * (diameter / 44 - 1), abs=12)


def test_a_lesion_that_has_gone_is_a_complete_response(biokern, baseline, tmp_path):
    row = follow(biokern, baseline, tmp_path, contrast=0)
    assert (row["category"], row["finding"], float(row["size_mm"])) == ("CR", "absent", 0)
    assert "Complete response" in (tmp_path / "result/report.html").read_text()


def test_a_follow_up_without_the_baselines_channel_is_told_so(biokern, baseline, tmp_path):
    shutil.copytree(baseline, tmp_path / "before")
    prompt = json.loads((baseline / "prompt.json").read_text())
    (tmp_path / "before/prompt.json").write_text(json.dumps({**prompt, "channels": 1}))
    follow(biokern, tmp_path / "before", tmp_path, "--no-report")
    codes = json.loads((tmp_path / "result/result.json").read_text())["warning_codes"]
    assert {"code": "channels_missing", "option": "channel"} in codes


def test_regrowth_counts_from_the_nadir(biokern, baseline, tmp_path):
    first = follow(biokern, baseline, tmp_path / "a", "--no-report", diameter=24)
    second = follow(biokern, tmp_path / "a/result", tmp_path / "b", "--no-report", diameter=36)
    assert (first["category"], second["category"]) == ("PR", "PD")
    assert (second["baseline_mm"], second["nadir_sum_mm"]) == (first["baseline_mm"], first["size_mm"])


def test_a_baseline_without_its_record_is_measured_again_from_its_scan(biokern, baseline, tmp_path):
    (tmp_path / "old").mkdir()
    shutil.copy(baseline / "prompt.json", tmp_path / "old")
    image = baseline.parent / "scan/ct.nii"
    assert "--baseline-image" in biokern.refusal("tumor", image, "--baseline", tmp_path / "old", "-o", tmp_path / "out")
    row = follow(biokern, tmp_path / "old", tmp_path, "--baseline-image", image, "--node", 1, "--no-report")
    short_axis = json.loads((baseline / "result.json").read_text())["summary"]["lesions"][0]["short_axis_mm"]
    assert (row["node"], float(row["baseline_mm"])) == ("1", pytest.approx(short_axis, abs=1e-3))


def test_other_anatomy_cannot_be_registered(biokern, baseline, tmp_path):
    z, y, x = np.indices((30, 60, 60))
    ball = 100 * (np.hypot(np.hypot(x - 30, y - 30), z - 15) < 20) + np.random.default_rng(1).normal(0, 9, x.shape)
    nibabel.save(nibabel.Nifti1Image(ball.T.astype("f4"), np.diag([4, 4, 4, 1])), tmp_path / "head.nii")
    message = biokern.refusal("tumor", tmp_path / "head.nii", "--baseline", baseline, "-o", tmp_path / "out")
    assert "cannot be registered" in message

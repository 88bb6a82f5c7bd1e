"""`biokern lumen` on the forms in which pullbacks are stored."""

import csv
import json

import nibabel
import numpy as np
import pytest
import scipy.io
import tifffile
from PIL import Image

SIZE = ("--frames", 6, "--size", 350)
SCALE = ("--pixel-size", 0.02, "--frame-pitch", 0.2)


@pytest.fixture(scope="module")
def phantom(biokern, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pullback")
    biokern("simulate", "pullback", *SIZE, "-o", folder)
    biokern("convert", folder / "pullback.dcm", folder / "frames.npy")
    return folder


def areas(path):
    with path.open() as file:
        return np.array([float(row["area_mm2"]) for row in csv.DictReader(file)])


@pytest.mark.parametrize("form", [(), ("--sepia",), ("--a-lines", 504)])
def test_dicom_brings_its_own_calibration(biokern, tmp_path, form):
    biokern("simulate", "pullback", *SIZE, *form, "-o", tmp_path / "in")
    result = biokern.result("lumen", tmp_path / "in/pullback.dcm", out=tmp_path / "out")
    truth = areas(tmp_path / "in/truth.csv")
    assert np.allclose(areas(tmp_path / "out/frames.csv"), truth, rtol=0.02)
    assert result["summary"]["volume_mm3"] == pytest.approx(truth.sum() * 0.2, rel=0.02)
    found, true = (np.asarray(nibabel.load(tmp_path / n).dataobj) for n in ("out/mask.nii.gz", "in/truth.nii.gz"))
    assert 2 * (found & true).sum() / (found.sum() + true.sum()) > 0.985
    assert len(json.loads((tmp_path / "out/contours.json").read_text())["frames"][5]["x"]) == 360
    assert (tmp_path / "out/lumen.stl").stat().st_size > 84


def test_stacks_and_folders_give_what_dicom_gives(biokern, phantom, tmp_path):
    biokern("lumen", phantom / "pullback.dcm", "-o", tmp_path / "out")
    expected = areas(tmp_path / "out/frames.csv")
    frames = np.load(phantom / "frames.npy")
    tifffile.imwrite(tmp_path / "stack.tif", frames)
    tifffile.imwrite(tmp_path / "deep.tif", frames.astype("u2") * 200)
    (tmp_path / "folder").mkdir()
    for number, frame in enumerate(frames, start=8):
        Image.fromarray(frame).save(tmp_path / f"folder/frame{number}.png")
    for name, tolerance in ("stack.tif", 0), ("folder", 0), ("deep.tif", 0.003):
        assert "--pixel-size" in biokern.refusal("lumen", tmp_path / name, "-o", tmp_path / "none")
        biokern("lumen", tmp_path / name, *SCALE, "-o", tmp_path / "out")
        assert np.allclose(areas(tmp_path / "out/frames.csv"), expected, rtol=tolerance), name

    Image.fromarray(frames[0, :300]).save(tmp_path / "folder/frame10.png")
    assert "frame10.png" in biokern.refusal("lumen", tmp_path / "folder", *SCALE, "-o", tmp_path / "none")
    assert not (tmp_path / "none").exists()


def test_corrections_are_saved_and_replayed(biokern, phantom, tmp_path):
    edits = ("--pin", "frame=1,x=300,y=174.5", "--exclude", "2:4", "--frames", "1:6")
    first = biokern.result("lumen", phantom / "pullback.dcm", *edits, out=tmp_path)
    contours = (tmp_path / "contours.json").read_text()
    assert json.loads(contours)["frames"][1]["x"][0] == pytest.approx(300, abs=0.05)
    assert first["summary"]["minimum"]["frame"] in (1, 4)
    again = biokern.result(
        "lumen", phantom / "pullback.dcm", "--corrections", tmp_path / "corrections.json", out=tmp_path
    )
    assert again["summary"] == first["summary"]
    assert (tmp_path / "contours.json").read_text() == contours


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ({"schema": "biokern.corrections/3"}, "edits.json"),
        ({"schema": "biokern.corrections/1", "exclude": [1]}, "unknown field"),
        ({"schema": "biokern.corrections/1", "pullback": {"width": 350, "height": 350, "frames": 9}}, "350x350x9"),
    ],
)
def test_foreign_corrections_are_refused(biokern, phantom, tmp_path, document, words):
    (tmp_path / "edits.json").write_text(json.dumps(document))
    flags = ("--corrections", tmp_path / "edits.json", "-o", tmp_path / "out")
    assert words in biokern.refusal("lumen", phantom / "pullback.dcm", *flags)


def test_the_real_pullback_has_its_labelled_minimum(biokern, real_data, tmp_path):
    result = biokern.result("lumen", real_data / "lumen/pullback/frames", "--pixel-size", 1 / 149.4, out=tmp_path)
    assert result["summary"]["minimal_lumen_area_mm2"] == pytest.approx(2.59, rel=0.03)
    assert any("--frame-pitch" in warning for warning in result["warnings"])


def test_a_mask_written_in_parts_has_each_frames_own_area(biokern, tmp_path):
    biokern("simulate", "pullback", "--frames", 80, "--size", 350, "-o", tmp_path)  # Two parts end within a frame.
    biokern("lumen", tmp_path / "pullback.dcm", "--no-report", "-o", tmp_path / "out")
    mask = np.asanyarray(nibabel.load(tmp_path / "out/mask.nii.gz").dataobj)
    assert mask.sum(axis=(0, 1)) * 0.02**2 == pytest.approx(areas(tmp_path / "out/frames.csv"), rel=0.005)


def test_a_matlab_stack_has_its_frames_last(biokern, phantom, tmp_path):
    scipy.io.savemat(tmp_path / "stack.mat", {"frames": np.load(phantom / "frames.npy").transpose(1, 2, 0)})
    biokern("lumen", tmp_path / "stack.mat", *SCALE, "-o", tmp_path / "out")
    assert areas(tmp_path / "out/frames.csv") == pytest.approx(areas(phantom / "truth.csv"), rel=0.02)

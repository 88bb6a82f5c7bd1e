"""A result loses nothing that a user made, and holds nothing that names a patient."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from cohorts import gel_rows, statuses, write_manifest
from dicom_files import instance, save
from PIL import Image

NAME = "Zq_Placeholder 1999"
EDITS = '{"schema": "biokern.gel-edits/1", "edits": [{"action": "add", "points": [{"x": 50, "y": 50}]}]}'


@pytest.fixture
def gel(biokern, tmp_path):
    return tmp_path / gel_rows(biokern, tmp_path, 1)[0]["input"]


def kept(folder):
    return {path.name: path.read_text() for path in folder.glob("kept-*/*")}


def test_a_rerun_keeps_a_copy_of_what_was_changed(biokern, gel, tmp_path):
    command, out = ("gel", "detect", gel, "--no-report", "-o", tmp_path / "out"), tmp_path / "out"
    for _ in range(2):
        biokern(*command)
    assert kept(out) == {}
    (out / "spots.csv").write_text("mine")
    assert "kept-1" in biokern(*command).stderr
    assert kept(out) == {"spots.csv": "mine"}


def test_marks_that_a_rerun_drops_are_kept(biokern, gel, tmp_path):
    command, out = ("gel", "detect", gel, "--no-report", "-o", tmp_path / "out"), tmp_path / "out"
    (tmp_path / "edits.json").write_text(EDITS)
    biokern(*command, "--edits", tmp_path / "edits.json")
    biokern(*command, "--edits", out / "edits.json")
    assert kept(out) == {}
    biokern(*command)
    assert json.loads(kept(out)["edits.json"]) == json.loads(EDITS)


def test_a_batch_keeps_an_edited_row_and_an_edited_summary(biokern, tmp_path):
    manifest, out = write_manifest(tmp_path / "m.csv", gel_rows(biokern, tmp_path, 1)), tmp_path / "out"
    biokern("batch", manifest, "-o", out)
    for name in "g0/spots.csv", "summary.csv":
        (out / name).write_text("mine")
    biokern("batch", manifest, "-o", out)
    assert (kept(out / "g0"), kept(out)) == ({"spots.csv": "mine"}, {"summary.csv": "mine"})


def test_no_output_replaces_a_file_of_the_folder_that_is_read(biokern, tmp_path):
    frames = tmp_path / "frames"
    frames.mkdir()
    for i in range(3):
        tifffile.imwrite(frames / f"f{i}.tif", np.full((4, 5), i, np.uint8))
    before = {path: path.read_bytes() for path in frames.iterdir()}
    biokern.refusal("convert", frames, frames / "f1.tif")
    manifest = write_manifest(tmp_path / "m.csv", [{"id": "frames", "command": "lumen", "input": "frames"}])
    assert "is an input" in biokern.attempt("batch", manifest, "-o", tmp_path).stderr
    assert {path: path.read_bytes() for path in frames.iterdir()} == before


def test_a_replaced_file_keeps_its_mode_and_its_link(biokern, gel, tmp_path):
    (tmp_path / "real.npy").touch(0o600)
    (tmp_path / "link.npy").symlink_to("real.npy")
    biokern("convert", gel, tmp_path / "link.npy")
    assert np.load(tmp_path / "real.npy").shape == (160, 160)
    assert (tmp_path / "real.npy").stat().st_mode & 0o777 == 0o600


def test_runs_into_one_folder_leave_one_whole_result(biokern, tmp_path):
    command = ["simulate", "sequences", "--pairs", "3", "--threads", "1", "--seed"]
    runs = [subprocess.Popen([biokern.path, *command, str(seed), "-o", tmp_path / "out"]) for seed in range(1, 9)]
    assert [run.wait() for run in runs] == [0] * 8
    record = json.loads((tmp_path / "out/result.json").read_text())
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == sorted(record["files"])
    alone = biokern.result(*command, record["settings"]["seed"], out=tmp_path / "alone")
    assert all(
        (tmp_path / "out" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()
        for name in alone["files"]
        if name != "result.json"
    )


def test_no_path_reaches_a_file_that_is_shared(biokern, gel, tmp_path):
    folder = tmp_path / NAME
    folder.mkdir()
    shutil.copy(gel, folder / f"{NAME}.tif")
    (folder / f"{NAME}.csv").write_text("x,y,pi,remark\n10,10,4,a\n90,90,7,b\n")
    row = {"command": "gel detect", "input": f"{NAME}/{NAME}.tif", "known-spots": f"{NAME}/{NAME}.csv"}
    rows = [{"id": "a"} | row, {"id": "b"} | row | {"input": f"{NAME}/{NAME} 2.tif"}]
    done = biokern.attempt("batch", write_manifest(tmp_path / "m.csv", rows), "-o", tmp_path / "out")
    assert NAME in done.stderr
    assert statuses(tmp_path / "out") == {"a": "flagged", "b": "failed"}
    shared = [path for path in (tmp_path / "out").rglob("*") if path.is_file() and ".batch" not in path.parts]
    assert len(shared) > 8
    assert [path.name for path in shared if b"Zq_" in path.read_bytes()] == []


def test_burned_in_text_stays_out_of_the_pictures(biokern, gel, tmp_path):
    path = save(instance(tifffile.imread(gel), BurnedInAnnotation="YES"), tmp_path / "a.dcm")
    assert "burned" in biokern("gel", "detect", path, "-o", tmp_path / "shared").stderr
    biokern("gel", "detect", path, "--identifiable", "-o", tmp_path / "own")
    assert Image.open(tmp_path / "shared/overlay.png").size == (520, 100)
    assert np.ptp(Image.open(tmp_path / "own/overlay.png").size) == 0
    assert (tmp_path / "shared/report.html").read_text().count("data:image") == 1

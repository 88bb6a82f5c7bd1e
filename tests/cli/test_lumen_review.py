"""`biokern lumen`: accepting frames, references, stents and baselines."""

import csv
import json
import shutil

import numpy as np
import pytest

SCALE = ("--pixel-size", 0.028, "--frame-pitch", 0.2, "--no-report")


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def codes(result):
    return {warning["code"] for warning in result["warning_codes"]}


@pytest.fixture(scope="module")
def frames_of(biokern, tmp_path_factory):
    def simulate(*flags):
        folder = tmp_path_factory.mktemp("pullback")
        biokern("simulate", "pullback", "--frames", 36, "--size", 250, *flags, "-o", folder)
        biokern("convert", folder / "pullback.dcm", folder / "frames.npy")
        return folder / "frames.npy"

    return simulate


@pytest.fixture(scope="module")
def before(biokern, frames_of):
    frames = frames_of()
    biokern("lumen", frames, *SCALE, "-o", frames.parent / "out")
    return frames


def test_accepted_frames_and_references_are_stored_and_replayed(biokern, frames_of, tmp_path):
    frames = frames_of("--blood", 0.6)
    plain = biokern.result("lumen", frames, *SCALE, out=tmp_path / "plain")
    assert plain["summary"]["flagged_frames"] == 36
    assert "doubtful_minimum" in codes(plain)
    first = biokern.result("lumen", frames, *SCALE, "--accept", "0:36", "--reference", "4,30", out=tmp_path / "a")
    summary = first["summary"]
    assert (summary["flagged_frames"], summary["cautions"], first["warnings"]) == (0, "", [])
    assert summary["minimum"] == plain["summary"]["minimum"]
    (lesion,) = rows(tmp_path / "a/lesions.csv")
    assert (lesion["reference_before_frame"], lesion["reference_after_frame"]) == ("4", "30")
    assert float(lesion["area_stenosis"]) == pytest.approx(0.54, abs=0.02)
    assert float(lesion["diameter_stenosis"]) == pytest.approx(0.32, abs=0.02)
    again = biokern.result(
        "lumen", frames, *SCALE, "--corrections", tmp_path / "a/corrections.json", out=tmp_path / "b"
    )
    assert again["summary"] == summary


def test_corrections_of_the_first_format_open_whole(biokern, before, tmp_path):
    stored = {
        "pullback": {"width": 250, "height": 250, "frames": 36},
        "pins": [{"frame": 1, "x": 200.0, "y": 125.0}],
        "excluded": [7],
        "range": {"begin": 1, "end": 30},
    }
    (tmp_path / "old.json").write_text(json.dumps({"schema": "biokern.corrections/1", **stored}))
    biokern("lumen", before, *SCALE, "--corrections", tmp_path / "old.json", "-o", tmp_path / "out")
    written = json.loads((tmp_path / "out/corrections.json").read_text())
    assert written == {"schema": "biokern.corrections/2", **stored, "accepted": [], "references": []}


@pytest.mark.parametrize("flag", ["--accept", "--reference", "--exclude"])
def test_a_frame_outside_the_pullback_is_refused(biokern, before, tmp_path, flag):
    assert f"{flag} is 36, but the frames are 0:36" in biokern.refusal(
        "lumen", before, *SCALE, flag, 36, "-o", tmp_path / "out"
    )


def test_two_lesions_are_listed(biokern, before, tmp_path):
    np.save(tmp_path / "two.npy", np.concatenate([np.load(before)] * 2))
    biokern("lumen", tmp_path / "two.npy", *SCALE, "-o", tmp_path / "out")
    assert [int(row["frame"]) for row in rows(tmp_path / "out/lesions.csv")] == pytest.approx([17.5, 53.5], abs=1)


def test_a_stent_is_measured_against_its_baseline(biokern, frames_of, before, tmp_path):
    after = np.load(frames_of("--stenosis", 0.1, "--struts", 10, "--stent-share", 0.5))
    np.save(tmp_path / "after.npy", np.rot90(after[5:], -1, (1, 2)))
    flags = (*SCALE, "--stent", "--baseline", before.parent / "out")
    summary = biokern.result("lumen", tmp_path / "after.npy", *flags, out=tmp_path / "out")["summary"]
    assert summary["baseline"]["offset_mm"] == pytest.approx(1)
    assert summary["baseline"]["rotation_degrees"] == pytest.approx(90, abs=4)
    assert summary["baseline"]["at_baseline_minimum"]["gain_mm2"] == pytest.approx(0.45 * np.pi * 1.5**2, rel=0.05)
    gain = rows(tmp_path / "out/gain.csv")
    assert [int(row["baseline_frame"]) for row in gain] == list(range(5, 36))
    assert (summary["stent"]["first_frame"], summary["stent"]["last_frame"]) == (4, 21)
    struts = rows(tmp_path / "out/struts.csv")
    assert list(struts[0])[:4] == ["frame", "x", "y", "distance_mm"]
    assert 150 <= len(struts) <= 180
    assert len(rows(tmp_path / "out/malappositions.csv")) == 1


def test_a_baseline_may_be_polar_or_of_the_first_format(biokern, frames_of, before, tmp_path):
    polar = frames_of("--a-lines", 300).with_name("pullback.dcm")
    biokern("lumen", polar, "--no-report", "-o", tmp_path / "polar")
    table = (tmp_path / "polar/frames.csv").read_text().splitlines()
    (tmp_path / "polar/frames.csv").write_text("\n".join(",".join(line.split(",")[:11]) for line in table))
    found = biokern.result("lumen", before, *SCALE, "--baseline", tmp_path / "polar", out=tmp_path / "out")["summary"][
        "baseline"
    ]
    assert (found["offset_mm"], found["rotation_degrees"], found["matched_frames"]) == (0, 0, 36)
    assert found["mean_gain_mm2"] == pytest.approx(0, abs=0.05)


def test_a_baseline_of_another_vessel_or_of_nothing_is_refused(biokern, frames_of, before, tmp_path):
    flags = (*SCALE, "-o", tmp_path / "out", "--baseline")
    assert "another vessel" in biokern.refusal("lumen", frames_of("--seed", 2), *flags, before.parent / "out")
    assert "no result of biokern lumen" in biokern.refusal("lumen", before, *flags, before.parent)
    shutil.copytree(before.parent / "out", tmp_path / "cut")
    (tmp_path / "cut/frames.csv").write_text("\n".join((tmp_path / "cut/frames.csv").read_text().splitlines()[:20]))
    assert "frames.csv has 19" in biokern.refusal("lumen", before, *flags, tmp_path / "cut")
    assert not (tmp_path / "out").exists()


def test_flags_do_not_change_the_real_stenosis(biokern, real_data, tmp_path):
    (tmp_path / "frames").mkdir()
    for folder in "pullback", "more":
        for path in (real_data / "lumen" / folder / "frames").iterdir():
            (tmp_path / "frames" / path.name).symlink_to(path)
    flags = ("--pixel-size", 1 / 149.4, "--frame-pitch", 0.2, "--stent", "--no-report")
    result = biokern.result("lumen", tmp_path / "frames", *flags, out=tmp_path / "out")
    assert result["summary"]["area_stenosis"] == pytest.approx(0.513, abs=0.01)
    assert codes(result) == {"pullback_end", "no_stent"}
    assert 9 <= result["summary"]["flagged_frames"] <= 14


@pytest.mark.parametrize(
    ("name", "reasons"),
    [
        ("radboud/branch", "side_branch"),
        ("radboud/blood1", "blood"),
        ("radboud/blood3", "blood"),
        ("radboud/plain", ""),
    ],
)
def test_real_flags_name_what_is_there(biokern, real_data, tmp_path, name, reasons):
    listed = csv.DictReader((real_data / "lumen/frames.tsv").read_text().splitlines(), delimiter="\t")
    (row,) = (row for row in listed if row["file"] == f"{name}.png")
    biokern("lumen", real_data / "lumen" / row["file"], "--pixel-size", row["pixel_mm"], "--no-report", "-o", tmp_path)
    assert rows(tmp_path / "frames.csv")[0]["reasons"] == reasons


def test_a_catheter_is_found_beside_burned_in_lines(biokern, real_data, tmp_path):
    result = biokern.result("lumen", real_data / "lumen/stents/q5.png", "--pixel-size", 0.01818, out=tmp_path)
    assert "no_catheter" not in codes(result)

"""`gel detect` and `gel compare`."""

import csv
import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage, stats


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def column(path, name):
    return np.array([float(row[name]) for row in rows(path)])


@pytest.fixture(scope="module")
def study(biokern, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    biokern("simulate", "gel", "--size", 200, "--spots", 50, "--spot-sigma", 3, "--replicates", 3, "-o", folder)
    return folder


def design(folder, study, groups, separator=",", start=""):
    names = [f"{group}{i}.tif" for group in ("control", "treated") for i in (1, 2, 3)]
    lines = [f"file{separator}group"] + [
        f"{study / name}{separator}{group}" for name, group in zip(names, groups, strict=True)
    ]
    (folder / "design.csv").write_text(start + "\n".join(lines))
    return folder / "design.csv"


def test_labels_table_edits_and_calibration_agree(biokern, study, tmp_path):
    biokern("gel", "detect", study / "control1.tif", "-o", tmp_path / "a")
    spots = rows(tmp_path / "a/spots.csv")
    labels = tifffile.imread(tmp_path / "a/labels.tif")
    assert np.bincount(labels.ravel())[1:].tolist() == [int(spot["area"]) for spot in spots]

    point = {axis: float(spots[3][axis]) for axis in "xy"}
    edits = {"schema": "biokern.gel-edits/1", "edits": [{"action": "delete", "points": [point]}]}
    (tmp_path / "edits.json").write_text(json.dumps(edits))
    (tmp_path / "known.csv").write_text("x;y;pI;Weight (kDa)\n0;0;4,5;100\n100;100;6,5;10\n")
    flags = "--edits", tmp_path / "edits.json", "--known-spots", tmp_path / "known.csv"
    assert (
        biokern.result("gel", "detect", study / "control1.tif", *flags, out=tmp_path / "b")["summary"]["spots"]
        == len(spots) - 1
    )
    assert json.loads((tmp_path / "b/edits.json").read_text()) == edits
    table = tmp_path / "b/spots.csv"
    np.testing.assert_allclose(column(table, "weight_kda"), 10 ** (2 - column(table, "y") / 100), rtol=1e-5)
    np.testing.assert_allclose(column(table, "pi"), 4.5 + column(table, "x") / 50, rtol=1e-5)


def test_a_colour_scan_is_read_as_light(biokern, tmp_path):
    """A blue stain clips red and green long before it is at its deepest."""
    y, x = np.mgrid[:80, :80]
    light = 200 - 170 * np.exp(-((x - 40.0) ** 2 + (y - 38.0) ** 2) / 50)
    blue = np.minimum(light / 0.114**0.5, 240)
    others = np.sqrt(np.maximum(light**2 - 0.114 * blue**2, 0) / 0.886)
    assert others.min() < 1
    Image.fromarray(np.dstack([others, others, blue]).round().astype(np.uint8)).save(tmp_path / "scan.png")
    biokern("gel", "detect", tmp_path / "scan.png", "--no-report", "-o", tmp_path / "out")
    assert column(tmp_path / "out/spots.csv", "volume").max() == pytest.approx(170 * 50 * np.pi, rel=0.02)


def test_a_blank_gel_gives_an_empty_table(biokern, tmp_path):
    tifffile.imwrite(tmp_path / "blank.tif", np.full((50, 60), 200, np.uint8))
    biokern("gel", "detect", tmp_path / "blank.tif", "-o", tmp_path / "out")
    assert (tmp_path / "out/spots.csv").read_text().startswith("id,x,y,area,height,volume")
    assert not rows(tmp_path / "out/spots.csv")


@pytest.mark.parametrize("groups", ["aaabbb", "aabbcc"])
def test_statistics_equal_scipys(biokern, study, tmp_path, groups):
    biokern("gel", "compare", design(tmp_path, study, groups), "--test", "welch", "-o", tmp_path / "out")
    logs = np.log2(np.loadtxt(tmp_path / "out/volumes.csv", delimiter=",", skiprows=1)[:, 3:])
    logs -= np.median(logs - logs.mean(1, keepdims=True), axis=0)
    parts = np.split(logs, len(set(groups)), axis=1)
    p = (
        stats.ttest_ind(*parts, axis=1, equal_var=False).pvalue
        if len(parts) == 2
        else stats.f_oneway(*parts, axis=1).pvalue
    )
    table = tmp_path / "out/differential.csv"
    np.testing.assert_allclose(column(table, "log2_fold_change"), parts[1].mean(1) - parts[0].mean(1), atol=1e-5)
    np.testing.assert_allclose(column(table, "p"), p, rtol=1e-3)
    np.testing.assert_allclose(column(table, "q"), stats.false_discovery_control(p), rtol=1e-3)


def test_a_spreadsheets_design_gives_the_same_result_and_its_text_stays_text(biokern, study, tmp_path):
    biokern("gel", "compare", design(tmp_path, study, "aaabbb"), "-o", tmp_path / "clean")
    sheet = design(tmp_path, study, ["<i>"] * 3 + ["=1+1"] * 3, ";", "\ufeffMy study;\r\n;\r\n")
    biokern("gel", "compare", sheet, "-o", tmp_path / "out")
    assert (tmp_path / "out/differential.csv").read_text() == (tmp_path / "clean/differential.csv").read_text()
    assert "<i>" not in (tmp_path / "out/report.html").read_text()


def test_an_accent_stored_in_two_ways_names_one_group(biokern, study, tmp_path):
    sheet = design(tmp_path, study, [*"aaa\u00e9\u00e9", "e\u0301"])
    result = biokern.result("gel", "compare", sheet, "--no-report", out=tmp_path / "out")
    assert result["summary"]["groups"] == ["a", "\u00e9"]


@pytest.mark.parametrize(
    ("groups", "words"),
    [("aaaaab", "'b' has one replicate"), ("aaAbbb", "row 4 has 'A'"), (["a"] * 5 + [""], "row 7 has no group")],
)
def test_a_bad_design_is_explained(biokern, study, tmp_path, groups, words):
    assert words in biokern.refusal("gel", "compare", design(tmp_path, study, groups), "-o", tmp_path / "out")


def test_known_warps_of_a_real_gel_are_recovered(biokern, real_data, tmp_path):
    gel = np.array(Image.open(real_data / "gel/plasma/swiss.tif").convert("L")).astype(float)
    rng = np.random.default_rng(1)

    def source(x, y, k):
        """Where pixel (x, y) of copy k comes from: shifted, turned, stretched and bent."""
        bent_x, bent_y = x + 6 * np.sin(y / 90 + k), y + 6 * np.sin(x / 110 + 2 * k)
        return (1 + 0.02 * k) * bent_x - 0.03 * k * (bent_y - 290) - 9 * k, bent_y + 0.03 * k * (bent_x - 290) + 7 * k

    y, x = np.indices(gel.shape)
    for k in range(4):
        copy = ndimage.map_coordinates(gel, source(x, y, k)[::-1], mode="nearest") if k else gel
        tifffile.imwrite(tmp_path / f"{k}.tif", (copy + rng.normal(0, 1, gel.shape)).astype("f4"))
    (tmp_path / "design.csv").write_text("file,group\n0.tif,a\n1.tif,a\n2.tif,b\n3.tif,b\n")
    biokern(
        "gel",
        "compare",
        tmp_path / "design.csv",
        "--max-q",
        1,
        "--min-fold-change",
        1,
        "--no-report",
        "-o",
        tmp_path / "out",
    )
    table = tmp_path / "out/picking.csv"
    for k in 1, 2, 3:
        back_x, back_y = source(column(table, f"x {k}.tif"), column(table, f"y {k}.tif"), k)
        error = np.median(np.hypot(back_x - column(table, "x"), back_y - column(table, "y")))
        print(f"median alignment error of copy {k}: {error:.3f} px")
        assert error <= 0.5


def test_a_comparison_keeps_the_order_of_its_columns(biokern, study, tmp_path):
    sheet = design(tmp_path, study, "aaabbb")
    (tmp_path / "known.csv").write_text("x,y,pI\n0,0,4.5\n100,100,6.5\n")
    flags = "--known-spots", tmp_path / "known.csv", "--max-q", 1, "--min-fold-change", 1, "--no-report"
    biokern("gel", "compare", sheet, *flags, "-o", tmp_path / "out")
    shared = ["id", "x", "y", "log2_fold_change", "p", "q", "cv", "saturated", "overlapping"]
    places = [f"{axis} {row['file']}" for row in rows(sheet)[1:] for axis in "xy"]
    assert list(rows(tmp_path / "out/differential.csv")[0]) == [*shared, "pi", "matched"]
    assert list(rows(tmp_path / "out/picking.csv")[0]) == [*shared, *places, "pi"]


def test_dige_channels_share_a_warp_and_landmarks_place_a_turned_gel(biokern, study, tmp_path):
    first, second = (tifffile.imread(study / f"{group}1.tif").astype("f4") for group in ("control", "treated"))
    lines = ["file,group,gel,channel"]
    for gel, turn in ("A", 0), ("B", 2):
        for channel, group, image in ("Cy2", "Standard", first), ("Cy3", "a", first * 2), ("Cy5", "b", first / 2):
            noise = np.roll(second - ndimage.median_filter(second, 3), len(lines), 0).clip(-60, 60)
            tifffile.imwrite(tmp_path / f"{gel}{channel}.tif", np.rot90(image + noise / 9, turn))
            lines.append(f"{gel}{channel}.tif,{group},{gel},{channel}")
    (tmp_path / "design.csv").write_text("\n".join(lines))
    command = "gel", "compare", tmp_path / "design.csv", "--no-report"
    assert "BCy2.tif cannot be aligned" in biokern.refusal(*command, "-o", tmp_path / "out")

    marks = "".join(f"BCy5.tif,{199 - x},{199 - y},{x},{y}\n" for x, y in [(20, 20), (180, 30), (90, 170)])
    (tmp_path / "marks.csv").write_text("file,x,y,reference_x,reference_y\n" + marks)
    result = biokern.result(*command, "--landmarks", tmp_path / "marks.csv", out=tmp_path / "out")
    assert result["settings"]["normalisation"] == "standard"
    assert (result["summary"]["groups"], result["summary"]["picked"]) == (["a", "b"], 0)
    ratios = column(tmp_path / "out/volumes.csv", "BCy3.tif") / column(tmp_path / "out/volumes.csv", "ACy5.tif")
    assert np.median(ratios) == pytest.approx(4, rel=0.02)


def test_subjects_are_paired_and_every_spot_has_a_place_on_every_image(biokern, study, tmp_path):
    names = [f"{group}{i}.tif" for group in ("control", "treated") for i in (1, 2, 3)]
    rng = np.random.default_rng(1)
    gel = tifffile.imread(study / names[0]).astype("f4")
    ground = ndimage.gaussian_filter(ndimage.grey_closing(ndimage.gaussian_filter(gel, 2), 41), 8)
    y, x = np.indices(gel.shape)
    for i, name in enumerate(names):
        # The subjects differ up to sevenfold, and the treatment doubles the top left.
        amount = np.exp(np.sin(x / 25 + y / 30 + 2 * (i % 3))) * np.where((x < 80) & (y < 80) & (i >= 3), 2, 1)
        image = np.roll((ground - gel) * amount, (i, 2 * i), (0, 1)) + rng.normal(0, 60, gel.shape)
        tifffile.imwrite(tmp_path / name, image.astype("f4"))

    def picked(heading):
        lines = [f"{name},{name[0]},s{i % 3}\n" for i, name in enumerate(names)]
        (tmp_path / "design.csv").write_text(f"file,group,{heading}\n" + "".join(lines))
        return biokern.result("gel", "compare", tmp_path / "design.csv", out=tmp_path / "out")["summary"]["picked"]

    assert picked("#note") == 0
    assert picked("Subject") >= 4
    assert max(column(tmp_path / "out/picking.csv", axis).max() for axis in "xy") < 85
    for axis, step in ("x", 2), ("y", 1):
        places = column(tmp_path / "out/positions.csv", axis).reshape(-1, 6) - step * np.arange(6)
        assert np.median(abs(places - column(tmp_path / "out/volumes.csv", axis)[:, None])) < 0.3

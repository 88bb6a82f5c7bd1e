"""Design sheets and known spots, as people save them."""

import csv
import shutil

import pytest


@pytest.fixture(scope="module")
def gels(biokern, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gels")
    biokern("simulate", "gel", "--size", 200, "--spots", 30, "--replicates", 2, "-o", folder)
    shutil.copy(folder / "control1.tif", folder / "copy.tif")
    return folder


def design(notes=("a", "b", "c", "d"), heading="#note", second="control2"):
    names = ["control1", second, "treated1", "treated2"]
    rows = [f"{name}.tif,{'ct'[i // 2]},{note}\n" for i, (name, note) in enumerate(zip(names, notes, strict=True))]
    return f"file,group,{heading}\n" + "".join(rows)


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (design(['"smeared', "b", "c", "d"]).encode(), "row 2 has a quotation mark"),
        (design(["again", '"', '"', "d"]).encode(), "row 3 has a quotation mark"),
        (design(["a", "10 µM", "c", "d"]).encode("cp1252"), "line 3 is not UTF-8"),
        (design().encode("utf-16"), "line 1 is not UTF-8"),
    ],
    ids=["unclosed", "ditto", "Windows", "UTF-16"],
)
def test_a_refusal_names_the_true_cause(biokern, gels, tmp_path, data, fault):
    (gels / "sheet.csv").write_bytes(data)
    assert fault in biokern.refusal("gel", "compare", gels / "sheet.csv", "-o", tmp_path / "out")


def test_one_scan_under_two_names_counts_once(biokern, gels, tmp_path):
    (gels / "sheet.csv").write_text(design(second="copy"))
    said = biokern("gel", "compare", gels / "sheet.csv", "--no-report", "-o", tmp_path).stderr
    assert "copy.tif is a copy of control1.tif, and was left out" in said
    assert "copy.tif,c,copy," in (tmp_path / "images.csv").read_text()


def test_notes_are_free_and_other_columns_are_named(biokern, gels, tmp_path):
    def run(text):
        (gels / "sheet.csv").write_text(text)
        said = biokern("gel", "compare", gels / "sheet.csv", "--no-report", "-o", tmp_path).stderr
        return (tmp_path / "differential.csv").read_text(), "not used: 'gel'" in said

    table, _ = run(design())
    assert run(design(['"two\nlines"', '5" wide', '"a, b"', ""])) == (table, False)
    assert run(design([1, 2, 1, 2], "Gel")) == (table, True)


def test_a_weight_may_have_its_usual_headings(biokern, gels, tmp_path):
    columns = []
    for heading, unit in ("weight_kda", 1), ("MW (kDa)", 1), ("Mass [Da]", 1000):
        (tmp_path / "known.csv").write_text(f"x,y,pI,{heading}\n10,10,4,{96 * unit}\n190,190,7,{16 * unit}\n")
        words = "gel", "detect", gels / "control1.tif", "--no-report", "--known-spots", tmp_path / "known.csv"
        biokern(*words, "-o", tmp_path / "out")
        with (tmp_path / "out/spots.csv").open() as file:
            columns.append([float(row["weight_kda"]) for row in csv.DictReader(file)])
    assert columns[0] == pytest.approx(columns[1]) == columns[2]

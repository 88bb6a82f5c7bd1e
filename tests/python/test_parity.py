"""Every job leaves the same files, settings, warnings and errors through the command line, a batch and Python."""

import csv
import json
import re
import subprocess
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from numpy import s_

import biokern
from biokern import align, cgra, gel, lumen, maxflow, simulate, strain, tumor

FIR = "biokern.cgra.graph/1\nx = load base=0 loops=16:1\na = mul x 2\ny = store a base=16 loops=16:1\n"
GRID = "p max 6 5\nn 1 s\nn 2 t\na 1 3 9\na 3 4 4\na 4 2 9\na 1 2 5\na 3 5 1\n"
PROMPT = {"prompt": "ct/prompt.json"}


class Case(NamedTuple):
    command: str
    inputs: str
    #: As a user types them. A list repeats its flag.
    flags: dict
    #: The codes of the warnings, or a part of the refusal.
    expected: set | str = set()
    #: Python's own values, for those flags that have any.
    values: dict = {}


FUNCTIONS = {
    "gel detect": gel.detect,
    "gel compare": gel.compare,
    "tumor": tumor.segment,
    "lumen": lumen.segment,
    "strain": strain.track,
    "maxflow": maxflow.solve_dimacs,
    "cgra run": cgra.simulate,
    "cgra sweep": cgra.sweep,
    "simulate gel": simulate.gel_study,
    "simulate ct": simulate.ct,
    "simulate pullback": simulate.pullback,
    "simulate rf": simulate.rf,
    "simulate sequences": simulate.sequences,
}
CASES = {
    "gel": Case("gel detect", "study/control1.tif", {"region": "x=20:256,y=0:200"}, values={"region": s_[:200, 20:]}),
    "study": Case("gel compare", "study/design.csv", {"test": "welch"}, {"spots_left_out"}),
    "tumour": Case("tumor", "ct/ct.nii.gz", {**PROMPT, "truth": "ct/truth.nii.gz", "mask_format": "nrrd"}),
    "two tumours": Case(
        "tumor",
        "square.npy",
        {
            "box": ["x=2:22,y=2:22", "x=22:40,y=22:40"],
            "stroke": ["x=11,y=12/x=12,y=12", "x=31,y=31"],
            "spacing": "x=1,y=2",
        },
        values={
            "box": [s_[2:22, 2:22], s_[22:, -18:]],
            "stroke": [[(12, 11), (12, 12)], [(31, 31)]],
            "spacing": (2, 1),
        },
    ),
    "lumen": Case(
        "lumen",
        "oct/pullback.dcm",
        {"pin": "frame=2,x=60,y=110", "exclude": "1,3", "frames": "0:5", "cut_angle": 90},
        {"pullback_end"},
        {"pin": (2, 110, 60), "exclude": [1, 3], "frames": s_[:-1]},
    ),
    "a reviewed lumen": Case(
        "lumen",
        "oct/pullback.dcm",
        {"accept": "0,1,2", "reference": "0,5", "stent": True},
        {"no_stent"},
        {"accept": [0, 1, 2], "reference": (0, 5)},
    ),
    "strain": Case(
        "strain",
        "rf/pre.mha rf/post.mha",
        {"kernel": "41x7", "target": "x=24:40,y=200:300", "background": "x=0:64,y=0:120"},
        values={"kernel": (41, 7), "target": s_[200:300, 24:40], "background": s_[:120, :]},
    ),
    "sequence": Case("strain", "rf/frames.mha", {"frames": "1:4", "max_gap": 2}, values={"frames": range(1, 4)}),
    "align": Case("align", "pairs/query.fa pairs/target.fa", {"paired": True, "format": "sam"}),
    "maxflow": Case("maxflow", "grid.max", {"shape": "2x2", "verify": True}, values={"shape": (2, 2)}),
    "cgra nw": Case("cgra nw", "a.fa b.fa", {"window": 4, "set": "cache.banks=2"}),
    "cgra traces": Case("cgra run", "fir.dfg", {"memory": "fir.mem", "trace": ["vcd", "memory"]}),
    "cgra sweep": Case(
        "cgra sweep",
        "fir.dfg",
        {"memory": "fir.mem", "vary": "cache.banks=1,2"},
        values={"vary": {"cache.banks": [1, 2]}},
    ),
    "simulate gel": Case("simulate gel", "", {"size": 128, "replicates": 2}),
    "simulate ct": Case("simulate ct", "", {"size": 64, "slices": 16, "slice_step": 5}),
    "simulate pullback": Case("simulate pullback", "", {"size": 128, "frames": 2, "sepia": True}),
    "simulate rf": Case("simulate rf", "", {"samples": 200, "lines": 32, "radius": 1}),
    "simulate sequences": Case("simulate sequences", "", {"pairs": 3}),
    "a truth with several labels": Case(
        "tumor", "ct/ct.nii.gz", {**PROMPT, "truth": "labels.npy"}, {"several_truth_labels"}
    ),
    "an empty truth": Case("tumor", "ct/ct.nii.gz", {**PROMPT, "truth": "empty.npy"}, "marks no tumour"),
    "a wrong label": Case(
        "tumor", "ct/ct.nii.gz", {**PROMPT, "truth": "labels.npy", "truth_label": 7}, "--truth-label"
    ),
    "only the truth has a spacing": Case(
        "tumor", "ct.npy", {**PROMPT, "truth": "ct/truth.nii.gz"}, {"unknown_spacing", "smoothed_without_spacing"}
    ),
    "no frame pitch": Case("lumen", "oct.npy", {"pixel_size": 0.027}, {"unknown_spacing"}),
    "a coarse pullback": Case("lumen", "coarse.nii", {"pixel_size": 0.027}, {"spacing_ignored", "unknown_spacing"}),
    "no pixel size": Case("lumen", "oct.npy", {}, "give --pixel-size"),
    "no sampling rate": Case("strain", "rf.npy", {"frames": "0:2"}, {"unknown_spacing"}),
    "two series": Case("tumor", "two", PROMPT, "choose with --series"),
    "two series of gels": Case("gel detect", "two", {}, "choose with --series"),
    "a chosen series": Case("gel detect", "two", {"series": 1}),
    "seeds on another grid": Case("tumor", "ct/ct.nii.gz", {**PROMPT, "seeds": "part.nii"}, "add --resample"),
    "resampled seeds and truth": Case(
        "tumor",
        "ct/ct.nii.gz",
        {**PROMPT, "seeds": "part.nii", "truth": "part_truth.nii", "resample": True},
        {"labels_resampled"},
    ),
    "a missing file": Case("lumen", "none.dcm", {}, "no such file"),
}


def write_series(folder):
    """Two one-slice DICOM series."""
    folder.mkdir()
    for seed in 1, 2:
        biokern.write(folder / f"{seed}.dcm", simulate.gel(size=96 + seed, spots=5, seed=seed).image)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    simulate.gel_study(2, size=256, spots=60, output=folder / "study")
    ct = simulate.ct(size=96, slices=24, slice_step=3, output=folder / "ct")
    frames = simulate.pullback(frames=6, size=256, output=folder / "oct").frames
    rf = simulate.rf(samples=500, lines=64, radius=2, frames=4, compression=0.005, output=folder / "rf").frames
    simulate.sequences(pairs=4, length=50, output=folder / "pairs")
    square = np.zeros((40, 40))
    square[7:17, 7:17] = square[27:36, 27:36] = 100
    labels = np.array(ct.truth)
    labels[12:] *= 2
    arrays = {"ct": ct.image, "oct": frames, "rf": rf, "square": square, "labels": labels, "empty": 0 * labels}
    for name, values in arrays.items():
        np.save(folder / f"{name}.npy", values)
    biokern.write(folder / "coarse.nii", biokern.Image(np.array(frames), spacing=(1, 1, 1)))
    biokern.write(folder / "part.nii", biokern.read(folder / "ct/seeds.nii.gz")[:, ::2])
    biokern.write(folder / "part_truth.nii", ct.truth[:, ::2])
    write_series(folder / "two")
    texts = {"fir.dfg": FIR, "fir.mem": "biokern.cgra.memory/1\nwords 32\n0: 1 2 3\n", "grid.max": GRID}
    for name, text in {**texts, "a.fa": ">a\nGATTACAGATTACA\n", "b.fa": ">b\nGATTCAGATTTCA\n"}.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def program(cli, files, monkeypatch):
    monkeypatch.chdir(files)
    return lambda *words: subprocess.run([cli.program, *map(str, words)], capture_output=True, text=True)


def listed(value):
    return value if isinstance(value, list) else [value]


def as_keywords(message):
    return re.sub(r"--([a-z-]+)", lambda flag: flag[1].replace("-", "_"), message)


def content(folder):
    """Each file's bytes, and the record without what differs from run to run."""
    found = {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "batch.json"}
    record = json.loads(found.pop("result.json"))
    del record["timings"], record["threads"], record["checksums"]
    assert {*record.pop("files")} - {"batch.json", "result.json"} == found.keys()
    # A MAT file starts with the time of writing, and each DICOM file gets new UIDs.
    steady = {".mat": lambda name: found[name][128:], ".dcm": lambda name: biokern.read(folder / name).tobytes()}
    return {**{name: steady.get(Path(name).suffix, found.get)(name) for name in found}, **record}


def through_batch(program, case, out):
    inputs = dict(zip(["input", "target" if "fa" in case.inputs else "post"], case.inputs.split(), strict=False))
    cells = {name: "|".join(map(str, listed(value))) for name, value in case.flags.items()}
    row = {"id": "row", "command": case.command, **inputs, **cells}
    manifest = Path(f"{out.parent.name}.csv")
    with manifest.open("w") as file:
        csv.writer(file).writerows([row, row.values()])
    program("batch", manifest, "-o", out)
    with (out / "summary.csv").open() as file:
        return next(csv.DictReader(file))


def python_calls(case):
    yield lambda out: biokern.run(case.command, *case.inputs.split(), **case.flags, output=out)
    if function := FUNCTIONS.get(case.command):
        yield lambda out: function(*case.inputs.split(), **{**case.flags, **case.values}, output=out)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_all_front_ends_agree(program, case, tmp_path):
    printed = {"align": "alignments.sam", "maxflow": "solution.txt"}.get(case.command)
    if not printed:  # Stored messages then name the files, as printed ones do.
        case = case._replace(flags={**case.flags, "identifiable": True})
    words = [*case.command.split(), *case.inputs.split()]
    words += [
        f"--{name.replace('_', '-')}={each}".replace("=True", "")
        for name, value in case.flags.items()
        for each in listed(value)
    ]
    done = program(*words, *([] if printed else ["-o", tmp_path / "command"]))
    row = through_batch(program, case, tmp_path / "batch")

    if isinstance(case.expected, str):
        assert (done.returncode, row["status"]) == (2, "failed")
        assert case.expected in done.stderr
        assert done.stderr == f"biokern: {row['message']}\n"
        for call in python_calls(case):
            with pytest.raises(FileNotFoundError if case.expected == "no such file" else ValueError) as raised:
                call(tmp_path / "python")
            assert str(raised.value) == as_keywords(row["message"])
        assert [path.name for path in tmp_path.iterdir()] == ["batch"]
        return

    assert done.returncode == 0, done.stderr
    wanted = content(tmp_path / "batch/row")
    assert {warning["code"] for warning in wanted["warning_codes"]} == case.expected
    assert re.findall("biokern: warning: (.*)", done.stderr) == wanted["warnings"]
    if printed:
        assert done.stdout.encode() == wanted[printed]
    else:
        assert content(tmp_path / "command") == wanted
    for i, call in enumerate(python_calls(case)):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = call(tmp_path / f"python{i}")
        assert content(tmp_path / f"python{i}") == wanted
        assert [str(each.message) for each in caught] == [*map(as_keywords, wanted["warnings"])]
        assert [(each.message.code, each.message.option) for each in caught] == [
            (each["code"], each["option"] and each["option"].replace("-", "_")) for each in wanted["warning_codes"]
        ]
        fields = result if i == 0 else getattr(result, "__dict__", {})
        if "summary" in fields:
            assert fields["summary"] == wanted["summary"]
            assert fields["settings"] == {name.replace("-", "_"): value for name, value in wanted["settings"].items()}


def codes_of(call):
    with pytest.warns(biokern.BiokernWarning) as caught:
        call()
    return {each.message.code for each in caught}


def test_arrays_sessions_and_streams_get_the_same_checks(program):
    scan, prompt = np.load("ct.npy"), tumor.PromptFile.load("ct/prompt.json")
    for start in tumor.segment, tumor.Session:
        assert codes_of(lambda start=start: start(scan, prompt)) == CASES["only the truth has a spacing"].expected
        with pytest.raises(ValueError, match="choose it with volume"):
            start(np.stack([scan] * 2), prompt)
        start(np.stack([scan] * 2), prompt, volume=1, spacing=(3, 1, 1))
    first, second = np.load("rf.npy")[:2]
    assert codes_of(lambda: strain.track(first, second)) == {"unknown_spacing"}
    assert codes_of(lambda: strain.Stream(first).push(second)) == {"unknown_spacing"}
    assert codes_of(lambda: lumen.segment(np.load("oct.npy"), pixel_size=0.027)) == {"unknown_spacing"}


@pytest.mark.filterwarnings("ignore:.*spacing")
def test_comparing_afterwards_equals_the_commands_truth(program):
    result = tumor.segment("ct.npy", **PROMPT, truth="ct/truth.nii.gz")
    agreement = tumor.compare(result, "ct/truth.nii.gz")
    assert "hausdorff_distance" in agreement
    assert agreement.items() <= result.summary.items()
    assert codes_of(lambda: tumor.compare(result, np.load("labels.npy"))) == {"several_truth_labels"}
    for truth, label in ("empty.npy", None), ("labels.npy", 7):
        with pytest.raises(ValueError, match="marks no tumour"):
            tumor.compare(result, truth, truth_label=label)
    placed = tumor.segment("ct/ct.nii.gz", **PROMPT)
    with pytest.raises(ValueError, match="add resample"):
        tumor.compare(placed, "part_truth.nii")
    assert codes_of(lambda: tumor.compare(placed, "part_truth.nii", resample=True)) == {"labels_resampled"}


def test_an_array_gives_the_files_of_its_image(program, tmp_path):
    tumor.segment("ct/ct.nii.gz", **PROMPT, output=tmp_path / "file")
    tumor.segment(biokern.read("ct/ct.nii.gz"), tumor.PromptFile.load(PROMPT["prompt"]), output=tmp_path / "array")
    of_file, of_array = content(tmp_path / "file"), content(tmp_path / "array")
    assert {name for name in of_file if of_file[name] != of_array[name]} == {"inputs", "settings", "report.html"}
    assert (of_array["inputs"][0]["path"], of_array["settings"]["prompt"]) == (None, None)


def test_a_batchs_summary_has_every_lesion(program, tmp_path):
    row = through_batch(program, CASES["two tumours"], tmp_path / "batch")
    first, second = (str(lesion["voxels"]) for lesion in content(tmp_path / "batch/row")["summary"]["lesions"])
    assert (row["lesions"], row["lesions_0_voxels"], row["lesions_1_voxels"]) == ("2", first, second)
    assert first != second


def test_automatic_scoring_does_not_follow_the_batch_size(program, tmp_path):
    """The first record alone looks like DNA."""
    path = tmp_path / "proteins.fa"
    path.write_text(">a\nGATTACA\n>b\nMKWVLLEFPQRSHDY\n")
    assert align.pairwise(path, path).settings["matrix"] == "BLOSUM62"
    for size in 1, 100:
        assert (
            biokern.run("align", path, path, batch_size=size, output=tmp_path / "out")["settings"]["matrix"]
            == "BLOSUM62"
        )


def test_a_users_text_in_a_message_is_never_respelled(program):
    with pytest.raises(FileNotFoundError, match=r"^my --frame-pitch spot-sigma\.dcm: no such file"):
        lumen.segment("my --frame-pitch spot-sigma.dcm")


def test_the_flow_of_a_file_includes_the_direct_flow(program):
    assert maxflow.solve_dimacs("grid.max", shape=(2, 2)).flow == 9
    graph, direct = maxflow.read_dimacs("grid.max", (2, 2))
    assert (maxflow.solve_grid(*graph, verify=True).flow, direct) == (4, 5)

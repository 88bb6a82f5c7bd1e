"""`batch`: manifests, every kind of row, the summary and the page."""

import html
import json
import os
import re
import unicodedata
from urllib.parse import unquote

import pytest
from cohorts import computed, contents, gel_rows, statuses, summary, write_manifest

GRAPH = "c regulargrid 3 1\np max 5 5\nn 1 s\nn 2 t\na 1 3 9\na 3 4 7\na 4 5 2\na 5 2 8\na 1 2 123456789\n"
MATRIX = "  A C G T\nA 3 -1 -1 -1\nC -1 3 -1 -1\nG -1 -1 3 -1\nT -1 -1 -1 3\n"


def test_every_method_gives_what_its_own_command_gives(biokern, tmp_path):
    data = tmp_path / "my data"
    data.mkdir()
    for words in (
        "gel --size 200 --spots 30 --replicates 2 -o gels",
        "ct --size 96 --slices 12 --diameter 16 -o ct",
        "pullback --size 192 --frames 6 -o oct",
        "rf --samples 500 --lines 48 --frames 2 -o rf",
        "sequences --pairs 5 --length 40 -o many",
        "sequences --pairs 1 --length 12 -o one",
    ):
        biokern("simulate", *words.split(), cwd=data)
    (data / "grid.max").write_text(GRAPH)
    (data / "scores.txt").write_text(MATRIX)
    cases = {
        "spots": ("gel detect", {"input": "gels/control1.tif"}, {"method": "paper"}),
        "study": ("gel compare", {"design": "gels/design.csv"}, {}),
        "lesion": ("tumor", {"input": "ct/ct.nii.gz"}, {"prompt": "ct/prompt.json"}),
        "vessel": ("lumen", {"pullback": "oct/pullback.dcm"}, {"exclude": "1|3:5", "frame-pitch": "0.25"}),
        "pair": ("strain", {"pre": "rf/pre.mha", "post": "rf/post.mha"}, {}),
        "array": ("cgra nw", {"input": "one/query.fa", "target": "one/target.fa"}, {"mapping": "window"}),
        "reads": ("align", {"query": "many/query.fa", "target": "many/target.fa"}, {"matrix": "scores.txt"}),
        "flow": ("maxflow", {"input": "grid.max"}, {}),
    }
    rows = [{"id": name, "command": command} | files | flags for name, (command, files, flags) in cases.items()]
    biokern("batch", write_manifest(data / "cohort.csv", rows).relative_to(tmp_path), "-o", "out", cwd=tmp_path)
    out = tmp_path / "out"

    printed = {"reads": "alignments.tsv", "flow": "solution.txt"}
    for name, (command, files, flags) in cases.items():
        words = [*command.split(), *files.values()]
        words += [f"--{flag}={value}" for flag, values in flags.items() for value in values.split("|")]
        if name in printed:
            assert (out / name / printed[name]).read_text() == biokern(*words, cwd=data).stdout
            continue
        biokern(*words, "-o", tmp_path / name, cwd=data)
        alone, in_batch = contents(tmp_path / name), contents(out / name)
        del in_batch["batch.json"]
        in_batch["result.json"]["files"].remove("batch.json")
        assert in_batch == alone

    table = summary(out)
    assert list(table) == list(cases)
    assert table["flow"]["flow"] == "123456791"
    assert int(table["spots"]["spots"]) == len((out / "spots/spots.csv").read_text().splitlines()) - 1
    assert table["spots"]["cycles"] == ""
    assert computed(biokern("batch", data / "cohort.csv", "-o", out)) == 0


def test_bad_rows_are_recorded_and_listed_first(biokern, tmp_path):
    good = gel_rows(biokern, tmp_path, 1)[0]
    (tmp_path / "cut.tif").write_bytes((tmp_path / good["input"]).read_bytes()[:300])
    biokern("simulate", "pullback", "--size", 192, "--frames", 4, "--blood", 1, "-o", tmp_path / "oct")
    faults = {
        "missing": ({"input": "<i>none</i>.tif"}, "<i>none</i>.tif: no such file"),
        "cut": ({"input": "cut.tif"}, "cut.tif: "),
        "blank": ({"input": ""}, "needs a value in the column input"),
        "typo": ({"command": "gel detetc"}, "must be one of align, "),
        "nested": ({"command": "batch"}, "must be one of"),
        "value": ({"spot-sigma": "wide"}, "spot-sigma is 'wide'"),
        "foreign": ({"kernel": "61x11"}, "gel detect takes no kernel"),
        "twice": ({"image": "cut.tif"}, "input and image are the same argument"),
        "formula": ({"input": "=cmd.tif"}, "'=cmd.tif: no such file"),
    }
    odd_id = "=<b>'a' #1?&%20 é"
    rows = [good | {"id": odd_id}, {"id": "bloody", "command": "lumen", "input": "oct/pullback.dcm"}]
    rows += [good | {"id": name} | cells for name, (cells, _) in faults.items()]
    manifest, out = write_manifest(tmp_path / "cohort.csv", rows), tmp_path / "out"
    done = biokern.attempt("batch", manifest, "-o", out, "--identifiable")
    assert done.returncode == 1
    assert "9 of 11 rows failed" in done.stderr

    assert statuses(out) == {f"'{odd_id}": "done", "bloody": "flagged"} | dict.fromkeys(faults, "failed")
    for name, (_, message) in faults.items():
        assert message in summary(out)[name]["message"]
        assert not (out / name).exists()
    page = (out / "report.html").read_text()
    assert "<b>" not in page
    assert "<i>" not in page
    text = html.unescape(page)
    assert text.index("<i>none</i>") < text.index("bloody") < text.index(odd_id)
    links = [unquote(link) for link in re.findall("<a href='([^'#?]*)'", page)]
    assert links == ["bloody/report.html", f"{odd_id}/report.html"]
    assert all((out / link).is_file() for link in links)
    biokern("batch", manifest, "-o", out, "--allow-failures")


@pytest.mark.parametrize(
    ("second", "fault"),
    [
        ({"id": "Café"}, "row 2 has the id 'Café' and row 3"),
        ({"id": "CAFÉ"}, "must differ"),
        ({"id": unicodedata.normalize("NFD", "Café")}, "must differ"),
        ({"id": ".."}, "dot"),
        ({"id": ".batch"}, "dot"),
        ({"id": "../up"}, "slash"),
        ({"id": "Summary.CSV"}, "name of a result's file"),
        ({"id": "a\nb"}, "line break"),
        ({"id": "x" * 201}, "longer"),
        ({"id": ""}, "row 3 has no id"),
        ({"id": "b", "spot_sigmaa": "3"}, "the column 'spot_sigmaa' is no argument"),
        ({"id": "b", "output": "elsewhere"}, "give --output to the batch"),
    ],
)
def test_a_bad_manifest_is_refused_before_any_work(biokern, tmp_path, second, fault):
    row = {"id": "Café", "command": "gel detect", "input": "gel.tif"}
    manifest = write_manifest(tmp_path / "cohort.csv", [row, row | second])
    message = biokern.refusal("batch", manifest, "-o", tmp_path / "out")
    assert "cohort.csv" in message
    assert fault in message
    assert list(tmp_path.iterdir()) == [manifest]


def test_a_spreadsheets_manifest_equals_the_clean_one(biokern, tmp_path):
    rows = [gel_rows(biokern, tmp_path, 1)[0] | {"spot-sigma": "4.5", "no-report": "true", "method": ""}]
    biokern("batch", write_manifest(tmp_path / "clean.csv", rows), "-o", tmp_path / "out")
    assert "report.html" not in contents(tmp_path / "out/g0")
    saved = tmp_path / "saved.csv"
    text = (
        "Café study;;\r\n\r\nID;# Patient;Command;Input;Spot Sigma;no_report\r\ng0;é;Gel  Detect;gel0/gel.tif;4,50;TRUE"
    )
    saved.write_bytes(text.encode("utf-8-sig"))
    assert computed(biokern("batch", saved, "-o", tmp_path / "out")) == 0
    saved.write_bytes(text.replace("g0;", "gé;").encode("latin-1"))
    assert "line 1 is not UTF-8" in biokern.refusal("batch", saved, "-o", tmp_path / "out")


def test_other_files_are_never_replaced(biokern, tmp_path):
    rows = gel_rows(biokern, tmp_path, 2)
    manifest, out = write_manifest(tmp_path / "cohort.csv", rows), tmp_path / "out"
    (out / "g1").mkdir(parents=True)
    (out / "summary.csv").write_text("mine")
    assert "not part of an earlier batch" in biokern.refusal("batch", manifest, "-o", out)
    (out / "summary.csv").rename(out / "g1/spots.csv")
    assert biokern.attempt("batch", manifest, "-o", out).returncode == 1
    assert statuses(out) == {"g0": "done", "g1": "failed"}
    assert contents(out / "g1") == {"spots.csv": b"mine"}
    assert "would be replaced" in biokern.refusal("batch", write_manifest(out / "summary.csv", rows), "-o", out)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_the_granted_cores_are_shared_out(biokern, tmp_path):
    manifest = write_manifest(tmp_path / "cohort.csv", gel_rows(biokern, tmp_path, 2))

    def threads(name, *flags, **options):
        biokern("batch", manifest, "-o", tmp_path / name, *flags, **options)
        return json.loads((tmp_path / name / "g0/result.json").read_text())["threads"]

    assert threads("two", "--jobs=2", "--threads=6") == 3
    assert threads("slurm2", "--jobs=1", env=os.environ | {"SLURM_CPUS_PER_TASK": "2"}) == 2
    assert threads("slurm1", "--jobs=1", env=os.environ | {"SLURM_CPUS_PER_TASK": "1"}) == 1
    one_core = {min(os.sched_getaffinity(0))}
    assert threads("mask", "--jobs=1", preexec_fn=lambda: os.sched_setaffinity(0, one_core)) == 1


def test_a_missing_gpu_is_an_error(biokern, tmp_path):
    rows = gel_rows(biokern, tmp_path, 1)
    manifest = write_manifest(tmp_path / "cohort.csv", [*rows, rows[0] | {"id": "own", "device": "cuda:99"}])
    assert "cpu" in biokern.refusal("batch", manifest, "-o", tmp_path / "out", "--device", "cuda:99")
    assert biokern.attempt("batch", manifest, "-o", tmp_path / "out").returncode == 1
    assert statuses(tmp_path / "out") == {"g0": "done", "own": "failed"}


def test_rows_that_share_the_gpus_give_the_cpus_discrete_results(biokern, tmp_path):
    if biokern.attempt("simulate", "sequences", "-o", tmp_path / "probe", "--device=cuda").returncode != 0:
        pytest.skip("no GPU")
    kinds = []
    for i, size in enumerate((256, 704)):
        for words in (
            f"gel --size {size} --spots 40 -o gel{i}",
            f"ct --size {size // 2} --slices 16 --diameter 20 -o ct{i}",
            f"pullback --size {size} --frames 6 -o oct{i}",
            f"rf --samples {2 * size} --lines 48 -o rf{i}",
            f"sequences --pairs 30 --length {size} --alphabet {['dna', 'protein'][i]} -o reads{i}",
        ):
            biokern("simulate", *words.split(), cwd=tmp_path)
        kinds += [
            {"command": "gel detect", "input": f"gel{i}/gel.tif", "method": ["default", "paper"][i]},
            {"command": "tumor", "input": f"ct{i}/ct.nii.gz", "prompt": f"ct{i}/prompt.json"},
            {"command": "lumen", "input": f"oct{i}/pullback.dcm"},
            {"command": "strain", "input": f"rf{i}/pre.mha", "post": f"rf{i}/post.mha"},
            {"command": "align", "input": f"reads{i}/query.fa", "target": f"reads{i}/target.fa"},
        ]
    manifest = write_manifest(tmp_path / "cohort.csv", [row | {"id": i} for i, row in enumerate(kinds * 8)])
    found = {}
    for device in ("cpu", "cuda"):
        biokern("batch", manifest, "-o", tmp_path / device, "--device", device, "--no-report", "--jobs=8")
        files = contents(tmp_path / device)
        assert all(files[f"{i}/result.json"]["device"].startswith(device) for i in range(80))
        found[device] = {name: data for name, data in files.items() if name.endswith((".tif", ".gz", ".tsv"))}
    assert len(found["cpu"]) == 64
    assert found["cuda"] == found["cpu"]

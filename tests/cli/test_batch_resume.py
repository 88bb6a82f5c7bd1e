"""`batch` run again: after changes, failures, kills and crashes, and beside other batches."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import dicom_files
import numpy as np
import pytest
import SimpleITK
import tifffile
from cohorts import computed, contents, gel_rows, statuses, summary, write_manifest


def start(biokern, *words):
    command = [biokern.path, "batch", *map(str, words)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


def finish(process):
    """Standard error closes only once the process's children have gone too."""
    stderr = process.communicate(timeout=300)[1]
    return subprocess.CompletedProcess(process.args, process.returncode, "", stderr)


def wait_until(condition, process):
    while not condition() and process.poll() is None:
        time.sleep(0.001)


def flip_last_bit(path, keep_date=False):
    before = path.stat()
    data = bytearray(path.read_bytes())
    data[-1] ^= 1
    path.write_bytes(data)
    if keep_date:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def identities(out):
    """Of each finished row. A row that is computed again gets other timings."""
    return {path.parent.name: path.read_bytes() for path in out.glob("*/result.json")}


@pytest.fixture
def rerun(biokern, tmp_path):
    """Runs a batch of `rows` into out/, and returns the ids that it computed."""

    def ids(rows, *flags, status=0):
        before = identities(tmp_path / "out")
        done = biokern.attempt("batch", write_manifest(tmp_path / "cohort.csv", rows), "-o", tmp_path / "out", *flags)
        assert done.returncode == status, done.stderr
        renewed = {name for name, record in identities(tmp_path / "out").items() if before.get(name) != record}
        return renewed if computed(done) else set()

    return ids


def test_a_change_to_any_file_that_a_row_reaches_reruns_that_row(biokern, tmp_path, rerun):
    biokern("simulate", "gel", "--size", 200, "--spots", 30, "--replicates", 2, "-o", tmp_path / "gels")
    gel = tifffile.imread(tmp_path / "gels/control1.tif")
    for name in ("meta.mhd", "nrrd.nhdr", "analyze.hdr"):
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(gel), tmp_path / name)
    (tmp_path / "study").mkdir()
    volume = np.random.default_rng(1).integers(0, 20, (5, 32, 32), dtype=np.int16)
    volume[1:4, 10:22, 10:22] += 200
    slices = dicom_files.series(tmp_path / "study/series", volume)
    biokern("tumor", tmp_path / "study", "--diameter", "x=10,y=16,z=2/x=21,y=16", "-o", tmp_path / "drawn")
    (tmp_path / "study/linked").symlink_to(tmp_path / "drawn")
    (tmp_path / "a.fa").write_text(">a\nACCA\n")
    (tmp_path / "scores.txt").write_text("  A C\nA 3 -1\nC -1 2")
    rows = [{"id": name, "command": "gel detect", "input": name} for name in ("meta.mhd", "nrrd.nhdr", "analyze.hdr")]
    rows += [
        {"id": "sheet", "command": "gel compare", "input": "gels/design.csv"},
        {"id": "dicom", "command": "tumor", "input": "study", "prompt": "study/linked/prompt.json"},
        {"id": "matrix", "command": "align", "input": "a.fa", "target": "a.fa", "matrix": "scores.txt"},
    ]
    assert len(rerun(rows, "--no-report")) == 6
    assert rerun(rows, "--no-report") == set()

    for path, row in {
        "meta.raw": "meta.mhd",
        "nrrd.raw": "nrrd.nhdr",
        "analyze.img": "analyze.hdr",
        slices[2]: "dicom",
        "scores.txt": "matrix",
    }.items():
        flip_last_bit(tmp_path / path, keep_date=True)
        assert rerun(rows, "--no-report") == {row}
    slices[4].rename(tmp_path / "slice")
    assert rerun(rows, "--no-report", status=1) == set()
    (tmp_path / "slice").rename(slices[4])
    assert rerun(rows, "--no-report") == set()
    tifffile.imwrite(tmp_path / "gels/control2.tif", gel + 1)
    edit_json(tmp_path / "drawn/prompt.json", lambda prompt: prompt["settings"].update({"region-weight": 0.7}))
    assert rerun(rows, "--no-report") == {"sheet", "dicom"}


def test_settings_versions_and_damaged_outputs_rerun_a_row(biokern, tmp_path, rerun):
    rows, out = gel_rows(biokern, tmp_path, 2), tmp_path / "out"
    rerun(rows)
    (out / "g0/notes.txt").write_text("mine")
    whole = contents(out)
    for damage in (
        (out / "g0/labels.tif").unlink,
        (out / "g0/result.json").unlink,
        (out / "g0/batch.json").unlink,
        lambda: flip_last_bit(out / "g0/spots.csv"),
        lambda: (out / "g0/result.json").write_text('{"sche'),
        lambda: (out / "g0/batch.json").write_text(""),
        lambda: edit_json(out / ".batch/sources/g0.json", lambda state: state["recipe"].update(version="0.0.1")),
        lambda: edit_json(out / "g0/batch.json", lambda state: state.update(outputs=3)),
    ):
        damage()
        assert rerun(rows) == {"g0"}
        assert {name: data for name, data in contents(out).items() if "/kept-" not in name} == whole
    assert [path.name for path in out.glob("g0/kept-*/*")] == ["spots.csv"]
    rows[1]["spot-sigma"] = "4"
    assert rerun(rows, "--summary-only", status=1) == set()
    assert statuses(out) == {"g0": "done", "g1": "pending"}
    assert rerun(rows) == {"g1"}
    assert rerun(rows, "--method", "paper") == {"g0", "g1"}
    edit_json(out / ".batch/format.json", lambda layout: layout.update(schema="biokern.batch/2"))
    assert "upgrade biokern" in biokern.refusal("batch", tmp_path / "cohort.csv", "-o", out)


def test_a_copied_cohort_is_not_computed_again(biokern, tmp_path):
    manifest = write_manifest(tmp_path / "cohort.csv", gel_rows(biokern, tmp_path / "a", 2)).rename(
        tmp_path / "a/c.csv"
    )
    biokern("batch", manifest, "-o", tmp_path / "a/out")
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copyfile)
    shutil.rmtree(tmp_path / "a")
    assert computed(biokern("batch", tmp_path / "b/c.csv", "-o", tmp_path / "b/out", "--device", "reference")) == 0


def test_a_row_that_now_fails_shows_no_result_and_loses_none(biokern, tmp_path, rerun):
    rows, out = gel_rows(biokern, tmp_path, 2), tmp_path / "out"
    rerun(rows)
    (out / "g0/notes.txt").write_text("mine")
    whole = contents(out)
    (tmp_path / "gel0").rename(tmp_path / "unmounted")
    for _ in range(2):
        rerun(rows, status=1)
        assert contents(out / "g0") == {"notes.txt": b"mine"}
        assert (summary(out)["g0"]["status"], summary(out)["g0"]["spots"]) == ("failed", "")
    (tmp_path / "unmounted").rename(tmp_path / "gel0")
    assert rerun(rows) == set()
    assert contents(out) == whole


def test_edits_in_a_rows_own_folder_are_kept(biokern, tmp_path, rerun):
    rows, edits = gel_rows(biokern, tmp_path, 1), tmp_path / "out/g0/edits.json"
    rerun(rows)
    rows[0]["edits"] = "out/g0/edits.json"
    sound = edits.read_text()
    edits.write_text(sound + "typo")
    rerun(rows, status=1)
    assert edits.read_text() == sound + "typo"
    edits.write_text(sound)
    assert rerun(rows) == {"g0"}
    assert rerun(rows) == set()


@pytest.fixture(scope="module")
def cohort(biokern, tmp_path_factory):
    """A manifest with one bad row, and what one undisturbed process makes of it."""
    folder = tmp_path_factory.mktemp("cohort")
    gels = gel_rows(biokern, folder, 4)
    rows = [gels[i % 4] | {"id": f"g{i}", "spot-sigma": 3 + i / 20} for i in range(40)]
    rows[7]["input"] = "none.tif"
    manifest = write_manifest(folder / "cohort.csv", rows)
    biokern("batch", manifest, "-o", folder / "out", "--allow-failures", "--jobs=1")
    return manifest, contents(folder / "out")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_kills_at_random_moments_lose_repeat_and_corrupt_nothing(biokern, tmp_path, cohort, seed):
    manifest, expected = cohort
    chance, out, kills = random.Random(seed), tmp_path / "out", 0
    if seed > 1:  # Every row then replaces an earlier result.
        biokern("batch", manifest, "-o", out, "--allow-failures", "--no-report")
    outdated, finished = identities(out), {}

    def new_results():
        return {name: record for name, record in identities(out).items() if outdated.get(name) != record}

    def progressed():
        try:
            return len(new_results()) > len(finished)
        except FileNotFoundError:
            return False

    while True:
        process = start(biokern, manifest, "-o", out, "--allow-failures", "--jobs=3")
        if chance.random() < 0.6:
            wait_until(progressed, process)
        time.sleep(chance.uniform(0, 0.03))
        if process.poll() is None:
            chance.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
        done = finish(process)
        assert new_results().items() >= finished.items()
        finished = new_results()
        for name in finished:
            assert {f"{name}/{file}": data for file, data in contents(out / name).items()} == {
                path: data for path, data in expected.items() if path.startswith(f"{name}/")
            }
        if done.returncode == 0:
            break
        assert done.returncode == -signal.SIGKILL, done.stderr
        kills += 1
    assert kills > 0
    assert contents(out) == expected


@pytest.mark.parametrize("request_to_stop", [signal.SIGINT, signal.SIGTERM])
def test_a_request_to_stop_ends_a_long_row_and_leaves_a_true_summary(biokern, tmp_path, request_to_stop):
    biokern("simulate", "sequences", "--pairs", 2000, "--length", 1000, "-o", tmp_path / "many")
    long = {"id": "long", "command": "align", "input": "many/query.fa", "target": "many/target.fa", "score-only": 1}
    manifest, out = write_manifest(tmp_path / "cohort.csv", [*gel_rows(biokern, tmp_path, 1), long]), tmp_path / "out"
    process = start(biokern, manifest, "-o", out, "--jobs=1", "--device=reference")
    wait_until((out / ".batch/running/long").exists, process)
    os.killpg(process.pid, request_to_stop)
    done = finish(process)
    assert (done.returncode, "interrupted" in done.stderr) == (1, True)
    assert statuses(out) == {"g0": "done", "long": "pending"}
    assert not list((out / ".batch/running").iterdir())


def test_a_row_that_hangs_is_ended_and_reported(biokern, tmp_path):
    biokern("simulate", "sequences", "--pairs", 2000, "--length", 1000, "-o", tmp_path / "many")
    long = {"id": "long", "command": "align", "input": "many/query.fa", "target": "many/target.fa"}
    after = {"id": "after", "command": "simulate sequences", "pairs": 1}
    manifest = write_manifest(tmp_path / "cohort.csv", [long | {"device": "reference", "score-only": 1}, after])
    done = biokern.attempt("batch", manifest, "-o", tmp_path / "out", "--jobs=1", "--time-limit", 2)
    assert (done.returncode, statuses(tmp_path / "out")) == (1, {"long": "failed", "after": "done"})
    assert "time limit of 2 s" in summary(tmp_path / "out")["long"]["message"]


def test_a_row_that_kills_the_process_fails_alone(biokern, tmp_path):
    biokern("simulate", "sequences", "--pairs", 2000, "--length", 1000, "-o", tmp_path / "many")
    fatal = {"id": "fatal", "command": "align", "input": "many/query.fa", "target": "many/target.fa"}
    rows = gel_rows(biokern, tmp_path, 3)
    manifest = write_manifest(tmp_path / "cohort.csv", [rows[0], fatal | {"device": "reference"}, *rows[1:]])

    def limit():
        """The kernel ends a process that has computed for two seconds, as abruptly as an abort does."""
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))

    done = biokern.attempt("batch", manifest, "-o", tmp_path / "out", "--jobs=2", preexec_fn=limit)
    assert done.returncode == 1
    assert statuses(tmp_path / "out") == {"g0": "done", "fatal": "failed", "g1": "done", "g2": "done"}
    assert "the process died" in summary(tmp_path / "out")["fatal"]["message"]


@pytest.mark.parametrize("shards", [["0/3", "1/3", "2/3"], ["0/1", "0/1"], ["0/2", "0/1", "1/2"]])
def test_processes_that_share_a_folder_end_as_one_does(biokern, tmp_path, cohort, shards):
    manifest, expected = cohort
    processes = [start(biokern, manifest, "-o", tmp_path, "--allow-failures", "--shard", shard) for shard in shards]
    assert sum(computed(finish(process)) for process in processes) == 39
    assert [process.returncode for process in processes] == [0] * len(shards)
    assert contents(tmp_path) == expected

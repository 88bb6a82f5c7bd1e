"""Results appear whole or not at all, whatever goes wrong."""

import json
import os
import resource
import signal
import subprocess
import time

import numpy as np
import pytest


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".biokern")}


def limit_file_size(size):
    """Writes then fail as they do on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.fixture(scope="module")
def gel(biokern, tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantom")
    biokern("simulate", "gel", "--size", 768, "-o", folder)
    return folder / "gel.tif"


def test_a_result_replaces_an_earlier_one_and_nothing_else(biokern, gel, tmp_path):
    result = biokern.result("gel", "detect", gel, out=tmp_path)
    assert {"schema", "version", "inputs", "settings", "device", "timings", "warnings", "summary"} <= set(result)
    assert set(result["files"]) == set(contents(tmp_path))
    (tmp_path / "notes.txt").write_text("mine")
    biokern("gel", "detect", gel, "--no-report", "-o", tmp_path)
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"result.json", "spots.csv", "labels.tif", "edits.json", "notes.txt"}


def test_files_of_others_and_inputs_are_never_replaced(biokern, gel, tmp_path):
    (tmp_path / "spots.csv").write_text("mine")
    assert "not part of an earlier result" in biokern.refusal("gel", "detect", gel, "-o", tmp_path)
    assert contents(tmp_path) == {"spots.csv": b"mine"}
    assert "is an input" in biokern.refusal("gel", "detect", gel, "-o", gel.parent)
    assert "also an input" in biokern.refusal("convert", gel, gel)
    assert "a folder is needed" in biokern.refusal("gel", "detect", gel, "-o", tmp_path / "spots.csv" / "out")


@pytest.mark.parametrize("size", [100, 20_000, 200_000])
def test_a_full_disk_damages_no_earlier_result(biokern, gel, tmp_path, size):
    biokern("gel", "detect", gel, "--threshold", 9, "-o", tmp_path / "old")
    before = contents(tmp_path / "old")
    for name in "old", "new":
        done = biokern.attempt("gel", "detect", gel, "-o", tmp_path / name, preexec_fn=limit_file_size(size))
        assert done.returncode == 1 and "cannot write" in done.stderr
    assert contents(tmp_path / "old") == before
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("form", ["npy", "mat", "h5", "tif", "png", "jpg", "nii", "nii.gz", "nrrd", "mha", "dcm"])
@pytest.mark.parametrize("side", [30, 300])
def test_every_writer_notices_a_full_disk(biokern, tmp_path, form, side):
    np.save(tmp_path / "in.npy", np.random.default_rng(0).integers(0, 256, (side, side), dtype=np.uint8))
    done = biokern.attempt("convert", tmp_path / "in.npy", tmp_path / f"a.{form}", preexec_fn=limit_file_size(600))
    assert done.returncode == 1 and "cannot write" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]


def test_an_unwritable_folder_is_told_before_any_work(biokern, tmp_path):
    done = biokern.attempt("gel", "detect", tmp_path / "never-read.tif", "-o", "/proc/out")
    assert done.returncode == 1 and "cannot write to /proc" in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_in_mid_write_leaves_the_earlier_result(biokern, gel, tmp_path, stop):
    biokern("gel", "detect", gel, "--threshold", 9, "-o", tmp_path)
    before = contents(tmp_path)
    process = subprocess.Popen([biokern.path, "gel", "detect", gel, "-o", tmp_path], stderr=subprocess.DEVNULL)
    # Stepping the process along in short slices catches it between its first file and its last.
    while process.poll() is None:
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if list(tmp_path.glob(".biokern-staging-*/*/spots.csv")):
            process.send_signal(stop)
            process.send_signal(signal.SIGCONT)
            break
        process.send_signal(signal.SIGCONT)
        time.sleep(0.001)
    assert process.wait() == (1 if stop == signal.SIGINT else -signal.SIGKILL)
    assert contents(tmp_path) == before

    biokern("gel", "detect", gel, "-o", tmp_path)
    assert not list(tmp_path.glob(".*"))


def test_a_commit_that_was_cut_short_is_completed(biokern, gel, tmp_path):
    biokern("gel", "detect", gel, "-o", tmp_path)
    whole = contents(tmp_path)
    (tmp_path / ".biokern-ready").mkdir()
    for name in "result.json", "spots.csv":
        (tmp_path / name).rename(tmp_path / ".biokern-ready" / name)
    biokern.refusal("gel", "detect", tmp_path / "missing.tif", "-o", tmp_path)
    assert contents(tmp_path) == whole


def test_a_closed_or_full_standard_output_is_a_failure(biokern, gel):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([biokern.path, "info", gel], stdout=writer).returncode == -signal.SIGPIPE
    full = os.open("/dev/full", os.O_WRONLY)
    assert subprocess.run([biokern.path, "info", gel], stdout=full, stderr=subprocess.DEVNULL).returncode == 1
    os.close(writer)
    os.close(full)


@pytest.fixture
def german(tmp_path):
    """An environment whose locale writes decimal commas."""
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True)
    environment = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    environment["ASAN_OPTIONS"] = "detect_leaks=0"  # glibc leaks its copy of LOCPATH.
    assert subprocess.check_output(["locale", "decimal_point"], env=environment) == b",\n"
    return environment


def test_odd_names_and_numbers_stay_as_they_are_in_any_locale(biokern, gel, tmp_path, german):
    image = tmp_path / "凝胶 <b id='x'>&\".tif"
    image.write_bytes(gel.read_bytes())
    out = tmp_path / "结果 1"
    biokern("gel", "detect", image, "--spot-sigma", 4.5, "--identifiable", "-o", out, env=german)
    biokern("gel", "detect", gel, "--spot-sigma", 4.5, "-o", tmp_path / "plain")
    assert (out / "spots.csv").read_bytes() == (tmp_path / "plain/spots.csv").read_bytes()
    result = json.loads((out / "result.json").read_text())
    assert (result["inputs"][0]["path"], result["settings"]["spot-sigma"]) == (str(image), 4.5)
    page = (out / "report.html").read_text()
    assert "凝胶 &#60;b id=&#39;x&#39;&#62;" in page and "<b id" not in page

"""`biokern strain` on the forms in which RF is stored."""

import csv

import h5py
import numpy as np
import pytest
from scipy import signal
from scipy.io import loadmat, savemat

SIZE = ("--samples", 600, "--lines", 64, "--radius", 2)
SCALE = ("--sampling-rate", 40e6, "--pitch", 0.15625)


@pytest.fixture(scope="module")
def phantom(biokern, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rf")
    biokern("simulate", "rf", *SIZE, "--frames", 4, "--compression", 0.005, "-o", folder)
    biokern("convert", folder / "frames.mha", folder / "frames.npy")
    return folder


@pytest.fixture(scope="module")
def pair(phantom):
    """Two frames of whole numbers, so that every format holds them exactly."""
    return np.rint(np.load(phantom / "frames.npy")[[0, 3]] * 1000).astype("<i2")


def fields(biokern, out, *words, name="fields.mat"):
    biokern("strain", *words, "-o", out)
    return loadmat(out / name, squeeze_me=True)


def axial_error(found, phantom):
    truth = loadmat(phantom / "truth.mat")["axial"][np.ix_(found["sample"].astype(int), found["line"].astype(int))]
    return np.sqrt(np.mean((found["axial"] - truth)[found["valid"] > 0] ** 2))


def test_a_pair_gives_its_motion_regions_and_report(biokern, phantom, tmp_path):
    regions = ("--target", "x=26:38,y=250:350", "--background", "x=4:16,y=40:160")
    result = biokern.result("strain", phantom / "pre.mha", phantom / "post.mha", *regions, out=tmp_path)
    found = loadmat(tmp_path / "fields.mat", squeeze_me=True)
    assert axial_error(found, phantom) < 0.06
    assert np.allclose(found["axial_mm"], found["axial"] * 0.01925, atol=1e-6)
    assert 1.8 < result["summary"]["strain_ratio"] < 3.2
    assert result["warnings"] == []
    assert "Strain ratio" in (tmp_path / "report.html").read_text()


def test_every_stored_form_gives_the_same_fields(biokern, pair, tmp_path):
    np.save(tmp_path / "plain.npy", pair)
    expected = fields(biokern, tmp_path / "out", tmp_path / "plain.npy", *SCALE)
    lines_first = np.ascontiguousarray(pair.transpose(0, 2, 1))
    np.save(tmp_path / "lines.npy", lines_first)
    savemat(tmp_path / "tiny.mat", {"rf": pair.transpose(1, 2, 0) * 2.0**-80, "fs": 40e6})
    with h5py.File(tmp_path / "scan.h5", "w") as file:
        file["scan/rf"] = pair
    (tmp_path / "plain.bin").write_bytes(b"skip" + lines_first.tobytes())
    header = np.array([16, 2, 64, 600, 16, *[0] * 10, 40_000_000, 0, 0, 0], "<i4").tobytes()
    (tmp_path / "new.rf").write_bytes(header + lines_first.tobytes())
    (tmp_path / "old.rf").write_bytes(header + b"".join(b"\0\0\0\0" + frame.tobytes() for frame in lines_first))
    for name, *flags in (
        ("lines.npy", *SCALE),
        ("tiny.mat", *SCALE),
        ("scan.h5", *SCALE),
        ("plain.bin", *SCALE, "--raw-shape", "64x600", "--raw-offset", 4),
        ("new.rf", *SCALE[2:]),
        ("old.rf", *SCALE[2:]),
    ):
        found = fields(biokern, tmp_path / "out", tmp_path / name, *flags, "--no-report")
        assert np.array_equal(found["axial_mm"], expected["axial_mm"]), name


def test_iq_needs_its_frequencies_and_then_tracks_like_rf(biokern, pair, phantom, tmp_path):
    carrier = np.exp(-2j * np.pi * np.arange(600) / 8)[:, None]
    np.save(tmp_path / "iq.npy", (signal.hilbert(pair, axis=1) * carrier)[:, ::4])
    assert "--demodulation-frequency" in biokern.refusal("strain", tmp_path / "iq.npy", "-o", tmp_path / "out")
    flags = ("--sampling-rate", 10e6, "--demodulation-frequency", 5e6)
    found = fields(biokern, tmp_path / "out", tmp_path / "iq.npy", *flags)
    found |= {"sample": np.rint(found["sample"] * 4 / 3), "axial": found["axial_mm"] / 0.01925}
    assert axial_error(found, phantom) < 0.1


def test_a_sequence_is_scored_and_accumulated(biokern, phantom, tmp_path):
    total = fields(biokern, tmp_path, phantom / "frames.mha", "--max-gap", 2, name="accumulated.mat")
    assert axial_error(total, phantom) < 0.06
    with (tmp_path / "pairs.csv").open() as file:
        pairs = [int(row["post"]) - int(row["pre"]) for row in csv.DictReader(file)]
    assert sorted(pairs) == [1, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("change", "flags", "words"),
    [
        (np.array, ("--max-pixels", 1000), "limit of 1000"),
        (lambda frame: frame[:, :50], (), "same shape"),
        (lambda frame: np.where(frame == frame.max(), np.nan, frame), (), "post.npy"),
        (np.abs, (), "envelope"),
        (np.array, ("--kernel", "61x99"), "larger than the frame"),
        (np.array, ("--kernel", "big"), "61x11"),
        (np.array, ("--step", "1x1mm"), "--sampling-rate"),
        (np.array, ("--raw-shape", "600x64"), "whole frames"),
    ],
)
def test_bad_input_is_refused_without_output(biokern, pair, tmp_path, change, flags, words):
    np.save(tmp_path / "pre.npy", pair[0])
    np.save(tmp_path / "post.npy", change(pair[1]))
    assert words in biokern.refusal("strain", tmp_path / "pre.npy", tmp_path / "post.npy", *flags, "-o", tmp_path / "o")
    assert not (tmp_path / "o").exists()


def test_the_real_phantom_shows_its_inclusion(biokern, real_data, tmp_path):
    files = (real_data / f"strain/phantom_large_{name}.mat" for name in ("pre", "post"))
    regions = ("--target", "x=205:285,y=850:1100", "--background", "x=40:120,y=850:1100")
    summary = biokern.result("strain", *files, *regions, out=tmp_path)["summary"]
    assert summary["cnr"] > 4.5
    assert summary["valid_share"] > 0.85


def test_the_axial_axis_is_reported(biokern, pair, tmp_path):
    for axes, values in ("fsl", pair), ("fls", pair.transpose(0, 2, 1)):
        np.save(tmp_path / "rf.npy", values)
        assert (
            biokern.result("strain", tmp_path / "rf.npy", "--no-report", out=tmp_path / "out")["settings"]["axes"]
            == axes
        )

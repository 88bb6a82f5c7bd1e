"""`biokern strain` on data as scanners and toolboxes store it."""

import h5py
import numpy as np
import pytest
from scipy import signal
from scipy.io import loadmat, savemat

RATE, CARRIER, PITCH = 10e6, 5e6 * 1.2, 40 / 256
IQ = ("--sampling-rate", RATE, "--demodulation-frequency", CARRIER, "--pitch", PITCH)


@pytest.fixture(scope="module")
def analytic(biokern, tmp_path_factory):
    """[sample, line, frame] at 40 MHz, under a uniform compression of 1%."""
    folder = tmp_path_factory.mktemp("rf")
    biokern("simulate", "rf", "--samples", 800, "--lines", 40, "--stiffness-ratio", 1, "-o", folder)
    frames = []
    for name in "pre", "post":
        biokern("convert", folder / f"{name}.mha", folder / f"{name}.npy")
        frame = np.squeeze(np.load(folder / f"{name}.npy"))
        frames.append(signal.hilbert(frame if len(frame) == 800 else frame.T, axis=0))
    return np.stack(frames, -1)


@pytest.fixture(scope="module")
def baseband(analytic):
    return (analytic * np.exp(-2j * np.pi * CARRIER / 40e6 * np.arange(800))[:, None, None])[::4]


@pytest.fixture
def track(biokern, tmp_path):
    def run(*words, limit=0.002):
        """Checks the whole field, since a wrong one can have the right mean."""
        result = biokern.result("strain", *words, "--no-report", out=tmp_path / "out")
        fields = loadmat(tmp_path / "out/fields.mat")
        assert fields["valid"].mean() > 0.7
        assert np.percentile(abs(fields["strain_zz"][fields["valid"] > 0] + 0.01), 90) < limit
        return result

    return run


def cell(array):
    holder = np.empty((1, 1), object)
    holder[0, 0] = array
    return holder


def test_the_form_of_iq_is_found_and_recorded(track, analytic, baseband, tmp_path):
    forms = {"baseband": baseband, "conjugate": baseband.conj(), "modulated": analytic[::2].conj()}
    for form, values in forms.items():
        for frame in 0, 1:
            np.save(tmp_path / f"{frame}.npy", values[..., frame])
        rate = 40e6 * len(values) / 800
        result = track(tmp_path / "0.npy", tmp_path / "1.npy", "--sampling-rate", rate, *IQ[2:])
        assert (result["settings"]["iq"], result["warnings"]) == (form, [])


def test_iq_without_motion_says_what_was_assumed(biokern, baseband, tmp_path):
    savemat(tmp_path / "still.mat", {"IQ": baseband[..., [0, 0]]})
    result = biokern.result("strain", tmp_path / "still.mat", *IQ, out=tmp_path / "out")
    assert [warning["code"] for warning in result["warning_codes"]] == ["iq_assumed"]


def test_a_pair_in_two_variables(track, analytic, tmp_path):
    savemat(tmp_path / "pair.mat", {"a": analytic.real[..., 0], "b": analytic.real[..., 1]})
    assert (
        track(tmp_path / "pair.mat", "--variable", "a,b", "--sampling-rate", 40e6)["summary"]["geometry"]
        == "taken as linear"
    )


def test_a_verasonics_workspace_brings_its_grid(track, biokern, baseband, tmp_path):
    five = baseband[:, :, None, None, :]
    wavelength_mm = 1540e3 / CARRIER
    rest = {
        "RcvData": cell(np.ones((64, 8, 2), "i2")),
        "Receive": {"bufnum": 1},
        "Trans": {"frequency": CARRIER / 1e6},
        "PData": {"PDelta": [PITCH / wavelength_mm, 0, CARRIER / RATE / 2]},
    }
    for variables in {"IQData": cell(five)}, {"IData": cell(five.real), "QData": cell(five.imag)}:
        savemat(tmp_path / "workspace.mat", variables | rest)
        assert track(tmp_path / "workspace.mat")["settings"]["pitch"] == pytest.approx(PITCH)
    savemat(tmp_path / "workspace.mat", rest)
    assert "RcvData is channel data" in biokern.refusal("strain", tmp_path / "workspace.mat", "-o", tmp_path / "none")


def test_zea(track, biokern, baseband, tmp_path):
    frames = np.moveaxis(baseband, -1, 0)
    with h5py.File(tmp_path / "zea.hdf5", "w") as file:
        file["data/raw_data"] = np.ones((2, 3, 50, 8, 1), "f4")
        file["scan/sampling_frequency"], file["scan/demodulation_frequency"] = RATE, CARRIER
    assert "channel data" in biokern.refusal("strain", tmp_path / "zea.hdf5", "-o", tmp_path / "none")
    with h5py.File(tmp_path / "zea.hdf5", "a") as file:
        file["data/beamformed_data"] = np.stack([frames.real, frames.imag], -1)
    track(tmp_path / "zea.hdf5", "--pitch", PITCH)


@pytest.mark.parametrize("writer", ["python", "matlab"])
def test_ustb(track, analytic, tmp_path, writer):
    pixels = analytic.transpose(1, 0, 2).reshape(-1, 1, 1, 2)
    with h5py.File(tmp_path / "scan.uff", "w") as file:
        for name, part in ("real", pixels.real), ("imag", pixels.imag):
            file[f"b/data/{name}"] = part if writer == "python" else part.T
        file["b/modulation_frequency"] = 0.0
        file["b/scan/x_axis"], file["b/scan/z_axis"] = np.arange(40) * PITCH / 1000, np.arange(800) * 770 / 40e6
    assert track(tmp_path / "scan.uff")["settings"]["pitch"] == pytest.approx(PITCH)


def test_clarius_iq_takes_its_rates_from_the_file_beside_it(track, baseband, tmp_path):
    values = np.stack([baseband.real, baseband.imag], -1).transpose(2, 1, 0, 3) * 2e4 / abs(baseband).max()
    frames = b"".join(bytes(8) + frame.astype("<i2").tobytes() for frame in values)
    (tmp_path / "a_iq.raw").write_bytes(np.array([0, 2, 40, 200, 4], "<u4").tobytes() + frames)
    (tmp_path / "a_iq.yml").write_text("transmit frequency: 6 MHz\r\nsampling rate: 10 MHz\r\n")
    track(tmp_path / "a_iq.raw", "--pitch", PITCH)


def test_a_convex_scan_brings_its_sector(track, real_data):
    pair = [real_data / f"scanners/pymust/itk_curvi_{name}.mha" for name in ("pre", "post")]
    result = track(*pair, limit=0.004)
    assert (result["summary"]["geometry"], result["warnings"]) == ("sector", [])
    assert result["settings"]["apex-distance"] == 59.58


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("scanners/sonix/uasd_2_c_farm_1.rf", "may_be_sector"),
        ("scanners/carotid_iq.raw", "steered_lines"),
        ("formats/metaimage/MouseLiverRF.mha", "unrelated_frames"),
    ],
)
def test_real_files_say_what_is_doubtful(biokern, real_data, tmp_path, name, code):
    result = biokern.result("strain", real_data / name, "--frames", "0:2", "--no-report", out=tmp_path)
    assert code in [warning["code"] for warning in result["warning_codes"]]

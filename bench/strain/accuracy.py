"""Prints the strain tables of docs/accuracy.md that come from the simulator: `accuracy.py BIOKERN`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.io import loadmat

SAMPLE_MM, LINE_MM = 0.01925, 0.15625
CASES = {
    "Rigid shift": "--compression 0 --axial-shift 1.3 --lateral-shift 0.3",
    "0.2% compression": "--compression 0.002",
    "1%": "--compression 0.01",
    "1%, rotated 1°": "--compression 0.01 --rotation 1",
    "1%, pulse tilted 10°": "--compression 0.01 --tilt 10",
    "5%": "--compression 0.05",
}
VARIANTS = ("--method paper --search 45x7 --estimator parabolic", "--method paper --search 45x7", "")


def biokern(flags: str, *words: str | Path) -> None:
    subprocess.run([sys.argv[1], *words, *flags.split()], check=True, capture_output=True)


def track(folder: Path, flags: str) -> dict[str, np.ndarray]:
    biokern(flags, "strain", folder / "pre.mha", folder / "post.mha", "--no-report", "-o", folder / "out")
    return dict(loadmat(folder / "out/fields.mat", squeeze_me=True))


def errors(folder: Path, flags: str) -> str:
    """RMS errors of all nodes away from the frame's border."""
    fields, truth = track(folder, flags), loadmat(folder / "truth.mat")
    nodes = np.ix_(fields["sample"].astype(int), fields["line"].astype(int))
    misses = ((fields[axis] - truth[axis][nodes])[5:-5, 4:-4] for axis in ("axial", "lateral"))
    return " / ".join(f"{np.sqrt(np.mean(miss**2)):.3f}" for miss in misses)


def edge_width(field: np.ndarray, sample: np.ndarray, line: np.ndarray) -> str:
    """The 10 to 90% change of a strain along the diagonal through the inclusion's rim, where the true one jumps."""
    radius = np.arange(2, 6.5, 0.02)
    profiles = [
        RegularGridInterpolator((sample, line), field)((1039 + z * radius / SAMPLE_MM, 128 + x * radius / LINE_MM))
        for z in (-(0.5**0.5), 0.5**0.5)
        for x in (-(0.5**0.5), 0.5**0.5)
    ]
    profile = np.mean(profiles, axis=0)
    change = (profile - profile[:25].mean()) / (profile.min() - profile[:25].mean())
    return f"{radius[np.argmax(change > 0.9)] - radius[np.argmax(change > 0.1)]:.1f} mm"


def edge_and_contrast(folder: Path, flags: str) -> str:
    """The width of the inclusion's edge, and the CNR of its core against the tissue above."""
    fields = track(folder, flags)
    depth, strain = fields["sample"], fields["axial_strain"][:, abs(fields["line"] - 128) < 7]
    core, above = strain[abs(depth - 1039) < 100], strain[(depth > 400) & (depth < 600)]
    cnr = np.sqrt(2 * (core.mean() - above.mean()) ** 2 / (core.var() + above.var()))
    return f"{edge_width(fields['axial_strain'], depth, fields['line'])} | {cnr:.0f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case, motion in CASES.items():
            biokern(motion, "simulate", "rf", "-o", folder)
            print(f"| {case} |", " | ".join(errors(folder, flags) for flags in VARIANTS), "|")
        for snr in 30, 10:
            biokern(f"--snr {snr}", "simulate", "rf", "-o", folder)
            for window in 3, 5, 9:
                print(f"| {snr} dB | {window} | {edge_and_contrast(folder, f'--strain-window {window}')} |")


main()

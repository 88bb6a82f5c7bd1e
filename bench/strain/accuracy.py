"""Prints the strain tables of docs/accuracy.md: `accuracy.py BIOKERN DATA`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.io import loadmat

Box = tuple[int, int, int, int]
SAMPLE_MM, LINE_MM = 0.01925, 0.15625
CASES = {
    "Rigid shift": "--compression 0 --axial-shift 1.3 --lateral-shift 0.3",
    "0.2% compression": "--compression 0.002",
    "1%": "--compression 0.01",
    "1%, rotated 1°": "--compression 0.01 --rotation 1",
    "1%, pulse tilted 10°": "--compression 0.01 --tilt 10",
    "5%": "--compression 0.05",
}
# The target's and the background's samples and lines, and the pitch.
REAL_PAIRS: dict[str, tuple[Box, Box, float]] = {
    "phantom_large": ((850, 1100, 205, 285), (850, 1100, 40, 120), 0.0757),
    "phantom_small": ((1230, 1450, 165, 210), (1230, 1450, 40, 110), 0.105),
    "liver": ((850, 1100, 130, 200), (300, 500, 130, 200), 0.106),
}
VARIANTS = (
    "--method paper --search 45x7 --estimator parabolic",
    "--method paper --search 45x7",
    "--refine windows",
    "",
)
REFINEMENTS = "--refine windows", "--refine global"
#: It played no part in choosing a setting.
SEED = "--seed 101"


def biokern(flags: str, *words: str | Path) -> None:
    subprocess.run([sys.argv[1], *words, *flags.split()], check=True, capture_output=True)


def track(folder: Path, flags: str, *frames: Path) -> dict[str, np.ndarray]:
    biokern(
        flags, "strain", *(frames or (folder / "pre.mha", folder / "post.mha")), "--no-report", "-o", folder / "out"
    )
    return dict(loadmat(folder / "out/fields.mat", squeeze_me=True))


def errors(folder: Path, flags: str) -> str:
    """RMS errors of all nodes away from the frame's border."""
    fields, truth = track(folder, flags), loadmat(folder / "truth.mat")
    nodes = np.ix_(fields["sample"].astype(int), fields["line"].astype(int))
    misses = ((fields[axis] - truth[axis][nodes])[5:-5, 4:-4] for axis in ("axial", "lateral"))
    return " / ".join(f"{np.sqrt(np.mean(miss**2)):.3f}" for miss in misses)


def control(folder: Path) -> str:
    """The RMS errors of taking the tissue to be still."""
    truth = loadmat(folder / "truth.mat")
    return " / ".join(f"{np.sqrt(np.mean(truth[axis][140:-140, 21:-21] ** 2)):.2f}" for axis in ("axial", "lateral"))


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


def cnr(a: np.ndarray, b: np.ndarray) -> float:
    return float(abs(a.mean() - b.mean()) / np.sqrt((a.var() + b.var()) / 2))


def real_contrast(folder: Path, name: str, flags: str) -> str:
    """SNR, CNR and edge width, as the command reports them."""
    target, background, pitch = REAL_PAIRS[name]
    for role, (top, bottom, left, right) in ("target", target), ("background", background):
        flags += f" --{role} x={left}:{right},y={top}:{bottom}"
    frames = (Path(sys.argv[2], f"strain/{name}_{frame}.mat") for frame in ("pre", "post"))
    track(folder, f"{flags} --sampling-rate 40e6 --pitch {pitch}", *frames)
    summary = json.loads((folder / "out/result.json").read_text())["summary"]
    return f"{summary['background']['snr']:.1f} / {summary['cnr']:.1f} / {summary['edge_width_mm'] or np.nan:.2f} mm"


def edge_and_contrast(folder: Path, flags: str) -> str:
    """The width of the inclusion's edge, and the CNR of its core against the tissue above."""
    fields = track(folder, flags)
    depth, strain = fields["sample"], fields["axial_strain"][:, abs(fields["line"] - 128) < 7]
    core, above = strain[abs(depth - 1039) < 100], strain[(depth > 400) & (depth < 600)]
    return f"{edge_width(fields['axial_strain'], depth, fields['line'])} / {cnr(core, above):.0f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case, motion in CASES.items():
            biokern(f"{motion} {SEED}", "simulate", "rf", "-o", folder)
            print(f"| {case} |", " | ".join(errors(folder, flags) for flags in VARIANTS), "|", control(folder), "|")
        for snr in 30, 10:
            biokern(f"--snr {snr} {SEED}", "simulate", "rf", "-o", folder)
            for window in 3, 5, 9:
                cells = (edge_and_contrast(folder, f"{flags} --strain-window {window}") for flags in REFINEMENTS)
                print(f"| {snr} dB | {window} |", " | ".join(cells), "|")
        for pair in REAL_PAIRS:
            print(f"| {pair} |", " | ".join(real_contrast(folder, pair, flags) for flags in REFINEMENTS), "|")


main()

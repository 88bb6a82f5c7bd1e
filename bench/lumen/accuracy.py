"""Prints the lumen tables of docs/accuracy.md: `accuracy.py BIOKERN DATA`."""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage import segmentation

Array = NDArray[Any]
Row = list[str]
METHODS = "default", "paper"
CATHETER = 373, 373
#: The control ignores the image: it is a circle of this radius around the middle of the frame.
CONTROL_MM = 1.25
# The first patient's frames, from 76, whose labels run into a large side branch.
BRANCHES = np.isin(np.arange(76, 136), np.r_[78:83, 109:113])
#: None of these seeds played a part in choosing a threshold.
SEEDS = range(101, 113)
PHANTOMS = (
    "",
    "--field 5 --radius 1.3",
    "--field 10",
    "--struts 12",
    "--blood 1",
    "--radius 2 --field 9 --eccentricity 1",
    "--radius 1 --stenosis 0.85",
)


@dataclass
class Frames:
    dice: Array
    #: The found area over the true one.
    areas: Array
    flagged: Array


def biokern(*words: object, check: bool = True) -> bool:
    return subprocess.run([sys.argv[1], *map(str, words)], check=check, capture_output=True).returncode == 0


def masks_in(path: Path) -> Array:
    return np.asarray(sitk.GetArrayFromImage(sitk.ReadImage(str(path))) > 0)


def columns(path: Path, *names: str) -> Array:
    with path.open() as file:
        return np.array([[row[name] for name in names] for row in csv.DictReader(file)], float).T


def score(pullback: Path, truth: Array, pixel_mm: float, method: str, out: Path, scored: Array | bool = True) -> Frames:
    if method == "control":
        y, x = np.indices(truth.shape[1:]) - np.reshape(truth.shape[1:], (2, 1, 1)) / 2
        found, flagged = np.broadcast_to(np.hypot(x, y) * pixel_mm < CONTROL_MM, truth.shape), np.zeros(len(truth))
    else:
        biokern("lumen", pullback, "--pixel-size", pixel_mm, "--method", method, "--no-report", "-o", out)
        found, (flagged,) = masks_in(out / "mask.nii.gz").reshape(truth.shape), columns(out / "frames.csv", "flagged")
    shared, own, true = (np.count_nonzero(mask & scored, axis=(1, 2)) for mask in (found & truth, found, truth))
    return Frames(2 * shared / (own + true), own / true, flagged > 0)


def gathered(paths: list[Path], scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for path in paths:
        shutil.copy(path, folder)
    return folder


def patient(data: Path, pattern: str, pixel_mm: float, method: str, scratch: Path) -> Frames:
    """A label's first channel is the lumen, sometimes with islands and holes."""
    paths = sorted(data.glob(pattern), key=lambda path: path.name)
    labels = (np.array(Image.open(path.parent.parent / f"masks/{path.stem}.tiff"))[..., 0] for path in paths)
    truth = np.array([segmentation.flood(ndimage.binary_fill_holes(one), CATHETER, connectivity=1) for one in labels])
    return score(gathered(paths, scratch), truth, pixel_mm, method, scratch / "out")


def real_figures(data: Path, method: str, scratch: Path) -> Iterator[tuple[str, str]]:
    first = patient(data, "[mp]*/frames/p001*", 1 / 149.4, method, scratch)
    yield f"First patient: mean Dice, {(~BRANCHES).sum()} frames", f"{first.dice[~BRANCHES].mean():.3f}"
    yield "Least Dice", f"{first.dice[~BRANCHES].min():.3f}"
    yield "Median area error", f"{np.median(abs(first.areas[~BRANCHES] - 1)):.1%}"
    for title, chosen in ("Frames at a large branch that are flagged", BRANCHES), ("Other frames flagged", ~BRANCHES):
        yield title, "" if method == "control" else f"{first.flagged[chosen].sum()} of {chosen.sum()}"
    yield (
        "Second patient: mean Dice",
        f"{patient(data, 'single/frames/p024*', 1 / 106.7, method, scratch).dice.mean():.3f}",
    )
    panels = []
    for row in csv.DictReader((data / "frames.tsv").read_text().splitlines(), delimiter="\t"):
        if row["file"].startswith("radboud"):
            label = np.array(Image.open(data / row["file"].replace(".png", "-mask.png")))[None]
            panels.append(
                score(data / row["file"], label == 255, float(row["pixel_mm"]), method, scratch / "out", label != 128)
            )
    yield "Second centre: mean Dice", f"{np.mean([panel.dice for panel in panels]):.3f}"
    yield "Median area error", f"{np.median([abs(panel.areas - 1) for panel in panels]):.1%}"


def simulated(folder: Path, *flags: object, frames: int = 30) -> Path:
    biokern("simulate", "pullback", "--frames", frames, *flags, "-o", folder)
    return folder / "pullback.dcm"


def phantom_row(flags: str, scratch: Path) -> Row:
    pullback = simulated(scratch / "phantom", "--seed", SEEDS[0], *flags.split())
    truth = masks_in(pullback.with_name("truth.nii.gz"))
    pixel_mm = json.loads(pullback.with_name("result.json").read_text())["summary"]["pixel_size_mm"]
    results = [score(pullback, truth, pixel_mm, method, scratch / "out") for method in (*METHODS, "control")]
    return [
        f"`{flags}`" if flags else "None",
        *(f"{one.dice.mean():.3f}" for one in results),
        f"{results[0].flagged.sum()}",
    ]


def strut_row(flags: str, scratch: Path) -> Row:
    """A strut is found if one is listed within 3 degrees of it."""
    pullback = simulated(scratch / "phantom", "--seed", SEEDS[1], *flags.split())
    biokern("lumen", pullback, "--stent", "--no-report", "-o", scratch / "out")
    found = columns(scratch / "out/struts.csv", "frame", "degrees", "distance_mm")
    true = columns(pullback.with_name("struts.csv"), "frame", "degrees", "distance_mm", "hidden")
    apart = abs((found[1, :, None] - true[1] + 180) % 360 - 180) + 360 * (found[0, :, None] != true[0])
    right, visible = apart.min(axis=1) < 3, true[3] == 0
    errors = abs(found[2] - true[2, apart.argmin(axis=1)])[right]
    return [
        f"`{flags}`",
        f"{(apart.min(axis=0) < 3)[visible].sum()} of {visible.sum()}",
        f"{(~right).sum()}",
        f"{np.median(errors):.3f} mm",
    ]


def baseline_rows(scratch: Path) -> Iterator[Row]:
    """Each vessel after stenting, turned and without its first frames, against every vessel before."""
    common = "--size", 300
    for seed in SEEDS:
        biokern(
            "lumen",
            simulated(scratch / "phantom", *common, "--seed", seed, frames=60),
            "--no-report",
            "-o",
            scratch / f"{seed}",
        )
    right = wrong = 0
    for seed in SEEDS:
        treated = "--stenosis", 0.1, "--struts", 10, "--stent-share", 0.4, "--blood", 0.3
        biokern(
            "convert",
            simulated(scratch / "phantom", *common, "--seed", seed, *treated, frames=60),
            scratch / f"{seed}.npy",
        )
        np.save(scratch / "after.npy", np.rot90(np.load(scratch / f"{seed}.npy")[7:], -1, (1, 2)))
        for other in SEEDS:
            flags = "--pixel-size", 7 / 300, "--frame-pitch", 0.2, "--no-report", "--baseline", scratch / f"{other}"
            if biokern("lumen", scratch / "after.npy", *flags, "-o", scratch / "out", check=False):
                frame, matched, degrees = columns(
                    scratch / "out/gain.csv", "frame", "baseline_frame", "rotation_degrees"
                )
                right += other == seed and bool(np.all((abs(matched - frame - 7) <= 1) & (abs(degrees - 90) <= 6)))
                wrong += other != seed
    yield ["The same vessel, with every frame matched within one frame and 6°", f"{right} of {len(SEEDS)}"]
    yield ["Another vessel, not refused", f"{wrong} of {len(SEEDS) * (len(SEEDS) - 1)}"]


def show(header: Row, rows: Iterable[Row]) -> None:
    print("|", " | ".join(header), "|\n|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("|", " | ".join(row), "|")
    print()


def main(data: Path, scratch: Path) -> None:
    figures = zip(*(real_figures(data, method, scratch) for method in (*METHODS, "control")), strict=True)
    show(
        ["Measure", "Default", "Paper", "Control"], ([cells[0][0], *(value for _, value in cells)] for cells in figures)
    )
    show(["Flags", "Default", "Paper", "Control", "Flagged of 30"], (phantom_row(flags, scratch) for flags in PHANTOMS))
    stents = "--struts 10", "--struts 10 --blood 1", "--struts 12 --radius 2 --field 9 --eccentricity 1"
    show(
        ["Flags", "Visible struts found", "False struts", "Median error of the distance"],
        (strut_row(flags, scratch) for flags in stents),
    )
    show(["Baseline", "Pullbacks"], baseline_rows(scratch))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[2], "lumen"), Path(name))

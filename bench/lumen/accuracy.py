"""Prints the lumen tables of docs/accuracy.md: `accuracy.py BIOKERN DATA`."""

import csv
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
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
METHODS = "default", "paper"
CATHETER = 373, 373
# The first patient's frames, from 76, whose labels run into a large side branch.
BRANCHES = np.isin(np.arange(76, 116), np.r_[78:83, 109:113])
PHANTOMS = (
    "",
    "--field 5 --radius 1.3",
    "--field 10",
    "--struts 12",
    "--blood 1",
    "--radius 2 --field 9 --eccentricity 1",
)


@dataclass
class Frames:
    dice: Array
    areas: Array
    flagged: Array


def biokern(*words: str | Path) -> None:
    subprocess.run([sys.argv[1], *words], check=True, capture_output=True)


def masks_in(path: Path) -> Array:
    return np.asarray(sitk.GetArrayFromImage(sitk.ReadImage(str(path))) > 0)


def segment(pullback: Path, truth: Array, out: Path, *flags: str) -> Frames:
    biokern("lumen", pullback, *flags, "--no-report", "-o", out)
    found = masks_in(out / "mask.nii.gz")
    with (out / "frames.csv").open() as file:
        areas, flagged = np.array([(row["area_mm2"], row["flagged"]) for row in csv.DictReader(file)], float).T
    shared, either = (np.count_nonzero(mask, axis=(1, 2)) for mask in (found & truth, found | truth))
    return Frames(2 * shared / (shared + either), areas, flagged > 0)


def labelled(folder: Path, patient: str, pixel_mm: float, method: str, scratch: Path) -> tuple[Frames, Array]:
    """One patient's result and true areas. A label's first channel is the lumen, sometimes with islands and holes."""
    frames = Path(tempfile.mkdtemp(dir=scratch))
    lumens = []
    for frame in sorted(folder.glob(f"frames/{patient}*")):
        shutil.copy(frame, frames)
        filled = ndimage.binary_fill_holes(np.array(Image.open(folder / f"masks/{frame.stem}.tiff"))[..., 0])
        lumens.append(segmentation.flood(filled, CATHETER, connectivity=1))
    flags = "--pixel-size", str(pixel_mm), "--method", method
    return segment(frames, np.array(lumens), scratch / "out", *flags), np.sum(lumens, axis=(1, 2)) * pixel_mm**2


def real_figures(data: Path, method: str, scratch: Path) -> Iterator[tuple[str, str]]:
    result, true_areas = labelled(data / "pullback", "p001", 1 / 149.4, method, scratch)
    dice, areas, true_areas = result.dice[~BRANCHES], result.areas[~BRANCHES], true_areas[~BRANCHES]
    yield f"Mean Dice, {len(dice)} frames", f"{dice.mean():.3f}"
    yield "Least Dice", f"{dice.min():.3f}"
    yield "Median area error", f"{np.median(abs(areas - true_areas) / true_areas):.1%}"
    yield "Error of the minimal lumen area", f"{abs(areas.min() - true_areas.min()) / true_areas.min():.1%}"
    for title, chosen in ("Frames at a large branch that are flagged", BRANCHES), ("Other frames flagged", ~BRANCHES):
        yield title, f"{result.flagged[chosen].sum()} of {chosen.sum()}"
    yield (
        "Mean Dice, second patient",
        f"{labelled(data / 'single', 'p024', 1 / 106.7, method, scratch)[0].dice.mean():.3f}",
    )


def main(data: Path, scratch: Path) -> None:
    print("| Measure | Default | Paper |\n|---|--:|--:|")
    for (title, default), (_, paper) in zip(*(real_figures(data, method, scratch) for method in METHODS), strict=True):
        print(f"| {title} | {default} | {paper} |")
    print("\n| Flags | Default | Paper | Flagged by the default |\n|---|--:|--:|--:|")
    for flags in PHANTOMS:
        biokern("simulate", "pullback", "--frames", "30", *flags.split(), "-o", scratch / "phantom")
        pullback, truth = scratch / "phantom/pullback.dcm", masks_in(scratch / "phantom/truth.nii.gz")
        results = [segment(pullback, truth, scratch / "out", "--method", method) for method in METHODS]
        cells = [f"`{flags}`" if flags else "None", *(f"{result.dice.mean():.3f}" for result in results)]
        print("|", " | ".join(cells), f"| {results[0].flagged.sum()} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[2], "lumen"), Path(name))

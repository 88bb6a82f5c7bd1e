"""Prints the detection table of docs/accuracy.md: `accuracy.py BIOKERN DATA`."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.optimize import linear_sum_assignment
from skimage import morphology

Array = NDArray[Any]
REACH = 3
SEEDS = range(1, 6)


def biokern(*words: str | Path) -> None:
    subprocess.run([sys.argv[1], *words], check=True, capture_output=True)


def columns(path: Path) -> Array:
    return np.genfromtxt(path, delimiter=",", names=True, ndmin=1)


def places(spots: Array) -> Array:
    """Points are complex numbers, x + iy."""
    return np.asarray(spots["x"] + 1j * spots["y"])


def pixels(mask: Array) -> Array:
    y, x = np.nonzero(mask)
    return np.asarray(x + 1j * y)


def coloured(path: Path, channel: int) -> Array:
    """The pixels of a grey picture that were marked in red (0) or green (1)."""
    picture = np.array(Image.open(path).convert("RGB"), int)
    return np.asarray(picture[..., channel] > picture[..., 1 - channel] + 100)


def pairs(known: Array, found: Array, reach: Array | float = REACH) -> tuple[Array, Array]:
    """The most pairs of a known and a found point, and of those the closest."""
    apart = abs(found[:, None] - known)
    too_far = apart > reach
    found_ones, known_ones = linear_sum_assignment(np.where(too_far, apart.sum() + 1, apart))
    kept = ~too_far[found_ones, known_ones]
    return known_ones[kept], found_ones[kept]


class Detector:
    def __init__(self, method: str, scratch: Path) -> None:
        self.method, self.scratch = method, scratch

    def spots(self, image: Path) -> Array:
        biokern("gel", "detect", image, "--method", self.method, "--no-report", "-o", self.scratch / "out")
        return columns(self.scratch / "out/spots.csv")

    def f1(self, marked: list[Path]) -> str:
        counts = []
        for marks in marked:
            known = pixels(coloured(marks, 1))
            found = places(self.spots(marks.with_name(marks.name.replace("_spots", ""))))
            counts.append((len(pairs(known, found)[0]), len(known) + len(found)))
        matched, both = np.sum(counts, axis=0)
        return f"{2 * matched / both:.2f}"

    def recall(self, folder: Path) -> str:
        cross = np.logical_or.outer(*[np.arange(7) == 3] * 2)
        # The marked picture has a margin of 60 pixels on its left.
        known = pixels(morphology.erosion(coloured(folder / "swiss_identified.gif", 0), cross)) - 60
        found = places(self.spots(folder / "swiss.tif"))
        return f"{len(pairs(known, found)[0]) / len(known):.2f} of {len(known)} ({len(found):,})"

    def simulated(self) -> Iterator[str]:
        errors: list[float] = []
        both = 0
        for seed in SEEDS:
            biokern("simulate", "gel", "--seed", str(seed), "-o", self.scratch / "gel")
            truth, spots = columns(self.scratch / "gel/truth.csv"), self.spots(self.scratch / "gel/gel.tif")
            known, found = pairs(places(truth), places(spots), np.maximum(truth["sigma_y"], REACH))
            errors.extend(spots["volume"][found] / truth["volume"][known] - 1)
            both += len(truth) + len(spots)
        yield f"{2 * len(errors) / both:.2f}"
        yield f"{np.median(np.abs(errors)):.1%}"

    def in_noise(self) -> str:
        np.save(self.scratch / "noise.npy", np.random.default_rng(1).normal(1000, 50, (512, 512)))
        return str(len(self.spots(self.scratch / "noise.npy")))

    def figures(self, gels: Path) -> list[str]:
        marked = (self.f1(sorted(gels.glob(f"{kind}/*_spots.tif"))) for kind in ("labelled", "diffusion"))
        return [*marked, self.recall(gels / "plasma"), *self.simulated(), self.in_noise()]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        results = [Detector(method, Path(name)).figures(Path(sys.argv[2], "gel")) for method in ("default", "paper")]
    titles = ["Real crops, F1", "Crowded, F1", "Plasma, recall", "Simulated, F1", "Volume error", "Spots in noise"]
    print("| | Default | Paper |\n|---|--:|--:|")
    for row in zip(titles, *results, strict=True):
        print("|", " | ".join(row), "|")

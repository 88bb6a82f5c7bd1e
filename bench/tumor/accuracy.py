"""Mean Dice of `biokern tumor` and of its controls, prompted by a simulated user: `accuracy.py BIOKERN DATA`."""

import csv
import json
import subprocess
import sys
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import distance
from skimage import io, measure

Array = NDArray[Any]
Box = tuple[slice, ...]
LOOSE_BOXES = 3
CORRECTIONS = 5


@dataclass
class Tumour:
    preset: str
    image: Array
    truth: Array
    spacing: tuple[float, ...]  # z, y, x


def volume(source: Path | list[Path]) -> tuple[Array, tuple[float, ...]]:
    image = sitk.ReadImage([str(path) for path in source] if isinstance(source, list) else str(source))
    return sitk.GetArrayFromImage(image), image.GetSpacing()[::-1]


def scan(root: Path, name: str, scratch: Path) -> tuple[Array, Array, tuple[float, ...], list[int]]:
    """The image, its tumour mask, the spacing and each slice's number."""
    if name.startswith("lits"):
        folder = root / f"lits-{name[4:-1]:0>2}"
        files = sorted(folder.glob("ct-*"))
        luma = np.stack([io.imread(path) @ [0.299, 0.587, 0.114] for path in files]).round()
        labels = np.stack([io.imread(path) for path in sorted(folder.glob("mask-*"))])
        return luma, labels == 2, (3, 1, 1), [int(path.stem[3:]) for path in files]
    if name.startswith("ircad"):
        with tarfile.open(root / "ircad-17/masks.tar.gz") as archive:
            archive.extractall(scratch, filter="data")
        files = sorted(root.glob("ircad-17/ct/*"))
        image, spacing = volume(files)
        labels = volume(sorted(scratch.glob("tumour1/*" if name.endswith("a") else "tumour2/*")))[0]
        return image, labels > 0, spacing, [int(path.stem) for path in files]
    pattern = f"brain/{name}-flair{{}}.nii.gz" if name.startswith("brats") else "liver-homo01/ct{}.mha"
    image, spacing = volume(root / pattern.format(""))
    return image, volume(root / pattern.format("-mask"))[0] > 0, spacing, list(range(len(image)))


def grown(truth: Array, margins: Array, least: tuple[int, ...]) -> Box:
    """The truth's bounds, with a share of their size added before and after on each axis."""
    where = np.argwhere(truth)
    low, high = where.min(0), where.max(0) + 1
    before, after = np.maximum(np.rint(margins * (high - low)).astype(int), least)
    return tuple(map(slice, np.maximum(low - before, 0), np.minimum(high + after, truth.shape)))


def tumours(root: Path, scratch: Path, *, cropped: bool = True) -> Iterator[Tumour]:
    for row in csv.DictReader((root / "tumours.tsv").read_text().splitlines(), delimiter="\t"):
        image, mask, spacing, numbers = scan(root, row["tumour"], scratch)
        parts = measure.label(mask)
        truth = parts == parts[numbers.index(int(row["largest_slice"])), int(row["row"]), int(row["column"])]
        crop = grown(truth, np.full((2, 3), 0.5), (8, 8, 8)) if cropped else ()
        yield Tumour("brain" if "brats" in row["tumour"] else "liver", image[crop], truth[crop], spacing)


def part_at(mask: Array, z: int, y: int, x: int) -> Array:
    """The connected part of slice z that holds the pixel, as a volume."""
    labels = measure.label(mask[z])
    part = np.zeros_like(mask)
    part[z] = labels == labels[y, x]
    return part


def stroke(part: Array) -> Array:
    """Three pixels wide, along the main axis through the deepest point, wherever the depth is half of its greatest."""
    pixels = np.argwhere(part)
    depth = ndimage.distance_transform_edt(np.pad(part.any(0), 1))[pixels[:, 1] + 1, pixels[:, 2] + 1]
    centred = pixels[:, 1:] - pixels[:, 1:].mean(0)
    across = np.linalg.eigh(centred.T @ centred)[1][:, 0]
    near = np.abs((centred - centred[depth.argmax()]) @ across) <= 1.5
    chosen: Array = pixels[near & (2 * depth >= depth.max())]
    return chosen


def painted(label: str, pixels: Array) -> dict[str, Any]:
    return {"label": label, "runs": [[x, y, z, 1] for z, y, x in pixels.tolist()]}


def dice(found: Array, truth: Array) -> float:
    return float(2 * (found & truth).sum() / (found.sum() + truth.sum()))


def ellipsoid(box: Box, shape: tuple[int, ...], radius: float) -> Array:
    axes = zip(np.indices(shape, sparse=True), box, strict=True)
    squared = sum(((2 * i + 1 - s.start - s.stop) / (s.stop - s.start)) ** 2 for i, s in axes)
    return np.asarray(squared <= radius**2)


class User:
    """Prompts one tumour, in a volume or on its largest section."""

    def __init__(self, program: str, tumour: Tumour, dimensions: int, scratch: Path) -> None:
        self.program, self.tumour, self.scratch, self.dimensions = program, tumour, scratch, dimensions
        z = int(tumour.truth.sum((1, 2)).argmax())
        largest = max(measure.regionprops(measure.label(tumour.truth[z])), key=lambda region: region.area)
        self.section = part_at(tumour.truth, z, *largest.coords[0])
        self.truth = tumour.truth if dimensions == 3 else self.section
        self.slices = slice(None) if dimensions == 3 else slice(z, z + 1)
        self.stroke = painted("object", stroke(self.section))
        np.save(scratch / "image.npy", tumour.image.astype("f4"))

    def box(self, margins: Array) -> Box:
        depth = self.dimensions - 2
        return grown(self.truth, margins * (depth, 1, 1), (depth, 2, 2))

    def boxed(self, box: Box) -> dict[str, Any]:
        text = ",".join(f"{axis}={s.start}:{s.stop}" for axis, s in zip("zyx", box, strict=True))
        return {"box": text, "strokes": [self.stroke], "corrections": []}

    def segment(self, lesion: dict[str, Any], method: str = "default", slices: slice = slice(None)) -> Array:
        found = np.zeros_like(self.truth)
        image = self.scratch / "image.npy"
        if slices != slice(None):
            np.save(image := self.scratch / "slice.npy", self.tumour.image[slices].astype("f4"))
        prompt = {
            "schema": "biokern.prompt/1",
            "shape": found[slices].shape[::-1],
            "spacing": "z={},y={},x={}".format(*self.tumour.spacing),
            "settings": {"method": method, "preset": self.tumour.preset},
            "lesions": [lesion],
        }
        (self.scratch / "prompt.json").write_text(json.dumps(prompt))
        words = ["tumor", image, "--prompt", self.scratch / "prompt.json", "--no-report", "-o", self.scratch / "out"]
        subprocess.run([self.program, *map(str, words)], check=True, capture_output=True)
        found[slices] = volume(self.scratch / "out/mask.nii.gz")[0] > 0
        return found

    def corrected(self, box: Box) -> Array:
        """Each correction is a stroke in the deepest error."""
        lesion = self.boxed(box)
        found = self.segment(lesion)
        for _ in range(CORRECTIONS):
            errors = {"object": self.truth & ~found, "background": found & ~self.truth}
            depths = {k: ndimage.distance_transform_edt(v[box], self.tumour.spacing) for k, v in errors.items()}
            label = max(depths, key=lambda key: depths[key].max())
            if depths[label].max() > 0:
                deepest = np.unravel_index(depths[label].argmax(), depths[label].shape)
                part = part_at(errors[label], *(int(i + s.start) for i, s in zip(deepest, box, strict=True)))
                lesion["corrections"].append(painted(label, stroke(part)))
                found = self.segment(lesion)
        return found

    def without_box(self, method: str) -> Array:
        """A background stroke runs down each side of the tight box, on the object stroke's slice."""
        _, rows, columns = self.box(np.full((2, 3), 0.1))
        z = self.stroke["runs"][0][2] - (self.slices.start or 0)
        inside = {"label": "object", "runs": [[x, y, z, 1] for x, y, _, _ in self.stroke["runs"]]}
        sides = [[[int(x), int(y), z] for y in (rows.start, rows.stop - 1)] for x in (columns.start, columns.stop - 1)]
        strokes = [{"label": "background", "path": path} for path in sides]
        return self.segment({"strokes": [*strokes, inside]}, method, self.slices)

    def from_diameter(self) -> Array:
        outline = np.argwhere(self.section & ~ndimage.binary_erosion(self.section, np.ones((1, 3, 3))))
        ends = outline[list(divmod(int(distance.cdist(outline, outline).argmax()), len(outline)))]
        ends[:, 0] -= self.slices.start or 0
        return self.segment({"diameter": ends[:, ::-1].tolist()}, slices=self.slices)


def scores(user: User, random: np.random.Generator) -> Iterator[tuple[str, str, float]]:
    truth = user.truth
    tight = user.box(np.full((2, 3), 0.1))
    loose = [user.box(random.uniform(0.05, 0.4, (2, 3))) for _ in range(LOOSE_BOXES)]
    for kind, box in [("tight", tight), *(("loose", box) for box in loose)]:
        for method in "default", "paper":
            yield method, kind, dice(user.segment(user.boxed(box), method), truth)
        yield "default, a box alone", kind, dice(user.segment({"box": user.boxed(box)["box"]}), truth)
        yield "inscribed ellipsoid", kind, dice(ellipsoid(box, truth.shape, 1), truth)
        shrunk = ellipsoid(box, truth.shape, 0.83 if user.dimensions == 2 else 0.75)
        yield "shrunk ellipsoid", kind, dice(shrunk, truth)
    found = user.corrected(tight)
    yield "default, five corrections", "tight", dice(found, truth)
    yield "their overlap rate", "tight", float(found[truth].mean())
    yield "default, a diameter alone", "tight", dice(user.from_diameter(), truth)
    for method in "default", "paper":
        yield f"{method}, strokes and no box", "tight", dice(user.without_box(method), truth)


def main(program: str, data: Path, scratch: Path) -> None:
    table: dict[tuple[str, str], dict[tuple[int, str], list[float]]] = defaultdict(lambda: defaultdict(list))
    random = np.random.default_rng(1)
    for tumour in tumours(data / "tumor", scratch):
        for dimensions in 2, 3:
            for row, kind, score in scores(User(program, tumour, dimensions, scratch), random):
                table[tumour.preset, row][dimensions, kind].append(score)
    print("| | 2-D | 2-D loose | 3-D | 3-D loose |\n|---|--:|--:|--:|--:|")
    for (preset, row), cells in table.items():
        columns = [cells[dimensions, kind] for dimensions in (2, 3) for kind in ("tight", "loose")]
        print(f"| {preset}: {row} |", " | ".join(f"{np.mean(c):.3f}" if c else "" for c in columns), "|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]), Path(folder))

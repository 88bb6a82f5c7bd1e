"""`--baseline` on real scans that are changed to stand for a later one: `follow_up.py BIOKERN DATA`.

The patient is turned, bent, moved and scanned over other slices, with new noise. The lesion stays, shrinks or grows.
"""

import csv
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from accuracy import Array, Tumour, grown, tumours
from scipy import ndimage

# The lesion's change of scale, and the category that it calls for.
CHANGES = {1.0: "SD", 0.55: "PR", 1.45: "PD"}


def save(path: Path, values: Array, spacing: tuple[float, ...], origin: Array) -> None:
    image = sitk.GetImageFromArray(values.astype("f4"))
    image.SetSpacing(spacing[::-1])
    image.SetOrigin(origin.tolist())
    sitk.WriteImage(image, str(path))


def later(tumour: Tumour, scale: float, random: np.random.Generator) -> Array:
    spacing = np.reshape(tumour.spacing, (3, 1, 1, 1))
    centre = np.reshape(ndimage.center_of_mass(tumour.truth), (3, 1, 1, 1)) * spacing
    z, y, x = np.indices(tumour.image.shape, "f4") * spacing.astype("f4") - centre.astype("f4")
    angle, shift, phase = random.uniform(-0.1, 0.1), random.uniform(-15, 15, 2), random.uniform(0, 7)
    y, x = y * np.cos(angle) - x * np.sin(angle) + shift[0], y * np.sin(angle) + x * np.cos(angle) + shift[1]
    place = np.stack([z + 3 * np.sin(x / 70 + phase), y + 5 * np.sin(x / 90 - phase), x])
    # Tissue makes way for the lesion out to three times its radius.
    radius = np.ptp(np.argwhere(tumour.truth) * tumour.spacing, axis=0).max() / 2
    apart = np.linalg.norm(place, axis=0) + 1e-6
    place *= np.interp(apart, np.array([0, scale, 3, 99]) * radius, np.array([0, 1, 3, 99]) * radius) / apart
    values: Array = ndimage.map_coordinates(
        tumour.image.astype("f4"), (place + centre) / spacing, order=1, mode="nearest"
    )
    noise = 0.3 * tumour.image[tumour.truth].std()
    first = random.integers(0, 1 + min(np.argwhere(tumour.truth)[:, 0].min() // 3, len(values) // 6))
    return np.asarray(values + random.normal(0, noise, values.shape))[first:]


def main(program: str, data: Path, scratch: Path) -> None:
    def run(*words: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [program, "tumor", "--no-report", *map(str, words)], check=False, capture_output=True, text=True
        )

    random = np.random.default_rng(1)
    counts: Counter[tuple[str, str]] = Counter()
    for number, tumour in enumerate(tumours(data / "tumor", scratch, cropped=False)):
        save(scratch / "first.nii", tumour.image, tumour.spacing, np.zeros(3))
        box = grown(tumour.truth, np.full((2, 3), 0.2), (1, 2, 2))
        text = ",".join(f"{axis}={s.start}:{s.stop}" for axis, s in zip("zyx", box, strict=True))
        run(scratch / "first.nii", "--box", text, "--preset", tumour.preset, "-o", scratch / "first").check_returncode()
        scale, wanted = list(CHANGES.items())[number % len(CHANGES)]
        save(scratch / "later.nii", later(tumour, scale, random), tumour.spacing, random.uniform(-300, 300, 3))
        done = run(scratch / "later.nii", "--baseline", scratch / "first", "-o", scratch / "later")
        found = "refused"
        if done.returncode == 0:
            found = next(csv.DictReader((scratch / "later/response.csv").read_text().splitlines()))["category"]
        counts[wanted, found + (", with a warning" if found != wanted and "warning" in done.stderr else "")] += 1
    for (wanted, found), count in sorted(counts.items()):
        print(f"{wanted} given as {found}: {count}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]), Path(folder))

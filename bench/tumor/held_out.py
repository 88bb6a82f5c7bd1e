"""The default method on lesions that it was not trained on: `held_out.py BIOKERN DATA`."""

import json
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from accuracy import Array, Tumour, User, dice, ellipsoid, painted, volume
from scipy import ndimage
from scipy.spatial import distance


def diameter(mask: Array) -> float:
    rims = (np.argwhere(section & ~ndimage.binary_erosion(section)) for section in mask)
    return max((float(distance.pdist(rim).max()) for rim in rims if len(rim) > 1), default=0)


def shrunk(tumour: Tumour) -> Tumour:
    """Scaled to 0.6 about the lesion's centre."""
    scale = np.where(np.array(tumour.truth.shape) > 1, 1 / 0.6, 1)
    offset = (1 - scale) * ndimage.center_of_mass(tumour.truth)
    image, truth = (
        ndimage.affine_transform(values.astype("f4"), scale, offset, order=1, mode="nearest")
        for values in (tumour.image, tumour.truth)
    )
    return Tumour(tumour.preset, image, truth > 0.5, tumour.spacing)


def clicking(program: str, tumour: Tumour, scratch: Path, random: np.random.Generator) -> User:
    """The click is anywhere on the largest section that is at least half as deep as its middle."""
    user = User(program, tumour, 3 if len(tumour.truth) > 1 else 2, scratch)
    depth = ndimage.distance_transform_edt(user.section.any(0)) * user.section
    user.stroke = painted("object", random.choice(np.argwhere(2 * depth >= depth.max()), 1))
    return user


def scores(program: str, tumour: Tumour, scratch: Path, random: np.random.Generator) -> dict[str, float]:
    user = clicking(program, tumour, scratch, random)
    tight, loose, wide = (user.box(random.uniform(*ends, (2, 3))) for ends in ((0.1, 0.1), (0.1, 0.5), (0.4, 0.8)))
    found = {"box and click": dice(user.segment(user.boxed(loose)), tumour.truth)}
    found["warned"] = bool(json.loads((scratch / "out/result.json").read_text())["warnings"])
    found["box alone"] = dice(user.segment({"box": user.boxed(loose)["box"]}), tumour.truth)
    found["ellipsoid"] = dice(ellipsoid(loose, tumour.truth.shape, 0.7), tumour.truth)
    first = user.segment(user.boxed(tight))
    found["wide over tight"] = user.segment(user.boxed(wide)).sum() / first.sum()
    if diameter(tumour.truth) >= 14:
        later = clicking(program, shrunk(tumour), scratch, random)
        found["response seen"] = diameter(later.segment(later.boxed(tight))) <= 0.7 * diameter(first)
    return found


def main(program: str, data: Path, scratch: Path) -> None:
    random = np.random.default_rng(1)
    kinds: dict[str, list[dict[str, float]]] = defaultdict(list)
    for path in sorted(data.glob("lesions/*/*-mask.nii.gz")):
        kind = path.parent.name
        if kind != "breast-us" and int(re.findall(r"\d+", path.name)[0]) % 10 != 0:
            continue
        (image, spacing), (mask, _) = volume(path.with_name(path.name.replace("-mask", ""))), volume(path)
        tumour = Tumour("liver", np.array(image, ndmin=3), np.array(mask, ndmin=3) > 0, (1.0, *spacing)[-3:])
        kinds[kind].append(scores(program, tumour, scratch, random))
    columns = ["box and click", "box alone", "ellipsoid", "wide over tight", "response seen"]
    print("| | cases |", " | ".join(columns), "|")
    for kind, cases in kinds.items():
        cells = [(np.median if "over" in name else np.mean)([c[name] for c in cases if name in c]) for name in columns]
        print(f"| {kind} | {len(cases)} |", " | ".join(f"{cell:.2f}" for cell in cells), "|")
    ranked = sorted((case["box and click"], case["warned"]) for cases in kinds.values() for case in cases)
    worst, good = ranked[: len(ranked) // 10], [case for case in ranked if case[0] > 0.85]
    for name, some in ("the worst tenth", worst), ("those over 0.85", good):
        print(f"Warnings among {name}: {sum(warned for _, warned in some)} of {len(some)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]), Path(folder))

"""A single click in a whole scan, with no box and no preset: `clicks.py BIOKERN DATA`."""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from accuracy import dice, tumours
from held_out import clicking

CLICKS = 2


def main(program: str, data: Path, scratch: Path) -> None:
    random = np.random.default_rng(1)
    found = []
    for tumour in tumours(data / "tumor", scratch, cropped=False):
        for _ in range(CLICKS):
            user = clicking(program, replace(tumour, preset="liver"), scratch, random)
            mask = user.segment({"strokes": [user.stroke]})
            warned = bool(json.loads((scratch / "out/result.json").read_text())["warnings"])
            found.append((dice(mask, tumour.truth), mask.sum() / tumour.truth.sum(), warned))
    scores, ratios, warnings = np.array(found).T
    poor = scores < 0.6
    print(
        f"{len(scores)} clicks: mean Dice {scores.mean():.2f}; the largest volume is {ratios.max():.1f} of its label's"
    )
    print(f"Warnings among those under 0.6: {warnings[poor].sum():.0f} of {poor.sum()}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]), Path(folder))

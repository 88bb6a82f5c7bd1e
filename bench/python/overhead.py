"""The Python side of overhead.cpp: `overhead.py CALL INPUT.npy ANSWER.txt`."""

import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

from biokern import align, gel, lumen, maxflow, strain, tumor

name, source, answer = sys.argv[1:]
values = np.load(source)
planes = list(values)
prompt = tumor.Prompt(np.s_[1:15, 1:15], [tumor.Stroke("object", [(0, 8, 7, 2)])])
calls: dict[str, Callable[[], float]] = {
    "gel.detect": lambda: gel.detect(values, polarity="dark", spot_sigma=2, fit=False, device="cpu", threads=1).spots[
        "volume"
    ][0],
    "tumor.segment": lambda: tumor.segment(values, prompt, device="cpu", threads=1).lesions["voxels"][0],
    "maxflow.solve_grid": lambda: maxflow.solve_grid(planes[0], planes[1:], device="cpu", threads=1).flow,
    "lumen.segment": lambda: lumen.segment(
        values, pixel_size=7 / 128, centre=(63.5, 63.5), sheath_radius=0.45, device="cpu", threads=1
    ).frames["area_mm2"][0],
    "strain.track": lambda: strain.track(planes[0], planes[1], step=(40, 12), warps=0, device="cpu", threads=1).summary[
        "mean_correlation"
    ],
    "align.pairwise": lambda: align.pairwise("GATTACAGATTACA", "GATTCAGATTTCA", device="cpu", threads=1).score,
}
Path(answer).write_text(str(calls[name]()))
print(min(timeit.repeat(calls[name], number=1, repeat=1500)), 0)  # Seconds, and no peak memory.

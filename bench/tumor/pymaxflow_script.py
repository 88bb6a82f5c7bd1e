"""Boykov and Jolly's cut with SimpleITK and PyMaxflow, from a scan to its mask: SCAN PROMPT.json FOLDER."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import SimpleITK
from scipy import ndimage

import maxflow

SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
scan = SimpleITK.ReadImage(sys.argv[1])
(lesion,) = json.loads(Path(sys.argv[2]).read_text())["lesions"]
box = tuple(slice(int(first), int(end)) for first, end in reversed(re.findall(r"(\d+):(\d+)", lesion["box"])))
values = ndimage.gaussian_filter(SimpleITK.GetArrayViewFromImage(scan)[box].astype(np.float32), (0.5, 1, 1))
inside = np.zeros(values.shape, bool)
for x, y, z, length in lesion["strokes"][0]["runs"]:
    inside[z - box[0].start, y - box[1].start, x - box[2].start :][:length] = True
rim = np.ones(values.shape, bool)
rim[1:-1, 1:-1, 1:-1] = False

bins = np.digitize(values, np.linspace(values.min(), values.max(), 64))


def costs(seeds: np.ndarray) -> np.ndarray:
    shares = ndimage.gaussian_filter1d(np.bincount(bins[seeds], minlength=65) / seeds.sum(), 1)
    return np.asarray(-np.log(shares + 1e-4)[bins])


graph = maxflow.Graph[float]()
nodes = graph.add_grid_nodes(values.shape)
for axis in range(3):
    steps = np.roll(values, -1, axis) - values
    forward = np.zeros((3, 3, 3))
    forward[tuple(2 if other == axis else 1 for other in range(3))] = 1
    graph.add_grid_edges(nodes, np.exp(-(steps**2) / (2 * np.mean(steps**2))), forward, symmetric=True)
graph.add_grid_tedges(nodes, np.where(inside, 1e6, costs(rim)), np.where(rim, 1e6, costs(inside)))
graph.maxflow()

mask = np.zeros(scan.GetSize()[::-1], np.uint8)
mask[box] = ~graph.get_grid_segments(nodes)
image = SimpleITK.GetImageFromArray(mask)
image.CopyInformation(scan)
SimpleITK.WriteImage(image, Path(sys.argv[3], "mask.nii.gz"), True, 1)

"""Axial strain by OpenCV's block matching, on the default method's nodes and search: PRE.mha POST.mha FOLDER."""

import itertools
import sys
from pathlib import Path

import cv2
import numpy as np
import SimpleITK

KERNEL, STEP, SEARCH = (61, 11), (20, 4), (130, 7)

cv2.setNumThreads(1)
pre, post = (SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path)).astype(np.float32) for path in sys.argv[1:3])
post = np.pad(post, [(reach, reach) for reach in SEARCH])
rows, columns = (range(0, size - width + 1, step) for size, width, step in zip(pre.shape, KERNEL, STEP, strict=True))
lags = np.zeros((len(rows), len(columns)), np.float32)
for (i, z), (j, x) in itertools.product(enumerate(rows), enumerate(columns)):
    area = post[z : z + KERNEL[0] + 2 * SEARCH[0], x : x + KERNEL[1] + 2 * SEARCH[1]]
    scores = cv2.matchTemplate(area, pre[z : z + KERNEL[0], x : x + KERNEL[1]], cv2.TM_CCORR_NORMED)
    across, down = cv2.minMaxLoc(scores[1:-1])[3]
    above, peak, below = scores[down : down + 3, across]
    lags[i, j] = down + 1 - SEARCH[0] + (below - above) / max(2 * (2 * peak - above - below), 1e-9)
strain = np.gradient(cv2.medianBlur(lags, 5), STEP[0], axis=0)
np.save(Path(sys.argv[3], "strain.npy"), strain)

"""The integer search alone, by OpenCV on one thread: `match_template.py FRAMES NODES ANSWER`, all .npy files."""

import sys

import cv2
import numpy as np
import timing

HALF_KERNEL = (30, 5)
SEARCH = 5


def main() -> None:
    cv2.setNumThreads(1)
    pre, post = np.load(sys.argv[1])
    post = np.pad(post, SEARCH)
    corners = (np.load(sys.argv[2]).astype(int) - HALF_KERNEL).tolist()
    height, width = (2 * half + 1 for half in HALF_KERNEL)
    lags = np.zeros((1, len(corners)), np.float32)

    def search() -> None:
        for node, (z, x) in enumerate(corners):
            area = post[z : z + height + 2 * SEARCH, x : x + width + 2 * SEARCH]
            scores = cv2.matchTemplate(area, pre[z : z + height, x : x + width], cv2.TM_CCORR_NORMED)
            lags[0, node] = cv2.minMaxLoc(scores)[3][1] - SEARCH

    timing.report(search)
    np.save(sys.argv[3], lags)


main()

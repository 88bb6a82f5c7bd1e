"""One filter in OpenCV, on one thread: IMAGE.npy STEP RESULT.npy."""

import sys

import cv2
import numpy as np
from timing import report

cv2.setNumThreads(1)
image = np.load(sys.argv[1])
result = np.empty_like(image)
name, _, radius = sys.argv[2].partition(" ")
square = np.ones((2 * int(radius or 0) + 1,) * 2, np.uint8)
steps = {
    "median": lambda: cv2.medianBlur(image, 3, result),
    "gaussian": lambda: cv2.GaussianBlur(image, (9, 9), 1.75, result, borderType=cv2.BORDER_REFLECT),
    "erode": lambda: cv2.erode(image, square, result),
}
report(steps[name])
np.save(sys.argv[3], result)

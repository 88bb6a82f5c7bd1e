"""A whole script around the OpenCV peer, from a pullback to its areas: PULLBACK.dcm FOLDER. It writes no mask."""

import sys
from pathlib import Path

import cv2
import numpy as np
import pydicom
from pipeline import area_mm2, polar_maps

cv2.setNumThreads(1)
pullback = pydicom.dcmread(sys.argv[1])
maps = polar_maps(pullback.Rows, float(pullback.PixelSpacing[0]))
areas = [area_mm2(frame, maps) for frame in pullback.pixel_array]
np.savetxt(Path(sys.argv[2], "frames.csv"), list(enumerate(areas)), "%g", ",", header="frame,area_mm2", comments="")

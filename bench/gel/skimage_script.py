"""A whole script around the scikit-image peer, from a scan to its spots: GEL.tif SPOT_SIGMA FOLDER."""

import sys
from pathlib import Path

import numpy as np
import tifffile
from skimage import measure
from skimage_peer import detect

image, folder = tifffile.imread(sys.argv[1]), Path(sys.argv[3])
labels = detect(image, float(sys.argv[2]))
spots = measure.regionprops_table(labels, image, ("label", "centroid", "area", "intensity_mean"))
tifffile.imwrite(folder / "labels.tif", labels, compression="zlib", compressionargs={"level": 1})
np.savetxt(folder / "spots.csv", np.transpose(list(spots.values())), "%g", ",", header="id,y,x,area,mean", comments="")

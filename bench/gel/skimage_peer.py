"""The paper's steps in SciPy and scikit-image, for dark spots: GEL.tif SPOT_SIGMA LABELS.npy."""

import sys

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage import io, morphology, segmentation
from timing import report

Labels = NDArray[np.int32]
SQUARE = np.ones((3, 3), bool)


def split(labels: Labels) -> None:
    """Divides each outline at the last h that leaves several h-maxima of its depth."""
    count = int(labels.max())
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        mask = np.pad(labels[box] == number, 1)
        depth = ndimage.distance_transform_edt(mask)
        markers, h = None, 1
        while True:
            flooded = morphology.reconstruction(depth - h, depth)
            maxima, several = ndimage.label(morphology.local_maxima(flooded), SQUARE)
            if several < 2:
                break
            markers, h = maxima, h + 1
        if markers is not None:
            parts = segmentation.watershed(np.zeros(mask.shape), markers, 2, mask=mask)[1:-1, 1:-1]
            labels[box][parts > 1] = count + parts[parts > 1] - 1
            count += int(parts.max()) - 1


def detect(image: NDArray[np.uint16], sigma: float) -> Labels:
    smooth = ndimage.gaussian_filter(
        ndimage.median_filter(~image, 3).astype(np.float32), max(0.7, 0.35 * sigma), radius=4
    )
    top_hat = ndimage.white_tophat(smooth, 2 * round(6 * sigma) + 1)
    low, middle = np.percentile(top_hat.ravel()[::63], [16, 50])
    greatest = ndimage.maximum_filter(top_hat, 2 * round(max(2, sigma)) + 1)
    inner, _ = ndimage.label((top_hat == greatest) & (top_hat > middle + 3 * (middle - low)), SQUARE)
    cells = inner[tuple(ndimage.distance_transform_cdt(inner == 0, "taxicab", False, True))]
    outer = np.ones(image.shape, bool)
    outer[1:-1, 1:-1] = (cells[1:-1, 1:-1] != cells[1:-1, 2:]) | (cells[1:-1, 1:-1] != cells[2:, 1:-1])
    seeds = np.where(ndimage.binary_dilation(inner > 0, SQUARE) & ~outer | (inner > 0), cells + 1, outer)
    gradient = np.hypot(ndimage.sobel(top_hat, 0), ndimage.sobel(top_hat, 1))
    labels: Labels = segmentation.watershed(gradient, seeds) - 1
    split(labels)
    return labels


def main() -> None:
    image, found = io.imread(sys.argv[1]), []
    report(lambda: found.append(detect(image, float(sys.argv[2]))))
    np.save(sys.argv[3], found[0])


if __name__ == "__main__":
    main()

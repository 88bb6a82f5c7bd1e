"""Real lesions, turned, warped and boxed at random."""

import math
import re
from pathlib import Path

import nibabel
import numpy as np
import torch
from fields import Draw, across, blur, bounds, widen
from torch import Tensor
from torch.nn import functional

# The kinds whose licence allows shipped weights, and each one's share of the real samples.
KINDS = {"lung-ct": 0.61, "sarcoma-ct": 0.12, "sarcoma-mr": 0.14, "sarcoma-pet": 0.13}


def is_held_out(name: str) -> bool:
    """Patients whose number ends in 0 are kept for testing."""
    return int(re.findall(r"\d+", name)[0]) % 10 == 0


class Scans:
    """All training cases, stacked along z so that one call samples a whole batch."""

    def __init__(self, root: Path) -> None:
        cases, weights = [], []
        for kind, share in KINDS.items():
            masks = [path for path in sorted((root / kind).glob("*-mask.nii.gz")) if not is_held_out(path.name)]
            if kind == "lung-ct":
                self.nodules = len(masks)
            for path in masks:
                files = (path.with_name(path.name.replace("-mask", "")), path)
                image, mask = (np.asarray(nibabel.Nifti1Image.from_filename(file).dataobj, "f4").T for file in files)
                cases.append(torch.tensor(np.stack([image / image.std(), mask > 0]), dtype=torch.float32))
                weights.append(share / len(masks))
        self.weights = torch.tensor(weights)
        self.sizes = torch.tensor([case.shape[1:] for case in cases])
        self.starts = self.sizes[:, 0].cumsum(0) - self.sizes[:, 0]
        self.bounds = torch.cat([bounds(case[1:]) for case in cases])
        depth, rows, columns = self.sizes.amax(0).tolist()
        self.areas = torch.stack([functional.pad(c[1].sum((1, 2)), (0, depth - c.shape[1])) for c in cases])
        padded = [functional.pad(c, (0, columns - c.shape[3], 0, rows - c.shape[2])) for c in cases]
        self.stack = torch.cat(padded, 1)[None]

    def read(self, case: Tensor, places: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The image and the mask at `places`, which run from -1 to 1 over each case and repeat its border."""
        stacked = []
        for axis, place in enumerate(places):
            size = self.sizes[case, axis].view(-1, 1, 1, 1)
            index = torch.minimum(((place + 1) * size / 2 - 0.5).clamp(min=0), size - 1)
            start = self.starts[case].view(-1, 1, 1, 1) if axis == 0 else 0
            stacked.append((index + start + 0.5) * 2 / self.stack.shape[2 + axis] - 1)
        grid = torch.stack(torch.broadcast_tensors(*stacked[::-1]), -1)
        values = functional.grid_sample(self.stack, grid.flatten(0, 1)[None], align_corners=False)
        image, mask = values.view(2, *grid.shape[:-1])
        return image, mask

    def lesions(self, draw: Draw) -> tuple[Tensor, Tensor, Tensor]:
        """Images, masks, and whether each lesion is still there: some lung nodules are painted out."""
        case = torch.multinomial(self.weights, draw.count, replacement=True)
        middle = [part.view(-1, 1, 1, 1) for part in self.bounds[case].mean(2).T]
        half = [part.view(-1, 1, 1, 1) for part in self.bounds[case].diff(dim=2)[..., 0].T / 2]
        if draw.flat:
            chosen = torch.multinomial(self.areas[case] ** 2, 1)[:, 0]
            middle[0] = ((chosen + 0.5) * 2 / self.sizes[case, 0] - 1).view(-1, 1, 1, 1)
        angle = draw.uniform(0, 2 * math.pi) * draw.chance(0.6) + (draw.uniform(0, 4).floor() * math.pi / 2)
        mirror, upend = draw.sign(), draw.sign()
        waves = [[draw.normal() * scale for scale in (0.09, 1.6, 1.6, 1.6, 9)] for _ in range(4)]
        lean = [draw.normal() * 0.2 * draw.chance(0.5) for _ in range(2)]

        def in_case(place: list[Tensor]) -> list[Tensor]:
            z, y, x = place
            bends = [a * (kz * z + ky * y + kx * x + phase).sin() for a, kz, ky, kx, phase in waves]
            y, x = y + bends[0] + bends[1] + lean[0] * z, (x + bends[2] + bends[3] + lean[1] * z) * mirror
            turned = [z * upend, y * angle.cos() - x * angle.sin(), y * angle.sin() + x * angle.cos()]
            return [middle[k] + half[k] * turned[k] for k in range(3)]

        around = torch.tensor([-1.6, 1.6]).expand(draw.count, 3, 2)
        tight = bounds(self.read(case, in_case(across(around, draw.axes())))[1] > 0.5) * 1.6
        # Most crops have little room, and a repeated border is nothing that a scan would show.
        cramped = ((half[2] > 0.45) * draw.chance(0.6)).view(-1, 1, 1)
        margins = draw.margins()
        margins = torch.where(cramped > 0, torch.minimum(margins, 0.1 + 0.3 * torch.rand_like(margins)), margins)
        # Two samples to a cell along each axis stand in for the averaging that biokern does.
        image, mask = self.read(case, in_case(across(widen(tight, margins), draw.axes(2))))
        cell = (1 if draw.flat else 2, 2, 2)
        image, mask = (functional.avg_pool3d(volume[:, None], cell)[:, 0] for volume in (image, mask))
        if not draw.flat:
            tipped = draw.chance(0.15)
            image, mask = (torch.lerp(volume, volume.transpose(1, 2), tipped) for volume in (image, mask))
        present = 1 - draw.chance(0.1) * (case < self.nodules).view(-1, 1, 1, 1)
        image = torch.lerp(painted_out(draw, image, mask), image, present)
        return restyle(draw, image, mask, present), mask, present

    def surroundings(self, draw: Draw) -> tuple[Tensor, Tensor]:
        """Random parts of the scans, and whether each is free of lesion and not blank."""
        case = torch.multinomial(self.weights**2, draw.count, replacement=True)
        half = 0.15 + 0.25 * torch.rand(draw.count, 1, 1) + 0.1 * torch.rand(draw.count, 3, 1)
        middle = (2 * torch.rand(draw.count, 3, 1) - 1) * (1 - half)
        places = across(middle + half * torch.tensor([-1, 1]), [axis * draw.sign() for axis in draw.axes()])
        image, mask = self.read(case, places)
        usable = (mask.mean((1, 2, 3), keepdim=True) < 0.02) & (image.std((1, 2, 3), keepdim=True) > 0.02)
        return image, usable.float()


def painted_out(draw: Draw, image: Tensor, mask: Tensor) -> Tensor:
    """With the lesion and its rim filled in from the darker tissue around them."""
    hole = (5 * blur(mask, draw.uniform(1.2, 2) * draw.shape[2] / 32)).clamp(max=1)
    around = (1 - hole) * (image < image.mean((1, 2, 3), keepdim=True)) + 1e-6
    width = draw.uniform(3, 5) * draw.shape[2] / 32
    filling = blur(image * around, width) / blur(around, width)
    grain = ((image - filling).abs() * around).sum((1, 2, 3), keepdim=True) / around.sum((1, 2, 3), keepdim=True)
    return torch.lerp(image, filling + grain * draw.uniform(0.5, 1.2) * draw.noise(draw.spread(0.03, 0.1)), hole)


def restyle(draw: Draw, image: Tensor, mask: Tensor, present: Tensor) -> Tensor:
    """The same anatomy under other contrast, so that a few patients stand for many."""
    low, high = image.amin((1, 2, 3), keepdim=True), image.amax((1, 2, 3), keepdim=True)
    image = ((image - low) / (high - low + 1e-9)) ** (draw.normal() * 0.3 * draw.chance(0.6)).exp()
    inside = mask.sum((1, 2, 3), keepdim=True) + 1e-3
    mean = (image * mask).sum((1, 2, 3), keepdim=True) / inside
    grain = (((image - mean).abs() * mask).sum((1, 2, 3), keepdim=True) / inside).clamp(min=1e-3)
    soft = present * blur(mask, draw.uniform(0.3, 1.2))
    image = image + soft * grain * draw.chance(0.3) * (draw.normal() + 0.5 * draw.noise(draw.spread(0.05, 0.3)))
    image = image + grain * draw.chance(0.4) * draw.uniform(0, 0.6) * draw.noise(draw.spread(0.3, 0.6))
    image = torch.lerp(image, blur(image, draw.uniform(0.4, 1.2)), draw.chance(0.2))
    image = image + grain * draw.chance(0.4) * draw.uniform(0, 0.7) * draw.noise(draw.spread(0.01, 0.06))
    return image * draw.sign(0.85)

"""Random numbers, fields and boxes for a batch. Volumes are [batch, z, y, x]; a 2-D grid has one slice."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass
class Draw:
    count: int
    shape: tuple[int, int, int]
    #: For large volumes: lesions within bodies and capsules, and more wide boxes.
    bodies: bool = False

    @property
    def flat(self) -> bool:
        return self.shape[0] == 1

    def uniform(self, low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(self.count, 1, 1, 1)

    def spread(self, low: float, high: float) -> Tensor:
        """Uniform in its logarithm."""
        return self.uniform(math.log(low), math.log(high)).exp()

    def normal(self) -> Tensor:
        return torch.randn(self.count, 1, 1, 1)

    def chance(self, share: Tensor | float) -> Tensor:
        return (self.uniform(0, 1) < share).float()

    def sign(self, positive: float = 0.5) -> Tensor:
        return 2 * self.chance(positive) - 1

    def axes(self, fine: int = 1) -> list[Tensor]:
        """The cells' centres from -1 to 1 along z, y and x, optionally `fine` to a cell."""
        sizes = [size if size == 1 else size * fine for size in self.shape]
        lines = [(torch.arange(size) + 0.5) * 2 / size - 1 for size in sizes]
        return [lines[0].view(1, -1, 1, 1), lines[1].view(1, 1, -1, 1), lines[2].view(1, 1, 1, -1)]

    def direction(self) -> list[Tensor]:
        parts = [self.normal() * (not self.flat), self.normal(), self.normal()]
        length = norm(parts)
        return [part / length for part in parts]

    def noise(self, width: Tensor, stretch: Tensor | float = 1.0, rough: float = 0.0) -> Tensor:
        """Unit variance, with features of `width` on a grid 2 wide, `stretch` times longer along x."""
        depth, rows, columns = self.shape
        z = (torch.fft.fftfreq(depth) * depth).view(1, -1, 1, 1)
        y = (torch.fft.fftfreq(rows) * rows).view(1, 1, -1, 1)
        x = (torch.fft.rfftfreq(columns) * columns).view(1, 1, 1, -1)
        squared = (z**2 + y**2 + (x * stretch) ** 2) * (math.pi * width) ** 2
        gain = (1 + squared) ** (-1 / rough) if rough else (-squared / 2).exp()
        gain[:, 0, 0, 0] = 0
        field = torch.fft.irfftn(torch.randn(gain.shape, dtype=torch.complex64) * gain, self.shape, (1, 2, 3))
        return field / field.std((1, 2, 3), keepdim=True).clamp(min=1e-20)

    def margins(self) -> Tensor:
        """[batch, axis, side], as shares of the lesion's width. So varied that a box does not give the size away."""
        kind = self.uniform(0, 1)
        usual = torch.where(
            kind < (0.72 if self.flat else 0.54 if self.bodies else 0.6),
            self.uniform(0.06, 0.42),
            self.uniform(0.35, 0.85),
        )
        usual = torch.where(
            kind > (0.95 if self.flat else 0.9 if self.bodies else 0.92), self.spread(0.85, 3), usual
        ).view(-1, 1, 1)
        margins = usual * (1 + self.uniform(0, 0.9).view(-1, 1, 1) * (2 * torch.rand(self.count, 3, 2) - 1))
        too_small = (kind < 0.045).view(-1, 1, 1)
        return torch.where(too_small, torch.rand(self.count, 3, 2) * 0.35 - 0.25, margins)


def norm(parts: list[Tensor]) -> Tensor:
    return (parts[0] ** 2 + parts[1] ** 2 + parts[2] ** 2 + 1e-12).sqrt()


def dot(a: list[Tensor], b: list[Tensor]) -> Tensor:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def bounds(mask: Tensor) -> Tensor:
    """[batch, axis, side]: the outer faces of a mask's cells, from -1 to 1."""
    sides = []
    for others in (2, 3), (1, 3), (1, 2):
        filled = mask.float().amax(others)
        first, last = filled.argmax(1), filled.flip(1).argmax(1)
        sides.append(torch.stack([first * 2 / filled.shape[1] - 1, 1 - last * 2 / filled.shape[1]], 1))
    return torch.stack(sides, 1)


def widen(box: Tensor, margins: Tensor) -> Tensor:
    return box + margins * box.diff(dim=2) * torch.tensor([-1, 1])


def across(box: Tensor, axes: list[Tensor]) -> list[Tensor]:
    """The places of a grid's cells when it is laid over `box`."""
    middle, half = box.mean(2), box.diff(dim=2)[..., 0] / 2
    return [middle[:, k].view(-1, 1, 1, 1) + half[:, k].view(-1, 1, 1, 1) * axes[k] for k in range(3)]


def sample(volumes: Tensor, places: list[Tensor]) -> Tensor:
    grid = torch.stack(torch.broadcast_tensors(*places[::-1]), -1)
    return functional.grid_sample(volumes[:, None], grid, padding_mode="border", align_corners=False)[:, 0]


def along_axes(volumes: Tensor, matrices: list[Tensor]) -> Tensor:
    """Multiplies each axis by its [batch, out, in] matrix."""
    volumes = torch.einsum("bzyx,bix->bzyi", volumes, matrices[2])
    volumes = torch.einsum("bzyx,biy->bzix", volumes, matrices[1])
    return torch.einsum("bzyx,biz->biyx", volumes, matrices[0])


def blur(volumes: Tensor, cells: Tensor) -> Tensor:
    matrices = []
    for size in volumes.shape[1:]:
        apart = torch.arange(size)[:, None] - torch.arange(size)
        matrices.append((-0.5 * (apart / cells.view(-1, 1, 1)) ** 2).softmax(2))
    return along_axes(volumes, matrices)

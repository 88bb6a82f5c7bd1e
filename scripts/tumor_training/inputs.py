"""A simulated user's seeds, and the network's four inputs as src/tumor/features.cpp computes them."""

import torch
from fields import Draw, blur
from torch import Tensor

LEVELS = 4096
SEEDS = 8


def draw_seeds(draw: Draw, mask: Tensor) -> tuple[Tensor, Tensor]:
    """[batch, seed, axis] cells of a click or a stroke, and whether they were given; if not, the middle cell."""
    shape = torch.tensor(draw.shape)
    size = mask.sum((1, 2, 3), keepdim=True) ** (1 / 2 if draw.flat else 1 / 3)
    depth = (blur(mask, 0.2 * size + 0.3) - 0.3) * mask
    deep = depth >= depth.amax((1, 2, 3), keepdim=True) * (1 - 0.7 * draw.uniform(0, 1) ** 1.5)
    click = torch.stack(torch.unravel_index((deep * torch.rand_like(mask)).flatten(1).argmax(1), draw.shape), 1)
    angle = draw.uniform(0, 6.3).view(-1, 1, 1)
    reach = (draw.chance(0.45) * draw.uniform(0.1, 0.6) * size).view(-1, 1, 1)
    line = torch.cat([0 * angle, angle.sin(), angle.cos()], 2) * reach * torch.linspace(-1, 1, SEEDS)[:, None]
    seeds = torch.minimum((click[:, None] + line.round().long()).clamp(min=0), shape - 1)
    inside = cells_at(mask, seeds) > 0.7
    seeds = torch.where(inside[..., None], seeds, click[:, None])
    given = draw.chance(0.78)
    return torch.where(given.view(-1, 1, 1) > 0, seeds, shape // 2), given


def cells_at(volumes: Tensor, cells: Tensor) -> Tensor:
    return volumes[torch.arange(len(volumes))[:, None], cells[..., 0], cells[..., 1], cells[..., 2]]


def features(image: Tensor, seeds: Tensor, given: Tensor) -> Tensor:
    """[batch, 4, z, y, x] whole numbers from 0 to 127."""
    count, shape = len(image), image.shape[1:]
    low, high = image.amin((1, 2, 3), keepdim=True), image.amax((1, 2, 3), keepdim=True)
    levels = ((image - low) * LEVELS / (high - low + 1e-30)).long().clamp(0, LEVELS - 1)
    flat = levels.flatten(1)
    cells = flat.shape[1]
    counts = torch.zeros(count, LEVELS).scatter_add_(1, flat, torch.ones(1).expand(flat.shape))
    below = torch.nn.functional.pad(counts.cumsum(1), (1, 0)).long()
    level = torch.arange(LEVELS)

    dark, bright = ((below[:, 1:] < share).sum(1, keepdim=True) for share in (cells // 200, cells - cells // 200))
    window = (127 * (level - dark) // (bright - dark).clamp(min=1)).clamp(0, 127)
    rank = 127 * (below[:, :-1] + below[:, 1:]) // (2 * cells)
    around = torch.tensor([(0, y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)])
    near = torch.minimum((seeds[:, :, None] + around).flatten(1, 2).clamp(min=0), torch.tensor(shape) - 1)
    typical = cells_at(levels, near).sum(1, keepdim=True) // near.shape[1]
    within = below.gather(1, (typical + level + 1).clamp(max=LEVELS)) - below.gather(1, (typical - level).clamp(min=0))
    spread = (within < cells // 3).sum(1, keepdim=True) + 1
    difference = level - typical
    likeness = 64 + torch.div(63 * difference, difference.abs() + 2 * spread, rounding_mode="trunc")

    squared = torch.full(image.shape, 1e6)
    for seed in seeds.unbind(1):
        z, y, x = ((torch.arange(size) - seed[:, axis, None]).float() ** 2 for axis, size in enumerate(shape))
        squared = torch.minimum(squared, z[:, :, None, None] + y[:, None, :, None] + x[:, None, None, :])
    bell = (shape[2] // 8) ** 2
    closeness = given * (127 * bell / (bell + squared)).floor()
    tables = [table.float().gather(1, flat).view(image.shape) for table in (window, rank, likeness)]
    return torch.stack([*tables, closeness], 1)

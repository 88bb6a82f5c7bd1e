"""Simulated lesions among simulated or real tissue. No modality is assumed: a lesion's contrast is about 1 or -1."""

import math

import torch
from fields import Draw, across, along_axes, blur, bounds, dot, norm, sample, widen
from scans import Scans
from torch import Tensor


def depth_in_lesion(draw: Draw) -> Tensor:
    """About 1 at the middle of a lobed, warped ellipsoid and 0 on its surface, in a box with random margins."""
    wild = draw.uniform(0, 1) ** 1.5
    place = [
        1.9 * axis + (0.03 + 0.17 * wild) * draw.noise(draw.uniform(0.15, 0.45)) if axis.numel() > 1 else axis
        for axis in draw.axes()
    ]
    short = draw.direction()
    squeeze = dot(place, short) * draw.uniform(0, 1) ** 2
    place = [part + squeeze * unit for part, unit in zip(place, short, strict=True)]
    depth = 1 - norm(place)
    lobed = draw.chance(0.25 + 0.6 * wild)
    for _ in range(4):
        reach, radius = draw.uniform(0.5, 0.95), draw.uniform(0.3, 0.7)
        lobe = radius - norm([part - reach * unit for part, unit in zip(place, draw.direction(), strict=True)])
        depth = torch.logaddexp(14 * depth, 14 * (lobe - 9 * (1 - lobed * draw.chance(0.7)))) / 14
    depth = depth + wild * draw.uniform(0, 0.16) * draw.noise(draw.spread(0.04, 0.14))
    places = across(widen(bounds(depth > 0), draw.margins()), draw.axes())
    beyond = norm([(part.abs() - 1).clamp(min=0) for part in places])
    return sample(depth, places) - 1.9 * beyond


def infiltrating(draw: Draw, depth: Tensor) -> Tensor:
    """The lesion with fingers and bays, as oedema follows the folds of the brain."""
    folds = draw.noise(draw.spread(0.05, 0.16)).abs().clamp(max=1.5)
    ragged = depth + draw.uniform(0.15, 0.6) * (0.4 - folds) + 0.08 * draw.noise(draw.uniform(0.1, 0.3)) - 0.05
    return torch.minimum(ragged, depth + 0.08)


def tissues(draw: Draw, depth: Tensor, contrast: Tensor, present: Tensor) -> Tensor:
    """An organ of intensity 0, with its neighbours, walls, vessels and look-alikes of the lesion."""
    axes = draw.axes()
    texture = draw.noise(draw.spread(0.04, 0.4), draw.spread(0.5, 2), rough=1.0)
    image = texture * draw.spread(0.03, 0.45)

    def intensity(alike: float) -> Tensor:
        return torch.lerp(draw.normal() * draw.spread(0.6, 7), contrast * draw.uniform(0.7, 1.3), draw.chance(alike))

    for _ in range(3):
        bend = draw.noise(draw.uniform(0.2, 0.6)) * draw.uniform(0.02, 0.22)
        # Half of the borders wrap round the lesion, as an organ's capsule does where a lesion bulges it.
        border = dot(axes, draw.direction()) - draw.uniform(0.25, 1.2) + bend
        border = torch.lerp(border, torch.minimum(border, -depth - draw.uniform(0, 0.15)), draw.chance(0.5) * present)
        shown = draw.chance(0.45)
        other = intensity(0.2) + texture.flip(2) * draw.spread(0.05, 0.6)
        image = torch.lerp(image, other, shown * (border / draw.spread(0.008, 0.05)).sigmoid())
        wall = (-((border / draw.uniform(0.02, 0.1)) ** 2)).exp()
        image = torch.lerp(image, intensity(0.15).expand_as(image), shown * draw.chance(0.3) * wall)

    first, second, third = (draw.noise(draw.uniform(0.12, 0.4)) for _ in range(3))
    vessels = (-((((first**2 + second**2) / draw.spread(0.1, 0.4) ** 2) ** 2).clamp(max=30))).exp()
    image = torch.lerp(image, intensity(0.35).expand_as(image), draw.chance(0.55) * vessels)
    sheets = (-((third / draw.uniform(0.06, 0.3)) ** 2)).exp() * (first + draw.normal()).sigmoid()
    image = torch.lerp(image, intensity(0.3).expand_as(image), draw.chance(0.3) * sheets)
    # Patchwork, such as the folds of the brain or loops of bowel.
    patches = (draw.noise(draw.spread(0.05, 0.2)) - draw.uniform(0, 1.5)) * draw.uniform(2, 8)
    image = image + draw.chance(0.3) * draw.normal() * 0.5 * patches.sigmoid()
    apart = ((-depth - draw.uniform(0.02, 0.4)) * 25).sigmoid()
    for _ in range(2):
        reach, radius = draw.uniform(0.7, 1.4), draw.spread(0.08, 0.5)
        blob = radius - norm([axis - reach * unit for axis, unit in zip(axes, draw.direction(), strict=True)])
        blob = ((blob + 0.12 * radius * second) * 50).sigmoid() * apart
        image = torch.lerp(image, intensity(0.7).expand_as(image), draw.chance(0.3) * blob)
    return image


def enclosed(draw: Draw, image: Tensor, depth: Tensor, contrast: Tensor, present: Tensor) -> Tensor:
    """Within a head, a limb or a muscle that the box holds whole, and whose edge is often plainer than the lesion's."""
    axes = draw.axes()
    inside = (depth > 0).float()
    cells = inside.sum((1, 2, 3), keepdim=True).clamp(min=1)
    middle = [(inside * axis).sum((1, 2, 3), keepdim=True) / cells for axis in axes]
    least = (cells / depth[0].numel() * 6 / math.pi) ** (1 / 3)
    room = (1.25 - least).clamp(min=0.3) * draw.uniform(0.35, 1) + 0.25 * (1 - present)
    aside = room * draw.uniform(0, 1)
    place = [axis - at - aside * unit for axis, at, unit in zip(axes, middle, draw.direction(), strict=True)]
    # A limb goes on beyond the box.
    place[0] = place[0] * (1 - draw.chance(0.45) * draw.uniform(0.3, 1))
    bend = draw.noise(draw.uniform(0.2, 0.5)) * draw.uniform(0.01, 0.08)
    body = least + room - norm(place) + bend
    body = torch.logaddexp(20 * body, 20 * (least * depth + draw.uniform(0, 0.1))) / 20

    # Its own parts, such as ventricles or a bone, which no lesion has.
    parts = (draw.noise(draw.spread(0.08, 0.25)) - draw.uniform(0.8, 2)) * 8
    apart = ((-depth - 0.1) * 20).sigmoid()
    image = image + draw.chance(1 - 0.4 * present) * draw.sign() * draw.spread(0.4, 3) * parts.sigmoid() * apart
    coat = draw.sign() * draw.spread(0.6, 10)
    coat = coat * (1 + draw.spread(0.02, 0.3) * draw.noise(draw.spread(0.05, 0.3)))
    image = torch.lerp(image, coat, (-body / draw.spread(0.008, 0.03)).sigmoid())
    air = -draw.spread(0.8, 12) * torch.where(draw.chance(0.5) > 0, contrast, 1)
    skin = body + draw.chance(0.6) * draw.uniform(0.05, 0.5) * (1 + 5 * bend.flip(2))
    return torch.lerp(image, air.expand_as(image), draw.chance(0.75) * (-skin / 0.012).sigmoid())


def with_lesion(draw: Draw, image: Tensor, depth: Tensor, contrast: Tensor, present: Tensor, crisp: Tensor) -> Tensor:
    softness = draw.spread(0.012, 0.13) * (1 - 0.5 * crisp)
    slow, fast = draw.noise(draw.uniform(0.15, 0.4)), draw.noise(draw.spread(0.04, 0.2), rough=0.7)
    inside = contrast * (1 + draw.uniform(0, 0.3) * slow) + draw.spread(0.03, 0.55) * fast
    inside = inside * (1 + draw.chance(0.4) * draw.uniform(-0.3, 1.2) * depth.clamp(0, 1))
    # A faint shell, which people include in the outline.
    shell = ((draw.uniform(0.1, 0.35) * (1 + 0.5 * slow.flip(2)) - depth) / 0.05).sigmoid()
    inside = inside * (1 - draw.chance(0.15) * (1 - crisp) * draw.uniform(0.4, 0.85) * shell)
    core = depth - draw.uniform(0.15, 0.6) + draw.uniform(0.03, 0.25) * draw.noise(draw.uniform(0.08, 0.3))
    core = (core / draw.spread(0.02, 0.12)).sigmoid() * draw.chance(0.4)
    inside = torch.lerp(inside, (contrast * (0.7 + draw.normal())).expand_as(inside), core)
    deposits = ((fast - draw.uniform(1.2, 2.4)) * 6).sigmoid()
    inside = inside + draw.chance(0.15) * draw.normal() * 2.5 * deposits
    rim = (-(((depth - 0.04) / draw.uniform(0.04, 0.14)) ** 2)).exp() * (1 + 0.4 * slow)
    halo = (depth.clamp(max=0) / draw.uniform(0.1, 0.5)).exp() * (1 + 0.5 * slow.flip(3))
    image = image + present * draw.chance(0.2) * draw.normal() * 0.25 * halo
    # Where an edge fades, people draw outside its middle.
    edge = (depth - softness * draw.uniform(0, 1.5) * (1 - crisp)) / (softness * (0.45 * slow.flip(2)).exp())
    image = torch.lerp(image, inside + image * draw.chance(0.15) * 0.3, present * edge.sigmoid())
    return image + present * draw.chance(0.2) * draw.normal() * 0.7 * rim


def encapsulated(draw: Draw, image: Tensor, plain: Tensor, depth: Tensor) -> Tensor:
    """Hardly unlike the `plain` tissue, but within a thin, broken film of fat or capsule, as a sarcoma is in muscle."""
    film = (-(((depth + 0.04) / draw.uniform(0.025, 0.06)) ** 2)).exp()
    unbroken = (3 * (draw.noise(draw.uniform(0.1, 0.35)) + draw.uniform(-0.8, 0.8))).sigmoid()
    return torch.lerp(plain, image, draw.uniform(0.3, 1)) + draw.sign(0.7) * draw.spread(0.8, 5) * film * unbroken


def ultrasound(draw: Draw, depth: Tensor, present: Tensor) -> Tensor:
    """Layers, speckle, and a lesion that shades or brightens what lies beyond it; the beam runs along y."""
    _, y, x = draw.axes()
    sag = draw.normal() * 0.15 * x + draw.normal() * 0.12 * x**2 + 0.03 * draw.noise(draw.uniform(0.2, 0.4))
    pushed = y + sag - present * draw.uniform(0, 0.35) * y * (1.5 * depth.clamp(max=0)).exp()
    layers = draw.noise(draw.spread(0.03, 0.15), draw.spread(1.5, 7), rough=0.9)
    layers = layers + draw.uniform(0, 1.2) * (2 * draw.noise(draw.spread(0.08, 0.3), draw.uniform(1.5, 4))).tanh()
    image = sample(layers, [0 * y, 0.85 * pushed, x]) * draw.spread(0.12, 0.45)
    slow = draw.noise(draw.uniform(0.1, 0.35))
    inside = -draw.uniform(0.35, 1.5) * draw.sign(0.94) * (1 + draw.uniform(0, 0.6) * depth.clamp(0, 1))
    inside = inside + draw.spread(0.04, 0.3) * draw.noise(draw.spread(0.03, 0.2), 1.6, rough=0.9)
    inside = inside + draw.chance(0.5) * draw.uniform(0.1, 0.4) * draw.noise(draw.spread(0.08, 0.25), 1.4)
    softness = draw.spread(0.012, 0.13) * (0.5 * slow).exp()
    # An outline takes in the lesion's echogenic margin, which is wider in some places than in others.
    margin = draw.uniform(0, 0.13) * (1 + 0.8 * slow.flip(3)).clamp(min=0)
    lesion = present * ((depth - margin - softness * draw.uniform(0, 1)) / softness).sigmoid()
    image = image + present * draw.chance(0.4) * draw.uniform(0, 0.5) * (-(((depth - margin + 0.08) / 0.12) ** 2)).exp()
    image = torch.lerp(image, inside + 0.15 * image, lesion)
    crossed = lesion.cumsum(2) / lesion.sum(2, keepdim=True).amax(3, keepdim=True).clamp(min=1)
    behind = (draw.normal() * 0.6).clamp(-1.4, 1)
    image = image + behind * crossed * torch.where(behind > 0, 1 - 0.85 * lesion, 1 - 0.5 * lesion)
    flanks = crossed.diff(dim=3, prepend=crossed[..., :1]).abs().clamp(max=0.15) * (1 - lesion)
    image = image - draw.chance(0.5) * draw.uniform(0, 6) * blur(flanks, draw.uniform(1, 2.5))
    image = image - draw.uniform(-0.1, 0.55) * y + 0.15 * draw.normal() * draw.noise(draw.uniform(0.1, 0.3), 0.2)
    image = image + draw.spread(0.06, 0.3) * draw.noise(draw.spread(0.008, 0.03), draw.uniform(1, 3))
    image = torch.nn.functional.softplus(image + draw.uniform(0.7, 2.2), beta=3)
    # Callipers and lettering, which people leave on saved frames.
    specks = torch.rand_like(image) < 0.002 + 0.03 * (depth.abs() < 0.06) * present
    return image + draw.chance(0.2) * draw.uniform(1, 3) * specks


def scanned(draw: Draw, image: Tensor, mask: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Through a scanner's blur, voxels and noise, and back to the grid. Slices are often thick."""
    pixels = draw.spread(12, 140)
    voxels = [pixels * torch.lerp(draw.uniform(0.2, 1), torch.ones(1), draw.chance(0.3)), pixels, pixels]
    sharpness = draw.spread(0.3, 1.0)
    down, picked, up = [], [], []
    for size, wanted in zip(draw.shape, voxels, strict=True):
        count = wanted.round().clamp(min=5).clamp(max=size).view(-1, 1, 1)
        cells = torch.arange(size) + 0.5
        apart = cells * count / size - cells[:, None]  # [batch, voxel, cell], in voxels
        width = sharpness.view(-1, 1, 1) * (count / wanted.view(-1, 1, 1)).clamp(max=1)
        down.append((-0.5 * (apart / width) ** 2).softmax(2))
        picked.append((-0.5 * (apart / 0.3) ** 2).softmax(2))
        weights = ((1 - apart.abs()).clamp(min=0) * (cells[:, None] < count)).transpose(1, 2)
        up.append(weights / weights.sum(2, keepdim=True))
    image = along_axes(image, down) + noise * draw.noise(draw.spread(0.25, 1.0) * 2 / draw.shape[2])
    mask = along_axes(mask, picked)
    mask = torch.where(pixels < draw.shape[2], (mask > 0.45).float(), mask)
    return along_axes(image, up), along_axes(mask, up)


def phantoms(draw: Draw, scans: Scans) -> tuple[Tensor, Tensor, Tensor]:
    """Images, masks, and whether each lesion is really there. One that is not keeps its mask, to place a click."""
    depth, contrast, present = depth_in_lesion(draw), draw.sign(), draw.chance(0.78)
    crisp = draw.chance(0.12 if draw.flat else 0.18)
    depth = torch.lerp(depth, infiltrating(draw, depth), crisp)
    image = tissues(draw, depth, contrast, present) * (1 - 0.4 * crisp)
    real, usable = scans.surroundings(draw)
    real = real - real.flatten(1).median(1).values.view(-1, 1, 1, 1)
    real = real / real.abs().flatten(1).median(1).values.view(-1, 1, 1, 1).clamp(min=0.01) * draw.spread(0.06, 0.5)
    image = torch.lerp(image, real, usable * draw.chance(0.5))
    if draw.bodies:
        within = draw.chance(0.16 + present * (0.14 + 0.25 * crisp))
        image = torch.lerp(image, enclosed(draw, image, depth, contrast, present), within)
    plain, image = image, with_lesion(draw, image, depth, contrast, present, crisp)
    if draw.bodies:
        image = torch.lerp(image, encapsulated(draw, image, plain, depth), present * (1 - crisp) * draw.chance(0.14))
    image = image + draw.chance(0.5) * draw.uniform(0, 0.25) * draw.noise(draw.uniform(0.4, 0.7))
    mask = (depth > 0).float()
    image, coarse = scanned(draw, image, mask, draw.spread(0.03, 1.1 if draw.flat else 0.9) * (1 - 0.7 * crisp))
    # A display window, as in scans that were saved as pictures.
    windowed = torch.maximum(torch.minimum(image, draw.uniform(1.2, 4)), -draw.uniform(1.2, 4))
    image = torch.lerp(image, windowed, draw.chance(0.3))
    if not draw.flat:
        return image, coarse, present
    echoes, kind = ultrasound(draw, depth, present), draw.chance(0.38)
    turn = draw.uniform(0, 1)

    def turned(volume: Tensor) -> Tensor:
        return torch.where(turn < 0.15, volume.flip(2), torch.where(turn < 0.25, volume.transpose(2, 3), volume))

    return torch.lerp(image, turned(echoes), kind), torch.lerp(coarse, turned(mask), kind), present

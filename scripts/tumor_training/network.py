"""The U-Net, and its integer form as src/tumor/network.cpp reads it."""

import io
import struct
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# An activation of 1 is stored as 16, and none exceeds 127.
ONE = 16
CEILING = 127 / ONE
SHIFT = 22
# Four products of a weight and an activation then fit 16 bits.
HEAVIEST = 63
# What happens to the previous layer's output before a layer: nothing, halving, or doubling and adding the skip.
KEEP, HALVE, DOUBLE = range(3)


def plan(widths: tuple[int, ...]) -> list[tuple[int, int, int]]:
    """Each layer's entry step and its channels in and out."""
    layers, channels = [], 4
    for level, width in enumerate(widths):
        layers += [(HALVE if level else KEEP, channels, width), (KEEP, width, width)]
        channels = width
    layers.append((KEEP, widths[-1], widths[-2]))
    for level in reversed(range(1, len(widths) - 1)):
        layers += [(DOUBLE, widths[level], widths[level]), (KEEP, widths[level], widths[level - 1])]
    return [*layers, (DOUBLE, widths[0], widths[0])]


class Network(nn.Module):  # type: ignore[misc, unused-ignore]
    """Gives the log odds of each cell if there is a lesion, and the log odds that there is one."""

    def __init__(self, shape: tuple[int, int, int], widths: tuple[int, ...]) -> None:
        super().__init__()
        self.shape, self.plan, self.flat = shape, plan(widths), shape[0] == 1
        self.deepest = 2 * len(widths)
        convolution, norm = (nn.Conv2d, nn.BatchNorm2d) if self.flat else (nn.Conv3d, nn.BatchNorm3d)
        self.layout = torch.channels_last if self.flat else torch.channels_last_3d
        self.convolutions = nn.ModuleList(convolution(a, b, 3, padding=1, bias=False) for _, a, b in self.plan)
        self.norms = nn.ModuleList(norm(b, momentum=0.02) for _, _, b in self.plan)
        self.outline = nn.Linear(widths[0], 1)
        self.presence = nn.Linear(widths[-2], 1)
        self.to(memory_format=self.layout)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        values = ((inputs[:, :, 0] if self.flat else inputs) / ONE).contiguous(memory_format=self.layout)
        skips = []
        for index, (step, _, _) in enumerate(self.plan):
            if step == HALVE:
                skips.append(values)
                values = (functional.max_pool2d if self.flat else functional.max_pool3d)(values, 2)
            elif step == DOUBLE:
                values = functional.hardtanh(self.add_doubled(skips.pop(), values), -1, CEILING)
            values = functional.hardtanh(self.norms[index](self.convolutions[index](values)), 0, CEILING)
            if index == self.deepest:
                presence = self.presence(values.flatten(2).mean(2))
        return self.outline(values.movedim(1, -1)).view(-1, *self.shape).float(), presence.view(-1).float()

    @staticmethod
    def add_doubled(skip: Tensor, coarse: Tensor) -> Tensor:
        """By broadcasting, which keeps the channels last."""
        skip, coarse = skip.movedim(1, -1), coarse.movedim(1, -1)
        count, *sizes, channels = coarse.shape
        pairs = skip.reshape(count, *(n for size in sizes for n in (size, 2)), channels)
        singles = coarse.reshape(count, *(n for size in sizes for n in (size, 1)), channels)
        return (pairs + singles).reshape(skip.shape).movedim(-1, 1)

    @torch.no_grad()
    def resume(self, path: Path, inputs: Tensor) -> None:
        """Takes the weights that `export` wrote. The norms get the statistics of `inputs`, and undo them."""
        file = io.BytesIO(path.read_bytes()[40:])

        def numbers(count: int, kind: str = "<i4") -> Tensor:
            return torch.tensor(np.frombuffer(file.read(count * np.dtype(kind).itemsize), kind).astype("f4"))

        def calibrate(norm: nn.Module, arguments: tuple[Tensor]) -> None:
            variance, mean = torch.var_mean(arguments[0].transpose(0, 1).flatten(1), 1)
            norm.running_mean.copy_(mean)
            norm.running_var.copy_(variance)
            norm.bias += norm.weight * mean
            norm.weight *= (variance + norm.eps).sqrt()

        for layer, convolution, norm in zip(self.plan, self.convolutions, self.norms, strict=True):
            if numbers(3).tolist() != list(layer):
                raise ValueError(f"{path} holds a network of another design")
            bias, unit = numbers(layer[2]), numbers(layer[2]) / 2**SHIFT
            target = convolution.weight.movedim(1, -1)
            weights = numbers(target.numel(), "i1").view(layer[2], -1)
            # The length at which weight decay and the steps balance.
            scale = weights.norm(dim=1).clamp(min=1) / (0.07 * weights.shape[1] ** 0.5)
            target.copy_((weights / scale[:, None]).view(target.shape))
            norm.weight.copy_(unit * scale)
            norm.bias.copy_(bias * unit / ONE)
        for head in self.outline, self.presence:
            head.bias.copy_(numbers(1) / 2**16)
            head.weight.copy_(numbers(head.in_features) * ONE / 2**16)
        hooks = [norm.register_forward_pre_hook(calibrate) for norm in self.norms]
        self.eval()(inputs)
        self.train()
        for hook in hooks:
            hook.remove()

    @torch.no_grad()
    def export(self, path: Path) -> None:
        def words(values: Tensor) -> bytes:
            return bytes(values.round().int().cpu().numpy().astype("<i4").tobytes())

        parts = [b"biokern.network/1\0\0\0", struct.pack("<5i", *self.shape[::-1], len(self.plan), self.deepest)]
        for layer, convolution, norm in zip(self.plan, self.convolutions, self.norms, strict=True):
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            weights = convolution.weight.movedim(1, -1).flatten(1) * gain[:, None]
            multiplier = (weights.abs().amax(1) / HEAVIEST * 2**SHIFT).ceil().clamp(min=16)
            unit = multiplier / 2**SHIFT
            bias = (norm.bias - gain * norm.running_mean) * ONE / unit
            parts += [struct.pack("<3i", *layer), words(bias), words(multiplier)]
            parts.append((weights / unit[:, None]).round().to(torch.int8).cpu().numpy().tobytes())
        for head in self.outline, self.presence:
            parts += [words(head.bias * 2**16), words(head.weight * 2**16 / ONE)]
        path.write_bytes(b"".join(parts))

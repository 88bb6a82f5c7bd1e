"""Trains one of the two tumour networks. docs/tumor-model.md gives the commands behind the shipped weights.

Needs PyTorch, NumPy and nibabel, and in practice a GPU.
"""

import argparse
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from fields import Draw
from inputs import draw_seeds, features
from network import Network
from phantoms import phantoms
from scans import Scans
from torch import Tensor
from torch.nn import functional

# The grid, the channels at each level, the batch, and the share of real lesions in it.
DESIGNS = {
    "volume": ((32, 32, 32), (16, 32, 64, 96), 64, 0.36),
    "slice": ((1, 64, 64), (32, 48, 64, 96, 128), 256, 0.12),
}


def batches(
    scans: Scans, shape: tuple[int, int, int], size: int, real_share: float, bodies: bool, at_once: int = 24
) -> Iterator[list[Tensor]]:
    """Inputs, masks, and whether each lesion is there."""
    total = size * at_once
    real = math.ceil(total * real_share)
    while True:
        simulated = phantoms(Draw(total - real, shape, bodies), scans)
        measured = scans.lesions(Draw(real, shape, bodies))
        image, mask, present = (torch.cat(pair) for pair in zip(simulated, measured, strict=True))
        inputs = features(image.nan_to_num(0, 0, 0), *draw_seeds(Draw(total, shape), mask))
        present = present.view(-1) * (mask.amax((1, 2, 3)) > 0.5)
        # Making samples costs half as much as learning from them, so each is also used mirrored.
        for mirrored in [], [-1]:
            for part in torch.randperm(total).split(size):
                yield [inputs[part].flip(mirrored), mask[part].flip(mirrored), present[part]]


def losses(odds: Tensor, presence: Tensor, mask: Tensor, present: Tensor) -> Tensor:
    """Cross-entropy and Dice of the outlines of lesions that are there, and cross-entropy of their presence."""
    entropy = functional.binary_cross_entropy_with_logits(odds, mask, reduction="none").mean((1, 2, 3))
    chance = odds.sigmoid()
    dice = (2 * (chance * mask).sum((1, 2, 3)) + 1) / ((chance**2 + mask**2).sum((1, 2, 3)) + 1)
    share = present / present.sum().clamp(min=1)
    absent = functional.binary_cross_entropy_with_logits(presence, present)
    return torch.stack([2 * (entropy * share).sum(), ((1 - dice) * share).sum(), 0.25 * absent])


def recorded(learn: Callable[[], None]) -> Callable[[], None]:
    """As a CUDA graph: launching a step's kernels one by one takes longer than running them."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            learn()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=stream):
        learn()
    replay: Callable[[], None] = graph.replay
    return replay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("design", choices=DESIGNS)
    parser.add_argument("lesions", type=Path, help="a folder of KIND/NAME.nii.gz and KIND/NAME-mask.nii.gz")
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=20000)
    parser.add_argument("--seconds", type=float, default=math.inf, help="shorten the schedule to end by then")
    parser.add_argument("--compile", action="store_true", help="faster steps, after a minute's wait")
    parser.add_argument("--bodies", action="store_true", help="put some simulated lesions within a body")
    parser.add_argument("--start", type=Path, help="go on from these weights")
    parser.add_argument("--rate", type=float, default=0.004)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_default_device(device)
    torch.manual_seed(arguments.seed)
    torch.backends.cudnn.benchmark = True
    shape, widths, size, real_share = DESIGNS[arguments.design]
    network = Network(shape, widths)
    forward = torch.compile(network) if arguments.compile else network
    groups = [
        {"params": [p for p in network.parameters() if p.dim() > 2], "weight_decay": 0.05},
        {"params": [p for p in network.parameters() if p.dim() <= 2], "weight_decay": 0},
    ]
    rate, recent = torch.tensor(0.0), torch.zeros(3)
    optimiser = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True, capturable=device == "cuda")
    source = batches(Scans(arguments.lesions), shape, size, real_share, arguments.bodies)
    batch = next(source)
    if arguments.start:
        network.resume(arguments.start, batch[0])

    def learn() -> None:
        optimiser.zero_grad()
        with torch.autocast(device, torch.bfloat16, cache_enabled=False):
            odds, presence = forward(batch[0])
        parts = losses(odds, presence, batch[1], batch[2])
        parts.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        recent.lerp_(parts.detach(), 0.01)

    take_step = recorded(learn) if device == "cuda" else learn
    start, step = time.monotonic(), 0
    while (done := max(step / arguments.steps, (time.monotonic() - start) / arguments.seconds)) < 1:
        step += 1
        rate.fill_(arguments.rate * min(step / 100, 1, 1.4 * (1 - done)))
        for held, fresh in zip(batch, next(source), strict=True):
            held.copy_(fresh)
        take_step()
        if step % 2000 == 0:
            print(f"{arguments.design} {step} {time.monotonic() - start:.0f} s: {recent.tolist()}", flush=True)
    print(f"{arguments.design}: {step} steps")
    network.export(arguments.output)


if __name__ == "__main__":
    main()

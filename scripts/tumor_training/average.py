"""Averages a network with one that was trained on from it with --bodies, which keeps the strengths of both."""

import argparse
from itertools import islice
from pathlib import Path

import torch
import train
from network import Network
from scans import Scans

BATCHES = 6


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("design", choices=train.DESIGNS)
    for name in "lesions", "earlier", "later", "output":
        parser.add_argument(name, type=Path)
    parser.add_argument("--share", type=float, default=0.5, help="of the later network")
    arguments = parser.parse_args()

    torch.manual_seed(1)
    shape, widths, size, real_share = train.DESIGNS[arguments.design]
    source = train.batches(Scans(arguments.lesions), shape, size, real_share, bodies=True, at_once=BATCHES)
    samples = [inputs for inputs, _, _ in islice(source, BATCHES)]
    mean, later = Network(shape, widths), Network(shape, widths)
    mean.resume(arguments.earlier, samples[0])
    later.resume(arguments.later, samples[0])
    for ours, theirs in zip(mean.parameters(), later.parameters(), strict=True):
        ours.lerp_(theirs, arguments.share)
    # The norms need the statistics of the new weights.
    for count, inputs in enumerate(samples, 1):
        for norm in mean.norms:
            norm.momentum = 1 / count
        mean(inputs)
    mean.export(arguments.output)


if __name__ == "__main__":
    main()

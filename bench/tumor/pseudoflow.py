"""Pseudoflow through thinhpf: `pseudoflow.py ARCS.npy FLOW.txt`, with a row each of tails, heads and capacities."""

import sys
from pathlib import Path

import numpy as np
import thinhpf
import timing

arcs = np.load(sys.argv[1])
tails, heads = arcs[:2].view(np.uint32)
capacities = arcs[2]
nodes = int(max(tails.max(), heads.max())) + 1


def solve() -> None:
    graph = thinhpf.hpf(nodes, len(tails), capacity_type="int32")
    graph.add_node(nodes)
    graph.set_source(0)
    graph.set_sink(1)
    graph.add_edges(tails, heads, capacities)
    graph.mincut()
    Path(sys.argv[2]).write_text(str(graph.compute_maxflow()))


timing.report(solve)

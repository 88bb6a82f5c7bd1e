"""StringZillas on the GPU: `stringzillas_gpu.py PROTEINS.fa SCORES.txt BLOSUM62.txt`, all against all, gaps 11/1."""

import sys
from pathlib import Path

import numpy as np
import stringzilla
import stringzillas
import timing

letters, *values = Path(sys.argv[3]).read_text().split()
classes = np.zeros(256, np.uint8)
classes[list(letters.encode())] = range(len(letters))
costs = np.zeros((32, 32), np.int8)
costs[: len(letters), : len(letters)] = np.array(values, int).reshape(len(letters), -1)

gpu = stringzillas.DeviceScope(gpu_device=0)
engine = stringzillas.NeedlemanWunschScores(classes, costs, open=-11, extend=-1, capabilities=gpu)
# Two lists, since it would compute only half the matrix of one.
queries, targets = (stringzilla.Strs(Path(sys.argv[1]).read_text().split()[1::2]) for _ in range(2))

np.savetxt(sys.argv[2], engine(queries, targets, device=gpu), fmt="%d")
timing.report(lambda: engine(queries, targets, device=gpu))

"""Opal on one thread: `opal.py TARGETS.fa SCORES.txt MATRIX.txt QUERIES.fa nw|sw`, with BLOSUM62 11/1."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import pyopal
import timing

sequences = Path(sys.argv[1]).read_text().split()[1::2]
queries = Path(sys.argv[4]).read_text().split()[1::2]
algorithm: Literal["nw", "sw"] = "sw" if sys.argv[5] == "sw" else "nw"
# Sorted by length, so that its lanes finish together.
order = sorted(range(len(sequences)), key=lambda i: -len(sequences[i]))
database = pyopal.Database([sequences[i] for i in order])
aligner = pyopal.Aligner("BLOSUM62", gap_open=11, gap_extend=1)


def align_all() -> list[Sequence[pyopal.ScoreResult]]:
    return [aligner.align(query, database, mode="score", algorithm=algorithm) for query in queries]


with Path(sys.argv[2]).open("w") as scores:
    for results in align_all():
        print(*(result.score for result in sorted(results, key=lambda result: order[result.target_index])), file=scores)
timing.report(align_all)

"""A whole script around Opal, for global scores with BLOSUM62 11/1: QUERIES.fa TARGETS.fa FOLDER."""

import sys
from pathlib import Path

import pyopal


def records(path: str) -> list[tuple[str, str]]:
    entries = (entry.partition("\n") for entry in ("\n" + Path(path).read_text()).split("\n>")[1:])
    return [(title.split()[0], "".join(letters.split())) for title, _, letters in entries]


# Sorted by length, so that its lanes finish together.
names, targets = zip(*sorted(records(sys.argv[2]), key=lambda record: -len(record[1])), strict=True)
database = pyopal.Database(targets)
aligner = pyopal.Aligner("BLOSUM62", gap_open=11, gap_extend=1)
with Path(sys.argv[3], "scores.tsv").open("w") as table:
    table.write("query\ttarget\tscore\n")
    for name, query in records(sys.argv[1]):
        results = aligner.align(query, database, mode="score", algorithm="nw")
        table.writelines(f"{name}\t{names[result.target_index]}\t{result.score}\n" for result in results)

"""Exact global alignment of DNA, RNA and protein sequences."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, SupportsBytes, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from biokern import _core
from biokern._call import Call
from biokern._files import Record, read_sequences
from biokern._options import takes
from biokern._types import Table
from biokern.keywords import Align

__all__ = ["Result", "matrix_names", "pairwise"]

Letters: TypeAlias = str | SupportsBytes | Record
Sequences: TypeAlias = Letters | Iterable[Letters] | Mapping[str, Letters] | os.PathLike[str]


def matrix_names() -> list[str]:
    """The built-in substitution matrices."""
    return _core.matrix_names()


@dataclass
class Result:
    """The best alignment of each pair.

    Attributes
    ----------
    scores
        Indexed [query, target], without the axis of a side that was one sequence; with `paired`, [pair].
    cigars
        Texts such as "12=1X3I", in the order of ``scores.flat``; I consumes the query. Empty with `score_only`.
    queries, targets
        The records' ids, or the numbers of plain sequences.
    settings, device
        Every value that was used, automatic ones too, and where it ran.
    """

    scores: NDArray[np.float64]
    cigars: list[str]
    queries: list[str] | range
    targets: list[str] | range
    settings: dict[str, Any]
    device: str

    @property
    def score(self) -> float:
        """Of the only pair."""
        return self.scores.item()

    @property
    def cigar(self) -> str:
        """Of the only pair."""
        if len(self.cigars) != 1:
            raise ValueError(f"there are {len(self.cigars)} CIGARs, not one")
        return self.cigars[0]

    @cached_property
    def table(self) -> Table:
        """The columns `query`, `target`, `score` and, unless `score_only`, `cigar`, as the command line prints them."""
        queries, targets = np.array(self.queries), np.array(self.targets)
        if not self.settings["paired"]:
            queries, targets = np.repeat(queries, len(targets)), np.tile(targets, len(queries))
        table: Table = {"query": queries, "target": targets, "score": self.scores.ravel()}
        # Objects, because fixed-width text would give every row the length of the longest.
        return table if self.settings["score_only"] else {**table, "cigar": np.array(self.cigars, object)}


def letters_of(sequence: object) -> str:
    if isinstance(sequence, str):
        return sequence
    if isinstance(sequence, Record):
        return sequence.letters
    if isinstance(sequence, SupportsBytes | bytearray):
        return bytes(sequence).decode("latin-1")
    raise TypeError(f"a sequence must be str, bytes, a Record or Biopython's Seq, not {type(sequence).__name__}")


def _side(sequences: Sequences) -> tuple[tuple[str, ...], list[str] | range, tuple[int, ...]]:
    """The letters, the names and the axis, if any, of the queries or the targets."""
    if isinstance(sequences, os.PathLike):
        sequences = read_sequences(sequences)
    if isinstance(sequences, str | SupportsBytes | bytearray):
        return (letters_of(sequences),), range(1), ()
    if isinstance(sequences, Mapping):
        return tuple(map(letters_of, sequences.values())), list(map(str, sequences)), (len(sequences),)
    if isinstance(sequences, Record):
        return (sequences.letters,), [sequences.id], ()
    items = list(sequences)
    names = [item.id for item in items if isinstance(item, Record)]
    return tuple(map(letters_of, items)), names if len(names) == len(items) else range(len(items)), (len(items),)


@takes("Align")
def pairwise(query: Sequences, target: Sequences, **keywords: Unpack[Align]) -> Result:
    """Align every query with every target, or with `paired` each with its own.

    Case is ignored, and U is T except under a protein matrix. Among equally good alignments the result is the same
    one on every device.

    Parameters
    ----------
    query, target
        One sequence, several, a dict of them by name, or the `pathlib.Path` of a FASTA or FASTQ file.
        A str is always letters.
    **keywords

    Returns
    -------
    Result
    """
    queries, query_names, rows = _side(query)
    targets, target_names, columns = _side(target)
    with Call(keywords) as call:
        fields = _core.align_pairwise(call.worker, queries, targets, call.options)
        settings = fields["settings"]
        scores = fields["scores"].reshape((rows or columns) if settings["paired"] else rows + columns)
        return Result(scores, fields["cigars"], query_names, target_names, settings, call.worker.used_device)

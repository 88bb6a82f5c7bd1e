"""Exact global and local alignment of DNA, RNA and protein sequences."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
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
        Where pairs are left out, by `top`, a minimum or the lack of targets, one for each row of `table`.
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
    _rows: Table | None = field(default=None, repr=False)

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
        """A row for each hit, with the columns that the command line prints; `cigar` is left out with `score_only`."""
        queries, targets = np.array(self.queries), np.array(self.targets)
        if self._rows is not None:
            rows = dict(self._rows)
            for name, names in ("query", queries), ("target", targets):
                if name in rows:
                    rows[name] = names[rows[name]]
            return {**rows, "cigar": np.array(self.cigars, object)} if "cigar" in rows else rows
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
def pairwise(
    query: Sequences,
    target: Sequences | None = None,
    *,
    columns: str | Iterable[str] | None = None,
    **keywords: Unpack[Align],
) -> Result:
    """Align every query with every target, or with `paired` each with its own, or with `top` find the best hits.

    Case is ignored, and U is T except under a protein matrix. Among equally good alignments the result is the same
    one on every device.

    Parameters
    ----------
    query, target
        One sequence, several, a dict of them by name, or the `pathlib.Path` of a FASTA or FASTQ file.
        A str is always letters. Without a target the queries meet each other, each pair once.
    columns
        Those of the result's `table`, such as "query,target,identity,evalue".
    **keywords

    Returns
    -------
    Result
    """
    queries, query_names, rows = _side(query)
    targets, target_names, axis = (queries, query_names, rows) if target is None else _side(target)
    with Call(keywords) as call:
        given = {name for name, value in call.options.items() if value is not None}
        drops_pairs = target is None or not given.isdisjoint(("top", "min_score", "min_identity"))
        if drops_pairs or columns is not None or not given.isdisjoint(("mode", "strand")):
            names = columns if columns is None or isinstance(columns, str) else ",".join(columns)
            fields = _core.align_search(call.worker, queries, None if target is None else targets, names, call.options)
        else:
            fields = _core.align_pairwise(call.worker, queries, targets, call.options)
        settings, scores, device = fields["settings"], fields["scores"], call.worker.used_device
        if not drops_pairs:
            scores = scores.reshape((rows or axis) if settings["paired"] else rows + axis)
        return Result(scores, fields["cigars"], query_names, target_names, settings, device, fields.get("table"))

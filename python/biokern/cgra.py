"""A cycle-level simulator of a coarse-grained reconfigurable array that runs data-flow graphs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biokern import _core
from biokern._arrays import exactly, real
from biokern._call import Call
from biokern._files import existing
from biokern._signatures import takes
from biokern._types import PATHS, PathLike, Table
from biokern.align import Letters, letters_of
from biokern.keywords import Cgra, Nw

__all__ = ["Result", "nw", "save_machine", "simulate"]

Parameters: TypeAlias = Mapping[str, int | bool] | Iterable[str] | str


@dataclass
class Result:
    """One run.

    Attributes
    ----------
    summary, settings
        As in result.json: `cycles`, `pes_used`, `utilization`, the memory traffic, and for `nw` `score` and `cigar`.
    units
        The columns of units.csv: each node's site, and its cycles in each state.
    memory
        The words after the run.
    graph
        As placed and routed, in the text format.
    machine
        Every parameter, by its name.
    """

    summary: dict[str, Any]
    units: Table
    memory: NDArray[np.int32]
    graph: str
    machine: dict[str, int | bool]
    settings: dict[str, Any]


def _assignments(parameters: Parameters) -> list[str]:
    if isinstance(parameters, Mapping):
        return [f"{name}={value}" for name, value in parameters.items()]
    return [parameters] if isinstance(parameters, str) else list(parameters)


def _machine(machine: Mapping[str, int | bool] | PathLike | None, changes: Parameters) -> tuple[Path | None, list[str]]:
    if isinstance(machine, PATHS):
        return existing(machine), _assignments(changes)
    return None, _assignments(machine or {}) + _assignments(changes)


def save_machine(path: PathLike, machine: Mapping[str, int | bool]) -> None:
    """Write the machine.json that ``--machine`` reads. Parameters that are left out keep their defaults."""
    with Call() as call:
        _core.write_machine(call.worker, path, _machine(machine, ()))


@takes("Cgra")
def simulate(
    graph: PathLike,
    memory: ArrayLike | PathLike,
    *,
    machine: Mapping[str, int | bool] | PathLike | None = None,
    set: Parameters = (),
    **keywords: Unpack[Cgra],
) -> Result:
    """Place a graph if need be, and run it until every store has finished.

    Parameters
    ----------
    graph
        The text of a data-flow graph, which has several lines, or its file.
    memory
        The 32-bit words to start from, or their file.
    machine
        Parameters by name, or a machine file.
    set
        Changes to it, as in ``{"cache.size_bytes": 512}``.
    **keywords

    Returns
    -------
    Result
    """
    nodes = graph if isinstance(graph, str) and "\n" in graph else existing(graph)
    is_file = isinstance(memory, PATHS)
    words = existing(memory) if is_file else exactly(real(memory, "memory").ravel(), np.int32, "memory")  # type: ignore[arg-type]
    with Call(keywords) as call:
        return Result(*_core.cgra_simulate(call.worker, nodes, words, _machine(machine, set), call.options))


@takes("Nw")
def nw(
    query: Letters,
    target: Letters,
    *,
    machine: Mapping[str, int | bool] | PathLike | None = None,
    set: Parameters = (),
    **keywords: Unpack[Nw],
) -> Result:
    """Align two sequences by Needleman-Wunsch on the simulated array.

    Parameters
    ----------
    query, target
        Case is ignored, and U is T.
    machine, set
        As for `simulate`.
    **keywords

    Returns
    -------
    Result
    """
    with Call(keywords) as call:
        letters = letters_of(query), letters_of(target)
        return Result(*_core.cgra_nw(call.worker, *letters, _machine(machine, set), call.options))

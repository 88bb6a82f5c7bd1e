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
from biokern._options import takes
from biokern._types import PATHS, PathLike, Table
from biokern.align import Letters, letters_of
from biokern.keywords import Cgra, Nw, Sweep

__all__ = ["Result", "nw", "save_machine", "simulate", "sweep"]

Parameters: TypeAlias = Mapping[str, int | bool] | Iterable[str] | str
Machine: TypeAlias = Mapping[str, int | bool] | PathLike | None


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


def _setup(call: Call, machine: Machine, changes: Parameters) -> tuple[dict[str, Any], dict[str, Any]]:
    """The machine's parameters in memory, and the keywords."""
    if isinstance(machine, PATHS):
        return {}, {**call.options, "set": changes, "machine": machine}
    return dict(machine or {}), {**call.options, "set": changes}


def _program(call: Call, graph: PathLike, memory: ArrayLike | PathLike) -> tuple[str | Path, NDArray[Any] | None]:
    """The graph's text or its path, and the words. A file of those becomes a keyword."""
    nodes = graph if isinstance(graph, str) and "\n" in graph else Path(graph)
    if isinstance(memory, PATHS):
        call.options["memory"] = memory
        return nodes, None
    return nodes, exactly(real(memory, "memory").ravel(), np.int32, "memory")


def save_machine(path: PathLike, machine: Mapping[str, int | bool]) -> None:
    """Write the machine.json that ``--machine`` reads. Parameters that are left out keep their defaults."""
    with Call() as call:
        _core.write_machine(call.worker, path, dict(machine))


@takes("Cgra")
def simulate(
    graph: PathLike,
    memory: ArrayLike | PathLike,
    *,
    machine: Machine = None,
    set: Parameters = (),
    **keywords: Unpack[Cgra],
) -> Result:
    """Place a graph if need be, and run it until every store has finished.

    Parameters
    ----------
    graph
        The text of a data-flow graph or of a loop program, which has several lines, or its file.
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
    with Call(keywords) as call:
        return Result(**_core.cgra_simulate(call.worker, *_program(call, graph, memory), *_setup(call, machine, set)))


@takes("Sweep")
def sweep(
    graph: PathLike,
    memory: ArrayLike | PathLike,
    vary: Mapping[str, Iterable[int | bool]] | Iterable[str] | str,
    *,
    machine: Machine = None,
    set: Parameters = (),
    **keywords: Unpack[Sweep],
) -> Table:
    """Simulate a graph on every combination of some machine parameters.

    Parameters
    ----------
    graph, memory, machine, set
        As for `simulate`.
    vary
        Each parameter's values, as in ``{"cache.banks": [1, 2, 4]}``.
    **keywords

    Returns
    -------
    dict
        The columns of sweep.csv. A point that failed has NaN for its figures, and its reason in `error`.
    """
    with Call({**keywords, "vary": vary}) as call:
        return _core.cgra_sweep(call.worker, *_program(call, graph, memory), *_setup(call, machine, set))


@takes("Nw")
def nw(
    query: Letters,
    target: Letters,
    *,
    machine: Machine = None,
    set: Parameters = (),
    **keywords: Unpack[Nw],
) -> Result:
    """Align two sequences by Needleman-Wunsch on the simulated array.

    Parameters
    ----------
    query, target
        Case is ignored, and U is T except under a protein matrix.
    machine, set
        As for `simulate`.
    **keywords

    Returns
    -------
    Result
    """
    with Call(keywords) as call:
        letters = letters_of(query), letters_of(target)
        return Result(**_core.cgra_nw(call.worker, *letters, *_setup(call, machine, set)))

"""Exact minimum cuts of grid graphs."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np

from biokern import _core
from biokern._call import Call, HeldCall
from biokern._options import takes
from biokern._types import Array, ArrayInput, Common, PathLike
from biokern.keywords import Dimacs, Solve

__all__ = ["Cut", "Graph", "Solver", "offsets", "read_dimacs", "solve_batch", "solve_dimacs", "solve_grid"]

Planes = Sequence[ArrayInput] | ArrayInput
_Raw = tuple[int, _core.Pixels, list[_core.Pixels], list[_core.Pixels]]


class Graph(NamedTuple):
    """The arguments of `solve_grid`."""

    terminal: ArrayInput
    forward: Planes
    backward: Planes | None = None
    neighbours: int | None = None


class Cut(NamedTuple):
    """`object` is 1 on the source's side of the smallest minimum cut, and `flow` is that cut's cost."""

    object: Array
    flow: float


def offsets(neighbours: int) -> list[tuple[int, int, int]]:
    """The steps (z, y, x) that a graph's edge planes stand for, with 4, 8, 6 or 26 neighbours."""
    return _core.offsets(neighbours)


def _planes(graph: Graph) -> tuple[list[Any], int]:
    """The terminal plane, the forward ones and the backward ones; and how many are forward."""
    forward: Any = graph.forward
    backward: Any = () if graph.backward is None else graph.backward
    return [graph.terminal, *forward, *backward], len(forward)


def _is_real(plane: Any) -> bool:
    if isinstance(plane, np.ndarray) or not hasattr(plane, "dtype"):
        return np.asarray(plane).dtype.kind == "f"
    return "float" in str(plane.dtype)


def _raw(call: Call, planes: list[Any], count: int, neighbours: int | None, dtype: type | None = None) -> _Raw:
    """Without a `dtype`, the planes stay real numbers if any is."""
    dtype = dtype or (np.float32 if any(map(_is_real, planes)) else np.int32)
    if call.place and dtype is np.float32:
        raise TypeError("capacities on the GPU must be integers; scale and round them first")
    terminal, *edges = (call.pixels(plane, "a plane of capacities", dtype) for plane in planes)
    return neighbours or 0, terminal, edges[:count], edges[count:]


@takes("Solve")
def solve_grid(
    terminal: ArrayInput,
    forward: Planes,
    backward: Planes | None = None,
    neighbours: int | None = None,
    **keywords: Unpack[Solve],
) -> Cut:
    """The maximum flow and the minimum cut of a grid graph; identical on every device.

    Integer capacities are exact, up to 2**24 for edges and 2**30 for terminals. Real ones are scaled by a power of
    two to that range and rounded; the scale suits the capacities that are cut, so huge ones may stand for infinity.
    An infinite terminal fixes its node's side.

    Parameters
    ----------
    terminal
        At each node of a 2-D or 3-D grid, the capacity from the source minus that to the sink.
    forward
        For each of `offsets`, a plane with the capacity from each node to node + offset. Edges that would leave the
        grid are ignored.
    backward
        The same for the opposite direction; by default equal to `forward`.
    neighbours
        4 or 8 within slices, 6 or 26 in the volume; by default it follows from the number of planes.
    **keywords

    Returns
    -------
    Cut
    """
    planes, count = _planes(Graph(terminal, forward, backward))
    with Call(keywords, *planes) as call:
        side, flow = _core.solve_grid(call.worker, _raw(call, planes, count, neighbours), call.options)
        return Cut(call.result(side), flow)


@takes("Dimacs")
def solve_dimacs(path: PathLike, **keywords: Unpack[Dimacs]) -> Cut:
    """The cut and the whole flow of a DIMACS grid instance, as ``biokern maxflow`` finds them.

    Parameters
    ----------
    path
        The file.
    **keywords
    """
    with Call(keywords) as call:
        return Cut(*_core.solve_dimacs(call.worker, path, call.options))


@takes()
def solve_batch(graphs: Iterable[Graph], **keywords: Unpack[Common]) -> list[Cut]:
    """The cuts of many graphs, which the GPU solves together. Planes on a GPU are copied to the host first.

    Parameters
    ----------
    graphs
        Each as for `solve_grid`.
    **keywords
    """
    with Call(keywords) as call:
        call.refuse_options()
        raw = [_raw(call, *_planes(graph), graph.neighbours) for graph in graphs]
        return [Cut(*cut) for cut in _core.solve_batch(call.worker, raw)]


class Solver:
    """A graph and its flow, kept so that new terminal capacities cost only the flow that must move."""

    @takes()
    def __init__(
        self,
        terminal: ArrayInput,
        forward: Planes,
        backward: Planes | None = None,
        neighbours: int | None = None,
        **keywords: Unpack[Common],
    ) -> None:
        """Copy a graph whose capacities are whole numbers.

        Parameters
        ----------
        terminal, forward, backward, neighbours
            As for `solve_grid`.
        **keywords
        """
        planes, count = _planes(Graph(terminal, forward, backward))
        self._call = HeldCall(keywords, *planes)
        with self._call as call:
            call.refuse_options()
            graph = _raw(call, planes, count, neighbours, np.int32)
            self._rank = len(graph[1].shape)
            self._solver = _core.Solver(call.worker, graph)

    def set_terminal(self, terminal: ArrayInput) -> None:
        """Replace all terminal capacities. If that raises, the solver is as it was."""
        with self._call as call:
            call.require_place(terminal, "terminal")
            self._solver.set_terminal(call.worker, call.pixels(terminal, "terminal", np.int32))

    def solve(self) -> Cut:
        """The cut of the graph as it now is."""
        with self._call as call:
            side, flow = self._solver.solve(call.worker, self._rank)
            return Cut(call.result(side), flow)


def read_dimacs(path: PathLike, shape: Sequence[int] = ()) -> tuple[Graph, int]:
    """Read a DIMACS grid instance; `shape` stands in for its ``c regulargrid`` line.

    Returns
    -------
    graph : Graph
    direct_flow : int
        What passes from source to sink directly or through one node: add it to the graph's flow.
    """
    with Call() as call:
        fields = _core.read_dimacs(call.worker, path, shape)
    direct_flow = fields.pop("direct_flow")
    return Graph(**fields), direct_flow

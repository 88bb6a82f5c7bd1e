"""`maxflow` on DIMACS files, against SciPy's solver."""

import itertools

import numpy as np
import pytest
from scipy.sparse import coo_array, csgraph

SMALL = "c regulargrid 3 1\np max 5 5\nn 1 s\nn 2 t\na 1 3 9\na 3 4 7\na 4 5 2\na 5 2 8\na 1 2 1\n"


def instance(shape, diagonal, terminals_last):
    """Random arcs between neighbours and to both terminals, with the source, the sink and the grid's node numbers."""
    random = np.random.default_rng(5)
    count = int(np.prod(shape))
    source, sink, first = (count + 2, count + 1, 1) if terminals_last else (1, 2, 3)
    places = list(enumerate(np.ndindex(shape), first))
    pairs = [(source, node) for node, _ in places] + [(node, sink) for node, _ in places]
    for (a, p), (b, q) in itertools.permutations(places, 2):
        if np.linalg.norm(np.subtract(p, q), np.inf if diagonal else 1) == 1:
            pairs.append((a, b))
    arcs = [(a, b, random.integers(200 if a == source or b == sink else 9)) for a, b in pairs]
    return np.array(arcs, "i4"), source, sink, np.arange(count) + first


@pytest.mark.parametrize(
    ("shape", "diagonal", "neighbours"), [((1, 5, 7), 0, 4), ((1, 6, 2), 1, 8), ((3, 4, 5), 0, 6), ((4, 2, 3), 1, 26)]
)
def test_flow_and_cut_equal_scipys(biokern, tmp_path, shape, diagonal, neighbours):
    arcs, source, sink, nodes = instance(shape, diagonal, terminals_last=diagonal)
    lines = [f"c regulargrid {shape[2]} {shape[1]} {shape[0]}", f"p max {len(nodes) + 2} {len(arcs)}"]
    lines += [f"n {source} s", f"n {sink} t", "", *(f"a\t{a}  {b} {c}" for a, b, c in arcs)]
    (tmp_path / "g.max").write_text("\ufeff" + "\r\n".join(lines))
    graph = coo_array((arcs[:, 2], (arcs[:, 0], arcs[:, 1])), shape=(len(nodes) + 3,) * 2).tocsr()
    solved = csgraph.maximum_flow(graph, source, sink)
    reached = set(csgraph.breadth_first_order((graph - solved.flow) > 0, source)[0]) - {source}

    comment, flow, *cut = biokern("maxflow", tmp_path / "g.max", "--verify").stdout.splitlines()
    assert f" {neighbours} neighbours" in comment
    assert flow == f"s {solved.flow_value}"
    assert cut == [f"n {node}" for node in sorted(reached)]
    biokern("maxflow", tmp_path / "g.max", "--cut", tmp_path / "cut.npy")
    assert set(nodes[np.load(tmp_path / "cut.npy").ravel() == 1]) == reached


def test_the_shape_may_be_a_flag(biokern, tmp_path):
    (tmp_path / "g.max").write_text(SMALL.replace("regulargrid", "grid"))
    assert "regulargrid" in biokern.refusal("maxflow", tmp_path / "g.max")
    assert biokern("maxflow", tmp_path / "g.max", "--shape", "3x1").stdout.endswith("s 3\nn 3\nn 4\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a 3 4 7", "a 3 5 7", "line 6: nodes 3 and 5 are not neighbours"),
        ("a 3 4 7", "a 3 4 -7", "negative"),
        ("a 3 4 7", "a 3 4 0.5", "whole number"),
        ("9\na 3 4 7\na 4 5 2\na 5 2 8", "1e9\na 3 4 2e7\na 4 5 2e7\na 5 2 1e9", "overflow"),
        ("a 3 4 7", "a 3 9 7", "leaves the nodes"),
        ("a 1 2 1\n", "", "ends early"),
        ("grid 3 1", "grid 3 2", "3x2 grid"),
        ("n 2 t\n", "", "n NODE t"),
    ],
)
def test_refusals(biokern, tmp_path, old, new, message):
    (tmp_path / "g.max").write_text(SMALL.replace(old, new))
    assert message in biokern.refusal("maxflow", tmp_path / "g.max", "--cut", tmp_path / "cut.npy")
    assert not (tmp_path / "cut.npy").exists()


@pytest.mark.parametrize("infinity", [20_000_000, 10**9, 10**15])
def test_capacities_that_stand_for_infinity_leave_the_small_ones(biokern, tmp_path, infinity):
    text = SMALL.replace("a 3 4 7", f"a 3 4 {infinity}").replace("a 1 3 9", f"a 1 3 {infinity}")
    (tmp_path / "g.max").write_text(text.replace("a 5 2 8", f"a 5 2 {infinity}"))
    assert biokern("maxflow", tmp_path / "g.max", "--verify").stdout.endswith("s 3\nn 3\nn 4\n")


def test_the_size_limit_is_a_flag(biokern, tmp_path):
    (tmp_path / "g.max").write_text(SMALL)
    assert "limit of 2" in biokern.refusal("maxflow", tmp_path / "g.max", "--max-nodes", 2)
    (tmp_path / "g.max").write_text("c regulargrid 100000 100000\np max 10000000002 1\nn 1 s\nn 2 t\na 1 3 9\n")
    assert "--max-nodes" in biokern.refusal("maxflow", tmp_path / "g.max")
    assert "ends early" in biokern.refusal("maxflow", tmp_path / "g.max", "--max-nodes", 1e11)

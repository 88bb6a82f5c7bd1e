"""Alignment, the CGRA, the solver and the files give what the command line gives."""

import itertools
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import biokern
from biokern import align, cgra, maxflow, simulate

FIR = "biokern.cgra.graph/1\nx = load base=0 loops=16:1\na = mul x 2\nb = add a x[0]\ny = store b base=16 loops=16:1\n"


@pytest.mark.parametrize(
    ("alphabet", "flags", "keywords"),
    [
        ("dna", "", {}),
        (
            "dna",
            "--paired --match 1 --mismatch -2 --end-gaps free",
            {"paired": True, "match": 1, "mismatch": -2, "end_gaps": "free"},
        ),
        ("protein", "--matrix PAM250 --gap-extend 0.5", {"matrix": "PAM250", "gap_extend": 0.5}),
    ],
)
def test_align(cli, alphabet, flags, keywords):
    cli(f"simulate sequences --pairs 5 --length 70 --alphabet {alphabet}", "pairs")
    pairs = simulate.sequences(pairs=5, length=70, alphabet=alphabet)
    assert pairs.queries == biokern.read_sequences("pairs/query.fa")
    assert pairs.truth == [row.split()[2] for row in Path("pairs/truth.tsv").read_text().splitlines()[1:]]
    cli.check_file(lambda path: biokern.write_fasta(path, pairs.targets), "pairs/target.fa")

    cli.output(f"align pairs/query.fa pairs/target.fa {flags} -o found.tsv")
    result = align.pairwise(pairs.queries, Path("pairs/target.fa"), **keywords)
    heading = Path("found.tsv").read_text().splitlines()[0].split()
    assert list(result.table) == heading
    cli.check_table(result.table, "found.tsv", "\t")
    assert result.scores.shape == ((5,) if "paired" in keywords else (5, 5))
    one = align.pairwise(pairs.queries[0].letters, pairs.targets[0].letters.encode(), **keywords)
    assert (one.score, one.cigar) == (result.scores.flat[0], result.cigars[0])
    scores = align.pairwise(iter(pairs.queries), pairs.targets, score_only=True, **keywords)
    assert_array_equal(scores.scores, result.scores)
    assert "cigar" not in scores.table


@pytest.mark.parametrize(
    ("files", "flags", "keywords"),
    [
        (2, "--mode local --strand both", {"mode": "local", "strand": "both"}),
        (2, "--top 2 --columns target,query,length,ties", {"top": 2, "columns": ["target", "query", "length", "ties"]}),
        (1, "--min-score -110", {"min_score": -110}),
    ],
)
def test_align_searches(cli, files, flags, keywords):
    cli("simulate sequences --pairs 5 --length 70", "pairs")
    paths = [Path("pairs/query.fa"), Path("pairs/target.fa")][:files]
    cli.output(f"align {' '.join(map(str, paths))} {flags} -o found.tsv")
    with warnings.catch_warnings(action="ignore"):
        result = align.pairwise(*paths, **keywords)
    assert list(result.table) == Path("found.tsv").read_text().splitlines()[0].split()
    cli.check_table(result.table, "found.tsv", "\t")
    assert result.scores.shape == ((5, 5) if "mode" in keywords else result.table["query"].shape)
    assert 0 < len(result.cigars) == result.scores.size


def test_align_warns_of_the_other_strand():
    with pytest.warns(biokern.BiokernWarning) as caught:
        align.pairwise("ACCACAACCCAACACACCCAAACAC", "GTGTTTGGGTGTGTTGGGTTGTGGT")
    assert [warning.message.code for warning in caught] == ["other_strand", "little_aligns"]


def test_align_with_a_matrix_file(tmp_path):
    (tmp_path / "ab.txt").write_text("  A B\nA 7 -1\nB -1 3\n")
    assert align.pairwise("AB", ["AB", "BB"], matrix=tmp_path / "ab.txt").scores.tolist() == [10, 2]
    assert "BLOSUM62" in align.matrix_names()


def test_cgra_nw(cli):
    biokern.write_fasta("a.fa", [biokern.Record("a", "GATTACAGATTACA")])
    biokern.write_fasta("b.fa", [biokern.Record("b", "GATTCAGATTTCA")])
    record = cli("cgra nw a.fa b.fa --window 4 --gap 2 --set cache.banks=2 --no-report")
    result = cgra.nw("GATTACAGATTACA", "GATTCAGATTTCA", window=4, gap=2, set={"cache.banks": 2})
    assert (result.summary, result.settings) == (record["summary"], record["settings"])
    assert result.graph == Path("out/graph.dfg").read_text()
    cli.check_table(result.units, "out/units.csv")
    cli.check_file(lambda path: cgra.save_machine(path, result.machine), "out/machine.json")
    again = cgra.simulate("out/graph.dfg", "out/input.mem", machine="out/machine.json")
    assert again.summary["cycles"] == result.summary["cycles"]
    assert_array_equal(again.memory, result.memory)


def test_cgra_graph(cli):
    x = np.arange(16) ** 2
    memory = np.concatenate([x, np.zeros(16, int)])
    result = cgra.simulate(FIR, memory, machine={"cache.ideal": True}, jitter=3)
    assert_array_equal(result.memory[16:], 2 * x + np.r_[0, x[:-1]])
    Path("fir.dfg").write_text(FIR)
    Path("fir.mem").write_text("biokern.cgra.memory/1\nwords 32\n0: " + " ".join(map(str, memory)) + "\n")
    assert result.summary == cli("cgra run fir.dfg --memory fir.mem --set cache.ideal=true --jitter 3")["summary"]


def random_graph(shape, neighbours, seed=0):
    rng = np.random.default_rng(seed)
    forward, backward = rng.integers(0, 9, (2, len(maxflow.offsets(neighbours)), *shape))
    return maxflow.Graph(rng.integers(-40, 41, shape), forward, backward)


def edges_of(graph, neighbours):
    """Tail, head and capacity, with the nodes as flat indices."""
    shape = graph.terminal.shape
    for plane, step in enumerate(maxflow.offsets(neighbours)):
        for node in np.ndindex(shape):
            other = np.add(node, step[-len(shape) :])
            if np.all(other >= 0) and np.all(other < shape):
                a, b = np.ravel_multi_index(node, shape), np.ravel_multi_index(other, shape)
                yield a, b, graph.forward[plane][node]
                yield b, a, graph.backward[plane][node]


@pytest.mark.parametrize(("shape", "neighbours"), [((3, 4), 4), ((3, 4), 8), ((2, 2, 3), 6), ((2, 2, 3), 26)])
def test_the_cut_is_the_cheapest_of_all(shape, neighbours):
    graph = random_graph(shape, neighbours)
    sides = np.array(list(itertools.product([False, True], repeat=12)))
    terminal = graph.terminal.ravel()
    costs = ~sides @ terminal.clip(0) + sides @ (-terminal).clip(0)
    for a, b, capacity in edges_of(graph, neighbours):
        costs += capacity * (sides[:, a] & ~sides[:, b])
    cut = maxflow.solve_grid(*graph)
    assert cut.flow == costs.min()
    assert_array_equal(cut.object.ravel(), sides[costs == cut.flow].all(axis=0))
    assert cut.object.shape == shape

    real = maxflow.solve_grid(graph.terminal / 4, graph.forward / 4, graph.backward / 4)
    assert real.flow == cut.flow / 4
    assert_array_equal(real.object, cut.object)


def test_dimacs(cli):
    graph = random_graph((6, 7), 4)
    arcs = [(a + 3, b + 3, capacity) for a, b, capacity in edges_of(graph, 4)]
    arcs += [(1, i + 3, t) if t > 0 else (i + 3, 2, -t) for i, t in enumerate(graph.terminal.flat)]
    lines = [f"p max 44 {len(arcs)}", "n 1 s", "n 2 t", *(f"a {a} {b} {c}" for a, b, c in arcs)]
    Path("grid.max").write_text("\n".join(lines) + "\n")
    flow = int(cli.output("maxflow grid.max --shape 7x6 --cut cut.npy").split()[-1])
    stored, direct_flow = maxflow.read_dimacs("grid.max", (6, 7))
    for cut in (maxflow.solve_grid(*stored), maxflow.solve_grid(*graph)):
        assert cut.flow + direct_flow == flow
        assert_array_equal(cut.object, np.load("cut.npy"))


def test_solver_and_batch():
    graphs = [random_graph((9, 11), 4, seed) for seed in range(3)]
    solver = maxflow.Solver(*graphs[0])
    changed = [graphs[0]._replace(terminal=graph.terminal) for graph in graphs]
    for graph, batched in zip(changed, maxflow.solve_batch(changed), strict=True):
        solver.set_terminal(graph.terminal)
        expected = maxflow.solve_grid(*graph)
        for cut in (solver.solve(), batched):
            assert cut.flow == expected.flow
            assert_array_equal(cut.object, expected.object)
    with pytest.raises(ValueError, match="int32 cannot hold"):
        solver.set_terminal(np.full((9, 11), 2**40))
    assert solver.solve().flow == expected.flow


@pytest.mark.parametrize("extension", ["npy", "mat", "h5", "tif", "nii.gz", "nrrd", "mha"])
def test_read_and_write_as_convert_does(cli, extension):
    cli("simulate ct --size 64 --slices 16 --slice-step 5", "phantom")
    cli.output(f"convert phantom/ct.nii.gz theirs.{extension}")
    scan = biokern.read("phantom/ct.nii.gz")
    biokern.write(f"ours.{extension}", scan)
    ours, theirs = biokern.read(f"ours.{extension}"), biokern.read(f"theirs.{extension}")
    assert_array_equal(ours, scan, strict=True)
    assert {**vars(ours.header), "source": None} == {**vars(theirs.header), "source": None}
    assert biokern.read(f"ours.{extension}", spacing=(7, 2, 3)).spacing == (7, 2, 3)

"""The cgra commands, and the example graphs."""

import csv
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/cgra"


def words(path):
    _, size, *lines = path.read_text().splitlines()
    memory = np.zeros(int(size.split()[1]), int)
    for line in lines:
        address, *values = map(int, line.replace(":", "").split())
        memory[address : address + len(values)] = values
    return memory


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def example(name):
    graph = "histogram.loops" if name == "histogram" else f"{name}.dfg"
    return EXAMPLES / graph, "--memory", EXAMPLES / f"{name}.mem"


def fir(memory):
    memory[64:] = np.convolve(memory[:64], [2, 5, -3, 1])[:64]


def matmul(memory):
    a, b, c = memory.reshape(3, 8, 8)
    c[:] = a @ b


def lumen(memory):
    cost = memory[64:].reshape(9, 10)
    for angle, energy in enumerate(memory[:64].reshape(8, 8)):
        cost[angle + 1, 1:9] = energy + [cost[angle, r : r + 3].min() for r in range(8)]


def histogram(memory):
    memory[32:40] = np.bincount(np.minimum(memory[:32] // 4, 7), minlength=8)
    memory[41:] = np.cumsum(memory[32:39])


@pytest.mark.parametrize("jitter", [0, 200])
@pytest.mark.parametrize("kernel", [fir, matmul, lumen, histogram])
def test_examples_match_numpy(biokern, tmp_path, kernel, jitter):
    flags = "--jitter", jitter, "--no-report"
    summary = biokern.result("cgra", "run", *example(kernel.__name__), *flags, out=tmp_path / "out")["summary"]
    assert jitter or summary["initiation_interval"] <= 1.1 * summary["unhindered_interval"]
    expected = words(EXAMPLES / f"{kernel.__name__}.mem")
    kernel(expected)
    np.testing.assert_array_equal(words(tmp_path / "out/output.mem"), expected)


@pytest.mark.parametrize("mapping", ["serial", "wavefront", "window"])
def test_run_repeats_nw_and_obeys_an_edit(biokern, tmp_path, mapping):
    (tmp_path / "a.fa").write_text(">a\nGATTACAGATTACA\n")
    (tmp_path / "b.fa").write_text(">b\nGATTCAGATTTCA\n")
    first = tmp_path / "nw"
    flags = "--mapping", mapping, "--set", "cache.banks=2"
    nw = biokern.result("cgra", "nw", tmp_path / "a.fa", tmp_path / "b.fa", *flags, out=first)["summary"]
    assert (nw["score"], nw["cigar"]) == (10, "4=1I6=1X2=")
    assert "score" in (first / "report.html").read_text()

    files = "--memory", first / "input.mem", "--machine", first / "machine.json", "--no-report"
    again = biokern.result("cgra", "run", first / "graph.dfg", *files, out=tmp_path / "again")["summary"]
    assert again["cycles"] == nw["cycles"]
    assert (words(tmp_path / "again/output.mem") == words(first / "output.mem")).all()

    (tmp_path / "edited.dfg").write_text((first / "graph.dfg").read_text().replace("cell0 = max", "cell0 = min"))
    biokern("cgra", "run", tmp_path / "edited.dfg", *files, "-o", tmp_path / "edited")
    assert (words(tmp_path / "edited/output.mem") != words(first / "output.mem")).any()


@pytest.mark.parametrize("mapping", ["serial", "wavefront", "window"])
def test_nw_with_a_matrix_equals_align(biokern, tmp_path, mapping):
    (tmp_path / "a.fa").write_text(">a\nMKTAYIAKQRQISFVKSHFSRQ\n")
    (tmp_path / "b.fa").write_text(">b\nMKSAYIAQISFVKWWWSHFTRQ\n")
    arguments = tmp_path / "a.fa", tmp_path / "b.fa", "--matrix", "BLOSUM62"
    flags = "--mapping", mapping, "--place-moves", 100_000, "--no-report"
    record = biokern.result("cgra", "nw", *arguments, *flags, out=tmp_path / "out")
    (wanted,) = csv.DictReader(biokern("align", *arguments).stdout.splitlines(), delimiter="\t")
    assert (record["summary"]["score"], record["summary"]["cigar"]) == (int(wanted["score"]), wanted["cigar"])
    assert (record["settings"]["gap-open"], record["settings"]["gap-extend"]) == (11, 1)


def test_traces_agree_with_the_counts(biokern, tmp_path):
    out = tmp_path / "out"
    traces = "--trace", "perfetto", "--trace", "vcd", "--trace", "memory"
    summary = biokern.result("cgra", "run", *example("matmul"), *traces, out=out)["summary"]
    firing = [int(unit["firing"]) for unit in rows(out / "units.csv")]

    accesses = Counter(row["access"] for row in rows(out / "accesses.csv"))
    assert accesses == {"load": summary["loads"], "store": summary["stores"]} == {"load": 1024, "store": 64}

    spans = np.zeros(len(firing))
    for event in json.loads((out / "trace.json").read_text())["traceEvents"]:
        if event["name"] == "firing":
            spans[event["tid"] - 1] += event["dur"] * 500
    np.testing.assert_allclose(spans, firing)

    active, totals, now = np.zeros(len(firing), int), np.zeros(len(firing), int), 0
    for line in (out / "trace.vcd").read_text().splitlines():
        if line[0] == "#":
            totals += active * (int(line[1:]) - now)
            now = int(line[1:])
        elif line[0] == "b":
            active[int(line[5:])] = line[1:3] == "00"
    assert list(totals // 2000) == firing


def test_sweep_covers_every_combination(biokern, tmp_path):
    axes = "--vary", "cache.banks=1,8", "--vary", "array.link_cycles=0,3"
    biokern("cgra", "sweep", *example("lumen"), *axes, "-o", tmp_path / "out")
    table = rows(tmp_path / "out/sweep.csv")
    cycles = {(row["cache.banks"], row["array.link_cycles"]): int(row["cycles"]) for row in table}
    assert len(cycles) == 4
    assert cycles["8", "0"] < min(cycles["1", "0"], cycles["8", "3"])


def test_sweep_keeps_a_point_that_fails(biokern, tmp_path):
    axes = "--vary", "array.rows=8,1", "--vary", "array.columns=4"
    record = biokern.result("cgra", "sweep", *example("fir"), *axes, out=tmp_path / "out")
    ran, failed = rows(tmp_path / "out/sweep.csv")
    assert (int(ran["cycles"]), ran["error"]) == (record["summary"]["least_cycles"], "")
    assert (failed["cycles"], failed["error"]) == ("", "the graph needs 6 processing elements but the array has 4")
    assert "array.rows=1, array.columns=4" in record["warnings"][0]
    axes = "--vary", "array.rows=1", "--vary", "array.columns=2,3"
    assert "no point" in biokern.refusal("cgra", "sweep", *example("fir"), *axes, "-o", tmp_path / "none")


def test_a_race_is_an_error_unless_allowed(biokern, tmp_path):
    (tmp_path / "race.dfg").write_text((EXAMPLES / "lumen.dfg").read_text().replace("ahead=7", "ahead=8"))
    arguments = "cgra", "run", tmp_path / "race.dfg", *example("lumen")[1:], "--no-report"
    assert "address 76, which" in biokern.refusal(*arguments, "-o", tmp_path / "out")
    record = biokern.result(*arguments, "--allow-hazards", out=tmp_path / "out")
    assert record["warning_codes"][0]["code"] == "unordered_accesses"


def test_bad_input_is_named(biokern, tmp_path):
    out = "-o", tmp_path / "out"
    assert "cache.size_bytes" in biokern.refusal("cgra", "run", *example("fir"), "--set", "cache.size=1", *out)
    assert "multiple" in biokern.refusal("cgra", "run", *example("fir"), "--set", "cache.size_bytes=100", *out)
    assert "--max-nodes" in biokern.refusal("cgra", "run", *example("fir"), "--max-nodes", 3, *out)
    (tmp_path / "bad.dfg").write_text("biokern.cgra.graph/1\nx = lod\n")
    assert "bad.dfg: line 2" in biokern.refusal("cgra", "run", tmp_path / "bad.dfg", *example("fir")[1:], *out)
    assert not (tmp_path / "out").exists()

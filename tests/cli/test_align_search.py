"""`align` as a search: local alignment, strands, best hits, columns and warnings."""

import csv
import math
import random
import re
import shutil
import subprocess

import pytest
from Bio import Align, SearchIO
from Bio.Align import substitution_matrices
from Bio.Seq import reverse_complement

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
PLACES = ("query_start", "query_end", "target_start", "target_end")


def fasta(path, sequences, prefix):
    path.write_text("".join(f">{prefix}{i}\n{letters}\n" for i, letters in enumerate(sequences)))
    return path


def rows(done):
    return list(csv.DictReader(done.stdout.splitlines(), delimiter="\t"))


def text(rng, letters, length):
    return "".join(rng.choices(letters, k=length))


def family(seed, letters, count):
    """Mutated parts of a few genes, each between unrelated letters."""
    rng = random.Random(seed)
    genes = [text(rng, letters, 80) for _ in range(3)]

    def member():
        part = rng.choice(genes)[rng.randrange(20) : rng.randrange(50, 80)]
        edited = "".join(rng.choice(["", c + c, *letters]) if rng.random() < 0.06 else c for c in part)
        return text(rng, letters, rng.randrange(9)) + edited + text(rng, letters, rng.randrange(9))

    return [member() for _ in range(count)]


@pytest.fixture(scope="module")
def reads(tmp_path_factory):
    """Every other read is reversed, the last belongs to nothing, and the first target occurs twice."""
    folder, members = tmp_path_factory.mktemp("reads"), family(1, "ACGT", 16)
    queries = [members[0], reverse_complement(members[1]), members[14], reverse_complement(members[15]), "AT" * 20]
    return fasta(folder / "q.fa", queries, "q"), fasta(folder / "t.fa", [*members[:14], members[0]], "t")


@pytest.mark.parametrize("seed", range(6))
def test_local_scores_and_best_hits_equal_biopythons(biokern, tmp_path, seed):
    rng, is_dna = random.Random(seed), seed % 2 == 0
    members = family(seed, "ACGT" if is_dna else AMINO_ACIDS, 46)
    queries, targets = members[:6], members[6:]
    extend = rng.choice([0.5, 1, 2])
    opening = extend + rng.choice([0, 3, 10])
    aligner = Align.PairwiseAligner(mode="local", open_gap_score=-opening, extend_gap_score=-extend)
    flags = ["--mode=local", f"--gap-open={opening}", f"--gap-extend={extend}"]
    if is_dna:
        aligner.match_score, aligner.mismatch_score = 2, -4
        queries[::2] = map(reverse_complement, queries[::2])
        flags.append("--strand=both")
    else:
        aligner.substitution_matrix = substitution_matrices.load("BLOSUM62")

    def hit(q, t):
        plus = aligner.score(targets[t], queries[q])
        minus = aligner.score(targets[t], reverse_complement(queries[q])) if is_dna else plus
        return f"q{q}", f"t{t}", max(plus, minus), "-" if minus > plus else "+"

    def found(*more):
        return rows(biokern("align", *files, *flags, f"--columns=query,target,score,strand,{','.join(PLACES)}", *more))

    def hits(table):
        return [(row["query"], row["target"], float(row["score"]), row["strand"]) for row in table]

    files = fasta(tmp_path / "q.fa", queries, "q"), fasta(tmp_path / "t.fa", targets, "t")
    expected = [[hit(q, t) for t in range(40)] for q in range(6)]
    assert hits(found()) == [each for row in expected for each in row]
    best = found("--top=3")
    assert hits(best) == [each for row in expected for each in sorted(row, key=lambda each: -each[2])[:3]]
    aligner.mode = "global"
    for row in best:
        q0, q1, t0, t1 = (int(row[name]) for name in PLACES)
        part = queries[int(row["query"][1:])][q0:q1]
        part = reverse_complement(part) if row["strand"] == "-" else part
        assert aligner.score(targets[int(row["target"][1:])][t0:t1], part) == float(row["score"])


@pytest.mark.parametrize(
    "flags",
    [
        "--top=2 --strand=both --mode=local --format=sam",
        "--min-identity=0.8 --end-gaps=free --strand=both --format=sam",
        "--top=2 --mode=local --format=blast6",
        "--columns=query,ties,identity",
        "--format=matrix --strand=both",
        "alone --format=sam",
        "alone --top=1",
    ],
)
def test_batches_shards_and_devices_change_nothing(biokern, reads, flags):
    words = [reads[1], *flags.split()[1:]] if flags.startswith("alone") else [*reads, *flags.split()]
    expected = biokern("align", *words, "--device=reference").stdout
    assert biokern("align", *words, "--batch-size=4").stdout == expected
    assert "".join(biokern("align", *words, f"--shard={i}/2").stdout for i in range(2)) == expected


def test_one_file_gives_each_pair_once_or_each_ones_neighbours(biokern, tmp_path):
    path = fasta(tmp_path / "s.fa", ["ACGTACGT", "TTTTGGGG", "ACGTACGA"], "s")
    pairs = [row["query"] + row["target"] for row in rows(biokern("align", path))]
    assert pairs == ["s0s1", "s0s2", "s1s2"]
    assert [row["target"] for row in rows(biokern("align", path, "--top=1"))][::2] == ["s2", "s0"]
    lines = biokern("align", path, "--format=matrix", "--columns=identity").stdout.splitlines()
    assert lines[0].split() == ["query", "s0", "s1", "s2"]
    assert lines[3].split()[:2] + lines[3].split()[3:] == ["s2", "0.875", "1"]


def test_ties_are_counted_beyond_the_top(biokern, reads):
    first, second = rows(biokern("align", *reads, "--top=1", "--strand=both"))[:2]
    assert (first["target"], first["strand"], first["ties"]) == ("t0", "+", "2")
    assert (second["target"], second["strand"], second["ties"]) == ("t1", "-", "1")
    assert "X0:i:2" in biokern("align", *reads, "--top=1", "--format=paf").stdout.splitlines()[0]
    assert "more targets tie" in biokern("align", *reads, "--top=1", "--columns=query,target").stderr


@pytest.mark.skipif(not shutil.which("samtools"), reason="samtools is not installed")
def test_sam_has_one_primary_for_each_read_on_either_strand(biokern, reads, tmp_path):
    flags = ["--mode=local", "--strand=both", "--top=3", "--min-score=50", "--format=sam"]
    biokern("align", *reads, *flags, "-o", tmp_path / "out.sam")

    def samtools(*words):
        done = subprocess.run(["samtools", *words], capture_output=True, text=True, check=True)
        assert "different" not in done.stderr
        return done.stdout

    records = samtools("calmd", tmp_path / "out.sam", shutil.copy(reads[1], tmp_path))
    flags = re.findall(r"^q\d\t(\d+)", records, re.M)
    assert [flag for flag in flags if int(flag) < 256] == ["0", "16", "0", "16", "4"]
    assert len(flags) > 9
    assert samtools("fasta", tmp_path / "out.sam") == reads[0].read_text()


def test_blast6_has_blasts_columns(biokern, tmp_path):
    gene = text(random.Random(3), "ACGT", 100)
    read = "NNN" + reverse_complement(gene[10:40] + "N" + gene[41:50] + gene[52:90])
    files = fasta(tmp_path / "q.fa", [read], "q"), fasta(tmp_path / "t.fa", [gene, "A" * 100], "t")
    out = tmp_path / "out.tsv"
    biokern("align", *files, "--mode=local", "--strand=both", "--top=1", "--format=blast6", "-o", out)
    assert out.read_text().split()[:10] == ["q0", "t0", "97.468", "80", "0", "1", "4", "81", "90", "11"]
    (found,) = SearchIO.read(out, "blast-tab").hsps
    assert found.evalue == pytest.approx(0.49 * 81 * 200 * math.exp(-0.645 * 146), rel=0.01)
    assert found.bitscore == pytest.approx((0.645 * 146 - math.log(0.49)) / math.log(2), abs=0.05)
    assert "are nan" in biokern("align", *files, "--format=blast6").stderr


def test_a_consensus_with_runs_of_n_aligns_whole(biokern, tmp_path):
    genome = text(random.Random(4), "ACGT", 900)
    gappy = "".join("N" if i % 200 > 120 else base for i, base in enumerate(genome[50:760]))
    command = ["align", fasta(tmp_path / "q.fa", [gappy], "q"), fasta(tmp_path / "t.fa", [genome], "t")]
    done = biokern(*command, "--end-gaps=free", "--columns=target_start,target_end,identity")
    assert list(rows(done)[0].values()) == ["50", "760", "1"]
    assert "warning" not in done.stderr
    assert "--ambiguity iupac" in biokern(*command, "--end-gaps=free", "--match=1", "--mismatch=-3").stderr


@pytest.mark.parametrize(
    "flags", ["", "--end-gaps=free", "--mode=local --score-only", "--paired", "--min-identity=0.9"]
)
def test_reads_of_the_other_strand_get_a_warning(biokern, tmp_path, flags):
    rng = random.Random(5)
    genes = [text(rng, "ACGT", 300) for _ in range(3)]
    targets = fasta(tmp_path / "t.fa", genes, "t")

    def messages(queries, *more):
        return biokern("align", fasta(tmp_path / "q.fa", queries, "q"), targets, *flags.split(), *more).stderr

    mixed = [genes[0][5:], reverse_complement(genes[1]), genes[2]]
    assert "1 of 1 poorly aligned" in messages(mixed)
    assert "warning" not in messages(mixed, "--strand=both")
    unrelated = messages([text(rng, "ACGT", 300) for _ in range(3)])
    assert ("none of 3" if "identity" in flags else "almost nothing aligns for 3 of 3") in unrelated
    assert "--strand" not in unrelated


def test_contradictions_are_refused(biokern, reads, tmp_path):
    protein = fasta(tmp_path / "p.fa", family(0, AMINO_ACIDS, 2), "p")
    for words, message in (
        ([protein, protein, "--strand=both"], "needs nucleotides"),
        ([protein, reads[1]], "the targets look like nucleotides"),
        ([reads[0], "--paired"], "second file"),
        ([*reads, "--columns=query,evalue"], "--mode local"),
        ([*reads, "--mode=local", "--gap-open=9.5", "--columns=bits"], "BLAST has statistics"),
        ([*reads, "--columns=identity", "--score-only"], "--score-only"),
        ([*reads, "--columns=pident"], "choose among query, "),
        ([*reads, "--columns=score", "--format=paf"], "--columns"),
        ([*reads, "--format=matrix", "--top=1"], "leave out"),
        ([*reads, "--format=matrix", "--columns=score,identity"], "one value"),
    ):
        assert message in biokern.refusal("align", *words)

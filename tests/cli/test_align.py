"""biokern align and simulate sequences."""

import csv
import gzip
import io
import shutil
import subprocess

import pytest
from Bio import Align, SeqIO
from Bio.Align import substitution_matrices

DNA = ["--match=2", "--mismatch=-4", "--gap-open=6", "--gap-extend=2"]


def fasta(path, **records):
    path.write_text("".join(f">{name}\n{letters}\n" for name, letters in records.items()))
    return path


def rows(done):
    return list(csv.DictReader(done.stdout.splitlines(), delimiter="\t"))


def letters(path):
    return [str(record.seq) for record in SeqIO.parse(path, "fasta")]


def simulated(biokern, folder, *flags):
    biokern.result("simulate", "sequences", *flags, out=folder)
    return folder / "query.fa", folder / "target.fa"


@pytest.fixture(scope="module")
def pairs(biokern, tmp_path_factory):
    return simulated(biokern, tmp_path_factory.mktemp("pairs"), "--pairs=23", "--length=90")


@pytest.mark.parametrize("free", ["", "query-start", "query-end", "target-start", "target-end"])
def test_all_against_all_equals_biopython_in_input_order(biokern, tmp_path, free):
    files = simulated(biokern, tmp_path / "in", "--pairs=9", "--length=40", "--alphabet=protein")
    aligner = Align.PairwiseAligner(open_gap_score=-10, extend_gap_score=-0.5)
    aligner.substitution_matrix = substitution_matrices.load("BLOSUM62")
    if free:
        side = "left" if free.endswith("start") else "right"
        setattr(aligner, f"{side}_{'insertion' if free.startswith('query') else 'deletion'}_score", 0)
    found = rows(biokern("align", *files, "--gap-open=10", "--gap-extend=0.5", "--end-gaps", free or "charged"))
    assert [(row["query"], row["target"], float(row["score"])) for row in found] == [
        (f"q{i}", f"t{j}", aligner.score(target, query))
        for i, query in enumerate(letters(files[0]))
        for j, target in enumerate(letters(files[1]))
    ]


@pytest.mark.parametrize("mode", [[], ["--paired"]])
@pytest.mark.parametrize("output", ["tsv", "sam"])
def test_output_is_the_same_in_any_batches_on_any_device(biokern, pairs, mode, output):
    command = ["align", *pairs, *mode, "--format", output]
    expected = biokern(*command, "--device=reference").stdout
    for more in ["--batch-size=5"], ["--batch-size=50", "--threads=3"], ["--method=paper"]:
        assert biokern(*command, *more).stdout == expected


def test_pairs_stay_together_when_one_side_fills_a_batch_first(biokern, tmp_path):
    long = fasta(tmp_path / "long.fa", **{f"l{i}": "A" * (9_000_000 + i) for i in range(6)})
    short = fasta(tmp_path / "short.fa", **{f"s{i}": "" for i in range(6)})
    found = rows(biokern("align", short, long, "--paired"))
    assert [(row["query"], row["cigar"]) for row in found] == [(f"s{i}", f"{9_000_000 + i}D") for i in range(6)]


def test_free_overhangs_are_clipped_in_sam_and_paf(biokern, tmp_path):
    query = tmp_path / "q.fq.gz"
    query.write_bytes(gzip.compress(b"@r one\r\nACGTTGCAAcGTGGG\r\n+\r\n@IIIIIIIIIIIIII\r\n"))
    command = ["align", query, fasta(tmp_path / "t.fa", t="CCACGTTGCATCGT"), *DNA, "--end-gaps=free"]
    assert rows(biokern(*command)) == [{"query": "r", "target": "t", "score": "18", "cigar": "2D8=1X3=3I"}]
    paf = "r 15 0 12 + t 14 2 14 11 12 255 AS:i:18 NM:i:1 cg:Z:8=1X3="
    assert biokern(*command, "--format=paf").stdout.split() == paf.split()
    sam = "r 0 t 3 255 12M3S * 0 0 ACGTTGCAAcGTGGG @IIIIIIIIIIIIII AS:i:18 NM:i:1"
    assert biokern(*command, "--format=sam", "--cigar-m").stdout.splitlines()[-1].split("\t") == sam.split()


@pytest.mark.skipif(not shutil.which("samtools"), reason="samtools is not installed")
@pytest.mark.parametrize("ends", ["charged", "free"])
def test_samtools_accepts_sam_and_agrees_on_the_edits(biokern, pairs, tmp_path, ends):
    biokern("align", *pairs, "--format=sam", "--end-gaps", ends, "--gap-extend=1.5", "-o", tmp_path / "out.sam")
    reference = shutil.copy(pairs[1], tmp_path)
    subprocess.run(["samtools", "sort", "-o", tmp_path / "out.bam", tmp_path / "out.sam"], check=True)
    done = subprocess.run(["samtools", "calmd", tmp_path / "out.bam", reference], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert sum(not line.startswith("@") for line in done.stdout.splitlines()) == 23 * 23


def test_biopython_reads_the_pair_format(biokern, pairs):
    found = list(Align.parse(io.StringIO(biokern("align", *pairs, "--paired", "--format=pair").stdout), "emboss"))
    scores = [float(row["score"]) for row in rows(biokern("align", *pairs, "--paired", "--score-only"))]
    assert [alignment.annotations["Score"] for alignment in found] == scores
    assert [str(alignment.sequences[1].seq) for alignment in found] == letters(pairs[1])
    assert all(alignment.counts().identities == alignment.annotations["Identity"] for alignment in found)


def test_matrix_file_and_standard_input(biokern, tmp_path):
    (tmp_path / "m.txt").write_text("# mine\n A C\nA 1.5 -1\nC -1 3\n")
    target = fasta(tmp_path / "t.fa", t="ACC")
    done = biokern("align", "-", target, "--matrix", tmp_path / "m.txt", input='>"odd\nacc')
    assert rows(done) == [{"query": '"odd', "target": "t", "score": "7.5", "cigar": "3="}]


def test_bad_input_is_refused_without_output(biokern, tmp_path):
    one = fasta(tmp_path / "one.fa", a="MKW")
    two = fasta(tmp_path / "two.fa", a="MKW", b="MKUW")
    twins = tmp_path / "twins.fa"
    twins.write_text(">a\nMK\n>a\nMW\n")
    (tmp_path / "empty.fa").touch()
    out = tmp_path / "out.tsv"
    for arguments, message in (
        ([one, two, "--paired"], "one.fa has 1 and"),
        ([one, two, "--batch-size=1"], "two.fa: record 2 (b) has 'U' at position 3"),
        ([one, one, "--gap-open=1", "--gap-extend=2"], "less than --gap-extend"),
        ([one, one, "--matrix=BLOSUM63"], "no matrix BLOSUM63"),
        ([one, one, "--end-gaps=some"], "use charged, free"),
        ([one, one, "--score-only", "--format=sam"], "--score-only"),
        ([one, twins, "--format=sam"], "two different targets are named 'a'"),
        ([one, tmp_path / "empty.fa"], "empty"),
        ([one, tmp_path / "missing.fa"], "missing.fa"),
    ):
        assert message in biokern.refusal("align", *arguments, "-o", out)
        assert not out.exists()
    assert biokern.attempt("align", one, two, "--paired").stdout == ""
    assert "one.fa" in biokern.refusal("align", one, one, "-o", one)


def test_mitochondria_give_one_answer_by_every_strategy(biokern, real_data):
    command = ["align", real_data / "align/mt-human.fa", real_data / "align/mt-orang.fa", *DNA]
    expected = biokern(*command, "--device=reference").stdout
    for strategy in "auto", "window", "band":
        assert biokern(*command, "--strategy", strategy).stdout == expected


def sam_records(done):
    return [line.split("\t") for line in done.stdout.splitlines() if not line.startswith("@")]


def test_sam_has_one_primary_for_each_read_in_any_batches_or_shards(biokern, tmp_path):
    reads = fasta(tmp_path / "q.fa", a="ACGTTGCAAC", b="GGGTTTCCAT")
    command = ["align", reads, fasta(tmp_path / "t.fa", x="GGGTTTCCAT", y="ACGTTGCAAC", z="ACGTTGCAAC"), "--format=sam"]
    whole = biokern(*command)
    assert [record[1] for record in sam_records(whole)] == ["256", "0", "256", "0", "256", "256"]
    assert biokern(*command, "--batch-size=2").stdout == whole.stdout
    assert "".join(biokern(*command, "--shard", f"{i}/3").stdout for i in range(3)) == whole.stdout


def test_sam_holds_only_what_bam_can(biokern, tmp_path):
    target = fasta(tmp_path / "t.fa", t="ACGTNNACGTTGCA")
    (record,) = sam_records(biokern("align", fasta(tmp_path / "q.fa", q="ACGUNNACGUUGCA"), target, "--format=sam"))
    assert (record[9], record[-1]) == ("ACGTNNACGTTGCA", "NM:i:2")
    protein = fasta(tmp_path / "p.fa", p="MKVLEFPQIW")
    assert "only nucleotides" in biokern.refusal("align", protein, protein, "--format=sam")
    for name in "chr1:100-114(+)", "a,b", "a@b", "é":
        odd = fasta(tmp_path / "odd.fa", **{name: "ACGT"})
        assert f"'{name}'" in biokern.refusal("align", odd, odd, "--format=sam")


def test_a_name_is_no_formula_in_a_table(biokern, tmp_path):
    odd = fasta(tmp_path / "odd.fa", **{"=1+1": "ACGT"})
    assert rows(biokern("align", odd, odd))[0]["query"] == "'=1+1"


@pytest.mark.parametrize(("query", "bases"), [("GTGYCAGCMGCCGCGGTAA", 17), ("CCXGAXUUXGCAXXGGAXUC", 14)])
def test_primers_and_modified_bases_are_nucleotides(biokern, tmp_path, query, bases):
    both = fasta(tmp_path / "q.fa", q=query)
    assert rows(biokern("align", both, both))[0]["score"] == str(2 * bases)


def test_a_line_far_above_the_length_limit_is_not_read_to_its_end(biokern, tmp_path):
    cut = tmp_path / "long.fa.gz"
    cut.write_bytes(gzip.compress(b">a\n" + b"ACGT" * 2_000_000, 1)[:-100])
    assert "--max-length" in biokern.refusal("align", cut, fasta(tmp_path / "t.fa", t="ACGT"), "--max-length=1000")

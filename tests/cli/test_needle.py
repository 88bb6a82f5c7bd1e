"""biokern needle, beside EMBOSS's where that is installed."""

import shutil
import subprocess

import pytest
from Bio import Align

FIRST = (
    ">sp|P69905|HBA_HUMAN alpha chain\n"
    "MVLSPADKTNVKAAWGKVGAHAGEYGAEALERMFLSFPTTKTYFPHFDLSHGSAQVKGHGKKVADALTNAVAHVDDMPNA\n"
    "LSALSDLHAHKLRVDPVNFKLLSHCLLVTLAAHLPAEFTPAVHASLDKFLASVSTVLTSKYR\n"
)
SECONDS = (
    ">a_name_that_is_too_long part of beta\nwgkvnvdevggealgrllvvypwtqrffesfgdlstpdavmgnpkvkahgkkvlga\n"
    ">db:start\nMVLSPADKT\n>empty\n>end/1-12\nFLASV-STVLTSK\n"
)

with_emboss = pytest.mark.skipif(not shutil.which("needle"), reason="EMBOSS is not installed")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.fa").write_text(FIRST)
    (tmp_path / "b.fa").write_text(SECONDS)
    return tmp_path


def emboss(words, folder, program="needle"):
    return subprocess.run([program, *words], cwd=folder, capture_output=True, text=True, check=True).stdout


def undated(text):
    return [line for line in text.splitlines() if not line.startswith("# Rundate")]


@with_emboss
@pytest.mark.parametrize(
    "line",
    [
        "-asequence a.fa -bsequence b.fa -gapopen 10 -gapextend 0.5 -outfile stdout",
        "a.fa b.fa -auto -stdout -nobrief -aformat pair -awidth 30",
        "a.fa b.fa -auto -stdout -aformat fasta -supper2",
        "a.fa b.fa -auto -stdout -aformat3 score -gapo=12.5 -gape 2 -datafile EPAM250",
        "a.fa b.fa -auto -stdout -aformat score -endweight Y -endopen 4 -endextend 0.1",
        "a.fa b.fa -auto -stdout -aformat score -endweight -gapopen 8",
        "asis:GGGGACGTTGCAAGT asis:ACTTGCAACGT -auto -stdout -sbegin1 3 -send1 -3 -sreverse2",
        "asis:ACGUACGTXACGT asis:acgtacgtaacgt -auto -stdout -aformat score",
        "asis:MKUOJWW asis:MKCKLWW -auto -stdout -aformat score",
        "asis:AAAA asis:CCCC -auto -stdout",
        "asis:GATTACA asis:GATTACA -sprotein1 -auto -stdout",
    ],
)
def test_output_equals_that_of_emboss(biokern, folder, line):
    assert undated(biokern("needle", *line.split(), cwd=folder).stdout) == undated(emboss(line.split(), folder))


@with_emboss
@pytest.mark.parametrize(
    "line",
    [
        "-asequence a.fa -bsequence b.fa -gapopen 10 -gapextend 0.5 -outfile stdout",
        "a.fa b.fa -auto -stdout -aformat fasta",
        "a.fa b.fa -auto -stdout -aformat score -gapopen 12.5 -gapextend 2 -datafile EPAM250",
        "asis:GGGGACGTTGCAAGTTT asis:CCACTTGCAACGTAA -auto -stdout -sbegin1 3 -sreverse2 -aformat pair",
    ],
)
def test_water_equals_that_of_emboss(biokern, folder, line):
    ours = biokern("water", *line.split(), cwd=folder).stdout
    assert undated(ours) == undated(emboss(line.split(), folder, "water"))


def test_water_has_no_end_gaps(biokern):
    assert "not a flag of water" in biokern.refusal("water", "asis:AC", "asis:AC", "-endweight")


@with_emboss
def test_sam_has_the_columns_of_emboss(biokern, folder):
    words = ["asis:GGACGTTGCATT", "asis:ACGTTCCA", "-auto", "-stdout", "-aformat", "sam"]
    ours = biokern("needle", *words).stdout.splitlines()
    assert "@SQ\tSN:asis\tLN:12" in ours
    assert ours[-1].split("\t")[:11] == emboss(words, folder).splitlines()[-1].split("\t")[:11]


@with_emboss
def test_scores_of_real_proteins_equal_those_of_emboss(biokern, real_data, tmp_path):
    globins = str(real_data / "align/globins45.fa")
    words = [globins, globins, "-auto", "-stdout", "-aformat", "score"]
    ours, theirs = biokern("needle", *words).stdout, emboss(words, tmp_path)
    assert [line.split()[-1:] for line in ours.splitlines()] == [line.split()[-1:] for line in theirs.splitlines()]


def test_runs_under_the_name_needle_and_names_its_file(biokern, folder):
    (folder / "needle").symlink_to(biokern.path)
    done = subprocess.run([folder / "needle", "a.fa", "b.fa", "--threads", "1"], cwd=folder, capture_output=True)
    assert done.returncode == 0 and b"skipped empty" in done.stderr
    alignments = list(Align.parse(folder / "hba_human.needle", "emboss"))
    assert [alignment.annotations["Score"] for alignment in alignments[1:]] == [44, 53]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.fa b.fa -scircular1", "-scircular1 is not supported"),
        ("a.fa b.fa -colour", "-colour is not a flag"),
        ("a.fa b.fa -gap 3", "could mean -gapopen or -gapextend"),
        ("a.fa b.fa -aformat markx10", "markx10"),
        ("a.fa b.fa -sformat genbank", "genbank is not supported"),
        ("a.fa b.fa -gapopen", "needs a value"),
        ("a.fa b.fa -gapopen 1 -gapextend 2", "less than -gapextend"),
        ("a.fa b.fa -sbegin1 500", "leave nothing"),
        ("asis:ACGT b.fa", "of nucleotides"),
        ("a.fa", "needs -asequence and -bsequence"),
    ],
)
def test_what_cannot_be_honoured_is_named(biokern, folder, line, message):
    assert message in biokern.refusal("needle", *line.split(), cwd=folder)
    assert sorted(path.name for path in folder.iterdir()) == ["a.fa", "b.fa"]


@pytest.mark.parametrize(
    ("text", "flags", "name"),
    [
        ("@M01:23:FC:1332 1:N:0\nACGT\n+\nIIII\n", [], "M01:23:FC:1332"),
        (">chr1:100-200\nACGT\n", ["-sformat", "pearson"], "chr1:100-200"),
        (">chr1:100-200\nACGT\n", [], "100-200"),
    ],
)
def test_only_the_fasta_format_shortens_names(biokern, tmp_path, text, flags, name):
    (tmp_path / "b").write_text(text)
    done = biokern("needle", "asis:ACGT", tmp_path / "b", "-auto", "-stdout", "-aformat", "score", *flags)
    assert done.stdout.split()[1] == name


@pytest.mark.parametrize(
    ("read", "flags", "expected"),
    [
        ("GTCCATGGATTACAGATTACA", "-sbegin1 10", "0 10 21M GTCCATGGATTACAGATTACA"),
        ("AATCCATGGACTTGCAACGT", "-sreverse2 -send1 20", "16 1 20M ACGTTGCAAGTCCATGGATT"),
        ("TAATCCATGGACGGG", "-sreverse1 -sbegin1 10 -send1 20 -sbegin2 2 -send2 12", "16 10 3H11M1H GTCCATGGATT"),
    ],
)
def test_sam_places_parts_and_strands_on_the_whole_reference(biokern, read, flags, expected):
    words = ["asis:ACGTTGCAAGTCCATGGATTACAGATTACA", f"asis:{read}", "-auto", "-stdout", "-aformat", "sam"]
    lines = biokern("needle", *words, *flags.split()).stdout.splitlines()
    assert "@SQ\tSN:asis\tLN:30" in lines
    assert [lines[-1].split("\t")[column] for column in (1, 3, 5, 9)] == expected.split()

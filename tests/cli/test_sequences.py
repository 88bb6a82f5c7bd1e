"""FASTA and FASTQ."""

import gzip
import io

import pytest
from Bio import bgzf

FASTA = b">a first\nACGTACGT\nACG\n>b\nTTT\n"


def in_bgzf(data):
    stream = io.BytesIO()
    writer = bgzf.BgzfWriter(fileobj=stream)
    writer.write(data)
    writer.flush()
    return stream.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        FASTA.replace(b"\n", b"\r\n"),
        FASTA.lower().rstrip(),
        b"\xef\xbb\xbf\n" + FASTA.replace(b"ACGTA", b"ACGT A") + b"\n\n",
        gzip.compress(FASTA[:15], mtime=0) + gzip.compress(FASTA[15:], mtime=0),
        in_bgzf(FASTA),
        b"@a first\nACGTACGT\nACG\n+\n@IIIIIII\n@II\n@b\nTTT\n+b\n+@I\n",
    ],
)
def test_every_form_gives_the_same_records(biokern, tmp_path, data):
    (tmp_path / "clean.fa").write_bytes(FASTA)
    (tmp_path / "other").write_bytes(data)
    scoring = "--match", 1, "--mismatch", -1, "--gap-open", 1, "--gap-extend", 1
    clean, other = (
        biokern("align", tmp_path / name, tmp_path / "clean.fa", *scoring).stdout for name in ("clean.fa", "other")
    )
    assert other == clean
    assert "a\ta\t11\t" in clean


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"@a\nACGT\n+\nIIII\n@b\nACGT\n+\nIII\n@c\nACGT\n+\nIIII\n", "record 2 (b), line 8: has 4 letters but 3"),
        (b"@a\nACGT\n+\nIIIII\n", "record 1 (a), line 4: has 4 letters but 5"),
        (b"@a\nACGT\n", "ends early"),
        (FASTA.replace(b"\n", b"\r"), "CR alone"),
        (gzip.compress(FASTA * 9, mtime=0)[:-12], "ends early"),
        (in_bgzf(FASTA * 9)[:-12], "ends early"),
    ],
)
def test_damage_is_refused_with_its_place(biokern, tmp_path, data, words):
    (tmp_path / "reads").write_bytes(data)
    message = biokern.refusal("info", tmp_path / "reads")
    assert "reads" in message and words in message

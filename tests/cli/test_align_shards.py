"""`align --shard`: the parts, joined, are the whole."""

import pytest


def joined(biokern, count, *words):
    return [biokern("align", *words, "--shard", f"{index}/{count}").stdout for index in range(count)]


@pytest.fixture(scope="module")
def pairs(biokern, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    biokern("simulate", "sequences", "--pairs", 5, "--length", 70, "-o", folder)
    return folder / "query.fa", folder / "target.fa"


@pytest.mark.parametrize("form", ["tsv", "paf", "sam", "pair"])
@pytest.mark.parametrize(
    ("count", "flags"),
    [(2, []), (7, []), (3, ["--batch-size=2"]), (2, ["--paired"]), (7, ["--paired", "--batch-size=2"])],
)
def test_joined_shards_equal_the_unsharded_output(biokern, pairs, form, count, flags):
    words = [*pairs, "--format", form, *flags]
    assert "".join(joined(biokern, count, *words)) == biokern("align", *words).stdout


def test_one_query_against_many_targets_is_shared_out_evenly(biokern, tmp_path, pairs):
    (tmp_path / "one.fa").write_text(">one\nACGTTGCA\n")
    parts = joined(biokern, 3, tmp_path / "one.fa", pairs[1], "--format=paf")
    assert [part.count("\n") for part in parts] == [2, 2, 1]
    assert "".join(parts) == biokern("align", tmp_path / "one.fa", pairs[1], "--format=paf").stdout


def test_automatic_scoring_follows_the_start_of_the_whole_job(biokern, tmp_path):
    """The second protein alone would pass for DNA."""
    proteins = tmp_path / "proteins.fa"
    proteins.write_text(">a\nMKWVLPEFHQRS\n>b\nGATTACAGATTACA\n")
    words = [proteins, proteins, "--paired"]
    assert "".join(joined(biokern, 2, *words)) == biokern("align", *words).stdout


def test_refusals(biokern, tmp_path, pairs):
    assert "0/4 to 3/4" in biokern.refusal("align", *pairs, "--shard", "4/4")
    assert "pipe" in biokern.refusal("align", "-", pairs[1], "--shard", "0/2", input=">a\nACGT\n")
    (tmp_path / "bad.fa").write_text(">a\nACGT\n>b\nAC!T\n")
    assert "has 2 and" in biokern.refusal("align", tmp_path / "bad.fa", pairs[1], "--paired", "--shard", "0/2")
    assert "record 2 (b)" in biokern.refusal("align", tmp_path / "bad.fa", pairs[1], "--shard", "1/2")

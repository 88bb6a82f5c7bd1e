"""Help, flags and the demo."""

import re

import pytest
from PIL import Image


def commands(biokern, *words):
    """Every command's words, from the help texts."""
    listed = biokern(*words, "--help").stdout.partition("Subcommands:")[2].partition("Example:")[0]
    names = re.findall(r"^  (\w+)", listed, re.MULTILINE)
    return [found for name in names for found in commands(biokern, *words, name)] or [words]


def test_every_command_has_help_with_an_example(biokern):
    found = commands(biokern)
    assert ("gel", "detect") in found and ("info",) in found
    for words in found:
        assert f"  biokern {' '.join(words)} " in biokern(*words, "--help").stdout.partition("Example:")[2]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--device", "tpu"], "auto, cpu, cuda"),
        (["--device", "cuda:999"], "cpu|no GPU 999"),
        (["--threads", "-1"], "--threads is -1"),
        (["--method", "fast"], "one of default, paper"),
        (["--spot-sigma", "2,5"], "a point for decimals"),
        (["--spot-sigma", "nan"], "must be a number"),
        (["--spacing", "0.5"], "x=0.74"),
        (["--frobnicate"], "--frobnicate; see biokern gel detect --help"),
    ],
)
def test_a_nonsensical_flag_is_explained(biokern, tmp_path, flags, words):
    assert re.search(words, biokern.refusal("gel", "detect", "a.tif", "-o", tmp_path / "out", *flags))
    assert not list(tmp_path.iterdir())


def test_the_demo_shows_all_five_methods_and_the_cgra(biokern, tmp_path):
    summary = biokern.result("demo", out=tmp_path)["summary"]
    assert len(summary) == 6
    assert (tmp_path / "report.html").read_text().count("<img") == 12
    assert Image.open(tmp_path / "overlay.png").width == 1920

"""Keywords, docstrings and stubs stay in step with the library and the command line."""

import inspect
import re
import subprocess
import sys
import typing
from importlib import metadata
from pathlib import Path

import pytest

import biokern
from biokern import align, cgra, gel, lumen, maxflow, simulate, strain, tumor

ROOT = Path(__file__).resolve().parents[2]
# Each function, its command, and the flags that it cannot take: `pairwise` streams no text, and a session has no files.
COMMANDS = [
    (biokern.read, "convert", ""),
    (gel.detect, "gel detect", ""),
    (gel.compare, "gel compare", ""),
    (tumor.segment, "tumor", ""),
    (
        tumor.Session.__init__,
        "tumor",
        "truth truth_label mask_format baseline baseline_image node output no_report identifiable",
    ),
    (lumen.segment, "lumen", ""),
    (strain.track, "strain", ""),
    (strain.follow, "strain", ""),
    (align.pairwise, "align", "format cigar_m batch_size max_length shard output"),
    (maxflow.solve_dimacs, "maxflow", ""),
    (cgra.nw, "cgra nw", ""),
    (cgra.simulate, "cgra run", ""),
    (cgra.sweep, "cgra sweep", ""),
    (simulate.gel_study, "simulate gel", ""),
    (simulate.ct, "simulate ct", ""),
    (simulate.pullback, "simulate pullback", ""),
    (simulate.rf, "simulate rf", ""),
    (simulate.sequences, "simulate sequences", ""),
]
FUNCTIONS = [
    member
    for module in (biokern, align, cgra, gel, lumen, maxflow, simulate, strain, tumor)
    for member in (getattr(module, name) for name in module.__all__)
    if callable(member)
]


@pytest.mark.parametrize(("function", "command", "elsewhere"), COMMANDS)
def test_every_flag_is_a_keyword(cli, function, command, elsewhere):
    flags = re.findall(r"^ +(?:-\w,)?--([\w-]+)", cli.output(f"{command} --help"), re.M)
    missing = {flag.replace("-", "_") for flag in flags} - inspect.signature(function).parameters.keys()
    assert len(flags) > 6
    assert missing <= {"help", *elsewhere.split()}


@pytest.mark.parametrize("member", FUNCTIONS, ids=lambda member: f"{member.__module__}.{member.__name__}")
def test_types_and_docstrings_name_the_keywords(member):
    assert member.__doc__
    function = member.__init__ if inspect.isclass(member) else member
    if getattr(function, "__annotations__", {}).get("keywords", typing.Any) is typing.Any:
        return
    (declared,) = typing.get_args(function.__annotations__["keywords"])
    code = function.__code__
    own = set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]) | {"paths"}
    parameters = inspect.signature(function).parameters.keys()
    assert parameters - own == declared.__annotations__.keys()
    section = function.__doc__.split("----------\n")[1].split("\n\nReturns")[0]
    listed = {name for line in re.findall(r"^\*?(\w[\w, ]*?)(?: :.*)?$", section, re.M) for name in line.split(", ")}
    assert listed == parameters - {"self"}


def test_the_generated_files_are_current(tmp_path):
    """If not, `./run python` renews them."""
    subprocess.run([sys.executable, ROOT / "scripts/python_stubs.py", biokern._core.__file__, tmp_path], check=True)
    for name in ("_core.pyi", "keywords.py"):
        assert (tmp_path / name).read_text() == Path(biokern.__file__).with_name(name).read_text()


def mypy(folder, *words):
    return subprocess.run([sys.executable, "-m", *words], cwd=folder, capture_output=True, text=True).stdout


def test_stubtest(tmp_path):
    """stubtest does not know nanobind's kinds of function and class; the test above covers their signatures."""
    modules = [name for name in sys.modules if name.startswith("biokern.") and "viewer" not in name]
    findings = mypy(tmp_path, "mypy.stubtest", "--concise", *modules).splitlines()
    nanobinds = re.compile(
        r"biokern\._core\.\w+( is not a function|.*metaclass differs|.*disjoint base.*|\.__nb_enum__.*)"
    )
    assert "biokern._core.read is not a function" in findings
    assert [line for line in findings if not nanobinds.fullmatch(line)] == []


def test_a_users_type_checker_sees_the_keywords(tmp_path):
    (tmp_path / "user.py").write_text("""\
import biokern, numpy
image = biokern.read("gel.tif", spacing=(0.1, 0.1))
total: float = biokern.gel.detect(image, polarity="dark", region=numpy.s_[1:9, 2:9], threads=1).spots["volume"].sum()
biokern.gel.detect(image, polarity="grey")
biokern.gel.detect(image, sigma=2)
""")
    assert re.findall(r"user.py:(\d): error", mypy(tmp_path, "mypy", "--strict", "user.py")) == ["4", "5"]


def test_one_version(cli):
    assert cli.output("--version").split() == ["biokern", biokern.__version__]
    assert metadata.version("biokern") == biokern.__version__

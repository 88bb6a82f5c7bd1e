"""Writes the package's generated files from the built extension: `python_stubs.py EXTENSION FOLDER`.

_core.pyi holds the extension's signatures, and keywords.py a type for each function's keywords.
"""

import importlib.util
import subprocess
import sys
from pathlib import Path
from types import ModuleType

from nanobind.stubgen import StubGen

TYPES = {"flag": "bool", "integer": "int", "number": "float", "text": "str", "path": "PathLike"}
LINES = "Line | Sequence[Line]"
EXTENT = "Sequence[float] | str"
# Texts that Python's own values can stand for.
NOTATIONS = {
    "spacing": "Spacing",
    "region": "Box",
    "box": "Box | Sequence[Box]",
    "stroke": LINES,
    "background": LINES,
    "diameter": LINES,
    "centre": EXTENT,
    "kernel": EXTENT,
    "step": EXTENT,
    "search": EXTENT,
    "pin": "Sequence[float] | Sequence[Sequence[float] | str] | str",
    "exclude": "int | Sequence[int | str] | str",
    "frames": "range | slice | str",
    "matrix": "PathLike",
}
# Parameters that the functions name themselves.
OWN = {"prompt", "seeds", "corrections"}
BASES = {"Tumor": "Prompt", "Strain": "ReadRf"}

KEYWORDS_HEAD = '''\
"""The keywords of each function, for type checkers. scripts/python_stubs.py writes this from the extension."""

from collections.abc import Sequence
from typing import Literal

from biokern._types import Box, Common, Line, PathLike, Spacing
'''


def keywords(core: ModuleType) -> str:
    lines = [KEYWORDS_HEAD]
    for group in sorted(core.KEYWORDS, key=lambda name: name in BASES):
        lines.append(f"class {group}({BASES.get(group, 'Common')}, total=False):")
        inherited = {row[0] for row in core.KEYWORDS.get(BASES.get(group), ())}
        for name, kind, choices, _, _ in core.KEYWORDS[group]:
            if name not in OWN | inherited:
                written = NOTATIONS.get(name) if kind in ("text", "list") else None
                lines.append(f"    {name}: {f'Literal{choices}' if choices else written or TYPES[kind]} | None")
    return "\n".join(lines)


def stub(core: ModuleType) -> str:
    generator = StubGen(core, include_docstrings=False, quiet=True)
    generator.put(core)
    # The table's value would repeat every description.
    kept = [
        line
        for line in generator.get().replace("os.PathLike", "os.PathLike[str]").splitlines()
        if not line.startswith("KEYWORDS")
    ]
    table = "KEYWORDS: dict[str, list[tuple[str, str, list[str], Any, str]]]"
    return "\n".join(["# scripts/python_stubs.py writes this from the extension.", *kept, table])


def main(extension: str, folder: str) -> None:
    spec = importlib.util.spec_from_file_location("biokern._core", extension)
    assert spec
    core = importlib.util.module_from_spec(spec)
    assert spec.loader
    spec.loader.exec_module(core)
    ruff = Path(sys.executable).with_name("ruff")
    config = Path(__file__).resolve().parents[1] / "pyproject.toml"
    for name, text in {"keywords.py": keywords(core), "_core.pyi": stub(core)}.items():
        path = Path(folder, name)
        path.write_text(text + "\n")
        for command in (["check", "--fix-only", "--select", "I,F401"], ["format"]):
            subprocess.run([ruff, *command, "--quiet", "--config", config, path], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

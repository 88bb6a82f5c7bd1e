"""Writes the package's generated files from the built extension: `python_stubs.py EXTENSION FOLDER`.

_core.pyi holds the extension's signatures, and keywords.py a type for each function's keywords.
"""

import importlib.util
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from nanobind.stubgen import StubGen

# By an option's kind.
TYPES = {
    "flag": "bool",
    "integer": "int",
    "number": "float",
    "text": "PathLike",
    "path": "PathLike",
    "range": "Range",
    "box": "Box",
    "point": "Numbers",
    "spacing": "Spacing",
    "line": "Line",
    "pin": "Numbers",
    "extent": "Numbers",
    "shape": "Numbers",
}

KEYWORDS_HEAD = '''\
"""The keywords of each function, for type checkers. scripts/python_stubs.py writes this from the extension."""

from collections.abc import Sequence
from typing import Literal

from biokern._types import Box, Common, Line, Numbers, PathLike, Range, Spacing
'''


def annotation(option: dict[str, Any]) -> str:
    one = f"Literal{option['choices']}" if option["choices"] else TYPES[option["kind"]]
    if not option["is_list"]:
        return one
    one += " | int" if option["kind"] == "range" else ""
    return f"{one} | Sequence[{one}]"


def keywords(core: ModuleType) -> str:
    lines = [KEYWORDS_HEAD]
    for group, options in core.KEYWORDS.items():
        lines.append(f"class {group}(Common, total=False):")
        lines += [f"    {option['name']}: {annotation(option)} | None" for option in options]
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
    table = "KEYWORDS: dict[str, list[dict[str, Any]]]"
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

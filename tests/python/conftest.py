"""Tests of the installed package, beside the executable that BIOKERN names or that was installed with it."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


class CommandLine:
    """Runs commands in a folder of their own, and reads what they write."""

    def __init__(self, folder):
        self.folder = folder
        self.program = os.environ.get("BIOKERN", Path(sys.executable).with_name("biokern"))

    def output(self, words):
        done = subprocess.run([self.program, *words.split()], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def __call__(self, words, out="out"):
        """The result.json of a command, with its settings named as keywords are."""
        self.output(f"{words} -o {out}")
        record = json.loads((self.folder / out / "result.json").read_text())
        record["settings"] = {name.replace("-", "_"): value for name, value in record["settings"].items()}
        return record

    def check_table(self, table, name, delimiter=","):
        with (self.folder / name).open() as file:
            heading, *rows = csv.reader(file, delimiter=delimiter)
        assert rows
        assert list(table) == heading
        for values, cells in zip(table.values(), zip(*rows, strict=True), strict=True):
            if values.dtype.kind in "UO":
                assert values.tolist() == list(cells)
            else:
                np.testing.assert_allclose(values, [float(cell or "nan") for cell in cells], rtol=1e-6)

    def check_file(self, save, name):
        """`save(path)` writes the same bytes as the command did."""
        path = self.folder / Path(name).name
        save(path)
        assert path.read_bytes() == (self.folder / name).read_bytes()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return CommandLine(tmp_path)

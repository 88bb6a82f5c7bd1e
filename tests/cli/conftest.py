"""Runs the executable as a user would. BIOKERN names it, and BIOKERN_DATA the folder of real data."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


class Program:
    """`biokern("info", path)` must succeed; `biokern.refusal("info", path)` must exit with 2, and gives the message."""

    path = Path(os.environ.get("BIOKERN", ROOT / "build/bin/biokern")).resolve()

    def attempt(self, *words, **options):
        command = [self.path, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=300, **options)

    def __call__(self, *words, **options):
        done = self.attempt(*words, **options)
        assert done.returncode == 0, done.stderr
        return done

    def refusal(self, *words, **options):
        done = self.attempt(*words, **options)
        assert done.returncode == 2, (done.returncode, done.stderr)
        return done.stderr

    def result(self, *words, out):
        """Runs a command with `-o out`, and returns its result.json."""
        self(*words, "-o", out)
        return json.loads((out / "result.json").read_text())


@pytest.fixture(scope="session")
def biokern():
    return Program()


@pytest.fixture(scope="session")
def real_data():
    if "BIOKERN_DATA" not in os.environ:
        pytest.skip("BIOKERN_DATA is not set")
    return Path(os.environ["BIOKERN_DATA"])

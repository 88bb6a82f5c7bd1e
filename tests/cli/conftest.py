"""Runs the executable as a user would. BIOKERN names it, and BIOKERN_DATA the folder of real data."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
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


# AddressSanitizer reserves terabytes of address space, so it cannot run under a cap on that.
SANITIZED = b"__asan_init" in Program.path.read_bytes()


@pytest.fixture(scope="session")
def biokern():
    return Program()


@pytest.fixture(scope="session")
def real_data():
    if "BIOKERN_DATA" not in os.environ:
        pytest.skip("BIOKERN_DATA is not set")
    return Path(os.environ["BIOKERN_DATA"])


@pytest.fixture
def read(biokern, tmp_path):
    """A file's values as biokern reads them."""

    def values(path, *flags):
        biokern("convert", path, tmp_path / "read.npy", *flags)
        return np.load(tmp_path / "read.npy")

    return values


@pytest.fixture
def info(biokern):
    return lambda path, *flags: json.loads(biokern("info", path, "--json", *flags).stdout)


@pytest.fixture
def refused(biokern, tmp_path):
    """The message for a file that must not be read. It names the file, and nothing is left behind."""

    def message(path, *flags):
        before = set(tmp_path.iterdir())
        text = biokern.refusal("convert", path, tmp_path / "refused.npy", *flags)
        assert Path(path).name in text
        assert set(tmp_path.iterdir()) == before
        return text

    return message

"""The package in new environments outside the checkout. Slow, so only `.ci/run` calls it, after `./run wheel`."""

import os
import re
import runpy
import shutil
import subprocess
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# What manylinux lets a wheel take from the system.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|util|resolv|z|expat|stdc\+\+|gcc_s))\.so")


class Environment:
    def __init__(self, folder, *requirement, **variables):
        self.folder = folder
        venv.create(folder / "venv", with_pip=True)
        self.variables = {name: value for name, value in os.environ.items() if name not in ("BIOKERN", "PYTHONPATH")}
        self.variables["PATH"] = f"{folder}/venv/bin:{os.environ['PATH']}"
        self("pip", "install", "-q", "--no-compile", *requirement, "pytest", "scipy", **variables)

    def __call__(self, *words, **variables):
        done = subprocess.run(words, cwd=self.folder, env=self.variables | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def check_commands_and_calls(self):
        assert self("which", "biokern").stdout.strip() == str(self.folder / "venv/bin/biokern")
        self("biokern", "demo", "-o", "demo")
        assert (self.folder / "demo/report.html").stat().st_size > 100_000
        # These run every method's command, and its function beside it.
        shutil.copytree(ROOT / "tests/python", self.folder / "tests")
        self("pytest", "-q", "tests/test_equal_images.py", "tests/test_equal_others.py", "tests/test_calls.py")


@pytest.fixture(scope="module")
def wheel():
    (path,) = (ROOT / "build/wheel").glob("*.whl")
    return path


def test_from_the_wheel(wheel, tmp_path):
    environment = Environment(tmp_path, wheel)
    environment.check_commands_and_calls()
    packages = next(tmp_path.glob("venv/lib/*/site-packages"))
    for binary in (packages / "biokern.scripts/biokern", next(packages.glob("biokern/_core*.so"))):
        libraries = [Path(path) for path in re.findall(r"=> (\S+)", environment("ldd", binary).stdout)]
        assert len(libraries) > 20
        assert [path for path in libraries if not path.is_relative_to(tmp_path) and not SYSTEM.match(path.name)] == []


def test_notices(wheel):
    with zipfile.ZipFile(wheel) as archive:
        notices = {
            Path(name).name: archive.read(name).decode()
            for name in archive.namelist()
            if re.search(r"/licenses/.", name)
        }
        (stand_in,) = (archive.read(name) for name in archive.namelist() if "/libjbig" in name)
    assert "MIT" in notices["LICENSE"]
    assert all(work in notices["compiled-in.txt"] for work in ("Chart.js", "DejaVu", "Eigen", "nanobind"))
    assert all(
        f"==== {name}" in notices["bundled.txt"] for name in ("libtiff", "libgdcm", "libhdf5", "libhts", "libtbb")
    )
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices["bundled.txt"]
    assert b"leaves out JBIG" in stand_in


def test_from_git(tmp_path):
    variables = runpy.run_path(ROOT / "scripts/make_wheel.py")["build_environment"]()
    source = ("--config-settings", "build-dir=build", f"git+file://{ROOT}")
    Environment(tmp_path, *source, **variables).check_commands_and_calls()

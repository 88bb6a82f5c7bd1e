"""Builds build/wheel/*.whl with every library that it needs and their notices: `make_wheel.py [PYTHON]`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

OUT = Path("build/wheel")
HEADING = """\
The folder biokern.libs holds the shared libraries below, built by {system} and changed only in their names and search
paths. Each may be replaced with another build. `apt-get source PACKAGE=VERSION` fetches the source of one.
"""


def output(*command: str | Path, **environment: str) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def tool(*words: str | Path, **environment: str) -> None:
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    output(sys.executable, "-m", *words, PATH=path, **environment)


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def build_environment() -> dict[str, str]:
    """With this and `build-dir=build`, pip compiles as `./run build` does, and finds the objects in ccache."""
    strict = "-DBIOKERN_WERROR=ON" if os.environ.get("CI") else ""
    return {
        "CXX": os.environ.get("CXX", "c++"),
        "CMAKE_ARGS": f"{os.environ.get('CMAKE_ARGS', '')} {strict}",
        "CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0))),
    }


def bundled_packages(plain: Path, repaired: Path) -> list[str]:
    """The system's packages whose libraries were bundled, which then carry a hash in their names."""
    needed = re.findall(
        r"=> (\S+)", output("ldd", only(plain, "*.data/scripts/biokern"), only(plain, "biokern/_core*.so"))
    )
    sources = {Path(path).resolve().name: Path(path).resolve() for path in needed}
    packages = set()
    for library in (repaired / "biokern.libs").iterdir():
        if not library.name.startswith("libjbig"):
            name = sources[re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)].name
            packages.add(output("dpkg-query", "-S", f"*/{name}").partition(": ")[0])
    return sorted(packages)


def notices(packages: list[str]) -> str:
    system = output("sh", "-c", ". /etc/os-release; echo $PRETTY_NAME").strip()
    parts = [HEADING.format(system=system)]
    for package in packages:
        source = output("dpkg-query", "-W", "-f", "${source:Package}=${source:Version}", package)
        name = package.partition(":")[0]
        terms = Path("/usr/share/doc", name, "copyright").read_text(errors="replace")
        parts.append(f"======== {name}, from {source} ========\n\n{terms}")
    cited = set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", "".join(parts)))
    parts += [f"======== {path} ========\n\n{Path(path).read_text()}" for path in sorted(cited) if Path(path).is_file()]
    return "\n".join(parts)


def main(python: str = sys.executable) -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    tool("build", "--sdist", "--no-isolation", "--outdir", OUT)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        arguments = ("--no-deps", "--config-settings", "build-dir=build", "--wheel-dir", scratch, only(OUT, "*.tar.gz"))
        tool("pip", "--python", python, "wheel", "-q", *arguments, **build_environment())
        plain = only(scratch, "*.whl")
        stand_in = scratch / "libjbig.so.0"
        output("cc", "-shared", "-fPIC", f"-Wl,-soname,{stand_in.name}", "-o", stand_in, "scripts/no_jbig.c")
        tool("auditwheel", "repair", "--wheel-dir", scratch / "fixed", plain, LD_LIBRARY_PATH=name)
        tool("wheel", "unpack", "--dest", scratch / "plain", plain)
        tool("wheel", "unpack", "--dest", scratch / "repaired", only(scratch, "fixed/*.whl"))
        repaired = only(scratch, "repaired/*")
        text = notices(bundled_packages(only(scratch, "plain/*"), repaired))
        (only(repaired, "*.dist-info") / "licenses/bundled.txt").write_text(text)
        tool("wheel", "pack", "--dest-dir", OUT, repaired)
    print(only(OUT, "*.whl"))


if __name__ == "__main__":
    main(*sys.argv[1:])

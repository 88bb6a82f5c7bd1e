"""clang-tidy on the sources among the files given, and so on the headers that they include: `tidy.py FILE...`.

A clean result is remembered in the user's cache folder, under a digest of all that it depends on: this script,
clang-tidy and its settings, the arguments, and every file that the source includes. Any checkout finds it there.
"""

import functools
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

TREE = Path("build/lint")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "biokern/tidy")
CLANG, TIDY = "clang++-22", "clang-tidy-22"
CORES = len(os.sched_getaffinity(0))
# Parsing takes most of the time, so these are precompiled: the first for all sources, the others for their users.
COMMON = ["algorithm", "array", "cmath", "filesystem", "functional", "memory", "optional", "span", "string", "vector"]
LARGE = ["fmt/format.h", "gmock/gmock.h", "nlohmann/json.hpp"]


@dataclass
class Source:
    path: str
    arguments: list[str]
    reads: list[str] = field(default_factory=list)

    @functools.cached_property
    def mark(self) -> Path:
        """The file that exists once this source has been found clean."""
        settings = [str(folder / ".clang-tidy") for folder in Path(self.path).parents]
        files = [__file__, *filter(os.path.exists, settings), *self.reads]
        parts = [version(), *self.arguments, *(f"{path} {digest(path)}" for path in files)]
        return CACHE / hashlib.sha256("\n".join(parts).replace(str(Path.cwd()), ".").encode()).hexdigest()

    def prelude(self) -> tuple[str, ...]:
        """The foreign headers to precompile for it."""
        return (*COMMON, *(name for name in LARGE if any(path.endswith(f"/{name}") for path in self.reads)))

    def prelude_flags(self) -> tuple[str, ...]:
        """The arguments that a precompiled header must share with it."""
        return tuple(word for word in self.arguments if word.startswith(("-std", "-W", "-m", "-DNDEBUG", "-DGTEST")))


@functools.cache
def digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@functools.cache
def version() -> str:
    return digest(shutil.which(TIDY) or TIDY)


def clang_arguments(entry: dict[str, str]) -> list[str]:
    """A compile command's includes and definitions, in a form that clang takes for C++ and for CUDA."""
    words = shlex.split(entry["command"].replace("-isystem=", "-isystem "))
    kept = ["-std=c++20", "-Wno-deprecated-declarations"]  # GCC 12's own stable_sort calls one.
    if "#define" in (TREE / "with_cuda.h").read_text():
        kept.append("-DBIOKERN_WITH_CUDA")
    for before, word in zip(words, words[1:], strict=False):
        if word.startswith(("-I", "-D", "-march", "-mavx", "-isystem")) or before == "-isystem":
            kept.append(word)
    if entry["file"].endswith(".cu"):
        toolkit = Path(next(word for word in words if word.endswith("nvcc"))).resolve().parent.parent
        kept += ["-xcuda", "--cuda-host-only", "--cuda-gpu-arch=sm_90", f"--cuda-path={toolkit}", "-nocudalib"]
        kept += [
            "-Wno-unknown-cuda-version",
            "-isystem",
            f"{toolkit}/include/cccl",
            "-idirafter",
            str(CACHE / "include"),
        ]
    else:
        # Every instruction set compiles the same source, so one of them is enough here.
        kept.append("-DHWY_COMPILE_ONLY_STATIC")
    return kept


def scan(sources: list[Source], scratch: Path) -> bool:
    """Fills in the files that each source reads."""
    commands = [
        {
            "directory": str(Path.cwd()),
            "file": each.path,
            "arguments": [shutil.which(CLANG), *each.arguments, each.path],
        }
        for each in sources
    ]
    (scratch / "commands.json").write_text(json.dumps(commands))
    words = ["clang-scan-deps-22", f"-compilation-database={scratch}/commands.json", "-format=experimental-full"]
    done = subprocess.run([*words, "-j", str(CORES)], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        return False
    units = [unit["commands"][0] for unit in json.loads(done.stdout)["translation-units"]]
    reads = {unit["input-file"]: unit["file-deps"] for unit in units}
    for source in sources:
        source.reads = sorted(set(reads[source.path]))
    return True


def precompile(sources: list[Source], header: Path) -> None:
    """Starts these sources, which have one prelude, from a precompiled copy of it."""
    header.write_text("".join(f"#include <{name}>\n" for name in sources[0].prelude()))
    shared = sources[0].prelude_flags()
    subprocess.run([CLANG, *shared, "-fpch-instantiate-templates", header, "-o", f"{header}.pch"], check=True)
    for source in sources:
        source.arguments += ["-include-pch", f"{header}.pch"]


def check(source: Source) -> bool:
    command = [TIDY, "--quiet", source.path, "--", *source.arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        print(done.stdout, flush=True)
    elif all(digest.__wrapped__(path) == digest(path) for path in source.reads if path.startswith(str(Path.cwd()))):
        source.mark.touch()  # Only if nothing was edited meanwhile.
    return done.returncode == 0


def main() -> int:
    wanted = {str(Path(name).resolve()) for name in sys.argv[1:]}
    entries = {entry["file"]: entry for entry in json.loads((TREE / "compile_commands.json").read_text())}
    sources = [Source(path, clang_arguments(entry)) for path, entry in entries.items() if path in wanted]
    if not sources:
        return 0
    (CACHE / "include").mkdir(parents=True, exist_ok=True)
    # clang's CUDA prelude includes this header, which the toolkit no longer has.
    (CACHE / "include/texture_fetch_functions.h").touch()
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(CORES) as pool:
        if not scan(sources, Path(name)):
            return 1
        unknown = [source for source in sources if not source.mark.exists()]
        groups: dict[tuple[str, ...], list[Source]] = {}
        for source in unknown:
            if source.path.endswith(".cpp"):
                groups.setdefault(source.prelude() + source.prelude_flags(), []).append(source)
        worthwhile = [group for group in groups.values() if len(group) > 3]
        list(pool.map(precompile, worthwhile, (Path(name, f"{i}.hpp") for i in range(len(worthwhile)))))
        return 0 if all(list(pool.map(check, unknown))) else 1


if __name__ == "__main__":
    sys.exit(main())

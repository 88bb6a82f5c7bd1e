"""Runs every linter on the files given, or on all that git knows. Exits with 1 if any finds fault."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOLS = Path(sys.executable).parent


def passes(*command: str | Path) -> bool:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        print(done.stdout, flush=True)
    return done.returncode == 0


def clang_arguments(entry: dict[str, str]) -> list[str]:
    """A compile command's includes and definitions, in a form that clang takes for C++ and for CUDA."""
    words = shlex.split(entry["command"].replace("-isystem=", "-isystem "))
    kept = ["-std=c++20", "-Wno-deprecated-declarations"]  # GCC 12's own stable_sort calls one.
    for before, word in zip(words, words[1:], strict=False):
        if word.startswith(("-I", "-D", "-march", "-mavx", "-isystem")) or before == "-isystem":
            kept.append(word)
    if entry["file"].endswith(".cu"):
        toolkit = Path(next(word for word in words if word.endswith("nvcc"))).resolve().parent.parent
        kept += ["-xcuda", "--cuda-host-only", "--cuda-gpu-arch=sm_90", f"--cuda-path={toolkit}", "-nocudalib"]
        kept += ["-Wno-unknown-cuda-version", "-isystem", f"{toolkit}/include/cccl"]
    else:
        # Every instruction set compiles the same source, so one of them is enough here.
        kept.append("-DHWY_COMPILE_ONLY_STATIC")
    return kept


def tidy(files: list[Path]) -> bool:
    """clang-tidy on the sources among `files`, and so on the headers that they include."""
    wanted = {str(path.resolve()) for path in files}
    entries = [
        entry for entry in json.loads(Path("build/compile_commands.json").read_text()) if entry["file"] in wanted
    ]
    with tempfile.TemporaryDirectory() as empty, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # clang's CUDA prelude includes this header, which the toolkit no longer has.
        Path(empty, "texture_fetch_functions.h").touch()

        def check(entry: dict[str, str]) -> bool:
            return passes("clang-tidy-22", "--quiet", entry["file"], "--", *clang_arguments(entry), "-idirafter", empty)

        return all(list(pool.map(check, entries)))


def main() -> int:
    known = subprocess.check_output(["git", "ls-files", "--cached", "--others", "--exclude-standard"], text=True)
    files = [path for path in map(Path, sys.argv[1:] or known.splitlines()) if path.is_file()]
    native = [path for path in files if path.suffix in {".cpp", ".hpp", ".cu", ".cuh"}]
    python = [path for path in files if path.suffix in {".py", ".pyi"}]
    checks: list[tuple[list[str | Path], list[Path]]] = [
        (["clang-format-22", "--dry-run", "--Werror"], native),
        ([TOOLS / "ruff", "check"], python),
        ([TOOLS / "ruff", "format", "--diff"], python),
        ([TOOLS / "mypy"], [path for path in python if "tests" not in path.parts]),
        (["shellcheck"], [path for path in files if path.suffix == ".sh" or path.name == "run"]),
    ]
    results = [passes(*command, *paths) for command, paths in checks if paths] + [tidy(native)]
    print(f"lint: {len(files)} files, {'clean' if all(results) else 'FAILED'}")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

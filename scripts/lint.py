"""Runs every linter on the files given, or on all that git knows. Exits with 1 if any finds fault."""

import subprocess
import sys
from pathlib import Path

TOOLS = Path(sys.executable).parent


def passes(*command: str | Path) -> bool:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        print(done.stdout, flush=True)
    return done.returncode == 0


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
        ([sys.executable, Path(__file__).with_name("tidy.py")], native),
        (["shellcheck"], [path for path in files if path.suffix == ".sh" or path.name == "run"]),
    ]
    results = [passes(*command, *paths) for command, paths in checks if paths]
    print(f"lint: {len(files)} files, {'clean' if all(results) else 'FAILED'}")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Runs a Python peer for the C++ benchmarks: `timing.py SCRIPT ARGUMENTS...`. The script calls `report`."""

import resource
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

MISSING_PACKAGE = 77


def report(work: Callable[[], object]) -> None:
    """Prints the median seconds of warm runs and the rise in peak memory, as `measure` finds them in C++."""

    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds()
    peak = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024
    times = [seconds()]
    while times[0] <= 3 and (len(times) < 3 or sum(times) < 0.5):
        times.append(seconds())
    print(statistics.median(times), peak)


if __name__ == "__main__":
    sys.argv.pop(0)
    sys.path.append(str(Path(sys.argv[0]).parent))
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except ModuleNotFoundError as error:
        print(f"skipped a peer: {error}", file=sys.stderr)
        sys.exit(MISSING_PACKAGE)

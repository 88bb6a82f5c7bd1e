"""Manifests, and what a batch leaves behind."""

import csv
import json
import re


def write_manifest(path, rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)
    return path


def gel_rows(biokern, folder, count, size=160):
    """Rows for `count` different gels, which it writes into `folder`."""
    rows = []
    for i in range(count):
        biokern("simulate", "gel", "--size", size, "--spots", 12, "--seed", i + 1, "-o", folder / f"gel{i}")
        rows.append({"id": f"g{i}", "command": "gel detect", "input": f"gel{i}/gel.tif"})
    return rows


def summary(out):
    with (out / "summary.csv").open(newline="", encoding="utf-8") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def statuses(out):
    return {name: row["status"] for name, row in summary(out).items()}


def computed(done):
    return int(re.search(r"(\d+) computed", done.stderr)[1])


def content(path):
    """A file's bytes, without what differs between two runs of one command."""
    if path.name == "result.json":
        record = json.loads(path.read_text())
        return {key: value for key, value in record.items() if key not in ("timings", "threads")}
    if path.name == "batch.json":
        return sorted(json.loads(path.read_text())["outputs"])
    # A MAT file starts with the time of its writing.
    return path.read_bytes()[116 if path.suffix == ".mat" else 0 :]


def contents(folder):
    """Of every visible file below `folder`, by its relative path."""
    files = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    return {str(name): content(path) for name, path in files.items() if not any(p[0] == "." for p in name.parts)}

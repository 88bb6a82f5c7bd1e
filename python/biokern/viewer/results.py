"""Result folders: the tasks write them, and the viewer opens them again."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biokern import _core
from biokern._options import described, options_of

RECORD, NOTES = "result.json", "viewer.json"
_SCHEMA = "biokern.viewer/1"
_IMAGE_ROLES = {"image", "pullback", "pre", "post"}
# The file of a result that holds all its marks, by the flag that replays it.
_MARKS = {"prompt": "prompt.json", "corrections": "corrections.json", "edits": "edits.json"}


@dataclass(frozen=True)
class Task:
    """A command of the program, such as "gel detect", with its files and its flags by keyword."""

    command: str
    inputs: Sequence[Path]
    options: Mapping[str, Any] = field(default_factory=dict)


def result_folder(path: Path) -> Path | None:
    """The folder, if `path` is a result or one of the documents in it."""
    folder = path.parent if path.name in {RECORD, NOTES, *_MARKS.values()} else path
    return folder if (folder / RECORD).is_file() else None


def _digest(folder: Path) -> str:
    return hashlib.sha256((folder / RECORD).read_bytes()).hexdigest()


def _file_options(command: str) -> set[str]:
    return {option.name for option in options_of(command) if option.kind == "path"} - _MARKS.keys()


def write_notes(folder: Path, options: Mapping[str, Any]) -> None:
    """Keeps the options as they were given; result.json has the automatic values filled in, and knows the files."""
    record = json.loads((folder / RECORD).read_bytes())
    files = _file_options(record["command"])
    given = {name: f"<{name}>" if name in files else value for name, value in options.items()}
    notes = {"schema": _SCHEMA, "result_sha256": _digest(folder), "options": given}
    (folder / NOTES).write_text(json.dumps(notes, indent=2) + "\n")


def _document(path: Path, schema: str) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if not isinstance(document, dict) or document.get("schema") != schema:
        raise ValueError(f"{path} is not in the format {schema}; it may need a newer biokern")
    return document


def _locate(name: str, folder: Path) -> Path:
    """A relative path was relative to wherever the program ran: here, or in a folder above the result."""
    found = {(base / name).resolve() for base in [Path.cwd(), *folder.resolve().parents] if (base / name).exists()}
    if len(found) != 1:
        fault = f"could be {' or '.join(sorted(map(str, found)))}" if found else "was not found"
        raise ValueError(f"the input {name} {fault}; name it after the result, as in biokern-view {folder} FILE")
    return found.pop()


def _find(entry: Mapping[str, Any], folder: Path) -> Path:
    """The file of an entry of `inputs`, which has its name only if the result is identifiable or of release 0.1.0."""
    if found := _core.locate(entry.get("locator", ""), folder):
        return Path(found)
    if entry["path"] != f"<{entry['role']}>":
        return _locate(entry["path"], folder)
    remedy = f"name it after the result, as in biokern-view {folder} FILE"
    remedy = remedy if entry["role"] in _IMAGE_ROLES else "put it back as it was"
    raise ValueError(f"the {entry['role']} file was not found, or has changed; {remedy}")


def _options_used(record: dict[str, Any], image: dict[str, Any]) -> dict[str, Any]:
    """For a result that the viewer did not write. Release 0.1.0 listed some options with their input alone."""
    used = {**image, **record["settings"]}
    used.update({entry["role"]: entry["path"] for entry in record["inputs"] if entry["role"] == "known spots"})
    used = {name.replace("-", "_").replace(" ", "_"): value for name, value in used.items() if value is not None}
    if record["command"] == "tumor":
        used = {name: value for name, value in used.items() if value != []}
        # A prompt holds the marks, the method's options as they were given, and the spacing in full.
        for name in ["spacing", *(option.name for option in described("TumorMarks", "TumorMethod"))]:
            used.pop(name, None)
    if used.get("demodulation_frequency"):
        del used["sampling_rate"]  # That of the rebuilt RF, not of the file.
    return used


def reopen(folder: Path, inputs: Sequence[Path] = ()) -> Task:
    """What made the result in `folder`. `inputs` replace the files that it names."""
    record = _document(folder / RECORD, "biokern.result/1")
    images = [entry for entry in record["inputs"] if entry["role"] in _IMAGE_ROLES]
    if not images:
        raise ValueError(f"{folder} holds a result of '{record['command']}', which the viewer cannot correct")
    if not inputs and any(entry["path"] is None for entry in images):
        raise ValueError(f"{folder} was made from an array; name its file after it, as in biokern-view {folder} FILE")
    notes = _document(folder / NOTES, _SCHEMA) if (folder / NOTES).exists() else {}
    # The notes are void once the program has replaced the result.
    options = notes["options"] if notes.get("result_sha256") == _digest(folder) else _options_used(record, images[0])
    entries = {entry["role"].replace(" ", "_"): entry for entry in record["inputs"] if entry["path"]}
    for name in _file_options(record["command"]) & options.keys() - {"channel"}:
        options[name] = str(_find(entries.get(name, {"role": name, "path": options[name]}), folder))
    if "channel" in options:
        options["channel"] = [str(_find(entry, folder)) for entry in record["inputs"] if entry["role"] == "channel"]
    options.update({flag: folder / name for flag, name in _MARKS.items() if name in record["files"]})
    return Task(record["command"], inputs or [_find(entry, folder) for entry in images], options)

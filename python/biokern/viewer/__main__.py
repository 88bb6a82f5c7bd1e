"""``biokern-view``."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from biokern.viewer.results import Task

_USAGE = "%(prog)s [{tumor,lumen,gel,strain}] [FILE ...] [options]"
_ABOUT = """Open an image, or a saved result, in napari with biokern's tools.
The method is guessed unless it is named; a named method also takes its options, which its --help lists."""
_EXAMPLES = """examples:
  biokern-view ct.nii.gz
  biokern-view lumen frames --pixel-size 0.0067
  biokern-view result"""


def parse(words: Sequence[str]) -> Task | None:
    """None without a file. Exits with 2 for bad usage."""
    from biokern.viewer import options as typed
    from biokern.viewer.workbench import PANELS, task_for

    panel = next((panel for command, panel in PANELS.items() if command.split()[0] in words[:1]), None)
    parser = argparse.ArgumentParser(
        "biokern-view", _USAGE, _ABOUT, _EXAMPLES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+" if panel else "*", type=Path, metavar="FILE")
    options = [*panel.mark_options(), *panel.all_options()] if panel else []
    for option in options:
        parser.add_argument(
            typed.flag_of(option.name),
            action="append" if option.is_list else "store",
            choices=option.choices or None,
            help=option.help.replace("%", "%%"),
        )
    # A flag stands alone or as --fit=false, as for biokern.
    flags = {typed.flag_of(option.name) for option in options if option.kind == "flag"}
    given = vars(parser.parse_args([f"{word}=true" if word in flags else word for word in words[bool(panel) :]]))
    if not given["files"]:
        return None
    try:
        task = task_for(given["files"], panel.command if panel else None)
        if panel and task.command != panel.command:
            raise ValueError(f"{given['files'][0]} holds a result of '{task.command}', not '{panel.command}'")
        values = {
            each.name: (typed.parse_each if each.is_list else typed.parse)(task.command, each, given[each.name])
            for each in options
            if given[each.name]
        }
    except (ValueError, OSError) as error:
        parser.exit(2, f"biokern-view: {error}\n")
    return replace(task, options={**task.options, **values})


def main() -> None:
    if not (find_spec("napari") and find_spec("pyqtgraph")):
        sys.exit("biokern-view needs napari; install biokern[viewer]")
    import napari

    from biokern.viewer.workbench import dock

    task = parse(sys.argv[1:])
    bench = dock(napari.Viewer(title="biokern"))
    if task:
        bench.start(task)
    napari.run()


if __name__ == "__main__":
    main()

"""Any command, by its name."""

from typing import Any

from biokern import _core
from biokern._call import Call
from biokern._types import PathLike


def run(command: str, *inputs: PathLike, output: PathLike, **keywords: Any) -> dict[str, Any]:
    """Run a command on files, and write its result folder as a row of a batch does.

    Parameters
    ----------
    command
        Such as "gel detect", "align" or "cgra sweep".
    *inputs
        Its files, in order.
    output
        The result folder.
    **keywords
        Its flags, and `device`, `threads` and `progress`.

    Returns
    -------
    dict
        The `summary`, `settings` and `device` of result.json.

    Examples
    --------
    >>> run("align", "reads.fq", "windows.fa", paired=True, format="sam", output="aligned")  # doctest: +SKIP
    """
    with Call({**keywords, "output": output}) as call:
        return _core.run(call.worker, command, inputs, call.options)

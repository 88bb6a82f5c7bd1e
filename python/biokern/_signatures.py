"""Signatures and docstrings that follow from the library's descriptions of its options."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from biokern import _core
from biokern._call import with_keywords

Function = TypeVar("Function", bound=Callable[..., Any])

_COMMON: list[tuple[str, str, list[str], Any, str]] = [
    ("device", "text", [], "auto", "auto, cpu, cuda, cuda:N or reference; a GPU array brings its own"),
    ("threads", "integer", [], 0, "CPU threads; 0 takes every granted core"),
    (
        "progress",
        "callable",
        [],
        None,
        "Called with a stage's name and its finished share; what it raises ends the call",
    ),
]
_TYPE_NAMES = {"flag": "bool", "integer": "int", "number": "float", "text": "str", "list": "one or several"}


def takes(*groups: str) -> Callable[[Function], Function]:
    """Spells out a function's ``**keywords`` for `help` and completion, as the options of the named groups.

    Their descriptions replace the line ``**keywords`` of the docstring.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = {name: each for name, each in signature.parameters.items() if each.kind is not each.VAR_KEYWORD}
        rows = [row for group in groups for row in _core.KEYWORDS[group]] + _COMMON
        lines = []
        for name, kind, choices, initial, text in rows:
            if name in own:
                continue
            default = None if initial == [] else initial
            own[name] = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            allowed = "{" + ", ".join(map(repr, choices)) + "}" if choices else _TYPE_NAMES.get(kind, kind)
            lines.append(f"{name} : {allowed}, " + ("optional" if default is None else f"default {default!r}"))
            lines.append(textwrap.indent(with_keywords(text) + ".", "    "))
        function.__dict__["__signature__"] = signature.replace(parameters=list(own.values()))
        function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("**keywords", "\n".join(lines))
        return function

    return decorate

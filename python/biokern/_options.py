"""The library's descriptions of its options, and the signatures and docstrings that follow from them."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from biokern import _core

Function = TypeVar("Function", bound=Callable[..., Any])


class Option(NamedTuple):
    #: As a keyword.
    name: str
    #: "flag", "integer", "number", "text", "path", "box" and so on.
    kind: str
    is_list: bool = False
    choices: Sequence[str] = ()
    default: Any = None
    help: str = ""


DEVICE = Option("device", "text", default="auto", help="auto, cpu, cuda, cuda:N or reference")
_COMMON = [
    DEVICE._replace(help=f"{DEVICE.help}; a GPU array brings its own"),
    Option("threads", "integer", default=0, help="CPU threads; 0 takes every granted core"),
    Option(
        "progress", "callable", help="Called with a stage's name and its finished share; what it raises ends the call"
    ),
]
_TYPE_NAMES = {"flag": "bool", "integer": "int", "number": "float", "text": "str"}


def described(*groups: str) -> list[Option]:
    """The keywords of the library's named groups."""
    return [Option(**facts) for group in groups for facts in _core.KEYWORDS[group]]


def options_of(command: str) -> list[Option]:
    """All flags of a command, but for where its result goes."""
    return [Option(**facts) for facts in _core.options_of(command)]


def _paragraph(option: Option) -> str:
    allowed = _TYPE_NAMES.get(option.kind, option.kind)
    if option.choices:
        allowed = "{" + ", ".join(map(repr, option.choices)) + "}"
    several = " or several" if option.is_list else ""
    default = "optional" if option.default is None else f"default {option.default!r}"
    return f"{option.name} : {allowed}{several}, {default}\n" + textwrap.indent(f"{option.help}.", "    ")


def takes(*groups: str) -> Callable[[Function], Function]:
    """Spells out a function's ``**keywords`` for `help` and completion, as the options of the named groups.

    Their descriptions replace the line ``**keywords`` of the docstring.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        options = described(*groups) + _COMMON
        added = [inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default) for each in options]
        function.__dict__["__signature__"] = signature.replace(parameters=own + added)
        text = "\n".join(map(_paragraph, options))
        function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("**keywords", text)
        return function

    return decorate

"""The library's warnings, as Python's."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import FrameType

_PACKAGE = f"{Path(__file__).parent}{os.sep}"


class BiokernWarning(UserWarning):
    """Something to know about a result; the command line lists these under `warnings` in result.json.

    Attributes
    ----------
    code
        Its kind, such as "unknown_spacing". The wording may change between releases, but this does not.
    option
        The keyword that would settle it, or None.
    """

    def __init__(self, message: str = "", code: str = "", option: str | None = None) -> None:
        super().__init__(message)
        self.code, self.option = code, option


_collected: ContextVar[list[BiokernWarning] | None] = ContextVar("collected", default=None)


@contextmanager
def collected_warnings() -> Iterator[list[BiokernWarning]]:
    """Lists this thread's warnings in place of issuing them; `warnings.catch_warnings` would act on every thread."""
    found: list[BiokernWarning] = []
    token = _collected.set(found)
    try:
        yield found
    finally:
        _collected.reset(token)


def issue(warning: BiokernWarning) -> None:
    """Warns in the name of the first caller outside the package."""
    if (found := _collected.get()) is not None:
        found.append(warning)
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)

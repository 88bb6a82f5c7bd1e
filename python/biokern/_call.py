"""One call into the library: a worker of its own, its arrays, and its warnings."""

import atexit
import os
import re
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from biokern import _core
from biokern._arrays import Place, dense, exactly, gpu_place, real
from biokern._image import GREY, Header, Image, header_of
from biokern._types import Array, Spacing3

_UNKNOWN = (None, None, None)
_ELEMENTS: dict[type, _core.Element] = {np.dtype(each.name).type: each for each in _core.Element}
# Workers that no call is using, by device and threads. Each keeps its memory for the next call.
_idle: dict[tuple[str, int], list[_core.Worker]] = {}
_inherited: list[object] = []
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)
_FLAGS = "|".join({row[0].replace("_", "-") for rows in _core.KEYWORDS.values() for row in rows})


class BiokernWarning(UserWarning):
    """Something to know about a result; the command line lists these under `warnings` in result.json."""


def release_memory() -> None:
    """Returns to the system the host and GPU memory that finished calls keep for the next ones."""
    _idle.clear()


def _after_fork() -> None:
    # The parent's threads and CUDA state are missing here, so its workers can be neither used nor destroyed.
    _inherited.append(_idle.copy())
    _idle.clear()
    _core.set_main_thread(threading.get_ident())


_core.set_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=_after_fork)
atexit.register(_core.end_background_calls)


def with_keywords(message: str) -> str:
    """The library's text, with flags such as --frame-pitch written as keywords."""
    return re.sub(rf"(?<![^ ])(?:--)?({_FLAGS})(?![^ ,;=])", lambda flag: flag[1].replace("-", "_"), message)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Lists this thread's warnings in place of issuing them; `warnings.catch_warnings` would act on every thread."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def _warn(message: str) -> None:
    """Warns in the name of the first caller outside the package."""
    if (messages := _collected.get()) is not None:
        messages.append(with_keywords(message))
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(with_keywords(message), BiokernWarning, stacklevel=level)


class Call:
    """Lends a worker for a `with` block. `options` holds the keywords that are not common to all calls.

    If one of `arrays` is on a GPU, that is the device, and `place` says where results go.
    """

    def __init__(self, keywords: Mapping[str, Any] | None = None, *arrays: object) -> None:
        self.options: dict[str, Any] = dict(keywords or ())
        device = str(self.options.pop("device", None) or "auto")
        self._progress = self.options.pop("progress", None)
        self.place: Place | None = None
        for array in arrays:
            if place := gpu_place(array):
                if device not in ("auto", "cuda", place.device):
                    raise ValueError(f"an array is on {place.device} but the device is {device}; move it there first")
                device, self.place = place.device, self.place or place
        key = (device, self.options.pop("threads", None) or 0)
        self._home = _idle.setdefault(key, [])
        try:
            self.worker = self._home.pop()
        except IndexError:
            self.worker = _core.Worker(*key)

    def __enter__(self) -> Self:
        if self._progress is not None:
            self.worker.set_progress(self._progress)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._progress is not None:
            self.worker.set_progress(None)
        messages = self.worker.take_warnings()
        self._leave()
        if error is None:
            for message in messages:
                _warn(message.decode(errors="replace"))
        elif kind is ValueError and len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (with_keywords(error.args[0]),)

    def _leave(self) -> None:
        self._home.append(self.worker)

    def refuse_options(self) -> None:
        """For a function that has only the common keywords."""
        if self.options:
            raise TypeError(f"unexpected keyword argument {next(iter(self.options))!r}")

    def pixels(self, array: Any, name: str, dtype: type = np.float32, spacing: Spacing3 = _UNKNOWN) -> _core.Pixels:
        """`array` as `dtype`, where it is. It is copied only if the library cannot read it in place."""
        element = _ELEMENTS[dtype]
        if self.place and gpu_place(array):
            plain = array.detach() if hasattr(array, "detach") else array
            return _core.Pixels(self.worker, plain.__dlpack__(stream=self.worker.stream), element, spacing, name)
        values = array
        if type(array) is not np.ndarray or array.dtype.type is not dtype or not array.dtype.isnative:
            values = real(array, name)
            values = values.astype(dtype, copy=False) if dtype is np.float32 else exactly(values, dtype, name)
        if values.flags.aligned:
            try:
                return _core.Pixels(self.worker, values, element, spacing, name)
            except BufferError:
                pass
        return _core.Pixels(self.worker, values.copy(), element, spacing, name)

    def grey(self, image: Any, name: str, header: Header = GREY) -> _core.Pixels:
        """The grey values of an image with two or three axes, and perhaps colour."""
        if header.colour or np.ndim(image) > 3:
            if gpu_place(image):
                raise ValueError(
                    f"{name} has the shape {tuple(image.shape)}; on the GPU it must be grey, in 2-D or 3-D"
                )
            image = _core.to_grey(self.worker, dense(image), header)
            image = image.reshape(image.shape[-3:])
        if np.ndim(image) < 2:
            raise ValueError(f"{name} has the shape {np.shape(image)} but must have rows and columns")
        return self.pixels(image, name, np.float32, header.spacing)

    def result(self, array: Any, header: Header | None = None) -> Array:
        """An array from the library, where the input was; on the host an `Image` if it has a header."""
        if self.place is None:
            return array if header is None else Image(array, header=header)
        return self.place.adopt(_core.upload(self.worker, array, GREY) if isinstance(array, np.ndarray) else array)


class HeldCall(Call):
    """A call that keeps its worker for as long as it lives, and serves one `with` block at a time."""

    def __init__(self, keywords: Mapping[str, Any], *arrays: object) -> None:
        super().__init__(keywords, *arrays)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._lock.acquire()
        return super().__enter__()

    def _leave(self) -> None:
        self._lock.release()

    def __del__(self) -> None:
        if hasattr(self, "worker"):
            self._home.append(self.worker)

    def require_place(self, array: object, name: str) -> None:
        """Later arrays may be on the host, or on the GPU that the first ones were on."""
        place = gpu_place(array)
        if place and (not self.place or place.device != self.place.device):
            raise ValueError(f"{name} is on {place.device}, but the first input was not")


def host_values(array: object) -> tuple[NDArray[Any], Header]:
    """Dense values of a type that files can hold, and their header."""
    values = dense(array)
    return values, header_of(array, values.shape)

"""One call into the library: a worker of its own, its arrays, and its warnings."""

import atexit
import os
import threading
from collections.abc import Mapping
from typing import Any, Self, TypeAlias

import numpy as np

from biokern import _core
from biokern._arrays import Place, dense, exactly, gpu_place, on_host, real
from biokern._image import GREY, Header, Image, header_of
from biokern._types import PATHS, Array, PathLike
from biokern._warnings import BiokernWarning, issue

#: An input as the library takes it: a file, or values with their header if they have one.
Source: TypeAlias = PathLike | tuple[object, Header | None]

_ELEMENTS: dict[type, _core.Element] = {np.dtype(each.name).type: each for each in _core.Element}
# Workers that no call is using, by device and threads. Each keeps its memory for the next call.
_idle: dict[tuple[str, int], list[_core.Worker]] = {}
_inherited: list[object] = []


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
        found = self.worker.take_warnings()
        self._leave()
        for facts in found:
            if error is None:
                issue(BiokernWarning(**facts))
            else:
                error.add_note(f"Warning: {facts['message']}")

    def _leave(self) -> None:
        self._home.append(self.worker)

    def refuse_options(self) -> None:
        """For a function that has only the common keywords."""
        if self.options:
            raise TypeError(f"unexpected keyword argument {next(iter(self.options))!r}")

    def pixels(self, array: Any, name: str, dtype: type = np.float32) -> _core.Pixels:
        """`array` as `dtype`, where it is. It is copied only if the library cannot read it in place."""
        element = _ELEMENTS[dtype]
        if self.place and gpu_place(array):
            plain = array.detach() if hasattr(array, "detach") else array
            return _core.Pixels(self.worker, plain.__dlpack__(stream=self.worker.stream), element, name)
        values = array
        if type(array) is not np.ndarray or array.dtype.type is not dtype or not array.dtype.isnative:
            values = real(array, name)
            values = values.astype(dtype, copy=False) if dtype is np.float32 else exactly(values, dtype, name)
        if values.flags.aligned:
            try:
                return _core.Pixels(self.worker, values, element, name)
            except BufferError:
                pass
        return _core.Pixels(self.worker, values.copy(), element, name)

    def grey(self, image: Any, name: str) -> Source:
        """A file, or an image with two or three axes and perhaps colour. Plain values are read where they are."""
        if isinstance(image, PATHS):
            return image
        if hasattr(image, "__dlpack__") and not hasattr(image, "shape"):
            image = on_host(image)
        shape = np.shape(image)
        header = header_of(image, shape)
        if not header.colour and len(shape) <= 3:
            return self.pixels(image, name), None if header is GREY else header
        if gpu_place(image):
            raise ValueError(f"{name} has the shape {tuple(shape)}; on the GPU it must be grey, in 2-D or 3-D")
        return dense(image), header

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


def host_source(given: Any, may_be_colour: bool = True) -> Source:
    """A file, or dense values in host memory."""
    if isinstance(given, PATHS):
        return given
    values = dense(given)
    header = header_of(given, values.shape if may_be_colour else ())
    return values, None if header is GREY else header


def grid_header(facts: Mapping[str, Any]) -> Header:
    """From what the library knows of a grid."""
    return Header(**facts) if facts else GREY

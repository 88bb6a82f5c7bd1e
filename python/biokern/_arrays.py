"""Arrays of any library, type and layout."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# DLPack's numbers for CUDA memory, plain and managed.
_ON_GPU = (2, 13)
_STORED = frozenset(map(np.dtype, "bBhHiIlLfdFD"))


class Place(NamedTuple):
    """A GPU, and the ``from_dlpack`` of the library that an input came from."""

    device: str
    adopt: Callable[[Any], Any]


def gpu_place(array: Any) -> Place | None:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, index = array.__dlpack_device__()
    if kind not in _ON_GPU:
        return None
    libraries = (sys.modules.get(base.__module__.partition(".")[0]) for base in type(array).__mro__)
    adopt = next((library.from_dlpack for library in libraries if hasattr(library, "from_dlpack")), None)  # type: ignore[union-attr]
    return Place(f"cuda:{index}", adopt or array.__array_namespace__().from_dlpack)


def on_host(array: Any) -> NDArray[Any]:
    """As a plain NumPy array, copied from the GPU if it is there."""
    if isinstance(array, np.ndarray):
        if type(array) is not np.ndarray and np.any(getattr(array, "mask", False)):
            raise ValueError(
                "the array is masked, but masks are not honoured; crop it, or choose values with .filled()"
            )
        return array if type(array) is np.ndarray else np.asarray(array)
    if hasattr(array, "detach"):
        return np.asarray(array.detach().cpu())
    if hasattr(array, "__dlpack__") and not hasattr(array, "__array__") and not gpu_place(array):
        return np.from_dlpack(array)
    return np.asarray(array.get() if gpu_place(array) and hasattr(array, "get") else array)


def real(array: object, name: str) -> NDArray[Any]:
    values = on_host(array)
    if array is None:
        raise ValueError(f"{name} is None but must have rows and columns")
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name} holds {values.dtype} but must hold real numbers")
    return values


def exactly(values: NDArray[Any], dtype: type, name: str) -> NDArray[Any]:
    """As dense integers of `dtype`, if no value changes."""
    with np.errstate(invalid="ignore"):
        converted: NDArray[Any] = np.require(values, dtype, ["C", "A"])
    if converted.dtype != values.dtype and not np.array_equal(converted, values):
        raise ValueError(
            f"{name} holds values that {converted.dtype} cannot hold; they must be whole numbers within its range"
        )
    return converted


def dense(array: object) -> NDArray[Any]:
    """Without gaps, in native byte order, and of one of the library's types."""
    values = on_host(array)
    if values.dtype in _STORED and values.flags.c_contiguous and values.flags.aligned:
        return values
    if values.dtype.kind not in "biufc":
        raise TypeError(f"the array holds {values.dtype} but must hold numbers")
    wider = {"?": "B", "e": "f", "g": "d", "G": "D"}
    return np.require(values, wider.get(values.dtype.char, values.dtype.char), ["C", "A"])

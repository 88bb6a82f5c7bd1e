"""The types that the modules share."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Final, Protocol, TypeAlias, TypedDict

from numpy.typing import ArrayLike, NDArray


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


PathLike: TypeAlias = str | os.PathLike[str]
PATHS: Final = (str, os.PathLike)
#: Whatever NumPy takes, or an array on the GPU.
ArrayInput: TypeAlias = ArrayLike | SupportsDLPack
#: A NumPy array; for input on the GPU, an array of the input's library.
Array: TypeAlias = Any
Table: TypeAlias = dict[str, NDArray[Any]]
#: Slices in NumPy's order, such as ``np.s_[40:55, 200:260, 120:180]``, or the flag's text.
Box: TypeAlias = tuple[slice, ...] | str
#: Millimetres in NumPy's order, with None where unknown, or the flag's text.
Spacing: TypeAlias = Sequence[float | None] | str
Spacing3: TypeAlias = tuple[float | None, float | None, float | None]
#: Points in NumPy's order, or the flag's text.
Line: TypeAlias = Sequence[Sequence[float]] | NDArray[Any] | str
#: Two or three numbers in NumPy's order, or the flag's text.
Numbers: TypeAlias = Sequence[float] | str
Range: TypeAlias = range | slice | str


class Common(TypedDict, total=False):
    """The keywords of every computation."""

    device: str
    threads: int
    progress: Callable[[str, float], object] | None

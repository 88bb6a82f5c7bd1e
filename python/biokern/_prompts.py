"""What a user says about a tumour: boxes and strokes, and the file that stores them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from biokern import _core
from biokern._call import Call
from biokern._types import ArrayInput, Box, PathLike, Spacing, Spacing3


class Stroke(NamedTuple):
    """Painted pixels, as runs (z, y, x, length) to the right. Where strokes overlap, the later one holds."""

    label: Literal["object", "background"]
    runs: Sequence[tuple[int, int, int, int]]


class Prompt(NamedTuple):
    """One lesion.

    The rim of the box and everything outside are background; without a box, one is found around the object strokes.
    The evidence comes from the box and `strokes`. `corrections` change only the result around them.
    """

    box: Box | None = None
    strokes: Sequence[Stroke] = ()
    corrections: Sequence[Stroke] = ()


def _stroke_from(label: Any, runs: Sequence[tuple[int, int, int, int]]) -> Stroke:
    return Stroke(label, tuple(runs))


def prompt_from(parts: Any) -> Prompt:
    """From the library's box, strokes and corrections."""
    box, strokes, corrections = parts
    return Prompt(box, tuple(starmap(_stroke_from, strokes)), tuple(starmap(_stroke_from, corrections)))


def draw_stroke(
    shape: Sequence[int], label: Literal["object", "background"], points: ArrayLike, width: float = 3
) -> Stroke:
    """The pixels within half of `width` of a line.

    Parameters
    ----------
    shape
        Of the image.
    label
        "object" or "background".
    points
        The line's points, as (z, y, x) on one slice or as (y, x).
    width
        In pixels.
    """
    path = np.atleast_2d(points)
    if path.shape[1:] not in ((len(shape),), (3,)):
        raise ValueError(f"points must be rows of {len(shape)} numbers, in NumPy's order")
    return _stroke_from(*_core.draw_stroke(shape, label, [path.tolist()], width))


def strokes_of(seeds: ArrayInput) -> list[Stroke]:
    """An object stroke of the pixels that are 1, and a background stroke of those that are 2, each if there are any."""
    with Call(None, seeds) as call:
        return [*starmap(_stroke_from, _core.strokes_of(call.worker, call.pixels(seeds, "seeds", np.uint8)))]


@dataclass
class PromptFile:
    """A prompt.json: everything that decides a mask, apart from the image.

    Attributes
    ----------
    lesions
        In the order of their numbers.
    shape, spacing
        Of the image, along z, y and x.
    options
        The method's keywords as they were given: automatic values stay automatic.
    channels
        How many further channels were given beside the image.
    """

    lesions: Sequence[Prompt]
    shape: tuple[int, ...]
    spacing: Spacing3 = (None, None, None)
    options: dict[str, Any] = field(default_factory=dict)
    channels: int = 0

    @classmethod
    def load(cls, path: PathLike, spacing: Spacing | None = None) -> Self:
        """Read a file. `spacing` replaces its own, which a lesion that is given by its diameter needs."""
        return cls._from_fields(_core.read_prompt(path, spacing, (None, None, None)))

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        return cls(**{**fields, "lesions": [*map(prompt_from, fields["lesions"])]})

    def save(self, path: PathLike) -> None:
        """Write the file that ``biokern tumor --prompt`` replays."""
        with Call() as call:
            _core.write_prompt(call.worker, path, self)

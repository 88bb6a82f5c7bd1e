"""What a user says about a tumour: boxes and strokes, and the file that stores them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from biokern import _core
from biokern._call import Call
from biokern._files import existing
from biokern._notation import box_slices, box_text, merged_spacing
from biokern._types import ArrayInput, Box, PathLike, Spacing, Spacing3

RawStroke = tuple[bool, Sequence[tuple[int, int, int, int]]]
RawPrompt = tuple[str | None, Sequence[RawStroke], Sequence[RawStroke]]


class Stroke(NamedTuple):
    """Painted pixels, as runs (z, y, x, length) to the right. Where strokes overlap, the later one holds."""

    label: Literal["object", "background"]
    runs: Sequence[tuple[int, int, int, int]]


class Prompt(NamedTuple):
    """One lesion.

    The rim of the box and everything outside are background; without a box, background strokes are needed. The
    appearance of the tumour is learned from the box and `strokes`. `corrections` change only the result around them.
    """

    box: Box | None = None
    strokes: Sequence[Stroke] = ()
    corrections: Sequence[Stroke] = ()


def _is_object(label: str) -> bool:
    if label not in ("object", "background"):
        raise ValueError(f"a stroke's label is {label!r} but must be 'object' or 'background'")
    return label == "object"


def raw_stroke(stroke: Stroke) -> RawStroke:
    return _is_object(stroke.label), stroke.runs


def stroke_from(raw: RawStroke) -> Stroke:
    return Stroke("object" if raw[0] else "background", tuple(raw[1]))


def raw_prompt(prompt: Prompt, shape: Sequence[int]) -> RawPrompt:
    box = None if prompt.box is None else box_text(prompt.box, shape)
    return box, [*map(raw_stroke, prompt.strokes)], [*map(raw_stroke, prompt.corrections)]


def prompt_from(raw: RawPrompt) -> Prompt:
    box, strokes, corrections = raw
    return Prompt(box and box_slices(box), tuple(map(stroke_from, strokes)), tuple(map(stroke_from, corrections)))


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
    path = np.atleast_2d(np.asarray(points, float))
    if path.ndim != 2 or path.shape[1] not in (len(shape), 3) or (path.shape[1] == 3 and np.any(path[:, 0] % 1 != 0)):
        raise ValueError(f"points must be rows of {len(shape)} numbers in NumPy's order, and lie on a whole slice")
    rows = [(int(z[0]) if z else 0, y, x) for *z, y, x in path.tolist()]
    return stroke_from(_core.draw_stroke(shape, _is_object(label), rows, width))


def strokes_of(seeds: ArrayInput) -> list[Stroke]:
    """An object stroke of the pixels that are 1, and a background stroke of those that are 2, each if there are any."""
    with Call(None, seeds) as call:
        return [*map(stroke_from, _core.strokes_of(call.worker, call.pixels(seeds, "seeds", np.uint8)))]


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
    """

    lesions: Sequence[Prompt]
    shape: tuple[int, ...]
    spacing: Spacing3 = (None, None, None)
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, path: PathLike, spacing: Spacing | None = None) -> Self:
        """Read a file. `spacing` replaces its own, which a lesion that is given by its diameter needs."""
        lesions, shape, known, options = _core.read_prompt(existing(path), merged_spacing(spacing))
        return cls([*map(prompt_from, lesions)], shape, known, options)

    def save(self, path: PathLike) -> None:
        """Write the file that ``biokern tumor --prompt`` replays."""
        lesions = [raw_prompt(lesion, self.shape) for lesion in self.lesions]
        with Call() as call:
            _core.write_prompt(call.worker, path, lesions, self.shape, merged_spacing(self.spacing), self.options)

"""Python's values in the notation of the flags, which the library parses. Text passes as it is."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from biokern import _core
from biokern._types import Box, Line, Spacing, Spacing3


def convert(options: dict[str, Any], **notations: Callable[[Any], object]) -> None:
    """Rewrites those of the named options that were given."""
    for name, notation in notations.items():
        if options.get(name) is not None:
            options[name] = notation(options[name])


def _named(values: Sequence[object], names: str = "zyx") -> str:
    if not 2 <= len(values) <= len(names):
        raise ValueError(f"{values!r} must give the axes {', '.join(names)}, in that order")
    text = f"x={values[-1]},y={values[-2]}"
    text += f",z={values[0]}" if len(values) == 3 else ""
    return ",".join([part for part in text.split(",") if not part.endswith("=None")]) if "None" in text else text


def range_text(part: slice | range | str, size: int | None = None) -> str:
    """Without a `size`, or beyond it, the ends stay as they are, so that the library can refuse them."""
    if isinstance(part, str):
        return part
    if not isinstance(part, slice | range) or part.step not in (None, 1):
        raise ValueError(f"{part!r} must be a slice without a step")
    stop = size if part.stop is None else part.stop
    if stop is None:
        raise ValueError(f"{part!r} needs an end")
    start, stop = operator.index(part.start or 0), operator.index(stop)
    return f"{start + size if size and start < 0 else start}:{stop + size if size and stop < 0 else stop}"


def box_text(box: Box, shape: Sequence[int] = ()) -> str:
    if isinstance(box, str):
        return box
    if not isinstance(box, tuple | list) or (len(box) < len(shape) and shape[0] > 1):
        raise ValueError(f"the box {box!r} must be one slice for each axis, as np.s_[40:55, 200:260, 120:180] gives")
    sizes = [*[1 if shape else None] * len(box), *shape][-len(box) :]
    return _named([range_text(part, size) for part, size in zip(box, sizes, strict=True)])


def box_slices(text: str, rank: int = 3) -> tuple[slice, ...]:
    z, y, x = _core.parse_box(text)
    return (slice(*z), slice(*y), slice(*x))[-rank:]


def spacing_text(spacing: Spacing) -> str | None:
    return spacing if isinstance(spacing, str) else _named(spacing) or None


def merged_spacing(spacing: Spacing | None, rest: Spacing3 = (None, None, None)) -> Spacing3:
    """`spacing`, with its unknown axes taken from `rest`."""
    text = None if spacing is None else spacing_text(spacing)
    if text is None:
        return rest
    z, y, x = _core.parse_spacing(text)
    return z or rest[0], y or rest[1], x or rest[2]


def point_text(point: Sequence[float] | str) -> str:
    return point if isinstance(point, str) else _named(point, "yx")


def extent_text(extent: Sequence[float] | str) -> str:
    return extent if isinstance(extent, str) else "x".join(map(str, extent))


def line_texts(lines: Line | Sequence[Line]) -> list[str]:
    """Of one line or several."""
    several: Any = [lines] if isinstance(lines, str) or (len(lines) > 0 and np.ndim(lines[0]) == 1) else lines
    return [line if isinstance(line, str) else "/".join(map(_named, line)) for line in several]

"""Interactive tumour segmentation by minimum cut, in one slice or a volume."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from biokern import _core
from biokern._arrays import dense, gpu_place, on_host
from biokern._call import Call, HeldCall
from biokern._files import Mesh, loaded, read_labels
from biokern._image import Header, Image, header_of
from biokern._notation import box_slices, box_text, convert, line_texts, merged_spacing
from biokern._prompts import (
    Prompt,
    PromptFile,
    RawPrompt,
    Stroke,
    draw_stroke,
    prompt_from,
    raw_prompt,
    raw_stroke,
    strokes_of,
)
from biokern._signatures import takes
from biokern._types import PATHS, Array, ArrayInput, PathLike, Spacing, Table
from biokern.keywords import Tumor

__all__ = [
    "Lesion",
    "Prompt",
    "PromptFile",
    "Result",
    "Session",
    "Stroke",
    "compare",
    "draw_stroke",
    "segment",
    "strokes_of",
]

Prompts = Prompt | Sequence[Prompt] | PromptFile | PathLike
_HINTS = frozenset(row[0] for row in _core.KEYWORDS["Prompt"])


@dataclass
class Lesion:
    """One lesion, in host memory.

    Attributes
    ----------
    box, mask
        `mask` is 1 on the tumour, and covers ``image[box]``.
    measurements
        Its row of lesions.csv; NaN where the spacing is unknown.
    settings
        With the automatic values filled in.
    """

    box: tuple[slice, ...]
    mask: NDArray[np.uint8]
    measurements: dict[str, Any]
    settings: dict[str, Any]


@dataclass
class Result:
    """The lesions of a scan.

    Attributes
    ----------
    mask
        On the image's grid: 0, or a lesion's number from 1. Overlaps go to the earlier lesion.
    lesions
        The columns of lesions.csv.
    parts
        A `Lesion` for each of its rows.
    prompt
        What replays to this mask, here or on the command line.
    grid, device
        The image's geometry, and where the cuts were found.
    """

    mask: Array
    lesions: Table
    parts: list[Lesion]
    prompt: PromptFile
    grid: Header
    device: str

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the first lesion."""
        return self.parts[0].settings

    def surface(self) -> Mesh:
        """The smoothed surfaces, in patient coordinates if the image has them. Needs the spacing."""
        with Call() as call:
            return Mesh(*_core.tumor_surface(call.worker, _boxed(self.parts), self.grid))


def _boxed(parts: Sequence[Lesion]) -> list[tuple[str, Any]]:
    return [(box_text(part.box), dense(part.mask)) for part in parts]


def _parts(rows: list[tuple[str, NDArray[np.uint8], dict[str, Any]]], table: Table) -> list[Lesion]:
    return [
        Lesion(box_slices(box, mask.ndim), mask, {name: cells.item(i) for name, cells in table.items()}, settings)
        for i, (box, mask, settings) in enumerate(rows)
    ]


class _Problem:
    """An image and its prompts, gathered as the command line gathers them."""

    def __init__(self, call: Call, image: Any, prompt: Prompts | None, seeds: Any, spacing: Spacing | None) -> None:
        header = header_of(image, np.shape(image))
        path = prompt if isinstance(prompt, PATHS) else None
        if path is not None:
            prompt = PromptFile.load(path, spacing)
        stored = prompt if isinstance(prompt, PromptFile) else None
        if stored or spacing is not None:
            known = merged_spacing(stored.spacing if stored else None, header.spacing)
            header = replace(header, spacing=merged_spacing(spacing, known))
        if path is not None:
            stored = PromptFile.load(path, header.spacing)
        self.pixels = call.grey(image, "image", header)
        self.grid = header.grid()
        self.shape = shape = tuple(self.pixels.shape)
        if stored and (1, *stored.shape)[-3:] != (1, *shape)[-3:]:
            raise ValueError(f"the prompt was made for an image of shape {stored.shape}, but this one has {shape}")

        hints = {name: call.options.pop(name) for name in _HINTS.intersection(call.options)}
        if hints:
            convert(hints, stroke=line_texts, background=line_texts, diameter=line_texts, box=self._box_texts)
        given = {name: value for name, value in call.options.items() if value is not None}
        self.options = {**(stored.options if stored else {}), **given}
        if header.padding is not None and self.options.get("padding") is None:
            self.options["padding"] = header.padding
        listed: Any = stored.lesions if stored else [prompt] if isinstance(prompt, Prompt) else prompt or ()
        self.lesions: Sequence[RawPrompt] = [raw_prompt(lesion, shape) for lesion in listed]
        if hints or seeds is not None or not self.lesions:
            painted = [] if seeds is None else _core.strokes_of(call.worker, self._seeds(call, seeds, header))
            self.lesions = _core.add_prompts(self.lesions, hints, painted, shape, header.spacing)

    def _box_texts(self, boxes: Any) -> list[str]:
        is_one = isinstance(boxes, str) or (len(boxes) > 0 and not isinstance(boxes[0], str | tuple | list))
        return [box_text(box, self.shape) for box in ([boxes] if is_one else boxes)]

    def _seeds(self, call: Call, seeds: Any, header: Header) -> _core.Pixels:
        if isinstance(seeds, Image):
            seeds = read_labels(seeds, Image(np.broadcast_to(0, self.shape), header=replace(header, colour=False)))
        if tuple(np.shape(seeds)) != self.shape:
            raise ValueError(f"seeds has the shape {tuple(np.shape(seeds))} but image has {self.shape}")
        return call.pixels(seeds, "seeds", np.uint8)

    def file(self, lesions: Sequence[RawPrompt]) -> PromptFile:
        return PromptFile([*map(prompt_from, lesions)], (1, *self.shape)[-3:], self.grid.spacing, dict(self.options))


@takes("Prompt", "Tumor")
def segment(
    image: ArrayInput | PathLike,
    prompt: Prompts | None = None,
    *,
    seeds: ArrayInput | PathLike | None = None,
    spacing: Spacing | None = None,
    **keywords: Unpack[Tumor],
) -> Result:
    """Separate up to 255 lesions from their surroundings.

    A box is slices, as in ``np.s_[40:55, 200:260, 120:180]``, and a line is points (z, y, x). The flags' texts
    work too.

    Parameters
    ----------
    image
        A CT or MR volume, one slice, or its file.
    prompt
        Lesions, or a prompt.json with its options. Strokes and seeds beside it are corrections.
    seeds
        Strokes as labels on the image's grid: 1 object, 2 background.
    spacing
        Millimetres, in place of the prompt's and the image's.
    **keywords

    Returns
    -------
    Result
    """
    scan, labels = loaded(image), loaded(seeds)
    with Call(keywords, scan, labels) as call:
        problem = _Problem(call, scan, prompt, labels, spacing)
        mask, (rows, table) = _core.tumor_segment(call.worker, problem.pixels, problem.lesions, problem.options)
        mask = call.result(mask, problem.grid)
        return Result(
            mask, table, _parts(rows, table), problem.file(problem.lesions), problem.grid, call.worker.used_device
        )


class Session:
    """One lesion under correction. Each change starts from the last flow, and gives the mask that `segment` would.

    Threads may share a session; their changes take turns.

    Attributes
    ----------
    lesion : Lesion
        The latest result.
    """

    @takes("Prompt", "Tumor")
    def __init__(
        self,
        image: ArrayInput | PathLike,
        prompt: Prompts | None = None,
        *,
        seeds: ArrayInput | PathLike | None = None,
        spacing: Spacing | None = None,
        **keywords: Unpack[Tumor],
    ) -> None:
        """Segment one lesion. The session keeps no reference to the image.

        Parameters
        ----------
        image, prompt, seeds, spacing
            As for `segment`.
        **keywords
        """
        scan, labels = loaded(image), loaded(seeds)
        self._call = HeldCall(keywords, scan, labels)
        with self._call as call:
            self._problem = problem = _Problem(call, scan, prompt, labels, spacing)
            if len(problem.lesions) != 1:
                raise ValueError(f"a session corrects one lesion, but {len(problem.lesions)} were given")
            self._session = _core.Session(call.worker, problem.pixels, problem.lesions[0], problem.options)
            del problem.pixels
            self._refresh()

    def _refresh(self) -> None:
        rows, self._table = self._session.lesions(len(self._problem.shape))
        self._prompt = self._session.prompt()
        self.lesion = _parts(rows, self._table)[0]

    @property
    def prompt(self) -> Prompt:
        """With the corrections so far."""
        return prompt_from(self._prompt)

    def _change(self, step: Callable[[_core.Worker], None]) -> Lesion:
        with self._call as call:
            try:
                step(call.worker)
            finally:
                # Ctrl-C may arrive just after a step has succeeded.
                self._refresh()
            return self.lesion

    def correct(self, stroke: Stroke) -> Lesion:
        """Add a stroke and solve again. A stroke that is refused leaves the session as it was."""
        return self._change(lambda worker: self._session.correct(worker, raw_stroke(stroke)))

    def undo(self) -> Lesion:
        """Take back the last correction. Raises ValueError if there is none."""
        return self._change(self._session.undo)

    def result(self) -> Result:
        """The mask on the whole grid, and the prompt to save."""
        with self._call as call:
            problem = self._problem
            mask = self._session.mask(call.worker, problem.shape, call.place is not None)
            prompt = problem.file([self._prompt])
            return Result(
                call.result(mask, problem.grid),
                self._table,
                [self.lesion],
                prompt,
                problem.grid,
                call.worker.used_device,
            )


def compare(
    found: Result | ArrayInput, truth: ArrayInput | PathLike, *, truth_label: int | None = None
) -> dict[str, Any]:
    """Dice, overlap rate and surface distances, named as in result.json.

    Parameters
    ----------
    found
        A mask, or a result. One whose boxes are one slice thick is compared on those slices alone.
    truth
        Labels on the same grid, or their file.
    truth_label
        The tumour's label there; otherwise every label but 0.
    """
    result = found if isinstance(found, Result) else None
    mask: Any = found.mask if isinstance(found, Result) else found
    grid = result.grid if result else header_of(mask, ()).grid()
    mask = Image(on_host(mask) != 0, header=grid)
    known = loaded(truth)
    labels = read_labels(on_host(known) if gpu_place(known) else known, mask)
    wanted = labels != 0 if truth_label is None else labels == truth_label
    spacing = merged_spacing(grid.spacing, header_of(known, ()).spacing)
    with Call() as call:
        agreement: dict[str, Any] = _core.tumor_compare(
            call.worker, dense(mask), _boxed(result.parts if result else ()), dense(wanted), spacing
        )
    return agreement

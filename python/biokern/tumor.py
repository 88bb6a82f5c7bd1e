"""Interactive tumour segmentation by minimum cut, in one slice or a volume."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from biokern import _core
from biokern._arrays import dense, gpu_place, on_host
from biokern._call import Call, HeldCall, Source, grid_header, host_source
from biokern._files import Mesh
from biokern._image import Header, header_of
from biokern._options import takes
from biokern._prompts import Prompt, PromptFile, Stroke, draw_stroke, strokes_of
from biokern._types import PATHS, Array, ArrayInput, PathLike, Spacing, Table
from biokern.keywords import Session as SessionKeywords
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
Channels = ArrayInput | PathLike | Sequence[ArrayInput | PathLike]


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
    grid
        The image's geometry.
    device, summary, settings
        As in result.json. Automatic settings are those of the first lesion.
    response
        The columns of response.csv; empty without a `baseline`.
    """

    mask: Array
    lesions: Table
    parts: list[Lesion]
    prompt: PromptFile
    grid: Header
    device: str
    summary: dict[str, Any]
    settings: dict[str, Any]
    response: Table = field(default_factory=dict)

    def surface(self) -> Mesh:
        """The smoothed surfaces, in patient coordinates if the image has them. Needs the spacing."""
        with Call() as call:
            return Mesh(*_core.tumor_surface(call.worker, _boxed(self.parts), self.grid))


def _boxed(parts: Sequence[Lesion]) -> list[tuple[Any, Any]]:
    return [(part.box, dense(part.mask)) for part in parts]


def _result(call: Call, fields: dict[str, Any], mask: Any = None) -> Result:
    """Without a `mask` on the whole grid, the result has none."""
    table, grid = fields["lesions"], grid_header(fields["grid"])
    parts = [
        Lesion(measurements={name: cells.item(i) for name, cells in table.items()}, **part)
        for i, part in enumerate(fields["parts"])
    ]
    prompt = PromptFile._from_fields(fields["prompt"])
    placed = None if mask is None else call.result(mask, grid)
    record = call.worker.used_device, fields["summary"], fields["settings"], fields.get("response", {})
    return Result(placed, table, parts, prompt, grid, *record)


def _inputs(
    call: Call, image: Any, prompt: Prompts | None, seeds: Any, spacing: Spacing | None, channel: Channels
) -> tuple[Source, list[Source], Source | None, PromptFile | None, dict[str, Any]]:
    """The image, its channels, the seeds, the stored prompt and the keywords, as the library takes them."""
    labels: Source | None = None
    if seeds is not None:
        labels = (call.pixels(seeds, "seeds", np.uint8), None) if gpu_place(seeds) else host_source(seeds, False)
    keywords = {**call.options, "spacing": spacing}
    if isinstance(prompt, PATHS):
        keywords["prompt"], prompt = prompt, None
    elif prompt is not None and not isinstance(prompt, PromptFile):
        prompt = PromptFile([prompt] if isinstance(prompt, Prompt) else prompt, ())
    given = list(channel) if isinstance(channel, list | tuple) else [channel]
    keywords["channel"] = [each for each in given if isinstance(each, PATHS)]
    arrays = [host_source(each) for each in given if not isinstance(each, PATHS)]
    return call.grey(image, "image"), arrays, labels, prompt, keywords


@takes("Tumor")
def segment(
    image: ArrayInput | PathLike,
    prompt: Prompts | None = None,
    *,
    seeds: ArrayInput | PathLike | None = None,
    spacing: Spacing | None = None,
    channel: Channels = (),
    **keywords: Unpack[Tumor],
) -> Result:
    """Separate up to 255 lesions from their surroundings.

    A box is slices, as in ``np.s_[40:55, 200:260, 120:180]``, and a line is points (z, y, x). The flags' texts
    work too.

    Parameters
    ----------
    image
        A volume, one slice, or its file.
    prompt
        Lesions, or a prompt.json with its options. Strokes and seeds beside it are corrections.
    seeds
        Strokes as labels on the image's grid: 1 object, 2 background.
    spacing
        Millimetres, in place of the prompt's and the image's.
    channel
        Further sequences, or PET beside CT: on the same grid, or placed in the same patient coordinates.
    **keywords

    Returns
    -------
    Result
    """
    with Call(keywords, image, seeds) as call:
        fields = _core.tumor_segment(call.worker, *_inputs(call, image, prompt, seeds, spacing, channel))
        return _result(call, fields, fields["mask"])


class Session:
    """One lesion under correction. Each change starts from the last flow, and gives the mask that `segment` would.

    Threads may share a session; their changes take turns.

    Attributes
    ----------
    lesion : Lesion
        The latest result.
    """

    @takes("Session")
    def __init__(
        self,
        image: ArrayInput | PathLike,
        prompt: Prompts | None = None,
        *,
        seeds: ArrayInput | PathLike | None = None,
        spacing: Spacing | None = None,
        channel: Channels = (),
        **keywords: Unpack[SessionKeywords],
    ) -> None:
        """Segment one lesion. The session keeps no reference to the image.

        Parameters
        ----------
        image, prompt, seeds, spacing, channel
            As for `segment`.
        **keywords
        """
        self._call = HeldCall(keywords, image, seeds)
        self._session = _core.Session()
        with self._call as call:
            self._session.start(call.worker, *_inputs(call, image, prompt, seeds, spacing, channel))
            self._refresh()

    def _refresh(self) -> None:
        self._latest = _result(self._call, self._session.fields())
        self.lesion = self._latest.parts[0]

    @property
    def prompt(self) -> Prompt:
        """With the corrections so far."""
        return self._latest.prompt.lesions[0]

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
        return self._change(lambda worker: self._session.correct(worker, stroke))

    def undo(self) -> Lesion:
        """Take back the last correction. Raises ValueError if there is none."""
        return self._change(self._session.undo)

    def result(self) -> Result:
        """The mask on the whole grid, and the prompt to save."""
        with self._call as call:
            return _result(call, self._session.fields(), self._session.mask(call.worker, call.place is not None))


def compare(
    found: Result | ArrayInput, truth: ArrayInput | PathLike, *, truth_label: int | None = None, resample: bool = False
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
    resample
        Take the nearest labels from any other grid, instead of refusing it.
    """
    mask, grid, parts = (
        (found.mask, found.grid, found.parts) if isinstance(found, Result) else (found, header_of(found, ()).grid(), [])
    )
    with Call({"truth_label": truth_label}) as call:
        marked, labels = dense(on_host(mask) != 0), host_source(truth, False)
        agreement: dict[str, Any] = _core.tumor_compare(
            call.worker, marked, grid, _boxed(parts), labels, resample, call.options
        )
    return agreement

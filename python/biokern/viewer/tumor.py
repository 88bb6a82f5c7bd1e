"""Tumours: a box and strokes for each lesion, and its mask after every stroke."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
from napari.layers import Layer
from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QComboBox, QLabel, QSpinBox, QWidget

import biokern
from biokern import _core
from biokern._options import DEVICE, described
from biokern.tumor import Lesion, Prompt, PromptFile, Session, Stroke
from biokern.viewer import strokes
from biokern.viewer.layers import (
    BLUE,
    ORANGE,
    SKY,
    YELLOW,
    Box,
    Grid,
    Region,
    channel_layer,
    grid_shape,
    image_layer,
    labels_layer,
    redraw,
)
from biokern.viewer.mouse import Drag, Point, Tool
from biokern.viewer.options import Options, among
from biokern.viewer.panel import Panel
from biokern.viewer.widgets import button, column, row

Prompts = tuple[Prompt, ...]
#: By the prompt's index; a prompt that does not yet mark a lesion has none.
Lesions = dict[int, Lesion]


def _box(prompt: Prompt) -> Box | None:
    return cast(Box | None, prompt.box)


def _seeds_in(painted: Sequence[Stroke], box: Box | None) -> bool:
    return any(stroke.label == "object" and strokes.touches(stroke, box) for stroke in painted)


def _is_solvable(prompt: Prompt, options: Options) -> bool:
    return _seeds_in(prompt.strokes, _box(prompt)) or (prompt.box is not None and options.get("method") != "paper")


def _settled(prompt: Prompt) -> Prompt:
    """Strokes up to the first on the tumour shape the evidence; only later ones are corrections."""
    while _seeds_in(prompt.corrections, _box(prompt)) and not _seeds_in(prompt.strokes, _box(prompt)):
        prompt = Prompt(prompt.box, (*prompt.strokes, prompt.corrections[0]), prompt.corrections[1:])
    return prompt


def _overlap(first: Box | None, second: Box | None) -> bool:
    return not (first and second) or all(
        a.start < b.stop and b.start < a.stop for a, b in zip(first, second, strict=True)
    )


def _verdict(lesion: Lesion) -> str:
    sizes = lesion.measurements
    if sizes["finding"] == "absent":
        return "no lesion shows"
    if math.isnan(sizes["doubt"]):
        return _size(sizes)
    return f"{_size(sizes)}, doubt {sizes['doubt']:.2f}{': check it' if sizes['finding'] == 'doubtful' else ''}"


def _size(sizes: Mapping[str, Any]) -> str:
    if math.isnan(sizes["area_mm2"]):
        return f"{sizes['voxels']} voxels"
    extent = (
        f"{sizes['area_mm2']:.1f} mm²" if math.isnan(sizes["volume_mm3"]) else f"{sizes['volume_mm3'] / 1000:.2f} mL"
    )
    return f"{extent}, {sizes['diameter_mm']:.1f} mm across"


class TumorPanel(Panel[Prompts, Lesions]):
    command = "tumor"
    title = "Tumour"
    stored_marks = ("prompt",)
    drawn_marks = tuple(option.name for option in described("TumorMarks"))

    def read(self, options: Options) -> biokern.Image:
        image = super().read(options)
        self._sessions: dict[int, tuple[Options, Prompt, Session]] = {}
        self._reading = {name: options[name] for name in ("resample", "max_pixels") if name in options}
        self._channels: dict[str, biokern.Image] = {}
        # Converted once, and not for every new box.
        return image if image.header.colour else cast(biokern.Image, image.astype(np.float32))

    def restore(self, image: biokern.Image, stored: Options) -> tuple[Prompts, Options]:
        if "prompt" not in stored:
            return (Prompt(),), {}
        file = PromptFile._from_fields(_core.read_prompt(stored["prompt"], None, image.header.spacing))
        if tuple(file.shape) != grid_shape(image):
            raise ValueError(f"{stored['prompt']} is for an image of shape {file.shape}, not {grid_shape(image)}")
        is_own = file.spacing != image.header.spacing
        spacing = _core.text_of_option(self.command, "spacing", file.spacing) if is_own else None
        return tuple(file.lesions), {**file.options, "spacing": spacing}

    def compute(self, image: biokern.Image, marks: Prompts, options: Options) -> Lesions:
        # Without `progress`: a session would keep it, and cuts are short.
        keywords = among(options, [*described("TumorMethod"), DEVICE])
        paths = options.get("channel", [])
        if list(self._channels) != paths:
            self._sessions.clear()
            self._channels = {path: biokern.read(path, **self._reading) for path in paths}
        channels = [self._channels[path] for path in paths]
        ready = {index: prompt for index, prompt in enumerate(marks) if _is_solvable(prompt, options)}
        if any(_overlap(_box(a), _box(b)) for a, b in combinations(ready.values(), 2)):
            # A session knows nothing of the voxels that an earlier lesion takes.
            parts = biokern.tumor.segment(image, list(ready.values()), channel=channels, **keywords).parts
            return dict(zip(ready, parts, strict=True))
        return {index: self._advance(index, image, channels, prompt, keywords) for index, prompt in ready.items()}

    def _advance(
        self, index: int, image: biokern.Image, channels: list[biokern.Image], prompt: Prompt, keywords: Options
    ) -> Lesion:
        """Brings the lesion's session to `prompt`: by its corrections if nothing else changed."""
        options, reached, session = self._sessions.pop(index, ({}, Prompt(), None))
        if session is None or options != keywords or reached[:2] != prompt[:2]:
            session = Session(image, prompt, channel=channels, **keywords)
        else:
            shared = len(reached.corrections)
            while reached.corrections[:shared] != prompt.corrections[:shared]:
                session.undo()
                shared -= 1
            for stroke in prompt.corrections[shared:]:
                session.correct(stroke)
        self._sessions[index] = (keywords, prompt, session)
        return session.lesion

    def write(self, marks: Prompts, keywords: Options) -> Options:
        begun = [prompt for prompt in marks if prompt != Prompt()] or marks
        for prompt in begun:
            if not _is_solvable(prompt, keywords):
                raise ValueError(f"lesion {marks.index(prompt) + 1} has no object stroke; paint one, or delete it")
        biokern.tumor.segment(self.inputs[0], begun, **keywords)
        return {"prompt": Path("prompt.json")}

    def build(self) -> tuple[Mapping[str, Tool], QWidget]:
        self.chooser = QComboBox()
        self.chooser.activated.connect(lambda _: self._visit())
        self.width_field = QSpinBox(minimum=1, maximum=200, value=3, suffix=" pixels")
        self.first_slice, self.last_slice = QSpinBox(), QSpinBox()
        for field in self.first_slice, self.last_slice:
            field.setKeyboardTracking(False)
            field.valueChanged.connect(lambda _: self._set_slices())
        self._slice_row = row(QLabel("Box on slices"), self.first_slice, QLabel("to"), self.last_slice)
        tools = {
            "Box": Tool("Drag a box around the lesion, on its largest slice.", drag=self._drag_box),
            "Object": Tool("Click or paint inside the lesion.", drag=partial(self._drag_brush, "object")),
            "Background": Tool("Paint what is not tumour.", drag=partial(self._drag_brush, "background")),
        }
        lesions = row(self.chooser, button("New", self._add_lesion), button("Delete", self._delete_lesion))
        return tools, column(lesions, self._slice_row, row(QLabel("Brush"), self.width_field))

    def make_layers(self, image: biokern.Image) -> list[Layer]:
        self.regions: list[Region] = []
        self._painted: list[Stroke] = []
        self.channel_layers: dict[str, Layer] = {}
        self.seeds = labels_layer(
            np.zeros(self.grid.shape, np.uint8), self.grid, "strokes", [YELLOW, BLUE], opacity=0.8
        )
        return [image_layer(image, self.grid, self.inputs[0].name), self.seeds]

    def show_marks(self, marks: Prompts) -> None:
        is_first = not self.regions
        while len(self.regions) < len(marks):
            self.regions.append(Region(self.grid, f"lesion {len(self.regions) + 1}", ORANGE, SKY))
            self.layers.append(self.regions[-1].layer)
            self.add_layers()
            self.viewer.layers.move(len(self.viewer.layers) - 1, self.viewer.layers.index(self.seeds))
        while len(self.regions) > len(marks):
            self.remove_layer(self.regions.pop().layer)
        for region, prompt in zip(self.regions, marks, strict=True):
            if prompt.box is not None and prompt.box != region.box:
                region.show(_box(prompt))
        chosen = min(max(self.chooser.currentIndex(), 0), len(marks) - 1)
        self.chooser.clear()
        self.chooser.addItems([f"Lesion {number + 1}" for number in range(len(marks))])
        self.chooser.setCurrentIndex(chosen)
        self._show_slices()
        self._show_strokes()
        if is_first:
            self._visit()

    def _show_strokes(self) -> None:
        wanted = [stroke for prompt in self.marks for stroke in (*prompt.strokes, *prompt.corrections)]
        if wanted != self._painted:
            strokes.paint(self.seeds.data, self._painted, erase=True)
            strokes.paint(self.seeds.data, wanted)
            self._painted = wanted
            redraw(self.seeds)

    def _show_slices(self) -> None:
        box = _box(self._prompt)
        self._slice_row.setEnabled(box is not None)
        for field, value in (
            (self.first_slice, box[0].start if box else 0),
            (self.last_slice, box[0].stop - 1 if box else 0),
        ):
            with QSignalBlocker(field):
                field.setMaximum(self.grid.shape[0] - 1)
                field.setValue(value)

    def _show_channels(self) -> None:
        """Each lies just above the image, hidden until the user asks for it."""
        channels = self._channels
        for path in self.channel_layers.keys() - channels.keys():
            self.remove_layer(self.channel_layers.pop(path))
        for path, channel in channels.items():
            if path in self.channel_layers or self.image is None:
                continue
            if (layer := channel_layer(channel, self.image, self.grid, Path(path).name)) is not None:
                self.channel_layers[path] = layer
                self.layers.append(layer)
                self.add_layers()
                self.viewer.layers.move(len(self.viewer.layers) - 1, self.viewer.layers.index(self.layers[0]) + 1)

    def show_result(self, result: Lesions | None) -> None:
        self._show_channels()
        facts = {}
        for index, (region, prompt) in enumerate(zip(self.regions, self.state.marks or (), strict=True)):
            lesion = (result or {}).get(index)
            region.show(lesion.box if lesion else _box(prompt), lesion.mask if lesion else None)
            wanted = None if result is None else "needs an object stroke" if prompt.box else "needs a box"
            facts[f"Lesion {index + 1}"] = _verdict(lesion) if lesion else wanted
            if lesion and index == self.chooser.currentIndex():
                self.form.show_automatic(lesion.settings)
        self.view_changed()
        self.facts.list(facts)

    def view_changed(self) -> None:
        """napari outlines a layer on every slice, also beyond it."""
        for region in self.regions:
            here = np.rint(self.layers[0].world_to_data(self.viewer.dims.point))
            across = [axis for axis in range(3) if axis not in self._plane]
            box = region.box
            region.layer.bounding_box.visible = bool(box and all(box[i].start <= here[i] < box[i].stop for i in across))

    @property
    def _plane(self) -> list[int]:
        """The image's axes that are on the screen."""
        return [axis + 3 - self.viewer.dims.ndim for axis in self.viewer.dims.displayed]

    @property
    def _prompt(self) -> Prompt:
        return self.marks[self.chooser.currentIndex()]

    def _replace(self, prompt: Prompt) -> None:
        index = self.chooser.currentIndex()
        self.edit((*self.marks[:index], _settled(prompt), *self.marks[index + 1 :]))

    def _visit(self) -> None:
        """Goes to the middle of the chosen lesion."""
        self._show_slices()
        box = _box(self._prompt)
        self.toolbar.choose("Object" if box or self._prompt.strokes else "Box")
        if box:
            middle = [(part.start + part.stop) // 2 for part in box]
            self.viewer.dims.set_point(range(-3, 0), self.layers[0].data_to_world(middle))

    def _add_lesion(self) -> None:
        if self.state.marks:
            self.edit((*self.marks, Prompt()))
            self.chooser.setCurrentIndex(len(self.marks) - 1)
            self._visit()

    def _delete_lesion(self) -> None:
        if self.state.marks:
            index = self.chooser.currentIndex()
            self.edit(self.marks[:index] + self.marks[index + 1 :] or (Prompt(),))
            self._visit()

    def _set_slices(self) -> None:
        first, last = sorted([self.first_slice.value(), self.last_slice.value()])
        if box := _box(self._prompt):
            self._replace(self._prompt._replace(box=(slice(first, last + 1), *box[1:])))

    def _drag_box(self, start: Point) -> Drag:
        region, box = self.regions[self.chooser.currentIndex()], None
        while (end := (yield)) is not None:
            box = _deepened(self.grid, self.grid.box_between(start, end), self._plane, _box(self._prompt))
            region.show(box)
        if box is None or min(box[axis].stop - box[axis].start for axis in self._plane) < 3 or box == self._prompt.box:
            self.show_result(self.result)
        else:
            self._replace(self._prompt._replace(box=box))
            self.toolbar.choose("Object")

    def _drag_brush(self, label: Literal["object", "background"], start: Point) -> Drag:
        if label == "background" and self._prompt == Prompt():
            self.message.say("Drag a box around the lesion, or click in it, first.")
            return
        parts, ends = [], np.array([start, start])
        while True:
            parts.append(strokes.brush(self.grid, self._plane, ends, self.width_field.value()))
            if np.any(self.seeds.data[tuple(parts[-1].T)] != strokes.VALUES[label]):
                self.seeds.data[tuple(parts[-1].T)] = strokes.VALUES[label]
                redraw(self.seeds)
            if (end := (yield)) is None:
                break
            ends = np.array([ends[1], end])
        pixels = np.concatenate(parts)
        stroke = Stroke(label, strokes.runs_of(pixels) if len(pixels) else ())
        self._painted.append(stroke)
        if stroke.runs and strokes.touches(stroke, _box(self._prompt)):
            self._replace(self._prompt._replace(corrections=(*self._prompt.corrections, stroke)))
        else:
            self._show_strokes()
            self.message.say(f"Not applied: the stroke lies outside the box of {self.chooser.currentText().lower()}.")


def _deepened(grid: Grid, flat: Box, plane: list[int], earlier: Box | None) -> Box:
    """A rectangle as a box: as deep as the `earlier` one if it lies in that, or else as deep as it is wide."""
    (depth,) = {0, 1, 2} - set(plane)
    here = flat[depth].start
    if earlier and earlier[depth].start <= here < earlier[depth].stop:
        part = earlier[depth]
    else:
        width = np.mean([(flat[axis].stop - flat[axis].start) * grid.scale[axis] for axis in plane])
        half = max(round(width / 2 / grid.scale[depth]), 1)
        part = slice(max(here - half, 0), min(here + half + 1, grid.shape[depth]))
    return (*flat[:depth], part, *flat[depth + 1 :])

"""What the four methods share: a history of edits, computing in the background, the mouse, and saving."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import napari
import numpy as np
from napari.layers import Layer
from qtpy.QtWidgets import QScrollArea, QTabWidget, QVBoxLayout, QWidget

import biokern
from biokern._options import DEVICE, Option, described, options_of
from biokern._warnings import BiokernWarning, collected_warnings
from biokern.viewer import saving
from biokern.viewer.background import Background, ProgressBar
from biokern.viewer.layers import Grid, grid_shape
from biokern.viewer.mouse import Tool, ToolBar
from biokern.viewer.options import Options, OptionsForm, among, as_flags, without_defaults
from biokern.viewer.results import Task, write_notes
from biokern.viewer.widgets import Message, Text, button, message_of, row

Marks = TypeVar("Marks")
Result = TypeVar("Result")


@dataclass(frozen=True)
class State(Generic[Marks]):
    """All that decides a result, apart from the files. `marks` is None until those have been read."""

    options: Options
    marks: Marks | None


@dataclass
class Outcome(Generic[Marks, Result]):
    """As much as could be made of a state."""

    state: State[Marks]
    image: biokern.Image | None = None
    result: Result | None = None
    error: str = ""
    warnings: list[BiokernWarning] = field(default_factory=list)


class Panel(QWidget, Generic[Marks, Result]):
    """One method on one set of files. Edits make new states, and the layers show the latest one's result."""

    command: ClassVar[str]
    title: ClassVar[str]
    rank: ClassVar[int] = 3
    #: The library's group of the options that decide what is read.
    reading: ClassVar[str] = "Read"
    #: The command's options that bring earlier marks, and those for marks that the mouse makes here.
    stored_marks: ClassVar[Sequence[str]]
    drawn_marks: ClassVar[Sequence[str]] = ()

    # These run in the background.

    def read(self, options: Options) -> biokern.Image:
        """Real values with `rank` axes, and perhaps colour."""
        image = biokern.read(self.inputs[0], **options)
        shape = (1,) * self.rank + grid_shape(image)
        if np.iscomplexobj(image) or np.prod(shape[: -self.rank]) > 1:
            raise ValueError(
                f"{self.inputs[0]} holds {image.dtype} values of shape {image.shape}, but {self.command} takes real "
                f"ones on up to {self.rank} axes; choose another method, or set variable or volume"
            )
        return biokern.Image(np.reshape(image, shape[-self.rank :] + (3,) * image.header.colour), header=image.header)

    def restore(self, image: biokern.Image, stored: Options) -> tuple[Marks, Options]:
        """The marks that `stored_marks` bring, and the options that are stored with them."""
        raise NotImplementedError

    def compute(self, image: biokern.Image, marks: Marks, options: Options) -> Result:
        raise NotImplementedError

    def write(self, marks: Marks, keywords: Options) -> Options:
        """Runs the task on the files; `keywords` name its folder. Returns the `stored_marks` that replay `marks`.

        Those that are files are named as in that folder.
        """
        raise NotImplementedError

    # These run on the interface's thread.

    def build(self) -> tuple[Mapping[str, Tool], QWidget]:
        """The tools by name, and the method's own widgets."""
        raise NotImplementedError

    def grid_of(self, image: biokern.Image, result: Result | None) -> Grid:
        return Grid.of(grid_shape(image), image.header.spacing)

    def make_layers(self, image: biokern.Image) -> list[Layer]:
        """On `grid`, with the image first."""
        raise NotImplementedError

    def show_marks(self, marks: Marks) -> None:
        """Called at once after an edit."""

    def tool_changed(self) -> None:
        """Called when another tool is chosen."""

    def view_changed(self) -> None:
        """Called when another slice or plane is shown."""

    def show_result(self, result: Result | None) -> None:
        raise NotImplementedError

    @classmethod
    def all_options(cls) -> list[Option]:
        """Those of the form."""
        marks = {*cls.stored_marks, *cls.drawn_marks}
        return [*(option for option in options_of(cls.command) if option.name not in marks), DEVICE]

    @classmethod
    def mark_options(cls) -> list[Option]:
        return [option for option in options_of(cls.command) if option.name in cls.stored_marks]

    def __init__(self, viewer: napari.Viewer, task: Task) -> None:
        super().__init__()
        self.viewer = viewer
        self.inputs = [path.absolute() for path in task.inputs]
        self.layers: list[Layer] = []
        self.grid = Grid((), (), ())
        self.image: biokern.Image | None = None
        self.result: Result | None = None
        self.background = Background(self)
        self.state: State[Marks] = State(without_defaults(task.options, self.all_options()), None)
        self._stored = among(task.options, self.mark_options())
        self._past: list[State[Marks]] = []
        self._future: list[State[Marks]] = []
        self._saved = self._computed = self.state
        self._refusal = ""
        self._warned: set[str] = set()
        self._read: tuple[Options, biokern.Image, list[BiokernWarning]] | None = None
        self._folder = self.inputs[0].parent / f"{self.inputs[0].name.split('.')[0]}-{self.command.split()[0]}"
        self._lay_out()
        viewer.mouse_drag_callbacks.append(self._on_mouse)
        viewer.dims.events.connect(self._on_view)
        self._go_to(self.state)

    def _lay_out(self) -> None:
        self.facts, self.message, self.scale_note = Text("font-weight: bold"), Message(), Text()
        tools, own = self.build()
        self.toolbar = ToolBar(tools)
        self.toolbar.changed.connect(self.tool_changed)
        self.form = OptionsForm(self.command, self.all_options())
        self.form.edited.connect(self.set_option)
        self.form.refused.connect(self.message.say)
        scrolled = QScrollArea()
        scrolled.setWidget(self.form)
        scrolled.setWidgetResizable(True)
        self.tabs = QTabWidget()
        self.tabs.addTab(own, self.title)
        self.tabs.addTab(scrolled, "Options")
        self._progress = ProgressBar(self.background)
        self._undo, self._redo = button("Undo", self.undo), button("Redo", self.redo)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in [self.toolbar, self._progress, self.facts, self.message]:
            layout.addWidget(part)
        layout.addWidget(self.tabs, 1)
        layout.addWidget(self.scale_note)
        layout.addWidget(row(self._undo, self._redo, button("Save…", self.save)))

    @property
    def marks(self) -> Marks:
        if self.state.marks is None:
            raise ValueError("nothing has been read yet")
        return self.state.marks

    @property
    def unsaved(self) -> bool:
        return self.state != self._saved and self.state.marks is not None

    def keywords(self, options: Options) -> dict[str, Any]:
        """For the method's function, on the image as it was read."""
        read = among(options, described(self.reading))
        rest = {name: value for name, value in options.items() if name not in read}
        return {**rest, "progress": self.background.progress}

    def edit(self, marks: Marks) -> None:
        self._change(replace(self.state, marks=marks))

    def set_option(self, name: str, value: object) -> None:
        options = without_defaults({**self.state.options, name: value}, self.all_options())
        self._change(replace(self.state, options=options))

    def _change(self, state: State[Marks]) -> None:
        if state != self.state:
            self._past.append(self.state)
            self._future.clear()
            self._go_to(state)

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def _step(self, source: list[State[Marks]], other: list[State[Marks]]) -> None:
        if source:
            other.append(self.state)
            self._go_to(source.pop())

    def _go_to(self, state: State[Marks]) -> None:
        self.state = state
        self.background.submit(partial(self._evaluate, state), self._receive)
        self._progress.watch()
        self._show_state()

    def _show_state(self) -> None:
        self._undo.setEnabled(bool(self._past))
        self._redo.setEnabled(bool(self._future))
        self.form.show_given(self.state.options)
        if self.layers and self.state.marks is not None:
            self.show_marks(self.state.marks)

    def _image_for(self, options: Options, warnings: list[BiokernWarning]) -> biokern.Image:
        wanted = among(options, described(self.reading))
        if self._read is None or self._read[0] != wanted:
            with collected_warnings() as own:
                self._read = (wanted, self.read(wanted), own)
        warnings[:] = self._read[2]
        return self._read[1]

    def _evaluate(self, state: State[Marks]) -> Outcome[Marks, Result]:
        outcome = Outcome[Marks, Result](state)
        with collected_warnings() as outcome.warnings:
            try:
                outcome.image = self._image_for(state.options, outcome.warnings)
                marks = state.marks
                if marks is None:
                    marks, options = self.restore(outcome.image, self._stored)
                    outcome.state = State(without_defaults({**options, **state.options}, self.all_options()), marks)
                    outcome.image = self._image_for(outcome.state.options, outcome.warnings)
                outcome.result = self.compute(outcome.image, marks, outcome.state.options)
            except Exception as error:
                outcome.error = message_of(error)
        return outcome

    def _receive(self, outcome: Outcome[Marks, Result]) -> None:
        before = self._past[-1] if self._past else None
        if outcome.error and self.result is not None and before is self._computed and before.marks != self.state.marks:
            # This one edit is at fault, and would spoil every later one.
            self._refusal = f"Not applied: {outcome.error}"
            self._go_to(self._past.pop())
            return
        is_new = self.state.marks is None and outcome.state.marks is not None
        if is_new:
            self.state = self._saved = outcome.state
            self._past.clear()
            self._future.clear()
        self.result, self._computed = outcome.result, self.state
        if outcome.image is not None:
            is_new |= self._place_layers(outcome.image)
        if is_new:
            self._show_state()
        self.facts.say("")
        self.form.show_automatic({})
        if self.layers:
            self.show_result(self.result)
        self.message.say(
            "\n".join(filter(None, [self._refusal, outcome.error, *dict.fromkeys(map(str, outcome.warnings))]))
        )
        self._refusal, self._warned = "", {warning.code for warning in outcome.warnings}

    def _place_layers(self, image: biokern.Image) -> bool:
        """Makes them anew for another image or scale, and says so. Otherwise brings back any that were deleted."""
        grid = self.grid if image is self.image and self.result is None else self.grid_of(image, self.result)
        is_new = image is not self.image or grid != self.grid
        if is_new:
            self._remove_layers()
            self.image, self.grid = image, grid
            self.layers = self.make_layers(image)
            sizes = [
                f"{axis} {mm:.4g}"
                for axis, mm, unit in zip("xyz", grid.scale[::-1], grid.units[::-1], strict=False)
                if unit == "mm"
            ]
            self.scale_note.say(f"Spacing: {', '.join(sizes)} mm" if sizes else "The picture is not in millimetres.")
        self.add_layers()
        if is_new:
            self.viewer.canvas.overlays.scale_bar.visible = grid.units[-1] == "mm"
            self.viewer.reset_view()
        return is_new

    def add_layers(self) -> None:
        for layer in self.layers:
            if layer not in self.viewer.layers:
                self.viewer.add_layer(layer)
                self.viewer.layers.selection.active = self.layers[0]

    def remove_layer(self, layer: Layer) -> None:
        self.layers.remove(layer)
        if layer in self.viewer.layers:
            self.viewer.layers.remove(layer)

    def _remove_layers(self) -> None:
        layers, self.layers = self.layers, []
        for layer in reversed(layers):
            if layer in self.viewer.layers:
                self.viewer.layers.remove(layer)

    def detach(self) -> None:
        """Ends the panel, and takes its layers and callbacks out of the viewer."""
        self.hide()
        self.deleteLater()
        self.background.stop()
        self.viewer.mouse_drag_callbacks.remove(self._on_mouse)
        self.viewer.dims.events.disconnect(self._on_view)
        self._remove_layers()

    def _on_mouse(self, viewer: napari.Viewer, event: Any) -> Iterator[None]:
        if self.isVisible() and self.layers and self.state.marks is not None:
            yield from self.toolbar.follow(viewer, event, self.layers[0], self.grid)

    def _on_view(self, event: Any) -> None:
        if (
            self.layers
            and event.type in ("point", "order", "ndisplay")
            and self.viewer.dims.ndim >= len(self.grid.shape)
        ):
            self.view_changed()

    def save(self) -> bool:
        """Asks for a folder, and writes the command's result there."""
        folder = saving.choose_folder(self, self._folder)
        if folder is None:
            return False
        state, stored, unseen = self.state, dict[str, Any](), list[str]()

        def write(progress: object) -> None:
            with collected_warnings() as found:
                stored.update(self.write(self.marks, {**state.options, "output": folder, "progress": progress}))
            unseen.extend(str(warning) for warning in found if warning.code not in self._warned)

        try:
            saving.behind_dialog(self, write)
            texts = {name: text for name, text in stored.items() if isinstance(text, str)}
            write_notes(folder, {**state.options, **texts})
        except Exception as error:
            self.message.say(f"Not saved: {message_of(error)}")
            return False
        self._saved, self._folder = state, folder
        kept = {name: folder / value if isinstance(value, Path) else value for name, value in stored.items()}
        words = [*self.command.split(), *map(str, self.inputs), *as_flags({**state.options, **kept})]
        replay = shlex.join(["biokern", *words, "-o", "again"])
        self.message.say("\n".join([*unseen, f"Saved in {folder}. To replay it:", replay]))
        return True

    def may_close(self) -> bool:
        """Whether nothing would be lost, or the user has saved or given it up."""
        if not self.unsaved:
            return True
        question = f"The work on {self.inputs[0].name} is not saved."
        answer = saving.ask(self, question, saving.Button.Save | saving.Button.Discard)
        return answer == saving.Button.Discard or (answer == saving.Button.Save and self.save())

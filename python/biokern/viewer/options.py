"""The library's option descriptions, as flags and as a form."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from biokern import _core
from biokern._options import DEVICE, Option

#: By keyword, and only those that differ from their defaults.
Options = Mapping[str, Any]


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_each(command: str, option: Option, texts: Iterable[str]) -> list[Any]:
    """The values of an option that may repeat."""
    return [value for text in texts for value in _core.parse_option(command, option.name, text)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def parse(command: str, option: Option, text: str) -> Any:
    """What the user typed, as the library reads it; None for nothing. Raises ValueError."""
    if option == DEVICE or not text.strip():
        return text.strip() or None
    if option.is_list:
        return parse_each(command, option, [part.strip() for part in text.split(";") if part.strip()]) or None
    return _core.parse_option(command, option.name, text.strip())


def among(options: Options, wanted: Iterable[Option]) -> dict[str, Any]:
    return {option.name: options[option.name] for option in wanted if option.name in options}


def without_defaults(options: Options, known: Iterable[Option]) -> dict[str, Any]:
    return {each.name: options[each.name] for each in known if options.get(each.name) not in (None, each.default)}


def as_flags(options: Options) -> list[str]:
    texts = {name: str(value).lower() if isinstance(value, bool) else value for name, value in options.items()}
    return [f"{flag_of(name)}={text}" for name, value in texts.items() for text in _listed(value)]


class OptionsForm(QWidget):
    """A row for each option. An empty field stands for the default, or for the automatic value that it shows.

    Semicolons separate the values of an option that may repeat.
    """

    edited = Signal(str, object)
    refused = Signal(str)

    def __init__(self, command: str, options: Iterable[Option]) -> None:
        super().__init__()
        self._command = command
        self._options = {option.name: option for option in options}
        self.fields = {name: self._field(option) for name, option in self._options.items()}
        layout = QFormLayout(self)
        for name, field in self.fields.items():
            field.setToolTip(self._options[name].help)
            layout.addRow(name.replace("_", " "), field)

    def _field(self, option: Option) -> QWidget:
        emit = partial(self.edited.emit, option.name)
        if option.kind == "flag":
            box = QCheckBox()
            box.toggled.connect(emit)
            return box
        if option.choices:
            menu = QComboBox()
            menu.addItems(list(option.choices))
            menu.currentTextChanged.connect(emit)
            return menu
        line = QLineEdit()

        def finish() -> None:
            try:
                emit(parse(self._command, option, line.text()))
            except ValueError as error:
                line.undo()
                self.refused.emit(str(error))

        line.editingFinished.connect(finish)
        return line

    def show_given(self, given: Options) -> None:
        for name, field in self.fields.items():
            value = given.get(name, self._options[name].default)
            with QSignalBlocker(field):
                if isinstance(field, QCheckBox):
                    field.setChecked(bool(value))
                elif isinstance(field, QComboBox):
                    field.setCurrentText(value)
                elif isinstance(field, QLineEdit):
                    field.setText("; ".join(map(str, _listed(given.get(name, "")))))

    def show_automatic(self, used: Options) -> None:
        for name, field in self.fields.items():
            if isinstance(field, QLineEdit):
                value = used.get(name, self._options[name].default)
                field.setPlaceholderText(f"{value:.6g}" if isinstance(value, float) else str(value or ""))

"""Small Qt pieces."""

from collections.abc import Callable, Mapping
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from biokern.viewer.layers import ORANGE


def button(text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tip)
    widget.clicked.connect(lambda: action())
    return widget


def _box(layout: QHBoxLayout | QVBoxLayout, parts: tuple[QWidget, ...]) -> QWidget:
    box = QWidget()
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        layout.addWidget(part)
    box.setLayout(layout)
    return box


def row(*parts: QWidget) -> QWidget:
    return _box(QHBoxLayout(), parts)


def column(*parts: QWidget) -> QWidget:
    layout = QVBoxLayout()
    layout.setAlignment(Qt.AlignmentFlag.AlignTop)
    return _box(layout, parts)


class Text(QLabel):
    """Wrapped text that is never taken for markup, and takes no room when empty."""

    def __init__(self, style: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setStyleSheet(style)
        self.hide()

    def say(self, text: str) -> None:
        self.setText(text)
        self.setVisible(bool(text))

    def list(self, facts: Mapping[str, Any]) -> None:
        self.say("\n".join(f"{name}: {value}" for name, value in facts.items() if value is not None))


class Message(Text):
    def __init__(self) -> None:
        super().__init__(f"border-left: 3px solid {ORANGE}; padding: 4px")


def message_of(error: Exception) -> str:
    """The library's refusals speak for themselves; anything else needs its type."""
    return str(error) if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {error}"

"""The dialogs that stand between work and its loss."""

from collections.abc import Callable
from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog, QFileDialog, QMessageBox, QProgressDialog, QWidget

from biokern.viewer.background import Background
from biokern.viewer.results import NOTES, RECORD

Button = QMessageBox.StandardButton


def ask(parent: QWidget, question: str, buttons: Button) -> Button:
    """Cancel is always offered, and is the default."""
    box = QMessageBox(QMessageBox.Icon.Question, "biokern", question, buttons | Button.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(Button.Cancel)
    return Button(box.exec())


class _FolderDialog(QFileDialog):
    """Takes the name of a new folder as well as an existing one, which Qt's own dialogs do not."""

    def accept(self) -> None:
        QDialog.accept(self)


def choose_folder(parent: QWidget, suggestion: Path) -> Path | None:
    """A folder for a result; one that holds a result already only if the user agrees to replace it."""
    dialog = _FolderDialog(parent, "Save the result in a folder", str(suggestion.parent))
    dialog.setOptions(QFileDialog.Option.DontUseNativeDialog | QFileDialog.Option.ShowDirsOnly)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setLabelText(QFileDialog.DialogLabel.FileName, "Folder")
    dialog.setLabelText(QFileDialog.DialogLabel.Accept, "Save")
    dialog.selectFile(suggestion.name)
    if not dialog.exec():
        return None
    folder = Path(dialog.selectedFiles()[0])
    taken = (folder / RECORD).exists() or (folder / NOTES).exists()
    agreed = not taken or ask(parent, f"{folder} holds a result. Replace it?", Button.Yes) == Button.Yes
    return folder if agreed else None


def behind_dialog(parent: QWidget, write: Callable[[Callable[[str, float], None]], None]) -> None:
    """Runs ``write(progress)`` behind a dialog that can stop it, and raises what it raises."""
    dialog = QProgressDialog("Saving…", "Cancel", 0, 0, parent)
    background = Background(dialog)
    outcomes: list[Exception | None] = []

    def work() -> None:
        try:
            write(background.progress)
            outcomes.append(None)
        except Exception as error:
            outcomes.append(error)

    background.submit(work, lambda _: dialog.accept())
    is_cancelled = not dialog.exec()
    # A cancelled job may yet have finished, and its folder then stands.
    background.stop()
    dialog.deleteLater()
    if outcomes != [None]:
        raise ValueError("stopped") if is_cancelled or not outcomes[0] else outcomes[0]

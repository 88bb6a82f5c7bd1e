"""The dialogs that stand between work and its loss."""

from collections.abc import Sequence
from pathlib import Path

from qtpy.QtCore import QProcess, Qt
from qtpy.QtWidgets import QDialog, QFileDialog, QMessageBox, QProgressDialog, QWidget

from biokern.viewer.results import NOTES, RECORD, program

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


def run_program(parent: QWidget, arguments: Sequence[str]) -> None:
    """Runs `biokern` behind a dialog that can stop it. Raises ValueError with its message if it fails."""
    process = QProcess()
    dialog = QProgressDialog("Saving…", "Cancel", 0, 0, parent)
    process.finished.connect(dialog.accept)
    process.start(program(), list(arguments))
    if not process.waitForStarted(-1):
        raise OSError(f"{process.program()} did not start: {process.errorString()}")
    dialog.exec()
    if process.state() != QProcess.ProcessState.NotRunning:
        process.terminate()
        process.waitForFinished(-1)
    dialog.deleteLater()
    if process.exitStatus() != QProcess.ExitStatus.NormalExit or process.exitCode() != 0:
        raise ValueError(bytes(process.readAllStandardError().data()).decode(errors="replace").strip() or "stopped")

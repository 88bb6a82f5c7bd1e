"""Work off the interface's thread, of which only the latest counts."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from qtpy.QtCore import QObject, QTimer, Signal
from qtpy.QtWidgets import QProgressBar


class _SupersededError(Exception):
    pass


class Background(QObject):
    """Runs one job at a time. A newer job skips or cancels the older ones, whose results are never delivered."""

    _finished = Signal(int, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, "biokern")
        self._latest = self._running = 0
        self.busy = False
        self.share = 0.0
        self._finished.connect(self._deliver)

    def submit(self, job: Callable[[], Any], receive: Callable[[Any], None]) -> None:
        """`receive` gets what `job` returns or raises, on the interface's thread."""
        self._latest += 1
        self.busy = True
        self._thread.submit(self._run, self._latest, job, receive)

    def progress(self, stage: str, share: float) -> None:
        """The library's progress callback, through which a stale job ends early."""
        if self._running != self._latest:
            raise _SupersededError
        self.share = share

    def stop(self) -> None:
        """Drops all jobs, and waits until the running one has noticed."""
        self._latest += 1
        self.busy = False
        self._thread.submit(int).result()

    def _run(self, number: int, job: Callable[[], Any], receive: Callable[[Any], None]) -> None:
        if number != self._latest:
            return
        self._running, self.share = number, 0.0
        try:
            outcome = job()
        except Exception as error:
            outcome = error
        self._finished.emit(number, receive, outcome)

    def _deliver(self, number: int, receive: Callable[[Any], None], outcome: object) -> None:
        if number == self._latest:
            self.busy = False
            receive(outcome)


class ProgressBar(QProgressBar):
    """Moves only during slow jobs: each step redraws the whole window at once, which would hold up a quick one."""

    def __init__(self, background: Background) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.setStyleSheet("min-height: 4px; max-height: 4px; border: none; margin: 0; padding: 0")
        self.setValue(0)
        self._background = background
        self._timer = QTimer(self, interval=300)
        self._timer.timeout.connect(self._step)

    def watch(self) -> None:
        self._timer.start()

    def _step(self) -> None:
        self.setValue(round(5 + 95 * self._background.share) if self._background.busy else 0)
        if not self._background.busy:
            self._timer.stop()

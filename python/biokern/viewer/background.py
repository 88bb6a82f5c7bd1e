"""Work off the interface's thread, of which only the latest counts."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from qtpy.QtCore import QObject, Signal


class _SupersededError(Exception):
    pass


class Background(QObject):
    """Runs one job at a time. A newer job skips or cancels the older ones, whose results are never delivered."""

    _finished = Signal(int, object, object)
    progressed = Signal(float)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, "biokern")
        self._latest = self._running = 0
        self.busy = False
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
        self.progressed.emit(share)

    def stop(self) -> None:
        """Drops all jobs, and waits until the running one has noticed."""
        self._latest += 1
        self.busy = False
        self._thread.submit(int).result()

    def _run(self, number: int, job: Callable[[], Any], receive: Callable[[Any], None]) -> None:
        if number != self._latest:
            return
        self._running = number
        try:
            outcome = job()
        except Exception as error:
            outcome = error
        self._finished.emit(number, receive, outcome)

    def _deliver(self, number: int, receive: Callable[[Any], None], outcome: object) -> None:
        if number == self._latest:
            self.busy = False
            receive(outcome)

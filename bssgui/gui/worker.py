"""Steps a run on another thread, which leaves its latest state in one slot."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, QTimer, Signal

from bssgui.engine.result import Result
from bssgui.engine.run import Progress, Run
from bssgui.errors import BssguiError
from bssgui.gui.pace import Pace
from bssgui.gui.tasks import Tasks

_LOOK_MS = 40


@dataclass
class _Job:
    """What the two threads share. `gate` guards `allowed` and `cancelled`."""

    allowed: float
    """How many more iterations may run before the worker waits."""
    cancelled: bool = False
    progress: Progress | None = None
    result: Result | None = None
    began_s: float = field(default_factory=time.monotonic)
    gate: threading.Condition = field(default_factory=threading.Condition)

    def allow(self, iterations: float) -> None:
        with self.gate:
            self.allowed = iterations
            self.gate.notify()

    def drive(self, make_run: Callable[[], Run]) -> Result | None:
        run = make_run()
        for progress in run:
            self.progress, self.result = progress, progress.result or self.result
            with self.gate:
                self.allowed -= progress.result is not None
                # Work with nothing to show is passed over, so that a pause always has a picture.
                self.gate.wait_for(lambda: self.allowed > 0 or self.result is None or self.cancelled)
            if self.cancelled:
                return None
        return run.result


class Runner(QObject):
    state_changed = Signal()
    """`running` or `paused` has changed."""
    progressed = Signal()
    """`stage`, `fraction` or `result` has."""
    finished = Signal(object)
    """With the `Result`, just before `running` turns false."""

    def __init__(self, tasks: Tasks, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.stage, self.fraction, self.paused = "", 0.0, False
        self.result: Result | None = None
        """The running separation as of its latest iteration."""
        self.dispensable = False
        """Whether the run is none of the user's own, and may be stopped without asking. `start` resets it."""
        self.n_started = 0
        self.pace = Pace()
        self._tasks = tasks
        self._job: _Job | None = None
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._look)

    @property
    def running(self) -> bool:
        return self._job is not None

    @property
    def spent_s(self) -> float:
        """How long ago the running separation began."""
        return time.monotonic() - self._job.began_s if self._job else 0.0

    def start(self, make_run: Callable[[], Run], paused: bool = False) -> None:
        """Start a run in place of any other. If `paused`, it waits after its first iteration."""
        self.cancel()
        job = self._job = _Job(0)
        self.stage, self.fraction = "Starting", 0.0
        self.dispensable, self.n_started = False, self.n_started + 1
        self._set_pace(paused, 1)
        self._tasks.run(self, lambda: self._drive(job, make_run), self._finish, self._refuse)
        self._timer.start()

    def pause(self) -> None:
        self._set_pace(True, 0)

    def step(self) -> None:
        """Run one more iteration, then wait."""
        self._set_pace(True, 1)

    def resume(self) -> None:
        self._set_pace(False)

    def cancel(self) -> None:
        """Answers at once: the worker is left to stop at its next iteration."""
        if self._job:
            self._job.cancelled = True
            self._job.allow(0)
            self._tasks.cancel(self)
            self._stop()

    def _set_pace(self, paused: bool, iterations: int = 0) -> None:
        if self._job:
            self.paused, self.pace = paused, Pace(self.fraction)
            self._job.allow(iterations if paused else float("inf"))
            self.state_changed.emit()

    def _drive(self, job: _Job, make_run: Callable[[], Run]) -> Result | None:
        try:
            return job.drive(make_run)
        except BssguiError:
            raise
        except Exception:
            self._tasks.post(lambda: self._stop() if job is self._job else None)
            raise

    def _look(self) -> None:
        if self._job and (progress := self._job.progress):
            latest = progress.stage, progress.fraction, self._job.result
            if latest != (self.stage, self.fraction, self.result):
                self.stage, self.fraction, self.result = latest
                self.progressed.emit()

    def _finish(self, result: Result | None) -> None:
        self.finished.emit(result)
        self._stop()

    def _refuse(self, error: BssguiError) -> None:
        self._stop()
        self._tasks.refused.emit(str(error))

    def _stop(self) -> None:
        self._timer.stop()
        self._job, self.result, self.paused = None, None, False
        self.state_changed.emit()

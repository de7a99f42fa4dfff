"""Work that the user waits for."""

import threading
from collections.abc import Callable

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QDialog, QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from bssgui.engine.exporting.export import Report
from bssgui.errors import OutputError, sentence_for
from bssgui.gui.pace import Pace
from bssgui.gui.widgets import Line, button, describe

_UNSEEN_MS, _LOOK_MS = 300, 20


class Cancelled(BaseException):
    """Like Ctrl-C, it is no failure of the work, so what handles failures lets it pass."""


class Watch:
    """The slot in which a worker leaves its progress, and finds that it is no longer wanted."""

    def __init__(self) -> None:
        self.stage, self.fraction, self.cancelled = "", 0.0, False
        self._pace = Pace()

    def report(self, stage: str, fraction: float) -> None:
        if self.cancelled:
            raise Cancelled
        if fraction < self.fraction:
            self._pace = Pace()
        self.stage, self.fraction = stage, fraction

    @property
    def words(self) -> str:
        return ", ".join(filter(None, [self.stage, self._pace.words(self.fraction)]))


class _Waiting(QDialog):
    def __init__(self, parent: QWidget, title: str, watch: Watch, cancellable: bool) -> None:
        super().__init__(parent, modal=True)
        self.setWindowTitle(title)
        self.setMinimumWidth(380)
        self._watch = watch
        self.words = Line(f"{title}…")
        self.bar = describe(QProgressBar(maximum=1000 * cancellable, textVisible=False), title, title)
        self.bar.setMaximumHeight(8)
        self.cancel = button("Cancel", "Stop, and leave the files as they were", self.reject)
        row = QHBoxLayout()
        row.addWidget(self.words, 1)
        row.addWidget(self.cancel)
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addWidget(self.bar)
        column.addLayout(row)
        self.cancel.setVisible(cancellable)

    def reject(self) -> None:
        """It stays until the worker has cleared up."""
        self._watch.cancelled = True
        self.cancel.setEnabled(False)

    def refresh(self) -> None:
        self.words.setText(self._watch.words or self.words.text())
        self.bar.setValue(round(1000 * self._watch.fraction))


def wait_for[T](parent: QWidget, title: str, work: Callable[[Report], T], cancellable: bool = True) -> T:
    """Run `work` on another thread while the window stays alive, with a progress dialog if it takes a while.

    Raises what `work` raised, or `Cancelled`.
    """
    watch, values, errors = Watch(), list[T](), list[BaseException]()

    def attempt() -> None:
        try:
            values.append(work(watch.report))
        except (OSError, MemoryError) as error:
            errors.append(OutputError(sentence_for(error)))
        except BaseException as error:
            errors.append(error)

    def look() -> None:
        dialog.refresh()
        if not thread.is_alive():
            loop.quit()

    thread = threading.Thread(target=attempt, name="bssgui-task")
    dialog = _Waiting(parent, title, watch, cancellable)
    loop, timer = QEventLoop(dialog), QTimer(dialog, interval=_LOOK_MS)
    timer.timeout.connect(look)
    thread.start()
    timer.start()
    patience = QTimer(dialog, singleShot=True)
    patience.timeout.connect(loop.quit)
    patience.start(_UNSEEN_MS)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    patience.stop()
    if thread.is_alive():
        dialog.show()
        loop.exec()
    watch.cancelled = True  # the loop also ends if the application is told to quit
    thread.join()
    timer.stop()
    dialog.accept()
    dialog.deleteLater()
    if errors:
        raise errors[0]
    return values[0]

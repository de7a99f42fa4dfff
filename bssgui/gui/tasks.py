"""Runs functions off the GUI thread and hands their results back to it."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from bssgui.errors import BssguiError

_CLOSING_S = 3.0


@dataclass(eq=False)
class _Task:
    work: Callable[[], Any]
    done: Callable[[Any], object] | None
    failed: Callable[[BssguiError], object] | None
    wanted: bool = True


class Tasks(QObject):
    """One task runs at a time for each key, and only the latest waits behind it, so nothing queues up."""

    refused = Signal(str)
    """The sentence of a `BssguiError` that had no `failed` to go to."""
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: dict[Hashable, _Task] = {}
        self._waiting: dict[Hashable, _Task] = {}
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._own = threading.local()
        self._closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._running and not any(thread.is_alive() for thread in self._threads)

    def busy(self, key: Hashable) -> bool:
        return key in self._running

    def run[T](
        self,
        key: Hashable,
        work: Callable[[], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[BssguiError], object] | None = None,
    ) -> None:
        """Call `work()` on another thread, then `done(value)` or `failed(error)` on the GUI thread.

        Results for one key arrive in order, the last request's last. Any other exception is raised on the GUI thread.
        """
        if not self._closed:
            self._waiting[key] = _Task(work, done, failed)
            self._start(key)

    def cancel(self, key: Hashable) -> None:
        """Drop whatever was asked for under `key`. Work that has begun runs on unheard, and holds nothing up."""
        self._waiting.pop(key, None)
        if key in self._running:
            self._running.pop(key).wanted = False

    def wanted(self) -> bool:
        """For work to ask, on its own thread: whether anyone still waits for it."""
        return self._own.task.wanted and not self._closed

    def post(self, call: Callable[[], object]) -> None:
        """From any thread: have the GUI thread make `call`, as when reporting progress."""
        with self._lock:
            if not self._closed:
                self._posted.emit(call)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._running.clear()
        self._waiting.clear()
        deadline = time.monotonic() + _CLOSING_S
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _start(self, key: Hashable) -> None:
        if key in self._waiting and key not in self._running:
            task = self._running[key] = self._waiting.pop(key)
            thread = threading.Thread(target=self._work, args=(key, task), name="bssgui-task", daemon=True)
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()

    def _work(self, key: Hashable, task: _Task) -> None:
        self._own.task = task
        try:
            self.post(partial(self._finish, key, task, task.work(), None))
        except Exception as error:
            self.post(partial(self._finish, key, task, None, error))

    def _finish(self, key: Hashable, task: _Task, value: Any, error: Exception | None) -> None:
        if not task.wanted:
            return
        del self._running[key]
        self._start(key)
        if error is None:
            if task.done:
                task.done(value)
        elif not isinstance(error, BssguiError):
            raise error
        elif task.failed:
            task.failed(error)
        else:
            self.refused.emit(str(error))

    def _call(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()

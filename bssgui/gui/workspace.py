"""The open project and the parts that work on it. Every view and dialog is given the workspace, and nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from bssgui.engine.checking.checkup import Checkup, check
from bssgui.engine.result import Result
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.errors import BssguiError, InputError
from bssgui.gui.display import Display
from bssgui.gui.listening import Listener
from bssgui.gui.look.theme import LIGHT
from bssgui.gui.numerals import clock
from bssgui.gui.selection import Selection, Watched
from bssgui.gui.tasks import Tasks
from bssgui.gui.tracks import gathered, joinable
from bssgui.gui.worker import Runner
from bssgui.methods.catalogue import method_named
from bssgui.project.matching import names_left_behind
from bssgui.project.project import KeptRun, Project
from bssgui.project.storage import is_project

_RETRY_MS = 50


@dataclass(frozen=True)
class Notice:
    """A sentence for the strip under the toolbar, with a button if there is something to do about it."""

    text: str
    level: str = "notice"
    """notice, warning or error."""
    button_text: str = ""
    on_click: Callable[[], object] | None = None


class Workspace(QObject):
    project_replaced = Signal()
    """Another project is open, or none."""
    project_changed = Signal()
    """Anything in the project is different. It also follows `project_replaced`."""
    result_changed = Signal()
    """`result` is different: an iteration came, or the user scrubbed, edited or chose another run."""
    settings_changed = Signal()
    display_changed = Signal()
    theme_changed = Signal()
    loading_changed = Signal()
    loaded_changed = Signal()
    rehearsing_changed = Signal()
    run_kept = Signal(object, object)
    """A run has finished: its `KeptRun`, and the one that was current until then, if any."""
    acting = Signal()
    """A command or a question is about to use the project: the moment to enter what is half typed."""
    noticed = Signal(object)
    withdrawn = Signal(str)
    """Send the text of a notice that no longer holds, to have it taken down."""
    requested = Signal(str)
    """Send the key of a command or a side panel to have the window run or show it."""
    project_file_chosen = Signal(object)
    """What was given to `open` is a saved project, at this path."""
    closing = Signal()
    """The window is closing: the moment to stop threads and streams."""

    settings = Watched(Settings())
    """For the next run. Its marks come from the project."""
    display = Watched(Display())
    theme = Watched(LIGHT)
    loading = Watched("")
    """The name of what is being opened, if anything is."""
    loaded = Watched("")
    """How far that has come, such as "40 %", where it takes long enough to tell."""
    rehearsing = Watched(False)
    """Whether views should prepare every iteration in spare time, ready for scrubbing."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project: Project | None = None
        self.latest: Result | None = None
        """The running separation, or else the project's current one, at its last step."""
        self.result: Result | None = None
        """What is seen and heard: `latest` at the selection's step."""
        self.tasks = Tasks(self)
        self.selection = Selection(self)
        self.runner = Runner(self.tasks, self)
        self.listener = Listener(self.selection, self)
        self.guards: list[Callable[[], bool]] = []
        """Asked before the project is closed or replaced; one that answers False keeps it open."""
        self.run_guards: list[Callable[[], bool]] = []
        """The same, before a running separation is stopped to make way for something else."""
        self.quit_guards: list[Callable[[], bool]] = []
        """The same, before the window closes, for work that goes on whichever project is open."""
        self._shown: tuple[object, ...] = ()
        self._held_up: Callable[[], None] | None = None
        self._retry = QTimer(self, singleShot=True, interval=_RETRY_MS)
        self._retry.timeout.connect(lambda: self._held_up and self._held_up())
        self.tasks.refused.connect(self._report)
        self.listener.failed.connect(self._report)
        self.runner.finished.connect(self._keep)
        for signal in (
            self.runner.progressed,
            self.runner.state_changed,
            self.selection.step_changed,
            self.selection.aligned_changed,
        ):
            signal.connect(self._show_result)

    @property
    def checkup(self) -> Checkup:
        """The open project's, with the channels that the user has ticked."""
        assert self.project is not None
        return self.project.checkup.with_channels(self.settings.channels, self.settings.mend)

    def notify(
        self, text: str, level: str = "notice", button_text: str = "", on_click: Callable[[], object] | None = None
    ) -> None:
        self.noticed.emit(Notice(text, level, button_text, on_click))

    def open(self, paths: Sequence[Path], then: Callable[[], object] | None = None) -> None:
        """Open a saved project, or a recording: its file, or a file for each microphone, or a folder of those."""
        if len(paths) == 1 and is_project(paths[0]):
            self.project_file_chosen.emit(paths[0])
        elif paths:
            name, earlier = paths[0].name if len(paths) == 1 else f"{len(paths)} files", joinable(self.project)
            self.load(name, lambda: Project(check(gathered(paths, earlier, self._tell_share), self._tell_share)), then)

    def load(
        self,
        name: str,
        make: Callable[[], Project],
        then: Callable[[], object] | None = None,
        failed: Callable[[BssguiError], object] | None = None,
        agreed: bool = False,
    ) -> bool:
        """Make a project off the GUI thread and show it. If that fails, the open project stays.

        Returns False if the user chose to keep the open one. That can be worked on meanwhile, so the new one waits
        for any dialog to close, and the guards are asked again if there is new work. With `agreed`, the user has just
        answered them.
        """

        def done(project: Project) -> None:
            self._held_up = None
            if QGuiApplication.modalWindow():
                self._held_up = lambda: done(project)
                self._retry.start()
            elif self._work_so_far == given_up or self.may_close_project():
                self.set_project(project)
                if then:
                    then()

        def work() -> Project:
            try:
                return make()
            finally:
                if self.tasks.wanted():
                    self.tasks.post(lambda: setattr(self, "loading", "" if self.loading == name else self.loading))

        if not (agreed or self.may_close_project()):
            return False
        self.cancel_loading()
        self.loaded, self.loading, given_up = "", name, self._work_so_far
        self.tasks.run(self, work, done, failed)
        return True

    def cancel_loading(self) -> None:
        self.tasks.cancel(self)
        self.loading, self._held_up = "", None

    def may_stop_run(self) -> bool:
        return not self.runner.running or self.runner.dispensable or all(guard() for guard in self.run_guards)

    def may_close_project(self) -> bool:
        self.acting.emit()
        return self.may_stop_run() and all(guard() for guard in self.guards)

    def may_quit(self) -> bool:
        return all(guard() for guard in self.quit_guards) and self.may_close_project()

    def close_project(self) -> None:
        if self.may_close_project():
            self.set_project(None)

    def set_project(self, project: Project | None) -> None:
        """Show `project` at once, without asking the guards."""
        self.runner.cancel()
        if self.project:
            self.project.listeners.remove(self._project_changed)
            for run in self.project.runs:  # its undo steps form cycles, which Python is slow to collect
                run.result.release()
            # Neither an oracle nor the method of an example or a lesson is a choice for the user's next file.
            if self.project.scene or method_named(self.settings.method).needs_references:
                self.settings = Settings()
        self.settings = Settings(method=self.settings.method, options=self.settings.options)
        self.project, self.latest, self.result, self._shown = project, None, None, ()
        self.listener.set_checkup(project.checkup if project else None)
        self.selection.clear()
        self.selection.step, self.selection.aligned, self.selection.source = None, True, 0
        if project:
            project.listeners.append(self._project_changed)
            self.selection.view_s = (0.0, project.recording.duration_s)
            if project.result:
                self.settings = replace(project.result.settings, span_s=None)
        self.project_replaced.emit()
        self._project_changed()

    def show_run(self, run: KeptRun) -> None:
        """The toolbar takes its settings too, so that it does not name another method than the one in sight."""
        if self.project is None or run not in self.project.runs:
            return
        self.selection.step = None
        self.project.select(run)
        if not self.runner.running:
            self.settings = replace(run.result.settings, span_s=None)

    def separate(self, paused: bool = False, **changes: Any) -> bool:
        """Run with `settings`. `changes` to its fields, such as `span_s`, hold for this run alone.

        Returns False if no run began, as when the user chose to let another go on.
        """
        self.acting.emit()
        if (project := self.project) is None or not self.may_stop_run():
            return False
        settings = replace(self.settings, **{"marks": project.marks, **changes})
        self.selection.step = None
        if project.result:
            project.result.release()  # the new run needs the memory
        self.runner.start(lambda: Run(project.checkup, settings, project.references, prepare=True), paused)
        return True

    def close(self) -> None:
        self.closing.emit()
        self.cancel_loading()
        self.runner.cancel()
        self.listener.close()
        self.tasks.close()

    @property
    def _work_so_far(self) -> tuple[int, int]:
        return self.project.revision if self.project else 0, self.runner.n_started

    def _tell_share(self, share: float) -> None:
        if not self.tasks.wanted():
            raise InputError("Opening was cancelled.")
        self.tasks.post(lambda: setattr(self, "loaded", f"{100 * share:.0f} %"))

    def _report(self, sentence: str) -> None:
        self.notify(sentence, "error")

    def _keep(self, result: Result) -> None:
        assert self.project is not None
        before = self.project.current
        whole = before if before and not before.result.settings.span_s else None
        span = "–".join(clock(time_s, 0) for time_s in result.settings.span_s or ())
        kept = self.project.add_run(result, span and f"Trial of {span}")
        if span and whole:
            sentence = f"This is a trial of {span} alone. The whole recording is kept as “{whole.title}”."
            self.notify(sentence, "notice", "Back to the whole", lambda: self.show_run(whole))
        elif result.count_estimated and result.n_sources == 1:
            sentence = "Only one talker was found. People who sit in nearly one direction can be counted as one."
            two = partial(self.separate, n_sources=2, span_s=result.settings.span_s)
            self.notify(sentence, "notice", "Separate two", two)
        if before and not span:
            self._tell_of_lost_names(before, kept)
        self.run_kept.emit(kept, before)

    def _tell_of_lost_names(self, before: KeptRun, run: KeptRun) -> None:
        if lost := names_left_behind(before.result, run.result):
            sentence = f"No voice in this run is clearly {' or '.join(lost)}. “{before.title}” keeps its names."
            self.notify(sentence, "warning")

    def _project_changed(self) -> None:
        self._show_result()
        self.project_changed.emit()

    def _show_result(self) -> None:
        latest = self.runner.result or (self.project.result if self.project else None)
        step, aligned = self.selection.step, self.selection.aligned
        if (latest, step, aligned) == self._shown:
            return
        self._shown, self.latest, self.result = (latest, step, aligned), latest, latest
        if latest and (step is not None or not aligned):
            last = len(latest.steps) - 1
            self.result = latest.at(last if step is None else min(step, last), aligned)
        if latest and self.selection.source >= latest.n_sources:
            self.selection.source = 0
        self.listener.set_result(self.result)
        self.result_changed.emit()

"""Walks through a lesson, and sets the window up for each step."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from bssgui.engine.result import Result
from bssgui.engine.settings import Settings
from bssgui.gui.charts.view import ChartView
from bssgui.gui.display import Display
from bssgui.gui.lessons.lesson import Lesson, Step, lessons
from bssgui.gui.listening import MIXTURE
from bssgui.gui.panels import Panels
from bssgui.gui.workspace import Workspace
from bssgui.project.project import Project
from bssgui.project.simulated import simulate


class Guide(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, panels: Panels) -> None:
        super().__init__(workspace)
        self._workspace, self._panels = workspace, panels
        self._course = [(lesson, step) for lesson in lessons().values() for step in lesson.steps]
        self._place: int | None = None
        self._users_own: tuple[Display, list[str]] | None = None
        self._awaited: Settings | None = None
        workspace.project_replaced.connect(self._leave_if_elsewhere)
        workspace.runner.state_changed.connect(self._run_changed)

    @property
    def step(self) -> Step | None:
        return None if self._place is None else self._course[self._place][1]

    @property
    def lesson(self) -> Lesson:
        return self._course[self._place or 0][0]

    @property
    def number(self) -> int:
        """Of the step within its lesson, from 1."""
        return 1 + sum(lesson is self.lesson for lesson, _ in self._course[: self._place])

    def has_step(self, offset: int) -> bool:
        return self._place is not None and 0 <= self._place + offset < len(self._course)

    def begin(self, lesson: Lesson) -> None:
        self._go([each for each, _ in self._course].index(lesson))

    def move(self, offset: int) -> None:
        """Go on or back, into the neighbouring lesson if need be. Going on from the very last step leaves."""
        if self.has_step(offset):
            self._go((self._place or 0) + offset)
        elif offset > 0:
            self.leave()

    def leave(self) -> None:
        """The room, its runs and the panel stay open to explore; the lanes are as the user had them."""
        self._place = self._awaited = None
        if self._users_own:
            self._workspace.display, self._users_own = self._users_own[0], None
        self.changed.emit()

    def _go(self, place: int) -> None:
        workspace, room = self._workspace, self._course[place][1].setup.room
        project = workspace.project
        if project is None or project.scene != room or project.references is None:
            if not workspace.load(room.name, lambda: simulate(room), self._prepare):
                return
        elif workspace.may_stop_run():
            workspace.cancel_loading()
            workspace.tasks.post(self._prepare)
        else:
            return
        self._awaited = None
        self._users_own = self._users_own or (workspace.display, self._panels.opened)
        self._place = place
        self.changed.emit()

    def _prepare(self) -> None:
        """Make the step's run current, and first make that run if it is not there yet."""
        workspace, project, step = self._workspace, self._workspace.project, self.step
        if step is None or project is None or project.scene != step.setup.room:
            return
        settings = step.setup.settings
        workspace.runner.cancel()
        workspace.settings = settings or Settings()
        run = next((run for run in project.runs if run.result.settings == settings), None)
        self._arrange(step, project)
        if run or not settings:
            project.select(run)
            self._present(step, project)
        else:
            workspace.separate(marks=())
            self._awaited, workspace.runner.dispensable = settings, True

    def _run_changed(self) -> None:
        if self._awaited and not self._workspace.runner.running:
            awaited, self._awaited = self._awaited, None
            project, step = self._workspace.project, self.step
            if step and project and project.result and project.result.settings == awaited:
                self._present(step, project)

    def _arrange(self, step: Step, project: Project) -> None:
        workspace, selection, setup = self._workspace, self._workspace.selection, step.setup
        workspace.listener.pause()
        workspace.display = Display(
            kind=setup.lanes,
            top_hz=setup.top_hz,
            all_masks=setup.all_masks,
            residual=False,
            turns=False,
            colour_map=workspace.display.colour_map,
        )
        selection.clear()
        selection.pair, selection.hertz, selection.aligned = None, setup.hertz, True
        selection.band_hz = (setup.band_hz[0], setup.band_hz[1]) if setup.band_hz else None
        selection.view_s = (setup.view_s[0], setup.view_s[1]) if setup.view_s else (0.0, project.recording.duration_s)
        self._panels.show_only([setup.panel])
        self._panels.width_wanted.emit(self._panels.window().width() // 2)
        view = self._panels.views.get(setup.panel)
        if setup.chart and isinstance(view, ChartView):
            view.show_alone(setup.chart)

    def _present(self, step: Step, project: Project) -> None:
        workspace, listener = self._workspace, self._workspace.listener
        workspace.selection.step = step.setup.iteration - 1 if step.setup.iteration else None
        listener.listen(MIXTURE)
        if step.listen is None:
            return
        result, talker = project.result, step.listen - 1

        def play(track: int) -> None:
            if step is self.step and project is workspace.project:
                listener.listen(track)
                listener.seek(workspace.selection.view_s[0])
                listener.play()

        workspace.tasks.run(
            self, lambda: _source_of(talker, result, project) if result and talker >= 0 else MIXTURE, play
        )

    def _leave_if_elsewhere(self) -> None:
        """The sandbox may change the lesson's room, but any other recording ends the lesson."""
        project, step = self._workspace.project, self.step
        if step and not (project and project.scene and project.scene.name == step.setup.room.name):
            self._panels.show_only(self._users_own[1] if self._users_own else [])
            self.leave()


def _source_of(talker: int, result: Result, project: Project) -> int:
    """Sources come in no particular order, and a lesson must play the same voice from one run to the next."""
    assert project.references is not None
    return int(np.argmax(result.audio(mic=0) @ project.references[talker, 0]))

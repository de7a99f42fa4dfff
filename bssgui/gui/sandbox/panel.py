"""The Sandbox panel: arrange a room, and with one click render, separate and hear it."""

from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import NamedTuple

from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton

from bssgui.engine.evaluation.scoring import Scorer
from bssgui.engine.exporting.export_options import file_name
from bssgui.engine.settings import Settings
from bssgui.errors import BssguiError
from bssgui.gui.asking import ask, ask_where_to_save, home_of
from bssgui.gui.charts.subject import subject_of
from bssgui.gui.numerals import signed
from bssgui.gui.panels import Panel
from bssgui.gui.sandbox.draft import Draft, own_room
from bssgui.gui.sandbox.drawing import Outcome
from bssgui.gui.sandbox.forms import Forms
from bssgui.gui.sandbox.outcomes import outcomes_of
from bssgui.gui.sandbox.plan import Plan
from bssgui.gui.waiting import wait_for
from bssgui.gui.widgets import Line, button, describe, hbox, icon_button, tooltip, vbox, with_role
from bssgui.gui.workspace import Workspace
from bssgui.project import SUFFIX, storage
from bssgui.project.simulated import simulate
from bssgui.rooms.examples import Example, examples
from bssgui.rooms.scene import Scene

_ROOM_FOR_FORMS_PX = 400
_TRIES_SHOWN = 4


class _Try(NamedTuple):
    scene: Scene
    settings: Settings
    sdr_db: float


class Sandbox(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._scorer: Scorer | None = None
        self._asked: object = None
        self._outcomes: dict[int, Outcome] = {}
        self._tried: list[_Try] = []
        self._rendered: Scene | None = None
        """The draft as it was last sent to be rendered."""
        self._sending = False
        self.draft = Draft(self)
        self.draft.go_back_to_own()
        self.presets = describe(QPushButton("Presets"), "Presets", "Begin from the room of one of the examples")
        menu = QMenu(self.presets)
        for example in examples().values():
            menu.addAction(example.title, partial(self._take_preset, example))
        menu.addSeparator()
        self.own = menu.addAction("The last room that you arranged", self._go_back_to_own)
        menu.aboutToShow.connect(lambda: self.own.setEnabled(own_room() is not None))
        self.presets.setMenu(menu)
        self.go = button("Render and separate", "Simulate this room, separate it and play it", self._go, "primary")
        self.plan, self.status, self.forms = Plan(workspace, self.draft), Line(), Forms(self.draft)
        self.scores = icon_button("scores", "All scores", "Show all the scores", self._show_scores)
        self._lay_out()

        self.plan.activated.connect(self._go)
        self.plan.listened.connect(self._listen)
        self.draft.refused.connect(lambda sentence: self._say(sentence, "error"))
        for signal in (self.draft.scene_changed, self.draft.chosen_changed, workspace.loading_changed):
            signal.connect(self._show)
        for signal in (workspace.result_changed, workspace.project_changed, workspace.runner.state_changed):
            signal.connect(self._assess)
        workspace.project_replaced.connect(self._follow_project)
        workspace.project_changed.connect(self._note_saving)
        workspace.guards.append(self._may_close_project)
        self._follow_project()

    def event(self, event: QEvent) -> bool:
        """While the focus is here, undo and redo go through the changes to the room before those to the project."""
        if isinstance(event, QKeyEvent) and event.type() != QEvent.Type.KeyRelease:
            draft, keys = self.draft, QKeySequence.StandardKey
            for key, steps, run in ((keys.Undo, draft.earlier, draft.undo), (keys.Redo, draft.undone, draft.redo)):
                if steps and event.matches(key):
                    if event.type() == QEvent.Type.KeyPress:
                        run()
                    event.accept()
                    return True
        return super().event(event)

    def showEvent(self, event: QShowEvent) -> None:
        self._assess()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.forms.fold(self.height() < self._workspace.theme.scaled(_ROOM_FOR_FORMS_PX))

    def _lay_out(self) -> None:
        foot = hbox(spacing=6)
        self.heading += [self.presets, self.go]
        foot.addWidget(self.status, 1)
        foot.addWidget(self.scores)
        layout = vbox(self, spacing=2, margins=(6, 2, 4, 4))
        layout.addWidget(self.plan, 1)
        layout.addLayout(foot)
        layout.addWidget(self.forms)

    def _take_preset(self, example: Example) -> None:
        if self._may_drop_room():
            self.draft.put(example.scene)
            self._workspace.settings = Settings(example.method)

    def _go_back_to_own(self) -> None:
        if own_room() != self.draft.scene:
            self.draft.go_back_to_own()

    def _may_close_project(self) -> bool:
        """Rendering the room drops nothing of it, and a project with other work in it has its own question."""
        project = self._workspace.project
        asked_already = project and project.scene == self.draft.scene and project.holds_unsaved_work
        return bool(self._sending or asked_already) or self._may_drop_room()

    def _may_drop_room(self) -> bool:
        if not self.draft.is_arranged:
            return True
        detail = "Unless it is saved as a project, it is kept under Presets only until you change another room."
        answer = ask(self.window(), "Save the room that you arranged?", detail, "Save", "Don't save", "Cancel")
        if answer == "Save":
            self._save_room()
        return answer == "Don't save" or not self.draft.is_arranged

    def _save_room(self) -> None:
        """As the open project if that is this room, or else as a new one, rendered for the purpose."""
        project, scene = self._workspace.project, self.draft.scene
        if project and project.scene == scene:
            self._workspace.requested.emit("save")
            return
        offered = home_of(project) / file_name(scene.name, SUFFIX)
        if path := ask_where_to_save(self.window(), "Save the room", offered, "bssgui projects"):
            try:
                wait_for(self.window(), "Saving", lambda _: storage.save(simulate(scene), path), cancellable=False)
            except BssguiError as error:
                self._workspace.notify(str(error), "error")
            else:
                self.draft.let_go(scene)

    def _note_saving(self) -> None:
        project = self._workspace.project
        if project and project.path and project.scene == self.draft.scene:
            self.draft.let_go(self.draft.scene)

    def _go(self) -> None:
        workspace, scene = self._workspace, self.draft.scene
        # The count is the scene's, and what was chosen for another recording's channels and times does not apply.
        settings = replace(workspace.settings, n_sources=len(scene.talkers), channels=None, span_s=None)

        def separate() -> None:
            workspace.settings = settings
            workspace.separate()
            workspace.listener.play(asked=False)

        self._rendered, self._sending = scene, True
        workspace.load(scene.name, lambda: simulate(scene), separate)
        self._sending = False

    def _listen(self, talker: int) -> None:
        if talker in self.plan.outcomes:
            self._workspace.listener.listen(self.plan.outcomes[talker].source)
            self._workspace.listener.play()

    def _show_scores(self) -> None:
        self._workspace.requested.emit("scores")

    def _follow_project(self) -> None:
        project = self._workspace.project
        self._workspace.tasks.cancel(self)
        self._scorer, self._asked, self._outcomes = None, None, {}
        # The draft that was rendered stays as it is: it is still unsaved, and may have been changed since.
        if not (project and project.scene and project.scene is self._rendered):
            self._rendered = None
            self.draft.put(project.scene if project and project.scene else self.draft.scene)
        self._show()

    def _assess(self) -> None:
        workspace, project, result = self._workspace, self._workspace.project, self._workspace.result
        if not self.isVisible():
            return
        scene, references = (project.scene, project.references) if project else (None, None)
        subject = subject_of(workspace)
        if not (scene and subject and result) or references is None or workspace.runner.running:
            workspace.tasks.cancel(self)
            self._asked = None
            self._take({})
        elif (asked := (result, subject.geometry, id(references))) != self._asked:
            if not (self._scorer and isinstance(self._asked, tuple) and self._asked[2] == asked[2]):
                self._scorer = Scorer(references, scene.sample_rate)
            self._asked, scorer = asked, self._scorer
            workspace.tasks.run(self, lambda: outcomes_of(scene, subject, scorer), self._take, lambda _: self._take({}))

    def _take(self, outcomes: dict[int, Outcome]) -> None:
        self._outcomes, project = outcomes, self._workspace.project
        if project and project.scene and project.result and (sdr_db := _mean_sdr(outcomes)) is not None:
            now = _Try(project.scene, project.result.settings, sdr_db)
            others = [each for each in self._tried if each.scene.name == now.scene.name and each[:2] != now[:2]]
            self._tried = [*others[-_TRIES_SHOWN:], now]
        self._show()

    def _show(self) -> None:
        workspace, scene = self._workspace, self.draft.scene
        rendered = workspace.project is not None and workspace.project.scene == scene
        # Beams and scores belong to the room that was rendered, and would mislead on any other.
        self.plan.show_outcomes(self._outcomes if rendered else {})
        sdr = _mean_sdr(self.plan.outcomes)
        self.scores.setEnabled(sdr is not None)
        if workspace.loading or workspace.runner.running:
            self._say("Rendering…" if workspace.loading else "Separating…")
        elif sdr is not None:
            before = ", ".join(signed(each.sdr_db, 1) for each in self._tried[:-1])
            self._say(f"Mean SDR {signed(sdr, 1)} dB" + (before and f", after {before}"), "heading")
        elif workspace.project and not workspace.project.scene and not self.plan.hasFocus():
            self._say("Not the room of the open recording")
        elif workspace.project and not rendered and not self.plan.hasFocus():
            self._say("Press Render and separate to hear this room")
        elif rendered or any(scene == example.scene for example in examples().values()):
            self._say("Drag the talkers and microphones")
        else:
            self._say(self.plan.whereabouts())

    def _say(self, text: str, role: str = "muted") -> None:
        with_role(self.status, role).setText(text)
        self.status.setToolTip(tooltip(text))


def _mean_sdr(outcomes: dict[int, Outcome]) -> float | None:
    return fmean(outcome.sdr_db for outcome in outcomes.values()) if outcomes else None

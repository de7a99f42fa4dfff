"""Keeps a copy of unsaved work, and offers what a crash has left behind."""

from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, QTimer

from bssgui.errors import BssguiError, OutputError, sentence_for
from bssgui.gui.asking import ask
from bssgui.gui.files.projects import ProjectFiles, snapshot_of
from bssgui.gui.window import MainWindow
from bssgui.project.autosave import Autosave, Orphan, orphans
from bssgui.project.project import Project

_DELAY_MS = 1000


class Recovery(QObject):
    def __init__(self, window: MainWindow, projects: ProjectFiles) -> None:
        super().__init__(window)
        self._window, self._workspace, self._projects = window, window.workspace, projects
        data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
        self._root = Path(data) / "bssgui" / "recovery"
        self._autosave: Autosave | None = None
        self._revision = 0
        self._warned = self._reminded = False
        self._orphans: list[Orphan] = []
        self._soon = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._soon.timeout.connect(self._keep)
        self._workspace.project_replaced.connect(self._start_afresh)
        self._workspace.project_changed.connect(self._note_change)
        self._workspace.closing.connect(self._close)
        tip = "Bring back work that was not saved when bssgui last stopped"
        window.commands.add("recover", "project", "Recover unsaved work…", tip, self._ask, needs=lambda: self._orphans)
        self._workspace.tasks.run((self, "search"), lambda: list(orphans(self._root)), self._found)

    def _note_change(self) -> None:
        project = self._workspace.project
        if project is None or not project.holds_unsaved_work:
            self._drop()
        elif project.revision != self._revision and not self._soon.isActive():
            self._soon.start()

    def _keep(self) -> None:
        assert self._workspace.project is not None
        snapshot = snapshot_of(self._window, self._workspace.project)
        autosave = self._autosave = self._autosave or Autosave.new(self._root)
        self._revision = snapshot.revision
        self._workspace.tasks.run(autosave, lambda: _write(autosave, snapshot), failed=self._warn)

    def _warn(self, error: BssguiError) -> None:
        if not self._warned:
            self._warned = True
            sentence = f"Your work would not survive a crash until it is saved. {error}"
            self._workspace.notify(sentence, "warning", "Save…", self._projects.save)

    def _drop(self) -> None:
        self._soon.stop()
        self._revision = 0
        if autosave := self._autosave:
            self._autosave = None
            self._workspace.tasks.run((autosave, "discard"), autosave.discard)

    def _start_afresh(self) -> None:
        self._drop()
        self._warned = False
        # Opening the file that the program was started with has swept the offer away.
        if not self._reminded:
            self._reminded = True
            self._workspace.tasks.post(self._offer)

    def _close(self) -> None:
        self._drop()
        for orphan in self._orphans:
            orphan.autosave.release()

    def _found(self, found: list[Orphan]) -> None:
        self._orphans = found
        self._offer()

    def _offer(self) -> None:
        self._window.commands.refresh()
        if self._orphans:
            sentence = f"bssgui stopped before your work on {self._orphans[0].name} was saved."
            self._workspace.notify(sentence, "warning", "Recover…", self._ask)

    def _ask(self) -> None:
        if not self._orphans:
            return
        orphan = self._orphans[0]
        detail = f"It was last changed on {datetime.fromtimestamp(orphan.modified_s):%d %B %Y at %H:%M}."
        answer = ask(self._window, f"Recover your work on {orphan.name}?", detail, "Recover", "Delete it", "Later")
        if answer == "Recover":
            self._projects.load(orphan.name, orphan.autosave.load, lambda: self._adopt(orphan))
        elif answer == "Delete it":
            self._orphans.remove(orphan)
            self._workspace.tasks.run(orphan, orphan.autosave.discard, lambda _: self._offer())
        else:
            self._orphans.append(self._orphans.pop(0))

    def _adopt(self, orphan: Orphan) -> None:
        self._orphans.remove(orphan)
        self._autosave = orphan.autosave
        self._offer()


def _write(autosave: Autosave, snapshot: Project) -> None:
    try:
        autosave.write(snapshot)
    except OSError as error:
        raise OutputError(sentence_for(error)) from error

"""Opening and saving projects, and asking before unsaved work is closed."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog

from bssgui.errors import BssguiError
from bssgui.gui.asking import ask, ask_where_to_save, home_of, named_after
from bssgui.gui.files.view_state import show_view, view_of
from bssgui.gui.waiting import wait_for
from bssgui.gui.window import MainWindow
from bssgui.project import SUFFIX, storage
from bssgui.project.project import Project
from bssgui.project.sources import AudioChangedError, AudioMissingError, Search

_KIND, _TITLE = "bssgui projects", "Save the project"


def snapshot_of(window: MainWindow, project: Project) -> Project:
    project.view.update(view_of(window))
    return project.snapshot()


class ProjectFiles(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._workspace.project_file_chosen.connect(self.open)
        self._workspace.guards.append(self._may_close)
        self._workspace.project_replaced.connect(self._offer_saved_work)
        add, keys = window.commands.add, QKeySequence.StandardKey
        add("open project", "project", "Open project…", "Carry on with saved work", self._ask_for_project)
        tip = "Keep the runs, names and edits, to come back to without separating again"
        add("save", "project", "Save project", tip, self.save, shortcut=keys.Save, needs="recording")
        tip = "Save the project under another name"
        add("save as", "project", "Save project as…", tip, self.save_as, shortcut="Ctrl+Shift+S", needs="recording")

    def open(self, path: Path) -> None:
        self.load(path.name, lambda search: storage.load(path, search))

    def load(
        self,
        name: str,
        read: Callable[[Search], Project],
        then: Callable[[], object] = lambda: None,
        search: Search | None = None,
    ) -> None:
        """Show the project that `read` makes, with the user's help if its recording has moved or changed."""
        tried = search or Search()

        def opened() -> None:
            assert self._workspace.project is not None
            show_view(self._window, self._workspace.project.view)
            then()

        def failed(error: BssguiError) -> None:
            if further := self._further_search(error, tried):
                self.load(name, read, then, further)

        self._workspace.load(name, lambda: read(tried), opened, failed, agreed=search is not None)

    def save(self) -> bool:
        """If the project's file has been moved, its old place is not where the user will look."""
        project = self._workspace.project
        if project and project.path and project.path.exists():
            return self._save(project, project.path)
        moved = project and project.path and f"{project.path.name} is no longer where it was; save it again"
        return self.save_as(moved or _TITLE)

    def save_as(self, title: str = _TITLE) -> bool:
        project = self._workspace.project
        assert project is not None
        offered = home_of(project) / project.path.name if project.path else named_after(project, SUFFIX)
        path = ask_where_to_save(self._window, title, offered.with_suffix(SUFFIX), _KIND)
        return path is not None and self._save(project, path)

    def _save(self, project: Project, path: Path) -> bool:
        snapshot = snapshot_of(self._window, project)
        try:
            wait_for(self._window, "Saving", lambda report: storage.save(snapshot, path), cancellable=False)
        except BssguiError as error:
            self._workspace.notify(str(error), "error", "Save elsewhere…", self.save_as)
            return False
        project.mark_saved(path, snapshot.revision)
        return True

    def _offer_saved_work(self) -> None:
        """To someone who comes back and opens the recording, and not the project beside it."""
        project = self._workspace.project
        fresh = project and project.recording.paths and not (project.path or project.runs)
        if project and fresh and (path := named_after(project, SUFFIX)).is_file():
            sentence = f"There is saved work beside this recording, in {path.name}."
            self._workspace.notify(sentence, "notice", "Open it", lambda: self.open(path))

    def _may_close(self) -> bool:
        project = self._workspace.project
        if project is None or not project.holds_unsaved_work:
            return True
        question = f"Save your work on {project.recording.name}?"
        detail = "Unless it is saved as a project, its runs, names and edits will be lost."
        answer = ask(self._window, question, detail, "Save", "Don't save", "Cancel")
        return self.save() if answer == "Save" else answer != "Cancel"

    def _ask_for_project(self) -> None:
        folder = str(home_of(self._workspace.project))
        if name := QFileDialog.getOpenFileName(self._window, "Open a project", folder, f"{_KIND} (*{SUFFIX})")[0]:
            self.open(Path(name))

    def _further_search(self, error: BssguiError, tried: Search) -> Search | None:
        if isinstance(error, AudioMissingError):
            detail = f"The project's recording is no longer at {error.path}."
            answer = ask(self._window, f"Where is {error.path.name}?", detail, "Find it…", "Cancel")
        elif isinstance(error, AudioChangedError):
            detail = f"{error.path} is not the file that was separated, so the saved runs may not fit it."
            answers = "Find the original…", "Use it anyway", "Cancel"
            answer = ask(self._window, "The recording has changed.", detail, *answers)
        else:
            self._workspace.notify(str(error), "error")
            return None
        if answer == "Use it anyway":
            return replace(tried, accept_changed=True)
        title, near = f"Find {error.path.name}", next(filter(Path.is_dir, error.path.parents), Path())
        if answer != "Cancel" and (name := QFileDialog.getOpenFileName(self._window, title, str(near))[0]):
            return replace(tried, places=[Path(name), *tried.places])
        return None

"""Puts projects, export, the queue and "Copy as" in the window."""

from collections.abc import Callable
from functools import cache

from PySide6.QtGui import QGuiApplication

from bssgui.engine.result import Result
from bssgui.gui.asking import ask
from bssgui.gui.files.export_dialog import ExportDialog, caveats
from bssgui.gui.files.projects import ProjectFiles
from bssgui.gui.files.queue import QueueDialog
from bssgui.gui.files.recovery import Recovery
from bssgui.gui.window import MainWindow
from bssgui.project.project import Project
from bssgui.project.reproduce import as_command, as_python, needs_project_file


def install(window: MainWindow) -> None:
    workspace, add = window.workspace, window.commands.add
    projects = ProjectFiles(window)
    Recovery(window, projects)
    queue = cache(lambda: QueueDialog(window))

    def copy(spell: Callable[[Project, Result], str], what: str) -> None:
        project, result = workspace.project, workspace.result
        assert project is not None and result is not None
        if needs_project_file(project, result) and (project.path is None or project.modified):
            detail = "This run uses sound that only a project file can hold."
            if ask(window, "Save the project first?", detail, "Save", "Cancel") == "Cancel" or not projects.save():
                return
        QGuiApplication.clipboard().setText(spell(project, result))
        workspace.notify(f"Copied {what} that repeats this run, with its names and edits. {caveats(result)}".strip())

    tip = "Write a file for each voice, and who spoke when"
    add(
        "export",
        "export",
        "Export…",
        tip,
        lambda: ExportDialog(window).open(),
        shortcut="Ctrl+E",
        icon="export",
        needs="result",
    )
    window.add_tool("export", "Export", "right")
    tip = "Queue recordings, to separate and export one after another"
    add("queue", "export", "Separate many files…", tip, lambda: queue().show())
    tip = "Copy a command that repeats this run in a terminal"
    add("copy command", "copy", "Copy as command", tip, lambda: copy(as_command, "a command"), needs="result")
    tip = "Copy Python code that repeats this run"
    add("copy python", "copy", "Copy as Python", tip, lambda: copy(as_python, "Python code"), needs="result")

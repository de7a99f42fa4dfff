"""Puts the Runs and Scores panels in the window, with the commands that feed them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from PySide6.QtWidgets import QFileDialog

from bssgui.audio.reading import in_natural_order
from bssgui.errors import BssguiError
from bssgui.gui.asking import home_of
from bssgui.gui.compare.runs import RunsPanel
from bssgui.gui.compare.scores import ScoresPanel
from bssgui.gui.waiting import wait_for
from bssgui.gui.window import MainWindow
from bssgui.project.comparison import read_estimates, read_references
from bssgui.project.project import Project


def install(window: MainWindow) -> None:
    workspace, add = window.workspace, window.commands.add
    window.panels.add("runs", "Runs", "Every run so far: compare two by ear and by their masks", "compare", RunsPanel)
    window.panels.add("scores", "Scores", "How near each run comes to the true voices", "scores", ScoresPanel)

    def load(what: str, title: str, read: Callable[[list[Path], Project], dict[str, Any]]) -> None:
        project = workspace.project
        assert project is not None
        paths = in_natural_order(map(Path, QFileDialog.getOpenFileNames(window, title, str(home_of(project)))[0]))
        if not paths:
            return
        try:
            values = wait_for(window, f"Reading the {what}", lambda report: read(paths, project), cancellable=False)
        except BssguiError as error:
            workspace.notify(str(error), "error")
        else:
            project.change(f"Load {what}", **values)
            window.panels.open_panel("runs" if project.references is None else "scores")

    def load_references() -> None:
        title = "Choose a file for each talker alone"
        load("references", title, lambda paths, project: read_references(paths, project.recording))

    def load_estimates() -> None:
        title = "Choose the tracks that another tool separated"
        load("estimates", title, lambda paths, to: {"estimates": (*to.estimates, read_estimates(paths, to.recording))})

    def switch() -> None:
        panel = cast(RunsPanel, window.panels.open_panel("runs"))
        panel.refresh()
        panel.hear(not panel.hearing_b)

    def can_switch() -> bool:
        project = workspace.project
        return bool(project and project.runs and len(project.runs) + len(project.estimates) > 1)

    tip = "Load each talker's true sound, for scores, ideal masks and the oracles"
    add("references", "inputs", "Load references…", tip, load_references, needs="recording")
    tip = "Load the tracks that another tool separated, to hear and score them beside the runs"
    add("estimates", "inputs", "Load another tool's tracks…", tip, load_estimates, needs="recording")
    tip = "Hear the same talker from the other run, equally loud, or go back"
    add("switch run", "hear", "Switch between runs", tip, switch, shortcut="X", needs=can_switch)

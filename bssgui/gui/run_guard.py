"""Asks before a run that has taken some time is thrown away with its recording."""

from bssgui.gui.asking import ask
from bssgui.gui.window import MainWindow

_WORTH_ASKING_S = 15.0


def install(window: MainWindow) -> None:
    def may_close() -> bool:
        if window.workspace.runner.spent_s < _WORTH_ASKING_S:
            return True
        detail = "What it has done so far will be lost."
        return ask(window, "Stop the separation?", detail, "Stop it", "Let it run", risky=True) == "Stop it"

    window.workspace.guards.insert(0, may_close)

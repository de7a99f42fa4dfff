"""Puts the sandbox into the window. Its code is loaded when it is first opened."""

from bssgui.gui.panels import Panel
from bssgui.gui.window import MainWindow
from bssgui.gui.workspace import Workspace


def install(window: MainWindow) -> None:
    tip = "Arrange talkers and microphones in a simulated room, then hear and separate it"
    window.panels.add("sandbox", "Sandbox", tip, "room", _build)
    window.welcome.add_button(window.commands.actions["panel sandbox"])


def _build(workspace: Workspace) -> Panel:
    from bssgui.gui.sandbox.panel import Sandbox

    return Sandbox(workspace)

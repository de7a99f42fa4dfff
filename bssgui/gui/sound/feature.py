"""Builds the check-up, recording and the choice of output into the window."""

from functools import partial

from bssgui.gui.sound.announcing import Announcer
from bssgui.gui.sound.checkup import CheckupDialog
from bssgui.gui.sound.outputs import OutputMenu
from bssgui.gui.sound.record import RecordDialog
from bssgui.gui.window import MainWindow


def install(window: MainWindow) -> None:
    workspace, add = window.workspace, window.commands.add

    def record() -> None:
        workspace.listener.pause()
        RecordDialog(window, workspace).open()

    def follow_channels() -> None:
        if workspace.project:
            workspace.listener.follow_channels(workspace.checkup)

    tip = "Record from a microphone array or an audio interface"
    window.welcome.add_button(add("record", "open", "Record…", tip, record, shortcut="Ctrl+Shift+R", icon="record"))
    window.add_tool("record", "Record", "left")

    tip = "See what is wrong with the recording, and choose the channels, the time to separate and the files' offsets"
    add(
        "checkup", "inputs", "Check-up and channels…", tip, lambda: CheckupDialog(window, workspace).open(),
        shortcut="Ctrl+K", icon="check", needs="recording",
    )  # fmt: skip
    Announcer(window)
    for signal in (workspace.project_changed, workspace.settings_changed):
        signal.connect(follow_channels)
    OutputMenu(window.commands.submenu("devices", "Sound output"), workspace)
    tip = "Choose where the sound goes"
    pop_up = partial(window.commands.pop_up, "Sound output")
    add("output", "devices", "Sound output", tip, pop_up, shortcut="F4", listed=False)

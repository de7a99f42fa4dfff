"""The Help menu: the manual, the list of keys, made from the commands, and the program's name and version."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMessageBox

import bssgui
from bssgui.gui.widgets import button, label, vbox
from bssgui.gui.window import MainWindow

_COLUMNS = (("File", "Edit", "In the lanes"), ("View", "Help"), ("Separate", "Play"))
_NOT_COMMANDS = {
    "Play": [("1 to 8", "Hear that source")],
    "In the lanes": [
        ("← → ↑ ↓", "Playhead, frequency"),
        ("Drag", "Select a stretch"),
        ("Shift-drag", "Select a rectangle"),
        ("Wheel", "Zoom; with Shift, scroll"),
        ("Esc", "Let go; leave presenting"),
    ],
}


def install(window: MainWindow) -> None:
    add = window.commands.add
    manual = add("manual", "about", "Manual", "How to use bssgui", lambda: _show_manual(window), shortcut="Ctrl+F1")
    window.welcome.add_button(manual)
    add("keys", "about", "Keys", "List the keyboard shortcuts", lambda: _show_keys(window), shortcut="?")
    about = f"bssgui {bssgui.__version__}\n\n{bssgui.__doc__}"
    add("about", "about", "About bssgui", "The version", lambda: QMessageBox.about(window, "About bssgui", about))


def _show_manual(window: MainWindow) -> None:
    from bssgui.gui.manual import Manual

    manual = window.findChild(Manual) or Manual(window, window.workspace)
    manual.show()
    manual.activateWindow()


def _keys_of(window: MainWindow, group: str) -> list[tuple[str, str]]:
    return [
        (shortcut, action.text().replace("&&", "&").rstrip("…"))
        for action in window.commands.by_menu.get(group, ())
        if (shortcut := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
        and not "1" <= shortcut <= "8"
    ] + _NOT_COMMANDS.get(group, [])


def _show_keys(window: MainWindow) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle("Keys")
    dialog.setStyleSheet("QLabel { font-size: 12px; }")
    grid = QGridLayout()
    grid.setHorizontalSpacing(14)
    grid.setVerticalSpacing(3)
    for column, groups in enumerate(_COLUMNS):
        lines = [line for group in groups for line in (("", ""), (group.upper(), ""), *_keys_of(window, group))]
        for row, (key, text) in enumerate(lines[1:]):
            grid.addWidget(label(key, "heading" if text else "muted"), row, 2 * column)
            grid.addWidget(label(text + "    "), row, 2 * column + 1)
    layout = vbox(dialog, spacing=6, margins=(18, 14, 14, 12))
    layout.addLayout(grid)
    layout.addWidget(button("Close", "Close this list", dialog.accept), alignment=Qt.AlignmentFlag.AlignRight)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()

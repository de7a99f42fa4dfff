"""Run by check_install.py in the new environment. It leaves example.wav in the working folder."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import soundfile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import bssgui
from bssgui.gui.features import build_window
from bssgui.resources import MANUAL, RESOURCES

CHECKOUT = Path(__file__).resolve().parents[1]


def files_in(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def wait(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, window.notices.texts
        application.processEvents()
        time.sleep(0.01)


assert RESOURCES.is_relative_to(Path(sys.prefix).resolve()) or RESOURCES.is_relative_to(sys.prefix), RESOURCES
for folder in (RESOURCES, MANUAL):
    assert not (missing := files_in(CHECKOUT / folder.name) - files_in(folder)), missing

errors: list[BaseException] = []
sys.excepthook = lambda kind, error, trace: (errors.append(error), sys.__excepthook__(kind, error, trace))
application = QApplication([])
window = build_window()
workspace = window.workspace
workspace.guards.clear()
window.show()
QTest.mouseClick(window.welcome.cards["two-talkers"], Qt.MouseButton.LeftButton)
wait(lambda: workspace.project)
QTest.mouseClick(window.run_controls.go, Qt.MouseButton.LeftButton)
wait(lambda: workspace.project.result and workspace.tasks.idle)

project = workspace.project
recording, voices = project.recording, project.result.audio(mic=0)
assert len(voices) == 2
for truth in project.references[:, 0]:
    error = min(((voice - truth) ** 2).sum() for voice in voices)
    assert error < 0.25 * (truth**2).sum(), "a voice is not 6 dB above its error"
for key in window.panels.keys:  # each imports libraries of its own when it is first opened
    window.panels.open_panel(key)
    wait(lambda: workspace.tasks.idle)
soundfile.write("example.wav", recording.read().T, recording.sample_rate, "FLOAT")
window.close()
assert not errors
print(f"bssgui {bssgui.__version__} in {RESOURCES.parent} separated the example.")

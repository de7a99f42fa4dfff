"""Makes the pictures in docs/images from the real window.

    python docs/screenshots.py [NAME ...]

It needs a screen of at least 1360×780 (`xvfb-run -s "-screen 0 1920x1080x24"` will do).
"""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import soundfile
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from bssgui.engine.regions import Lasso
from bssgui.engine.settings import Settings
from bssgui.engine.touches import RESIDUAL, Move
from bssgui.gui.display import Display
from bssgui.gui.features import build_window
from bssgui.gui.tools.repair import Repair
from bssgui.gui.window import MainWindow
from bssgui.rooms.examples import examples
from bssgui.rooms.render import render

IMAGES = Path(__file__).parent / "images"


def settle(window: MainWindow) -> None:
    calm = 0
    while calm < 4:
        loop = QEventLoop()
        QTimer.singleShot(50, loop.quit)
        loop.exec()
        calm = calm + 1 if window.workspace.tasks.idle and window.lanes.idle else 0


def run(window: MainWindow, *commands: str) -> None:
    for command in commands:
        window.workspace.requested.emit(command)
    settle(window)


def separated(window: MainWindow, example: str) -> None:
    window.open_example(examples()[example], window.workspace.separate)
    settle(window)
    assert window.workspace.result, f"{example} was not separated"


def welcome(window: MainWindow) -> QWidget:
    return window


def whole(window: MainWindow) -> QWidget:
    window.resize(1360, 780)
    separated(window, "cocktail-party")
    window.workspace.display = Display(scale="mel")
    window.workspace.selection.view_s = (2.0, 10.0)
    window.workspace.listener.seek(5.2)
    window.workspace.listener.listen(1)
    run(window, "dark", "beams")
    return window


def steps(window: MainWindow) -> QWidget:
    separated(window, "el-chami")
    window.workspace.display = Display(kind="mask")
    window.workspace.selection.view_s = (1.0, 7.0)
    window.workspace.selection.step = 5
    run(window, "closer", "convergence")
    return window


def repair(window: MainWindow) -> QWidget:
    separated(window, "two-talkers")
    workspace = window.workspace
    workspace.display = replace(workspace.display, all_masks=False)
    workspace.selection.view_s = (2.0, 7.0)
    outline = ((3.1, 900), (3.0, 2600), (3.3, 4300), (3.9, 4700), (4.4, 3600), (4.5, 1700), (4.0, 600))
    workspace.project.edit("Lasso", Move(Lasso(outline), 0, RESIDUAL))
    run(window, "repair", "tool lasso")
    window.findChild(Repair).target.show_value(RESIDUAL)
    return window


def panel(window: MainWindow, example: str, key: str, hertz: float) -> QWidget:
    window.resize(1440, 640)
    separated(window, example)
    window.workspace.selection.hertz = hertz
    run(window, key)
    window.splitter.setSizes([1, 900])
    return window.panels


def dialog(window: MainWindow, command: str) -> QWidget:
    separated(window, "cocktail-party")
    run(window, command)
    return QApplication.activeModalWidget()


def checkup(window: MainWindow) -> QWidget:
    rendering = render(examples()["podcast-table"].scene)
    ann, bob, phone = rendering.mixture
    tracks = {"Ann": ann, "Bob": bob, "Input 3": 0 * ann, "Phone": phone[round(2.4 * rendering.sample_rate) :]}
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.wav") for name in tracks]
        for path, samples in zip(paths, tracks.values(), strict=True):
            soundfile.write(path, samples, rendering.sample_rate, "FLOAT")
        window.workspace.open(paths)
        settle(window)
    run(window, "checkup")
    return QApplication.activeModalWidget()


def compare(window: MainWindow) -> QWidget:
    window.resize(1440, 960)
    separated(window, "two-talkers")
    for method in ("mbuss", "embfp"):
        window.workspace.settings = Settings(method, 2)
        window.workspace.separate()
        settle(window)
    run(window, "runs", "scores")
    return window


def sandbox(window: MainWindow) -> QWidget:
    separated(window, "cocktail-party")
    window.workspace.listener.listen(0)
    run(window, "sandbox")
    return window


def lesson(window: MainWindow) -> QWidget:
    for command in ("lesson em", "lesson next", "lesson next"):
        run(window, command)
    window.notices.hide()  # the step plays, which needs a sound device
    return window


PICTURES: dict[str, Callable[[MainWindow], QWidget]] = {
    "welcome": welcome,
    "window": whole,
    "steps": steps,
    "repair": repair,
    "beams": lambda window: panel(window, "schwartz", "beams", 2000),
    "scatter": lambda window: panel(window, "two-talkers", "scatter", 1000),
    "compare": compare,
    "sandbox": sandbox,
    "lesson": lesson,
    "checkup": checkup,
    "microphones": lambda window: dialog(window, "microphones"),
    "figure": lambda window: dialog(window, "figure"),
}
"""Each sets up a new, light window of 1280×720, and returns the part to picture."""


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ |= dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), home)
        application = QApplication([])
        application.setQuitOnLastWindowClosed(False)
        IMAGES.mkdir(exist_ok=True)
        for name in names or PICTURES:
            application.setOrganizationName(f"bssgui-screenshot-{name}")  # so that no window remembers the last
            window = build_window()
            window.workspace.guards.clear()
            window.show()
            run(window, "light")
            part = PICTURES[name](window)
            settle(window)
            part.grab().save(str(IMAGES / f"{name}.png"))
            part.close()
            window.close()


if __name__ == "__main__":
    main(sys.argv[1:])

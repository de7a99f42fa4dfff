"""Work the window at random, and report any crash, hang or growth in memory.

    python benchmarks/monkey.py [--actions 3000] [--seed 0]

The monkey clicks, drags, scrolls, types and chooses among whatever is on screen, dialogs included, without waiting for
work to finish. The seed fixes its choices; what is on screen also depends on timing, so a fault comes with the actions
that led to it. All files are in a temporary folder, and the sound card is a stand-in.
"""

import argparse
import faulthandler
import os
import random
import re
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import soundfile
from PySide6 import QtWidgets as Widgets
from PySide6.QtCore import (
    QEvent,
    QEventLoop,
    QPoint,
    QPointF,
    QSettings,
    QStandardPaths,
    Qt,
    QTimer,
    qInstallMessageHandler,
)
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.footprint import at_work, footprint, holders
from bssgui.gui.app import start
from bssgui.project.simulated import simulate
from tests import scenes
from tests.soundcard import SoundCard

HANG_S = 90
MOST_GROWTH_MB = 50
ROUNDS = 6
WORDS = ("", "Zoé & <b>co</b>", "=1+1", "0", "2", "-3", "0.5", "1e9", "nan", "out", "名前")
KEYS = [getattr(Qt.Key, f"Key_{name}") for name in ("Left", "Right", "Up", "Down", "Tab", "Return", "Escape", "Space")]
TALLIED = {"cancel": 30, "undo": 15, "redo": 15, "save": 4, "close": 2, "export": 2}
"""Commands that are counted, and their odds against any other."""
HARMLESS = ("This plugin does not support", "Mouse event at")
LEFT = Qt.MouseButton.LeftButton


def make_files(folder: Path) -> list[list[Path]]:
    """Recordings to open, good and bad, each as the files that are chosen together."""
    pair, array = scenes.tiny(), scenes.array(duration_s=1.5, sample_rate=8_000)
    sounds = {
        "pair.wav": pair.mixture,
        "array é.flac": array.mixture,
        "dead input.wav": array.mixture * [[0], [1], [1], [1]],
        "wide.wav": scenes.pair(duration_s=1.0, sample_rate=44_100).mixture,
        "mono.wav": pair.mixture[:1],
        "silence.wav": 0 * pair.mixture,
        "click.wav": pair.mixture[:, 4000:4040],
        **{f"mic {mic}.wav": pair.mixture[[mic]] for mic in range(2)},
        **{f"talker {talker}.wav": pair.images[talker] for talker in range(2)},
    }
    for name, samples in sounds.items():
        soundfile.write(folder / name, samples.T, 44_100 if name == "wide.wav" else 8_000)
    (folder / "noise.wav").write_bytes(np.random.default_rng(0).bytes(500))
    np.savetxt(folder / "positions.csv", pair.mics_m, delimiter=",")
    together = [sorted(folder.glob(f"{stem} ?.wav")) for stem in ("mic", "talker")]
    return [[path] for path in sorted(folder.iterdir())] + 3 * together + 6 * [[folder / "pair.wav"]]


class Monkey:
    def __init__(self, folder: Path, seed: int, card: SoundCard) -> None:
        self.folder, self.rng, self.card = folder, random.Random(seed), card
        self.files = make_files(folder)
        self.window = start()
        self.workspace = self.window.workspace
        self.faults: dict[str, str] = {}
        self.done: Counter[str] = Counter()
        self._trail: deque[str] = deque(maxlen=8)
        self._blocked_on: list[QWidget] = []
        self._left = 0

    def fault(self, text: str) -> None:
        """One that differs from an earlier one in its numbers alone is the same fault."""
        self.faults.setdefault(re.sub(r"\d+", "", text), f"{text.strip()}\nAfter: {'; '.join(self._trail)}")

    def play(self, n_actions: int) -> None:
        """Act from a timer, so that the monkey carries on inside dialogs. Then leave them, and close the project."""
        self._left, loop = n_actions, QEventLoop()
        deadline_s: float | None = None

        def tick() -> None:
            nonlocal deadline_s
            faulthandler.dump_traceback_later(HANG_S, exit=True)
            surface = self._surface()
            if self._left <= 0:
                deadline_s = deadline_s or time.monotonic() + HANG_S
                at_rest = not self._blocked_on and surface is self.window and self.workspace.tasks.idle
                if time.monotonic() > deadline_s:
                    self.fault(f"Hang: {HANG_S} s after the last action, in {type(surface).__name__}:\n{at_work()}")
                    QApplication.exit(1)
                    return
                if at_rest and self.workspace.project is None:
                    loop.quit()
                    return
            QTimer.singleShot(self.rng.choice([0, 0, 5, 20, 80]), tick)
            if self._left <= 0:
                self._back_out(surface)
            elif surface not in self._blocked_on:
                self._left -= 1
                self._blocked_on.append(surface)
                try:
                    self._act(surface)
                finally:
                    self._blocked_on.pop()

        QTimer.singleShot(0, tick)
        loop.exec()
        faulthandler.cancel_dump_traceback_later()

    def _surface(self) -> QWidget:
        dialogs = [
            top for top in QApplication.topLevelWidgets() if isinstance(top, Widgets.QDialog) and top.isVisible()
        ]
        free = self.rng.choice([self.window, *dialogs]) if self._left > 0 else next(iter(dialogs), self.window)
        return QApplication.activePopupWidget() or QApplication.activeModalWidget() or free

    def _back_out(self, surface: QWidget) -> None:
        if surface is not self.window:
            surface.close()
        elif not self._blocked_on:
            self.workspace.cancel_loading()
            self.workspace.set_project(None)

    def _act(self, surface: QWidget) -> None:
        choices: dict[Callable[[Any], object], float] = {self._control: 10, self._key: 2}
        if isinstance(surface, Widgets.QFileDialog):
            choices = {self._choose_file: 1}
        elif isinstance(surface, Widgets.QMenu):
            choices = {self._menu: 1}
        elif surface is not self.window:
            choices[self._dismiss] = 1.5
        else:
            empty, unseparated = self.workspace.project is None, self.workspace.latest is None
            idle = not (self.workspace.runner.running or self.workspace.loading)
            choices |= {
                self._command: 10,
                self._gesture: 7,
                self._edit: 0 if unseparated else 2,
                self._resize: 0.2,
                self._replug: 0.1,
            }
            choices |= {self._open: 20 if empty and idle else 0.4, self._separate: 8 if unseparated and idle else 0.3}
        self.rng.choices(list(choices), list(choices.values()))[0](surface)

    def _note(self, kind: str, detail: object = "") -> None:
        self.done[kind] += 1
        self._trail.append(f"{kind} {detail}")

    def _open(self, _: QWidget) -> None:
        paths = self.rng.choice(self.files + [[path] for path in sorted(self.folder.glob("*.bssgui"))])
        if self.rng.random() < 0.3:
            self._note("open", "a room")
            scene = replace(scenes.tiny().scene, seed=self.rng.randrange(9))
            self.workspace.load(scene.name, lambda: simulate(scene))
        else:
            self._note("open", [path.name for path in paths])
            self.workspace.open(paths)

    def _separate(self, _: QWidget) -> None:
        self._note("separate", self.workspace.settings)
        self.window.commands.actions["separate"].trigger()

    def _edit(self, _: QWidget) -> None:
        tool = self.rng.choice(["brush", "rectangle", "lasso"])
        self._note("edit", tool)
        self.window.commands.actions[f"tool {tool}"].trigger()
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self._drag(self.window.lanes)

    def _command(self, _: QWidget) -> None:
        actions = {key: action for key, action in self.window.commands.actions.items() if action.isEnabled()}
        del actions["quit"]
        # Examples and lessons take seconds each, and there are many of them.
        odds = [0.05 if key.startswith(("example", "lesson")) else TALLIED.get(key, 1) for key in actions]
        (key,) = self.rng.choices(list(actions), odds)
        self._note(key if key in TALLIED else "command", key)
        actions[key].trigger()

    def _control(self, surface: QWidget) -> None:
        kinds = Widgets.QAbstractButton, Widgets.QComboBox, Widgets.QAbstractSlider, Widgets.QLineEdit, Widgets.QTabBar
        controls = [widget for widget in self._usable(surface) if isinstance(widget, kinds)]
        if not controls:
            self._key(surface)
            return
        control = self.rng.choice(controls)
        self._note("control", control.accessibleName() or type(control).__name__)
        control.setFocus()
        if isinstance(control, Widgets.QComboBox):
            control.setCurrentIndex(self.rng.randrange(max(1, control.count())))
            control.activated.emit(control.currentIndex())
        elif isinstance(control, Widgets.QLineEdit):
            if not control.isReadOnly():
                control.selectAll()
                control.insert(self.rng.choice(WORDS))
                QTest.keyClick(control, Qt.Key.Key_Tab)
        elif isinstance(control, Widgets.QAbstractButton):
            control.click()
        else:
            self._drag(control)

    def _gesture(self, surface: QWidget) -> None:
        """On whatever is under a point: mostly the lanes, the charts and the plan."""
        widget = surface.childAt(self._point(surface))
        if widget is None or not widget.isEnabled():
            return
        self._note("gesture", widget.accessibleName() or type(widget).__name__)
        if self.rng.random() < 0.2:
            at, turn = QPointF(self._point(widget)), QPoint(0, self.rng.choice([-600, -120, 120, 600]))
            event = QWheelEvent(
                at, at, QPoint(), turn, Qt.MouseButton.NoButton, self._modifier(), Qt.ScrollPhase.NoScrollPhase, False
            )
            QApplication.sendEvent(widget, event)
        else:
            self._drag(widget)

    def _drag(self, widget: QWidget) -> None:
        """A click, or a drag that may stray outside."""
        points = [self._point(widget), *(self._point(widget, 30) for _ in range(self.rng.choice([0, 1, 4])))]
        modifier, top = self._modifier(), widget.window().windowHandle()
        points = [widget.mapTo(widget.window(), point) for point in points]
        QTest.mousePress(top, LEFT, modifier, points[0])
        for point in points[1:]:
            QTest.mouseMove(top, point)
        QTest.mouseRelease(top, LEFT, modifier, points[-1])

    def _key(self, surface: QWidget) -> None:
        key = self.rng.choice(KEYS)
        self._note("key", key.name)
        QTest.keyClick(surface.focusWidget() or surface, key, self._modifier())

    def _menu(self, menu: Widgets.QMenu) -> None:
        action = self.rng.choice(menu.actions() or [None])
        self._note("menu", action and action.text())
        menu.close()
        if action and action.isEnabled() and self.rng.random() < 0.5:
            action.trigger()

    def _choose_file(self, dialog: Widgets.QFileDialog) -> None:
        if dialog.acceptMode() == Widgets.QFileDialog.AcceptMode.AcceptSave:
            names = [f"saved {self.rng.randrange(3)}"]
        elif dialog.fileMode() == Widgets.QFileDialog.FileMode.Directory:
            names = [str(self.folder)]
        else:
            projects = [[path] for path in sorted(self.folder.glob("*.bssgui"))]
            names = [f'"{path.name}"' for path in self.rng.choice(self.files + 9 * projects)]
        self._note("file", names)
        dialog.setDirectory(str(self.folder))
        field = dialog.findChild(Widgets.QLineEdit, "fileNameEdit")
        assert field is not None
        field.setText(" ".join(names))
        if self.rng.random() < 0.85:
            dialog.accept()
        else:
            dialog.reject()

    def _dismiss(self, surface: QWidget) -> None:
        self._note("dismiss", surface.windowTitle())
        surface.close()

    def _resize(self, window: QWidget) -> None:
        self._note("resize")
        window.resize(self.rng.randint(600, 1900), self.rng.randint(400, 1000))

    def _replug(self, _: QWidget) -> None:
        self._note("replug")
        self.card.plugged = self.rng.choice([[], ["Speakers"], ["Speakers", "Projector"]])

    def _usable(self, surface: QWidget) -> list[QWidget]:
        inside = surface.findChildren(QWidget)
        return [widget for widget in inside if widget.isVisible() and widget.isEnabled() and widget.window() is surface]

    def _point(self, widget: QWidget, beyond: int = 0) -> QPoint:
        return QPoint(*(self.rng.randint(1 - beyond, max(1, side + beyond)) for side in widget.size().toTuple()))

    def _modifier(self) -> Qt.KeyboardModifier:
        keys = Qt.KeyboardModifier
        return self.rng.choice([keys.NoModifier] * 5 + [keys.ShiftModifier, keys.ControlModifier])


def run(folder: Path, n_actions: int, seed: int) -> list[str]:
    """Each fault, with the actions that came before it."""
    card = SoundCard()
    with (
        patch("bssgui.audio.devices.portaudio", lambda: card),
        patch("PySide6.QtGui.QDesktopServices.openUrl", lambda url: True),
    ):
        monkey = Monkey(folder, seed, card)
        sys.excepthook = lambda *error: monkey.fault("".join(traceback.format_exception(*error, limit=-6)))
        threading.excepthook = lambda caught: sys.excepthook(*caught[:3])
        qInstallMessageHandler(lambda _, __, text: text.startswith(HARMLESS) or monkey.fault(f"Qt warned: {text}"))
        held = []
        for _ in range(ROUNDS):
            monkey.play(n_actions // ROUNDS)
            card.forget()
            card.streams = [stream for stream in card.streams if not stream.closed]
            held.append(footprint())
            print(f"{monkey.done.total():5} actions, then closed:", held[-1], flush=True)
            if held[-1]["projects"] or held[-1]["results"]:
                monkey.fault("\n".join(["Still held after closing:", *holders()]))
        # Nobody is left to answer a question about the sandbox's room or the queue.
        monkey.workspace.guards.clear()
        monkey.workspace.quit_guards.clear()
        monkey.window.close()
        qInstallMessageHandler(None)
    print(dict(monkey.done.most_common()))
    # The first half is for caches to fill and for panels to be built.
    if (growth_mb := held[-1]["MB"] - max(each["MB"] for each in held[: ROUNDS // 2])) > MOST_GROWTH_MB:
        monkey.fault(f"Memory grew by {growth_mb} MB in the second half.")
    return list(monkey.faults.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--actions", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["HOME"] = folder
        os.environ |= {f"XDG_{kind}_HOME": f"{folder}/.{kind}" for kind in ("CONFIG", "DATA", "CACHE", "STATE")}
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        application = QApplication(["bssgui"])
        application.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, f"{folder}/.settings")
        QStandardPaths.setTestModeEnabled(True)
        faults = run(Path(folder), arguments.actions, arguments.seed)
    print(*faults, f"{len(faults)} faults", sep="\n\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

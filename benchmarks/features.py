"""How long each of the window's features takes, and for how long at most it keeps the window from answering.

    python -m benchmarks.features [--minutes 60]

Each is timed once, in the order of a first visit, so its imports count. It ends when all is drawn or written. The
screen and the recordings are those of `benchmarks.window`; the hour needs 6 GB of temporary space.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog

from benchmarks.window import Bench, wait, write
from bssgui.audio import devices
from bssgui.gui import app
from bssgui.gui.lessons.lesson import lessons
from tests.soundcard import SoundCard


class Features(Bench):
    def time(self, name: str, *actions: Callable[[], object] | str) -> None:
        """An action is a call, or the key of a command. Of several, the slowest is shown."""
        beats: list[float] = []
        heart = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        heart.timeout.connect(lambda: beats.append(time.perf_counter()))
        heart.start()
        times_s = []
        for action in actions:
            beats.append(began := time.perf_counter())
            self.workspace.requested.emit(action) if isinstance(action, str) else action()
            QApplication.processEvents()
            wait(lambda: self.workspace.tasks.idle and self.window.lanes.idle)
            times_s.append(time.perf_counter() - began)
            self.settle()
        heart.stop()
        print(f"  {name:36}{max(times_s):8.2f}{1000 * np.diff(beats).max():10.0f}", flush=True)

    def save_from_dialog(self, command: str, path: Path) -> None:
        self.time(f"{command}: its preview", command)
        with patch.object(QFileDialog, "getSaveFileName", lambda *_: (str(path), "")):
            self.time(f"{command}: its file", QApplication.activeModalWidget().save.click)
        assert path.exists()

    def teach(self) -> None:
        print("Teaching")
        self.time("the first example", "example cocktail-party")
        self.time("another example", "example two-talkers")
        self.time("the sandbox", "sandbox")
        self.time("render and separate", self.window.panels.views["sandbox"].go.click)
        self.time("scores", "scores")
        self.time("present, and leave", "present", "present")
        self.time("dark, and light", "dark", "light")
        n_steps = sum(len(lesson.steps) for lesson in lessons().values())
        self.time("the slowest step of a lesson", f"lesson {next(iter(lessons()))}", *["lesson next"] * n_steps)
        self.workspace.listener.pause()
        self.window.panels.show_only([])

    def work(self, path: Path) -> None:
        print(path.stem)
        workspace, saved = self.workspace, path.with_suffix(".bssgui")
        self.time("open", lambda: workspace.open([path]))
        workspace.selection.span_s = 5.0, 25.0
        self.time("try 20 s", "alone")
        workspace.selection.span_s = None
        self.time("separate", "separate")
        for key in ("beams", "scatter", "convergence", "rtf", "runs"):
            self.time(f"the {key} panel", key)
        self.window.panels.show_only([])
        self.time("name a voice", lambda: workspace.project.rename(0, "Ann"))
        self.time("strength", lambda: workspace.project.set_strength(0.3), "undo")
        self.time("mask, waveform, sonogram", *["kind"] * 3)
        with patch.object(QFileDialog, "getSaveFileName", lambda *_: (str(saved), "")):
            self.time("save", "save")
        self.time("close", "close")
        self.time("reopen", lambda: workspace.open([saved]))
        self.time("export: its dialog", "export")
        self.time("export: its files", QApplication.activeModalWidget().go.click)
        self.save_from_dialog("figure", path.with_suffix(".pdf"))
        self.save_from_dialog("animation", path.with_suffix(".mp4"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=int, default=60, help="of the long recording; 0 leaves it out")
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), folder)
        application, card = QApplication([]), SoundCard()
        devices.portaudio = lambda: card
        features = Features(app.start(), card)
        features.workspace.guards.clear()
        features.settle()
        print(f"{'':38}{'seconds':>8}{'stall, ms':>10}")
        features.teach()
        features.work(write(Path(folder, "30 s, 8 channels.wav"), "schwartz", 8, 16_000, 1))
        if minutes:
            features.work(write(Path(folder, f"{minutes} min, 4 channels.wav"), "meeting", 4, 48_000, 2 * minutes))
        features.window.close()
        application.quit()


if __name__ == "__main__":
    main()

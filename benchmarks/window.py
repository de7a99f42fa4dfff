"""How soon the window answers, on 30 s of eight channels and on an hour of four at 48 kHz.

    python -m benchmarks.window [--minutes 60] [--size 1920 1080]

It needs a screen (`xvfb-run` will do) and 2.1 GB of temporary space for the hour, which is one half-minute repeated.
A redraw is timed from the change until the lanes are painted with pictures made for it; a frame shows the last
pictures moved and stretched into place, as the window does meanwhile. An edit is timed until the change reaches a
simulated sound card. Beside each time on the clock stands the processor time, which other programs do not inflate.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from bssgui.audio import devices
from bssgui.engine.fitting.steps import kept_steps
from bssgui.engine.regions import Brush, Rectangle
from bssgui.engine.touches import RESIDUAL, Move
from bssgui.gui import app
from bssgui.gui.lanes.navigation import show_time, zoom
from bssgui.gui.window import MainWindow
from bssgui.rooms.examples import examples
from bssgui.rooms.render import render
from tests.soundcard import SoundCard

_FIRST_PAINT = """
import os
from PySide6.QtWidgets import QApplication
from bssgui.gui import app
application = QApplication([])
window = app.start()
application.processEvents()
window.repaint()
os._exit(0)
"""


def now() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def report(name: str, seconds: Iterable[np.ndarray]) -> None:
    clock, processor = 1000 * np.array(list(seconds)).T
    print(
        f"  {name:42}{np.median(clock):7.0f}{clock.max():7.0f}{np.median(processor):11.0f}{processor.max():7.0f}",
        flush=True,
    )


def wait(condition: Callable[[], object]) -> None:
    tick = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    tick.start()
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def pause(seconds: float) -> None:
    until = time.monotonic() + seconds
    wait(lambda: time.monotonic() > until)


class Bench:
    def __init__(self, window: MainWindow, card: SoundCard) -> None:
        self.window, self.workspace, self.card = window, window.workspace, card

    def settle(self) -> None:
        for _ in range(2):
            pause(0.02)
            wait(lambda: self.workspace.tasks.idle and self.window.lanes.idle)

    def redraw(self, change: Callable[..., object], *arguments: object) -> np.ndarray:
        began, workspace, lanes = now(), self.workspace, self.window.lanes
        change(*arguments)
        wait(
            lambda: (
                (drawn := lanes.studio.request)
                and (drawn.result, drawn.view_s) == (workspace.result, workspace.selection.view_s)
            )
        )
        lanes.repaint()
        return now() - began

    def frame(self, change: Callable[..., object], *arguments: object) -> np.ndarray:
        began = now()
        change(*arguments)
        QApplication.processEvents()
        return now() - began

    def open(self, path: Path) -> None:
        self.workspace.set_project(None)
        began = now()
        self.workspace.open([path])
        wait(lambda: self.window.lanes.studio.pictures)
        report("open, until the first picture", [now() - began])
        wait(lambda: self.window.lanes.studio.request)
        report("open, until all is drawn", [now() - began])
        self.settle()
        report("open, until every peak is drawn", [now() - began])

    def run(self) -> None:
        runner, button = self.workspace.runner, self.window.run_controls.go
        button.click()
        wait(lambda: runner.result)
        began = now()
        button.click()
        self.window.repaint()
        assert not runner.running
        report("cancel", [now() - began])
        self.settle()
        beats, heart = [], QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        heart.timeout.connect(lambda: beats.append((time.perf_counter(), time.thread_time())))
        heart.start()
        began = now()
        button.click()
        wait(lambda: not runner.running)
        report("the run", [now() - began])
        self.settle()
        heart.stop()
        report("gaps between events during the run", np.diff(beats, axis=0))

    def move(self, length_s: float) -> None:
        workspace, middle_s = self.workspace, self.workspace.project.recording.duration_s / 2
        show_time(workspace, middle_s - length_s, length_s)
        self.settle()
        starts_s = middle_s - length_s * (1 - np.arange(1, 41) / 40)
        report(f"scroll, {length_s:g} s in sight", [self.redraw(show_time, workspace, s) for s in starts_s])
        report("  a frame while dragging", [self.frame(show_time, workspace, start_s) for start_s in starts_s[-2::-1]])

    def zoom(self) -> None:
        self.redraw(show_time, self.workspace, 0, 1e9)
        self.settle()
        count = int(np.log(self.workspace.project.recording.duration_s) / np.log(1.3))
        frames, sharp = [], []
        for factor in [1.3] * count + [1 / 1.3] * count:
            frames.append(self.frame(zoom, self.workspace, factor))
            sharp.append(frames[-1] + self.redraw(lambda: None))
        report("zoom by a notch", sharp)
        report("  its first frame", frames)

    def look_closely(self) -> None:
        workspace, selection, project = self.workspace, self.workspace.selection, self.workspace.project
        span = workspace.result.fit.span
        block = span.block_at(project.recording.n_samples // 2)
        start_s, stop_s = (
            block.start / workspace.result.sample_rate + 0.1,
            block.stop / workspace.result.sample_rate - 0.1,
        )
        show_time(workspace, start_s, stop_s - start_s)
        self.settle()

        def stroke(time_s: float) -> None:
            points = tuple((time_s + step / 40, 1000.0 + 20 * step, 300.0) for step in range(40))
            project.edit("Brush", Move(Brush(points, 0.1), 0, 1))

        strokes = []
        for time_s in np.linspace(start_s, stop_s - 2, 8):
            strokes.append(self.redraw(stroke, time_s))
            self.settle()
        report("brush stroke", strokes)
        while project.undo_label:
            project.undo()
        self.window.lanes.show_cursor(True)
        self.settle()
        report(
            "change of frequency", [self.redraw(setattr, selection, "hertz", hz) for hz in np.linspace(200, 4000, 20)]
        )
        report("edit to sound", [self.edit_heard(start_s + 1) for _ in range(5)])
        steps, began = self.window.commands.actions["steps"], now()
        steps.trigger()
        self.settle()
        report("sketching every step, in spare time", [now() - began])
        report(
            "scrub step", [self.redraw(setattr, selection, "step", step) for step in kept_steps(workspace.latest.steps)]
        )
        steps.trigger()

    def edit_heard(self, time_s: float) -> np.ndarray:
        listener, project = self.workspace.listener, self.workspace.project
        listener.listen(0)
        listener.seek(time_s)
        listener.play()
        wait(lambda: listener.position_s > time_s + 0.5)
        self.card.forget()
        began = now()
        project.edit("Rectangle", Move(Rectangle(time_s, time_s + 15), 0, RESIDUAL))
        silent = 1e-5 * project.result.fit.level
        wait(lambda: (heard := self.card.heard()).size and np.abs(heard[:, -80:]).max() < silent)
        took = now() - began
        listener.pause()
        project.undo()
        self.settle()
        return took


def write(path: Path, example: str, n_mics: int, rate: int, repeats: int) -> Path:
    scene = examples()[example].scene
    mixture = render(replace(scene, mics_m=scene.mics_m[:n_mics], duration_s=30.0, sample_rate=rate)).mixture.T
    with soundfile.SoundFile(path, "w", rate, n_mics, "PCM_24", format="RF64") as file:
        for _ in range(repeats):
            file.write(mixture)
    return path


def start_up() -> np.ndarray:
    began, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, "-c", _FIRST_PAINT], check=True)
    return np.array([time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])])


def report_memory() -> None:
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"  peak memory so far: {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=int, default=60, help="of the long recording; 0 leaves it out")
    parser.add_argument("--size", type=int, nargs=2, default=(1280, 720))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), folder)
        print(f"{'milliseconds':44}{'median':>7}{'worst':>7}{'processor':>11}{'worst':>7}")
        report("start-up", [start_up() for _ in range(3)])
        application, card = QApplication([]), SoundCard()
        devices.portaudio = lambda: card
        bench = Bench(app.start(), card)
        bench.window.resize(*arguments.size)
        bench.workspace.guards.clear()
        cases = [("30 s, 8 channels", ("schwartz", 8, 16_000, 1), [5])]
        if arguments.minutes:
            cases.append(
                (f"{arguments.minutes} min, 4 channels", ("meeting", 4, 48_000, 2 * arguments.minutes), [20, 120])
            )
        for title, recipe, lengths_s in cases:
            print(title)
            bench.open(write(Path(folder, f"{title}.wav"), *recipe))
            bench.run()
            report_memory()
            for length_s in lengths_s:
                bench.move(length_s)
            bench.zoom()
            bench.look_closely()
            report_memory()
        bench.window.close()
        application.quit()


if __name__ == "__main__":
    main()

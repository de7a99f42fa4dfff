"""How soon the side panels redraw, on 30 s and on an hour of eight channels.

    python benchmarks/charts.py [--method auto]

Each figure is the time from a change of the selection until the panel's charts are painted, in the whole window at
1280×720: the median and the worst, in milliseconds. A cold iteration is one that is asked for at once; a
rehearsed one has had the spare time that the window takes while the iteration slider is shown.
"""

import argparse
import os
import time
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from bssgui.audio.recording import Recording
from bssgui.engine.fitting.steps import kept_steps
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.gui.app import start
from bssgui.gui.charts.subject import subject_of
from bssgui.gui.charts.view import ChartView
from bssgui.gui.workspace import Workspace
from bssgui.project.project import Project
from bssgui.project.simulated import simulate
from bssgui.rooms.examples import examples


class Repeated(Recording):
    def __init__(self, recording: Recording, times: int) -> None:
        self._samples, self.name = recording.read(), recording.name
        self.sample_rate, self.n_channels = recording.sample_rate, recording.n_channels
        self.n_samples = times * recording.n_samples

    def _read(self, start: int, stop: int) -> np.ndarray:
        return np.take(self._samples, np.arange(start, stop), axis=1, mode="wrap")


def timed(view: ChartView, field: str, values: Iterable[object]) -> str:
    times_ms = []
    for value in values:
        begun = time.perf_counter()
        setattr(view.workspace.selection, field, value)
        while not view.subject or replace(view.subject, heard=frozenset()) != subject_of(view.workspace):
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        view.repaint()
        times_ms.append(1000 * (time.perf_counter() - begun))
    return f"{np.median(times_ms):.0f} / {max(times_ms):.0f}".rjust(14)


def rest(workspace: Workspace) -> None:
    """Until the window has had nothing to do for half a second."""
    busy_s = time.monotonic()
    while time.monotonic() - busy_s < 0.5:
        QApplication.processEvents()
        time.sleep(0.01)
        busy_s = busy_s if workspace.tasks.idle else time.monotonic()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--method", default="auto")
    method = parser.parse_args().method
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication(["bssgui-benchmark"])
    window = start()
    workspace = window.workspace
    workspace.guards.clear()
    short = simulate(replace(examples()["schwartz"].scene, duration_s=30.0))
    hour = Project(replace(short.checkup, recording=Repeated(short.recording, 120)), geometry=short.geometry)
    print(f"{'':20}" + "".join(title.rjust(14) for title in ("frequency", "band", "cold", "rehearsed")))
    for title, project in (("30 s", short), ("hour", hour)):
        project.add_run(Run(project.checkup, Settings(method, 2)).finish())
        project.saved_revision = project.revision  # or it would be saved for recovery meanwhile
        workspace.set_project(project)
        workspace.selection.view_s = (0.0, 20.0)
        kept = kept_steps(workspace.latest.steps)
        for key in ("beams", "scatter", "rtf", "convergence"):
            window.panels.show_only([key])
            view = window.panels.views[key]
            timed(view, "step", [None])
            rest(workspace)
            row = timed(view, "hertz", range(300, 4000, 150))
            row += timed(view, "band_hz", [(250, 500), (1000, 2000), (500, 4000), None])
            row += timed(view, "step", kept[::4]) if key == "beams" else " " * 14
            workspace.rehearsing = True
            rest(workspace)
            print(f"{title:6}{key:14}{row}{timed(view, 'step', kept[1::2])}", flush=True)
            workspace.rehearsing = False
    window.close()
    application.quit()


if __name__ == "__main__":
    main()

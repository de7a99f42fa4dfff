"""The ILD/IPD panel: how the two microphones differ at each point of sound. A lasso picks points out to hear."""

import numpy as np

from bssgui.dsp.arrays import TINY, Real
from bssgui.dsp.cues import DB_PER_NEPER
from bssgui.engine.regions import Lasso
from bssgui.gui.charts.cloud import cloud_of
from bssgui.gui.charts.controls import FrequencyControl, PairControl
from bssgui.gui.charts.model import Plot
from bssgui.gui.charts.subject import FREQUENCY, Subject
from bssgui.gui.charts.view import ChartView, Part
from bssgui.gui.selection import Points
from bssgui.gui.widgets import icon_button
from bssgui.gui.window import MainWindow
from bssgui.gui.workspace import Workspace

Outline = list[tuple[float, float]]

_LASSO_GRID = 1024
_MOST_BOOST = 10.0


def install(window: MainWindow) -> None:
    tip = "Level and phase differences between two microphones, with the fitted model"
    window.panels.add("scatter", "ILD/IPD", tip, "scatter", ScatterView)


class ScatterView(ChartView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(
            workspace,
            Part("scatter", "A dot for each moment, in its source's colour. Draw round dots to choose them.", True),
            Part("phase", "Each talker is a line, whose slope is their delay. Draw round one to choose it.", True),
        )
        self.frequency, self.pair = FrequencyControl(workspace.selection), PairControl(workspace.selection)
        self.play = icon_button("play", "Play the chosen points", "Hear the chosen points alone", self._play)
        self.clear = icon_button("close", "Clear the chosen points", "Let go of the chosen points", self._clear)
        self.top.addWidget(self.frequency)
        self.bottom.addWidget(self.pair)
        self.bottom.addStretch()
        self.foot.addWidget(self.play)
        self.foot.addWidget(self.clear)
        self.refreshing.connect(self._show_controls)
        self.frequency.swept.connect(self._clear)  # or the scatter would stay at the chosen points' frequencies
        workspace.selection.region_changed.connect(self._give_way)
        for canvas in self.canvases.values():
            canvas.encircled.connect(self._encircled)

    def _show_controls(self, subject: Subject) -> None:
        self.frequency.show_subject(subject)
        self.pair.show_subject(subject)
        self.pair.setHidden(self.workspace.theme.is_large and len(subject.channels) == 2)
        for control in (self.play, self.clear):
            control.setEnabled(bool(subject.points or subject.region))

    def _encircled(self, plot: Plot, outline: Outline) -> None:
        if subject := self.subject:
            self.workspace.tasks.run((self, "lasso"), lambda: _points_within(subject, plot, outline), self._choose)

    def _choose(self, points: Points | None) -> None:
        self.workspace.selection.region, self.workspace.selection.points = None, points

    def _clear(self) -> None:
        self._choose(None)

    def _give_way(self) -> None:
        if self.workspace.selection.region:
            self.workspace.selection.points = None

    def _forget(self) -> None:
        super()._forget()
        self.workspace.tasks.cancel((self, "lasso"))

    def _play(self) -> None:
        if subject := self.subject:
            self._audition(subject, lambda: _chosen_sound(subject))

    def _clicked(self, plot: Plot, x: float, y: float) -> None:
        self._clear()
        if plot.x.label == FREQUENCY:
            super()._clicked(plot, x, y)

    def _readout(self, plot: Plot, x: float, y: float) -> str:
        return (f"{1000 * x:,.0f} Hz" if plot.x.label == FREQUENCY else f"{x:.1f} dB") + f", {y:.0f}°"


def _points_within(subject: Subject, plot: Plot, outline: Outline) -> Points | None:
    """Every point inside the outline, and not only those that were drawn."""
    cloud = cloud_of(subject)
    if plot.x.label == FREQUENCY:
        bins, across = slice(None), cloud.hertz[:, None] / 1000
    else:
        bins = cloud.bins(subject)
        across = DB_PER_NEPER * cloud.cues[0][bins]
    corners = np.array(outline).T
    grids = [np.linspace(values.min(), values.max() + 1e-9, _LASSO_GRID) for values in corners]
    inside = np.pad(Lasso(tuple(outline)).covers(*grids), 1)
    columns, rows = (
        np.clip((values - grid[0]) / (grid[1] - grid[0]) + 1.5, 0, _LASSO_GRID + 1).astype(np.int32)
        for values, grid in zip((across, np.degrees(cloud.cues[1][bins])), grids, strict=True)
    )
    lit = np.zeros(cloud.loudness.shape, bool)
    lit[bins] = inside[rows, columns] & (cloud.loudness[bins] > 0)
    return Points(cloud.times_s, cloud.hertz, lit) if lit.any() else None


def _chosen_sound(subject: Subject) -> tuple[str, int, Real]:
    """A narrow band holds little power, so it is turned up, though never past the mixture's own peak."""
    cloud = cloud_of(subject)
    lit = cloud.lit(subject)
    samples = np.zeros(cloud.n_samples) if lit is None else cloud.sound(lit)
    whole = subject.checkup.recording.channel(subject.pair[0], cloud.first_sample, cloud.first_sample + cloud.n_samples)
    boost = np.clip(0.5 * np.abs(whole).max() / (np.abs(samples).max() + TINY), 1, _MOST_BOOST)
    return "Chosen points", cloud.first_sample, boost * samples

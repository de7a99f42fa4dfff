"""The Beams panel: where each source's beam listens. A click plays a beam of the user's own."""

import math
from dataclasses import replace

import numpy as np

from bssgui.dsp.arrays import Real
from bssgui.dsp.beampatterns import steered
from bssgui.engine.placement import why_no_direction
from bssgui.gui.charts.beams import Beams, beams_of
from bssgui.gui.charts.controls import FrequencyControl, PairControl
from bssgui.gui.charts.model import Plot
from bssgui.gui.charts.subject import Subject
from bssgui.gui.charts.view import ChartView, Part
from bssgui.gui.widgets import button
from bssgui.gui.window import MainWindow
from bssgui.gui.workspace import Workspace

_BEAM = "Beam at"


def install(window: MainWindow) -> None:
    window.panels.add("beams", "Beams", "Each source's direction and beampattern", "beams", BeamsView)


class BeamsView(ChartView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(
            workspace,
            Part("beams", "How much each source's beam lets through from each side. Click to hear a beam aimed there."),
            Part("beam-map", "Each source's beam at every frequency. Click to choose the frequency."),
        )
        self._aim = 0.0
        self.frequency, self.pair = FrequencyControl(workspace.selection), PairControl(workspace.selection)
        tip = "Say where the microphones are, to see directions in place of delays"
        self.give = button("Give positions…", tip, lambda: workspace.requested.emit("microphones"))
        self.top.addWidget(self.frequency)
        self.bottom.addWidget(self.pair)
        self.bottom.addStretch()
        self.bottom.addWidget(self.give)
        self.refreshing.connect(self._show_controls)

    def _wanted(self) -> Subject | None:
        subject, listener = super()._wanted(), self.workspace.listener
        aim = self._aim if listener.audition_name.startswith(_BEAM) else None
        return subject and replace(subject, heard=listener.heard, aim=aim)

    def _show_controls(self, subject: Subject) -> None:
        self.frequency.show_subject(subject)
        self.pair.show_subject(subject)
        self.pair.setVisible(not subject.placed)
        would_help = not why_no_direction(subject.checkup.recording, subject.channels, None)
        self.give.setVisible(would_help and not subject.placed)

    def _clicked(self, plot: Plot, x: float, y: float) -> None:
        if self.sender() is not self.canvases["beams"]:
            super()._clicked(plot, y, x)
        elif subject := self.subject:
            place = self._aim = math.degrees(math.atan2(y, x)) if plot.square_pad else x
            self._audition(subject, lambda: _beam_sound(subject, beams_of(subject), place))

    def _readout(self, plot: Plot, x: float, y: float) -> str:
        if plot.square_pad:
            return f"Click to hear {round(math.degrees(math.atan2(y, x))) % 360}°"
        place = f"{round(x) % 360}°" if self.subject and self.subject.placed else f"{x:.2f} ms"
        return f"Click to hear {place}" if self.sender() is self.canvases["beams"] else f"{place}, {1000 * y:,.0f} Hz"


def _beam_sound(subject: Subject, beams: Beams, place: float) -> tuple[str, int, Real]:
    """A beam aimed at a direction or a delay, over the block in view: its name, first sample and samples."""
    seen, recording = subject.glance(), subject.checkup.recording
    samples = recording.read(seen.first_sample, seen.first_sample + seen.n_samples)[list(beams.channels)]
    heard = steered(seen.framing.analyse(samples), seen.framing.hertz, beams.arrivals_s(np.array([place]))[0])
    return f"{_BEAM} {beams.text(place)}", seen.first_sample, seen.framing.synthesise(heard, seen.n_samples)[0]

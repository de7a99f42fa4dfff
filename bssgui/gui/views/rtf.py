"""The RTF panel: how each source's sound changes from one microphone to another."""

from bssgui.gui.charts.controls import PairControl
from bssgui.gui.charts.model import Plot
from bssgui.gui.charts.view import ChartView, Part
from bssgui.gui.window import MainWindow
from bssgui.gui.workspace import Workspace


def install(window: MainWindow) -> None:
    window.panels.add("rtf", "RTF", "Magnitude and phase of each source's relative transfer function", "rtf", RtfView)


class RtfView(ChartView):
    def __init__(self, workspace: Workspace) -> None:
        tip = "Each source at the second microphone against the first. Click to choose the frequency."
        super().__init__(workspace, Part("rtf", tip))
        self.pair = PairControl(workspace.selection)
        self.top.addWidget(self.pair)
        self.top.addStretch()
        self.refreshing.connect(self.pair.show_subject)

    def _readout(self, plot: Plot, x: float, y: float) -> str:
        return f"{1000 * x:,.0f} Hz, " + (f"{y:.0f}°" if plot.row else f"{y:.1f} dB")

"""The Convergence panel: the likelihood at each iteration. A click goes to that iteration."""

from bssgui.gui.charts.convergence import stages
from bssgui.gui.charts.model import Plot
from bssgui.gui.charts.view import ChartView, Part
from bssgui.gui.window import MainWindow
from bssgui.gui.workspace import Workspace


def install(window: MainWindow) -> None:
    tip = "Convergence: how well the model fits at each iteration"
    window.panels.add("convergence", "Likelihood", tip, "curve", ConvergenceView)


class ConvergenceView(ChartView):
    def __init__(self, workspace: Workspace) -> None:
        tip = "The likelihood levels off as the model settles. Click to see and hear an iteration."
        super().__init__(workspace, Part("convergence", tip))

    def _step_at(self, plot: Plot, x: float) -> int:
        assert self.subject is not None
        result = self.subject.separated()
        indices = list(stages(result).values())[plot.row]
        return min(indices, key=lambda index: abs(result.steps[index].iteration - x))

    def _clicked(self, plot: Plot, x: float, y: float) -> None:
        if self.subject:
            self.workspace.selection.step = self._step_at(plot, x)

    def _readout(self, plot: Plot, x: float, y: float) -> str:
        assert self.subject is not None
        step = self.subject.separated().steps[self._step_at(plot, x)]
        return f"Iteration {step.iteration}: {step.log_likelihood:.4f}"

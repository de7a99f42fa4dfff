"""The one list of charts. Each is imported when first drawn, so that the window does not wait for it."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bssgui.gui.charts.model import Chart
    from bssgui.gui.charts.subject import Subject


@dataclass(frozen=True)
class Kind:
    short: str
    """Tells it from the other chart of its panel."""
    module: str
    function: str

    def make(self, subject: Subject) -> Chart:
        return getattr(import_module(f"bssgui.gui.charts.{self.module}"), self.function)(subject)


CHARTS = {
    "beams": Kind("Pattern", "beams", "pattern_chart"),
    "beam-map": Kind("By frequency", "beams", "map_chart"),
    "scatter": Kind("Scatter", "cues", "scatter_chart"),
    "phase": Kind("By frequency", "cues", "phase_chart"),
    "rtf": Kind("RTF", "rtf", "rtf_chart"),
    "convergence": Kind("Convergence", "convergence", "convergence_chart"),
}
"""By their names in `project.figures.VIEWS`."""

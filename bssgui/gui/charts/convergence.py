"""The likelihood at each iteration. Each stage has a scale of its own, as their models differ."""

import math

from bssgui.engine.result import Result
from bssgui.gui.charts.model import Axis, Chart, Curve, Dots, Layer, Note, NothingToChartError, Plot
from bssgui.gui.charts.subject import Subject
from bssgui.gui.numerals import signed
from bssgui.methods.catalogue import method_named


def stages(result: Result) -> dict[str, list[int]]:
    """The indices of the steps that have a likelihood, by stage."""
    found: dict[str, list[int]] = {}
    for index, step in enumerate(result.steps):
        if step.log_likelihood is not None and math.isfinite(step.log_likelihood):
            found.setdefault(step.stage, []).append(index)
    # A start or an alignment is a single point, and a plot of its own would only crowd the others.
    return {stage: indices for stage, indices in found.items() if len(indices) > 1} or found


def convergence_chart(subject: Subject) -> Chart:
    result = subject.separated()
    by_stage = stages(result)
    if not by_stage:
        raise NothingToChartError("This separation has no likelihood to follow.")
    last = max(5, *(result.steps[indices[-1]].iteration for indices in by_stage.values()))
    plots = []
    for row, (stage, indices) in enumerate(by_stage.items()):
        x = [result.steps[index].iteration for index in indices]
        y = [result.steps[index].log_likelihood or 0.0 for index in indices]
        extent = max(y) - min(y) + 1e-3
        # There is room under the curve for the stage's name.
        across = Axis(0, last * 1.04, "Iteration" * (row == len(by_stage) - 1), whole=True)
        up = Axis(min(y) - 0.11 * len(by_stage) * extent, max(y) + 0.14 * extent, "Log-likelihood per point")
        past = sum(index <= result.step for index in indices)
        layers: list[Layer] = [
            Curve(x, y, "muted", 0.9),
            Dots(x, y, "muted", 3),
            Curve(x[:past], y[:past], "accent", 1.6),
            Dots(x[:past], y[:past], "accent", 4.5),
            Note(across.high * 0.98, up.low, stage, "text", (-1, 1.3)),
        ]
        if result.step in indices and result.step < len(result.steps) - 1:
            layers.append(Dots(x[past - 1 : past], y[past - 1 : past], "accent", 14, 0.3))
        plots.append(Plot(across, up, tuple(layers), row))
    now = result.steps[result.step]
    value = "" if now.log_likelihood is None else f": {signed(now.log_likelihood, 3)}"
    return Chart(
        f"Convergence of {method_named(result.settings.method).title}",
        tuple(plots),
        (1.0,) * len(plots),
        remark=f"{now.stage}, iteration {now.iteration}{value}",
    )

"""The Scores panel: every run and every other tool's tracks against the references."""

from collections.abc import Callable, Mapping
from functools import partial
from textwrap import shorten

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QTreeWidget, QTreeWidgetItem

from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.evaluation.scores import MEASURES, Scores, as_csv
from bssgui.engine.evaluation.scoring import Scorer
from bssgui.engine.fitting.steps import kept_steps
from bssgui.engine.result import Result
from bssgui.errors import BssguiError
from bssgui.files import atomic_file, check_target
from bssgui.gui.asking import ask_where_to_save, named_after
from bssgui.gui.charts.canvas import Canvas
from bssgui.gui.charts.model import Axis, Chart, Curve, Dots, Layer, Plot
from bssgui.gui.compare.panel import ListPanel
from bssgui.gui.compare.run_list import entries_of
from bssgui.gui.look.theme import SOURCE_COLOURS
from bssgui.gui.numerals import signed
from bssgui.gui.widgets import Choice, button, describe, icon_button, label, tooltip
from bssgui.gui.workspace import Workspace
from bssgui.project.comparison import UNPROCESSED, Entry, scorer_for, scores_of
from bssgui.project.project import KeptRun, Project

Job = tuple[Entry | Checkup, int | None]
"""What to score, and at which step; None for the finished run, with every measure."""

_PER_ITERATION = ("sdr", "sir", "sar", "si_sdr", "snr")
_NOTE_LETTERS = 150


class ScoresPanel(ListPanel):
    """Scores are worked out one at a time, and kept for as long as what they are of stays the same."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.selection.step_changed)
        self.mic = Choice("Scored at", "The microphone at which estimates are set against the references")
        entries = [("No chart", None), *((f"{MEASURES[key].title} per iteration", key) for key in _PER_ITERATION)]
        self.measure = Choice("Chart", "Follow a score through the iterations of the run that is shown", entries)
        self.table = describe(QTreeWidget(), "Scores", "Means over the talkers, in dB; open a row for each talker")
        self.notes = label(role="muted", wrap=True)
        self.chart = Canvas("Scores per iteration", "Click to go to an iteration")
        tip = "Save the table as CSV, with the iterations if they are drawn"
        self.save = icon_button("export", "Save as CSV", tip, self._ask_where_to_save)
        self._scorer: Scorer | None = None
        self._against: tuple[object, ...] = ()
        self._known: dict[Job, Scores | str] = {}
        self._working = False
        self._listed: object = None
        self._most_measures = 1
        self._lay_out()
        self.mic.chosen.connect(self.refresh)
        self.measure.chosen.connect(self.refresh)
        self.chart.clicked.connect(self._go_to)

    def showEvent(self, event: QShowEvent) -> None:
        self._most_measures, self._listed = 1, None
        super().showEvent(event)

    def refresh(self) -> bool:
        workspace, project = self.workspace, self.workspace.project
        if project is None or project.references is None:
            self.forget()
            sentence = "Scores need references: a file for each talker alone, as the microphones heard them."
            self.placeholder.need(sentence, "Load references…", lambda: workspace.requested.emit("references"))
            return False
        if not entries_of(project):
            self.forget()
            self.need_a_run("The references are in; there is nothing to score yet.")
            return False
        self.mic.offer([("Best mic", None), *((f"Mic {mic + 1}", mic) for mic in range(project.recording.n_channels))])
        # The scorer holds the references, so their id cannot pass to others.
        if (against := (id(project.references), self.mic.value)) != self._against:
            self.forget()
            self._against, self._scorer = against, scorer_for(project)
        rows = self._rows(project)
        charted = project.result if self.measure.value else None
        steps: list[Job] = [(charted, step) for step in kept_steps(charted.steps)] if charted else []
        jobs = [*sorted((job for _, job in rows), key=lambda job: job[0] is not project.result), *steps]
        kept = {entry for entry, _ in jobs}
        self._known = {job: scores for job, scores in self._known.items() if job[0] in kept}
        if not self._working and not workspace.runner.running:
            self._begin(project, next((job for job in jobs if job not in self._known), None))
        self._list(project, rows)
        self._plot(charted)
        return True

    def forget(self) -> None:
        self.workspace.tasks.cancel(self)
        self.save.setEnabled(False)
        self._scorer, self._against, self._known, self._working, self._listed = None, (), {}, False, None

    def _lay_out(self) -> None:
        top, foot = QHBoxLayout(), QHBoxLayout()
        for key, text, tip in (
            ("references", "References…", "Load a file for each talker alone"),
            ("estimates", "Other tool…", "Load the tracks that another tool separated, to hear and score them"),
        ):
            top.addWidget(button(text, tip, partial(self.workspace.requested.emit, key)))
        top.addStretch()
        self.heading.append(self.save)
        foot.addWidget(self.mic)
        foot.addWidget(self.measure, 1)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.table.setIndentation(14)
        self.table.setMinimumHeight(70)
        self.table.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.table.header().setStretchLastSection(False)
        self.column.addLayout(top)
        self.column.addWidget(self.table, 1)
        self.column.addWidget(self.notes)
        self.column.addLayout(foot)
        self.column.addWidget(self.chart, 1)

    def _rows(self, project: Project) -> list[tuple[str, Job]]:
        entries = [(each.title, each.result if isinstance(each, KeptRun) else each) for each in entries_of(project)]
        return [(title, (entry, None)) for title, entry in (*entries, (UNPROCESSED, project.checkup))]

    def _begin(self, project: Project, job: Job | None) -> None:
        if job is None or self._scorer is None:
            return
        (entry, step), scorer, mic = job, self._scorer, self.mic.value
        work: Callable[[], Scores] = partial(scores_of, entry, scorer, project.recording.sample_rate, mic)
        if step is not None and isinstance(entry, Result):
            work = partial(scorer.of_result, entry.at(step), mic, filters=False)

        def keep(outcome: Scores | BssguiError) -> None:
            self._known[job], self._working = outcome if isinstance(outcome, Scores) else str(outcome), False
            if isinstance(entry, Result) and not (project.result and project.result.fit is entry.fit):
                entry.release()
            self._refresh_if_seen()

        self._working = True
        self.workspace.tasks.run(self, work, keep, keep)

    def _list(self, project: Project, rows: list[tuple[str, Job]]) -> None:
        outcomes = [(title, self._known.get(job), job[0] is project.result) for title, job in rows]
        if (outcomes, self.workspace.theme) == self._listed:
            return
        self._listed = outcomes, self.workspace.theme
        tables = [scores for _, scores, _ in outcomes if isinstance(scores, Scores)]
        keys = [key for key in MEASURES if any(key in scores.measures for scores in tables)] or ["sdr"]
        self.table.clear()
        self.table.setHeaderItem(_item("Run", [MEASURES[key].title + "\ndB" * (key != "wdo") for key in keys]))
        for column, key in enumerate(keys, 1):
            self.table.headerItem().setToolTip(column, tooltip(MEASURES[key].help))
        notes = list(project.reference_notes)
        for title, scores, current in outcomes:
            item = _item(
                title, _figures(scores.means, keys) if isinstance(scores, Scores) else ["–" if scores else "…"]
            )
            self.table.addTopLevelItem(item)
            item.setFont(0, self.workspace.theme.font(bold=current))
            if isinstance(scores, Scores):
                for row in scores.rows:
                    item.addChild(_item(row.reference, _figures(row.figures, keys), row.estimate))
                item.setExpanded(current)
                own = " ".join(note for note in scores.notes if note not in project.reference_notes)
                notes += [f"{title}: {own}"] * bool(own)
            elif scores:
                notes.append(f"{title}: {scores}")
        for column in range(self.table.columnCount()):
            self.table.resizeColumnToContents(column)
        self.table.setColumnWidth(0, min(self.table.columnWidth(0) + 8, self.workspace.theme.scaled(190)))
        if len(keys) > self._most_measures:
            self._most_measures = len(keys)
            self.width_wanted.emit(self.table.header().length() + 50)
        self._show_notes(notes)
        self.save.setEnabled(bool(tables) and all(scores for _, scores, _ in outcomes))

    def _show_notes(self, notes: list[str]) -> None:
        self.notes.setText(shorten(" ".join(notes), _NOTE_LETTERS, placeholder="… Point here for the rest."))
        self.notes.setToolTip(tooltip(" ".join(notes)))
        self.notes.setVisible(bool(notes))

    def _plot(self, result: Result | None) -> None:
        self.chart.setVisible(result is not None)
        shown = self.workspace.result
        chart = result and shown and _chart(result, self._by_step(result), self.measure.value, shown.step)
        self.chart.show_chart(chart or None, self.workspace.theme)

    def _by_step(self, result: Result) -> dict[int, Scores]:
        found = {step: self._known.get((result, step)) for step in kept_steps(result.steps)}
        return {step: scores for step, scores in found.items() if isinstance(scores, Scores)}

    def _go_to(self, plot: Plot, x: float, y: float) -> None:
        if result := self.workspace.latest:
            self.workspace.selection.step = min(max(round(x) - 1, 0), len(result.steps) - 1)

    def _ask_where_to_save(self) -> None:
        project = self.workspace.project
        assert project is not None
        outcomes = [(title, self._known.get(job)) for title, job in self._rows(project)]
        if (run := project.current) and self.measure.value:
            outcomes += [
                (f"{run.title}, iteration {step + 1}", each) for step, each in self._by_step(run.result).items()
            ]
        if path := ask_where_to_save(self, "Save the scores", named_after(project, "_scores.csv"), "CSV"):
            text = as_csv((title, scores) for title, scores in outcomes if isinstance(scores, Scores))
            try:
                check_target(path, True, project.recording.paths)
                with atomic_file(path) as draft:
                    draft.write_text(text, encoding="utf-8", errors="replace")
            except BssguiError as error:
                self.workspace.notify(str(error), "error")


def _item(title: str, cells: list[str], estimate: str | None = None) -> QTreeWidgetItem:
    item = QTreeWidgetItem([f"{estimate} ({title})" if estimate else title, *cells])
    item.setToolTip(0, tooltip(f"{title}, found in {estimate}" if estimate else title))
    for column in range(1, len(cells) + 1):
        item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return item


def _figures(figures: Mapping[str, float], keys: list[str]) -> list[str]:
    return [signed(figures[key], 2 if key == "wdo" else 1) if key in figures else "–" for key in keys]


def _chart(result: Result, by_step: Mapping[int, Scores], key: str, shown_step: int) -> Chart | None:
    """A curve for each talker, in the colour of the source that ends up with them."""
    if not by_step:
        return None
    steps = sorted(by_step)
    values = np.array([[row.figures.get(key, np.nan) for row in by_step[step].rows] for step in steps])
    if not len(finite := values[np.isfinite(values)]):
        return None
    low, high, x = finite.min() - 1, finite.max() + 1, np.add(steps, 1)
    layers: list[Layer] = [Curve([shown_step + 1] * 2, [low, high], "muted", dashed=True)]
    for row, y in zip(by_step[steps[-1]].rows, values.T, strict=True):
        colour = "muted" if row.estimate_index is None else SOURCE_COLOURS[row.estimate_index]
        layers += [Curve(x, y, colour, 1.6), Dots(x, y, colour, 4)]
    title, across = MEASURES[key].title, Axis(0, len(result.steps) * 1.03, "Iteration", whole=True)
    return Chart(f"{title} per iteration", (Plot(across, Axis(low, high, f"{title} (dB)"), tuple(layers)),))

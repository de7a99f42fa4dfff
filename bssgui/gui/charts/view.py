"""What the chart panels share: their charts are made off the GUI thread, and only while they can be seen."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from bssgui.audio.recording import ArrayRecording
from bssgui.dsp.arrays import Real
from bssgui.gui.charts.canvas import Canvas
from bssgui.gui.charts.catalogue import CHARTS
from bssgui.gui.charts.glance import coarse_to_fine
from bssgui.gui.charts.model import Chart, NothingToChartError, Plot
from bssgui.gui.charts.subject import Subject, subject_of
from bssgui.gui.figures.dialog import FigureDialog
from bssgui.gui.panels import Panel
from bssgui.gui.widgets import Choice, Line, Placeholder, icon_button
from bssgui.gui.workspace import Workspace
from bssgui.project.figures import VIEWS

_ROOM_FOR_TWO_PX = 470
_REST_MS = 300  # later than the lanes' own rehearsal, whose posteriors the charts then share
_OVERDUE_MS = 200
_OVERDUE = "Out of date: redrawing…"


@dataclass(frozen=True)
class Part:
    """One chart of a panel."""

    name: str
    """Its key in `CHARTS`."""
    tip: str
    lasso: bool = False


class ChartView(Panel):
    """Controls go in `top`, `bottom` and `foot`. A subclass answers to `_clicked` and words `_readout`."""

    refreshing = Signal(object)
    """The subject that is about to be shown, for the controls."""

    def __init__(self, workspace: Workspace, *parts: Part) -> None:
        super().__init__()
        self.workspace = workspace
        self.subject: Subject | None = None
        """What the charts that are shown were made from."""
        self.canvases = {part.name: Canvas(VIEWS[part.name], part.tip, part.lasso) for part in parts}
        self.placeholder = Placeholder()
        self.readout = Line(role="muted")
        entries = [("Both charts", None), *((CHARTS[name].short, name) for name in self.canvases)]
        self.shown = Choice("Charts shown", "Show both charts, or give one of them all the room", entries)
        self.top, self.bottom, self.foot = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        self._asked: object = None
        self._shown_by_choice = False
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh)
        self._overdue = QTimer(self, singleShot=True, interval=_OVERDUE_MS)
        self._overdue.timeout.connect(lambda: self.readout.setText(_OVERDUE))
        self._rehearsed: object = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._rehearse)
        workspace.rehearsing_changed.connect(self._rest.start)
        workspace.closing.connect(self._rest.stop)
        self._lay_out()
        self.shown.chosen.connect(self._choose_shown)
        for canvas in self.canvases.values():
            canvas.clicked.connect(self._clicked)
            canvas.pointed.connect(self._pointed)
        selection = workspace.selection
        for signal in (
            workspace.project_changed,
            workspace.result_changed,
            workspace.settings_changed,
            workspace.display_changed,
            workspace.theme_changed,
            workspace.runner.state_changed,
            workspace.listener.changed,
            selection.view_s_changed,
            selection.span_s_changed,
            selection.hertz_changed,
            selection.band_hz_changed,
            selection.pair_changed,
            selection.region_changed,
            selection.points_changed,
        ):
            signal.connect(self._soon.start)
        workspace.project_replaced.connect(self._forget)
        workspace.theme_changed.connect(self._arrange)

    def show_alone(self, name: str) -> None:
        """Give one chart all the room."""
        self.shown.show_value(name)
        self._choose_shown()

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _lay_out(self) -> None:
        self._charts = QWidget()
        self._row = QBoxLayout(QBoxLayout.Direction.TopToBottom, self._charts)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(2)
        for canvas in self.canvases.values():
            self._row.addWidget(canvas, 1)
        self._stack = QStackedWidget()
        self._stack.addWidget(self._charts)
        self._stack.addWidget(self.placeholder)
        tip = "Save these charts as a figure: PDF, SVG or PNG"
        self.save = icon_button("export", "Save as a figure", tip, self._save)
        self.heading += [self.shown] * (len(self.canvases) > 1) + [self.save]
        self.foot.addWidget(self.readout, 1)
        column = QVBoxLayout(self)
        column.setSpacing(4)
        column.setContentsMargins(6, 2, 4, 2)
        column.addLayout(self.top)
        column.addLayout(self.bottom)
        column.addWidget(self._stack, 1)
        column.addLayout(self.foot)

    def _save(self) -> None:
        FigureDialog(self.workspace, self, self._visible_names()).open()

    def _visible_names(self) -> list[str]:
        return [name for name, canvas in self.canvases.items() if not canvas.isHidden()]

    def _choose_shown(self) -> None:
        self._shown_by_choice = True
        self._arrange()

    def _arrange(self) -> None:
        """Side by side in a wide panel. Where two charts would be cramped, the first has all the room unless asked."""
        wide = self.width() > 1.5 * self.height()
        self._row.setDirection(QBoxLayout.Direction.LeftToRight if wide else QBoxLayout.Direction.TopToBottom)
        if not self._shown_by_choice:
            length = self.width() / 1.4 if wide else self.height()
            self.shown.setCurrentIndex(0 if length > self.workspace.theme.scaled(_ROOM_FOR_TWO_PX) else 1)
        for name, canvas in self.canvases.items():
            canvas.setVisible(self.shown.value in (None, name))
        self._soon.start()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        subject = self._wanted()
        if subject is None:
            self._need("Open a recording to see this.")
            return
        self.refreshing.emit(subject)
        names = self._visible_names()
        asked = subject, names, self.workspace.theme, self.workspace.runner.running
        if asked != self._asked:
            self._asked = asked
            if self.subject and not self._overdue.isActive():
                self._overdue.start()
            self.workspace.tasks.cancel((self, "rehearsal"))
            self.workspace.tasks.run(self, lambda: _made(subject, names), lambda made: self._show(subject, made))

    def _wanted(self) -> Subject | None:
        return subject_of(self.workspace)

    def _show(self, subject: Subject, made: dict[str, Chart] | str) -> None:
        self._overdue.stop()
        if isinstance(made, str):
            self._need(made)
            return
        if not self.subject or subject.block != self.subject.block or self.readout.text() == _OVERDUE:
            self.readout.setText(subject.block_text)
        self.subject = subject
        for name, chart in made.items():
            self.canvases[name].show_chart(chart, self.workspace.theme)
        self._stack.setCurrentWidget(self._charts)
        self.save.setEnabled(True)
        self._rest.start()

    def _rehearse(self) -> None:
        """Make every iteration's charts once. What is slow to work out for them is remembered."""
        workspace, subject, names = self.workspace, self.subject, self._visible_names()
        if not (workspace.rehearsing and self.isVisible() and subject and subject.result) or workspace.runner.running:
            return
        result = subject.result
        of = result.fit, result.aligned, subject.block, subject.geometry, subject.chosen_pair, names

        def work() -> None:
            for then in coarse_to_fine(result):
                if workspace.tasks.wanted():
                    _made(replace(subject, result=then), names)

        if of != self._rehearsed:
            workspace.tasks.run((self, "rehearsal"), work, lambda _: setattr(self, "_rehearsed", of))

    def _need(self, sentence: str) -> None:
        workspace = self.workspace
        if workspace.project is None:
            self.placeholder.need(sentence, "Open…", lambda: workspace.requested.emit("open"))
        elif workspace.runner.running:
            self.placeholder.need("Separating…")
        elif workspace.result is None and not workspace.checkup.refusal:
            self.placeholder.need(sentence, "Separate", workspace.separate)
        else:
            self.placeholder.need(sentence)
        self.subject = None
        self.readout.clear()
        self._stack.setCurrentWidget(self.placeholder)
        self.save.setEnabled(False)

    def _forget(self) -> None:
        """Let go of the last recording, even while hidden."""
        self._overdue.stop()
        self.workspace.tasks.cancel(self)
        self.workspace.tasks.cancel((self, "sound"))
        self.workspace.tasks.cancel((self, "rehearsal"))
        self.subject = self._asked = self._rehearsed = None
        for canvas in self.canvases.values():
            canvas.show_chart(None, self.workspace.theme)

    def _audition(self, subject: Subject, make: Callable[[], tuple[str, int, Real]]) -> None:
        """Play what `make` returns: a name, the first sample, and the samples."""
        rate, workspace = subject.checkup.recording.sample_rate, self.workspace

        def play(made: tuple[str, int, Real]) -> None:
            name, first, samples = made
            sound, span_s = ArrayRecording(samples[None], rate), (first / rate, (first + len(samples)) / rate)
            chosen_s = workspace.selection.span_s
            within = chosen_s and chosen_s[0] < span_s[1] and span_s[0] < chosen_s[1]
            workspace.listener.audition(
                name, lambda start, stop: sound.read(start - first, stop - first)[0], chosen_s if within else span_s
            )

        workspace.tasks.run((self, "sound"), make, play)

    def _pointed(self, plot: Plot | None, x: float, y: float) -> None:
        if self.subject:
            self.readout.setText(self._readout(plot, x, y) if plot else self.subject.block_text)

    def _clicked(self, plot: Plot, x: float, y: float) -> None:
        """A click on a plot with frequency along x moves the cursor there."""
        self.workspace.selection.band_hz = None
        self.workspace.selection.hertz = round(1000 * x)

    def _readout(self, plot: Plot, x: float, y: float) -> str:
        raise NotImplementedError


def _made(subject: Subject, names: list[str]) -> dict[str, Chart] | str:
    try:
        return {name: CHARTS[name].make(subject) for name in names}
    except NothingToChartError as need:
        return str(need)

"""The check-up in the window: a word on opening, and a dialog to choose the channels and the time to separate."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDoubleSpinBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from bssgui.engine.checking.checkup import SHORTEST_S, Checkup
from bssgui.engine.checking.findings import channel_names
from bssgui.gui.numerals import clock
from bssgui.gui.widgets import button, describe, label, no_mnemonic, vbox, with_role
from bssgui.gui.workspace import Workspace
from bssgui.wording import counted

_MOST_TOLD = 2
_TICKS_PER_ROW = 4


def announce(workspace: Workspace) -> None:
    """Say what matters about a recording that has just been opened."""
    project = workspace.project
    if project is None or project.runs:  # whoever separated it has been told
        return
    checkup = project.checkup
    warnings = [finding.text for finding in checkup.findings if finding.severity == "warning"]
    if len(warnings) > _MOST_TOLD:
        warnings[_MOST_TOLD:] = [f"The check-up found {len(warnings) - _MOST_TOLD} more."]
    if checkup.recording.n_channels == 1:
        advice = "If each microphone has a file of its own, drop the others here, and they join this one."
        workspace.notify(f"{checkup.refusal} {advice}", "error", "Add files…", lambda: workspace.requested.emit("open"))
    elif text := checkup.refusal or "\n".join(warnings):
        level = "error" if checkup.refusal else "warning"
        workspace.notify(text, level, "Check-up…", lambda: workspace.requested.emit("checkup"))


class CheckupDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        assert workspace.project is not None
        self.setWindowTitle("Check-up")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._checkup = workspace, workspace.project.checkup
        recording = self._checkup.recording
        chosen = workspace.settings.channels or self._checkup.channels
        self.ticks = [
            describe(QCheckBox(no_mnemonic(name)), name, "Use this microphone for separating")
            for name in channel_names(recording)
        ]
        for channel, tick in enumerate(self.ticks):
            tick.setChecked(channel in chosen)
            tick.setEnabled(not self._checkup.refusal)
            tick.toggled.connect(self._refresh)
        start_s, stop_s = workspace.settings.span_s or (0, recording.duration_s)
        self.start = self._time_box("From", "Where separating starts", start_s)
        self.stop = self._time_box("To", "Where separating ends", stop_s)
        self.hint = label(role="warning")
        self.use = button("Use these", "Use these channels and this time in the next run", self.accept, "primary")
        self.use.setDefault(True)
        self._lay_out()
        self._refresh()

    def accept(self) -> None:
        channels, span_s = self._channels, (self.start.value(), self.stop.value())
        self._workspace.settings = replace(
            self._workspace.settings,
            channels=None if channels == self._checkup.channels else channels,
            span_s=None if span_s == (0, self.stop.maximum()) else span_s,
        )
        super().accept()

    @property
    def _channels(self) -> tuple[int, ...]:
        return tuple(channel for channel, tick in enumerate(self.ticks) if tick.isChecked())

    def _time_box(self, name: str, tip: str, time_s: float) -> QDoubleSpinBox:
        box = describe(QDoubleSpinBox(suffix=" s", decimals=2), name, tip)
        box.setMaximum(self._checkup.recording.duration_s)
        box.setValue(time_s)
        box.setEnabled(not self._checkup.refusal)
        box.valueChanged.connect(self._refresh)
        return box

    def _lay_out(self) -> None:
        recording, scaled = self._checkup.recording, self._workspace.theme.scaled
        page = QWidget()
        column = vbox(page, spacing=8, margins=(0, 0, 0, 0))
        channels = counted(recording.n_channels, "channel")
        column.addWidget(label(recording.name, "heading", wrap=True))
        column.addWidget(label(f"{channels}, {recording.sample_rate:,} Hz, {clock(recording.duration_s)}", "muted"))
        for text, role in _remarks(self._checkup):
            strip = with_role(QFrame(), role)
            QVBoxLayout(strip).addWidget(label(text, wrap=True))
            column.addWidget(strip)
        column.addSpacing(6)
        column.addWidget(label("Channels to separate", "heading"))
        grid, per_row = QGridLayout(), 1 if len(recording.paths) > 1 else _TICKS_PER_ROW
        for channel, tick in enumerate(self.ticks):
            grid.addWidget(tick, *divmod(channel, per_row))
        grid.setColumnStretch(per_row, 1)
        grid.setHorizontalSpacing(24)
        column.addLayout(grid)
        column.addSpacing(6)
        column.addWidget(label("Time to separate", "heading"))
        times = QHBoxLayout()
        for widget in (label("From"), self.start, label("to"), self.stop):
            times.addWidget(widget)
        times.addStretch()
        column.addLayout(times)
        column.addStretch()

        scroll = describe(QScrollArea(widgetResizable=True), "Check-up", "What was found, and what to separate")
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(page)
        buttons = QHBoxLayout()
        buttons.addWidget(self.hint, 1)
        buttons.addWidget(button("Close", "Leave the channels and the time as they were", self.reject))
        buttons.addWidget(self.use)
        layout = vbox(self, spacing=12, margins=(16, 16, 16, 16))
        layout.addWidget(scroll)
        layout.addLayout(buttons)
        self.resize(scaled(600), min(640, page.heightForWidth(scaled(560)) + scaled(100)))

    def _refresh(self) -> None:
        hint = ""
        if len(self._channels) < 2:
            hint = "Tick at least two channels."
        elif self.stop.value() - self.start.value() < SHORTEST_S:
            hint = f"Choose at least {SHORTEST_S} s."
        self.hint.setText("" if self._checkup.refusal else hint)
        self.use.setEnabled(not hint and not self._checkup.refusal)


def _remarks(checkup: Checkup) -> list[tuple[str, str]]:
    """Each sentence, with the look that it gets."""
    remarks = [(checkup.refusal, "error")] if checkup.refusal else []
    remarks += [(each.text, "warning" if each.severity == "warning" else "notice") for each in checkup.findings]
    return remarks or [("Nothing is wrong with this recording.", "notice")]

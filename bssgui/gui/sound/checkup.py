"""The check-up's dialog: what was found, and the user's own word on channels, time and offsets."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QDoubleSpinBox, QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from bssgui.audio.multitrack import files_of, side_by_side
from bssgui.engine.checking.checkup import SHORTEST_S
from bssgui.engine.checking.offsets import file_title
from bssgui.errors import BssguiError, InputError
from bssgui.gui.numerals import clock
from bssgui.gui.sound.channel_ticks import ChannelTicks
from bssgui.gui.sound.offset_fields import OffsetFields
from bssgui.gui.waiting import Cancelled, wait_for
from bssgui.gui.widgets import button, describe, label, vbox, with_role
from bssgui.gui.workspace import Workspace
from bssgui.project.retiming import main_file, retimed
from bssgui.wording import counted

_MEND = "Leave a microphone out for as long as it is bad"
_RUNS_STAY = (
    "Your runs fit the old offsets, so they stay in this project, and a new one opens with the rest of your work."
)
_TALLEST_PX = 660  # This fits a screen of 1280×720.


class CheckupDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        assert workspace.project is not None
        self.setWindowTitle("Check-up")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._project, self._checkup = workspace, workspace.project, workspace.project.checkup
        checkup, settings = self._checkup, workspace.settings
        self.channels = ChannelTicks(checkup, settings.channels or checkup.channels)
        self.mend = describe(QCheckBox(_MEND), _MEND, "Without this, every microphone is used just as it was recorded")
        self.mend.setChecked(settings.mend)
        start_s, stop_s = settings.span_s or (0, checkup.recording.duration_s)
        self.start = self._time_box("From", "Where separating starts", start_s)
        self.stop = self._time_box("To", "Where separating ends", stop_s)
        self.offsets = OffsetFields(checkup)
        for control in (self.mend, self.start, self.stop):
            control.setEnabled(checkup.can_be_overruled)
        self.hint = label(role="warning", wrap=True)
        self.use = button("Use these", "Use these choices in the next run", self.accept, "primary")
        self.use.setDefault(True)
        self._lay_out()
        self.channels.changed.connect(self._refresh)
        self.offsets.changed.connect(self._refresh)
        self._refresh()

    def accept(self) -> None:
        workspace, channels, span_s = self._workspace, self.channels.chosen, (self.start.value(), self.stop.value())
        if set(channels) == set(workspace.settings.channels or ()):
            channels = workspace.settings.channels or ()  # Their order may have been chosen too.
        settings = replace(
            workspace.settings,
            channels=None if channels == self._checkup.channels or len(channels) < 2 else channels,
            span_s=None if span_s == (0, self.stop.maximum()) else span_s,
            mend=self.mend.isChecked(),
        )
        if self.offsets.typed_s() == self._checkup.typed_s or self._retime():
            workspace.settings = settings
            super().accept()

    def _retime(self) -> bool:
        """Open the files with the offsets that are typed, unless that fails or the user thinks better of it."""
        workspace, old, typed_s = self._workspace, self._project, self.offsets.typed_s()
        before = old.snapshot()
        try:
            new = wait_for(self, "Checking", lambda report: retimed(before, typed_s, partial(report, "Checking")))
        except Cancelled:
            return False
        except BssguiError as error:
            with_role(self.hint, "error").setText(str(error))
            return False
        if (old.runs or workspace.runner.running) and not workspace.may_close_project():
            return False
        new.path = None if old.runs else old.path  # Saving must not replace the file that holds the runs.
        workspace.set_project(new)
        if old.runs and (path := old.path):
            sentence = f"This is a new project. The runs that were saved with the old offsets are in {path.name}."
            workspace.notify(sentence, "notice", "Open it", partial(workspace.open, [path]))
        return True

    def _time_box(self, name: str, tip: str, time_s: float) -> QDoubleSpinBox:
        box = describe(QDoubleSpinBox(suffix=" s", decimals=2), name, tip)
        box.setMaximum(self._checkup.recording.duration_s)
        box.setValue(time_s)
        box.valueChanged.connect(self._refresh)
        return box

    def _lay_out(self) -> None:
        recording, scaled = self._checkup.recording, self._workspace.theme.scaled
        page = QWidget()
        column = vbox(page, spacing=8, margins=(0, 0, 6, 0))
        channels = counted(recording.n_channels, "channel")
        column.addWidget(label(recording.name, "heading", wrap=True))
        column.addWidget(label(f"{channels}, {recording.sample_rate:,} Hz, {clock(recording.duration_s)}", "muted"))
        for text, role in self._remarks():
            strip = with_role(QFrame(), role)
            QVBoxLayout(strip).addWidget(label(text, wrap=True))
            column.addWidget(strip)
        column.addSpacing(6)
        column.addWidget(self.channels)
        column.addSpacing(6)
        column.addWidget(label("Thumps and crackle", "heading"))
        column.addWidget(self.mend)
        column.addSpacing(6)
        column.addWidget(label("Time to separate", "heading"))
        times = QHBoxLayout()
        for widget in (label("From"), self.start, label("to"), self.stop):
            times.addWidget(widget)
        times.addStretch()
        column.addLayout(times)
        column.addSpacing(6)
        column.addWidget(self.offsets)
        whole = side_by_side(recording)
        self.offsets.setVisible(len(whole.tracks) > 1 or bool(whole.late_s or self._checkup.typed_s))
        column.addStretch()

        scroll = describe(QScrollArea(widgetResizable=True), "Check-up", "What was found, and what to separate")
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(page)
        buttons = QHBoxLayout()
        buttons.addWidget(self.hint, 1)
        buttons.addWidget(button("Close", "Leave everything as it was", self.reject))
        buttons.addWidget(self.use)
        layout = vbox(self, spacing=12, margins=(16, 16, 16, 16))
        layout.addWidget(scroll, 1)
        layout.addLayout(buttons)
        self.resize(scaled(640), min(_TALLEST_PX, page.heightForWidth(scaled(600)) + scaled(100)))

    def _remarks(self) -> list[tuple[str, str]]:
        """Each sentence that does not stand beside a channel, with the look that it gets."""
        checkup = self._checkup
        if not (checkup.refusal or checkup.findings):
            return [("Nothing is wrong with this recording.", "notice")]
        refusal = checkup.refusal_with("tick two or more channels")
        others = [each for each in checkup.findings if each not in self.channels.told]
        remarks = [(each.text, "warning" if each.severity == "warning" else "notice") for each in others]
        return [(refusal, "error"), *remarks] if refusal else remarks

    def _on_moving(self) -> str:
        """What other offsets will mean for the work so far."""
        main = file_title(files_of(self._checkup.recording)[main_file(self._checkup)])
        marks = f"Your marks keep their place in {main}."
        return " ".join([_RUNS_STAY] * bool(self._project.runs) + [marks] * bool(self._project.marks))

    def _refresh(self) -> None:
        checkup, fault, moved = self._checkup, "", False
        try:
            moved = self.offsets.typed_s() != checkup.typed_s
        except InputError as error:
            fault = str(error)
        # Other offsets may lift a refusal, so they can be tried without overruling it.
        untouched = moved and self.channels.chosen == checkup.channels
        if checkup.can_be_overruled and not fault:
            if len(self.channels.chosen) < 2 and not untouched:
                fault = "Tick at least two channels."
            elif self.stop.value() - self.start.value() < SHORTEST_S:
                fault = f"Choose at least {SHORTEST_S} s."
        with_role(self.hint, "warning").setText(fault or self._on_moving() * moved)
        self.use.setEnabled(not fault and (moved or checkup.can_be_overruled))

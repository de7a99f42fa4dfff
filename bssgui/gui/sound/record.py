"""The Record dialog: choose an input, watch the levels, record, and open what was recorded."""

import itertools
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF, QSettings, QStandardPaths, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QGridLayout, QHBoxLayout, QSpinBox, QWidget

from bssgui.audio import devices
from bssgui.audio.capture import Recorder
from bssgui.audio.recording import MOST_CHANNELS
from bssgui.dsp.arrays import Real
from bssgui.errors import OutputError
from bssgui.gui.look.theme import Theme
from bssgui.gui.numerals import clock
from bssgui.gui.widgets import Choice, Line, button, describe, label, tooltip, vbox, with_role
from bssgui.gui.workspace import Workspace

_TICK_MS = 40
_FLOOR_DB, _HOT_DB, _FULL_DB = -60.0, -6.0, -0.1
_FALL_DB = 1.0  # at each tick
_CLIPPED_FOR_S = 2.0
_VIRTUAL_CHANNELS = 32  # a sound server offers this many or more, whatever is plugged in
_MOST_PLACES = 5
_PERMISSIONS = {
    "darwin": ", and that bssgui, or the terminal that started it, is allowed in System Settings → Privacy & Security "
    "→ Microphone",
    "win32": ", and that desktop apps are allowed in Settings → Privacy & security → Microphone",
}


class Meters(QWidget):
    """A bar for each channel's peak level, which turns red for a while when it clips."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        describe(self, "Levels", "Each microphone's level; keep the loudest speech below −6 dB")
        self.setMinimumHeight(theme.scaled(130))
        self._theme = theme
        self.clear(0)

    def clear(self, n_channels: int) -> None:
        self.levels_db = np.full(n_channels, _FLOOR_DB)
        self._clipped_at = np.full(n_channels, -np.inf)
        self.update()

    def show_peaks(self, peaks: Real) -> None:
        levels_db = 20 * np.log10(np.clip(peaks, 10 ** (_FLOOR_DB / 20), 1))
        self._clipped_at[levels_db >= _FULL_DB] = time.monotonic()
        self.levels_db = np.maximum(levels_db, self.levels_db - _FALL_DB)
        self.update()

    @property
    def clipped(self) -> list[int]:
        return np.flatnonzero(time.monotonic() - self._clipped_at < _CLIPPED_FOR_S).tolist()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.levels_db):
            return
        theme, centred, clipped = self._theme, Qt.AlignmentFlag.AlignCenter, self.clipped
        left, line = theme.scaled(24), theme.scaled(18)
        width = self.width() - left - theme.scaled(18)
        row = min(theme.scaled(28), (self.height() - line) / len(self.levels_db))
        with QPainter(self) as painter:
            painter.setFont(theme.font(0.85))
            painter.setPen(QColor(theme.muted))
            for channel, level_db in enumerate(self.levels_db):
                colour = theme.error if channel in clipped else theme.warning if level_db > _HOT_DB else theme.accent
                bar = QRectF(left, (channel + 0.15) * row, width, 0.7 * row)
                painter.fillRect(bar, QColor(theme.grid))
                bar.setWidth(width * (1 - level_db / _FLOOR_DB))
                painter.fillRect(bar, QColor(colour))
                if channel % np.ceil(theme.font_px / row) == 0:
                    painter.drawText(QRectF(0, (channel + 0.5) * row - line / 2, left, line), centred, str(channel + 1))
            for mark_db in range(int(_FLOOR_DB), 1, 12):
                place = QRectF(left + width * (1 - mark_db / _FLOOR_DB) - 30, row * len(self.levels_db), 60, line)
                painter.drawText(place, centred, f"−{-mark_db}" if mark_db else "0 dB")


class RecordDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self.setWindowTitle("Record")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace = workspace
        self._recorder: Recorder | None = None
        self._complaint = ""
        self._input = ""  # the device that is listened to, by its own name even if it was chosen as the default
        music = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.MusicLocation)
        self._folder = Path(str(QSettings().value("record/folder", music)))

        self.device = Choice("Input", "The microphone array or audio interface to record from")
        self.device.chosen.connect(self._offer_inputs)
        self.channels = describe(QSpinBox(minimum=1), "Channels", "How many inputs to record")
        self.channels.setKeyboardTracking(False)
        self.channels.valueChanged.connect(self._listen)
        self.rescan = button("Look again", "Find inputs that have been plugged in", self._rescan)
        self.folder = Line()
        self.browse = button("Change…", "Choose the folder that recordings go to", self._choose_folder)
        self.meters = Meters(workspace.theme)
        self.status = label(wrap=True)
        self.elapsed = label(role="title")
        self.dismiss = button("Close", "Close without recording", self.reject)
        self.go = button("Record", "Start recording; press again to stop and open it", self._toggle, "primary")
        self.go.setDefault(True)
        self._lay_out()
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)
        workspace.closing.connect(self._release)
        self._show_folder()
        self._offer_inputs(str(QSettings().value("record/input", "")) or None)

    def done(self, result: int) -> None:
        """However the dialog is left, what was recorded is kept and opened."""
        recorder = self._recorder
        self._release()
        super().done(result)
        if recorder and recorder.path:
            workspace, path = self._workspace, recorder.path
            faults = [fault for fault in (recorder.problem, _losses(recorder), _zeros_kept(recorder)) if fault]
            text, level = " ".join([*faults, f"The recording is kept as {path}."]), "warning" if faults else "notice"
            workspace.notify(text, level)
            workspace.open([path], lambda: workspace.notify(text, level))

    def _lay_out(self) -> None:
        form = QGridLayout()
        form.setSpacing(10)
        form.setColumnStretch(1, 1)
        for row, text in enumerate(("Input", "Channels", "Folder")):
            form.addWidget(label(text), row, 0)
        form.addWidget(self.device, 0, 1)
        form.addWidget(self.rescan, 0, 2)
        form.addWidget(self.channels, 1, 1, Qt.AlignmentFlag.AlignLeft)
        form.addWidget(self.folder, 2, 1)
        form.addWidget(self.browse, 2, 2)
        buttons = QHBoxLayout()
        buttons.addWidget(self.elapsed, 1)
        buttons.addWidget(self.dismiss)
        buttons.addWidget(self.go)
        layout = vbox(self, spacing=12)
        layout.setContentsMargins(16, 16, 16, 16)
        layout.addLayout(form)
        layout.addWidget(self.meters, 1)
        layout.addWidget(self.status)
        layout.addLayout(buttons)
        self.setMinimumWidth(self._workspace.theme.scaled(540))
        self.go.setFocus()

    def _rescan(self) -> None:
        self._offer_inputs(self.device.value)

    def _offer_inputs(self, chosen: str | None) -> None:
        """An input that has gone stays chosen, and the default is named, so that none is taken for another."""
        self._release()
        with suppress(OutputError):  # playing on may fail, and that must not hide the inputs
            self._workspace.listener.player.rescan()
        try:
            names, default = devices.names("input"), f": {devices.describe('input', None)['name']}"
        except OutputError:  # listening tells the user why
            names, default = [], ""
        gone = [] if chosen is None or chosen in names else [(f"{chosen} (not connected)", chosen)]
        self.device.offer([(f"The system's default{default}", None), *((name, name) for name in names), *gone])
        self.device.show_value(chosen)
        self._choose_device(chosen)

    def _choose_device(self, name: str | None) -> None:
        self._release()
        try:
            device = devices.describe("input", name)
        except OutputError as error:
            self._fail(str(error))
            self.channels.setEnabled(False)
            return
        self._input, most = device["name"], int(device["max_input_channels"])
        self.channels.setEnabled(True)
        self.channels.blockSignals(True)
        self.channels.setMaximum(min(most, MOST_CHANNELS))
        self.channels.setValue(most if most < _VIRTUAL_CHANNELS else 2)
        self.channels.blockSignals(False)
        self._listen()

    def _listen(self) -> None:
        self._release()
        try:
            self._recorder = Recorder(self._input, self.channels.value())
        except OutputError as error:
            self._fail(str(error))
            return
        self.meters.clear(self._recorder.n_channels)
        self.go.setEnabled(True)
        self._complaint = ""
        self._timer.start()
        self._tick()

    def _toggle(self) -> None:
        assert self._recorder is not None
        if self._recorder.path:
            self.accept()
            return
        stem = time.strftime("Recording %Y-%m-%d %H.%M.%S")
        paths = (self._folder / f"{stem}{f' ({n})' if n > 1 else ''}.wav" for n in itertools.count(1))
        try:
            self._recorder.start(next(path for path in paths if not os.path.lexists(path)))
        except OutputError as error:
            self._complaint = str(error)
            return
        self._complaint = ""
        QSettings().setValue("record/input", self.device.value or "")
        self.go.setText("Stop and open")
        self.go.setFocus()
        for control in (self.device, self.rescan, self.channels, self.browse, self.dismiss):
            control.setEnabled(False)

    def _tick(self) -> None:
        recorder = self._recorder
        assert recorder is not None
        if recorder.problem:
            if recorder.path:
                self.accept()
            else:
                self._fail(f"{recorder.problem} Plug it in, then press Look again.")
            return
        self.meters.show_peaks(recorder.take_peaks())
        self.elapsed.setText(clock(recorder.n_samples / recorder.sample_rate))
        if self._complaint:
            self._say(self._complaint, "error")
        elif self.meters.clipped:
            self._say(f"Channel {self.meters.clipped[0] + 1} is clipping: turn its gain down.", "error")
        elif len(recorder.zero_channels) == recorder.n_channels:
            self._say(f"This input gives only zeros. {_cure_for_zeros()}", "error")
        elif losses := _losses(recorder):
            self._say(f"{losses} Close other programs.", "warning")
        elif recorder.zero_channels:
            silent = ", ".join(str(channel + 1) for channel in recorder.zero_channels)
            self._say(f"Only zeros come from channel {silent}: check that it is connected and not muted.", "warning")
        elif recorder.n_channels < 2:
            self._say("One channel cannot be separated: choose an input with two or more microphones.", "warning")
        elif recorder.path:
            self._say(f"Writing “{recorder.path.name}”", "muted")
        else:
            self._say("Speak to test the levels: every bar should move, and stay below −6 dB.", "muted")

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "The folder for recordings", str(self._folder)):
            self._folder, self._complaint = Path(name), ""
            QSettings().setValue("record/folder", name)
            self._show_folder()

    def _show_folder(self) -> None:
        self.folder.setText(str(self._folder))
        self.folder.setToolTip(tooltip(str(self._folder)))

    def _say(self, sentence: str, role: str) -> None:
        with_role(self.status, role).setText(sentence)

    def _fail(self, sentence: str) -> None:
        self._release()
        self.meters.clear(0)
        self.go.setEnabled(False)
        self._say(sentence, "error")

    def _release(self) -> None:
        self._timer.stop()
        if self._recorder:
            self._recorder.close()
            self._recorder = None


def _losses(recorder: Recorder) -> str:
    """What the input has lost, or nothing."""
    sentences = []
    if dropouts := recorder.dropouts[:]:
        places = list(dict.fromkeys(clock(at_s) for at_s, _ in dropouts))
        more = f" and {len(places) - _MOST_PLACES} more" if len(places) > _MOST_PLACES else ""
        filled_s = sum(length_s for _, length_s in dropouts)
        fill = f"; {filled_s:.3f} s of silence stands in for it" if filled_s else ""
        sentences.append(f"Sound was lost at {', '.join(places[:_MOST_PLACES])}{more}{fill}.")
    if recorder.shortfall_s:
        sentences.append(f"The recording is about {recorder.shortfall_s:.2f} s shorter than the time that passed.")
    return " ".join(sentences)


def _zeros_kept(recorder: Recorder) -> str:
    if not recorder.final_zeros_s:
        return ""
    since_s = recorder.n_samples / recorder.sample_rate - recorder.final_zeros_s
    return f"The input gave only zeros{f' from {clock(since_s)} on' if since_s else ''}. {_cure_for_zeros()}"


def _cure_for_zeros() -> str:
    return f"Check that it is not muted{_PERMISSIONS.get(sys.platform, '')}."

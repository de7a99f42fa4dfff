"""The playback volume. It starts where the recording is heard well, and says so if that is not the recording's own."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from bssgui.audio.loudness import channel_peaks, comfortable_gain_db
from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Real
from bssgui.gui.commands import Commands
from bssgui.gui.listening import mixture_mics
from bssgui.gui.numerals import typeset
from bssgui.gui.widgets import hbox, icon_button, label, slider, with_role
from bssgui.gui.workspace import Workspace

_REACH_DB, _STEP_DB = 24, 3


class Volume(QWidget):
    def __init__(self, workspace: Workspace, commands: Commands) -> None:
        super().__init__()
        self._workspace = workspace
        self._usual_db = 0
        self._recording: Recording | None = None
        self._peaks: Real | None = None
        self.reset = icon_button("volume", "Usual volume", "Go back to the usual volume", partial(self._turn_to, 0))
        tip = "How loud playback is. It never clips, and exported files keep the recording's own level."
        self.slider = with_role(slider("Volume", tip, -_REACH_DB, _REACH_DB), "centred")
        self.slider.setPageStep(_STEP_DB)
        self.slider.valueChanged.connect(self._turn_to)
        self.words = label(role="muted")
        layout = hbox(self, spacing=4, margins=(0, 0, 0, 0))
        for part in (self.reset, self.slider, self.words):
            layout.addWidget(part)
        for text, shortcut, by_db in (("Louder", "Ctrl+Up", _STEP_DB), ("Quieter", "Ctrl+Down", -_STEP_DB)):
            commands.add(
                text.lower(), "play", text, f"Play {_STEP_DB} dB {text.lower()}", partial(self._turn_by, by_db),
                shortcut=shortcut, needs="recording",
            )  # fmt: skip
        workspace.project_replaced.connect(self._measure)
        workspace.listener.changed.connect(self._follow)
        workspace.theme_changed.connect(self._show)
        self._show()

    def _measure(self) -> None:
        self._workspace.tasks.cancel(self)
        self._recording, self._peaks, self._usual_db = None, None, 0
        self._turn_to(0)
        if project := self._workspace.project:
            self._recording = project.recording
            self._workspace.tasks.run(self, partial(channel_peaks, project.recording), self._measured)

    def _measured(self, peaks: Real) -> None:
        self._peaks = peaks
        self._follow()

    def _follow(self) -> None:
        """Go by the channels that are heard, so that crackle or timecode on another has no say."""
        workspace = self._workspace
        if self._peaks is None or workspace.project is None or workspace.project.recording is not self._recording:
            return
        checkup, result = workspace.checkup, workspace.result
        mics = mixture_mics(checkup, result, workspace.listener.mic)
        if checkup.unfit_for_voices.keys() & mics:  # A dead channel's hiss is not to be turned up.
            mics += mixture_mics(checkup, result, "own")
        usual_db = comfortable_gain_db(float(self._peaks[list(mics)].max()))
        if usual_db != self._usual_db:
            self._usual_db = usual_db
            self._turn_to(self.slider.value())

    def _turn_by(self, by_db: int) -> None:
        self.slider.setValue(self.slider.value() + by_db)

    def _turn_to(self, above_usual_db: int) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(above_usual_db)
        self._workspace.listener.gain_db = self._usual_db + above_usual_db
        self._show()

    def _show(self) -> None:
        theme, gain_db = self._workspace.theme, self._workspace.listener.gain_db
        self.words.setText(typeset(f"{gain_db:+} dB") if gain_db else "")
        self.words.setFixedWidth(0 if theme.is_large and not gain_db else theme.scaled(56))
        self.slider.setFixedWidth(theme.scaled(72))

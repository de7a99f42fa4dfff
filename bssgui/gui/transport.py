"""The bar along the bottom: play, loop, the microphone, the strength, the volume, and what is under the cursor."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QWidget

from bssgui.engine.result import Mic
from bssgui.engine.touches import RESIDUAL
from bssgui.gui.commands import Commands
from bssgui.gui.lanes.navigation import show_time
from bssgui.gui.listening import MIXTURE, mic_entries
from bssgui.gui.look.icons import set_icon
from bssgui.gui.numerals import clock
from bssgui.gui.volume import Volume
from bssgui.gui.widgets import Choice, Line, describe, hbox, label, slider, with_role
from bssgui.gui.workspace import Workspace
from bssgui.methods.catalogue import MAX_SOURCES

_NOTCHES = 10


class Transport(QWidget):
    def __init__(self, workspace: Workspace, commands: Commands) -> None:
        super().__init__()
        self._workspace, self._commands = workspace, commands
        self._add_commands()
        self.play, self.loop = commands.button("play"), commands.button("loop")
        self.clock = describe(label(), "Position", "Where the playhead is, and the length of the recording")
        self.mic = Choice("Listening microphone", "The microphone at which everything is heard and drawn")
        self.mic.keep_narrow(5)
        self.mic.chosen.connect(self._choose_mic)
        self.strength = slider(
            "Strength",
            "Right leaves less of the other voices; left leaves fewer artefacts. The middle changes nothing.",
            -_NOTCHES,
            _NOTCHES,
        )
        self.strength.setPageStep(2)
        with_role(self.strength, "centred").valueChanged.connect(self._set_strength)
        self._strength_caption = label("Strength", "muted")
        self.volume = Volume(workspace, commands)
        self.readout = Line(role="muted")
        self.readout.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._under_cursor = ""

        layout = hbox(self, spacing=4, margins=(8, 6, 8, 6))
        for part in (commands.button("start"), self.play, self.loop, self.clock):
            layout.addWidget(part)
        layout.addSpacing(10)
        layout.addWidget(self.mic)
        layout.addSpacing(12)
        layout.addWidget(self._strength_caption)
        layout.addSpacing(4)
        layout.addWidget(self.strength)
        layout.addSpacing(12)
        layout.addWidget(self.volume)
        layout.addWidget(self.readout, 1)
        layout.addSpacing(8)
        for key in ("zoom out", "zoom in", "fit"):
            layout.addWidget(commands.button(key))
        for signal in (workspace.project_changed, workspace.runner.state_changed, workspace.theme_changed):
            signal.connect(self._refresh)
        workspace.settings_changed.connect(self._refresh)
        workspace.listener.mic_changed.connect(self._refresh)
        workspace.listener.changed.connect(self._show_playing)
        workspace.listener.moved.connect(self._show_position)

    def read_out(self, words: str) -> None:
        self._under_cursor = words
        project, listener, span_s = self._workspace.project, self._workspace.listener, self._workspace.selection.span_s
        if not words and listener.audition_name:
            words = f"Playing: {listener.audition_name}"
        elif not words and span_s:
            words = f"Selected {clock(span_s[0], 2)} to {clock(span_s[1], 2)}"
        elif not words and project and project.current and len(project.runs) > 1:
            words = f"Showing {project.current.title}"
        self.readout.setText(words)

    def _add_commands(self) -> None:
        workspace, listener, add = self._workspace, self._workspace.listener, self._commands.add
        add("play", "play", "Play", "Play or pause", listener.toggle, shortcut="Space", icon="play", needs="recording")
        add(
            "start", "play", "Back to the start", "Go to the start of the selection, or of the recording",
            self._rewind, shortcut="Home", icon="start", needs="recording",
        )  # fmt: skip
        add(
            "loop", "play", "Loop", "Repeat the selection, or the whole recording",
            lambda: setattr(listener, "loop", not listener.loop),
            shortcut="L", icon="loop", needs="recording", checked=lambda: listener.loop,
        )  # fmt: skip
        tracks = {MIXTURE: ("0", "the mixture"), **{n: (str(n + 1), f"source {n + 1}") for n in range(MAX_SOURCES)}}
        for track, (key, name) in {**tracks, RESIDUAL: ("R", "the residual")}.items():
            add(
                f"hear {key}", "hear", f"Hear {name}", f"Hear {name} alone", partial(self._hear, track),
                shortcut=key, needs=partial(self._has_track, track),
            )  # fmt: skip
        workspace.result_changed.connect(self._offer_tracks)

    def _has_track(self, track: int) -> bool:
        result = self._workspace.result
        return self._workspace.project is not None if track == MIXTURE else bool(result and track < result.n_sources)

    def _offer_tracks(self) -> None:
        for source in range(MAX_SOURCES):
            action, there = self._commands.actions[f"hear {source + 1}"], self._has_track(source)
            action.setVisible(there)
            action.setEnabled(there)

    def _hear(self, track: int) -> None:
        self._workspace.listener.listen(track)
        if track >= 0:
            self._workspace.selection.source = track

    def _rewind(self) -> None:
        selection = self._workspace.selection
        time_s = selection.span_s[0] if selection.span_s else 0.0
        self._workspace.listener.seek(time_s)
        if not selection.view_s[0] <= time_s <= selection.view_s[1]:
            show_time(self._workspace, time_s)

    def _choose_mic(self, mic: Mic) -> None:
        self._workspace.listener.mic = mic

    def _set_strength(self, notches: int) -> None:
        if self._workspace.project and self._workspace.project.result:
            self._workspace.project.set_strength(notches / _NOTCHES)

    def _refresh(self) -> None:
        workspace, px = self._workspace, self._workspace.theme.scaled
        if workspace.project is None:
            return
        recording, result = workspace.project.recording, workspace.project.result
        mics = mic_entries(workspace.checkup)
        self.mic.offer([("Best mic", "own"), *mics])
        self.mic.show_value(workspace.listener.mic)
        self.mic.setVisible(len(mics) > 1)
        for part in (self._strength_caption, self.strength):
            part.setVisible(result is not None)
            part.setEnabled(not workspace.runner.running)
        with QSignalBlocker(self.strength):
            self.strength.setValue(round(_NOTCHES * result.touches.strength) if result else 0)
        self.strength.setFixedWidth(px(110))
        longest = clock(recording.duration_s)
        self.clock.setFixedWidth(self.clock.fontMetrics().horizontalAdvance(f"{longest} / {longest}") + px(12))
        self._offer_tracks()
        self._show_position()
        self.read_out(self._under_cursor)

    def _show_playing(self) -> None:
        playing, action = self._workspace.listener.playing, self._commands.actions["play"]
        action.setText("Pause" if playing else "Play")
        set_icon(action, "pause" if playing else "play")
        self.read_out(self._under_cursor)

    def _show_position(self) -> None:
        if project := self._workspace.project:
            self.clock.setText(f"{clock(self._workspace.listener.position_s)} / {clock(project.recording.duration_s)}")

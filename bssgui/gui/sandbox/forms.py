"""The sandbox's settings: a page each for the room, the microphones, the talkers and the recording."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFileDialog, QGridLayout, QTabWidget, QWidget

from bssgui.dsp.arrays import Real
from bssgui.engine.geometry import DEVICES, circle, line
from bssgui.gui.sandbox.draft import Draft
from bssgui.gui.sandbox.drawing import Handle, talker_name
from bssgui.gui.widgets import Choice, button, describe, hbox, label, with_role
from bssgui.rooms import arranging
from bssgui.rooms import scene as limits
from bssgui.rooms.scene import Scene
from bssgui.rooms.voices import voice_titles

_DEVICES = {device.name: np.pad(np.array(device.mics_mm) / 1000, ((0, 0), (0, 1))) for device in DEVICES}
_REGULAR = ("Line", "Circle")
_CLOSE, _FREE, _BROWSE = "One for each talker", "As placed", ("", True)
_RATES = (8_000, 16_000, 22_050, 44_100, 48_000)


class Forms(QTabWidget):
    def __init__(self, draft: Draft) -> None:
        super().__init__(documentMode=True, usesScrollButtons=False)
        self.setAccessibleName("Settings of the scene")
        self.tabBar().setAccessibleName("Pages of the scene's settings")
        self.tabBar().setDrawBase(False)
        self._draft = draft
        self._numbers: list[tuple[QDoubleSpinBox, Callable[[Scene], float]]] = []
        self._chosen_shape: str | None = None
        self._add_room()
        self._add_mics()
        self._add_talkers()
        self._add_recording()
        for signal in (draft.scene_changed, draft.chosen_changed, draft.refused):
            signal.connect(self._show)
        for picked in (self.tabBarClicked, self.currentChanged):
            picked.connect(lambda: self.fold(False))
        self._show()

    def fold(self, folded: bool) -> None:
        """Leave the tabs alone in sight, until one is clicked."""
        self.setMaximumHeight(self.tabBar().sizeHint().height() if folded else QWidget().maximumHeight())
        with_role(self.tabBar(), "folded" * folded)

    def _add_room(self) -> None:
        self.t60 = self._field(
            "t60_s", "Reverberation", "How long echoes take to fall by 60 dB (T60)", limits.T60_S, 0.05, " s"
        )
        self.snr = self._field(
            "snr_db", "Noise", "How far the diffuse noise is below a talker", limits.SNR_DB, 5, " dB"
        )
        sides = [
            self._number(
                name,
                f"The {name.lower()} of the room",
                limits.SIDE_M,
                0.5,
                " m",
                lambda scene, axis=axis: scene.size_m[axis],  # type: ignore[misc]
                lambda scene, _: arranging.resized(scene, tuple(side.value() for side in sides)),  # type: ignore[arg-type]
            )
            for axis, name in enumerate(("Width", "Depth", "Height"))
        ]
        size = _row(sides[0], label("×", "muted"), sides[1], label("×", "muted"), sides[2])
        self._page("Room", [("Reverb", self.t60), ("SNR", self.snr)], [("Size", size)])

    def _add_mics(self) -> None:
        self.shape = Choice("Shape of the array", "How the microphones are laid out")
        self.shape.keep_narrow(8)
        self.shape.chosen.connect(self._choose_shape)
        self.count_mics = self._number(
            "Number of microphones", "How many microphones there are", (2, limits.MAX_MICS), 1, "",
            lambda scene: len(scene.mics_m), lambda scene, _: self._reshaped(scene),
        )  # fmt: skip
        self.spacing = self._number(
            "Spacing", "The distance from each microphone to the next", (0.5, 500), 1.0, " cm",
            lambda scene: 100 * math.dist(*scene.mics_m[:2]), lambda scene, _: self._reshaped(scene),
        )  # fmt: skip
        self._page("Mics", [("Shape", self.shape)], [("Count", self.count_mics), ("Spacing", self.spacing)])

    def _add_talkers(self) -> None:
        draft = self._draft
        self.talker = Choice("Talker", "The talker whose voice and level are shown")
        self.talker.chosen.connect(lambda index: setattr(draft, "chosen", Handle("talker", index)))
        self.voice = Choice("Voice", "A bundled synthetic voice, or a dry recording of your own")
        self.voice.chosen.connect(self._choose_voice)
        for choice in (self.talker, self.voice):
            choice.keep_narrow(4)
        level = self._number(
            "Level", "How loudly this talker speaks", limits.LEVEL_DB, 3, " dB",
            lambda scene: scene.talkers[draft.talker].level_db,
            lambda scene, value: arranging.with_talker(scene, draft.talker, level_db=value),
        )  # fmt: skip
        self.add = button("Add", "Seat another talker", self._add_talker)
        self.remove = button("Remove", "Remove this talker", lambda: draft.edit(arranging.remove_talker, draft.talker))
        who, how = _row(self.talker, self.add, self.remove), _row(self.voice, label("Level", "muted"), level)
        self._page("Talkers", [("Talker", who)], [("Voice", how)])

    def _add_recording(self) -> None:
        length = self._field("duration_s", "Length", "How long the recording is", limits.DURATION_S, 5, " s")
        seed = self._field("seed", "Seed", "Another seed draws other noise, late echoes and turns", (0, 999_999), 1, "")
        self.rate = Choice("Sample rate", "The sample rate of the recording")
        self.rate.chosen.connect(lambda rate: self._draft.edit(replace, sample_rate=rate))
        self.turns = describe(QCheckBox("Take turns"), "Take turns", "A conversation, in place of everyone at once")
        self.turns.clicked.connect(lambda on: self._draft.edit(replace, take_turns=on))
        self._page("Recording", [("Length", length), ("Rate", self.rate)], [("Seed", seed), ("", self.turns)])

    def _field(
        self, field: str, name: str, tip: str, bounds: tuple[float, float], step: float, unit: str
    ) -> QDoubleSpinBox:
        kind = int if field == "seed" else float
        return self._number(
            name, tip, bounds, step, unit,
            lambda scene: getattr(scene, field), lambda scene, value: replace(scene, **{field: kind(value)}),  # type: ignore[arg-type]
        )  # fmt: skip

    def _number(
        self,
        name: str,
        tip: str,
        bounds: tuple[float, float],
        step: float,
        unit: str,
        read: Callable[[Scene], float],
        write: Callable[[Scene, float], Scene],
    ) -> QDoubleSpinBox:
        box = describe(QDoubleSpinBox(suffix=unit, singleStep=step), name, tip)
        box.setKeyboardTracking(False)
        box.setDecimals(2 if step < 1 else 0 if bounds[0] == int(bounds[0]) else 1)
        box.setRange(*bounds)
        box.setMinimumWidth(60)
        box.valueChanged.connect(lambda value: self._draft.edit(write, value))
        self._numbers.append((box, read))
        return box

    def _page(self, title: str, *rows: list[tuple[str, QWidget]]) -> None:
        page = QWidget()
        grid = QGridLayout(page)
        grid.setSpacing(5)
        grid.setContentsMargins(0, 6, 0, 0)
        for row, entries in enumerate(rows):
            for place, (text, widget) in enumerate(entries):
                grid.addWidget(label(text, "muted"), row, 2 * place)
                grid.addWidget(widget, row, 2 * place + 1, 1, 1 if len(entries) > 1 else -1)
                grid.setColumnStretch(2 * place + 1, 1)
        self.addTab(page, title)

    def _show(self) -> None:
        scene, chosen = self._draft.scene, self._draft.talker
        for box, read in self._numbers:
            box.blockSignals(True)
            box.setValue(read(scene))
            box.blockSignals(False)
        shape = _shape_of(scene, self._chosen_shape)
        self.shape.offer((name, name) for name in (*_REGULAR, _CLOSE, *_DEVICES, *[_FREE][: shape == _FREE]))
        self.shape.show_value(shape)
        self.count_mics.setEnabled(shape in _REGULAR)
        self.spacing.setEnabled(shape in _REGULAR)
        self.talker.offer((f"{index + 1}: {talker_name(each)}", index) for index, each in enumerate(scene.talkers))
        self.talker.show_value(chosen)
        voices = {(name, False): title for name, title in voice_titles().items()}
        voices |= {(each.voice, True): Path(each.voice).name for each in scene.talkers if each.from_file}
        self.voice.offer((title, voice) for voice, title in (voices | {_BROWSE: "Your own file…"}).items())
        self.voice.show_value((scene.talkers[chosen].voice, scene.talkers[chosen].from_file))
        self.add.setEnabled(len(scene.talkers) < limits.MAX_TALKERS)
        self.remove.setEnabled(len(scene.talkers) > 1)
        self.rate.offer((f"{rate / 1000:g} kHz", rate) for rate in sorted({*_RATES, scene.sample_rate}))
        self.rate.show_value(scene.sample_rate)
        self.turns.setChecked(scene.take_turns)

    def _choose_shape(self, shape: str) -> None:
        self._chosen_shape = shape
        self._draft.edit(self._reshaped)

    def _reshaped(self, scene: Scene) -> Scene:
        shape = self.shape.value
        if shape == _FREE:
            return scene
        if shape == _CLOSE:
            return arranging.with_close_mics(scene)
        return arranging.with_array(scene, _array(shape, int(self.count_mics.value()), self.spacing.value() / 100))

    def _add_talker(self) -> None:
        self._draft.edit(arranging.add_talker)
        self._draft.chosen = Handle("talker", len(self._draft.scene.talkers) - 1)

    def _choose_voice(self, voice: tuple[str, bool]) -> None:
        name, from_file = voice
        if voice == _BROWSE:
            name, _ = QFileDialog.getOpenFileName(self, "Choose a dry recording of one voice")
        if name:
            self._draft.edit(arranging.with_talker, self._draft.talker, voice=name, from_file=from_file)
        self._show()


def _row(*widgets: QWidget) -> QWidget:
    row = QWidget()
    layout = hbox(row, spacing=4, margins=(0, 0, 0, 0))
    for widget in widgets:
        layout.addWidget(widget, 2 if isinstance(widget, Choice) else int(isinstance(widget, QDoubleSpinBox)))
    return row


def _array(shape: str, n_mics: int, spacing_m: float) -> Real:
    if shape in _DEVICES:
        return _DEVICES[shape]
    radius_m = spacing_m / 2 / math.sin(math.pi / n_mics)
    return np.array((line(n_mics, spacing_m) if shape == "Line" else circle(n_mics, radius_m)).mics_m)


def _distances_m(points_m: Real) -> Real:
    return np.linalg.norm(points_m[:, None] - points_m, axis=-1)


def _shape_of(scene: Scene, preferred: str | None) -> str:
    """The name of the microphones' layout. Two microphones are both a line and a circle, hence `preferred`."""
    mics_m = np.array(scene.mics_m)
    spacing_m = math.dist(*scene.mics_m[:2])
    shapes = [*_REGULAR, *_DEVICES] if spacing_m >= 0.004 else []
    fitting = [
        shape
        for shape in shapes
        for ideal_m in [_array(shape, len(mics_m), spacing_m)]
        if ideal_m.shape == mics_m.shape and np.allclose(_distances_m(ideal_m), _distances_m(mics_m), atol=0.003)
    ]
    if len(scene.talkers) == len(mics_m):
        reach_m = np.linalg.norm(mics_m - scene.talkers_m, axis=1).max()
        fitting = [_CLOSE] * int(reach_m < 1.5 * arranging.CLOSE_MIC_M) + fitting
    return preferred if preferred in fitting else next(iter(fitting), _FREE)

"""The dialog for the microphones' positions: a preset, a file or a table, with a plan to check them by."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDoubleSpinBox,
    QFileDialog,
    QHBoxLayout,
    QHeaderView,
    QInputDialog,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
)

from bssgui.engine.geometry import DEVICES, Device, Geometry, circle, line
from bssgui.engine.geometry_file import UNITS_M, UnitNeededError, read_geometry
from bssgui.errors import InputError
from bssgui.gui.asking import home_of
from bssgui.gui.charts.canvas import Canvas
from bssgui.gui.charts.model import Axis, Chart, Curve, Dots, Layer, Note, Plot
from bssgui.gui.widgets import Choice, button, describe, label, with_role
from bssgui.gui.window import MainWindow
from bssgui.gui.workspace import Workspace

_ADVICE = "Directions count counter-clockwise from x. An empty row is a channel with no microphone."
_SIZES = {"line": "Spacing", "circle": "Radius"}


def install(window: MainWindow) -> None:
    tip = "Say where the microphones are, so that each source's direction can be shown"

    def ask() -> None:
        GeometryDialog(window.workspace, window).open()

    window.commands.add("microphones", "inputs", "Microphone positions…", tip, ask, needs="recording")


class GeometryDialog(QDialog):
    def __init__(self, workspace: Workspace, window: MainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Microphone positions")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        assert workspace.project is not None
        self._workspace, self._project = workspace, workspace.project
        self._count = count = self._project.recording.n_channels
        self._truths: tuple[float, ...] = ()
        self._geometry: Geometry | None = None
        shapes = [("Pair" if count == 2 else "Line", "line"), *[("Circle", "circle")] * (count > 2)]
        devices = [(device.name, device) for device in DEVICES if device.geometry(count)]
        self.preset = Choice(
            "Array", "Fill the table with a common array", [("Choose an array…", None), *shapes, *devices]
        )
        self.size_label = label()
        self.size_cm = QDoubleSpinBox(suffix=" cm", decimals=2, minimum=0.2, maximum=300, value=5, singleStep=0.5)
        describe(self.size_cm, "Size", "The spacing between neighbours on a line, or the radius of a circle")
        self.load = button("From a file…", "Read JSON, CSV or text with a row for each channel", self._ask_for_file)
        self.table = describe(
            QTableWidget(count, 3), "Positions", "Each channel's position in centimetres; z is height"
        )
        self.plan = Canvas("Plan", "The microphones seen from above")
        self.message = label(wrap=True)
        self.remove = button("Remove", "Forget the positions, and plot against delay", lambda: self._apply(None))
        self.ok = button("Use these", "Use these positions", lambda: self._apply(self._geometry), "primary")
        self._lay_out()
        self.preset.chosen.connect(self._use_preset)
        self.size_cm.valueChanged.connect(self._use_preset)
        self.table.itemChanged.connect(self._edited)
        self._fill(self._project.geometry)

    def read(self, path: Path, unit: str | None = None) -> None:
        try:
            geometry = read_geometry(path, self._count, unit)
        except UnitNeededError:
            question = "The file does not say in which unit its positions are:"
            unit, given = QInputDialog.getItem(self, "Unit", question, list(UNITS_M), editable=False)
            if given:
                self.read(path, unit)
        except InputError as error:
            with_role(self.message, "error").setText(str(error))
        else:
            self.preset.show_value(None)
            self._fill(geometry)

    def _lay_out(self) -> None:
        self.table.setHorizontalHeaderLabels(["x (cm)", "y (cm)", "z (cm)"])
        self.table.setVerticalHeaderLabels([f"Mic {channel + 1}" for channel in range(self._count)])
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.setTabKeyNavigation(False)
        self.plan.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plan.unsetCursor()
        self.remove.setVisible(self._project.geometry is not None)
        top, middle, bottom = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        for control in (self.preset, self.size_label, self.size_cm):
            top.addWidget(control)
        top.addStretch()
        top.addWidget(self.load)
        middle.addWidget(self.table, 1)
        middle.addWidget(self.plan, 1)
        bottom.addWidget(self.remove)
        bottom.addStretch()
        bottom.addWidget(button("Cancel", "Close, and change nothing", self.reject))
        bottom.addWidget(self.ok)
        column = QVBoxLayout(self)
        column.addLayout(top)
        column.addLayout(middle, 1)
        column.addWidget(self.message)
        column.addLayout(bottom)
        self.ok.setDefault(True)
        self.resize(self._workspace.theme.scaled(660), self._workspace.theme.scaled(430))

    def _ask_for_file(self) -> None:
        kinds = "Positions (*.json *.csv *.tsv *.txt);;All files (*)"
        name, _ = QFileDialog.getOpenFileName(self, "Microphone positions", str(home_of(self._project)), kinds)
        if name:
            self.read(Path(name))

    def _use_preset(self) -> None:
        preset = self.preset.value
        try:
            if isinstance(preset, Device):
                self._fill(preset.geometry(self._count))
            elif preset:
                self._fill((line if preset == "line" else circle)(self._count, self.size_cm.value() / 100))
            else:
                self._check()
        except InputError as error:
            self._fill(None)
            with_role(self.message, "warning").setText(str(error))

    def _fill(self, geometry: Geometry | None) -> None:
        self._truths = geometry.azimuths_deg if geometry else ()
        with QSignalBlocker(self.table):
            for channel, position in enumerate(geometry.mics_m if geometry else [None] * self._count):
                for axis in range(3):
                    item = QTableWidgetItem(f"{round(100 * position[axis], 4) + 0.0:.8g}" if position else "")
                    item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                    self.table.setItem(channel, axis, item)
        self._check()

    def _edited(self) -> None:
        self.preset.show_value(None)
        self._check()

    def _check(self) -> None:
        self.size_label.setText(_SIZES.get(self.preset.value, ""))
        self.size_cm.setVisible(self.preset.value in _SIZES)
        self._geometry, sentence, role = None, _ADVICE, "muted"
        try:
            rows = [self._position_m(channel) for channel in range(self._count)]
            self._geometry = Geometry.of(rows, self._truths) if any(rows) else None
        except InputError as error:
            sentence, role = str(error), "warning"
        with_role(self.message, role).setText(sentence)
        self.ok.setEnabled(self._geometry is not None)
        self.plan.show_chart(_plan(self._geometry), self._workspace.theme)

    def _position_m(self, channel: int) -> list[float] | None:
        """An empty cell beside a filled one is 0."""
        cells = [item.text().strip() if (item := self.table.item(channel, axis)) else "" for axis in range(3)]
        try:
            return [float(c.replace(",", ".").replace("−", "-") or 0) / 100 for c in cells] if any(cells) else None
        except ValueError:
            raise InputError(f"The position of mic {channel + 1} must be numbers, in centimetres.") from None

    def _apply(self, geometry: Geometry | None) -> None:
        if geometry != self._project.geometry:
            self._project.change("Microphone positions", geometry=geometry)
        self.accept()


def _plan(geometry: Geometry | None) -> Chart:
    layers: list[Layer] = []
    for angle_deg, text in ((0, "x, 0°"), (90, "y, 90°")):
        x, y = float(np.cos(np.radians(angle_deg))), float(np.sin(np.radians(angle_deg)))
        layers += [Curve([-x, x], [-y, y], "border", 0.9), Note(x, y, text, towards=(1.2 * x, 1.2 * y))]
    remark = ""
    if geometry:
        channels = geometry.placed(range(len(geometry.mics_m)))
        seen_m = geometry.positions_m(channels)[:, :2]
        seen_m -= seen_m.mean(axis=0)
        points = 0.85 * seen_m / np.abs(seen_m).max()
        layers.append(Dots(points[:, 0], points[:, 1], "accent", 10))
        layers += [Note(x, y, str(c + 1), "text", (0, 1.8)) for c, (x, y) in zip(channels, points, strict=True)]
        remark = f"{100 * np.linalg.norm(seen_m[:, None] - seen_m, axis=2).max():.1f} cm across"
    plot = Plot(Axis(-1, 1), Axis(-1, 1), tuple(layers), framed=False, square_pad=(1, 1.5, 3, 0.5))
    return Chart("The microphones from above", (plot,), remark=remark)

"""The choices that the export dialog and the queue share."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QHBoxLayout, QLineEdit, QWidget

from bssgui.engine.exporting.export_options import ARRAY_FORMATS, FORMATS, TURN_FORMATS, ExportOptions
from bssgui.errors import InputError
from bssgui.gui.widgets import Choice, button, describe


class ExportForm(QWidget):
    changed = Signal()

    def __init__(self, folder: Path, channels: Iterable[int], options: ExportOptions) -> None:
        super().__init__()
        self.folder_field = describe(QLineEdit(str(folder)), "Folder", "Where the files go; it is made if need be")
        mics = [(f"Microphone {mic + 1}", mic) for mic in channels]
        self.mic = Choice(
            "Heard at",
            "The microphone at which the voices are heard. At any one microphone, the files sum to its channel",
            [("Each voice's own microphone", "own"), *mics, ("All microphones, as channels", "all")],
        )
        tip = "Floating point holds any level. The others turn all tracks down, and say so, if one would clip"
        self.format = Choice("Format", tip, [(form.title, name) for name, form in FORMATS.items()])
        self.mic.show_value(options.mic)
        self.format.show_value(options.format)
        self.ticks: dict[str, QCheckBox] = {}
        place = QHBoxLayout()
        place.setSpacing(6)
        place.addWidget(self.folder_field, 1)
        place.addWidget(button("Choose…", "Choose the folder", self._ask_for_folder))
        self.rows = QFormLayout(self, horizontalSpacing=12, verticalSpacing=10)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.addRow("Folder", place)
        self.rows.addRow("Heard at", self.mic)
        self.rows.addRow("Format", self.format)
        self.rows.addRow("Who spoke when", self._row_of_ticks(TURN_FORMATS, "Also write who spoke when"))
        self.rows.addRow("Masks and RTFs", self._row_of_ticks(ARRAY_FORMATS, "Also write the method's arrays"))
        for name in (*options.turns, *options.arrays):
            self.ticks[name].setChecked(True)
        for signal in (self.folder_field.textChanged, self.mic.chosen, self.format.chosen):
            signal.connect(self.changed)

    @property
    def folder(self) -> Path:
        text = self.folder_field.text().strip()
        folder = Path.home() / text[2:] if text[:2] in ("~", "~/") else Path(text)
        if not folder.is_absolute():
            raise InputError("Choose a folder, or type its whole path.")
        return folder

    @property
    def options(self) -> ExportOptions:
        turns, arrays = (
            [name for name in kind if self.ticks[name].isChecked()] for kind in (TURN_FORMATS, ARRAY_FORMATS)
        )
        return ExportOptions(self.mic.value, self.format.value, turns, arrays)

    def _row_of_ticks(self, titles: Mapping[str, str], tip: str) -> QHBoxLayout:
        row = QHBoxLayout()
        row.setSpacing(14)
        for name, title in titles.items():
            self.ticks[name] = describe(QCheckBox(title), title, f"{tip}: {title}")
            self.ticks[name].toggled.connect(self.changed)
            row.addWidget(self.ticks[name])
        row.addStretch()
        return row

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Folder for the files", self.folder_field.text()):
            self.folder_field.setText(name)

"""A field for each file's offset. An empty one shows, and stands for, the start that was found."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from bssgui.audio.multitrack import files_of
from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.checking.offsets import by_number, file_title, read_offset, time_text
from bssgui.errors import InputError
from bssgui.gui.numerals import signed, typeset
from bssgui.gui.sound.channel_ticks import shortened
from bssgui.gui.widgets import button, describe, label, vbox

_SEVERAL = "To overrule what was found, type when a file starts, in seconds: negative if it is early."
_SINGLE = "Type 0 to leave its channels as they were recorded."


class OffsetFields(QWidget):
    changed = Signal()

    def __init__(self, checkup: Checkup) -> None:
        super().__init__()
        self._files = files_of(checkup.recording)
        self.fields: list[QLineEdit] = []
        advice, grid = _SEVERAL if len(self._files) > 1 else _SINGLE, QGridLayout()
        for number, (file, measured_s) in enumerate(zip(self._files, checkup.measured_s, strict=True)):
            title, found = file_title(file), "" if measured_s is None else f"{signed(measured_s, 3)} s"
            field = describe(QLineEdit(), f"Offset of {title}", advice)
            field.setPlaceholderText(f"{found}, as found" if found else "As found")
            field.setFixedWidth(field.fontMetrics().horizontalAdvance("−0000.000 s, as found") + 24)
            back = button(f"Back to {found or 'what is found'}", f"Let the check-up time {title}", field.clear)
            back.setAutoDefault(False)
            policy = back.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            back.setSizePolicy(policy)
            back.clicked.connect(lambda _, field=field: field.setFocus())
            for column, part in enumerate((label(shortened(self, title)), field, back)):
                grid.addWidget(part, number, column)
            back.hide()
            field.textChanged.connect(lambda text, back=back: back.setVisible(bool(text)))
            field.textChanged.connect(self.changed)
            self.fields.append(field)
        grid.setColumnStretch(3, 1)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(4)
        rows = vbox(self, spacing=8, margins=(0, 0, 0, 0))
        rows.addWidget(label("Offsets" if len(self._files) > 1 else "Offset", "heading"))
        rows.addWidget(label(advice, "muted", wrap=True))
        rows.addLayout(grid)
        for number, start_s in checkup.typed_s.items():
            self.fields[number].setText(f"{typeset(time_text(start_s))} s")

    def typed_s(self) -> dict[int, float]:
        """By file number. What cannot be used raises InputError."""
        typed_s: dict[int, float] = {}
        for number, field in enumerate(self.fields):
            try:
                typed_s |= {number: read_offset(field.text())} if field.text().strip() else {}
            except InputError as error:
                raise InputError(f"{file_title(self._files[number])}: {error}") from None
        by_number(typed_s, self._files)
        return typed_s

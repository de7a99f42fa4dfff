"""A tick for each channel, with what the check-up says of it alongside."""

from collections.abc import Collection
from functools import partial
from itertools import batched, groupby

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from bssgui.audio.multitrack import files_of
from bssgui.engine.checking.checkup import Checkup, fault_in
from bssgui.engine.checking.findings import Finding, channel_names
from bssgui.gui.widgets import button, describe, hbox, label, no_mnemonic, vbox

_MOST_NAMED = 8
_MOST_NAMED_FILES = 16
_NUMBERS_PER_ROW = 8
_WIDEST_NAME_LETTERS = 36


class ChannelTicks(QWidget):
    changed = Signal()

    def __init__(self, checkup: Checkup, chosen: Collection[int]) -> None:
        super().__init__()
        recording, names = checkup.recording, channel_names(checkup.recording)
        self.told: list[Finding] = [
            each
            for each in checkup.findings
            if each.channel is not None and each.text.startswith(f"{names[each.channel]} ")
        ]
        """The findings that are shown here."""
        self.reasons = [
            "; ".join(fault_in(each).removeprefix(f"{name} ") for each in self.told if each.channel == channel)
            for channel, name in enumerate(names)
        ]
        """By channel, the rest of a sentence that begins with its name."""
        self.ticks = [
            describe(QCheckBox(), name, f"{name} {reason}." if reason else f"Use {name} for separating")
            for name, reason in zip(names, self.reasons, strict=True)
        ]
        self.choose(chosen)
        for tick in self.ticks:
            tick.setEnabled(checkup.can_be_overruled)
            tick.toggled.connect(self.changed)
        heading, grid = hbox(spacing=6), QGridLayout()
        heading.addWidget(label("Channels to separate", "heading"), 1)
        grid.setVerticalSpacing(8)
        if len(names) <= (_MOST_NAMED_FILES if len(files_of(recording)) > 1 else _MOST_NAMED):
            self._list_by_name(grid, names)
        else:
            self._list_by_number(grid)
            for text, tip, channels in (
                ("All", "Tick every channel", range(len(names))),
                ("None", "Untick every channel", ()),
                ("As found", "Tick the channels that the check-up finds useful", checkup.channels),
            ):
                heading.addWidget(each := button(text, tip, partial(self.choose, channels)))
                each.setEnabled(checkup.can_be_overruled)
        column = vbox(self, spacing=8, margins=(0, 0, 0, 0))
        column.addLayout(heading)
        column.addLayout(grid)

    @property
    def chosen(self) -> tuple[int, ...]:
        return tuple(channel for channel, tick in enumerate(self.ticks) if tick.isChecked())

    def choose(self, channels: Collection[int]) -> None:
        with QSignalBlocker(self):
            for channel, tick in enumerate(self.ticks):
                tick.setChecked(channel in channels)
        self.changed.emit()

    def _list_by_name(self, grid: QGridLayout, names: list[str]) -> None:
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(1, 1)
        for row, (tick, name, reason) in enumerate(zip(self.ticks, names, self.reasons, strict=True)):
            tick.setText(no_mnemonic(shortened(self, name)))
            grid.addWidget(tick, row, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(label(reason, "warning", wrap=True), row, 1)

    def _list_by_number(self, grid: QGridLayout) -> None:
        """Neighbours of which the same is said share their rows, and it is said once."""
        row = 0
        for column in range(_NUMBERS_PER_ROW):
            grid.setColumnStretch(column, 1)
        for reason, group in groupby(range(len(self.ticks)), self.reasons.__getitem__):
            channels = list(group)
            for part in batched(channels, _NUMBERS_PER_ROW, strict=False):
                for column, channel in enumerate(part):
                    self.ticks[channel].setText(str(channel + 1))
                    grid.addWidget(self.ticks[channel], row, column, Qt.AlignmentFlag.AlignTop)
                row += 1
            if reason:
                text = reason if len(channels) == 1 else f"each of {channels[0] + 1}–{channels[-1] + 1} {reason}"
                column = len(part) if len(part) <= _NUMBERS_PER_ROW // 2 else 0
                row += not column
                grid.addWidget(label(text, "warning", wrap=True), row - 1, column, 1, _NUMBERS_PER_ROW - column)


def shortened(widget: QWidget, name: str) -> str:
    """A name that may hold a file's, cut in the middle so that it leaves room for what stands beside it."""
    metrics = widget.fontMetrics()
    return metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, _WIDEST_NAME_LETTERS * metrics.averageCharWidth())

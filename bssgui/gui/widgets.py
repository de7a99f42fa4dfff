"""Small controls that every view shares. Each has a name and a tooltip, and shows users' words as plain text."""

import html
from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from bssgui.gui.look.icons import set_icon

Margins = tuple[int, int, int, int]
"""Left, top, right and bottom."""


def tooltip(text: str) -> str:
    """`text` as a tooltip that wraps, and in which nothing counts as markup."""
    return f"<qt>{html.escape(text)}</qt>"


def no_mnemonic(text: str) -> str:
    """`text` for a button, a tab or a menu, where Qt would swallow an ampersand."""
    return text.replace("&", "&&")


def describe[W: QWidget](widget: W, name: str, tip: str) -> W:
    """Give a control its accessible name and its tooltip."""
    widget.setAccessibleName(name)
    widget.setToolTip(tooltip(tip))
    return widget


def with_role[W: QWidget](widget: W, role: str) -> W:
    """Choose one of the looks in `style`: muted, heading, title, warning or error for labels, primary, card..."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().polish(widget)
    return widget


def hbox(parent: QWidget | None = None, *, spacing: int, margins: Margins | None = None) -> QHBoxLayout:
    return _spaced(QHBoxLayout(parent) if parent else QHBoxLayout(), spacing, margins)


def vbox(parent: QWidget | None = None, *, spacing: int, margins: Margins | None = None) -> QVBoxLayout:
    return _spaced(QVBoxLayout(parent) if parent else QVBoxLayout(), spacing, margins)


def _spaced[L: QLayout](layout: L, spacing: int, margins: Margins | None) -> L:
    layout.setSpacing(spacing)
    if margins:
        layout.setContentsMargins(*margins)
    return layout


def slider(name: str, tip: str, low: int = 0, high: int = 0) -> QSlider:
    result = describe(QSlider(Qt.Orientation.Horizontal), name, tip)
    result.setRange(low, high)
    return result


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    return with_role(result, role)


def button(text: str, tip: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    result = with_role(describe(QPushButton(no_mnemonic(text)), text, tip), role)
    result.clicked.connect(lambda: on_click())
    return result


def icon_button(icon: str, name: str, tip: str, on_click: Callable[[], object]) -> QToolButton:
    result = describe(QToolButton(), name, tip)
    set_icon(result, icon)
    result.clicked.connect(lambda: on_click())
    return result


class Choice(QComboBox):
    """A list of (text, value). `chosen` comes from the user alone, so showing a value never feeds back."""

    chosen = Signal(object)

    def __init__(self, name: str, tip: str, entries: Iterable[tuple[str, Any]] = ()) -> None:
        super().__init__()
        describe(self, name, tip).setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._entries: list[tuple[str, Any]] = []
        self.setItemDelegate(QStyledItemDelegate(self))  # the usual one ignores the style sheet
        self.setMaxVisibleItems(16)
        self.offer(entries)
        self.activated.connect(self._announce)

    @property
    def value(self) -> Any:
        return self._entries[self.currentIndex()][1] if self._entries else None

    def offer(self, entries: Iterable[tuple[str, Any]]) -> None:
        """Replace the entries, and keep the value if it is still among them."""
        entries, value = list(entries), self.value
        if entries != self._entries:
            self._entries = entries
            self.clear()
            self.addItems([text for text, _ in entries])
            self.show_value(value)

    def keep_narrow(self, characters: int) -> None:
        """Stay this wide, however long the entries."""
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(characters)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long entry off in the middle of a letter."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        kind = QStyle.ComplexControl.CC_ComboBox
        room = self.style().subControlRect(kind, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        room -= 0 if option.currentIcon.isNull() else option.iconSize.width() + 4
        option.currentText = self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideRight, room)
        with (painter := QStylePainter(self)):
            painter.drawComplexControl(kind, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def show_value(self, value: Any) -> None:
        values = [each for _, each in self._entries]
        self.setCurrentIndex(values.index(value) if value in values else 0)

    def _announce(self) -> None:
        self.chosen.emit(self.value)


class Line(QLabel):
    """One line of text that takes what room is left and ends in an ellipsis, so it never widens the window."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        with_role(self, role).setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), text)


class Placeholder(QWidget):
    """Stands in for a view with nothing to show: says what it needs, and offers the button for it."""

    def __init__(self) -> None:
        super().__init__()
        self._on_click: Callable[[], object] | None = None
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.button = button("Continue", "Get what this view needs", lambda: self._on_click and self._on_click())
        layout = QVBoxLayout(self)
        layout.addStretch()
        layout.addWidget(self.message)
        layout.addWidget(self.button, alignment=Qt.AlignmentFlag.AlignCenter)
        layout.addStretch()

    def need(self, sentence: str, button_text: str = "", on_click: Callable[[], object] | None = None) -> None:
        self.message.setText(sentence)
        self.button.setText(no_mnemonic(button_text))
        describe(self.button, button_text or "Continue", sentence).setVisible(on_click is not None)
        self._on_click = on_click

"""A voice's name, which is changed in place."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLineEdit

from bssgui.gui.widgets import with_role

_LONGEST = 80
_INSET_PX = 3  # where a line edit begins its text


class NameField(QLineEdit):
    def __init__(self) -> None:
        super().__init__(maxLength=_LONGEST)
        with_role(self, "name")

    def focusInEvent(self, event: QFocusEvent) -> None:
        """What is typed replaces the name. Later, as the click that gave the focus has yet to place the cursor."""
        super().focusInEvent(event)
        QTimer.singleShot(0, self, self._select)

    def _select(self) -> None:
        if self.hasFocus() and not self.isModified():
            self.selectAll()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setModified(False)
            self.editingFinished.emit()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """At rest a long name ends in an ellipsis, and one that can be changed has dots under it."""
        if self.hasFocus():
            super().paintEvent(event)
            return
        room, metrics = self.rect().adjusted(_INSET_PX, 0, 0, 0), self.fontMetrics()
        text = metrics.elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width())
        with QPainter(self) as painter:
            written = painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)
            if not self.isReadOnly():
                painter.setOpacity(0.5)
                painter.setPen(QPen(painter.pen().color(), 1, Qt.PenStyle.DotLine))
                painter.drawLine(written.bottomLeft(), written.bottomRight())

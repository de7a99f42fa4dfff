"""A widget that shows one chart, and tells where it is pointed at."""

from PySide6.QtCore import QEvent, QMarginsF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QPolygonF
from PySide6.QtWidgets import QWidget

from bssgui.gui.charts.model import Chart
from bssgui.gui.charts.paint import ChartPainter, Placed
from bssgui.gui.keys import ARROWS, ENTERS
from bssgui.gui.look.theme import LIGHT, Theme, translucent
from bssgui.gui.widgets import describe

_DRAG_PX = 8


class Canvas(QWidget):
    """The arrow keys move a pointer of its own and Enter clicks with it; with Shift held they draw the lasso."""

    clicked = Signal(object, float, float)
    """The plot, and x and y in its units."""
    pointed = Signal(object, float, float)
    """The same as the pointer moves; the plot is None when it leaves."""
    encircled = Signal(object, object)
    """The plot, and the lasso's corners as (x, y)."""

    def __init__(self, name: str, tip: str, lasso: bool = False) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.TabFocus, mouseTracking=True)
        describe(self, name, tip).setMinimumSize(120, 90)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.chart: Chart | None = None
        self.placed: list[Placed] = []
        self._theme = LIGHT
        self._has_lasso = lasso
        self._picture = QPixmap()
        self._trail: list[QPointF] = []
        self._pointer: QPointF | None = None

    def show_chart(self, chart: Chart | None, theme: Theme) -> None:
        self.chart, self._theme, self._picture = chart, theme, QPixmap()
        self.setAccessibleDescription(f"{chart.title}. {chart.description or chart.remark}" if chart else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        if self._picture.size() != self.size() * ratio:
            self._picture = QPixmap(self.size() * ratio)
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(QColor(self._theme.panel))
            with QPainter(self._picture) as painter:
                room = QRectF(self.rect()).marginsRemoved(QMarginsF(4, 2, 2, 2))
                self.placed = ChartPainter(painter, self._theme).paint(self.chart, room) if self.chart else []
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self._theme.pen(self._theme.accent, 1.5))
            if self.hasFocus():
                painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 4, 4)
                painter.drawEllipse(self._key_pointer(), 5, 5)
            if self._has_lasso and len(self._trail) > 1:
                painter.setBrush(translucent(self._theme.accent, 0.15))
                painter.drawPolygon(QPolygonF(self._trail))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._trail = [event.position()] if event.button() == Qt.MouseButton.LeftButton else []

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move(event.position(), dragging=bool(self._trail))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._release(event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None, 0, 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self._key_pointer()
        if event.key() in ARROWS:
            right, up = ARROWS[event.key()]
            moved = before + QPointF(right * self.width(), -up * self.height()) / 40
            self._pointer = moved if QRectF(self.rect()).contains(moved) else before
            dragging = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._trail = (self._trail or [before]) if dragging else []
            self._move(self._pointer, dragging)
            self.update()
        elif event.key() in ENTERS:
            self._trail = self._trail or [before]
            self._release(before)
        else:
            super().keyPressEvent(event)

    def _key_pointer(self) -> QPointF:
        inside = self._pointer is not None and QRectF(self.rect()).contains(self._pointer)
        return self._pointer if self._pointer is not None and inside else QRectF(self.rect()).center()

    def _move(self, point: QPointF, dragging: bool) -> None:
        if dragging:
            self._trail.append(point)
            self.update()
        placed = self._under(point)
        self.pointed.emit(placed and placed.plot, *(placed.values(point) if placed else (0, 0)))

    def _release(self, point: QPointF) -> None:
        trail, self._trail = self._trail, []
        self.update()
        box = QPolygonF(trail).boundingRect()
        if self._has_lasso and max(box.width(), box.height()) > _DRAG_PX:
            if placed := self._under(box.center()) or self._under(trail[0]):
                self.encircled.emit(placed.plot, [placed.values(corner) for corner in trail])
        elif trail and (placed := self._under(point)):
            self.clicked.emit(placed.plot, *placed.values(point))

    def _under(self, point: QPointF) -> Placed | None:
        """A polar plot reaches out to its labels."""
        for placed in self.placed:
            if placed.plot.square_pad or (placed.plot.framed and placed.area.contains(point)):
                return placed
        return None

"""A lane's picture on the screen, with the playhead and the selection over it, and the mouse in it."""

import math

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip

from bssgui.engine.regions import Lasso, Rectangle, Region
from bssgui.gui.lanes.lane import Lane
from bssgui.gui.lanes.painting import Plot, paint_picture, paint_scales, paint_tag
from bssgui.gui.lanes.pictures import Picture
from bssgui.gui.lanes.pointer import SNAP_PX, Drag, Pointer, outline, stroke
from bssgui.gui.lanes.strip import APPROXIMATE, TimeStrip
from bssgui.gui.lanes.studio import Studio
from bssgui.gui.listening import MIXTURE
from bssgui.gui.look.theme import translucent
from bssgui.gui.numerals import clock
from bssgui.gui.selection import Span
from bssgui.gui.workspace import Workspace

_GRIP_PX = 5


class Canvas(TimeStrip):
    def __init__(self, lane: Lane, workspace: Workspace, studio: Studio, pointer: Pointer) -> None:
        super().__init__(workspace, studio)
        self.lane = lane
        self.shows_cursor = False
        """Whether to draw the cursor's frequency, which matters only while a view follows it."""
        self._pointer = pointer
        self._drag: Drag | None = None
        self._hover: QPointF | None = None
        self._kept_hz: float | None = None
        self._hover_hz = math.nan
        self._tag_rect = QRectF()
        self.setMouseTracking(True)
        selection = workspace.selection
        for signal in (selection.region_changed, selection.band_hz_changed):
            signal.connect(self.update)
        selection.hertz_changed.connect(self._move_cursor)
        studio.drawn.connect(self._show_picture)
        studio.stale_changed.connect(self.update)

    @property
    def picture(self) -> Picture | None:
        return self._studio.pictures.get(self.lane)

    @property
    def tag(self) -> str:
        """What the picture is marked as, if anything."""
        if self.picture is None:
            return ""
        return "Out of date" if self._studio.stale else APPROXIMATE * bool(self.picture.approximation)

    def paintEvent(self, event: QPaintEvent) -> None:
        plot, picture, theme = self.plot, self.picture, self._workspace.theme
        with QPainter(self) as painter:
            if picture and not plot.rect.contains(QRectF(event.rect())):
                paint_scales(painter, plot, picture, theme)
            painter.setClipRect(plot.rect)
            if picture:
                paint_picture(painter, plot, picture)
            else:
                painter.fillRect(plot.rect, QColor(theme.panel))
            ink = "#FFFFFF" if QColor(picture.background if picture else theme.panel).lightness() < 128 else "#000000"
            if self.lane.track >= 0 and self.lane.leads and self._workspace.display.turns and self._studio.turns:
                painter.fillRect(
                    QRectF(0, 0, self.width(), theme.scaled(4) + 1),
                    QColor(picture.background if picture else theme.panel),
                )
                self.paint_turns(painter, event, self.lane.track, 0, theme.scaled(4))
            self._paint_marks(painter, plot)
            self._paint_selection(painter, plot, ink)
            if not self._paint_waiting(painter, plot) and picture and picture.hint:
                painter.setPen(translucent(ink, 0.6))
                painter.setFont(theme.font())
                painter.drawText(plot.rect, Qt.AlignmentFlag.AlignCenter, picture.hint)
            if self.tag:
                self._tag_rect = paint_tag(painter, plot, self.tag, theme)
            self._paint_tool(painter, plot, ink)
            self.paint_playhead(painter, ink)

    def event(self, event: QEvent) -> bool:
        """The tag alone has a tooltip: one for the whole lane would get in the way."""
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            on_tag = self.tag == APPROXIMATE and self._tag_rect.contains(event.pos())
            QToolTip.showText(event.globalPos(), self.accessibleDescription() * on_tag, self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self._workspace.project is None:
            return
        plot, position = self.plot, event.position()
        self._drag = Drag(
            self._shape(event), plot, self._pointer.radius_px, self._workspace.project.recording.duration_s
        )
        if self._drag.shape == "span" and (other_s := self._far_edge_s(position)) is not None:
            self._drag.points.append(QPointF(plot.x(other_s), position.y()))
            self._drag.anchored = True
        self._drag.add(position)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = self._hover = event.position()
        self._read_out()
        if self._drag:
            self._drag.add(position)
            if self._drag.shape == "span" and not self._drag.is_click:
                self._select(self._drag)
        else:
            self._follow(position)
            self.setCursor(self._cursor_shape(position))
        if self._drag or self._pointer.tool == "brush":
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self._drag is None:
            return
        drag, self._drag = self._drag, None
        if drag.shape == self._pointer.tool and (drag.shape == "brush" or not drag.is_click):
            self._pointer.drawn.emit(self.lane.track, drag.region())
        elif drag.is_click:
            self._click(drag.points[-1], seek=drag.shape != "band")
        else:
            self._select(drag)
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = None
        self._let_go()
        self._pointer.hovered.emit("")
        self.update()

    def _shape(self, event: QMouseEvent) -> str:
        spectral, modifiers = self.lane.has_frequency, event.modifiers()
        if self._is_on_axis(event.position()):
            return "band"
        if self._pointer.tool and spectral:
            return self._pointer.tool
        if spectral and modifiers & Qt.KeyboardModifier.ShiftModifier:
            return "rectangle"
        return "lasso" if spectral and modifiers & Qt.KeyboardModifier.ControlModifier else "span"

    def _is_on_axis(self, position: QPointF) -> bool:
        """A drag that begins a hair before the lane is meant for the lane."""
        return self.lane.has_frequency and position.x() < self.plot.rect.left() - SNAP_PX / 2

    def _far_edge_s(self, position: QPointF) -> float | None:
        """Where the cursor is on one edge of the selected stretch: the other edge."""
        span_s = self._workspace.selection.span_s
        for near_s, far_s in (span_s, span_s[::-1]) if span_s else ():
            if abs(self.plot.x(near_s) - position.x()) < _GRIP_PX:
                return far_s
        return None

    def _cursor_shape(self, position: QPointF) -> Qt.CursorShape:
        if not self.plot.rect.contains(position):
            return Qt.CursorShape.SplitVCursor if self._is_on_axis(position) else Qt.CursorShape.ArrowCursor
        on_edge = not self._pointer.tool and self._far_edge_s(position) is not None
        return Qt.CursorShape.SizeHorCursor if on_edge else Qt.CursorShape.CrossCursor

    def _click(self, position: QPointF, seek: bool) -> None:
        selection, time_s = self._workspace.selection, self.plot.time_s(position.x())
        selection.region = selection.band_hz = selection.points = None
        if self.lane.has_frequency:
            selection.hertz, self._kept_hz = self.plot.hertz(position.y()), None
        if self.lane.track >= 0:
            selection.source = self.lane.track
        if seek:
            self.seek(time_s)

    def _select(self, drag: Drag) -> None:
        selection, region = self._workspace.selection, drag.region()
        if drag.shape == "span":
            selection.region = selection.band_hz = None
            start_s, stop_s = max(region.span_s[0], 0.0), min(region.span_s[1], drag.duration_s)
            selection.span_s = (start_s, stop_s) if start_s < stop_s else None
        else:
            selection.span_s, selection.band_hz, selection.region = None, _band_hz(region, drag.plot), region

    def _follow(self, position: QPointF) -> None:
        """The frequency follows the cursor, and goes back to the last one that was chosen when the cursor leaves."""
        selection = self._workspace.selection
        if self.lane.has_frequency and self.plot.rect.contains(position):
            if self._kept_hz is None or selection.hertz != self._hover_hz:
                self._kept_hz = selection.hertz
            selection.hertz = self._hover_hz = self.plot.hertz(position.y())
        else:
            self._let_go()

    def _let_go(self) -> None:
        if self._kept_hz is not None and self._workspace.selection.hertz == self._hover_hz:
            self._workspace.selection.hertz = self._kept_hz
        self._kept_hz = None

    def _read_out(self) -> None:
        plot, words = self.plot, []
        if self._hover and plot.rect.contains(self._hover):
            time_s, hertz = plot.time_s(self._hover.x()), plot.hertz(self._hover.y())
            decimals = 2 if plot.pixel_s > 0.002 else 3
            words = [f"{time_s:.{decimals}f} s" if time_s < 60 else clock(time_s, decimals)]
            if self.lane.has_frequency and self.picture:
                words += [f"{hertz:,.0f} Hz", self.picture.read(time_s, hertz)]
        self._pointer.hovered.emit("   ".join(words))

    def _show_picture(self) -> None:
        reason = self.picture.approximation if self.picture else ""
        self.setAccessibleDescription(reason and f"{APPROXIMATE}: {reason}.")
        self.update()
        if self._hover:
            self._read_out()

    def _move_cursor(self) -> None:
        if self.shows_cursor:
            self.update(self.plot.rect.toRect())

    @property
    def waiting(self) -> tuple[Span, str] | None:
        """The stretch of this lane that a run on a long recording has yet to reach, and what to say of it."""
        runner, result = self._workspace.runner, self._workspace.runner.result
        on_demand = runner.paused and self.picture and self.picture.grid.is_close
        if not (result and result.is_long) or on_demand or self.lane == Lane(MIXTURE, self.lane.kind):
            return None
        ahead = [block for block in result.fit.span.blocks if block.number not in result.fit.prepared]
        if not ahead:
            return None
        words = "Still to be separated" if result.fit.prepared else "Learning the voices from sample passages first"
        return (ahead[0].start / result.sample_rate, result.stop / result.sample_rate), words

    def _paint_waiting(self, painter: QPainter, plot: Plot) -> bool:
        """Left bare, it would look like silence. Returns whether any is in sight."""
        theme, waiting = self._workspace.theme, self.waiting
        if waiting is None or (stretch := plot.stretch(*waiting[0]).intersected(plot.rect)).isEmpty():
            return False
        painter.fillRect(stretch, QColor(theme.grid))
        painter.setFont(theme.font())
        if self.lane.track == 0 and painter.fontMetrics().horizontalAdvance(waiting[1]) < stretch.width():
            painter.setPen(QColor(theme.muted))
            painter.drawText(stretch, Qt.AlignmentFlag.AlignCenter, waiting[1])
        return True

    def _paint_marks(self, painter: QPainter, plot: Plot) -> None:
        project, theme = self._workspace.project, self._workspace.theme
        if project is None or self.lane.track != MIXTURE or not self.lane.leads:
            return
        painter.setFont(theme.font(0.85, bold=True))
        for mark in project.marks:
            stretch, colour = plot.stretch(mark.start_s, mark.stop_s), theme.source_colour(mark.source)
            painter.setPen(theme.pen(colour, 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(stretch)
            stretch.setHeight(theme.scaled(16))
            painter.fillRect(stretch, QColor(colour))
            painter.setPen(QColor("#000000"))
            name = "".join(project.mark_names[mark.source :][:1]) or f"Source {mark.source + 1}"
            painter.drawText(stretch.intersected(plot.rect).adjusted(4, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, name)

    def _paint_selection(self, painter: QPainter, plot: Plot, ink: str) -> None:
        selection, theme = self._workspace.selection, self._workspace.theme
        if selection.span_s:
            self._paint_region(painter, plot, Rectangle(*selection.span_s), ink, 0.09)
        if not self.lane.has_frequency:
            return
        if selection.region:
            self._paint_region(painter, plot, selection.region, ink, 0.16)
        elif self.shows_cursor and selection.band_hz:
            self._paint_region(
                painter, plot, Rectangle(low_hz=selection.band_hz[0], high_hz=selection.band_hz[1]), ink, 0.1
            )
        elif self.shows_cursor:
            y = plot.y(selection.hertz)
            painter.setPen(theme.pen(translucent(ink, 0.55), style=Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(plot.rect.left(), y), QPointF(plot.rect.right(), y))

    def _paint_tool(self, painter: QPainter, plot: Plot, ink: str) -> None:
        pointer, drag = self._pointer, self._drag
        if drag and drag.shape == "brush":
            painter.fillPath(stroke(drag), translucent(pointer.colour, 0.6))
        elif drag and drag.shape != "span" and not drag.is_click:
            self._paint_region(
                painter, plot, drag.region(), pointer.colour if drag.shape == pointer.tool else ink, 0.35
            )
        if self._hover and pointer.tool == "brush" and self.lane.has_frequency:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self._workspace.theme.pen(pointer.colour, 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(self._hover, pointer.radius_px, pointer.radius_px)

    def _paint_region(self, painter: QPainter, plot: Plot, region: Region, colour: str, opacity: float) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, isinstance(region, Lasso))
        painter.setPen(self._workspace.theme.pen(translucent(colour, 0.75)))
        painter.setBrush(translucent(colour, opacity))
        painter.drawPath(outline(region, plot))


def _band_hz(region: Region, plot: Plot) -> Span:
    if isinstance(region, Rectangle):
        return max(region.low_hz, 0.0), min(region.high_hz, plot.axis.top_hz)
    hertz = [point[1] for point in region.points]
    return min(hertz), max(hertz)

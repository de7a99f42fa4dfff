"""What the lanes, the ruler and the overview have in common: a time axis with a playhead on it."""

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QWidget

from bssgui.engine.regions import EVERYWHERE
from bssgui.gui.lanes.navigation import show_time, turn_wheel
from bssgui.gui.lanes.painting import Plot, paint_picture, paint_ruler, paint_tag
from bssgui.gui.lanes.studio import Studio
from bssgui.gui.look.theme import translucent
from bssgui.gui.selection import Span
from bssgui.gui.widgets import describe
from bssgui.gui.workspace import Workspace

APPROXIMATE = "Approximate"

_PLAYHEAD_PX = 6  # to each side


class TimeStrip(QWidget):
    def __init__(self, workspace: Workspace, studio: Studio) -> None:
        super().__init__()
        self._workspace, self._studio = workspace, studio
        self._playhead_x = 0
        for signal in (
            workspace.selection.view_s_changed,
            workspace.selection.span_s_changed,
            workspace.theme_changed,
            workspace.project_changed,
            studio.overview_changed,
        ):
            signal.connect(self.update)
        workspace.listener.moved.connect(self._move_playhead)

    @property
    def view_s(self) -> Span:
        return self._workspace.selection.view_s

    @property
    def plot(self) -> Plot:
        workspace = self._workspace
        axis = workspace.display.axis(workspace.project.recording.sample_rate if workspace.project else 16_000)
        return Plot.within(QRectF(self.rect()), self.view_s, axis, workspace.theme)

    def seek(self, time_s: float) -> None:
        """Going outside the selected stretch lets it go, or playing would jump back into it."""
        selection = self._workspace.selection
        if selection.span_s and not selection.span_s[0] <= time_s < selection.span_s[1]:
            selection.span_s = None
        self._workspace.listener.seek(time_s)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn_wheel(self._workspace, event, self.plot)

    def paint_playhead(self, painter: QPainter, colour: str) -> float:
        x = self._playhead_x = round(self.plot.x(self._workspace.listener.position_s))
        width = round(self._workspace.theme.line_px + 0.1)
        painter.fillRect(x, 0, width, self.height(), QColor(colour))
        return x + width / 2

    def paint_turns(self, painter: QPainter, event: QPaintEvent, source: int, top: float, height: float) -> None:
        """A bar wherever the source speaks."""
        plot = self.plot
        start_s, stop_s = plot.time_s(event.rect().left() - 1), plot.time_s(event.rect().right() + 2)
        colour = QColor(self._workspace.theme.source_colour(source))
        for first_s, last_s in self._studio.spoken(source, start_s, stop_s, plot.pixel_s):
            left = plot.x(first_s)
            painter.fillRect(QRectF(left, top, max(1, plot.x(last_s) - left), height), colour)

    def paint_edits(self, painter: QPainter) -> None:
        """A mark along the foot wherever sound has been repaired."""
        plot, result, theme = self.plot, self._workspace.result, self._workspace.theme
        for edit in result.touches.edits_within(*self.view_s) if result else ():
            if edit.region != EVERYWHERE:
                stretch = plot.stretch(*edit.region.span_s).intersected(plot.rect)
                mark = QRectF(stretch.left(), self.height() - theme.scaled(3), max(3, stretch.width()), theme.scaled(3))
                painter.fillRect(mark, QColor(theme.error))

    def _move_playhead(self) -> None:
        x = round(self.plot.x(self._workspace.listener.position_s))
        if x != self._playhead_x:
            for each in (x, self._playhead_x):
                self.update(QRect(each - _PLAYHEAD_PX, 0, 2 * _PLAYHEAD_PX + 3, self.height()))
            self._playhead_x = x


class Ruler(TimeStrip):
    def __init__(self, workspace: Workspace, studio: Studio) -> None:
        super().__init__(workspace, studio)
        describe(self, "Time axis", "Click or drag to move the playhead. The wheel zooms, and scrolls with Shift.")

    def paintEvent(self, event: QPaintEvent) -> None:
        plot, theme, span_s = self.plot, self._workspace.theme, self._workspace.selection.span_s
        with QPainter(self) as painter:
            if span_s:
                painter.fillRect(plot.stretch(*span_s).intersected(plot.rect), translucent(theme.accent, 0.22))
            self.paint_edits(painter)
            paint_ruler(painter, plot, theme)
            x, bottom = round(plot.x(self._workspace.listener.position_s)) + 0.5, self.height()
            if plot.rect.left() - 1 <= x <= plot.rect.right() + 1:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.accent))
                painter.drawPolygon(
                    QPolygonF([QPointF(x - 5, bottom - 7), QPointF(x + 5, bottom - 7), QPointF(x, bottom)])
                )
            self._playhead_x = int(x)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.seek(min(max(self.plot.time_s(event.position().x()), self.view_s[0]), self.view_s[1]))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)


class Overview(TimeStrip):
    """The whole recording, with who speaks when, and a frame round the part that the lanes show."""

    def __init__(self, workspace: Workspace, studio: Studio) -> None:
        super().__init__(workspace, studio)
        describe(self, "Overview", "The whole recording. Drag the frame to scroll; double-click to see it all.")
        self._grip_s = 0.0

    @property
    def view_s(self) -> Span:
        project = self._workspace.project
        return 0.0, project.recording.duration_s if project else 1.0

    def paintEvent(self, event: QPaintEvent) -> None:
        plot, theme, selection = self.plot, self._workspace.theme, self._workspace.selection
        result = self._workspace.result if self._workspace.display.turns else None
        with QPainter(self) as painter:
            painter.setClipRect(plot.rect)
            painter.fillRect(plot.rect, QColor(theme.panel))
            if self._studio.outline:
                painter.setOpacity(0.6 if result and self._studio.turns else 0.9)
                paint_picture(painter, plot, self._studio.outline)
                painter.setOpacity(1)
            for source in range(result.n_sources) if result else ():
                assert result is not None
                row = min((self.height() - 4) / result.n_sources, theme.scaled(8))
                top = (self.height() - row * result.n_sources) / 2 + source * row
                self.paint_turns(painter, event, source, round(top), max(2, round(row) - 1))
            if selection.span_s:
                painter.fillRect(plot.stretch(*selection.span_s), translucent(theme.accent, 0.22))
            self.paint_edits(painter)
            self._paint_frame(painter, plot)
            if self._studio.outline and self._studio.outline.approximation:
                paint_tag(painter, plot, APPROXIMATE, theme)
            self.paint_playhead(painter, theme.text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        time_s, (start_s, stop_s) = self.plot.time_s(event.position().x()), self._workspace.selection.view_s
        self._grip_s = time_s - start_s if start_s <= time_s <= stop_s else (stop_s - start_s) / 2
        if (start_s, stop_s) == self.view_s:
            self.seek(time_s)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        show_time(self._workspace, self.plot.time_s(event.position().x()) - self._grip_s)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        show_time(self._workspace, *self.view_s)

    def _paint_frame(self, painter: QPainter, plot: Plot) -> None:
        theme, (start_s, stop_s) = self._workspace.theme, self._workspace.selection.view_s
        if (start_s, stop_s) != self.view_s:
            for outside in (plot.stretch(0, start_s), plot.stretch(stop_s, self.view_s[1])):
                painter.fillRect(outside, translucent(theme.window, 0.45))
            painter.setPen(theme.pen(theme.accent, 2 / theme.line_px))
            painter.drawRect(plot.stretch(start_s, stop_s).adjusted(-1, 1, 1, -1))

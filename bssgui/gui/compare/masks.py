"""The masks of two runs, one above the other on one time axis."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bssgui.gui.lanes.painting import Plot, paint_picture, paint_ruler, paint_scales
from bssgui.gui.lanes.pictures import Picture
from bssgui.gui.selection import Span
from bssgui.gui.widgets import describe
from bssgui.gui.workspace import Workspace


@dataclass(frozen=True)
class Shown:
    title: str
    picture: Picture


class MaskPair(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(minimumHeight=120)
        describe(self, "Masks of both runs", "Each point in its talker's colour, for the stretch that the lanes show")
        self._workspace = workspace
        self.shown: Sequence[Shown] = ()
        self._view_s: Span = (0.0, 1.0)

    def show_masks(self, shown: Sequence[Shown], view_s: Span = (0.0, 1.0)) -> None:
        self.shown, self._view_s = shown, view_s
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.shown:
            return
        theme, axis = self._workspace.theme, self.shown[0].picture.grid.axis
        line, left = 1.5 * theme.font_px, theme.scaled(42)
        width, height = self.width() - left - theme.scaled(14), (self.height() - line) / len(self.shown)
        with QPainter(self) as painter:
            for place, each in enumerate(self.shown):
                plot = Plot(QRectF(left, place * height + line, width, height - line - 1), self._view_s, axis)
                paint_picture(painter, plot, each.picture)
                paint_scales(painter, plot, each.picture, theme)
                painter.setFont(theme.font(0.9))
                painter.setPen(theme.pen(theme.border))
                painter.drawRect(plot.rect)
                painter.setPen(QColor(theme.muted))
                title = painter.fontMetrics().elidedText(each.title, Qt.TextElideMode.ElideRight, round(width))
                painter.drawText(QRectF(left, place * height, width, line - 2), Qt.AlignmentFlag.AlignBottom, title)
            foot = Plot(QRectF(left, self.height() - line, width, line), self._view_s, axis)
            paint_ruler(painter, foot, theme, below=True)

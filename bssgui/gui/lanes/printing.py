"""The lanes as a figure: real text and vector axes round finished pictures."""

import math
from collections.abc import Sequence
from itertools import chain

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from bssgui.engine.result import Mic, Result
from bssgui.gui.display import Display
from bssgui.gui.lanes.lane import ALL_MASKS, Lane, lanes_for
from bssgui.gui.lanes.layers import Archive, Layers, Request
from bssgui.gui.lanes.painting import Plot, paint_picture, paint_ruler, paint_scales
from bssgui.gui.lanes.pictures import Picture, draw_lanes
from bssgui.gui.look.theme import Theme
from bssgui.gui.selection import Span
from bssgui.project.project import Project


def finished_pictures(
    project: Project,
    result: Result | None,
    display: Display,
    theme: Theme,
    size: tuple[int, int],
    *,
    view_s: Span | None = None,
    lanes: Sequence[Lane] = (),
    mic: Mic = "own",
    archive: Archive | None = None,
) -> list[Picture]:
    """A picture of `size` pixels for each of `lanes`, or of those that `display` has. It may take a second or two.

    Pass the same `archive` when drawing one recording many times.
    """
    lanes = tuple(lanes) or lanes_for(result, display, project.references is not None)
    view_s = view_s or (0, project.recording.duration_s)
    request = Request(project.checkup, result, lanes, view_s, size, display, theme, mic, project.references)
    layers = Layers(archive or Archive(project.checkup), request, math.inf)
    if result and not layers.grid.is_close:
        result.levels()  # prepares every block, which the overview of a long recording needs
    for prepare in chain(layers.peak_preparations(), layers.preparations()):
        prepare()
    return draw_lanes(layers)


def paint_lanes(
    painter: QPainter,
    rect: QRectF,
    pictures: Sequence[Picture],
    result: Result | None,
    view_s: Span,
    theme: Theme,
    letter: str = "",
) -> None:
    """One above another, each under its title, with the time axis at the foot."""
    line = 1.5 * theme.font_px
    height = (rect.height() - line) / len(pictures)
    painter.save()
    painter.setPen(QColor(theme.text))
    painter.setFont(theme.font(0.85, bold=True))
    painter.drawText(rect, Qt.AlignmentFlag.AlignTop, letter)
    for place, picture in enumerate(pictures):
        lane = QRectF(rect.left(), rect.top() + place * height + line, rect.width(), height - line)
        plot = Plot.within(lane, view_s, picture.grid.axis, theme)
        paint_picture(painter, plot, picture)
        paint_scales(painter, plot, picture, theme)
        painter.setPen(theme.pen(theme.border, 0.6))
        painter.drawRect(plot.rect)
        painter.setPen(QColor(theme.text))
        painter.setFont(theme.font(0.9))
        above = QRectF(plot.rect.left(), plot.rect.top() - line, plot.rect.width(), line - 2)
        painter.drawText(above, Qt.AlignmentFlag.AlignBottom, title := _title(picture.lane, result))
        if picture.approximation:
            room = above.width() - painter.fontMetrics().horizontalAdvance(title) - line
            painter.setFont(theme.font(0.8))
            words = f"approximate: {picture.approximation}"
            words = words if painter.fontMetrics().horizontalAdvance(words) < room else "approximate"
            painter.drawText(above, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight, words)
    foot = QRectF(rect.left(), rect.bottom() - line, rect.width(), line)
    paint_ruler(painter, Plot.within(foot, view_s, pictures[0].grid.axis, theme), theme, below=True)
    painter.restore()


def _title(lane: Lane, result: Result | None) -> str:
    if lane.kind == ALL_MASKS:
        return lane.caption
    name = Lane(lane.track, lane.kind).name(result)
    return name if lane.kind in ("sonogram", "waveform") else f"{name}: {lane.caption.lower()}"

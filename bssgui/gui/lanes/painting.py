"""Paints a lane with its axes and colour bar, on the screen or on paper."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from bssgui.gui.charts.model import Axis
from bssgui.gui.charts.paint import round_ticks
from bssgui.gui.display import FrequencyAxis
from bssgui.gui.lanes.pictures import Bar, Picture, image_of, packed
from bssgui.gui.look.theme import Theme, translucent
from bssgui.gui.numerals import clock, hertz_label
from bssgui.gui.selection import Span

_TIME_STEPS_S = (
    0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600,
)  # fmt: skip
_ROUND_HZ = (50, 100, 200, 500, 1000, 2000, 4000, 8000, 16_000, 32_000)
_LABEL_SCALE = 0.8
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Plot:
    """Where seconds and hertz lie within a lane."""

    rect: QRectF
    view_s: Span
    axis: FrequencyAxis

    @classmethod
    def within(cls, lane: QRectF, view_s: Span, axis: FrequencyAxis, theme: Theme) -> Plot:
        """Leaves room for the axis on the left and the colour bar on the right."""
        return cls(lane.adjusted(theme.scaled(48), 0, -theme.scaled(58), 0), view_s, axis)

    @property
    def pixel_s(self) -> float:
        return (self.view_s[1] - self.view_s[0]) / max(self.rect.width(), 1)

    def x(self, time_s: float) -> float:
        """Held within reach of the plot, as Qt cannot draw at any distance."""
        return self.rect.left() + min(max((time_s - self.view_s[0]) / self.pixel_s, -1e6), 1e6)

    def y(self, hertz: float) -> float:
        height = self.axis.height(np.clip(np.array(hertz), 0, 2 * self.axis.top_hz))
        return self.rect.bottom() - self.rect.height() * float(height)

    def time_s(self, x: float) -> float:
        return self.view_s[0] + (x - self.rect.left()) * self.pixel_s

    def hertz(self, y: float) -> float:
        return float(self.axis.hertz(np.array((self.rect.bottom() - y) / max(self.rect.height(), 1))))

    def stretch(self, start_s: float, stop_s: float) -> QRectF:
        return QRectF(QPointF(self.x(start_s), self.rect.top()), QPointF(self.x(stop_s), self.rect.bottom()))


def paint_picture(painter: QPainter, plot: Plot, picture: Picture) -> None:
    """A picture that was made for another view is stretched into place, so the view can move before a new one comes."""
    painter.fillRect(plot.rect, QColor(picture.background))
    (first_s, last_s), image = picture.span_s, picture.image
    start_s, stop_s = max(first_s, plot.view_s[0]), min(last_s, plot.view_s[1])
    if start_s < stop_s:
        per_second = image.width() / (last_s - first_s)
        source = QRectF((start_s - first_s) * per_second, 0, (stop_s - start_s) * per_second, image.height())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not picture.grid.has_hairlines)
        painter.drawImage(plot.stretch(start_s, stop_s), image, source)


def paint_tag(painter: QPainter, plot: Plot, text: str, theme: Theme) -> QRectF:
    """A word on the state of a picture. It lies over the top right corner, so that nothing moves as it comes."""
    painter.save()
    painter.setFont(theme.font(_LABEL_SCALE))
    metrics, gap = painter.fontMetrics(), theme.scaled(5)
    tag = QRectF(0, 0, metrics.horizontalAdvance(text) + 2 * gap, metrics.height() + 1)
    tag.moveTopRight(plot.rect.topRight() + QPointF(-gap, gap + 2))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(theme.pen(theme.border, 1 / theme.line_px))
    painter.setBrush(translucent(theme.panel, 0.85))
    painter.drawRoundedRect(tag, 3, 3)
    painter.setPen(QColor(theme.text))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()
    return tag


def paint_scales(painter: QPainter, plot: Plot, picture: Picture, theme: Theme) -> None:
    """The frequency or amplitude axis, and the colour bar."""
    painter.setFont(theme.font(_LABEL_SCALE))
    rect, line = plot.rect, theme.font_px
    if picture.lane.has_frequency:
        ticks = [(rect.top() + y, text) for y, text in _frequency_ticks(plot.axis, rect.height(), 1.7 * line)]
    else:
        ticks = [(rect.top(), f"{picture.peak:g}"), (rect.center().y(), "0"), (rect.bottom(), f"−{picture.peak:g}")]
    for y, text in ticks:
        y = min(max(y, rect.top() + 0.5), rect.bottom() - 0.5)
        painter.setPen(theme.pen(theme.border))
        painter.drawLine(QPointF(rect.left() - 3, y), QPointF(rect.left() - 1, y))
        top = min(max(y - line / 2, rect.top()), rect.bottom() - line)
        painter.setPen(QColor(theme.muted))
        painter.drawText(QRectF(rect.left() - 6 - 8 * line, top, 8 * line, line), _RIGHT, text)
    if picture.bar:
        _paint_bar(painter, QRectF(rect.right() + 5, rect.top(), theme.scaled(6), rect.height()), picture.bar, theme)


def paint_ruler(painter: QPainter, plot: Plot, theme: Theme, below: bool = False) -> None:
    """The time axis, in `plot.rect`: ticks point down at the lanes, or up at them if it is `below`."""
    rect, (start_s, stop_s) = plot.rect, plot.view_s
    step_s = next((step for step in _TIME_STEPS_S if step > theme.scaled(76) * plot.pixel_s), 4 * _TIME_STEPS_S[-1])
    decimals = max(0, -math.floor(math.log10(step_s)))
    edge, inward = (rect.top(), 1) if below else (rect.bottom(), -1)
    painter.setFont(theme.font(_LABEL_SCALE))
    for count in range(math.ceil(start_s / step_s - 1e-6), math.floor(stop_s / step_s + 1e-6) + 1):
        time_s, x = count * step_s, plot.x(count * step_s)
        painter.setPen(theme.pen(theme.border))
        painter.drawLine(QPointF(x, edge), QPointF(x, edge + 4 * inward))
        painter.setPen(QColor(theme.muted))
        text = clock(time_s, decimals) if stop_s > 60 else f"{time_s:.{decimals}f} s"
        place = QRectF(x - 100, rect.top() + 2 * inward, 200, rect.height())
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)


@lru_cache(maxsize=16)
def _frequency_ticks(axis: FrequencyAxis, height: float, gap: float) -> list[tuple[float, str]]:
    """Each label, and how far from the top it stands. Labels keep about `gap` apart."""
    plot = Plot(QRectF(0, 0, 1, height), (0, 1), axis)
    if axis.scale == "linear":
        step = next(
            (
                hertz
                for hertz in _ROUND_HZ
                if plot.y(0) - plot.y(hertz) >= (1.7 if plot.rect.height() > 5 * gap else 1.1) * gap
            ),
            _ROUND_HZ[-1],
        )
        candidates = [step * count for count in range(1, int(axis.top_hz / step) + 1)]
    else:
        candidates = [hertz for hertz in (1000, 100, *_ROUND_HZ) if axis.bottom_hz < hertz < axis.top_hz]
    ticks = [axis.top_hz]
    for hertz in candidates:
        clear = all(abs(plot.y(hertz) - plot.y(other)) >= gap * (0.8 + 0.2 * (other == axis.top_hz)) for other in ticks)
        # The bottom is left bare, where its label would touch the top one of the next lane.
        if clear and plot.rect.bottom() - plot.y(hertz) >= gap / 2:
            ticks.append(hertz)
    return [(plot.y(hertz), hertz_label(hertz)) for hertz in ticks]


def _paint_bar(painter: QPainter, rect: QRectF, bar: Bar, theme: Theme) -> None:
    painter.drawImage(rect, image_of(packed(bar.table)[:, None]))
    painter.setPen(theme.pen(theme.grid, 1 / theme.line_px))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(rect.adjusted(0, 0, 0, -1))
    painter.setPen(QColor(theme.muted))
    line = theme.font_px
    labels = [(rect.top(), bar.high), (rect.bottom() - line - 2, bar.low)]
    if bar.levels_db and rect.height() > 12 * line:
        for level_db, text in round_ticks(Axis(*bar.levels_db), rect.height() / (4 * line)):
            top = float(np.interp(level_db, bar.levels_db, (rect.bottom(), rect.top()))) - line / 2
            labels += [(top, text)] if rect.top() + 1.5 * line < top < rect.bottom() - 2.5 * line else []
    for top, text in labels:
        painter.drawText(QRectF(rect.right() + 4, top, 8 * line, line), _LEFT, text)

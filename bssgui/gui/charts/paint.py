"""Paints a chart with a QPainter: the same code draws on screen, in PDF and SVG, and in an animation's frames."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen

from bssgui.dsp.arrays import Real
from bssgui.gui.charts.model import Axis, Chart, ColourBar, Curve, Dots, Note, Picture, Plot, Ticks
from bssgui.gui.look.theme import Theme
from bssgui.gui.numerals import typeset

_TYPE_SCALE = 0.85
_TICK = 3.0
_ROW_EMS, _COLUMN_EMS = 2.2, 2.8  # the least room from one number to the next
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip


@dataclass(frozen=True)
class Placed:
    """A plot, and where it was painted."""

    plot: Plot
    area: QRectF

    def pixels(self, x: ArrayLike, y: ArrayLike) -> tuple[Real, Real]:
        across, up = self.plot.x, self.plot.y
        return (
            self.area.left() + (np.asarray(x, float) - across.low) * self.area.width() / (across.high - across.low),
            self.area.bottom() - (np.asarray(y, float) - up.low) * self.area.height() / (up.high - up.low),
        )

    def values(self, point: QPointF) -> tuple[float, float]:
        across, up = self.plot.x, self.plot.y
        return (
            across.low + (point.x() - self.area.left()) / self.area.width() * (across.high - across.low),
            up.low + (self.area.bottom() - point.y()) / self.area.height() * (up.high - up.low),
        )


def round_ticks(axis: Axis, most: float) -> Ticks:
    """The axis's own ticks, or from two to about `most` at a step of 1, 2 or 5."""
    if axis.ticks:
        return tuple(tick for tick in axis.ticks if axis.low <= tick[0] <= axis.high)
    least = max((axis.high - axis.low) / max(most, 3), axis.whole)
    decade = 10 ** math.floor(math.log10(least))
    steps = [step * decade for step in (1, 2, 5, 10)]
    for step in steps[sum(step < least for step in steps) :: -1]:
        counts = range(math.ceil(axis.low / step - 1e-6), math.floor(axis.high / step + 1e-6) + 1)
        if len(counts) > 1:
            break
    return tuple((count * step, typeset(f"{count * step:.8g}")) for count in counts)


def at_least(image: QImage, size: QSize) -> QImage:
    return image.scaled(image.size().expandedTo(size), mode=Qt.TransformationMode.SmoothTransformation)


class ChartPainter:
    def __init__(self, painter: QPainter, theme: Theme, picture_scale: float = 0.0) -> None:
        """Pictures get at least `picture_scale` pixels for each of the painter's units."""
        self._painter, self._theme, self._picture_scale = painter, theme, picture_scale
        self._font = theme.font(_TYPE_SCALE)
        self._metrics = QFontMetricsF(self._font)
        self._em = self._metrics.height()
        self._boldness = theme.font_px / 13
        self._written: list[QRectF] = []
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setFont(self._font)

    def paint(self, chart: Chart, room: QRectF, titled: bool = False) -> list[Placed]:
        """Paint within `room`. A figure is `titled`, and has its legend; a view in the window has neither."""
        room, self._written = QRectF(room), []
        if titled:
            room.setTop(self._heading(chart, room))
        for number, line in enumerate(remarks := chart.remark.splitlines()):
            text = self._metrics.elidedText(line, Qt.TextElideMode.ElideRight, room.width())
            self._text(text, room.topLeft() + QPointF(0, number * self._em), (1, -1), "muted")
        if not chart.plots[0].square_pad:  # a round plot leaves its corners free
            room.setTop(room.top() + len(remarks) * self._em)
        placed = self._layout(chart, room)
        if any(min(each.area.width(), each.area.height()) < 2 for each in placed):
            return []
        for each in placed:
            self._plot(each)
        for each in placed:
            self._axes(each)
        self._axis_labels(placed, room)
        if chart.bar:
            top, bottom = min(each.area.top() for each in placed), max(each.area.bottom() for each in placed)
            left = max(each.area.right() for each in placed) + 0.6 * self._em
            self._bar(chart.bar, QRectF(left, top, 0.7 * self._em, bottom - top), room)
        return placed

    def _heading(self, chart: Chart, room: QRectF) -> float:
        """Write the title and the legend, and return where they end."""
        self._painter.setFont(self._theme.font(_TYPE_SCALE, bold=True))
        self._painter.setPen(self._colour("text"))
        flags = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap
        left, top = room.left(), self._painter.drawText(room, flags, chart.title).bottom() + 0.2 * self._em
        self._painter.setFont(self._font)
        for name, colour in chart.legend:
            name = self._metrics.elidedText(name, Qt.TextElideMode.ElideRight, room.width() - 2 * self._em)
            width = self._metrics.horizontalAdvance(name) + 1.7 * self._em
            if left + width > room.right() + self._em:
                left, top = room.left(), top + self._em
            self._painter.fillRect(QRectF(left, top + self._em / 4, self._em / 2, self._em / 2), self._colour(colour))
            self._text(name, QPointF(left + 0.8 * self._em, top), (1, -1), "text")
            left += width
        return top + self._em * (1.2 if chart.legend else 0)

    def _layout(self, chart: Chart, room: QRectF) -> list[Placed]:
        em = self._em
        if pad := chart.plots[0].square_pad:
            plot, free = chart.plots[0], room.adjusted(pad[0] * em, pad[1] * em, -pad[2] * em, -pad[3] * em)
            width, height = plot.x.high - plot.x.low, plot.y.high - plot.y.low
            scale = min(free.width() / width, free.height() / height)
            area = QRectF(0, 0, scale * width, scale * height)
            area.moveCenter(free.center())
            return [Placed(plot, area)]
        above = any(
            isinstance(note, Note) and note.towards[1] > 0 and note.y >= chart.plots[0].y.high
            for note in chart.plots[0].layers
        )
        free = room.adjusted(0, em * (1.3 if above else 0.5), 0, -2 * em - 2 * _TICK)
        rows = _cut(free.top(), free.height(), chart.row_shares, em * chart.gap)
        numbers = max(self._widest(plot.y, rows[plot.row][1]) for plot in chart.plots)
        right = 2.6 * em + self._widest(chart.bar.axis, free.height()) + _TICK if chart.bar else 0.9 * em
        free.adjust(1.2 * em + numbers + 2 * _TICK, 0, -right, 0)
        columns = _cut(free.left(), free.width(), chart.column_shares, em * min(chart.gap, 0.7))
        return [
            Placed(plot, QRectF(columns[plot.column][0], rows[plot.row][0], columns[plot.column][1], rows[plot.row][1]))
            for plot in chart.plots
        ]

    def _widest(self, axis: Axis, length: float) -> float:
        ticks = round_ticks(axis, length / (_ROW_EMS * self._em)) if axis.label else ()
        return max((self._metrics.horizontalAdvance(text) for _, text in ticks), default=0.0)

    def _plot(self, placed: Placed) -> None:
        painter, plot, area = self._painter, placed.plot, placed.area
        painter.save()
        if plot.square_pad is None:
            painter.setClipRect(area)
        if plot.framed:
            painter.setPen(self._pen("grid", 0.75))
            across, up = self._ticks(placed)
            for x, _ in across:
                painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            for y, _ in up:
                painter.drawLine(QLineF(area.left(), y, area.right(), y))
        for layer in plot.layers:
            if isinstance(layer, Curve):
                self._curve(layer, placed)
            elif isinstance(layer, Dots):
                self._dots(layer, placed)
            elif isinstance(layer, Picture):
                painter.drawImage(area, at_least(_image(layer), (area.size() * self._picture_scale).toSize()))
        painter.restore()
        for note in plot.layers:
            if isinstance(note, Note):
                at = QPointF(*map(float, placed.pixels(note.x, note.y)))
                self._text(note.text, at, note.towards, note.colour, note.badge)

    def _curve(self, curve: Curve, placed: Placed) -> None:
        import pyqtgraph as pg  # late, so that the window appears sooner

        path = pg.arrayToQPath(*placed.pixels(curve.x, curve.y), connect="finite")
        if curve.fill:
            self._painter.fillPath(path, self._colour(curve.colour, curve.fill))
        if curve.weight:
            pen = self._pen(curve.colour, curve.weight)
            if curve.dashed:
                pen.setDashPattern([3, 3])
            self._painter.strokePath(path, pen)

    def _dots(self, dots: Dots, placed: Placed) -> None:
        x, y = placed.pixels(dots.x, dots.y)
        if x.size:
            colour = self._colour(dots.colour, dots.opacity)
            size = dots.size * self._boldness * (1.3 if self._theme.is_large else 1)
            self._painter.setPen(QPen(colour, size, c=Qt.PenCapStyle.RoundCap))
            self._painter.drawPointsNp(x, y)  # type: ignore[arg-type]

    def _ticks(self, placed: Placed) -> tuple[list[tuple[float, str]], list[tuple[float, str]]]:
        """Where each tick of x and of y lies, and its text."""
        across = round_ticks(placed.plot.x, placed.area.width() / (_COLUMN_EMS * self._em))
        up = round_ticks(placed.plot.y, placed.area.height() / (_ROW_EMS * self._em))
        return (
            [(float(placed.pixels(value, 0)[0]), text) for value, text in across],
            [(float(placed.pixels(0, value)[1]), text) for value, text in up],
        )

    def _axes(self, placed: Placed) -> None:
        area, plot = placed.area, placed.plot
        if not plot.framed:
            return
        self._painter.setPen(self._pen("border", 0.75))
        self._painter.drawRect(area)
        across, up = self._ticks(placed)
        for y, text in up if plot.y.label else ():
            self._tick(text, QPointF(area.left(), y), (-1, 0))
        for x, text in across if plot.x.label else ():
            self._tick(text, QPointF(x, area.bottom()), (0, -1))

    def _tick(self, text: str, foot: QPointF, towards: tuple[float, float]) -> None:
        reach = QPointF(towards[0], -towards[1]) * _TICK
        if self._text(text, foot + reach * 1.5, towards, "muted"):
            self._painter.setPen(self._pen("border", 0.75))
            self._painter.drawLine(foot, foot + reach)

    def _axis_labels(self, placed: list[Placed], room: QRectF) -> None:
        """Plots that share a label have it written once, in their middle."""
        across: dict[str, QRectF] = {}
        up: dict[str, QRectF] = {}
        for each in placed:
            for spans, label in ((across, each.plot.x.label), (up, each.plot.y.label)):
                spans[label] = spans.get(label, QRectF()).united(each.area)
        for label, area in across.items():
            self._label(label, QPointF(area.center().x(), room.bottom() - self._em / 2), 0, room.width())
        for label, area in up.items():
            self._label(label, QPointF(room.left() + self._em / 2, area.center().y()), -90, room.height())

    def _label(self, text: str, centre: QPointF, angle_deg: float, length: float) -> None:
        self._painter.save()
        self._painter.translate(centre)
        self._painter.rotate(angle_deg)
        self._painter.setPen(self._colour("muted"))
        text = self._metrics.elidedText(text, Qt.TextElideMode.ElideRight, length)
        self._painter.drawText(QRectF(-1, -1, 2, 2), _CENTRED, text)
        self._painter.restore()

    def _bar(self, bar: ColourBar, area: QRectF, room: QRectF) -> None:
        self._painter.drawImage(
            area, _image(Picture(np.arange(256, dtype=np.uint8)[:, None].repeat(4, 1), bar.colours))
        )
        self._painter.setPen(self._pen("border", 0.75))
        self._painter.drawRect(area)
        for y, text in self._ticks(Placed(Plot(Axis(0, 1), bar.axis, ()), area))[1]:
            self._tick(text, QPointF(area.right(), y), (1, 0))
        self._label(bar.axis.label, QPointF(room.right() - self._em / 2, area.center().y()), -90, room.height())

    def _text(self, text: str, at: QPointF, towards: tuple[float, float], colour: str, badge: bool = False) -> bool:
        """Write beside a point, unless something is written there. A badge steps aside instead."""
        box = QRectF(0, 0, self._metrics.horizontalAdvance(text) + badge * self._em * 0.6, self._em)
        box.moveCenter(at + QPointF(towards[0] * box.width(), -towards[1] * box.height()) / 2)
        while taken := next((other for other in self._written if other.intersects(box)), None):
            if not badge:
                return False
            box.moveLeft(taken.right() + 0.5)
        # Letters fill only the middle of a line's height, and numbers along an axis need a space between them.
        space, slack = (self._em / 3 if towards[0] == 0 else 1), (1 if badge else 0.28 * self._em)
        self._written.append(box.adjusted(-space, slack, space, -slack))
        ink = self._colour(colour)
        if badge:
            self._painter.save()
            self._painter.setPen(Qt.PenStyle.NoPen)
            self._painter.setBrush(ink)
            self._painter.drawRoundedRect(box, self._em / 4, self._em / 4)
            self._painter.restore()
            ink = QColor("#000000" if 0.3 * ink.redF() + 0.59 * ink.greenF() + 0.11 * ink.blueF() > 0.45 else "#FFFFFF")
        self._painter.setPen(ink)
        self._painter.drawText(box, _CENTRED, text)
        return True

    def _pen(self, colour: str, weight: float) -> QPen:
        width = weight * (self._theme.line_px if weight >= 1 else self._boldness)
        return QPen(self._colour(colour), width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.BevelJoin)

    def _colour(self, name: str, opacity: float = 1.0) -> QColor:
        colour = QColor(getattr(self._theme, name, name))
        colour.setAlphaF(opacity)
        return colour


def _cut(start: float, length: float, shares: tuple[float, ...], gap: float) -> list[tuple[float, float]]:
    """The start and length of each share."""
    lengths = np.array(shares) / sum(shares) * (length - gap * (len(shares) - 1))
    starts = start + np.cumsum(lengths + gap) - lengths - gap
    return list(zip(starts.tolist(), lengths.tolist(), strict=True))


def _image(picture: Picture) -> QImage:
    pixels = np.ascontiguousarray(picture.pixels if picture.colours is None else picture.colours[picture.pixels])
    kind = QImage.Format.Format_RGBA8888 if pixels.shape[2] == 4 else QImage.Format.Format_RGB888
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind).flipped()

"""A page of charts and lanes, and its files: PDF and SVG with real text and vector axes, and PNG."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_lowercase

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QFontInfo, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from bssgui.errors import InputError
from bssgui.files import atomic_file
from bssgui.gui.charts.catalogue import CHARTS
from bssgui.gui.charts.model import Chart, NothingToChartError
from bssgui.gui.charts.paint import ChartPainter, at_least
from bssgui.gui.charts.subject import Subject
from bssgui.gui.lanes.lane import ALL_MASKS, KINDS, Lane, lanes_for
from bssgui.gui.lanes.layers import Archive
from bssgui.gui.lanes.pictures import Picture
from bssgui.gui.lanes.printing import finished_pictures, paint_lanes
from bssgui.gui.listening import MIXTURE
from bssgui.gui.look.theme import PRINT, Theme
from bssgui.gui.selection import Span
from bssgui.project.figures import FIGURE_FORMATS, LANES, VIEWS, suffix_of
from bssgui.project.project import Project

PAPER = replace(PRINT, font_px=12)
DOTS_PER_INCH = 96
"""A page is laid out in these, so 12 of them are 9 points."""

_PICTURE_DPI = 300
_PAGE_CM, _COLUMN_CM = 17.5, 8.8
_MARGIN, _GAP = 6, 14
_LANE_HEIGHT = 84
_CHART_SHAPE = 0.82  # height over width


@dataclass(frozen=True, eq=False)
class Page:
    """Everything is worked out; only the painting is left."""

    subject: Subject
    view_s: Span
    lanes: Sequence[Picture]
    charts: Sequence[Chart]
    width: float

    @property
    def size(self) -> QSizeF:
        rows = -(-len(self.charts) // self._n_columns)
        height = self._lanes_height + rows * (self._chart_size.height() + _GAP) - _GAP
        return QSizeF(self.width, height + 2 * _MARGIN)

    @property
    def width_cm(self) -> float:
        return self.width / _dots(1)

    def paint(self, painter: QPainter) -> None:
        painter.fillRect(QRectF(0, 0, self.width, self.size.height()), QColor(PAPER.panel))
        if self.lanes:
            room = QRectF(_MARGIN, _MARGIN, self.width - 2 * _MARGIN, self._lanes_height - _GAP)
            paint_lanes(painter, room, self.lanes, self.subject.result, self.view_s, PAPER, self._letter(0))
        size, legends = self._chart_size, set()
        for place, chart in enumerate(self.charts):
            row, column = divmod(place, self._n_columns)
            room = QRectF(_MARGIN, _MARGIN + self._lanes_height, size.width(), size.height())
            room.translate(column * (size.width() + _GAP), row * (size.height() + _GAP))
            letter = self._letter(place + bool(self.lanes))
            lettered = replace(
                chart, title=letter + chart.title, legend=() if chart.legend in legends else chart.legend
            )
            legends.add(chart.legend)
            ChartPainter(painter, PAPER, _PICTURE_DPI / DOTS_PER_INCH).paint(lettered, room, titled=True)

    def image(self, scale: float) -> QImage:
        image = QImage((self.size * scale).toSize(), QImage.Format.Format_RGB32)
        image.fill(QColor(PAPER.panel))
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            self.paint(painter)
        return image

    def save(self, path: Path) -> None:
        """In the format that the name ends in. The file appears whole or not at all, and replaces any that is there."""
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        {".pdf": self._pdf, ".svg": self._svg, ".png": self._png}[suffix_of(path, FIGURE_FORMATS)](buffer)
        with atomic_file(path) as draft:
            draft.write_bytes(buffer.data().data())

    def _letter(self, place: int) -> str:
        """The lanes together count as one part."""
        return f"({ascii_lowercase[place]}) " * (len(self.charts) + bool(self.lanes) > 1)

    @property
    def _n_columns(self) -> int:
        return 2 if len(self.charts) > 1 and self.width > 1.5 * _dots(_COLUMN_CM) else 1

    @property
    def _chart_size(self) -> QSizeF:
        width = (self.width - 2 * _MARGIN + _GAP) / self._n_columns - _GAP
        return QSizeF(width, max(240, min(_CHART_SHAPE * width, 0.5 * self.width + 110)))

    @property
    def _lanes_height(self) -> float:
        return len(self.lanes) * _LANE_HEIGHT + 1.5 * PAPER.font_px + _GAP if self.lanes else 0

    def _pdf(self, buffer: QBuffer) -> None:
        writer = QPdfWriter(buffer)
        writer.setTitle(self.subject.checkup.recording.name)
        writer.setCreator("bssgui")
        writer.setResolution(DOTS_PER_INCH)
        inches = self.size / DOTS_PER_INCH
        writer.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
        writer.setPageMargins(QMarginsF())
        with QPainter(writer) as painter:
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            self.paint(painter)

    def _svg(self, buffer: QBuffer) -> None:
        writer = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default, Tiny, has no clipping
        writer.setOutputDevice(buffer)
        writer.setTitle(self.subject.checkup.recording.name)
        writer.setDescription("")
        writer.setResolution(DOTS_PER_INCH)
        writer.setSize(self.size.toSize())
        writer.setViewBox(QRectF(0, 0, self.width, self.size.height()))
        with QPainter(writer) as painter:
            self.paint(painter)
        # Qt writes its own alias for the font, which other programs do not know.
        family = f'font-family="{QFontInfo(PAPER.font()).family()}, sans-serif"'.encode()
        buffer.close()
        buffer.setData(re.sub(rb'font-family="[^"]*"', lambda _: family, buffer.data().data()))

    def _png(self, buffer: QBuffer) -> None:
        image = self.image(_PICTURE_DPI / DOTS_PER_INCH)
        image.setDotsPerMeterX(round(_PICTURE_DPI / 0.0254))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        image.save(buffer, "PNG")  # type: ignore[call-overload]


def compose(
    project: Project, subject: Subject, views: Sequence[str], view_s: Span, width_cm: float | None = None
) -> Page:
    """The page for some keys of `VIEWS`. With no width, one chart gets a paper's column, and anything more its page."""
    one_chart = len(views) == 1 and views[0] in CHARTS
    width = _dots(width_cm or (_COLUMN_CM if one_chart else _PAGE_CM))
    size = QSize(round(width), _LANE_HEIGHT) * (_PICTURE_DPI / DOTS_PER_INCH)
    if subject.result and subject.result.step < len(subject.result.steps) - 1:
        view_s = within_block(subject, view_s)
    pictures = lane_pictures(project, subject, views, view_s, size, PAPER)
    pictures = [replace(picture, image=at_least(picture.image, size)) for picture in pictures]
    return Page(subject, view_s, pictures, made_charts(subject, views), width)


def within_block(subject: Subject, view_s: Span) -> Span:
    """A long recording has earlier iterations for a block at a time, so a wider view shrinks to the subject's block."""
    block, rate = subject.block, subject.checkup.recording.sample_rate
    too_wide = subject.span.is_long and (view_s[1] - view_s[0]) * rate > block.stop - block.start
    return (block.start / rate, block.stop / rate) if too_wide else view_s


def made_charts(subject: Subject, views: Sequence[str]) -> list[Chart]:
    charts = []
    for view in filter(CHARTS.__contains__, views):
        try:
            charts.append(CHARTS[view].make(subject))
        except NothingToChartError as need:
            raise InputError(f"{VIEWS[view]} cannot be drawn. {need}") from None
    return charts


def lane_pictures(
    project: Project,
    subject: Subject,
    views: Sequence[str],
    view_s: Span,
    size: QSize,
    theme: Theme,
    archive: Archive | None = None,
) -> list[Picture]:
    lanes = list(dict.fromkeys(lane for view in views if view in LANES for lane in _lanes(project, subject, view)))
    if not lanes:
        return []
    return finished_pictures(
        project,
        subject.result,
        subject.display,
        theme,
        (size.width(), size.height()),
        view_s=view_s,
        lanes=lanes,
        archive=archive,
    )


def _lanes(project: Project, subject: Subject, view: str) -> Sequence[Lane]:
    result, has_references = subject.result, project.references is not None
    if view == "lanes":
        return lanes_for(result, subject.display, has_references)
    if view == "mixture":
        return [Lane(MIXTURE, "sonogram")]
    if result is None:
        raise InputError(f"{VIEWS[view]} cannot be drawn before the recording is separated.")
    if view == "all-masks":
        return [Lane(MIXTURE, ALL_MASKS, leads=False)]
    if KINDS[view].needs_references and not has_references:
        raise InputError(f"{VIEWS[view]} cannot be drawn without references.")
    return [Lane(source, view) for source in result.touches.remaining(result.n_sources)]


def _dots(centimetres: float) -> float:
    return centimetres / 2.54 * DOTS_PER_INCH

"""A run's iterations as an animation, with a frame for each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import av.filter
import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from bssgui.engine.fitting.steps import kept_steps
from bssgui.errors import InputError, OutputError
from bssgui.files import atomic_file
from bssgui.gui.charts.paint import ChartPainter
from bssgui.gui.charts.subject import Subject
from bssgui.gui.figures.page import lane_pictures, made_charts, within_block
from bssgui.gui.lanes.layers import Archive
from bssgui.gui.lanes.printing import paint_lanes
from bssgui.gui.look.theme import LIGHT
from bssgui.gui.selection import Span
from bssgui.project.figures import FILM_FORMATS, suffix_of
from bssgui.project.project import Project

SIZE = QSize(1280, 720)

_THEME = replace(LIGHT.presenting(), line_px=1.6)
_STEPS_PER_S = 2
_LAST_HELD_S = 2
_VIDEO_RATE = 24  # some players stumble on a video of very few frames a second
_MARGIN, _HEADING = 16, 50
_MOST_LANES = 9
_X264 = {"preset": "veryfast", "crf": "20"}  # still pictures gain nothing from a long search for motion


def frame(
    project: Project, subject: Subject, views: Sequence[str], view_s: Span, archive: Archive | None = None
) -> QImage:
    """The views at the subject's iteration: lanes above and charts below, or side by side if there are many lanes."""
    if subject.result is None:
        raise InputError("An animation needs a separation.")
    result, view_s = subject.result, within_block(subject, view_s)
    charts = made_charts(subject, views)
    lanes = lane_pictures(project, subject, views, view_s, QSize(SIZE.width(), 300), _THEME, archive)
    if len(lanes) > _MOST_LANES:
        raise InputError(f"An animation has room for {_MOST_LANES} lanes, and these views make {len(lanes)}.")
    lanes_room = QRectF(_MARGIN, _HEADING, SIZE.width() - 2 * _MARGIN, SIZE.height() - _HEADING - _MARGIN)
    charts_room, n_columns = QRectF(lanes_room), len(charts) if len(charts) <= 3 else -(-len(charts) // 2)
    if lanes and charts and len(lanes) <= 2 and len(charts) <= 3:
        lanes_room.setHeight(0.42 * lanes_room.height())
        charts_room.setTop(lanes_room.bottom() + _MARGIN)
    elif lanes and charts:
        n_columns = 1 if len(charts) <= 2 else 2
        lanes_room.setWidth((0.6, 0.4)[n_columns - 1] * lanes_room.width())
        charts_room.setLeft(lanes_room.right() + _MARGIN)

    image = QImage(SIZE, QImage.Format.Format_RGB32)
    image.fill(QColor(_THEME.panel))
    with QPainter(image) as painter:
        step = result.steps[result.step]
        painter.setFont(_THEME.font(1.25, bold=True))
        painter.setPen(QColor(_THEME.text))
        heading = f"Step {result.step + 1} of {len(result.steps)}. {step.stage}, iteration {step.iteration}"
        painter.drawText(QRectF(_MARGIN, 6, SIZE.width(), _HEADING - 6), Qt.AlignmentFlag.AlignVCenter, heading)
        painter.fillRect(QRectF(0, 0, SIZE.width() * (result.step + 1) / len(result.steps), 6), QColor(_THEME.accent))
        if lanes:
            paint_lanes(painter, lanes_room, lanes, result, view_s, _THEME)
        for place, chart in enumerate(charts):
            row, column = divmod(place, n_columns)
            width, height = charts_room.width() / n_columns, charts_room.height() / -(-len(charts) // n_columns)
            room = QRectF(charts_room.left() + column * width, charts_room.top() + row * height, width - 24, height - 4)
            ChartPainter(painter, _THEME).paint(replace(chart, legend=chart.legend * (place == 0)), room, titled=True)
    return image


def save_film(
    project: Project,
    subject: Subject,
    views: Sequence[str],
    view_s: Span,
    path: Path,
    report: Callable[[float], object] = lambda _: None,
) -> None:
    """As MP4 or GIF, by the name. `report` is told the fraction done, and may raise to cancel."""
    is_gif = suffix_of(path, FILM_FORMATS) == ".gif"
    rate = _STEPS_PER_S if is_gif else _VIDEO_RATE
    try:
        with atomic_file(path) as draft, av.open(str(draft), "w", format="gif" if is_gif else "mp4") as container:
            stream = container.add_stream("gif" if is_gif else "h264", rate=rate, options={} if is_gif else _X264)
            assert isinstance(stream, av.VideoStream)
            codec = stream.codec_context
            codec.width, codec.height = SIZE.width(), SIZE.height()
            codec.pix_fmt = "pal8" if is_gif else "yuv420p"
            count = 0
            for image, seconds in _frames(project, subject, views, view_s, report):
                pixels = np.frombuffer(image.constBits(), np.uint8).reshape(SIZE.height(), SIZE.width(), 4)
                picture = av.VideoFrame.from_ndarray(pixels, format="bgra")
                picture = _paletted(picture) if is_gif else picture.reformat(format=codec.pix_fmt)
                for _ in range(round(seconds * rate)):
                    picture.pts, picture.time_base, count = count, Fraction(1, rate), count + 1
                    container.mux(stream.encode(picture))
            container.mux(stream.encode())
    except av.FFmpegError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error


def _frames(
    project: Project, subject: Subject, views: Sequence[str], view_s: Span, report: Callable[[float], object]
) -> Iterator[tuple[QImage, float]]:
    """Each picture, and for how many seconds it stays."""
    if subject.result is None:
        raise InputError("An animation needs a separation.")
    result, archive = subject.result, Archive(project.checkup)
    steps = kept_steps(result.steps)
    for place, step in enumerate(steps):
        report(place / len(steps))
        then = replace(subject, result=result.at(step, result.aligned))
        yield frame(project, then, views, view_s, archive), _LAST_HELD_S if step == steps[-1] else 1 / _STEPS_PER_S
    report(1.0)


def _paletted(picture: av.VideoFrame) -> av.VideoFrame:
    """With the 256 colours that suit it best."""
    graph = av.filter.Graph()
    source = graph.add_buffer(width=picture.width, height=picture.height, format="bgra", time_base=Fraction(1))
    split, choose, use = graph.add("split"), graph.add("palettegen"), graph.add("paletteuse", "dither=none")
    graph.link_nodes(source, split, use, graph.add("buffersink"))
    split.link_to(choose, 1)
    choose.link_to(use, 0, 1)
    graph.configure()
    picture.pts = 0
    graph.vpush(picture)
    graph.vpush(None)
    return graph.vpull()

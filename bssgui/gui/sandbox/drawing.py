"""The room seen from above: walls, talkers, microphones and beams."""

import math
from collections.abc import Set
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPolygonF

from bssgui.dsp.arrays import Real
from bssgui.gui.look.theme import Theme, blend, translucent
from bssgui.gui.numerals import signed
from bssgui.rooms.scene import Scene, Talker

COMPACT_M = 0.45
"""An array no wider than this is a few pixels across, so it is drawn enlarged and moved as one."""
BEAM_RANGE_DB = 20.0
BEAM_AZIMUTHS_DEG = np.arange(0.0, 360, 2)


class Handle(NamedTuple):
    """Something on the plan that can be moved."""

    kind: str
    """talker, mic or array."""
    number: int = 0
    """Counted from 0 within its kind."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a separation made of one talker."""

    source: int
    sdr_db: float
    beam_db: Real | None
    """The gain of the talker's beam at `BEAM_AZIMUTHS_DEG`."""


def talker_name(talker: Talker) -> str:
    return Path(talker.voice).stem if talker.from_file else talker.voice.capitalize()


def is_compact(scene: Scene) -> bool:
    return max(math.dist(*pair) for pair in combinations(scene.mics_m, 2)) <= COMPACT_M


class Drawing:
    """One scene laid out in a rectangle of pixels."""

    def __init__(self, scene: Scene, area: QRectF, theme: Theme) -> None:
        self.scene, self.theme, self._area = scene, theme, area
        width_m, depth_m, _ = scene.size_m
        inner = area.adjusted(theme.scaled(6), theme.scaled(6), -theme.scaled(6), -theme.scaled(22))
        self._px_per_m = max(1.0, min(inner.width() / width_m, inner.height() / depth_m))
        self._floor = QRectF(0, 0, width_m * self._px_per_m, depth_m * self._px_per_m)
        self._floor.moveCenter(inner.center())
        self._compact = is_compact(scene)

    def pixel(self, point_m: tuple[float, ...]) -> QPointF:
        return self._floor.bottomLeft() + QPointF(point_m[0], -point_m[1]) * self._px_per_m

    def metres(self, pixel: QPointF) -> tuple[float, float]:
        offset = (pixel - self._floor.bottomLeft()) / self._px_per_m
        return offset.x(), -offset.y()

    def places_m(self) -> dict[Handle, tuple[float, ...]]:
        """Every handle, in the order that Tab visits them."""
        places: dict[Handle, tuple[float, ...]] = {
            Handle("talker", index): point for index, point in enumerate(self.scene.talkers_m)
        }
        places[Handle("array")] = self.scene.centre_m
        if not self._compact:
            places |= {Handle("mic", index): point for index, point in enumerate(self.scene.mics_m)}
        return places

    def radius_px(self, handle: Handle) -> float:
        return self.theme.scaled({"talker": 10, "mic": 4.5, "array": 14 if self._compact else 5}[handle.kind])

    def handle_at(self, pixel: QPointF) -> Handle | None:
        gaps = {
            handle: QLineF(pixel, self.pixel(place)).length() - self.radius_px(handle)
            for handle, place in self.places_m().items()
        }
        nearest = min(gaps, key=gaps.__getitem__)
        return nearest if gaps[nearest] < self.theme.scaled(6) else None

    def paint(self, painter: QPainter, outcomes: dict[int, Outcome], chosen: Handle | None, heard: Set[int]) -> None:
        """While some of the sources are `heard`, the others' beams are faint."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_floor(painter)
        painter.save()
        painter.setClipRect(self._floor)
        self._paint_beams(painter, outcomes, heard)
        painter.restore()
        self._paint_walls(painter)
        colours = [
            self.theme.source_colour(outcomes[talker].source) if talker in outcomes else self.theme.residual
            for talker in range(len(self.scene.talkers))
        ]
        for point_m, colour in zip(self.scene.talkers_m, colours, strict=True):
            painter.setPen(self.theme.pen(colour, 1.0, Qt.PenStyle.DashLine))
            painter.drawLine(self.pixel(self.scene.centre_m), self.pixel(point_m))
        if chosen in self.places_m():
            radius = self.radius_px(chosen) + self.theme.scaled(5)
            painter.setPen(self.theme.pen(self.theme.accent, 1.2))
            painter.setBrush(translucent(self.theme.accent, 0.15))
            painter.drawEllipse(self.pixel(self.places_m()[chosen]), radius, radius)
        for index, colour in enumerate(colours):
            self._paint_talker(painter, index, colour)
        self._paint_mics(painter)
        taken = [self._bounds(handle, place) for handle, place in self.places_m().items()]
        for index in range(len(colours)):
            taken.append(self._paint_tag(painter, index, outcomes.get(index), taken))

    def _paint_floor(self, painter: QPainter) -> None:
        theme, floor = self.theme, self._floor
        painter.fillRect(floor, QColor(blend(theme.panel, theme.text, 0.025)))
        painter.setPen(theme.pen(theme.grid, 1 / theme.line_px))
        for metre in range(1, math.ceil(max(self.scene.size_m))):
            at = self.pixel((metre, metre))
            if metre < self.scene.size_m[0]:
                painter.drawLine(QLineF(at.x(), floor.top(), at.x(), floor.bottom()))
            if metre < self.scene.size_m[1]:
                painter.drawLine(QLineF(floor.left(), at.y(), floor.right(), at.y()))

    def _paint_walls(self, painter: QPainter) -> None:
        theme, floor, band = self.theme, self._floor, self.theme.scaled(22)
        pen = theme.pen(blend(theme.panel, theme.text, 0.55), theme.scaled(3) / theme.line_px)
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(floor)
        painter.setPen(QColor(theme.muted))
        painter.setFont(theme.font(0.85))
        centred = Qt.AlignmentFlag.AlignCenter
        scene = self.scene
        facts = f"{scene.size_m[0]:g} × {scene.size_m[1]:g} m · T60 {scene.t60_s:g} s · SNR {scene.snr_db:g} dB"
        painter.drawText(QRectF(self._area.left(), floor.bottom(), self._area.width(), band), centred, facts)

    def _paint_beams(self, painter: QPainter, outcomes: dict[int, Outcome], heard: Set[int]) -> None:
        centre = self.pixel(self.scene.centre_m)
        reach_px = 0.36 * min(self._floor.width(), self._floor.height())
        angles = np.radians(BEAM_AZIMUTHS_DEG)
        loud = {outcome.source for outcome in outcomes.values()} & heard
        for outcome in outcomes.values():
            if outcome.beam_db is not None:
                radii = reach_px * np.clip(1 + outcome.beam_db / BEAM_RANGE_DB, 0, None)
                points = zip(radii * np.cos(angles), -radii * np.sin(angles), strict=True)
                colour = self.theme.source_colour(outcome.source)
                faint = bool(loud) and outcome.source not in loud
                painter.setPen(self.theme.pen(translucent(colour, 0.35 if faint else 1), 1.2))
                painter.setBrush(translucent(colour, 0 if faint else 0.3 / len(loud or outcomes)))
                painter.drawPolygon(QPolygonF([centre + QPointF(x, y) for x, y in points]))

    def _paint_talker(self, painter: QPainter, index: int, colour: str) -> None:
        """A head and shoulders from above, facing the microphones."""
        radius = self.radius_px(Handle("talker"))
        painter.save()
        painter.translate(self.pixel(self.scene.talkers_m[index]))
        painter.rotate(180 - self.scene.azimuths_deg[index])
        painter.setPen(self.theme.pen(self.theme.panel, 1.5 / self.theme.line_px))
        painter.setBrush(QColor(colour))
        painter.drawEllipse(QPointF(-0.15 * radius, 0), 0.62 * radius, 1.25 * radius)
        painter.drawEllipse(QPointF(0.8 * radius, 0), 0.28 * radius, 0.22 * radius)
        painter.drawEllipse(QPointF(0.12 * radius, 0), 0.66 * radius, 0.62 * radius)
        painter.restore()

    def _paint_mics(self, painter: QPainter) -> None:
        theme, centre = self.theme, self.pixel(self.scene.centre_m)
        hub_px, mic_px = self.radius_px(Handle("array")), self.radius_px(Handle("mic"))
        painter.setPen(theme.pen(theme.muted, 1 / theme.line_px))
        painter.setBrush(QColor(theme.panel))
        painter.drawEllipse(centre, hub_px, hub_px)
        offsets = [self.pixel(point_m) - centre for point_m in self.scene.mics_m]
        if self._compact:
            widest = max(math.hypot(offset.x(), offset.y()) for offset in offsets)
            offsets = [offset * (0.65 * hub_px / max(widest, 1e-9)) for offset in offsets]
            mic_px = hub_px * min(0.2, 0.45 / math.sqrt(len(offsets)) if len(offsets) < 7 else 0.09)
        painter.setPen(Qt.PenStyle.NoPen if self._compact else theme.pen(theme.panel, 1 / theme.line_px))
        painter.setBrush(QColor(theme.text))
        for offset in offsets:
            painter.drawEllipse(centre + offset, mic_px, mic_px)

    def _bounds(self, handle: Handle, place_m: tuple[float, ...]) -> QRectF:
        reach = QPointF(1, 1) * self.radius_px(handle)
        return QRectF(self.pixel(place_m) - reach, self.pixel(place_m) + reach)

    def _paint_tag(self, painter: QPainter, index: int, outcome: Outcome | None, taken: list[QRectF]) -> QRectF:
        """Write the talker's name behind them, or as near to that as is free. Returns the room that it took."""
        theme = self.theme
        painter.setFont(theme.font(0.85))
        metrics = QFontMetricsF(painter.font())
        name = metrics.elidedText(talker_name(self.scene.talkers[index]), Qt.TextElideMode.ElideRight, theme.scaled(90))
        text = name + (f"\n{signed(outcome.sdr_db, 1)} dB" if outcome else "")
        size = metrics.size(0, text)
        tags = []
        for turn_deg in (0, 40, -40, 80, -80, 130, -130, 180):
            angle = math.radians(self.scene.azimuths_deg[index] + turn_deg)
            tag = QRectF(0, 0, size.width() + 8, size.height() + 2)
            # Along its longer component the heading is stretched to 1, so that the tag's edge clears the talker.
            x, y = np.array([math.cos(angle), -math.sin(angle)]) / max(abs(math.cos(angle)), abs(math.sin(angle)))
            gap = 1.3 * self.radius_px(Handle("talker"))
            offset = QPointF(x * (gap + tag.width() / 2), y * (gap + tag.height() / 2))
            tag.moveCenter(self.pixel(self.scene.talkers_m[index]) + offset)
            tags.append(tag)
        tag = min(tags, key=lambda tag: 9 * (not self._area.contains(tag)) + sum(map(tag.intersects, taken)))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(translucent(theme.panel, 0.8))
        painter.drawRoundedRect(tag, 4, 4)
        painter.setPen(QColor(theme.text))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
        return tag

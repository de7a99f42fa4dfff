"""What a drag in a lane draws, and the region that it makes."""

from dataclasses import dataclass, field

from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainterPath, QPainterPathStroker, QPolygonF

from bssgui.engine.regions import Brush, Lasso, Rectangle, Region
from bssgui.gui.lanes.painting import Plot
from bssgui.gui.selection import Watched

SNAP_PX = 8
"""How near a lane's edge a drag must come to count as on it."""

_CLICK_PX = 4
_INSET_PX = 0.5


class Pointer(QObject):
    """The tool in hand. With none, a drag selects."""

    tool_changed = Signal()
    drawn = Signal(int, object)
    """The track in whose lane the tool was used, and the `Region`."""
    hovered = Signal(str)
    """What is under the cursor, in words."""

    tool = Watched("")
    """brush, rectangle or lasso."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.radius_px = 10.0
        self.colour = "#FFFFFF"


@dataclass
class Drag:
    shape: str
    """A tool, or "span" for a stretch of time, or "band" for a band of frequencies."""
    plot: Plot
    radius_px: float
    duration_s: float
    points: list[QPointF] = field(default_factory=list)
    anchored: bool = False
    """Whether the first point is the far edge of an earlier selection, which stays where it is, even out of sight."""

    @property
    def is_click(self) -> bool:
        return all((point - self.points[0]).manhattanLength() < _CLICK_PX for point in self.points)

    def add(self, point: QPointF) -> None:
        rect = self.plot.rect
        x, y = min(max(point.x(), rect.left()), rect.right()), min(max(point.y(), rect.top()), rect.bottom())
        self.points.append(QPointF(x, y))

    def region(self) -> Region:
        """Past an edge that it has snapped to, it takes in what is out of sight.

        That is every frequency above the top or below the bottom, and the frames over an end of the recording.
        """
        if self.shape == "brush":
            return self._brush()
        if self.shape == "lasso":
            return Lasso(self._places(self._snapped(self.points)), edges=self._edges(self._snapped(self.points), 0))
        corners = self._snapped([self.points[0], self.points[-1]])
        if self.anchored:
            corners[0] = self.points[0]
        (start_s, stop_s), (low_hz, high_hz) = map(sorted, zip(*self._places(corners), strict=True))
        sides = {"start_s": start_s, "stop_s": stop_s, "low_hz": low_hz, "high_hz": high_hz}
        reached = [side for side, edge in zip(sides, self._edges(corners, 0), strict=True) if edge is not None]
        unused = {"band": ("start_s", "stop_s"), "span": ("low_hz", "high_hz")}.get(self.shape, ())
        return Rectangle(**{side: at for side, at in sides.items() if side not in (*reached, *unused)})

    def _brush(self) -> Brush:
        """It is wide enough not to need snapping: it has only to touch an edge."""
        plot, radius = self.plot, self.radius_px
        points = []
        for point in self.points:
            low_hz, high_hz = plot.hertz(point.y() + radius), plot.hertz(point.y() - radius)
            points.append((plot.time_s(point.x()), (low_hz + high_hz) / 2, (high_hz - low_hz) / 2))
        return Brush(tuple(points), radius * plot.pixel_s, edges=self._edges(self.points, radius))

    def _places(self, points: list[QPointF]) -> tuple[tuple[float, float], ...]:
        return tuple((self.plot.time_s(point.x()), self.plot.hertz(point.y())) for point in points)

    def _snapped(self, points: list[QPointF]) -> list[QPointF]:
        rect = self.plot.rect
        xs = _snapped([point.x() for point in points], rect.left(), rect.right())
        ys = _snapped([point.y() for point in points], rect.top(), rect.bottom())
        return list(map(QPointF, xs, ys, strict=True))

    def _edges(self, points: list[QPointF], radius_px: float) -> tuple[float | None, ...]:
        """For each edge that the shape reaches, a line just inside it, as `Lasso.edges` has them."""
        plot, (start_s, stop_s) = self.plot, self.plot.view_s
        inside = plot.rect.adjusted(_INSET_PX, _INSET_PX, -_INSET_PX, -_INSET_PX)
        box = QPolygonF(points).boundingRect().adjusted(-radius_px, -radius_px, radius_px, radius_px)
        at_start, at_end = start_s < plot.pixel_s, stop_s > self.duration_s - plot.pixel_s
        return (
            plot.time_s(inside.left()) if at_start and box.left() < inside.left() else None,
            plot.time_s(inside.right()) if at_end and box.right() > inside.right() else None,
            plot.hertz(inside.bottom()) if box.bottom() > inside.bottom() else None,
            plot.hertz(inside.top()) if box.top() < inside.top() else None,
        )


def _snapped(places: list[float], low: float, high: float) -> list[float]:
    """Only the outer third of a shape is drawn to an edge, so that a thin one beside it does not collapse."""
    reach, third = min(SNAP_PX, (high - low) / 5), (max(places) - min(places)) / 3
    below, above = min(low + reach, min(places) + third), max(high - reach, max(places) - third)
    return [low if place <= below else high if place >= above else place for place in places] if third else places


def outline(region: Region, plot: Plot) -> QPainterPath:
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    if isinstance(region, Rectangle):
        corners = (
            QPointF(plot.x(region.start_s), plot.y(region.high_hz)),
            QPointF(plot.x(region.stop_s), plot.y(region.low_hz)),
        )
        path.addRect(QRectF(*corners).intersected(plot.rect.adjusted(-2, 0, 2, -1)))
        return path
    path.addPolygon(QPolygonF([QPointF(plot.x(point[0]), plot.y(point[1])) for point in region.points]))
    path.closeSubpath()
    return path


def stroke(drag: Drag) -> QPainterPath:
    """The track of the brush on the screen."""
    path = QPainterPath()
    path.addPolygon(QPolygonF([*drag.points, drag.points[-1] + QPointF(0.01, 0)]))
    stroker = QPainterPathStroker()
    stroker.setWidth(2 * drag.radius_px)
    stroker.setCapStyle(Qt.PenCapStyle.RoundCap)
    stroker.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return stroker.createStroke(path)

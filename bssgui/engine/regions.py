"""Regions of the time-frequency plane, in seconds and hertz so that they mean the same on any grid."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, isnan
from numbers import Real as Number
from typing import Any

import numpy as np

from bssgui.arguments import as_items, as_numbers, refusal
from bssgui.dsp.arrays import Flags, Index, Real

NO_EDGES = (None,) * 4

_FARTHEST = 1e7  # in seconds or hertz
_DABS_PER_RADIUS = 4
_MOST_DABS_PER_SEGMENT = 512


@dataclass(frozen=True)
class Rectangle:
    """A band of frequencies over a stretch of time. A side that is left out is open."""

    start_s: float = -inf
    stop_s: float = inf
    low_hz: float = -inf
    high_hz: float = inf

    def __post_init__(self) -> None:
        wanted = "A rectangle's sides are seconds and hertz, or are left out"
        if any(map(isnan, sides := as_numbers(tuple(vars(self).values()), 4, wanted))):
            raise refusal(sides, wanted)

    @property
    def span_s(self) -> tuple[float, float]:
        return self.start_s, self.stop_s

    def covers(self, times_s: Real, hertz: Real) -> Flags:
        """(bin, frame): which points of the grid lie inside. Both axes ascend."""
        band = (self.low_hz <= hertz) & (hertz <= self.high_hz)
        return band[:, None] & (self.start_s <= times_s) & (times_s <= self.stop_s)


@dataclass(frozen=True)
class _Freehand(ABC):
    """A shape that is drawn in a picture, and may carry on past the picture's edges."""

    edges: tuple[float | None, ...] = field(default=NO_EDGES, kw_only=True)
    """(start_s, stop_s, low_hz, high_hz), each or None. What it covers on such a line, it covers all the way beyond."""

    def __post_init__(self) -> None:
        wanted = "The edges are a start and a stop in seconds and a low and a high frequency, each or None"
        edges = as_items(self.edges, wanted)
        if len(edges) != 4:
            raise refusal(self.edges, wanted)
        _points([[edge or 0 for edge in edges]], 4, wanted)
        object.__setattr__(self, "edges", tuple(None if edge is None else float(edge) for edge in edges))

    @cached_property
    def span_s(self) -> tuple[float, float]:
        (start_s, stop_s), (first_s, last_s) = self._drawn_s, self.edges[:2]
        return start_s if first_s is None else -inf, stop_s if last_s is None else inf

    def covers(self, times_s: Real, hertz: Real) -> Flags:
        covered = self._covers(times_s, hertz)
        if self.edges != NO_EDGES:
            start_s, stop_s, low_hz, high_hz = self.edges
            covered |= self._covers(times_s.clip(start_s, stop_s), hertz.clip(low_hz, high_hz))
        return covered

    @property
    @abstractmethod
    def _drawn_s(self) -> tuple[float, float]: ...

    @abstractmethod
    def _covers(self, times_s: Real, hertz: Real) -> Flags: ...


@dataclass(frozen=True)
class Lasso(_Freehand):
    """The inside of a closed outline."""

    points: tuple[tuple[float, float], ...]
    """(seconds, hertz) of each corner."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "points", _points(self.points, 2, "A lasso takes a list of (seconds, hertz)"))

    @cached_property
    def _corners(self) -> Real:
        return np.array(self.points, np.float64).T

    @property
    def _drawn_s(self) -> tuple[float, float]:
        return float(self._corners[0].min()), float(self._corners[0].max())

    def _covers(self, times_s: Real, hertz: Real) -> Flags:
        (from_s, from_hz), (to_s, to_hz) = self._corners, np.roll(self._corners, 1, axis=1)
        edge, frame = _frames_within(times_s, np.minimum(from_s, to_s), np.maximum(from_s, to_s))
        along = (times_s[frame] - from_s[edge]) / (to_s - from_s)[edge]
        crossing_hz = from_hz[edge] + along * (to_hz - from_hz)[edge]
        # The winding number, so that an outline drawn past its own start leaves no hole.
        return _running_sum(hertz, len(times_s), frame, crossing_hz, np.sign(to_s - from_s)[edge]) != 0


@dataclass(frozen=True)
class Brush(_Freehand):
    """The track of an elliptical brush."""

    points: tuple[tuple[float, float, float], ...]
    """(seconds, hertz, radius in hertz) along the stroke. The radius varies where the screen's axis is not linear."""
    radius_s: float

    def __post_init__(self) -> None:
        super().__post_init__()
        points = _points(self.points, 3, "A brush takes a list of (seconds, hertz, radius in hertz)")
        object.__setattr__(self, "points", points)
        for radius in (self.radius_s, min(point[2] for point in points)):
            if not (isinstance(radius, Number) and 1 / _FARTHEST <= radius <= _FARTHEST):
                raise refusal(radius, "A brush's radii must be above 0")

    @cached_property
    def _dabs(self) -> Real:
        """The points, with enough others between them for the ellipses to run together."""
        points = np.array(self.points, np.float64).T
        time_s, hertz, radius_hz = points
        radii = np.hypot(np.diff(time_s) / self.radius_s, np.diff(hertz) / np.minimum(radius_hz[1:], radius_hz[:-1]))
        steps = np.clip(np.ceil(radii * _DABS_PER_RADIUS), 1, _MOST_DABS_PER_SEGMENT)
        places = np.append(0, np.cumsum(steps))
        return np.array([np.interp(np.arange(places[-1] + 1), places, values) for values in points])

    @property
    def _drawn_s(self) -> tuple[float, float]:
        times_s = [point[0] for point in self.points]
        return min(times_s) - self.radius_s, max(times_s) + self.radius_s

    def _covers(self, times_s: Real, hertz: Real) -> Flags:
        time_s, centre_hz, radius_hz = self._dabs
        dab, frame = _frames_within(times_s, time_s - self.radius_s, time_s + self.radius_s)
        reach_hz = radius_hz[dab] * np.sqrt(np.maximum(1 - ((times_s[frame] - time_s[dab]) / self.radius_s) ** 2, 0))
        rims_hz = np.append(centre_hz[dab] - reach_hz, centre_hz[dab] + reach_hz)
        return _running_sum(hertz, len(times_s), np.tile(frame, 2), rims_hz, np.repeat([1.0, -1.0], len(dab))) > 0


Region = Rectangle | Lasso | Brush

EVERYWHERE = Rectangle()


def _points(given: Any, size: int, wanted: str) -> tuple[tuple[float, ...], ...]:
    rows = as_items(given, wanted)
    try:
        points = np.array(rows)
    except ValueError:
        raise refusal(given, wanted) from None
    if points.shape[1:] != (size,) or points.dtype.kind not in "fiu" or not (np.abs(points) <= _FARTHEST).all():
        raise refusal(given, wanted)
    return tuple(map(tuple, points.astype(float).tolist()))


def _frames_within(times_s: Real, starts_s: Real, stops_s: Real) -> tuple[Index, Index]:
    """Every pair of an interval and a frame that lies in it, as two flat arrays."""
    first = np.searchsorted(times_s, starts_s)
    counts = np.searchsorted(times_s, stops_s) - first
    interval = np.repeat(np.arange(len(first)), counts)
    return interval, np.arange(len(interval)) + (first - np.cumsum(counts) + counts)[interval]


def _running_sum(hertz: Real, n_frames: int, frame: Index, step_hz: Real, step: Real) -> Index:
    """(bin, frame): the sum of the frame's steps at or below each bin."""
    total = np.zeros((len(hertz) + 1, n_frames), np.int32)
    if len(frame):
        row = np.searchsorted(hertz, step_hz)
        np.add.at(total, (row, frame), step.astype(np.int32))
        # Each frame's steps cancel in the end, so nothing lies outside this box.
        box = total[row.min() : row.max() + 1, frame.min() : frame.max() + 1]
        np.cumsum(box, axis=0, out=box)
    return total[:-1]

"""The points that a picture of a lane has: about one for each pixel, however long the recording."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bssgui.dsp.arrays import Index, Real
from bssgui.gui.display import FrequencyAxis

Bytes = NDArray[np.uint8]

_MOST_COLUMNS, _MOST_ROWS = 2048, 480
_CLOSE_S = 100.0
_HAIRLINE_LEVEL = 4


@dataclass(frozen=True)
class Grid:
    """Columns are `2 ** level` frames wide and fixed to the recording, so a picture does not shimmer as it scrolls."""

    hop_s: float
    level: int
    first: int
    n_columns: int
    axis: FrequencyAxis
    n_rows: int

    @classmethod
    def over(cls, view_s: tuple[float, float], size: tuple[int, int], hop_s: float, axis: FrequencyAxis) -> Grid:
        """For a picture of `size`, which is (width, height) in pixels."""
        pixel_s = (view_s[1] - view_s[0]) / min(max(size[0], 1), _MOST_COLUMNS)
        level = max(0, round(math.log2(pixel_s / hop_s)))
        if level >= _HAIRLINE_LEVEL:
            level = math.ceil(math.log2(pixel_s / hop_s))
        first, last = (math.floor((time_s / hop_s + 0.5) / 2**level) for time_s in view_s)
        return cls(hop_s, level, first, last - first + 1, axis, min(max(size[1], 1), _MOST_ROWS))

    @property
    def step_s(self) -> float:
        return self.hop_s * 2**self.level

    @property
    def span_s(self) -> tuple[float, float]:
        start_s = self.first * self.step_s - self.hop_s / 2
        return start_s, start_s + self.n_columns * self.step_s

    @property
    def is_close(self) -> bool:
        """Whether so little is in sight that all its sound can be separated just to draw it."""
        return self.n_columns * self.step_s <= _CLOSE_S

    @property
    def has_hairlines(self) -> bool:
        """Whether a short sound is one column. Each then gets a pixel or more, and must not be blurred away."""
        return self.level >= _HAIRLINE_LEVEL

    @cached_property
    def times_s(self) -> Real:
        return self.span_s[0] + (np.arange(self.n_columns) + 0.5) * self.step_s

    @cached_property
    def hertz(self) -> Real:
        """Rows ascend."""
        return self.axis.hertz((np.arange(self.n_rows) + 0.5) / self.n_rows)

    def taps(self, bin_hz: float, first_hz: float, n_bins: int, most: int) -> Index:
        """(tap, row): up to `most` bins spread over each row, given where the first bin begins."""
        edges = (self.axis.hertz(np.linspace(0, 1, self.n_rows + 1)) - first_hz) / bin_hz
        count = min(most, math.ceil(np.diff(edges).max()))
        places = edges[:-1] + np.diff(edges) * (np.arange(count)[:, None] + 0.5) / count
        return places.astype(int).clip(0, n_bins - 1)

    def point(self, time_s: float, hertz: float) -> tuple[int, int] | None:
        """The (row, column) that holds a point, if any does."""
        row = math.floor(float(self.axis.height(np.array(hertz))) * self.n_rows)
        column = math.floor((time_s - self.span_s[0]) / self.step_s)
        return (min(max(row, 0), self.n_rows - 1), column) if 0 <= column < self.n_columns else None

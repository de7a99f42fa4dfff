"""The pieces in which sonograms and waveforms are made and cached."""

from dataclasses import dataclass

import numpy as np

from bssgui.dsp.arrays import Real
from bssgui.gui.lanes.grid import Bytes

TILE = 128
"""A tile's width in columns."""

DENSE_LEVELS = 3
"""Up to this level a tile is quick to make from all of its sound."""


@dataclass(frozen=True, eq=False)
class Sheet:
    codes: Bytes
    """(row, track, column): the highest level within each point."""
    extremes: Real
    """(2, track, column): the lowest and the highest sample."""

    @classmethod
    def blank(cls, n_rows: int, n_tracks: int, n_columns: int) -> Sheet:
        return cls(np.zeros((n_rows, n_tracks, n_columns), np.uint8), np.zeros((2, n_tracks, n_columns), np.float32))

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + self.extremes.nbytes

    def paste(self, other: Sheet, column: int) -> None:
        first, last = max(column, 0), min(column + other.codes.shape[2], self.codes.shape[2])
        if first < last:
            self.codes[..., first:last] = other.codes[..., first - column : last - column]
            self.extremes[..., first:last] = other.extremes[..., first - column : last - column]


def tiles(first: int, n_columns: int) -> range:
    return range(first // TILE, (first + n_columns - 1) // TILE + 1)


def narrowed(sheet: Sheet, width: int) -> Sheet:
    """Every `width` columns, a power of two, as one."""
    codes, (low, high) = sheet.codes, sheet.extremes
    for _ in range(width.bit_length() - 1):
        codes = np.maximum(codes[..., ::2], codes[..., 1::2])
        low, high = np.minimum(low[:, ::2], low[:, 1::2]), np.maximum(high[:, ::2], high[:, 1::2])
    return Sheet(codes, np.stack([low, high]))

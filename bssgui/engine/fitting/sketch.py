"""Small summaries of a separation, for scrubbing, for zoomed-out views and for who spoke when."""

from dataclasses import dataclass

import numpy as np

from bssgui.dsp.arrays import TINY, Real, power_of
from bssgui.engine.fitting.blocks import Block, Span
from bssgui.engine.fitting.look import Look
from bssgui.methods.mixture import SPEECH_BAND_HZ

LEVEL_STEP_S = 0.02

_SHORT_ROWS, _LONG_ROWS = 512, 128
_MOST_COLUMNS = 8192


@dataclass(frozen=True, eq=False)
class Sketch:
    values: np.ndarray
    """(row, source + 1, column), uint8: each source's share of the power out of 255, then the noise's.

    Rows run evenly from 0 to `top_hz`. All are zero in silence, and where a long recording is not yet separated.
    """
    top_hz: float
    start_s: float
    """Where the first column begins."""
    step_s: float

    @classmethod
    def blank(cls, span: Span, n_sources: int, hop_s: float) -> Sketch:
        rate = span.recording.sample_rate
        step_s = max(hop_s, span.duration_s / _MOST_COLUMNS)
        shape = (_LONG_ROWS if span.is_long else _SHORT_ROWS, n_sources + 1, int(np.ceil(span.duration_s / step_s)) + 1)
        return cls(np.zeros(shape, np.uint8), min(SPEECH_BAND_HZ, rate / 2), span.start / rate - step_s / 2, step_s)

    def draw(self, look: Look, block: Block) -> None:
        """Fill in the columns of one block."""
        rate = look.framing.sample_rate
        first, last = (int((sample / rate - self.start_s) / self.step_s) for sample in (block.start, block.stop))
        columns = np.arange(first, min(last + 1, self.values.shape[2]))
        edges_s = self.start_s + self.step_s * np.append(columns, columns[-1] + 1)
        frames = np.searchsorted(look.times_s, edges_s).clip(max=len(look.times_s) - 1)
        bins = np.arange(len(self.values)) * len(look.hertz) // len(self.values)
        power = look.posterior * power_of(look.spectra[:, :1])
        power = np.add.reduceat(np.add.reduceat(power, bins, axis=0), frames, axis=2)[..., :-1]
        power *= 255 / (power.sum(axis=1, keepdims=True) + TINY)
        self.values[:, : power.shape[1], columns[0] : columns[-1] + 1] = power + 0.5


def level_edges(start: int, stop: int, sample_rate: int) -> np.ndarray:
    """The samples at which the columns of a level begin, from the first at or after `start`, and one past the last."""
    per_column = LEVEL_STEP_S * sample_rate
    columns = np.arange(np.ceil(round(start / per_column, 6)), np.ceil(round(stop / per_column, 6)) + 1)
    return (columns * per_column).round().astype(int)


def column_powers(samples: Real, edges: np.ndarray) -> Real:
    """The mean square of (source, sample) between consecutive edges."""
    return np.add.reduceat(np.square(samples), edges[:-1], axis=1) / np.diff(edges).astype(np.float32)

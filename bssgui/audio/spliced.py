"""Stretches of recordings laid along one time axis."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Real


class Stretch(NamedTuple):
    """Samples `start` to `stop` of a recording, the first of them at `position`."""

    position: int
    recording: Recording
    start: int
    stop: int

    @property
    def end(self) -> int:
        return self.position + self.stop - self.start


class Spliced(Recording):
    """Stretches of one rate and channel count, in order, with silence between them. None may overlap another."""

    def __init__(self, stretches: Sequence[Stretch]) -> None:
        self.stretches = tuple(stretches)
        self._ends = [stretch.end for stretch in stretches]
        first = stretches[0].recording
        self.sample_rate, self.n_channels, self.n_samples = first.sample_rate, first.n_channels, max(0, self._ends[-1])
        self.name, self.lossy = first.name, first.lossy

    def _read(self, start: int, stop: int) -> Real:
        samples = np.zeros((stop - start, self.n_channels), np.float32).T  # interleaved, as files are
        for stretch in self.stretches[bisect_right(self._ends, start) : bisect_right(self._ends, stop) + 1]:
            first, last, shift = max(start, stretch.position), min(stop, stretch.end), stretch.start - stretch.position
            if (first, last) == (start, stop):
                return stretch.recording._read(start + shift, stop + shift)
            if first < last:
                samples[:, first - start : last - start] = stretch.recording._read(first + shift, last + shift)
        return samples

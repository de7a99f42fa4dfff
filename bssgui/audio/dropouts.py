"""Finds where an input lost sound, by counting its samples against the computer's clock.

WASAPI and DirectSound never report a loss, and no system says how long one was. A block's lag is the time at which it
came, less the length of all the sound up to its end. A block can come late but never early, so the least lag from a
block onwards, its floor, is what has been lost for good. Late and bunched blocks leave the floor where it is, a device
whose clock differs tilts it, and a loss is a step in it.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from bssgui.dsp.arrays import Real

_SETTLE_S = 2.0  # how long the blocks after one are given to catch up
_LAST_SETTLE_S = 0.25  # the same, when the recording ends sooner
_BEFORE_S = 0.5  # a step is measured from so far back, since the last blocks before a loss tend to be late
_LEAST_STEP_S = 0.015
_LEAST_REPORTED_STEP_S = 0.002  # where the device itself reports a loss
_MOST_DRIFT = 0.002  # real clocks differ by a tenth of this
_LEAST_SHORTFALL_S = 0.05


@dataclass(frozen=True)
class Dropout:
    sample: int
    """How many samples had come before it."""
    n_lost: int
    """0 where the device reported a loss that is too short to measure."""


@dataclass(frozen=True)
class _Block:
    sample: int
    length_s: float
    arrival_s: float
    lag_s: float
    overflowed: bool


class DropoutFinder:
    def __init__(self, sample_rate: int) -> None:
        self.n_samples = 0
        self.shortfall_s = 0.0
        """What the input has fallen behind by in steps too small to place, beyond any difference of clocks."""
        self._sample_rate = sample_rate
        self._waiting: list[_Block] = []
        self._floors: deque[tuple[float, float]] = deque()  # the arrival and the floor of the last blocks judged
        self._creep_s = 0.0
        self._due_s = -np.inf

    def add(self, n_samples: int, arrival_s: float, overflowed: bool = False) -> list[Dropout]:
        """Note a block, and return the dropouts that have become certain, which lie a few seconds back."""
        lag_s = arrival_s - (self.n_samples + n_samples) / self._sample_rate
        self._waiting.append(_Block(self.n_samples, n_samples / self._sample_rate, arrival_s, lag_s, overflowed))
        self.n_samples += n_samples
        if arrival_s < self._due_s:
            return []
        self._due_s = arrival_s + _SETTLE_S / 4
        return self._judge(_SETTLE_S)

    def finish(self) -> list[Dropout]:
        """The rest of them, once the input has ended."""
        found = self._judge(_LAST_SETTLE_S) if self._waiting else []
        return found + [Dropout(block.sample, 0) for block in self._waiting if block.overflowed]

    def _judge(self, settle_s: float) -> list[Dropout]:
        lags_s = np.array([block.lag_s for block in self._waiting])
        # A long wait between two blocks gave the input one chance to catch up, so it counts for little.
        waits_s = np.minimum(np.diff([block.arrival_s for block in self._waiting]), settle_s / 8)
        followed_s = np.append(np.cumsum(waits_s[::-1])[::-1], 0)
        floors_s, earlier_floors_s = _floors(lags_s), _floors(lags_s[followed_s > settle_s / 2])
        # While the lags still fall, a backlog is being worked off, and how much of it is lost is not yet known.
        ready = np.flatnonzero(followed_s >= settle_s)
        ready = ready[earlier_floors_s[ready] < floors_s[ready] + _LEAST_STEP_S / 2]
        n_ready = ready[-1] + 1 if len(ready) else 0
        judged, self._waiting = self._waiting[:n_ready], self._waiting[n_ready:]
        found = (self._step(block, float(floor_s)) for block, floor_s in zip(judged, floors_s, strict=False))
        return [dropout for dropout in found if dropout]

    def _step(self, block: _Block, floor_s: float) -> Dropout | None:
        rise_s = floor_s - self._floors[-1][1] if self._floors else 0.0
        # A slow device that is polled once a block misses a poll now and then, so a step of one block proves nothing.
        least_s = _LEAST_REPORTED_STEP_S if block.overflowed else max(_LEAST_STEP_S, 1.5 * block.length_s)
        lost_s = 0.0
        if rise_s > least_s:
            lost_s = floor_s - min(floor for _, floor in self._floors)
            self._floors.clear()
        self._creep_s = max(0.0, self._creep_s + rise_s - lost_s - _MOST_DRIFT * block.length_s)
        if self._creep_s > _LEAST_SHORTFALL_S + 2 * block.length_s:
            self.shortfall_s, self._creep_s = self.shortfall_s + self._creep_s, 0.0
        self._floors.append((block.arrival_s, floor_s))
        while self._floors[0][0] < block.arrival_s - _BEFORE_S:
            self._floors.popleft()
        return Dropout(block.sample, round(lost_s * self._sample_rate)) if lost_s or block.overflowed else None


def _floors(lags_s: Real) -> Real:
    return np.minimum.accumulate(lags_s[::-1])[::-1]

"""Where a stream lost sound, by its timestamps.

A frame's lag is its timestamp less the length of the sound that was decoded before it. A loss raises the lag for good,
and a packet that came twice lowers it. Rounding and jitter only scatter it, and a clock that drifts only tilts it.
"""

from typing import NamedTuple

import numpy as np

from bssgui.dsp.arrays import Real

_NEIGHBOURS = 50  # frames on either side; a lag that comes back within so many was a late timestamp
_LEAST_STEP_S = 0.002
_LEAST_PACKETS = 0.6  # a smaller step in timestamps that jitter is no lost packet
_FINE_TICK_S = 1 / 7_999  # a sample or less, at any usual rate
_DRIFT = 250e-6  # of the clock that stamps against the one that samples
_DRIFT_FRAMES = 256  # over which the lag of timestamps that jitter is followed
_MOST_GAP_S, _MOST_OVERLAP_S = 600.0, 0.5  # larger steps are a clock that was reset


class Slip(NamedTuple):
    """From `start_s` to `stop_s` of the decoded sound is of no use, and `lost_s` of silence belongs in its place."""

    start_s: float
    stop_s: float
    lost_s: float


class Timestamps:
    """From each frame's timestamp, which may be NaN, and its length. The container rounds timestamps to `tick_s`."""

    def __init__(self, times_s: Real, lengths_s: Real, tick_s: float) -> None:
        stamped = np.isfinite(times_s) if np.isfinite(times_s).any() else np.arange(len(times_s)) == 0
        self._decoded_s = (np.cumsum(lengths_s) - lengths_s)[stamped]
        whole_s = lengths_s[1:-1] if len(lengths_s) > 2 else lengths_s  # the ends are trimmed
        self._packet_s = float(np.quantile(whole_s, 0.5, method="nearest"))
        # Vorbis has packets of several lengths, and all are multiples of half the shortest.
        self._units_s = [self._packet_s, *[float(whole_s.min()) / 2] * bool(np.ptp(whole_s))]
        self._tick_s = 1.01 * tick_s
        self._lags_s = np.nan_to_num(times_s[stamped]) - self._decoded_s
        self._levels_s, self._jitter_s = self._lags_s, 0.0
        if np.ptp(self._lags_s) > self._tick_s:
            self._smooth()
        self._n_averaged = _NEIGHBOURS if self._jitter_s or tick_s > _FINE_TICK_S else 1
        self.start_s = float(self._levels_s[0])
        """The time of the first sample."""

    def slips(self) -> list[Slip]:
        if not (steps := self._steps()):
            return []
        # A mean over many frames is finer than the tick. A stray timestamp must not count in it.
        spread_s = max(self._tick_s, 2 * self._jitter_s)
        lags_s = np.clip(self._lags_s, self._levels_s - spread_s, self._levels_s + spread_s)
        slips, n = [], self._n_averaged
        for before, step, after in zip([0, *steps], steps, [*steps[1:], len(lags_s)], strict=False):
            rise_s = lags_s[step:after][:n].mean() - lags_s[before:step][-n:].mean()
            lost_s, at_s = self.in_packets(float(rise_s)), float(self._decoded_s[step])
            if lost_s and -_MOST_OVERLAP_S < lost_s < _MOST_GAP_S:
                slips.append(Slip(at_s, at_s + max(0, -lost_s), max(0, lost_s)))
        return slips

    def in_packets(self, length_s: float) -> float:
        """The length of whole packets that these timestamps cannot tell from `length_s`, if there is one."""
        drift_s = _DRIFT * (abs(length_s) + self._n_averaged * self._packet_s)
        for unit_s in self._units_s:
            whole_s = round(length_s / unit_s) * unit_s
            if abs(whole_s - length_s) <= self._tick_s + 2 * self._jitter_s + drift_s:
                return whole_s
        return length_s

    def _smooth(self) -> None:
        """A running median keeps every step of a staircase in its place, however close together they are."""
        from scipy.ndimage import median_filter

        def levels_s(padded: Real) -> Real:
            return median_filter(padded, 2 * _NEIGHBOURS + 1)[_NEIGHBOURS:-_NEIGHBOURS]

        self._levels_s = levels_s(np.pad(self._lags_s, _NEIGHBOURS, "edge"))
        scatter_s = float(np.quantile(np.abs(self._lags_s - self._levels_s), 0.9))
        if scatter_s > self._tick_s:  # then the first and the last timestamp are no better than any other
            ends_s = np.pad(self._lags_s, _NEIGHBOURS, "median", stat_length=_NEIGHBOURS // 2)
            self._levels_s, self._jitter_s = levels_s(ends_s), scatter_s

    def _steps(self) -> list[int]:
        """The frames at which the lag moves to another level."""
        least_s = _LEAST_PACKETS * self._packet_s
        if not self._jitter_s:
            least_s = max(self._tick_s, min(least_s, _LEAST_STEP_S))
            return [int(frame) + 1 for frame in np.flatnonzero(np.abs(np.diff(self._levels_s)) > least_s)]
        least_s, steps, usual_s = max(least_s, 1.1 * self._jitter_s), [], self.start_s
        for frame, level_s in enumerate(self._levels_s.tolist()):
            if abs(level_s - usual_s) > least_s:
                steps.append(frame)
                usual_s += self.in_packets(level_s - usual_s)
            usual_s += (level_s - usual_s) / _DRIFT_FRAMES
        return steps

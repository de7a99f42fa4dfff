"""How two clocks slip against each other over time, when their rates change or one of them loses samples.

The correlation between two microphones is a pattern of echoes that belongs to one talker in one place. A clock
shifts the whole pattern, whereas a talker who moves, or another talker, makes a new one. So each two probes with the
same pattern tell how far the clocks slipped between them, and the curve is the plainest that agrees with those links.
"""

from dataclasses import dataclass

import numpy as np
import scipy.fft
import scipy.linalg

from bssgui.dsp.arrays import TINY, Complex, Flags, Index, Real
from bssgui.dsp.clocks import FRAME_S, LAG_STEP_S, correlations, vertex
from bssgui.dsp.parallel import map_slices

_PATTERN = 2048  # lags: 40 ms on each side of the strongest
_CELL = 32  # lags: about a millisecond, which holds one echo
_LOUDEST_ECHO = 4.0  # times the energy of a typical one, so that the direct sound is only a part of the pattern
_ALONE_S = 0.015
_SAME_PATTERN = 0.3  # The direct sound alone, which a small array hears much alike from anywhere, gives less.
_DIRECT = 0.9
_STEP_S = 250e-6  # A talker who changes a lag by so much, which is 9 cm, changes the pattern too.
_MOST_PAIRS = 4000
_LEAST_WEIGHT = 0.1  # That is one link of likeness 0.6, or ten of 0.4.
_LINK_ERROR_S = 3e-6
_RATE_CHANGE = 1e-6  # A change of rate from one probe to the next costs little more for being larger than this.


@dataclass(frozen=True)
class Patterns:
    """Of some probes."""

    leads_s: Real
    """By how much the second track is ahead in the strongest sound."""
    clear: Flags
    """Whether that stands out, and does so alone: hum peaks at many lags."""
    spectra: Complex
    """(probe, bin) of unit norm: of the correlation round that lead."""
    roomy: Flags
    """Whether it holds more than the one sound. Without echoes, a talker who moves is just like a clock."""


def strongest(each: Real) -> tuple[Real, Flags]:
    """The `leads_s` and `clear` of `Patterns`, from correlations (probe, lag)."""
    heights, n_lags, alone = np.abs(each), each.shape[1], round(_ALONE_S / LAG_STEP_S)
    peaks, tops = heights.argmax(axis=1), heights.max(axis=1)
    heights[np.arange(len(each))[:, None], (peaks[:, None] + np.arange(-alone, alone)) % n_lags] = 0
    return (peaks - n_lags // 2) * LAG_STEP_S, tops > 1.5 * heights.max(axis=1)


def patterns(cross: Complex) -> Patterns:
    """From cross-spectra (probe, bin)."""
    each = correlations(cross)
    leads_s, clear = strongest(each)
    lags = np.rint(leads_s / LAG_STEP_S).astype(int)[:, None] + np.arange(_PATTERN) + (each.shape[1] - _PATTERN) // 2
    near = np.take_along_axis(each, lags % each.shape[1], axis=1)
    roomy = np.abs(near[:, _PATTERN // 2]) < _DIRECT * np.abs(cross).sum(axis=1)
    energy = scipy.fft.irfft(scipy.fft.rfft(near**2) * _smoothing()).clip(min=0)
    near /= np.sqrt(energy + _LOUDEST_ECHO * np.median(energy, axis=1, keepdims=True) + TINY)
    spectra = scipy.fft.rfft(near)[:, : round(cross.shape[1] / FRAME_S * _PATTERN * LAG_STEP_S)]
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True) + TINY
    return Patterns(leads_s, clear, spectra, roomy)


def _smoothing() -> Real:
    return np.exp(-0.5 * (np.pi * _CELL * scipy.fft.rfftfreq(_PATTERN)) ** 2).astype(np.float32)


def compared(spectra: Complex, earlier: Index, later: Index) -> tuple[Real, Real]:
    """For those pairs of patterns: how alike they are at best, up to 1, and how far ahead the later then is."""
    curves = scipy.fft.irfft(spectra[later] * spectra[earlier].conj(), _PATTERN)
    peaks, rows = curves.argmax(axis=1), np.arange(len(curves))
    before, top, after = (curves[rows, (peaks + step) % _PATTERN] * (_PATTERN / 2) for step in (-1, 0, 1))
    return top, ((peaks + _PATTERN // 2) % _PATTERN - _PATTERN // 2 + vertex(before, top, after)) * LAG_STEP_S


class Links:
    """The pairs of probes that have one pattern, with the slip between the two of each."""

    def __init__(self, found: Patterns, times_s: Real, shifts_s: Real, apart_s: float, felt_s: float) -> None:
        """The second track was read `shifts_s` further on. Probes less than `apart_s` apart share their noise.

        A link that is out by more than `felt_s` counts as out of step.
        """
        self._felt_s = felt_s
        count = len(times_s)
        strides = np.unique(np.geomspace(1, max(1, count - 1), max(12, _MOST_PAIRS // count)).round().astype(int))
        earlier = np.concatenate([np.arange(count - stride) for stride in strides])
        later = np.concatenate([np.arange(stride, count) for stride in strides])
        apart = times_s[later] - times_s[earlier] >= apart_s
        earlier, later = earlier[apart], later[apart]
        parts = map_slices(lambda pairs: compared(found.spectra, earlier[pairs], later[pairs]), len(earlier), 128)
        likeness, leads_s = np.hstack([np.empty((2, 0)), *parts])
        same = likeness > _SAME_PATTERN
        self.times_s, self.earlier, self.later = times_s, earlier[same], later[same]
        likeness, self._best = likeness[same], np.zeros(count)
        self.weights = (likeness - _SAME_PATTERN) ** 2
        for end in (self.earlier, self.later):
            np.maximum.at(self._best, end, likeness)
        self._kept = likeness / np.maximum(self._best[self.earlier], self._best[self.later])
        self._roomy = found.roomy[self.earlier] & found.roomy[self.later]
        self.clear, self.heard_s = found.clear, shifts_s - found.leads_s
        """`heard_s` is the shift that brings each probe's strongest sound into step."""
        self.slips_s = self._across(self.heard_s) - leads_s[same]

    def against(self, shifts_s: Real) -> float:
        """The weight of the links that these shifts of the probes leave out of step."""
        return float(self.weights @ (np.abs(self.slips_s - self._across(shifts_s)) > self._felt_s))

    def prefer(self, shifts_s: Real | None, least_share: float) -> bool:
        """Whether these shifts, or the best there could be, mend that share of the links, and more than a stray few."""
        mended = self.against(np.zeros_like(self.times_s)) - (0 if shifts_s is None else self.against(shifts_s))
        return mended > max(_LEAST_WEIGHT, least_share * self.weights.sum())

    def range_s(self, shifts_s: Real) -> float:
        """How far these shifts differ among the probes that are well linked."""
        linked_s = shifts_s[self._best > _SAME_PATTERN + 0.1]
        return float(np.ptp(linked_s)) if len(linked_s) else 0.0

    def by_a_clock(self, shifts_s: Real) -> bool:
        """Whether patterns with echoes in them stay as alike across much of this slip as they ever are."""
        across_s = self._across(shifts_s)
        far = np.abs(across_s) > min(_STEP_S, self.range_s(shifts_s) / 2)
        kept = (self._kept > 0.85) & (np.abs(self.slips_s - across_s) < self._felt_s) & self._roomy
        return bool(self.weights @ (far & kept) > _LEAST_WEIGHT / 2)

    def by_a_walker(self, shifts_s: Real) -> bool:
        """Whether patterns are seen to fade wherever this slip grows."""
        far = np.abs(self._across(shifts_s)) > _STEP_S / 2
        return bool(far.sum() > 2 and self._kept[far].max() < 0.72)

    def curve(self, shifts_s: Real, reach_s: float) -> Real:
        """The shifts that suit the links with the fewest changes of rate, by reweighted least squares from these.

        The strongest sounds only hold it within `reach_s` of them, as they also depend on where each talker is.
        """
        count, steps_s = len(self.times_s), np.diff(self.times_s)
        ends = np.stack([self.earlier, self.later], axis=1)
        # A probe's error is the same in all its links, so many links count for little more than a few.
        totals = np.bincount(ends.ravel(), np.repeat(self.weights, 2), count)
        trust = self.weights / (0.1 + totals[ends].mean(axis=1))
        link_terms = np.tile([-1.0, 1.0], (len(ends), 1))
        threes = np.arange(count - 2)[:, None] + np.arange(3)
        bend_terms = np.stack([1 / steps_s[:-1], -1 / steps_s[:-1] - 1 / steps_s[1:], 1 / steps_s[1:]], axis=1)
        for turn, looseness in enumerate([*np.geomspace(100, 1, 7), 1, 1, 1]):
            misses_s = (self.slips_s - self._across(shifts_s)) * (turn > 0)
            bends = np.sum(bend_terms * shifts_s[threes], axis=1) * (turn > 0)
            link_weights = trust / ((_LINK_ERROR_S * looseness**0.5) ** 2 + misses_s**2 / (4 * looseness**2))
            matrix = _normal(ends, link_terms, link_weights, count)
            matrix += _normal(threes, bend_terms, 1 / ((_RATE_CHANGE * looseness) ** 2 + bends**2 / 2), count)
            pull = (self.clear + 1e-3) / (reach_s / 2) ** 2
            matrix[np.diag_indices(count)] += pull
            aims = pull * np.clip(shifts_s, self.heard_s - reach_s, self.heard_s + reach_s)
            aims += np.bincount(ends.ravel(), (link_terms * (link_weights * self.slips_s)[:, None]).ravel(), count)
            shifts_s = scipy.linalg.cho_solve(scipy.linalg.cho_factor(matrix, overwrite_a=True), aims)
        return shifts_s

    def _across(self, values: Real) -> Real:
        return values[self.later] - values[self.earlier]


def _normal(columns: Index, terms: Real, weights: Real, count: int) -> Real:
    """The matrix of the normal equations for weighted rows that each have a few `terms`, in those `columns`."""
    places = columns[:, :, None] * count + columns[:, None]
    products = weights[:, None, None] * terms[:, :, None] * terms[:, None]
    return np.bincount(places.ravel(), products.ravel(), count**2).astype(float, copy=False).reshape(count, count)

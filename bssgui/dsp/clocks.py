"""The offset and the drift between two recorders' clocks, from the sound that both heard.

Onsets give the offset to within a frame. Drift comes from double cross-correlation (after Chinaev, Thüne and Enzner):
a talker's cross-spectrum is the same at any two times but for the slip of the clocks between them. Only cross-spectra
that resemble each other count, so a change of talker, which also changes the lag, is not taken for drift.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.dsp.arrays import TINY, Complex, Flags, Index, Real, power_of
from bssgui.dsp.parallel import map_slices

ONSET_HOP_S = 0.016
FRAME_S = 0.32
"""Long enough to hold the room's fine structure, which tells talkers apart; whole samples at the usual rates."""

_BAND_EDGES_HZ = np.geomspace(200, 3600, 9)
_LOW_HZ, _TOP_HZ = 150, 4000
_N_LAGS = 8192
LAG_STEP_S = FRAME_S / _N_LAGS
_DRIFTS = np.arange(-24, 25) * 100e-6
_MOST_SLIP = 512  # lags: 20 ms, which is more than clocks drift apart in a minute


def band_powers(samples: Real, sample_rate: int, n_frames: int) -> Real:
    """(band, frame) for frames that start every `ONSET_HOP_S`. `samples` run on for three hops past the last."""
    factor = max(1, sample_rate // 8000)
    rate = sample_rate / factor
    low = samples[: len(samples) // factor * factor].reshape(-1, factor) @ np.ones(factor, np.float32)
    size = round(2 * ONSET_HOP_S * rate)
    frames = sliding_window_view(low - low.mean(), size)[np.rint(np.arange(n_frames) * ONSET_HOP_S * rate).astype(int)]
    spectra = scipy.fft.rfft(frames * _window(size))
    bands = np.digitize(scipy.fft.rfftfreq(size, 1 / rate), _BAND_EDGES_HZ)
    return (bands == np.arange(1, len(_BAND_EDGES_HZ))[:, None]) @ np.square(np.abs(spectra), dtype=np.float64).T


def onsets(powers: Real) -> Real:
    """(band, frame): changes of level, which microphones share even where their levels differ."""
    floor = 1e-7 * powers.mean(axis=1, keepdims=True) + np.finfo(float).tiny
    changes = np.diff(np.log(powers + floor), axis=1, prepend=np.log(powers[:, :1] + floor)).clip(-3, 3)
    return (changes / (changes.std(axis=1, keepdims=True) + TINY)).astype(np.float32)


@dataclass(frozen=True)
class Match:
    """One moment, by each clock, in the stretch where the two agree best."""

    first_s: float
    second_s: float
    sureness: float
    """Its height over the spread of all offsets."""


def match_onsets(first: Real, second: Real, most_drift: float, stretch_s: float) -> Match:
    """The best alignment of two tracks' `onsets`, over all offsets and drifts."""
    n_first, n_second = first.shape[1], second.shape[1]
    size = scipy.fft.next_fast_len(n_first + n_second, real=True)
    lags = np.arange(1 - n_second, n_first)
    overlap = np.minimum(n_first, lags + n_second) - np.maximum(0, lags)
    scale = np.sqrt(np.maximum(overlap, overlap.max() / 10))
    spectrum = scipy.fft.rfft(first, size)
    n_steps = int(most_drift * n_second / 4)
    drifts = np.arange(-n_steps, n_steps + 1) * 4 / n_second

    def best_lag(one: slice) -> tuple[float, int, Index, float]:
        frames = np.rint(np.arange(n_second) * (1 + drifts[one.start])).astype(int).clip(max=n_second - 1)
        product = np.einsum("bf,bf->f", spectrum, scipy.fft.rfft(second.take(frames, axis=1), size).conj())
        score = scipy.fft.irfft(product, size)[lags] / scale
        return score.max(), lags[score.argmax()], frames, score.std()

    height, lag, frames, spread = max(map_slices(best_lag, len(drifts), 1), key=lambda entry: entry[0])

    shared = np.arange(max(0, lag), min(n_first, lag + n_second))
    agreement = np.cumulative_sum(
        np.einsum("bt,bt->t", first[:, shared], second[:, frames[shared - lag]]), dtype=float, include_initial=True
    )
    width = min(len(shared), round(stretch_s / ONSET_HOP_S))
    middle = shared[np.argmax(agreement[width:] - agreement[:-width]) + width // 2]
    return Match(
        float(middle * ONSET_HOP_S), float(frames[middle - lag] * ONSET_HOP_S), float(height / (spread + TINY))
    )


def spectra_at(
    read: Callable[[int, int], Real], sample_rate: int, centres_s: Real, speed: float, level: float, frame_s: float
) -> Complex:
    """(frame, bin) for frames of `frame_s` at rising times, which may lie between the samples that `read` gives.

    Bins are the same at any rate, so nothing is resampled. Only a clock whose `speed` is far out needs another size.
    Samples are divided by `level`, or with 0 by their peak.
    """
    size = round(frame_s * sample_rate * (1 + round((speed - 1) / 500e-6) * 500e-6))
    exact = centres_s * sample_rate - size / 2
    starts = np.rint(exact).astype(int)
    samples = read(starts[0], starts[-1] + size)
    frames = sliding_window_view(samples / (level or np.abs(samples).max() + 1e-37), size)[starts - starts[0]]
    spectra = scipy.fft.rfft(frames * _window(size))[:, : round(min(_TOP_HZ, sample_rate / 2) * frame_s)]
    return delayed(spectra, (exact - starts) / sample_rate * FRAME_S / frame_s)


@cache
def _window(size: int) -> Real:
    return np.hanning(size).astype(np.float32)


def phases(first: Complex, second: Complex) -> Complex:
    """(..., frame, bin) of unit size, between two tracks' `spectra_at`."""
    cross = first[..., : second.shape[-1]] * second[..., : first.shape[-1]].conj()
    return cross / (np.abs(cross) + TINY)


def drift_within(phases: Complex) -> float:
    """Roughly how much the second clock gains in a second, from half-overlapping `phases`; 0 unless plain."""
    turned = np.concatenate([np.sum(phases[gap:] * phases[:-gap].conj(), axis=0) for gap in range(2, len(phases))])
    scores = (_turns(*phases.shape) @ turned).real
    plain = scores.max() > 1.1 * scores[len(scores) // 2] + 3 * np.linalg.norm(turned)
    return float(_DRIFTS[scores.argmax()]) if plain else 0.0


@cache
def _turns(n_frames: int, n_bins: int) -> Complex:
    ones = np.ones((len(_DRIFTS), n_bins), np.complex64)
    return np.hstack([delayed(ones, -_DRIFTS * gap * FRAME_S / 2) for gap in range(2, n_frames)])


def cross_spectrum(phases: Complex, drift: float = 0.0) -> Complex:
    """(bin,) of unit norm: the `phases` in the bins where they hold steady, once that drift is taken out."""
    if drift:
        phases = delayed(phases, -drift * FRAME_S / 2 * (np.arange(len(phases)) - (len(phases) - 1) / 2))
    steady = np.mean(phases, axis=0)
    steady[: round(_LOW_HZ * FRAME_S)] = 0
    steady *= np.abs(steady)
    return steady / (np.linalg.norm(steady) + TINY)


def correlations(cross: Complex, reach: int = _N_LAGS // 2) -> Real:
    """(..., lag) from `-reach` up to `reach`, scaled so that spectra of unit norm that agree give 1."""
    circular = scipy.fft.irfft(cross, _N_LAGS)
    return np.concatenate([circular[..., -reach:], circular[..., :reach]], axis=-1) * (_N_LAGS / 2)


def delayed(cross: Complex, delays_s: Real) -> Complex:
    """Cross-spectra (probe, bin) as they would be with the second track so much later."""
    turns = np.outer(delays_s, np.arange(cross.shape[1]) / FRAME_S)
    angles = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    return cross * (np.cos(angles) + 1j * np.sin(angles))


def lead(cross: Complex) -> tuple[float, float]:
    """By how many seconds the second track is ahead, from cross-spectra (probe, bin), and how sure that is.

    Each talker has a lead of their own; the middle of these is given. The second figure is the height of the
    strongest over the spread of all lags, which stays under 6 for unrelated sounds.
    """
    each = correlations(cross)
    pooled = each.sum(axis=0)
    strongest = np.abs(pooled).argmax()  # a microphone may be wired the other way round
    lags, heights = np.abs(each).argmax(axis=1), np.abs(each).max(axis=1) / (each.std(axis=1) + TINY)
    talkers = lags[(heights > 5) & (np.abs(lags - strongest) * LAG_STEP_S < 0.03)]
    middle = np.percentile(talkers, [10, 90]).mean() if len(talkers) else strongest
    spread = np.median(np.abs(pooled)) / 0.6745
    return float((middle - _N_LAGS // 2) * LAG_STEP_S), float(abs(pooled[strongest]) / (spread + TINY))


def change_point(before: Complex, after: Complex, n_known: int) -> float:
    """After how many frames the `phases` by one timing stop holding, and those by another start to.

    The first `n_known` frames are known to go by the one, and as many at the end by the other.
    """
    usual = before[:n_known].sum(axis=0) + after[-n_known:].sum(axis=0)
    gains = ((before - after)[n_known:-n_known] @ usual.conj()).real
    totals = np.cumulative_sum(gains, dtype=float, include_initial=True)
    # In a silence any place is as good, so the middle of it is taken.
    return n_known + float(np.median(np.flatnonzero(totals >= totals.max() - 0.02 * np.ptp(totals))))


def is_in_step(cross: Complex, reach_s: float) -> bool:
    """Whether cross-spectra (probe, bin) peak within `reach_s` of no lag, and there alone: hum peaks at many lags."""
    heights = np.abs(correlations(cross).sum(axis=0))
    near, spread = _near(reach_s), np.sqrt(np.mean(np.square(heights[_near(3 * reach_s)])))
    return bool(heights[near].max() > max(1.8 * heights[~near].max(), 6.5 * spread))


def shares_heard(own: Complex, other: Complex, reach_s: float) -> Real:
    """(probe,) from spectra (probe, frame, bin): the shares of the first's sound that the other hears in reach."""
    between = phases(own, other)
    power = power_of(own[..., : between.shape[-1]])
    power[..., : round(_LOW_HZ * FRAME_S)] = 0
    # Bins count by their amplitude: by power the bass would be all, and alike a band that the voice leaves empty.
    sizes = np.sqrt(power.sum(axis=(0, 1)))
    agreement = np.sum(power * between, axis=1) / (sizes * sizes.mean() + TINY)
    heights, near = np.abs(correlations(agreement)) / agreement.shape[1], _near(reach_s)
    return heights[:, near].max(axis=1) - heights[:, ~near].max(axis=1)


def lead_gained_s(earlier: Complex, later: Complex) -> float:
    """How much further ahead the second track is in the `later` cross-spectra (probe, bin), talker for talker."""
    curves = correlations((later[:, None] * earlier.conj()).reshape(-1, later.shape[1]), _MOST_SLIP).clip(min=0)
    if not curves.any():
        return 0.0
    peak = 1 + int((curves[:, 1:-1] ** 4).sum(axis=0).argmax())
    between = vertex(*(curves[:, peak].astype(float) ** 3 @ curves[:, peak - 1 : peak + 2]))
    return float((peak + between - _MOST_SLIP) * LAG_STEP_S)


def _near(reach_s: float) -> Flags:
    return np.abs(np.arange(_N_LAGS) - _N_LAGS // 2) * LAG_STEP_S <= reach_s


def vertex(before: Real, top: Real, after: Real) -> Real:
    """How far past the middle of three evenly spaced values their parabola peaks."""
    return np.clip((after - before) / np.maximum(2 * (2 * top - before - after), TINY), -1, 1)


class Slips:
    """For each two of some cross-spectra (probe, bin), how alike they are after any slip of the clocks."""

    def __init__(self, cross: Complex, times_s: Real) -> None:
        earlier, later = np.triu_indices(len(cross), 1)
        self.spans_s = times_s[later] - times_s[earlier]
        self._curves = np.empty((len(earlier), 2 * _MOST_SLIP), np.float32)

        def correlate(pairs: slice) -> None:
            self._curves[pairs] = correlations(cross[earlier[pairs]] * cross[later[pairs]].conj(), _MOST_SLIP)

        map_slices(correlate, len(earlier), 32)
        self._pairs = np.arange(len(earlier))

    def likeness(self, drift: float | Real) -> Real:
        """(..., pair), up to 1, if the second clock gains `drift` seconds in a second."""
        return self._curves.take(self._pairs * self._curves.shape[1] + self._lags(drift)).clip(min=0)

    def drift(self, most: float) -> float:
        """The gain of the second clock, up to `most` either way, that makes the pairs most alike."""
        n_steps = int(most * self.spans_s.max() / LAG_STEP_S) + 1
        candidates = np.arange(-n_steps, n_steps + 1) * most / n_steps

        def votes_for(part: slice) -> Real:
            return np.square(np.square(self.likeness(candidates[part]))) @ np.sqrt(self.spans_s)

        votes = np.concatenate(map_slices(votes_for, len(candidates), 32))
        drift = float(candidates[votes.argmax()]) if votes.any() else 0.0

        near = (self._lags(drift)[:, None] + np.arange(-2, 3)).clip(1, 2 * _MOST_SLIP - 2)
        peaks = near[self._pairs, self._curves[self._pairs[:, None], near].argmax(axis=1)]
        before, top, after = (self._curves[self._pairs, peaks + step].astype(float) for step in (-1, 0, 1))
        slips_s = (peaks + vertex(before, top, after) - _MOST_SLIP) * LAG_STEP_S
        for tolerance_s in np.geomspace(40e-6, 5e-6, 6):
            weights = top.clip(min=0) ** 4 / (1 + ((slips_s - drift * self.spans_s) / tolerance_s) ** 2)
            drift = float(weights @ (slips_s * self.spans_s) / (weights @ self.spans_s**2 + TINY))
        return drift

    def _lags(self, drift: float | Real) -> np.ndarray:
        lags = np.rint(np.multiply.outer(drift, self.spans_s) / LAG_STEP_S).astype(int)
        return (lags + _MOST_SLIP).clip(0, 2 * _MOST_SLIP - 1)

"""Measurements for the check-up. A long recording is sampled, so that an hour takes about as long as two minutes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy.fft

from bssgui.audio.recording import Recording, broken
from bssgui.dsp.arrays import TINY, Complex, Real, power_of
from bssgui.dsp.parallel import map_slices, slices
from bssgui.engine.checking.presence import find_voices

_FRAME_S = 0.032
WHOLE_UP_TO_S = 120
_PROBE_EVERY_S, _LEAST_PROBES = 5, 600
_PROBES_AT_ONCE = 48
_LOUDEST_SHARE = 0.005  # of the time: 18 s in an hour, so that a few minutes of speech count and a click does not
_LOW_HZ, _TOP_HZ = 200, 4000
_MOST_NOISE = 0.5  # of a copy's power: a codec at a low bit rate adds this much, even if it was then saved as WAV
_MOST_TREBLE_NOISE = 0.4  # likewise: the fainter side of a panned voice gets few bits there
_LEVEL_RATE = 4000
_BRIEF_S = 10.0  # in less, a voice or music need not reach its usual peaks


def _frame_size(recording: Recording) -> int:
    return scipy.fft.next_fast_len(round(_FRAME_S * recording.sample_rate), real=True)


def _spread(recording: Recording, length: int, least: int) -> list[int]:
    """The starts of probes of that length, spread over the whole recording without overlap."""
    count = min(max(least, round(recording.duration_s / _PROBE_EVERY_S)), max(1, recording.n_samples // length))
    return np.linspace(0, max(0, recording.n_samples - length), count).astype(int).tolist()


@dataclass(frozen=True)
class Health:
    """One channel, taken alone."""

    loud: float
    """The level of its loudest moments, with DC, hum and hiss played down; 0 for silence."""
    steady: bool
    """Whether its level never rises as it would if someone spoke."""
    clipped_share: float
    not_numbers: bool


def _pieces(track: Recording, size: int) -> Iterator[Real]:
    """(channel, sample) in whole frames of `size`: all of a short track, and probes of a long one side by side."""
    if track.duration_s <= WHOLE_UP_TO_S:
        for frames in slices(track.n_samples // size, 3 * _PROBES_AT_ONCE):
            yield track.read_as_stored(frames.start * size, frames.stop * size)
        return
    starts = _spread(track, 3 * size, _LEAST_PROBES)
    for group in slices(len(starts), _PROBES_AT_ONCE):
        yield np.hstack([track.read_as_stored(start, start + 3 * size) for start in starts[group]])


def survey(track: Recording, tick: Callable[[], None]) -> list[Health]:
    size = min(_frame_size(track), track.n_samples)
    levels, extremes, flats, not_numbers = [], [], [], np.zeros(track.n_channels, bool)
    for samples in _pieces(track, size):
        tick()
        ends = np.stack([samples.min(axis=1), samples.max(axis=1)])
        if broken(ends).any():
            not_numbers |= broken(ends).any(axis=0)
            samples[broken(samples)] = 0
            ends = np.stack([samples.min(axis=1), samples.max(axis=1)])
        extremes.append(ends)
        flats.append([[_flat_top(c, end, track.lossy) for c, end in zip(samples, side, strict=True)] for side in ends])
        levels.append(_levels(samples.reshape(len(samples), -1, size), track.sample_rate))

    heights = np.abs(extremes)  # (piece, side, channel)
    peaks = heights.max(axis=(0, 1))
    at_the_limit = heights >= (1 if track.lossy else 0.999 * peaks)
    n_clipped = np.sum(np.array(flats) * at_the_limit, axis=(0, 1))
    healths = []
    for level, clipped, bad in zip(np.hstack(levels), n_clipped, not_numbers, strict=True):
        sounding = np.sort(level[level > 0])
        rank = min(len(sounding), max(4, round(_LOUDEST_SHARE * len(level))))
        loud, typical = (sounding[-rank], sounding[len(sounding) // 2]) if rank else (0, 0)
        share = clipped / (len(level) * size) if clipped >= 10 else 0
        steady = loud <= 2.5 * typical and not (track.duration_s < _BRIEF_S and _wavers(level))
        healths.append(Health(float(loud), bool(steady), float(share), bool(bad)))
    # A channel that is live for only seconds seems steady or silent, until it is searched from end to end.
    lifeless = [channel for channel, health in enumerate(healths) if health.steady]
    for channel, middle in find_voices(track, lifeless, tick).items():
        spoken = track.read(middle - 8 * size, middle + 8 * size)[channel].reshape(1, -1, size)
        healths[channel] = replace(healths[channel], loud=float(_levels(spoken, track.sample_rate).max()), steady=False)
    return healths


def _levels(frames: Real, sample_rate: int) -> Real:
    """(channel, frame) from (channel, frame, sample), in the band where a voice stands out most from hum and hiss."""
    factor = max(1, min(sample_rate // _LEVEL_RATE, frames.shape[2] // 2))
    groups = frames[..., : frames.shape[2] // factor * factor].reshape(*frames.shape[:2], -1, factor)
    return np.abs(np.diff(np.einsum("cfgs->cfg", groups))).sum(axis=2) / frames.shape[2]


def _wavers(levels: Real) -> bool:
    """Whether the level of frames in a row varies more than that of hiss or hum does, a click or two apart."""
    low, high = np.percentile(np.convolve(levels, np.ones(3), "valid"), [20, 80])
    return bool(high > 1.4 * low > 0)


def _flat_top(channel: Real, extreme: float, lossy: bool) -> int:
    """How many samples stay at the extreme value. A codec roughens a flat top, which then passes full scale."""
    if abs(extreme) < 0.03:  # the steps of a quiet 16-bit signal are flat too
        return 0
    if lossy:
        return int(np.count_nonzero(channel * np.sign(extreme) >= 1))
    places = np.flatnonzero(channel == extreme)
    return len(places) if np.any(places[2:] - places[:-2] == 2) and len(places) < len(channel) else 0


class Relations:
    """What the channels have in common, from short spectra of the speech band."""

    def __init__(self, recording: Recording, tick: Callable[[], None]) -> None:
        size = _frame_size(recording)
        low, top = (round(hertz * size / recording.sample_rate) for hertz in (_LOW_HZ, _TOP_HZ))
        window = np.hanning(size).astype(np.float32)
        starts = _spread(recording, 4 * size, 48)

        def analysed(group: list[int], part: slice) -> Complex:
            frames = np.hstack([recording.read(start, start + 4 * size) for start in group[part]])
            frames = frames.reshape(recording.n_channels, -1, size)
            # Every other bin, as the window makes neighbours depend on each other.
            spectra = scipy.fft.rfft((frames - frames[..., :1]) * (window / size))[..., low : min(top, size // 2) : 2]
            return np.ascontiguousarray(spectra)

        probes = []
        for group in slices(len(starts), _PROBES_AT_ONCE):
            tick()
            probes += map_slices(partial(analysed, starts[group]), len(starts[group]), 8)
        spectra = np.hstack(probes)  # (channel, frame, bin)
        sounding = np.count_nonzero(spectra, axis=2) > 0
        shared = sounding[sounding.any(axis=1)].all(axis=0)
        if shared.mean() > 0.5:  # a copy that starts late is still a copy
            spectra = spectra.compress(shared, axis=1)
        self._spectra = spectra / (np.abs(spectra).max(axis=(1, 2), keepdims=True) + np.float32(1e-37))
        # Frames count alike, so that one loud talker does not hide the others, but pauses count less.
        power = power_of(self._spectra).sum(axis=(0, 2))
        self._weights = 1 / np.sqrt(power + 0.05 * power.max() + TINY)[:, None]
        parts = (self._spectra * self._weights).reshape(len(spectra), -1).view(np.float32).astype(float)
        self._products = parts @ parts.T

    def hears(self, channel: int, other: int) -> bool:
        """Whether the phase between the two is steadier than chance."""
        cross = self._spectra[channel] * self._spectra[other].conj()
        return _steadiness(cross / (np.abs(cross) + TINY), axis=0) > 2

    def copy_sign(self, channel: int, other: int) -> int:
        """1 if one is the other at some gain, -1 if it is also inverted, and 0 if they are two microphones."""
        products = self._products
        scale = np.sqrt(products[channel, channel] * products[other, other])
        correlation = products[channel, other] / scale if scale else 0
        unexplained = 1 - correlation**2
        if unexplained < 1e-6 or (unexplained < _MOST_NOISE and self._differ_by_noise(channel, other)):
            return int(np.sign(correlation))
        return 0

    def _differ_by_noise(self, channel: int, other: int) -> bool:
        """Tell a codec's noise or hiss from the small difference between microphones close together.

        A place gives a phase that holds over time in each bin, or over the bins of each frame, and a room makes
        the treble differ. Voices panned apart differ in level alone, a whole frame at a time, whereas a codec
        moves the level band by band. Noise does none of these.
        """
        first, second = (self._spectra[n] / np.sqrt(self._products[n, n]) for n in (channel, other))
        second = second * np.sign(self._products[channel, other])
        power = power_of(first) + power_of(second)
        cross = (first - second) * (first + second).conj()
        difference = cross / (power + 1e-4 * power.mean())
        loud_phases = cross.imag / (power + power.mean(axis=0) + TINY)  # a codec keeps a bin's loud moments best
        if len(power) < 32 or max(_steadiness(loud_phases, axis=0), _steadiness(difference.imag, axis=1)) > 1.6:
            return False
        weights, treble = power * self._weights**2, slice(power.shape[1] // 2, None)
        apart = power_of((first - second)[:, treble] * self._weights).sum() / (weights[:, treble].sum() + TINY)
        # Codecs save bits by taking the treble of both channels to be in phase, which spoils an inverted copy's.
        if apart > _MOST_TREBLE_NOISE and self._products[channel, other] > 0:
            return False
        frames = weights.sum(axis=1) + TINY
        level = np.average((np.sum(weights * difference.real, axis=1) / frames) ** 2, weights=frames)
        phase = np.average(difference.imag**2, weights=weights)
        return bool(level < 3.5 * phase + 0.006)


def _steadiness(values: np.ndarray, axis: int) -> float:
    """About 1 if the values along that axis have random signs or phases, and more as they agree."""
    energy = power_of(values).sum(axis=axis)
    ratios = np.abs(values.sum(axis=axis))[energy > 0] ** 2 / energy[energy > 0]
    return float(ratios.mean()) if len(ratios) else 0.0

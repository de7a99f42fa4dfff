"""Standing in for a microphone while it is absent (before a late start, after an early end, or unplugged) or faulty.

To a spatial model, a talker whom one microphone suddenly does not hear is another talker. So the missing sound is
predicted from the other microphones, by least squares at each frequency, learnt where all are there.
"""

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.dsp.arrays import Complex, Flags, Real, adjoint, stretches
from bssgui.dsp.covariance import loaded
from bssgui.dsp.stft import Framing
from bssgui.engine.checking.lone_sounds import Fault
from bssgui.methods.mixture import without_dc

SHORTEST_ABSENCE_S = 0.2
_LEVEL_S, _STEADY_LEVELS = 0.1, 12
_FRAME_S = 0.256
_PIECE_S = 2.0
_FADE_S = 0.016
_STRAY = 0.7  # Of the usual error. What is left of a fault adds to that error, so less than all of it is let through.
_WANTED_PIECES, _MOST_TRIED = 32, 128
_MOST_UNEXPLAINED = 0.8  # a microphone that shares little with the others is silent because its talker is


def absent(samples: Real, sample_rate: int) -> Flags | None:
    """(mic, sample): digital silence or bare hiss while another microphone has sound, or None if there is none."""
    runs = [*_silences(samples, sample_rate), *_hisses(samples, sample_rate)]
    if not runs:
        return None
    flags = np.zeros(samples.shape, bool)
    for mic, start, stop in runs:
        flags[mic, start:stop] = True
    flags &= ~flags.all(axis=0)
    return flags if flags.any() else None


def _silences(samples: Real, sample_rate: int) -> list[tuple[int, int, int]]:
    shortest = round(SHORTEST_ABSENCE_S * sample_rate)
    glance = samples[:, :: shortest // 8] == 0
    found = []
    for mic in np.flatnonzero((glance[:, 2:] & glance[:, 1:-1] & glance[:, :-2]).any(axis=1)):
        runs = stretches(samples[mic] == 0)
        found += [(int(mic), start, stop) for start, stop in runs[runs[:, 1] - runs[:, 0] >= shortest]]
    return found


def _hisses(samples: Real, sample_rate: int) -> list[tuple[int, int, int]]:
    """Where a microphone's level stays put while another's rises by 12 dB or more, to 20 dB above it."""
    size = round(_LEVEL_S * sample_rate)
    count = samples.shape[1] // size
    if count < _STEADY_LEVELS:
        return []
    frames = samples[:, : count * size].reshape(len(samples), count, size)[..., :: max(1, size // 400)]
    windows = sliding_window_view(np.abs(np.diff(frames)).mean(axis=2), _STEADY_LEVELS, axis=1)
    low, high = windows.min(axis=2), windows.max(axis=2)
    steady = high < 1.5 * low
    deaf = steady & (10 * high < np.where(high > 4 * low, high, 0).max(axis=0))
    found = []
    for mic in np.flatnonzero(deaf.any(axis=1)):
        for first, last in stretches(steady[mic]):
            if deaf[mic, first:last].any():
                # The level on either side is part hiss, so it goes too.
                found.append((int(mic), max(0, first - 1) * size, (last + _STEADY_LEVELS) * size))
    return found


class StandIn:
    """`read(start, stop)` gives (mic, sample); samples `start` to `stop` are learnt from, when first needed.

    The channel of each of the `faults` is a row of what `read` gives.
    """

    def __init__(
        self, read: Callable[[int, int], Real], start: int, stop: int, sample_rate: int, faults: Sequence[Fault] = ()
    ) -> None:
        self._faults, self._fault_ranges = faults, np.array([(f.start, f.stop) for f in faults], int).reshape(-1, 2)
        self._read, self._start, self._stop, self._rate = read, start, stop, sample_rate
        self._framing = Framing.lasting(_FRAME_S, sample_rate, overlap=2)
        self._weights: dict[bytes, Complex] = {}

    def fill(self, samples: Real) -> Real:
        """Fill in the absences of (mic, sample), in place."""
        flags = absent(samples, self._rate)
        if flags is None or self._covariances is None:
            return samples
        flags &= self._predictable[:, None]
        changes = np.flatnonzero((flags[:, 1:] != flags[:, :-1]).any(axis=0)) + 1
        for start, stop in itertools.pairwise([0, *changes, samples.shape[1]]):
            missing = flags[:, start]
            if missing.any():
                first = max(0, start - self._framing.size)
                heard = without_dc(samples[~missing, first : stop + self._framing.size])
                spectra = self._weights_for(missing) @ self._framing.analyse(heard)
                sound = self._framing.synthesise(spectra, heard.shape[1])
                samples[missing, start:stop] = sound[:, start - first : stop - first]
        return samples

    def mend(self, samples: Real, first: int) -> Real:
        """Take the faults out of (mic, sample), which begins at sample `first`, in place."""
        framing, fade = self._framing, _FADE_S * self._rate
        for fault in self.faults_in(first, first + samples.shape[1]):
            start, stop = max(0, fault.start - first - framing.size), fault.stop - first + framing.size
            spectra = framing.analyse(without_dc(samples[:, start:stop]))
            excess = self._excess(spectra, fault)
            excess[framing.hertz > (fault.top_hz or np.inf)] = 0
            change = framing.synthesise(excess[:, None], samples[:, start:stop].shape[1])[0]
            places = first + start + np.arange(len(change))
            inside = np.minimum(places - fault.start, fault.stop - places) / fade + 1
            samples[fault.channel, start:stop] -= change * inside.clip(0, 1)
        return samples

    def _excess(self, spectra: Complex, fault: Fault) -> Complex:
        """(bin, frame): by how much a faulty microphone strays further from its prediction than it usually does.

        The usual error stays, or the microphone would follow the others so closely as to seem a talker of its own.
        """
        missing = np.zeros(spectra.shape[1], bool)
        missing[[other.channel for other in self.faults_in(fault.start, fault.stop)]] = True
        if self._covariances is None or missing.all():
            return spectra[:, fault.channel]
        weights = self._weights_for(missing)[:, [np.count_nonzero(missing[: fault.channel])]]
        covariance = self._covariances.sum(axis=0)
        explained = (weights @ covariance[:, ~missing, fault.channel, None])[..., 0].real.clip(1e-100)
        usual = np.sqrt(np.clip(covariance[:, fault.channel, fault.channel, None].real / explained - 1, 0, 1))
        predicted = (weights @ spectra[:, ~missing])[:, 0]
        error = spectra[:, fault.channel] - predicted
        return error * np.maximum(0, 1 - _STRAY * usual * np.abs(predicted) / (np.abs(error) + 1e-100))

    def _weights_for(self, missing: Flags) -> Complex:
        assert self._covariances is not None
        if (key := missing.tobytes()) not in self._weights:
            self._weights[key] = _predictor(self._covariances.sum(axis=0), missing)
        return self._weights[key]

    def faults_in(self, start: int, stop: int) -> list[Fault]:
        overlapping = (self._fault_ranges[:, 0] < stop) & (self._fault_ranges[:, 1] > start)
        return [self._faults[number] for number in np.flatnonzero(overlapping).tolist()]

    @cached_property
    def _predictable(self) -> Flags:
        """(mic,): whether what is learnt from one half of the sound predicts the other half."""
        assert self._covariances is not None
        learnt, tested = self._covariances
        inverse = np.linalg.inv(loaded(learnt, 1e-5))
        error_filters = inverse / np.einsum("bii->bi", inverse)[:, None]
        errors = np.sum(error_filters.conj() * (tested @ error_filters), axis=(0, 1)).real
        return errors < _MOST_UNEXPLAINED * np.einsum("bii->i", tested).real

    @cached_property
    def _covariances(self) -> Complex | None:
        """(half, bin, mic, mic), or None if the microphones are never there together."""
        length = min(round(_PIECE_S * self._rate), self._stop - self._start)
        count = min(_MOST_TRIED, (self._stop - self._start) // length)
        starts = np.linspace(self._start, self._stop - length, count).astype(int)
        # Steps of the golden ratio spread any number of pieces evenly.
        order = np.argsort(np.arange(count) * 0.618034 % 1)
        pieces = ((start, self._read(start, start + length)) for start in starts[order])
        whole = ((start, piece) for start, piece in pieces if piece.any() and absent(piece, self._rate) is None)
        total, hop = None, self._framing.hop
        for start, piece in itertools.islice(whole, _WANTED_PIECES):
            spectra = self._framing.analyse(without_dc(piece))[..., 1:-1].astype(np.complex128)
            spectra *= [not self.faults_in(start + n * hop, start + (n + 2) * hop) for n in range(spectra.shape[2])]
            products = np.stack([half @ adjoint(half) for half in np.array_split(spectra, 2, axis=2)])
            total = products if total is None else total + products
        return None if total is None else total / (np.abs(total).max() or 1)


def _predictor(covariance: Complex, missing: Flags) -> Complex:
    """(bin, missing mic, other mic)."""
    others = covariance[:, ~missing]
    weights = np.linalg.solve(loaded(others[:, :, ~missing], 1e-5), others[:, :, missing])
    return adjoint(weights).astype(np.complex64)

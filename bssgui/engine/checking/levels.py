"""The level of each channel in short frames and wide bands, from which the channels are compared over time."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Complex, Flags, Index, Real, adjoint, decimated, power_of, stretches, widened
from bssgui.dsp.covariance import loaded
from bssgui.dsp.voicing import voiced

BAND_EDGES_HZ = np.array([20.0, 70.0, 150.0, 300.0, 600.0, 1200.0, 2400.0, np.inf])
VOICE_BANDS = slice(2, 6)
"""Those in which every voice is strong."""

_RATE = 8000
_HOP_S = 0.032
_BASS_HZ = 600
_DROPOUT_S = (0.002, 0.2)  # A longer silence is an absence, which a run fills in anyway.
_AUDIBLE = 0.3  # Of the power in its band. Voices too stray by less than this.
_WINDOW_S = 45.0
_READ_SAMPLES = 1 << 20  # Over all channels.
_QUIET_SHARE = 0.1
_SILENCE = 1e-12  # It stands for digital silence, so that every ratio of powers is finite.
# These are kurtoses. Noise has 3, few frames of speech pass the first, and a square wave has 1.
_CLICKS, _CODE = 12.0, 2.1
_LOWEST_CODE_HZ = 600.0


def windows(start: int, stop: int, sample_rate: int) -> list[tuple[int, int]]:
    """A range of samples in equal parts, each long enough to show what is usual in it and short enough to hold."""
    count = max(1, round((stop - start) / sample_rate / _WINDOW_S))
    return list(pairwise(np.linspace(start, stop, count + 1).astype(int).tolist()))


class Levels:
    """Of some channels from sample `start` to `stop`. Frames are two hops long, and the first is centred on `start`."""

    def __init__(self, recording: Recording, channels: Sequence[int], start: int, stop: int) -> None:
        rate = recording.sample_rate
        factor = max(1, rate // _RATE)
        self.channels, self.start, self.stop = list(channels), start, stop
        self._half = half = scipy.fft.next_fast_len(round(_HOP_S * rate / factor), real=True)
        self._hop, self.hop_s = half * factor, half * factor / rate
        step = factor * (_READ_SAMPLES // factor // len(channels))
        pieces = [recording.channels(channels, first, min(first + step, stop)) for first in range(start, stop, step)]
        samples = np.hstack([decimated(piece, factor) for piece in pieces])
        self._zeros, self._factor = samples == 0, factor
        samples -= samples.mean(axis=1, keepdims=True)
        self.unit = float(np.abs(samples).max()) or 1.0
        """The amplitude that all powers are relative to."""
        samples /= np.float32(self.unit)
        self._samples = np.pad(samples, ((0, 0), (half, half + -samples.shape[1] % half)), "reflect")
        self._frames = sliding_window_view(self._samples, 2 * half, axis=1)[:, ::half]
        self._window = np.hanning(2 * half + 1)[:-1].astype(np.float32)
        self.n_frames = self._frames.shape[1]

    def rows(self, channels: Sequence[int]) -> list[int]:
        return [self.channels.index(channel) for channel in channels]

    def samples_of(self, first: int, last: int) -> tuple[int, int]:
        """The recording's samples that the frames from `first` up to `last` stand for."""
        start, stop = np.clip(self.start + (np.array([first, last]) - 0.5) * self._hop, self.start, self.stop)
        return int(start), int(stop)

    @cached_property
    def power(self) -> Real:
        """(channel, band, frame)."""
        return self._analysed[0]

    def surprise(self, channels: Sequence[int]) -> Real:
        """(channel, band, frame): how far each strays from what the others predict, against how far they stray.

        It is near 1 for any sound from the room, and 0 above the bass. An array predicts its bass so well that this
        shows a fault which is weaker than the speech. Two microphones cannot tell which of them strays.
        """
        bass = self._analysed[1][:, self.rows(channels)]
        if len(channels) < 3 or self.n_frames < 10 * len(channels):
            return np.zeros((len(channels), *self.power.shape[1:]), np.float32)
        sample = np.ascontiguousarray(bass[..., :: max(1, self.n_frames // (100 + 30 * len(channels)))])
        filtered = sample
        for _ in range(3):  # Tyler's estimate, in which a loud fault counts for no more than any other frame.
            forms = np.sum((sample.conj() * filtered).real, axis=1, keepdims=True).clip(_SILENCE)
            precision = np.linalg.inv(loaded(sample / forms @ adjoint(sample), 1e-5)).astype(np.complex64)
            filtered = precision @ sample
        filtered = precision @ bass
        diagonal = np.einsum("bii->bi", precision).real[..., None]
        alone = power_of(filtered) / diagonal
        rest = (np.sum((bass.conj() * filtered).real, axis=1, keepdims=True) - alone) / (len(channels) - 1)
        bands = self._bands[:, : len(bass)]
        error, alone, rest = (
            _smoothed(np.tensordot(bands, x, 1).swapaxes(0, 1)) for x in (alone / diagonal, alone, rest)
        )
        # A fault of one microphone spoils the prediction of all, so only the one that strays most is blamed.
        blamed = (alone == alone.max(axis=0)) & (
            error > _AUDIBLE * _smoothed(self.power[self.rows(channels)]).min(axis=0)
        )
        return blamed * alone / (rest.clip(0) + np.float32(_SILENCE))

    @cached_property
    def _bands(self) -> Real:
        """(band, bin): 1 where a bin is in a band."""
        bands = np.digitize(np.arange(self._half + 1) / (2 * self.hop_s), BAND_EDGES_HZ)
        return (bands == np.arange(1, len(BAND_EDGES_HZ))[:, None]).astype(np.float32)

    @cached_property
    def _analysed(self) -> tuple[Real, Complex]:
        """`power`, and the spectra (bin, channel, frame) of the bass."""
        power = np.empty((len(self.channels), len(self._bands), self.n_frames), np.float32)
        bass = np.empty((int(_BASS_HZ * 2 * self.hop_s), len(self.channels), self.n_frames), np.complex64)
        for row, frames in enumerate(self._frames):
            spectra = scipy.fft.rfft(frames * self._window).T
            power[row], bass[:, row] = self._bands @ power_of(spectra) + np.float32(_SILENCE), spectra[: len(bass)]
        return power, bass

    def power_of(self, channel: int) -> Real:
        return self.power[self.channels.index(channel)]

    def clicks_of(self, channel: int) -> Flags:
        return self.clicks[self.channels.index(channel)]

    @cached_property
    def floor(self) -> Real:
        """(channel, band, 1): the power of the steady noise."""
        place = int(_QUIET_SHARE * self.n_frames)
        return np.partition(self.power, place)[..., place : place + 1]

    @cached_property
    def clicks(self) -> Flags:
        """(channel, frame): where a few samples hold most of the treble."""
        return self._moments(np.diff(self._samples, append=self._samples[:, -1:]))[1] > _CLICKS

    @cached_property
    def silent(self) -> Flags:
        """(channel, frame): where the hop that follows a frame's centre is digital silence."""
        zeros = np.pad(self._zeros, ((0, 0), (0, self.n_frames * self._half - self._zeros.shape[1])), "edge")
        return zeros.reshape(len(zeros), self.n_frames, -1).all(axis=2)

    def dropouts(self, channel: int) -> list[tuple[int, int]]:
        """The samples of each brief digital silence that cuts into a channel's sound, as a lost packet does."""
        (row,), half, found = self.rows([channel]), self._half, []
        runs = stretches(self._zeros[row])
        shortest, longest = (length_s * half / self.hop_s for length_s in _DROPOUT_S)
        for start, stop in runs[(np.diff(runs)[:, 0] >= shortest) & (np.diff(runs)[:, 0] < longest)].tolist():
            # A very quiet channel is often zero anyway, and silence in all channels at once upsets nothing.
            beside = self._zeros[row, max(0, start - half) : stop + half]
            if beside.sum() - (stop - start) < 0.05 * half and not self._zeros[:, start:stop].mean() > 0.99:
                found.append((self.start + start * self._factor, self.start + stop * self._factor))
        return found

    def code(self, channel: int) -> Flags:
        """(frame,): where a high sound keeps to its peaks, as timecode and test tones do and nothing in a room does."""
        samples = self._samples[self.rows([channel])]
        changes = np.square(np.diff(samples, append=samples[:, -1:])).reshape(-1, self._half).sum(axis=1)
        (energy,), (kurtosis,) = self._moments(samples)
        least = (2 * np.pi * _LOWEST_CODE_HZ * self.hop_s / self._half) ** 2
        return (kurtosis < _CODE) & (changes[1:] + changes[:-1] > least * energy)

    def vowels(self, channel: int, among: Flags) -> Flags:
        """(frame,): the vowels that a channel has in and next to the frames `among`."""
        (row,), frames = self.rows([channel]), np.flatnonzero(widened(among, 3))
        flags, bin_hz = np.zeros(self.n_frames, bool), 1 / (2 * self.hop_s)
        if len(frames):
            # Hum has a pitch too, so only what rises above the steady sound counts.
            steady = np.quantile(self._spectra(row, slice(None, None, 1 + self.n_frames // 100)), 0.2, axis=1)
            flags[frames] = voiced(np.maximum(self._spectra(row, frames) - 2 * steady[:, None], 0), bin_hz)
        return flags

    def has_voice(self, channel: int) -> bool:
        (row,) = self.rows([channel])
        rising = (self.power[row] > 4 * self.floor[row])[VOICE_BANDS].any(axis=0)
        rising &= ~self.clicks[row] & ~widened(self.code(channel), 2)
        return bool(np.count_nonzero(self.vowels(channel, rising) & rising) >= 3)

    def _spectra(self, row: int, frames: slice | Index = slice(None)) -> Real:
        """Power (bin, frame)."""
        return power_of(scipy.fft.rfft(self._frames[row, frames] * self._window)).T

    def _moments(self, samples: Real) -> tuple[Real, Real]:
        """The energy and the kurtosis of each frame (channel, frame)."""
        squares = np.square(samples).reshape(len(samples), -1, self._half)
        second = squares.sum(axis=2)
        squares /= second[..., None] + np.float32(1e-37)
        second = second.astype(float)
        fourth = np.einsum("cfs,cfs->cf", squares, squares) * np.square(second)
        energy = second[:, 1:] + second[:, :-1]
        return energy, 2 * self._half * (fourth[:, 1:] + fourth[:, :-1]) / (np.square(energy) + 1e-100)


def _smoothed(values: Real) -> Real:
    """Each frame with its two neighbours added."""
    padded = np.pad(values, ((0, 0), (0, 0), (1, 1)), "edge")
    return padded[..., :-2] + values + padded[..., 2:]

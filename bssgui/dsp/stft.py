"""The short-time Fourier transform and its inverse, in single precision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.dsp.arrays import Complex, Real
from bssgui.dsp.parallel import map_slices

_CHUNK_SAMPLES = 1 << 18  # windowed samples per task: few enough to stay in cache


@dataclass(frozen=True)
class Framing:
    """Hann frames of `size` samples; frame t is centred on sample `t * hop`, and `hop` divides `size`."""

    sample_rate: int
    size: int
    hop: int

    @classmethod
    def lasting(cls, frame_s: float, sample_rate: int, overlap: int = 4) -> Framing:
        """Frames of about `frame_s`, so that bins are the same width in hertz at every rate."""
        hop = scipy.fft.next_fast_len(max(1, round(frame_s * sample_rate / overlap)), real=True)
        return cls(sample_rate, hop * overlap, hop)

    @property
    def n_bins(self) -> int:
        return self.size // 2 + 1

    @property
    def hop_s(self) -> float:
        return self.hop / self.sample_rate

    @property
    def bin_hz(self) -> float:
        return self.sample_rate / self.size

    @property
    def hertz(self) -> Real:
        return np.arange(self.n_bins) * self.bin_hz

    @cached_property
    def window(self) -> Real:
        return np.hanning(self.size + 1)[:-1].astype(np.float32)

    def n_frames(self, n_samples: int) -> int:
        return -(-n_samples // self.hop) + 1

    def analyse(self, samples: Real, bins: slice = slice(None)) -> Complex:
        """(channel, sample) to (bin, channel, frame). A sinusoid of amplitude 1 has magnitude 1/2."""
        n_channels, n_samples = samples.shape
        n_frames = self.n_frames(n_samples)
        padded = np.zeros((n_channels, (n_frames - 1) * self.hop + self.size), np.float32)
        padded[:, self.size // 2 : self.size // 2 + n_samples] = samples
        frames = sliding_window_view(padded, self.size, axis=1)[:, :: self.hop]
        window = self.window / self.window.sum()
        spectra = np.empty((len(range(self.n_bins)[bins]), n_channels, n_frames), np.complex64)

        def transform(part: slice) -> None:
            for channel in range(n_channels):
                spectra[:, channel, part] = scipy.fft.rfft(frames[channel, part] * window)[:, bins].T

        map_slices(transform, n_frames, max(16, _CHUNK_SAMPLES // self.size))
        return spectra

    def synthesise(self, spectra: Complex, n_samples: int) -> Real:
        """(bin, channel, frame) to (channel, sample). Missing top bins count as zero."""
        _, n_channels, n_frames = spectra.shape
        overlap = self.size // self.hop
        window = self.window * self.window.sum()
        total = np.zeros((n_channels, n_frames + overlap - 1, self.hop), np.float32)
        weight = np.zeros(total.shape[1:], np.float32)
        for shift, piece in enumerate(np.square(self.window).reshape(overlap, self.hop)):
            weight[shift : shift + n_frames] += piece
        chunk = max(16, _CHUNK_SAMPLES // self.size)

        def overlap_add(channels: slice) -> None:
            channel = channels.start
            for first in range(0, n_frames, chunk):
                frames = scipy.fft.irfft(spectra[:, channel, first : first + chunk].T, self.size)
                frames *= window
                pieces = frames.reshape(len(frames), overlap, self.hop)
                for shift in range(overlap):
                    total[channel, first + shift : first + shift + len(frames)] += pieces[:, shift]

        map_slices(overlap_add, n_channels, 1)
        kept = slice(self.size // 2, self.size // 2 + n_samples)
        return total.reshape(n_channels, -1)[:, kept] / weight.ravel()[kept]

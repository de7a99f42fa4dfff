"""A stretch of a recording, held in memory in the form that methods work on."""

from dataclasses import dataclass

import numpy as np

from bssgui.dsp.arrays import Complex, Index, Real
from bssgui.dsp.stft import Framing

SPEECH_BAND_HZ = 8000.0
"""Methods fit frequencies up to here. The little that speech has above is shared out by `treble`."""

_SILENCE = 1e-9  # of a frame's power against the loudest frame's
_FEWEST_FRAMES = 4


@dataclass(frozen=True, eq=False)
class Spectra:
    """The frames that hold sound. Digital silence is left out, as it would upset every statistic."""

    framing: Framing
    speech: Complex
    """(bin, mic, frame), up to `SPEECH_BAND_HZ`."""
    frames: Index
    """The number of each frame among all frames."""

    @property
    def hertz(self) -> Real:
        """The frequency of each bin of `speech`."""
        return self.framing.hertz[: len(self.speech)]

    @property
    def times_s(self) -> Real:
        return self.frames * self.framing.hop_s


class Mixture:
    """Samples (mic, sample) without DC and divided by `level`, so that no method depends on the recording's level."""

    def __init__(self, samples: Real, sample_rate: int, level: float | None = None) -> None:
        self.samples: Real = without_dc(samples)
        self.sample_rate = sample_rate
        self.level = level or _rms(self.samples) or 1.0
        self.samples /= np.float32(self.level)
        self._spectra: dict[Framing, Spectra] = {}

    @property
    def n_mics(self) -> int:
        return len(self.samples)

    @property
    def n_samples(self) -> int:
        return self.samples.shape[1]

    def spectra(self, framing: Framing) -> Spectra:
        """The short-time spectra, computed once for each framing."""
        if framing not in self._spectra:
            frames, speech = self._sounding_frames(framing), speech_bins(framing)
            self._spectra[framing] = Spectra(framing, self._analysed(framing, speech, frames), frames)
        return self._spectra[framing]

    def treble(self, framing: Framing) -> Complex:
        """The bins above those of `spectra`. They are many and no fit needs them, so they are not kept."""
        spectra = self.spectra(framing)
        return self._analysed(framing, slice(len(spectra.speech), None), spectra.frames)

    def forget_spectra(self) -> None:
        """Free the memory of the spectra; they are computed again when asked for."""
        self._spectra = {}

    def _analysed(self, framing: Framing, bins: slice, frames: Index) -> Complex:
        values = framing.analyse(self.samples, bins)
        return values if len(frames) == values.shape[2] else np.take(values, frames, axis=2)

    def _sounding_frames(self, framing: Framing) -> Index:
        n_frames, half = framing.n_frames(self.n_samples), framing.size // 2
        starts = np.arange(0, self.n_samples, framing.hop)
        per_hop = np.add.reduceat(np.einsum("cs,cs->s", self.samples, self.samples), starts).astype(np.float64)
        reach = -(-half // framing.hop)
        power = np.convolve(np.append(per_hop, 0), np.ones(2 * reach))[reach - 1 : reach - 1 + n_frames]
        frames = np.flatnonzero(power > _SILENCE * power.max())
        return frames if len(frames) >= _FEWEST_FRAMES else np.arange(n_frames)


def speech_bins(framing: Framing) -> slice:
    return slice(int(SPEECH_BAND_HZ / framing.bin_hz) + 1)


def without_dc(samples: Real) -> Real:
    """A single-precision copy of (channel, sample) less each channel's mean. Digital silence stays silent."""
    result = np.array(samples, np.float32, order="C")
    sounding = result.any(axis=0)
    mean = (result.sum(axis=1, dtype=np.float64) / max(1, int(np.count_nonzero(sounding)))).astype(np.float32)
    np.subtract(result, mean[:, None], out=result, where=True if sounding.all() else sounding)
    return result


def _rms(samples: Real) -> float:
    """The level of the samples that are not digital silence, free of underflow and overflow."""
    peak = float(max(samples.max(), -samples.min()))
    if not peak:
        return 0.0
    power = sum(float(np.square(channel / np.float32(peak)).sum(dtype=np.float64)) for channel in samples)
    return peak * (power / len(samples) / np.count_nonzero(samples.any(axis=0))) ** 0.5

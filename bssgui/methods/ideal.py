"""The ideal ratio mask: an oracle that gives each source its true share of the power at every point and microphone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from bssgui.dsp.arrays import TINY, Complex, Real, power_of
from bssgui.dsp.stft import Framing
from bssgui.methods.base import Filter, Model, Problem, State
from bssgui.methods.catalogue import IdealOptions

_WHOLE = 255  # shares are kept in a byte each, which is exact to 55 dB


@dataclass(frozen=True, eq=False)
class IdealMasks(Model):
    shares: np.ndarray
    """(mic, bin, class, frame), out of `_WHOLE`: the sources, then whatever the references leave of the mixture."""

    def posterior(self, spectra: Complex) -> Real:
        """The shares of the power of all microphones together."""
        power = power_of(spectra) + TINY
        total = sum(shares * power[:, mic, None] for mic, shares in enumerate(self.shares))
        return total / np.sum(total, axis=1, keepdims=True)

    def filter(self, spectra: Complex) -> Filter:
        return lambda spectra, mic: self.shares[mic, :, :-1] * (spectra[:, mic, None] / _WHOLE)

    def adapted(self, spectra: Complex) -> Self:
        raise ValueError("An ideal mask holds only for the frames that it was made from.")


def ideal_masks(framing: Framing, images: Real, mixture: Real) -> Real:
    """(bin, source + 1, frame) from the images (source, sample) in a mixture (sample,). The last class is the rest."""
    power = power_of(framing.analyse(np.vstack([images, mixture - images.sum(axis=0)])))
    power[:, -1] += TINY
    return power / power.sum(axis=1, keepdims=True)


def n_steps(n_sources: int, n_mics: int, options: IdealOptions) -> int:
    return 1


def fit(problem: Problem, options: IdealOptions) -> Iterator[State]:
    assert problem.references is not None
    mixture = problem.mixture
    framing = Framing.lasting(options.frame_ms / 1000, mixture.sample_rate)
    sounding = mixture.spectra(framing)
    shares = np.empty((mixture.n_mics, len(sounding.speech), problem.n_sources + 1, len(sounding.frames)), np.uint8)
    for mic, samples in enumerate(mixture.samples):
        yield State("Reading the references", mic / mixture.n_mics)
        masks = ideal_masks(framing, problem.references[:, mic], samples)[: len(sounding.speech)]
        shares[mic] = np.rint(_WHOLE * np.take(masks, sounding.frames, axis=2))
    yield State("Oracle", 1.0, IdealMasks(framing, shares))

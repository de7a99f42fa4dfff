"""MBUSS: El Chami, Pham, Servière and Guérin, "A new model-based underdetermined speech separation".

At each frequency, the ratio R = X₁/X₂ of two microphones is a mixture with a class per source: a Laplace law for
log|R| times a von Mises law for arg R. EM fits it, and the posterior is the mask. Equation numbers are the paper's.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from scipy.special import i0e, i1e

from bssgui.dsp.arrays import TINY, Complex, Index, Real
from bssgui.dsp.stft import Framing
from bssgui.methods.base import Filter, Problem, State
from bssgui.methods.binwise import Band, BinwiseModel, fit_binwise, n_binwise_steps, normalised
from bssgui.methods.catalogue import MbussOptions

# Without these limits a class can shrink onto a single point.
LEAST_ALPHA = 0.01
MOST_KAPPA = 5000.0
LEAST_DISTANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Ratios:
    """R at every point of a band."""

    level: Real
    """log|R|, (bin, frame)."""
    phasor: Real
    """The cosine and sine of arg R, (bin, 2, frame)."""
    power: Real
    """Of both microphones, (bin, frame)."""

    @classmethod
    def of(cls, spectra: Complex) -> Ratios:
        magnitude = np.abs(spectra) + np.float32(TINY**0.5)
        first, second = magnitude[:, 0], magnitude[:, 1]
        phasor = spectra[:, 0] * spectra[:, 1].conj() / (first * second)
        return cls(np.log(first / second), np.stack([phasor.real, phasor.imag], axis=1), first**2 + second**2)


@dataclass(frozen=True, eq=False)
class RatioMixture(BinwiseModel):
    """The parameters of (6) with the density (8), each (bin, source). The prior is μ."""

    SOURCE_AXES: ClassVar = dict.fromkeys(("prior", "level", "phase", "alpha", "kappa"), 1)

    level: Real
    """log|r|, in nepers."""
    phase: Real
    """arg r, in radians."""
    alpha: Real
    """The scale α of the Laplace law, in nepers."""
    kappa: Real
    """The concentration of the von Mises law: (1 − β)/β."""
    weighting: float
    """The power of its magnitude by which each point counted in the fit."""

    def log_joint(self, ratios: Ratios) -> Real:
        """The logarithm of μ times the density (8), (bin, source, frame)."""
        mean = self.kappa[..., None] * np.stack([np.cos(self.phase), np.sin(self.phase)], axis=2)
        constant = np.log(self.prior / (2 * self.alpha * 2 * np.pi * i0e(self.kappa))) - self.kappa
        log_joint = np.abs(ratios.level[:, None] - self.level[..., None])
        log_joint *= -1 / self.alpha[..., None]
        log_joint += mean @ ratios.phasor
        log_joint += constant[..., None]
        return log_joint

    def band_posterior(self, spectra: Complex) -> Real:
        return normalised(self.log_joint(Ratios.of(spectra)))[0]  # (7)

    def filter(self, spectra: Complex) -> Filter:
        masks = self.posterior(spectra)
        return lambda spectra, mic: masks * spectra[:, mic, None]

    def steering(self, spectra: Complex, posterior: Real) -> Complex:
        ratio = np.exp(self.level + 1j * self.phase)
        return np.stack([ratio, np.ones_like(ratio)], axis=1)  # (3)

    def refitting(self, band: Band) -> Iterator[tuple[RatioMixture, float]]:
        return em(band, self.weighting)


n_steps = n_binwise_steps


def fit(problem: Problem, options: MbussOptions) -> Iterator[State]:
    return fit_binwise(problem, options, lambda band: em(band, options.weighting))


def em(band: Band, weighting: float) -> Iterator[tuple[RatioMixture, float]]:
    """Section 4. Each point counts in proportion to its magnitude to the power `weighting`."""
    ratios = Ratios.of(band.spectra)
    # EM does not mind the order of frames, and the weighted median needs them sorted.
    rising = np.argsort(ratios.level, axis=1)
    ratios = Ratios(*(_in_order(values, rising) for values in (ratios.level, ratios.phasor, ratios.power)))
    log_evidence = None if band.log_evidence is None else _in_order(band.log_evidence, rising)
    weights = ratios.power ** np.float32(weighting / 2)
    weights /= weights.mean(axis=1, keepdims=True)
    if band.masks is None:
        posterior = first_posterior(ratios, _drawn_frames(ratios.power**weighting, band.n_sources, band.rng))
    else:
        posterior = _in_order(band.masks, rising)
    while True:
        posterior *= weights[:, None]
        model = maximised(band.framing, ratios, posterior, weighting)
        log_joint = model.log_joint(ratios)
        if log_evidence is not None:
            log_joint += log_evidence
        posterior, log_likelihood = normalised(log_joint)  # (7)
        yield model, float(np.vdot(weights, log_likelihood))


def first_posterior(ratios: Ratios, frames: Index) -> Real:
    """Section 4.3, with r taken from `frames` (bin, source). By (5), the posterior goes as 1/d², not as d."""
    level, phasor = _in_order(ratios.level, frames), _in_order(ratios.phasor, frames)
    distance = np.cosh(ratios.level[:, None] - level[..., None]) - phasor.swapaxes(1, 2) @ ratios.phasor
    return normalised(-2 * np.log(np.maximum(distance, LEAST_DISTANCE)))[0]


def maximised(framing: Framing, ratios: Ratios, posterior: Real, weighting: float) -> RatioMixture:
    """Section 4.2, for frames in rising order of level."""
    running = np.cumsum(posterior, axis=2)
    mass = running[..., -1] + TINY
    level = _in_order(ratios.level, np.argmax(running >= running[..., -1:] / 2, axis=2))  # the weighted median
    deviation = np.abs(np.subtract(ratios.level[:, None], level[..., None], out=running), out=running)
    cosine, sine = np.moveaxis(posterior @ ratios.phasor.swapaxes(1, 2), 2, 0) / mass
    return RatioMixture(
        framing,
        prior=mass / mass.sum(axis=1, keepdims=True),
        level=level,
        phase=np.arctan2(sine, cosine),
        alpha=np.maximum(np.vecdot(posterior, deviation) / mass, LEAST_ALPHA),
        kappa=np.exp(np.interp(np.hypot(cosine, sine), *_kappa_table())).astype(np.float32),
        weighting=weighting,
    )


@cache
def _kappa_table() -> tuple[Real, Real]:
    """The mean cosine I₁(κ)/I₀(κ) against log κ: the paper's equation for β, tabulated."""
    kappa = np.geomspace(1e-3, MOST_KAPPA, 1000)
    return i1e(kappa) / i0e(kappa), np.log(kappa)


def _drawn_frames(odds: Real, count: int, rng: np.random.Generator) -> Index:
    """For each bin, `count` frames drawn without replacement by their odds (bin, frame)."""
    waits = rng.standard_exponential(odds.shape, np.float32) / odds
    return np.argsort(waits, axis=1)[:, np.arange(count) % odds.shape[1]]


def _in_order(values: Real, frames: Index) -> Real:
    """`values` (bin, frame) or (bin, any, frame) at each bin's own `frames`."""
    rows = np.arange(0, values.size, values.shape[-1]).reshape(*values.shape[:-1], 1)
    return np.take(values, rows + (frames if values.ndim == 2 else frames[:, None]))

"""Beamforming with posterior: what GEMBFP and EMBFP share.

Schwartz, Gannot and Habets, "Two model-based EM algorithms for blind source separation in noisy environments" (2017).
Each point holds stationary noise and at most one source, z = h x + v (3). Equation numbers are the paper's.

No matrix is needed per frame. With y the output of a source's MVDR beamformer and ζ the power of the noise in it,
both models' odds of that source against noise alone depend on the frame through |y|²/ζ only.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bssgui.dsp.arrays import TINY, Complex, Real, adjoint, power_of
from bssgui.dsp.beamformers import mvdr, steering_from_masks
from bssgui.dsp.covariance import loaded
from bssgui.methods.base import Filter
from bssgui.methods.binwise import Band, BinwiseModel, in_bands, normalised

LOADING = 1e-3
"""The share of its mean eigenvalue that is added to a covariance before it is inverted."""
ROUNDING = 3e-5
"""R_v is a difference in single precision, and must stay positive where the sources explain nearly all."""


class Moments(NamedTuple):
    """What an E-step finds, over frames."""

    prior: Real
    """The mean posterior (bin, class)."""
    cross: Complex
    """The mean of w z x*, (bin, mic, source)."""
    power: Real
    """The mean of w E|x|², (bin, source)."""
    covariance: Complex
    """The mean of z zᴴ (51), (bin, mic, mic)."""


class Parameters(NamedTuple):
    """The set θ of (6), with the sources' mean power."""

    prior: Real
    transfer: Complex
    power: Real
    noise: Complex


@dataclass(frozen=True, eq=False)
class Beamformers(BinwiseModel):
    """The prior p has the sources, then noise alone."""

    SOURCE_AXES: ClassVar = {"prior": 1, "transfer": 2, "power": 1}

    transfer: Complex
    """h, (bin, mic, source). Its scale is free, so a source's image is h x."""
    power: Real
    """The mean of w E|x|², (bin, source)."""
    noise: Complex
    """R_v, (bin, mic, mic)."""

    @abstractmethod
    def log_odds(self, snr: Real) -> tuple[Real, Real | None]:
        """From |y|²/ζ, the log-likelihood ratio of each source against noise alone, and the Wiener gain if any."""

    @property
    def minimised(self) -> Complex:
        """The covariance whose power the beamformers minimise."""
        return self.noise

    def heard_gain(self, expect: Callable[[], Expected]) -> Real | None:
        """What the beamformers' output is multiplied by, (bin, source, frame). `expect` runs the E-step."""
        return expect().posterior[:, :-1]

    @property
    def covariance(self) -> Complex:
        """Of the mixture."""
        return self.noise + (self.transfer * self.power[:, None]) @ adjoint(self.transfer)

    def band_posterior(self, spectra: Complex) -> Real:
        return self._expected(spectra, self._precision()).posterior

    def steering(self, spectra: Complex, posterior: Real) -> Complex:
        return self.transfer

    def filter(self, spectra: Complex) -> Filter:
        n_sources = self.power.shape[1]

        def prepare(bins: slice) -> tuple[Complex, Real | None]:
            band = self.band(bins)
            precision = band._precision()
            gain = self.heard_gain(lambda: band._expected(spectra[bins], precision))
            return mvdr(band.transfer, precision)[0], gain

        bands = dict(in_bands(lambda bins: (bins.start, prepare(bins)), spectra))

        def apply(heard: Complex, mic: int) -> Complex:
            images = np.empty((len(heard), n_sources, heard.shape[2]), np.complex64)

            def band(bins: slice) -> None:
                filters, gain = bands[bins.start]
                np.matmul(filters * self.transfer[bins, mic, :, None], heard[bins], out=images[bins])  # (20)
                if gain is not None:
                    images[bins] *= gain  # (30)

            in_bands(band, spectra)
            return images

        return apply

    def refitting(self, band: Band) -> Iterator[tuple[Self, float]]:
        return em(band, lambda theta: replace(self, **theta._asdict()))

    def iterated(self, band: Band, covariance: Complex) -> tuple[Moments, float]:
        """The E-step, and this model's log-likelihood summed over the band."""
        precision = self._precision()
        expected = self._expected(band.spectra, precision, band.log_evidence)
        n_bins, n_mics, n_frames = band.spectra.shape
        of_noise = np.linalg.slogdet(precision)[1].sum() - np.vdot(precision, covariance).real  # (28)
        log_likelihood = expected.log_likelihood + n_frames * (of_noise - n_bins * n_mics * np.log(np.pi))
        return expected.moments(band.spectra, covariance), float(log_likelihood)

    def _precision(self) -> Complex:
        return np.linalg.inv(loaded(self.minimised, LOADING))

    def _expected(self, spectra: Complex, precision: Complex, log_evidence: Real | None = None) -> Expected:
        return expected(spectra, self.prior, self.transfer, precision, self.log_odds, log_evidence)


class Expected(NamedTuple):
    """An E-step. Arrays are (bin, source, frame) unless said."""

    posterior: Real
    """w, with noise alone as a last class."""
    output: Complex
    """y, of the MVDR beamformers."""
    snr: Real
    """|y|²/ζ."""
    zeta: Real
    """(bin, source, 1)."""
    gain: Real | None
    """Of the single-channel Wiener filter in (32); None where x is y itself."""
    log_likelihood: float
    """Against that of noise alone, summed."""

    def weight(self) -> Real:
        """w x/y."""
        return self.posterior[:, :-1] if self.gain is None else self.posterior[:, :-1] * self.gain

    def moments(self, spectra: Complex, covariance: Complex) -> Moments:
        weight, n_frames = self.weight(), spectra.shape[2]
        weighted = self.output * weight
        cross = spectra @ np.conjugate(weighted, out=weighted).swapaxes(1, 2)
        # E|x|² is |G y|² + G ζ (33, 34). The paper folds w into x and then weights by it again; once is the true EM.
        power = np.vecdot(weight, self.snr if self.gain is None else self.gain * self.snr + 1) * self.zeta[..., 0]
        return Moments(self.posterior.mean(axis=2), cross / n_frames, power / n_frames, covariance)


def expected(
    spectra: Complex,
    prior: Real,
    transfer: Complex,
    precision: Complex,
    log_odds: Callable[[Real], tuple[Real, Real | None]],
    log_evidence: Real | None,
) -> Expected:
    filters, zeta = mvdr(transfer, precision)  # (21)
    output = filters @ spectra  # (20)
    snr = power_of(output)
    snr *= 1 / zeta
    odds, gain = log_odds(snr)
    log_prior = np.log(prior + TINY)[..., None]
    log_joint = np.empty((*prior.shape, spectra.shape[2]), np.float32)
    np.add(odds, log_prior[:, :-1], out=log_joint[:, :-1])
    log_joint[:, -1] = log_prior[:, -1]
    if log_evidence is not None:
        log_joint[:, :-1] += log_evidence
    posterior, log_likelihood = normalised(log_joint)  # (17), (27)
    return Expected(posterior, output, snr, zeta, gain, float(log_likelihood.sum()))


def maximised(moments: Moments) -> Parameters:
    """The M-step: (23) to (25), or (36) to (38)."""
    power = moments.power + TINY
    transfer = moments.cross / power[:, None]
    # The beamformers pass h unchanged, so its scale would drift for ever: keep it in x.
    scale = np.linalg.norm(transfer, axis=1)
    lost = scale < TINY**0.5
    noise = loaded(moments.covariance, ROUNDING).astype(np.complex64) - transfer @ adjoint(moments.cross)
    transfer = np.where(lost[:, None], transfer.shape[1] ** -0.5, transfer / (scale[:, None] + TINY))
    return Parameters(moments.prior, transfer, power * scale**2, noise)


def covariance_of(spectra: Complex) -> Complex:
    return spectra @ adjoint(spectra) / spectra.shape[2]  # (51)


def paper_start(band: Band, covariance: Complex) -> Moments:
    """(47) to (55), with each frequency at unit power: as printed, the start depends on the recording's level."""
    n_mics, n_sources = covariance.shape[1], band.n_sources
    level = np.einsum("bii->b", covariance).real[:, None, None] / n_mics + TINY
    values, vectors = np.linalg.eigh(loaded(covariance) / level)
    values, vectors = values[:, ::-1][:, :n_sources], vectors[:, :, ::-1][:, :, :n_sources]
    # (55) leaves the phases of the eigenvectors open. A quarter turn apart, they tell two equal talkers apart best.
    vectors = vectors * np.exp(-1j * np.angle(vectors[:, :1])) * 1j ** np.arange(n_sources)
    transfer = vectors @ np.fft.fft(np.eye(n_sources)) / np.sqrt(values.sum(axis=1))[:, None, None]  # meets (54)
    gain = (n_sources / values.sum(axis=1)).astype(np.float32)[:, None, None]  # hᴴh

    def log_odds(snr: Real) -> tuple[Real, None]:
        return snr * (gain / (1 + gain)) - np.log1p(gain), None  # (49)

    prior = np.full((len(covariance), n_sources + 1), 1 / (n_sources + 1), np.float32)
    first = expected(band.spectra, prior, transfer, np.eye(n_mics) / level, log_odds, band.log_evidence)  # (48), (50)
    return first.moments(band.spectra, covariance)


def masks_start(band: Band, masks: Real, covariance: Complex) -> Moments:
    """Steer at what each mask picks out, and take the first posterior from beamformers that minimise all else."""
    invertible = loaded(covariance, LOADING)
    transfer = steering_from_masks(band.spectra, masks, invertible)
    prior = np.full((len(covariance), band.n_sources + 1), 1 / (band.n_sources + 1), np.float32)
    first = expected(
        band.spectra, prior, transfer, np.linalg.inv(invertible), lambda snr: (snr, None), band.log_evidence
    )
    return first.moments(band.spectra, covariance)


def em[M: Beamformers](band: Band, model_of: Callable[[Parameters], M]) -> Iterator[tuple[M, float]]:
    covariance = covariance_of(band.spectra)
    moments = paper_start(band, covariance) if band.masks is None else masks_start(band, band.masks, covariance)
    while True:
        model = model_of(maximised(moments))
        moments, log_likelihood = model.iterated(band, covariance)
        yield model, log_likelihood

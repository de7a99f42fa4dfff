"""Multichannel non-negative matrix factorisation (Ozerov and Févotte, 2010; FastMNMF, Sekiguchi et al., 2020).

Each voice's variances are a sum of a few spectra, each with its own strength in time. From a random start the model
sticks in poor optima, so it starts from spatial clustering.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bssgui.dsp.arrays import TINY, Complex, Real
from bssgui.dsp.stft import Framing
from bssgui.methods import cacgmm
from bssgui.methods.base import Problem, State
from bssgui.methods.catalogue import MnmfOptions
from bssgui.methods.gaussian import LEAST_VARIANCE, Gaussian, seats_of, started
from bssgui.methods.pacing import Work, finished, paced
from bssgui.methods.points import Band, Points, joined
from bssgui.methods.spatial import BandModel, Spatial, with_noise

_START_ROUNDS = 30
_ADAPT_ITERATIONS = 8


@dataclass(frozen=True, eq=False)
class Factorised(Gaussian):
    bases: Real
    """(source, bin, basis)."""
    strengths: Real
    """(source, basis, frame)."""

    def first_variances(self, band: Band, model: BandModel) -> Real:
        return with_noise((self.bases[:, band.bins] @ self.strengths).swapaxes(0, 1) + np.float32(LEAST_VARIANCE))

    def adapted(self, spectra: Complex) -> Self:
        points = Points(self.framing, spectra, self.whitener)
        spatial, activity = self.followed(points)
        bases, strengths = finished(_factors(points, spatial, activity, self.bases))
        start = replace(self, spatial=spatial, bases=bases, strengths=strengths)
        return finished(start.improved(points, _ADAPT_ITERATIONS))

    def improved(self, points: Points, iterations: int) -> Work[Self]:
        model = self
        for _ in range(iterations):
            model, log_likelihood = yield from model._stepped(points)
            yield State("Factorising", 0.0, model, log_likelihood)
        return model

    def _stepped(self, points: Points) -> Work[tuple[Self, float]]:
        up, down = np.empty((2, len(self.bases), points.n_bins, points.n_frames), np.float32)

        def step(band: Band) -> tuple[np.ndarray, ...]:
            model = self.spatial.at(band)
            variances = self.first_variances(band, model)

            def note(*slopes: Real) -> Real:
                up[:, band.bins], down[:, band.bins] = (each[:, :-1].swapaxes(0, 1) for each in slopes)
                return variances

            return model.step(variances, note)

        log_likelihoods, *statistics = joined((yield from points.sweep(step)))
        spatial = self.spatial.updated(statistics)
        yield None
        over_frames, over_bins = self.strengths.swapaxes(1, 2), self.bases.swapaxes(1, 2)
        bases = self.bases * _ratio(up @ over_frames, down @ over_frames) ** 0.5
        strengths = self.strengths * _ratio(over_bins @ up, over_bins @ down) ** 0.5
        return replace(self, spatial=spatial, bases=bases, strengths=strengths), log_likelihoods.mean()


def fit(problem: Problem, options: MnmfOptions) -> Iterator[State]:
    return paced(_separated(problem, options), n_steps(problem.n_sources, problem.mixture.n_mics, options))


def n_steps(n_sources: int, n_mics: int, options: MnmfOptions) -> int:
    return cacgmm.n_models(n_sources, n_mics) + options.iterations


def _separated(problem: Problem, options: MnmfOptions) -> Work[Factorised]:
    framing = Framing.lasting(options.frame_ms / 1000, problem.mixture.sample_rate)
    points, activity = yield from cacgmm.clustered_points(problem, framing)
    spatial, seats = (yield from started(points, activity)), (yield from seats_of(points, activity))
    guess = problem.rng.random((problem.n_sources, points.n_bins, options.bases), np.float32) + np.float32(0.1)
    bases, strengths = yield from _factors(points, spatial, activity, guess)
    model = Factorised(framing, points.whitener, spatial, seats, bases, strengths)
    return (yield from model.improved(points, options.iterations))


def _factors(points: Points, spatial: Spatial, activity: Real, bases: Real) -> Work[tuple[Real, Real]]:
    """Bases and strengths close to the variances that `activity` implies (Lee and Seung's rule for divergence)."""
    parts = yield from points.sweep(lambda band: spatial.at(band).variances(activity[band.rows])[:, :-1].swapaxes(0, 1))
    target = np.concatenate(parts, axis=1)
    strengths: Real = np.ones((len(bases), bases.shape[2], points.n_frames), np.float32)
    for _ in range(_START_ROUNDS):
        strengths = strengths * _ratio(
            bases.swapaxes(1, 2) @ _ratio(target, bases @ strengths), bases.sum(axis=1)[..., None]
        )
        yield None
        bases = bases * _ratio(
            _ratio(target, bases @ strengths) @ strengths.swapaxes(1, 2), strengths.sum(axis=2)[:, None]
        )
    return bases, strengths


def _ratio(above: Real, below: Real) -> Real:
    return above / (below + np.float32(TINY))

"""The default method: spatial clustering, then a Gaussian model of the sound that starts from it (docs/auto.md).

A voice's variance at a point is estimated from that point and the eight around it. Unlike a factorisation, this follows
any speech, and needs nothing to be learnt first.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bssgui.dsp.arrays import Complex, Real
from bssgui.dsp.stft import Framing
from bssgui.methods import cacgmm
from bssgui.methods.base import Filter, Problem, State
from bssgui.methods.gaussian import LEAST_VARIANCE, Gaussian, seats_of, started
from bssgui.methods.options import Options
from bssgui.methods.pacing import Work, finished, paced
from bssgui.methods.points import Band, Points, joined
from bssgui.methods.spatial import BandModel, local_mean
from bssgui.methods.wiener import wiener_filter


@dataclass(frozen=True)
class _Plan:
    frame_s: float
    iterations: int
    renewals: int
    """Of the variances, before they are heard."""
    steadied: bool


# With a microphone for each talker, the more echo a frame holds the better. With fewer, the voices must not overlap
# much within a frame, and no fixed filter can null them all.
_ROOMY = _Plan(0.512, iterations=6, renewals=3, steadied=True)
_CROWDED = _Plan(0.192, iterations=4, renewals=5, steadied=False)
_ADAPT_ITERATIONS = 5
_SHORTEST_FRAME_S = 0.032
_FEWEST_FRAME_LENGTHS = 12  # in the recording, to learn from


@dataclass(frozen=True, eq=False)
class Refined(Gaussian):
    """The variances are too many to keep. They are found again from `activity` whenever they are needed."""

    activity: Real
    """(row, source, frame): each source's share, as the clustering found it."""

    def first_variances(self, band: Band, model: BandModel) -> Real:
        return model.variances(self.activity[band.rows])

    def filter(self, spectra: Complex) -> Filter:
        plan = _plan(self.activity.shape[1], spectra.shape[1])

        def variances_of(band: Band) -> Real:
            model = self.spatial.at(band)
            variances = self.first_variances(band, model)
            for _ in range(plan.renewals):
                variances = _renewed(variances, *model.slopes(variances))
            return variances

        return wiener_filter(self.points(spectra), self.spatial, variances_of, steadied=plan.steadied)

    def adapted(self, spectra: Complex) -> Self:
        points = Points(self.framing, spectra, self.whitener)
        spatial, activity = self.followed(points)
        start = replace(self, spatial=spatial, activity=activity)
        return finished(start.improved(points, _ADAPT_ITERATIONS))

    def improved(self, points: Points, iterations: int) -> Work[Self]:
        """Update the spatial model and the variances by turns."""
        spatial = self.spatial
        kept: dict[int, Real] = {}

        def step(band: Band) -> tuple[np.ndarray, ...]:
            model, key = spatial.at(band), band.bins.start
            variances = kept[key] if key in kept else self.first_variances(band, model)

            def renew(up: Real, down: Real) -> Real:
                kept[key] = _renewed(variances, up, down)
                return kept[key]

            return model.step(variances, renew)

        for _ in range(iterations):
            log_likelihoods, *statistics = joined((yield from points.sweep(step)))
            spatial = spatial.updated(statistics)
            yield State("Refining", 0.0, replace(self, spatial=spatial), log_likelihoods.mean())
        return replace(self, spatial=spatial)


def fit(problem: Problem, options: Options) -> Iterator[State]:
    plan = _plan(problem.n_sources, problem.mixture.n_mics)
    return paced(_separated(problem, plan), n_steps(problem.n_sources, problem.mixture.n_mics, options))


def n_steps(n_sources: int, n_mics: int, options: Options) -> int:
    return cacgmm.n_models(n_sources, n_mics) + _plan(n_sources, n_mics).iterations


def _plan(n_sources: int, n_mics: int) -> _Plan:
    return _CROWDED if n_sources > n_mics else _ROOMY


def _separated(problem: Problem, plan: _Plan) -> Work[Refined]:
    mixture, frame_s = problem.mixture, plan.frame_s
    sounding_s = np.count_nonzero(mixture.samples.any(axis=0)) / mixture.sample_rate
    while frame_s * _FEWEST_FRAME_LENGTHS > sounding_s and frame_s / 2 >= _SHORTEST_FRAME_S:
        frame_s /= 2
    points, activity = yield from cacgmm.clustered_points(problem, Framing.lasting(frame_s, mixture.sample_rate))
    spatial, seats = (yield from started(points, activity)), (yield from seats_of(points, activity))
    model = Refined(points.framing, points.whitener, spatial, seats, activity)
    return (yield from model.improved(points, plan.iterations))


def _renewed(variances: Real, up: Real, down: Real) -> Real:
    """Magnitudes are averaged, not powers, so that a loud point does not drown its neighbours."""
    up /= down
    up *= variances
    renewed = local_mean(np.sqrt(up, out=up))
    renewed *= renewed
    renewed += np.float32(LEAST_VARIANCE)
    renewed[:, -1] = 1
    return renewed

"""EM for a mixture of complex angular central Gaussians (cACGMM; Ito, Araki and Nakatani, 2016).

At each frequency a class has a shape matrix B, and the direction of a point z has the density 1 / (det B · (zᴴB⁻¹z)ⁿ)
for n components. The classes' weights vary in time and are shared between frequencies, which holds the sources in one
order.
"""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Self

import numpy as np

from bssgui.dsp.alignment import aligning, best_orders, reordered
from bssgui.dsp.arrays import Complex, Real
from bssgui.dsp.outer import unit_precisions
from bssgui.dsp.whitening import steering_vectors
from bssgui.methods.activity import shares, sharpened
from bssgui.methods.base import Filter, Model, State
from bssgui.methods.pacing import Work, finished
from bssgui.methods.points import ROW_HZ, Band, Points, joined

_LOADING = 1e-3
_ROWS_PER_WEIGHT = 2
_NEARBY_HZ = 100.0
_FAR_SHARE = 0.1  # of a weight that comes from all frequencies, however far
_LEAST_WEIGHT = 1e-3
_NOISE_WEIGHT = 0.25
_LEVEL_POWER = 0.75  # below 1, so that one loud point does not speak for its whole row
_LISTENING, _FOLLOWING = 2, 3  # iterations on new frames: with the old shapes, then with shapes that move
_PRESENT = 0.45  # the share of some frame that a source holds if it speaks at all
_PRIOR_FRAMES = 0.15  # what a fitted shape counts for when it is adapted to other frames


class Sharing(Enum):
    """Which frequencies a class's weight is taken from."""

    ALL = "all"
    NEARBY = "nearby"
    NONE = "none"
    """Equal weights, so that each frequency finds its own clusters."""


@dataclass(frozen=True, eq=False)
class Clusters(Model):
    n_sources: int
    whitener: Complex
    """(bin, component, mic)."""
    shapes: Real
    """(bin, class, component²), packed, at any scale."""
    weights: Real
    """(row of weights, class, frame)."""

    def posterior(self, spectra: Complex) -> Real:
        points, e_step = Points(self.framing, spectra, self.whitener, keep=False), _EStep(self)
        return np.concatenate(finished(points.sweep(e_step.posterior)))

    def filter(self, spectra: Complex) -> Filter:
        masks = self.posterior(spectra)[:, : self.n_sources]
        return lambda spectra, mic: masks * spectra[:, mic, None]

    def adapted(self, spectra: Complex) -> Self:
        clustering = Clustering.following(Points(self.framing, spectra, self.whitener), self.n_sources, self.shapes)
        return replace(self, shapes=clustering.shapes, weights=clustering.weights(Sharing.NEARBY))

    def steering(self, spectra: Complex, posterior: Real) -> Complex:
        return steering_vectors(self.whitener, self.shapes[:, : self.n_sources])


@dataclass
class Clustering:
    """A clustering in progress."""

    points: Points
    n_sources: int
    shapes: Real
    activity: Real
    """(row, class, frame): the mean posterior."""
    evidence: Real | float = 1.0
    """(class, frame): what the user's marks say of each class's odds."""
    prior: Real | float = 0.0
    """Packed like `shapes`, and added to them at each M-step."""

    @classmethod
    def started(cls, points: Points, activity: Real, *, with_noise: bool) -> Work[Self]:
        """Start from the sources' `activity` (row or 1, source, frame). A noise class starts from the quiet points."""
        activity = np.broadcast_to(activity, (points.n_rows, *activity.shape[1:]))

        def scatter(band: Band) -> Real:
            weights = activity[band.rows] * band.loudness
            if with_noise:
                weights = np.concatenate([weights, band.quietness], axis=1)
            return band.scatter(weights / band.power)

        shapes = np.concatenate((yield from points.sweep(scatter)))
        start = shares(activity)
        if with_noise:
            start = shares(np.concatenate([start, np.full_like(start[:, :1], _NOISE_WEIGHT)], axis=1))
        return cls(points, activity.shape[1], shapes, start)

    @classmethod
    def following(cls, points: Points, n_sources: int, shapes: Real) -> Self:
        """Cluster new frames from the `shapes` fitted to others. A class that is silent in them keeps its shape."""
        n_classes, n_components = shapes.shape[1], points.n_components
        prior = shapes * (_PRIOR_FRAMES / n_components / unit_precisions(shapes, _LOADING)[1])
        activity = np.full((points.n_rows, n_classes, points.n_frames), 1 / n_classes, np.float32)
        clustering = cls(points, n_sources, shapes, activity, prior=prior)
        for iteration in range(_LISTENING + _FOLLOWING):
            finished(clustering.iterate(1, Sharing.ALL))
            if iteration < _LISTENING:
                clustering.shapes = shapes
            if iteration == _LISTENING - 1:
                # Whoever holds no frame is probably absent, and must not take over bands of a talker who has moved.
                peaks = clustering.activity.mean(axis=0).max(axis=1, keepdims=True)
                peaks[n_sources:] = 1
                clustering.evidence = np.minimum(peaks / _PRESENT, 1) ** 4
            # A source that is absent must lose its weight quickly, or it would learn the echoes of one that speaks.
            pooled: Real = clustering.activity.mean(axis=0, keepdims=True)
            sources = pooled[:, :n_sources]
            sources[:] = sharpened(sources) * sources.sum(axis=1, keepdims=True)
            clustering.activity = np.broadcast_to(pooled, clustering.activity.shape)
        finished(clustering.iterate(1, Sharing.NEARBY))
        return clustering

    def weights(self, sharing: Sharing) -> Real:
        """(row of weights, class, frame)."""
        n_rows, n_classes, n_frames = self.activity.shape
        rows = np.arange(n_rows, dtype=np.float32)
        centres = rows[::_ROWS_PER_WEIGHT, None] + np.float32((_ROWS_PER_WEIGHT - 1) / 2)
        if sharing is Sharing.NONE:
            weights: Real = np.ones((1, n_classes, n_frames), np.float32)
        elif sharing is Sharing.ALL:
            weights = self.activity.mean(axis=0, keepdims=True)
        else:
            nearness = np.exp(-np.minimum(np.abs(centres - rows) * np.float32(ROW_HZ / _NEARBY_HZ), 20))
            nearness = nearness * ((1 - _FAR_SHARE) / nearness.sum(axis=1, keepdims=True)) + _FAR_SHARE / n_rows
            weights = (nearness @ self.activity.reshape(n_rows, -1)).reshape(-1, n_classes, n_frames)
        return shares((weights + _LEAST_WEIGHT) * self.evidence)

    def iterate(self, iterations: int, sharing: Sharing, stage: str = "") -> Work[None]:
        for _ in range(iterations):
            model = self._model(sharing)
            results = yield from self.points.sweep(_EStep(model).statistics)
            scatter, self.activity, log_likelihoods = joined(results)
            self.shapes = scatter + self.prior
            # Under equal weights the likelihood is not comparable with the rest of the stage.
            yield State(stage, 0.0, model, None if sharing is Sharing.NONE else log_likelihoods.mean())

    def align(self, marked: Real, stage: str) -> Work[None]:
        """Put every frequency's sources in one order, judged by its own clusters alone."""
        points, sources = self.points, slice(self.n_sources)
        e_step = _EStep(self._model(Sharing.NONE))

        def cues(band: Band) -> tuple[Real, Complex]:
            posterior, spectra = e_step.posterior(band), points.spectra[band.bins]
            cross = spectra * (spectra[:, :1].conj() / band.power)
            return posterior, cross @ np.square(posterior[:, sources]).swapaxes(1, 2)

        posterior, steering = joined((yield from points.sweep(cues)))
        hertz = points.framing.hertz[: points.n_bins]
        for order in aligning(posterior[:, sources], steering, hertz):  # noqa: B007
            yield None
        if marked.any():  # they only name the sources: at any one frequency, overlap would mislead them
            heard = reordered(posterior[:, sources], order).mean(axis=0)
            fit = heard @ (marked / np.maximum(marked.sum(axis=1, keepdims=True), 1)).T
            order = order[:, best_orders(fit[None])[0]]
        self.shapes, posterior = reordered(self.shapes, order), reordered(posterior, order)
        self.activity = np.concatenate((yield from points.sweep(lambda band: band.pooled(posterior[band.bins]))))
        yield State(stage, 0.0, self._model(Sharing.NONE), reorder=order)

    def levels(self) -> Work[Real]:
        """How much of each row's sound is each class's (row, class, frame), at any scale."""
        e_step = _EStep(self._model(Sharing.NEARBY))

        def level(band: Band) -> Real:
            return band.pooled(e_step.posterior(band) * band.power**_LEVEL_POWER)

        return np.concatenate((yield from self.points.sweep(level)))

    def _model(self, sharing: Sharing) -> Clusters:
        points = self.points
        return Clusters(points.framing, self.n_sources, points.whitener, self.shapes, self.weights(sharing))


class _EStep:
    def __init__(self, model: Clusters) -> None:
        self._precisions, self._weights = unit_precisions(model.shapes, _LOADING)[0], model.weights
        self._has_noise = model.shapes.shape[1] > model.n_sources

    def posterior(self, band: Band) -> Real:
        joint, _, _ = self._joint(band)
        joint *= 1 / joint.sum(axis=1, keepdims=True)
        return joint

    def statistics(self, band: Band) -> tuple[Real, Real, Real]:
        """What the M-step needs: the new shapes, the activity, and each bin's mean log-likelihood."""
        posterior, closeness, nearest = self._joint(band)
        total = posterior.sum(axis=1, keepdims=True)
        posterior *= 1 / total
        log_likelihoods = np.log(total) - band.n_components * np.log(nearest / (band.n_components * band.power))
        closeness *= posterior
        closeness *= band.loudness / nearest
        return band.scatter(closeness), band.pooled(posterior), log_likelihoods.mean(axis=(1, 2))

    def _joint(self, band: Band) -> tuple[Real, Real, Real]:
        """Weight times density and 1 / zᴴB⁻¹z, both against the nearest class, so that no power overflows."""
        distances = self._precisions[band.bins] @ band.products
        nearest = distances.min(axis=1, keepdims=True)
        closeness = np.divide(nearest, distances, out=distances)
        joint = closeness**band.n_components
        joint *= self._weights[band.rows // _ROWS_PER_WEIGHT] if len(self._weights) > 1 else self._weights
        if self._has_noise:  # or else it would take the talkers' echoes, which are as diffuse as noise
            joint[:, -1:] *= band.quietness
        return joint, closeness, nearest

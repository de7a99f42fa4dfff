"""What the papers' methods share: EM at each frequency on its own, then one order of sources for all frequencies.

A method supplies its EM as a generator over a band of frequencies. The bands are stepped together on all cores.
"""

from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Any, ClassVar, Self

import numpy as np

from bssgui.dsp.alignment import aligning, reordered, shared_activity
from bssgui.dsp.arrays import Complex, Index, Real
from bssgui.dsp.parallel import map_slices, slices
from bssgui.dsp.stft import Framing
from bssgui.methods import cacgmm
from bssgui.methods.base import Model, Problem, State
from bssgui.methods.catalogue import PaperOptions

_BAND_POINTS = 1 << 15  # time-frequency points: few enough for a band's arrays to stay in cache
_BURST_VALUES = 8_000_000  # spectral values that are worked on between two chances to cancel
_UNMARKED = 1e-3  # the odds of a source in frames that are marked for others alone
_LEAST_LOG_ODDS = -60.0  # below this, products of probabilities become denormal and slow
_ADAPTING_ITERATIONS = 3
_ANCHORED_HZ = (150.0, 1200.0)  # speech is strong here, and a talker's small movements change little
_HEARD = 0.06  # the share of a block's frames that a source must lead to be fitted again; leakage leads about 0.03


@dataclass(frozen=True, eq=False)
class BinwiseModel(Model):
    """A model whose arrays all have frequency as their first axis."""

    SOURCE_AXES: ClassVar[dict[str, int]]
    """The axis of sources in each field that has one."""

    prior: Real
    """(bin, class)."""

    @abstractmethod
    def band_posterior(self, spectra: Complex) -> Real:
        """`posterior`, on one thread."""

    @abstractmethod
    def refitting(self, band: Band) -> Iterator[tuple[Any, float]]:
        """The EM that made this model, with the same options, on other data."""

    def posterior(self, spectra: Complex) -> Real:
        return np.concatenate(in_bands(lambda bins: self.band(bins).band_posterior(spectra[bins]), spectra))

    def reordered(self, order: Index) -> Self:
        """The same model, in which source s is this one's source `order[bin, s]`."""
        axes = self.SOURCE_AXES.items()
        arrays: dict[str, Any] = {name: reordered(getattr(self, name), order, axis) for name, axis in axes}
        return replace(self, **arrays)

    def adapted(self, spectra: Complex) -> Self:
        """Fit again, from this model's masks, the sources that are heard. A silent one would take another's voice."""
        hertz = self.framing.hertz[: len(spectra)]
        posterior = self.posterior(spectra)[:, : self.n_sources]
        heard = _heard(posterior, spectra[:, 0], hertz)
        if not len(heard):
            return self
        masks = shared_activity(posterior[:, heard], spectra[:, 0], hertz)

        def adapt(bins: slice) -> Any:
            start = masks[bins] if len(heard) > 1 else None
            log_evidence = np.log(len(heard) * masks[bins])
            band = Band(self.framing, spectra[bins], len(heard), np.random.default_rng(0), start, log_evidence)
            model, _ = next(islice(self.refitting(band), _ADAPTING_ITERATIONS - 1, None))
            return self.band(bins)._taking(model, heard)

        return self.joined(in_bands(adapt, spectra))

    def _taking(self, other: Self, sources: Index) -> Self:
        """`other`, a model of just `sources`, with this one's other sources added in their places."""
        arrays = {}
        for name, axis in self.SOURCE_AXES.items():
            arrays[name] = getattr(self, name).copy()
            classes = [*sources, *range(self.n_sources, arrays[name].shape[axis])]
            np.moveaxis(arrays[name], axis, 0)[classes] = np.moveaxis(getattr(other, name), axis, 0)
        arrays["prior"] /= arrays["prior"].sum(axis=1, keepdims=True)
        return replace(other, **arrays)

    @property
    def n_sources(self) -> int:
        return min(getattr(self, name).shape[axis] for name, axis in self.SOURCE_AXES.items())

    def band(self, bins: slice) -> Self:
        return replace(self, **{name: getattr(self, name)[bins] for name in self._array_names()})

    @classmethod
    def joined(cls, bands: Sequence[Self]) -> Self:
        names = bands[0]._array_names()
        arrays: dict[str, Any] = {name: np.concatenate([getattr(band, name) for band in bands]) for name in names}
        return replace(bands[0], **arrays)

    def _array_names(self) -> list[str]:
        return [item.name for item in fields(self) if isinstance(getattr(self, item.name), np.ndarray)]


@dataclass(frozen=True, eq=False)
class Band:
    """What a method's EM is given."""

    framing: Framing
    spectra: Complex
    n_sources: int
    rng: np.random.Generator
    masks: Real | None
    """(bin, source, frame) to start from, in place of the paper's start."""
    log_evidence: Real | None
    """(bin, source, frame): what is known of each point from elsewhere. The E-step adds it to the log prior."""


Em = Callable[[Band], Iterator[tuple[BinwiseModel, float]]]
"""Yields without end the model after each iteration, and its log-likelihood summed over the band."""


def in_bands[T](work: Callable[[slice], T], spectra: Complex) -> list[T]:
    return map_slices(work, len(spectra), _band_width(spectra))


def normalised(log_joint: Real) -> tuple[Real, Real]:
    """The posterior from log-probabilities (bin, class, frame), made in their place, and the log-likelihoods."""
    largest = log_joint.max(axis=1, keepdims=True)  # Schwartz eq. 58, with the shift that prevents overflow
    log_joint -= largest
    posterior = np.exp(np.maximum(log_joint, _LEAST_LOG_ODDS, out=log_joint), out=log_joint)
    total = posterior.sum(axis=1, keepdims=True)
    posterior /= total
    return posterior, np.log(total) + largest


def fit_binwise(problem: Problem, options: PaperOptions, em: Em) -> Iterator[State]:
    """Run `em`, align its sources, and run it again from what the aligned frequencies agree on."""
    framing = Framing.lasting(options.frame_ms / 1000, problem.mixture.sample_rate)
    yield State("Starting", 0.0)
    sounding = problem.mixture.spectra(framing)
    spectra, marked = sounding.speech, problem.marked(framing)
    evidence = np.where(marked.any(axis=0), np.maximum(marked, _UNMARKED), 1)[None] if marked.any() else None
    clusters = options.start == "clustering"
    aligns = _aligns(problem.n_sources, options)
    refits = options.refit_iterations if aligns else 0
    fits = _Fits(problem, framing, em, 0.5 * clusters, options.iterations + aligns + refits)

    masks = None
    if clusters:
        for state in cacgmm.cluster(problem, framing):
            yield replace(state, fraction=fits.first_fraction * state.fraction)
        assert state.model is not None
        masks = state.model.posterior(spectra)[:, : problem.n_sources]
    elif evidence is not None and np.count_nonzero(~marked.any(axis=1)) <= 1:
        # Enough is marked to tell every source apart: one without marks gets the frames that are left.
        masks = np.where(marked.any(axis=1, keepdims=True), marked, ~marked.any(axis=0))[None] + np.float32(_UNMARKED)
    model, log_likelihood = yield from fits.run("EM", options.iterations, masks, evidence)
    if not aligns:
        return

    posterior = model.posterior(spectra)[:, : problem.n_sources]
    steering = model.steering(spectra, posterior)
    for order in aligning(posterior, steering, sounding.hertz, None if evidence is None else marked):  # noqa: B007
        yield State("Aligning", fits.fraction)
    fits.done += 1
    posterior = reordered(posterior, order)
    yield State("Aligning", fits.fraction, model.reordered(order), log_likelihood, order)
    if refits:
        masks = shared_activity(posterior, spectra[:, 0], sounding.hertz)
        del posterior
        yield State("EM after alignment", fits.fraction)
        if evidence is not None:
            masks *= evidence
        masks /= masks.mean(axis=1, keepdims=True)  # evidence for one source over another, not against the noise
        yield from fits.run("EM after alignment", refits, masks, masks)


def n_binwise_steps(n_sources: int, n_mics: int, options: PaperOptions) -> int:
    start = cacgmm.n_models(n_sources, n_mics) if options.start == "clustering" else 0
    return start + options.iterations + _aligns(n_sources, options) * (1 + options.refit_iterations)


def _aligns(n_sources: int, options: PaperOptions) -> bool:
    return options.alignment and options.start != "clustering" and n_sources > 1


@dataclass
class _Fits:
    """Steps a method's EM in every band, and counts the iterations for the progress bar."""

    problem: Problem
    framing: Framing
    em: Em
    first_fraction: float
    total: int
    done: int = 0

    @property
    def fraction(self) -> float:
        return self.first_fraction + (1 - self.first_fraction) * self.done / self.total

    def run(
        self, stage: str, iterations: int, masks: Real | None, evidence: Real | None
    ) -> Generator[State, None, tuple[BinwiseModel, float]]:
        spectra, n_sources = self.problem.mixture.spectra(self.framing).speech, self.problem.n_sources
        n_bins, n_mics, n_frames = spectra.shape

        def cut(values: Real, bins: slice) -> Real:
            return np.broadcast_to(values, (n_bins, n_sources, n_frames))[bins]

        def fitting(bins: slice, rng: np.random.Generator) -> Iterator[tuple[BinwiseModel, float]]:
            start = None if masks is None else cut(masks, bins)
            log_evidence = None if evidence is None else np.log(cut(evidence, bins))
            yield from self.em(Band(self.framing, spectra[bins], n_sources, rng, start, log_evidence))

        bands = slices(n_bins, _band_width(spectra))
        running = list(map(fitting, bands, self.problem.rng.spawn(len(bands)), strict=True))
        # Each bin's small matrices cost as much as n_mics² frames.
        burst = max(2, _BURST_VALUES // (_band_width(spectra) * (n_mics + 3 * n_sources) * (n_frames + n_mics**2)))
        for _ in range(iterations):
            results: list[tuple[BinwiseModel, float]] = []
            for part in slices(len(running), burst):
                if results:
                    yield State(stage, self.fraction)
                results += _stepped(running[part])
            self.done += 1
            model = BinwiseModel.joined([band for band, _ in results])
            log_likelihood = sum(each for _, each in results) / (n_bins * n_frames)
            yield State(stage, self.fraction, model, log_likelihood)
        return model, log_likelihood


def _heard(posterior: Real, spectrum: Complex, hertz: Real) -> Index:
    """The sources that have most of the sound in enough of the louder frames."""
    bins = slice(*np.searchsorted(hertz, _ANCHORED_HZ))
    shares = np.einsum("bsf,bf->sf", posterior[bins], np.abs(spectrum[bins]))
    total = shares.sum(axis=0)
    leads = (shares > total / 2) & (total > 0.3 * total.mean())
    return np.flatnonzero(leads.mean(axis=1) >= _HEARD)


def _stepped[T](running: Sequence[Iterator[T]]) -> list[T]:
    return map_slices(lambda one: next(running[one.start]), len(running), 1)


def _band_width(spectra: Complex) -> int:
    return min(128, max(4, _BAND_POINTS // spectra.shape[2]))

"""Spatial clustering in two passes, which `auto` and `mnmf` start from too.

Short frames tell best who speaks when; long ones hold more of each talker's echo. So the first pass is at short frames,
and hands its activity to a second at the frames that are wanted.
"""

from collections.abc import Iterator

import numpy as np

from bssgui.dsp.arrays import Real
from bssgui.dsp.stft import Framing
from bssgui.methods.activity import carried, first_activity, sharpened
from bssgui.methods.base import Problem, State
from bssgui.methods.catalogue import CacgmmOptions
from bssgui.methods.clustering import Clustering, Sharing
from bssgui.methods.mixture import Spectra
from bssgui.methods.pacing import Work, paced
from bssgui.methods.points import Points, whitened_points

ITERATIONS = 4
"""Of the second pass, after alignment."""

_FIRST_FRAME_S = 0.128
_LONGEST_FRAME_S = 0.256
_FEWEST_COMPONENTS = 4  # where there are microphones enough
_LEAST_ACTIVITY = 1e-3
_FEW_TALKERS = 4
_UNMARKED = 0.5  # the odds of a source in frames that are marked for others: it may well be speaking too
_BROADBAND, _UNSHARED, _SETTLING = 3, 5, 2  # iterations of the first pass
_SECOND, _SECOND_UNSHARED = 2, 2  # of the second, before alignment
_FIRST_STAGE, _SECOND_STAGE, _LAST_STAGE = "Finding who speaks when", "Clustering", "Clustering after alignment"


def fit(problem: Problem, options: CacgmmOptions) -> Iterator[State]:
    return cluster(problem, Framing.lasting(options.frame_ms / 1000, problem.mixture.sample_rate), options.iterations)


def n_steps(n_sources: int, n_mics: int, options: CacgmmOptions) -> int:
    return n_models(n_sources, n_mics, options.iterations)


def cluster(problem: Problem, framing: Framing, iterations: int = ITERATIONS) -> Iterator[State]:
    """The last state's posteriors are in one order at all frequencies, with a noise class if microphones are spare."""
    return paced(
        _clustered(problem, framing, iterations), n_models(problem.n_sources, problem.mixture.n_mics, iterations)
    )


def clustered_points(problem: Problem, framing: Framing) -> Work[tuple[Points, Real]]:
    """The points of `framing`, and each source's share of them (row, source, frame)."""
    mixture, own = problem.mixture, _at_most(_LONGEST_FRAME_S, framing)
    clustering = yield from _clustered(problem, own, ITERATIONS)
    levels = yield from clustering.levels()
    del clustering  # its outer products are as large as the next ones
    spectra = mixture.spectra(framing)
    points = yield from _points(problem, spectra)
    return points, sharpened(carried(levels, mixture.spectra(own), spectra))[:, : problem.n_sources]


def n_models(n_sources: int, n_mics: int, iterations: int = ITERATIONS) -> int:
    """How many models the clustering shows."""
    first = _BROADBAND + _SETTLING + (_UNSHARED + 1 + _SETTLING) * _is_crowded(n_sources, n_mics)
    return first + _SECOND + _SECOND_UNSHARED + 1 + iterations


def _is_crowded(n_sources: int, n_mics: int) -> bool:
    """Whether whole frames will seldom be one talker's, so that the start from them needs mending at once."""
    return n_sources > min(n_mics, _FEW_TALKERS)


def _clustered(problem: Problem, framing: Framing, iterations: int) -> Work[Clustering]:
    yield State(_FIRST_STAGE, 0.0)
    first = problem.mixture.spectra(_at_most(_FIRST_FRAME_S, framing))
    levels = yield from _first_pass(problem, first)
    spectra = problem.mixture.spectra(framing)
    points = yield from _points(problem, spectra)
    activity = carried(levels, first, spectra) + _LEAST_ACTIVITY
    clustering = yield from Clustering.started(points, activity, with_noise=points.n_components > problem.n_sources)
    yield from clustering.iterate(_SECOND, Sharing.NEARBY, _SECOND_STAGE)
    yield from _realigned(problem, clustering, _SECOND_UNSHARED, _SECOND_STAGE)
    yield from clustering.iterate(iterations, Sharing.NEARBY, _LAST_STAGE)
    return clustering


def _first_pass(problem: Problem, spectra: Spectra) -> Work[Real]:
    """The sources' levels (row, source, frame)."""
    marked = problem.marked(spectra.framing)
    points = yield from _points(problem, spectra)
    activity = first_activity(spectra, points.n_components, marked, problem.rng)
    clustering = yield from Clustering.started(points, activity[None], with_noise=False)
    clustering.evidence = np.where(marked.any(axis=0), np.maximum(marked, _UNMARKED), 1)
    yield from clustering.iterate(_BROADBAND, Sharing.ALL, _FIRST_STAGE)
    if _is_crowded(problem.n_sources, problem.mixture.n_mics):
        yield from _realigned(problem, clustering, _UNSHARED, _FIRST_STAGE)
        yield from clustering.iterate(_SETTLING, Sharing.NEARBY, _FIRST_STAGE)
    yield from clustering.iterate(_SETTLING, Sharing.NEARBY, _FIRST_STAGE)
    return (yield from clustering.levels())


def _realigned(problem: Problem, clustering: Clustering, iterations: int, stage: str) -> Work[None]:
    """Let each frequency find its own clusters, then align them: shared weights can hold a band in a wrong order."""
    yield from clustering.iterate(iterations, Sharing.NONE, stage)
    yield from clustering.align(problem.marked(clustering.points.framing), "Aligning")


def _points(problem: Problem, spectra: Spectra) -> Work[Points]:
    yield None  # the spectra have just been computed
    n_components = min(problem.mixture.n_mics, max(_FEWEST_COMPONENTS, problem.n_sources + 1))
    return (yield from whitened_points(spectra.framing, spectra.speech, n_components))


def _at_most(frame_s: float, framing: Framing) -> Framing:
    """Frames that overlap by half, which is enough for clustering, and are no longer than those of `framing`."""
    return Framing.lasting(min(frame_s, framing.size / framing.sample_rate), framing.sample_rate, overlap=2)

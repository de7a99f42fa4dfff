"""The functions that `import bssgui` offers."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from numbers import Real as Number
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bssgui.audio.reading import open_recording
from bssgui.audio.recording import ArrayRecording, Recording, is_damaged
from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import check
from bssgui.engine.result import Result
from bssgui.engine.run import Progress, Run
from bssgui.engine.settings import Settings
from bssgui.errors import InputError
from bssgui.methods.base import Mark
from bssgui.methods.catalogue import DEFAULT_METHOD
from bssgui.methods.options import Value

if TYPE_CHECKING:
    from bssgui.engine.evaluation.scores import Scores

PathLike = str | os.PathLike[str]
Input = PathLike | Sequence[PathLike] | Recording | ArrayLike


def load(paths: PathLike | Sequence[PathLike]) -> Recording:
    """Open an audio or video file, or a list with a file per microphone, without reading it all."""
    return open_recording([Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths])


def separate(
    recording: Input,
    sample_rate: int | None = None,
    *,
    n_sources: int | None = None,
    method: str = DEFAULT_METHOD,
    channels: Iterable[int] | None = None,
    span_s: tuple[float, float] | None = None,
    marks: Iterable[tuple[int, float, float]] = (),
    seed: int = 0,
    references: Sequence[Input] | None = None,
    progress: Callable[[Progress], object] | None = None,
    **options: Value,
) -> Result:
    """Separate the talkers of a recording.

    recording: a path, a list with a path per microphone, or samples (sample, channel) with their `sample_rate`.
    n_sources: the number of talkers; estimated when left out.
    channels, span_s: what to separate; by default the useful channels and the whole length.
    marks: (source, start_s, stop_s) for stretches in which one known talker speaks.
    references: for the oracles alone, each talker's true image in the same form as the recording.
    progress: called after every iteration.
    options: the method's own options.

    What the check-up leaves out or corrects is told as a warning.
    """
    opened = _recording(recording, sample_rate)
    settings = Settings(
        method,
        n_sources,
        None if channels is None else tuple(channels),
        span_s,
        tuple(mark if isinstance(mark, Mark) else Mark(*mark) for mark in marks),
        seed,
        options,
    )
    checkup = check(opened)
    run = Run(checkup, settings, None if references is None else _references(references, checkup.recording))
    for finding in checkup.findings:
        if finding.severity == "warning":
            warnings.warn(finding.text, stacklevel=2)
    for step in run:
        if progress:
            progress(step)
    return run.result


def score(
    references: Iterable[Input],
    estimates: Iterable[Input] | Result,
    sample_rate: int | None = None,
    *,
    mic: int | None = None,
) -> "Scores":
    """Score estimates, or a result, against each talker's true sound.

    Each reference and estimate is a path, or samples (sample,) or (sample, channel) at `sample_rate`.
    mic: the one channel to score. By default a result is scored at each source's own microphone.
    """
    from bssgui.engine.evaluation.references import load_references
    from bssgui.engine.evaluation.scoring import Scorer, score_recordings

    if not isinstance(estimates, Result):
        truths = _tracks(references, "reference", sample_rate)
        return score_recordings(truths, _tracks(estimates, "estimate", sample_rate), mic)
    truths = _tracks(references, "reference", sample_rate or estimates.sample_rate)
    images, notes = load_references(truths, estimates.recording)
    return Scorer(images, estimates.sample_rate, [truth.name for truth in truths], notes).of_result(estimates, mic)


def _tracks(given: Iterable[Input], kind: str, sample_rate: int | None) -> list[Recording]:
    if isinstance(given, str | os.PathLike | Recording):
        raise InputError(f"Give a list with one {kind} for each talker.")
    return [_track(item, sample_rate, f"{kind} {number}") for number, item in enumerate(given, 1)]


def _track(given: Any, sample_rate: int | None, name: str) -> Recording:
    """A file at its own rate, or samples at `sample_rate`."""
    if isinstance(given, str | os.PathLike | Recording):
        return _recording(given, None)
    track = _recording(given, sample_rate)
    track.name = name
    return track


def _recording(given: Any, sample_rate: int | None) -> Recording:
    is_paths = isinstance(given, list | tuple) and all(isinstance(item, str | os.PathLike) for item in given)
    if is_paths or isinstance(given, str | os.PathLike):
        given = load(given)
    if isinstance(given, Recording):
        if sample_rate not in (None, given.sample_rate):
            raise InputError(f"{given.name} is at {given.sample_rate} Hz, not {sample_rate} Hz.")
        return given
    if not isinstance(sample_rate, Number) or not 0 < sample_rate < 1e9 or sample_rate % 1:
        raise InputError("Give the sample rate with the samples, as a whole number of hertz.")
    return ArrayRecording(_samples(given), int(sample_rate))


def _samples(given: ArrayLike) -> Real:
    """A copy as (channel, sample): the result reads it later, when the caller may have reused the array."""
    samples = np.asarray(given)
    if samples.dtype.kind not in "fi" or samples.ndim not in (1, 2):
        raise InputError("The samples must be real numbers in an array of shape (sample, channel).")
    if samples.ndim == 2 and 0 < len(samples) < samples.shape[1]:
        raise InputError(f"The samples have shape {samples.shape}, but must be (sample, channel); transpose them.")
    if is_damaged(samples):
        raise InputError("The samples hold NaN, infinite or impossibly large values; replace them, with zeros perhaps.")
    return np.array(np.atleast_2d(samples.T), np.float32, order="C")


def _references(given: Sequence[Input], recording: Recording) -> Real:
    from bssgui.engine.evaluation.references import load_references

    images, notes = load_references(_tracks(given, "reference", recording.sample_rate), recording)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return images

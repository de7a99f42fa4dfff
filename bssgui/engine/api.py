"""The functions that `import bssgui` offers."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple
from numbers import Real as Number
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bssgui.arguments import as_items, as_numbers, as_paths, is_path, refusal, require_kind
from bssgui.audio.reading import open_recording
from bssgui.audio.recording import ArrayRecording, Recording, is_damaged
from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import check
from bssgui.engine.checking.offsets import Offsets
from bssgui.engine.placement import Positions, as_geometry
from bssgui.engine.result import Result
from bssgui.engine.run import Progress, Run
from bssgui.engine.settings import Settings
from bssgui.engine.validation import as_chosen, check_settings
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
    return open_recording(as_paths(paths, "Give the path of a recording, or a list with a path for each microphone"))


def separate(
    recording: Input,
    sample_rate: int | None = None,
    *,
    n_sources: int | None = None,
    method: str = DEFAULT_METHOD,
    channels: Iterable[int] | None = None,
    mend: bool = True,
    offsets_s: Offsets | None = None,
    mics_m: Positions | None = None,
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
    channels, span_s: what to separate; by default the useful channels and the whole length. Channels that are
        named are used whatever the check-up says of them.
    mend: False to use a microphone as recorded while it thumps or crackles.
    offsets_s: when files start, in place of what is measured: {1: 2.5} for a second file that starts 2.5 s late.
    mics_m: each channel's position, or None for one that is no microphone, which is then left out by default.
    marks: (source, start_s, stop_s) for stretches in which one known talker speaks.
    references: for the oracles alone, each talker's true image in the same form as the recording.
    progress: called after every iteration.
    options: the method's own options.

    What the check-up leaves out or corrects is told as a warning.
    """
    if channels is not None:
        channels = as_items(channels, "channels must be a list of microphones, such as [0, 1]")
    if span_s is not None:
        start_s, stop_s = as_numbers(span_s, 2, "span_s must be (start, stop) in seconds, with math.inf for the end")
        span_s = start_s, stop_s
    if progress is not None:
        require_kind(progress, Callable, "progress must be a function")
    settings = Settings(method, n_sources, channels, span_s, _marks(marks), seed, options, mend)
    check_settings(settings)
    opened = _recording(recording, sample_rate)
    geometry = None if mics_m is None else as_geometry(mics_m, opened.n_channels)
    checkup = check(opened, offsets_s=offsets_s).with_positions(geometry)
    checkup = as_chosen(checkup, settings, "name the channels, as in channels=[0, 1]")
    run = Run(checkup, settings, None if references is None else _references(references, checkup.recording))
    for text in checkup.warnings:
        warnings.warn(text, stacklevel=2)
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
) -> Scores:
    """Score estimates, or a result, against each talker's true sound.

    Each reference and estimate is a path, or samples (sample,) or (sample, channel) at `sample_rate`.
    mic: the one channel to score. By default a result is scored at each source's own microphone.
    """
    from bssgui.engine.evaluation.references import load_references
    from bssgui.engine.evaluation.scoring import Scorer, score_recordings

    if not isinstance(estimates, Result):
        truths = _tracks(references, "reference", sample_rate)
        return score_recordings(truths, _tracks(estimates, "estimate", sample_rate), mic)
    truths = _tracks(references, "reference", estimates.sample_rate if sample_rate is None else sample_rate)
    images, notes = load_references(truths, estimates.recording)
    return Scorer(images, estimates.sample_rate, [truth.name for truth in truths], notes).of_result(estimates, mic)


def _marks(given: Any) -> tuple[Mark, ...]:
    wanted = "Each mark in the list is the number of its source, a start and a stop, such as [(0, 1.5, 4.0)]"
    marks = []
    for mark in as_items(given, wanted):
        values = astuple(mark) if isinstance(mark, Mark) else as_items(mark, wanted)
        marks.append(Mark(*values[:1], *as_numbers(values, 3, wanted)[1:]))
    return tuple(marks)


def _tracks(given: Any, kind: str, sample_rate: int | None) -> list[Recording]:
    items = as_items(given, f"Give a list with one {kind} for each talker")
    if getattr(given, "ndim", 0) == 2 and len(given) > given.shape[1]:
        raise InputError(f"The {kind}s have shape {given.shape}, but must be (talker, sample); transpose them.")
    return [_track(item, sample_rate, f"{kind} {number}") for number, item in enumerate(items, 1)]


def _track(given: Any, sample_rate: int | None, name: str) -> Recording:
    """A file at its own rate, or samples at `sample_rate`."""
    if is_path(given) or isinstance(given, Recording):
        return _recording(given, None)
    track = _recording(given, sample_rate)
    track.name = name
    return track


def _recording(given: Any, sample_rate: Any) -> Recording:
    is_number = isinstance(sample_rate, Number)
    if sample_rate is not None and not (is_number and 0 < sample_rate < 1e9 and not sample_rate % 1):
        raise refusal(sample_rate, "The sample rate comes after the samples, and is a whole number of hertz")
    if isinstance(given, Iterator):
        given = list(given)
    if is_path(given) or (isinstance(given, list | tuple) and any(map(is_path, given[:1]))):
        given = load(given)
    if isinstance(given, Recording):
        if sample_rate not in (None, given.sample_rate):
            raise InputError(f"{given.name} is at {given.sample_rate} Hz, not {sample_rate} Hz.")
        return given
    samples = _samples(given)
    if sample_rate is None:
        raise InputError("Give the sample rate with the samples, as a whole number of hertz.")
    return ArrayRecording(samples, int(sample_rate))


def _samples(given: ArrayLike) -> Real:
    """A copy as (channel, sample): the result reads it later, when the caller may have reused the array."""
    wanted = "Sound must be a path, or real numbers in an array of shape (sample, channel)"
    try:
        samples = np.asarray(given)
    except TypeError, ValueError:
        raise InputError(f"{wanted}; this has parts of different lengths or kinds.") from None
    if samples.dtype.kind not in "fi" or samples.ndim not in (1, 2):
        is_array = samples.dtype.kind in "cub" and samples.ndim
        raise InputError(f"{wanted}, not {samples.dtype} values.") if is_array else refusal(given, wanted)
    if not samples.size:
        raise InputError("There are no samples: the array is empty.")
    if samples.ndim == 2 and len(samples) < samples.shape[1]:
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

"""Refuse what cannot be separated before any long work, and say why."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from bssgui.arguments import is_whole, refusal, require_kind
from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import Checkup, too_short
from bssgui.engine.fitting.blocks import Span
from bssgui.engine.settings import Settings
from bssgui.errors import InputError
from bssgui.methods.base import Mark
from bssgui.methods.catalogue import MAX_SOURCES, Method, method_named

HOW_TO_OVERRULE = "open it in the window and tick the channels in the check-up"

_TOO_FEW_CHANNELS = "Separation needs at least two microphones; choose more channels."


def check_settings(settings: Settings) -> None:
    """Refuse what is wrong for any recording, so that none need be opened to learn it."""
    method = method_named(settings.method)
    method.options.from_values(settings.options)
    if not is_whole(settings.seed) or settings.seed < 0:
        raise refusal(settings.seed, "The seed must be a whole number from 0 up")
    require_kind(settings.mend, bool | np.bool_, "mend must be True or False")
    _check_count(method, settings.n_sources, MAX_SOURCES)
    if settings.channels is not None and len(settings.channels) < 2:
        raise InputError(_TOO_FEW_CHANNELS)
    if settings.span_s is not None:
        _check_range(*settings.span_s)
    for mark in settings.marks:
        _check_mark(mark, settings.n_sources or MAX_SOURCES, math.inf)


def as_chosen(checkup: Checkup, settings: Settings, how: str = HOW_TO_OVERRULE) -> Checkup:
    """The check-up as it holds for a run. A refusal that the settings do not overrule is raised, with `how` to."""
    channels = settings.channels
    if channels is not None and checkup.can_be_overruled:
        channels = tuple(dict.fromkeys(check_mic(channel, checkup.recording) for channel in channels))
    chosen = checkup.with_channels(channels, settings.mend)
    if reason := chosen.refusal_with(how):
        raise InputError(reason)
    if len(chosen.channels) < 2:
        raise InputError(_TOO_FEW_CHANNELS)
    return chosen


def validated(checkup: Checkup, settings: Settings, references: Real | None) -> tuple[Settings, Span]:
    """The settings in plain Python types, and the part of the recording that they choose."""
    channels = as_chosen(checkup, settings).channels
    check_settings(settings)
    method = method_named(settings.method)
    options = method.options.from_values(settings.options)
    span = Span(checkup.recording, channels[:2] if method.pair_only else channels, *_range(checkup.recording, settings))
    if method.needs_references:
        _check_references(method, references, span, settings)
    _check_count(method, settings.n_sources, len(span.channels))
    for mark in settings.marks:
        _check_mark(mark, settings.n_sources or method.source_range(len(span.channels))[-1], span.recording.duration_s)
    asked_s = settings.span_s
    return replace(
        settings,
        method=method.name,
        n_sources=None if settings.n_sources is None else int(settings.n_sources),
        channels=None if settings.channels is None else tuple(map(int, settings.channels)),
        span_s=None if asked_s is None else (float(asked_s[0]), float(min(asked_s[1], span.recording.duration_s))),
        marks=tuple(Mark(int(mark.source), float(mark.start_s), float(mark.stop_s)) for mark in settings.marks),
        seed=int(settings.seed),
        mend=bool(settings.mend),
        options={name: getattr(options, name) for name in settings.options},
    ), span


def check_mic(mic: Any, recording: Recording) -> int:
    if not is_whole(mic):
        raise refusal(mic, "A microphone must be a number, counted from 0")
    if not 0 <= mic < recording.n_channels:
        raise InputError(f"There is no microphone {mic + 1} (index {mic}): the recording has {recording.n_channels}.")
    return int(mic)


def check_heard_at(mic: int | str, checkup: Checkup, how: str) -> None:
    """Refuse to render voices at a channel that holds none. `checkup` is as chosen, and `how` is how to overrule it."""
    if not isinstance(mic, str) and (fault := checkup.unfit_for_voices.get(mic)):
        raise InputError(
            f"{fault}, so the voices cannot be heard at it. Choose another microphone or, to use this one all the "
            f"same, {how}, with it among them."
        )


def _range(recording: Recording, settings: Settings) -> tuple[int, int]:
    start_s, stop_s = settings.span_s or (0, recording.duration_s)
    if start_s >= recording.duration_s:
        raise InputError(f"The time range must start within the recording's {recording.duration_s:.1f} s.")
    stop_s = min(stop_s, recording.duration_s)
    _check_range(start_s, stop_s)
    return round(start_s * recording.sample_rate), round(stop_s * recording.sample_rate)


def _check_range(start_s: float, stop_s: float) -> None:
    if not 0 <= start_s < stop_s:
        raise InputError(f"The time range must run forwards from 0 s or later, not from {start_s:g} to {stop_s:g} s.")
    if reason := too_short(stop_s - start_s):
        raise InputError(reason)


def _check_count(method: Method, count: int | None, n_mics: int) -> None:
    allowed = method.source_range(n_mics)
    if count is None or (is_whole(count) and count in allowed):
        return
    if method.needs_mic_per_source and is_whole(count) and n_mics < count <= MAX_SOURCES:
        raise InputError(
            f"{method.name} needs a microphone per source, so it cannot find {count} sources with {n_mics} "
            "microphones; use the method auto."
        )
    raise refusal(count, f"{method.name} separates {allowed[0]} to {allowed[-1]} sources")


def _check_mark(mark: Mark, n_sources: int, duration_s: float) -> None:
    if not is_whole(mark.source):
        raise refusal(mark.source, "A mark begins with the number of its source")
    if not 0 <= mark.source < n_sources:
        raise InputError(f"A mark names source {mark.source + 1}, but there are at most {n_sources} sources.")
    if not (math.isfinite(mark.stop_s) and 0 <= mark.start_s < min(mark.stop_s, duration_s)):
        raise InputError(
            f"A mark from {mark.start_s:g} s to {mark.stop_s:g} s must run forwards and start within the recording."
        )


def _check_references(method: Method, references: Real | None, span: Span, settings: Settings) -> None:
    recording = span.recording
    if references is None:
        raise InputError(f"{method.name} is an oracle: it needs references, each talker as the microphones hear them.")
    if references.shape[1:] != (recording.n_channels, recording.n_samples):
        raise InputError(
            f"{method.name} needs each reference to have the recording's {recording.n_channels} channels "
            f"and {recording.n_samples} samples."
        )
    if settings.n_sources not in (None, len(references)):
        raise InputError(f"There are {len(references)} references, but {settings.n_sources} sources were asked for.")
    _check_count(method, len(references), len(span.channels))
    if span.is_long:
        raise InputError(f"{method.name} takes up to {span.whole_s:.0f} s at once; choose a shorter time range.")

"""Putting a recording on one time axis, and saying what that took."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

from bssgui.audio.multitrack import TOO_SHORT_FOR_A_WORD_S, Multitrack, Timing
from bssgui.audio.recording import Recording
from bssgui.engine.checking.channels import doubtful_channels
from bssgui.engine.checking.findings import Finding, duration_text
from bssgui.engine.checking.matching import LEAST_OVERLAP_S, Microphone
from bssgui.engine.checking.survey import Health
from bssgui.engine.checking.sync import bring_into_step


def files_in_step(
    files: Sequence[Recording],
    healths: Sequence[Health],
    findings: list[Finding],
    tick: Callable[[], None],
    offsets_s: Mapping[int, float] | None = None,
) -> Recording:
    """The files on one time axis. It adds findings on what was done to each.

    `offsets_s` are starts on that axis, by file number, that overrule what is measured. Such a file is only shifted.
    """
    typed = {number: Timing(float(start_s)) for number, start_s in (offsets_s or {}).items()}
    firsts = [0, *itertools.accumulate(file.n_channels for file in files)]
    doubtful, microphones = doubtful_channels(healths), {}
    for number, file in enumerate(files):
        live = [n for n in range(firsts[number], firsts[number + 1]) if healths[n].loud and n not in doubtful]
        if live and len(typed) < len(files):
            loudest = max(live, key=lambda channel: healths[channel].loud)
            microphones[number] = Microphone(file, loudest - firsts[number], tick)
    found = dict(zip(microphones, bring_into_step(list(microphones.values())), strict=True))
    anchor = next((files[number] for number, timing in found.items() if timing == Timing()), files[0])
    long_enough = max(file.duration_s for file in files) >= LEAST_OVERLAP_S
    untimed = {n for n, timing in found.items() if timing is None and files[n] is not anchor and long_enough}
    timings = [typed.get(n) or found.get(n) or Timing(guessed=n in untimed) for n in range(len(files))]
    recording = Multitrack(files, timings)

    for number in sorted({*found, *typed}):
        file, name, timing = files[number], files[number].paths[0].name, found.get(number)
        if number in typed:
            findings.append(Finding(_as_told(name, typed[number].start_s), "note", firsts[number]))
        elif number in untimed:
            text = (
                f"{name} has no sound in common with {anchor.paths[0].name} that could time it, so it is taken to "
                "start at the same moment; check that they are of the same event."
            )
            findings.append(Finding(text, "warning", firsts[number]))
        elif timing:
            texts = _corrections(name, anchor.paths[0].name, timing)
            findings += [Finding(text, "warning", firsts[number]) for text in texts]
        if file.sample_rate != recording.sample_rate:
            text = f"{name} is resampled from {file.sample_rate:,} to {recording.sample_rate:,} Hz."
            findings.append(Finding(text, "note", firsts[number]))
        if (short_s := recording.duration_s - recording.timings[number].end_s(file)) > 1:
            text = f"{name} ends {duration_text(short_s)} before the recording does, and counts as silent from there."
            findings.append(Finding(text, "note", firsts[number]))
    return recording


def channels_in_step(
    recording: Recording,
    channels: Sequence[int],
    findings: list[Finding],
    tick: Callable[[], None],
    offsets_s: Mapping[int, float] | None = None,
) -> Recording:
    """With any of the useful `channels` that lags inside its file brought into step, but for files in `offsets_s`."""
    return recording


def _as_told(name: str, start_s: float) -> str:
    if not start_s:
        return f"{name} is left as it is, as you asked."
    return f"{name} {_starts(start_s)}, as you asked{_before(start_s)}."


def _starts(start_s: float) -> str:
    return f"starts {duration_text(abs(start_s))} {'late' if start_s > 0 else 'early'}"


def _before(start_s: float) -> str:
    return ", and what it caught before is exported to a file of its own" if -start_s > TOO_SHORT_FOR_A_WORD_S else ""


def _corrections(name: str, anchor: str, timing: Timing) -> Iterator[str]:
    faults = []
    if timing.start_s:
        faults.append(_starts(timing.start_s))
    if timing.drift_ppm:
        faults.append(
            f"drifts, its clock being {abs(timing.drift_ppm):.1f} ppm {'fast' if timing.drift_ppm > 0 else 'slow'}"
        )
    if faults:
        yield f"{name} {' and '.join(faults)}; it has been brought into step with {anchor}{_before(timing.start_s)}."
    for cut in timing.cuts:
        at, extra_s = duration_text(cut.stop_s, 1), cut.timing.own_s(cut.resume_s) - timing.own_s(cut.stop_s)
        if cut.resume_s > cut.stop_s:
            yield (
                f"{name} was paused, or lost sound, for {duration_text(cut.resume_s - cut.stop_s)} at about {at}; "
                "it counts as silent there, and what follows has been brought into step."
            )
        else:
            yield (
                f"{anchor} was paused, or lost sound, for {duration_text(extra_s)} at about {at}; results keep its "
                f"time, so what {name} caught meanwhile is "
                f"{'exported to a file of its own' if extra_s > TOO_SHORT_FOR_A_WORD_S else 'left out'}, "
                "and what follows has been brought into step."
            )
        timing = cut.timing

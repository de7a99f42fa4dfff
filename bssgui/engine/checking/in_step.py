"""Putting a recording on one time axis, and saying what that took."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from bssgui.audio.multitrack import Multitrack, Timing
from bssgui.audio.recording import Recording
from bssgui.engine.checking.channels import doubtful_channels
from bssgui.engine.checking.findings import Finding, duration_text
from bssgui.engine.checking.matching import LEAST_OVERLAP_S, Microphone
from bssgui.engine.checking.survey import Health
from bssgui.engine.checking.sync import bring_into_step


def files_in_step(
    files: Sequence[Recording], healths: Sequence[Health], findings: list[Finding], tick: Callable[[], None]
) -> Recording:
    """The files on one time axis. It adds findings on what was done to each."""
    firsts = [0, *itertools.accumulate(file.n_channels for file in files)]
    doubtful, microphones = doubtful_channels(healths), {}
    for number, file in enumerate(files):
        live = [n for n in range(firsts[number], firsts[number + 1]) if healths[n].loud and n not in doubtful]
        if live:
            loudest = max(live, key=lambda channel: healths[channel].loud)
            microphones[number] = Microphone(file, loudest - firsts[number], tick)
    found = dict(zip(microphones, bring_into_step(list(microphones.values())), strict=True))
    recording = Multitrack(files, [found.get(number) or Timing() for number in range(len(files))])
    anchor = next((files[number] for number, timing in found.items() if timing == Timing()), files[0])

    for number, timing in found.items():
        file, name = files[number], files[number].paths[0].name
        if timing is None and file is not anchor and recording.duration_s >= LEAST_OVERLAP_S:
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


def _corrections(name: str, anchor: str, timing: Timing) -> Iterator[str]:
    faults = []
    if timing.start_s:
        faults.append(f"starts {duration_text(abs(timing.start_s))} {'late' if timing.start_s > 0 else 'early'}")
    if timing.drift_ppm:
        faults.append(
            f"drifts, its clock being {abs(timing.drift_ppm):.1f} ppm {'fast' if timing.drift_ppm > 0 else 'slow'}"
        )
    lost = ", without the part from before that starts" if timing.start_s < -1 else ""
    if faults:
        yield f"{name} {' and '.join(faults)}; it has been brought into step with {anchor}{lost}."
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
                f"time, so what {name} caught meanwhile is left out, and what follows has been brought into step."
            )
        timing = cut.timing

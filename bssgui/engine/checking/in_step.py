"""Putting a recording on one time axis, and saying what that took."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from bssgui.audio.multitrack import TOO_SHORT_FOR_A_WORD_S, Multitrack, Timing, channel_ranges, side_by_side
from bssgui.audio.recording import Recording
from bssgui.engine.checking.channels import doubtful_channels
from bssgui.engine.checking.findings import Finding, channel_names, duration_text
from bssgui.engine.checking.late_channels import lateness_s
from bssgui.engine.checking.matching import LEAST_OVERLAP_S, Microphone, alike
from bssgui.engine.checking.survey import Health
from bssgui.engine.checking.sync import at_a_glance, bring_into_step, stamped_start_s

_MOST_CUTS_TOLD = 3  # of those too short to lose a word
_LEAST_CUT_TOLD_S = 0.0002
_MOST_DISAGREEMENT_S = 0.04  # The sound's travel time across a room may account for this much.


def files_in_step(
    files: Sequence[Recording],
    healths: Sequence[Health],
    findings: list[Finding],
    tick: Callable[[], None],
    offsets_s: Mapping[int, float] | None = None,
) -> Recording:
    """The files on one time axis. It adds findings on what was done to each.

    `offsets_s` are starts on that axis, by file number, that overrule what is measured. Such a file is only shifted.
    If it is the main file, those that are timed against it move with it.
    """
    typed = {number: Timing(float(start_s)) for number, start_s in (offsets_s or {}).items()}
    ranges, doubtful = channel_ranges(files), doubtful_channels(healths)
    microphones: dict[int, Microphone] = {}
    faint: dict[int, Microphone] = {}
    for number, channels in enumerate(ranges):
        live = [channel for channel in channels if healths[channel].loud]
        sure = [channel for channel in live if channel not in doubtful]
        if live:
            # The loudest of many channels may be so because it is faulty.
            usual = sorted(sure or live, key=lambda channel: healths[channel].loud)[len(sure or live) // 2]
            microphone = Microphone(files[number], usual - channels.start, tick, healths[usual].loud)
            (microphones if sure else faint)[number] = microphone
    found = zip(microphones, bring_into_step(list(microphones.values())), strict=True)
    timed = {number: timing for number, timing in found if timing} or {next(iter(microphones), 0): Timing()}
    main = min(timed, key=lambda number: (timed[number] != Timing(), timed[number].doubt))
    for number, microphone in faint.items():
        has_twin = any(alike(files[number], files[other]) for other in timed if other != main)
        if microphones and not has_twin and (timing := at_a_glance(microphones[main], microphone)):
            timed[number] = timing
    measured = [timed.get(n) or _unheard(file, files, timed) for n, file in enumerate(files)]
    main_s = typed.get(main, Timing()).start_s
    tied = [each != Timing() or (n in timed and each.doubt != "echo") for n, each in enumerate(measured)]
    measured = [each.later(main_s) if is_tied else each for each, is_tied in zip(measured, tied, strict=True)]
    timings = [typed.get(n, each) for n, each in enumerate(measured)]
    recording = Multitrack(files, timings)

    for number in sorted({*microphones, *typed, *faint.keys() & timed}):
        file, timing, first = files[number], timings[number], ranges[number].start
        name, anchor = (each.paths[0].name if each.paths else each.name for each in (file, files[main]))
        if number in typed:
            findings.append(Finding(_as_told(name, timing.start_s), "note", first))
            heard = measured[number]
            if number in timed and not heard.doubt and abs(timing.start_s - heard.start_s) > _MOST_DISAGREEMENT_S:
                findings.append(Finding(_against_the_sound(name, anchor, timing, heard), "warning", first))
        elif timing.doubt == "echo" and timing == Timing():
            text = f"{name} shares only a late echo with {anchor}, as the ends of a call do, so it is left as it is."
            findings.append(Finding(text, "note", first))
        else:
            findings += [Finding(text, "warning", first) for text in _corrections(name, anchor, timing, main_s)]
        if file.sample_rate != recording.sample_rate:
            text = f"{name} is resampled from {file.sample_rate:,} to {recording.sample_rate:,} Hz."
            findings.append(Finding(text, "note", first))
        if (short_s := recording.duration_s - timing.end_s(file)) > 1:
            text = f"{name} ends {duration_text(short_s)} before the recording does, and counts as silent from there."
            findings.append(Finding(text, "note", first))
    return recording


def _unheard(file: Recording, files: Sequence[Recording], timed: Mapping[int, Timing]) -> Timing:
    """The timing of a file that the sound cannot time, from those of the files that it can."""
    starts_s = {n: start_s for n in timed if (start_s := stamped_start_s(files[n], file)) is not None}
    if starts_s:
        # The file with the nearest stamp is the likeliest to be of the same recorder.
        number = min(starts_s, key=lambda n: (abs(starts_s[n]), not alike(files[n], file)))
        timing = timed[number]
        if not starts_s[number] and alike(files[number], file):
            return timing
        return Timing(timing.common_s(starts_s[number]), timing.drift_ppm, doubt="stamp")
    twins = {timing for number, timing in timed.items() if alike(files[number], file)}
    timing = twins.pop() if len(twins) == 1 else Timing()
    too_short = max(each.duration_s for each in files) < LEAST_OVERLAP_S
    return replace(timing, doubt="" if too_short else "untimed")


def channels_in_step(
    recording: Recording,
    channels: Sequence[int],
    findings: list[Finding],
    tick: Callable[[], None],
    offsets_s: Mapping[int, float] | None = None,
) -> Recording:
    """With any of the useful `channels` that lags inside its file brought into step, but for files in `offsets_s`."""
    whole = side_by_side(recording)
    free = [own for number, own in enumerate(channel_ranges(whole.tracks)) if number not in (offsets_s or {})]
    by_file = [[channel for channel in own if channel in channels] for own in free]
    if not any(len(own) > 1 for own in by_file):
        return recording
    # Other files are looked at too, as one may have been timed by the channel that lags.
    late_s = lateness_s(recording, [channel for own in by_file for channel in own], tick)
    names = channel_names(recording)
    for channel, by_s in late_s.items():
        text = (
            f"{names[channel]} is {duration_text(abs(by_s))} {'behind' if by_s > 0 else 'ahead of'} the rest; it has "
            "been brought into step. To leave it as it is, give its file an offset of 0."
        )
        findings.append(Finding(text, "warning", channel))
    return Multitrack(whole.tracks, whole.timings, late_s) if late_s else recording


def _as_told(name: str, start_s: float) -> str:
    if not start_s:
        return f"{name} is left as it is, as you asked."
    return f"{name} {_starts(start_s)}, as you asked{_before(start_s)}."


def _against_the_sound(name: str, anchor: str, typed: Timing, heard: Timing) -> str:
    return (
        f"The offset that you gave {name} is kept, but by their sound it is then "
        f"{duration_text(abs(typed.start_s - heard.start_s))} out of step with {anchor}. "
        f"An offset of {round(heard.start_s, 3) + 0.0:.3f} s, or none, would bring it into step."
    )


def _starts(start_s: float) -> str:
    return f"starts {duration_text(abs(start_s))} {'late' if start_s > 0 else 'early'}"


def _before(start_s: float) -> str:
    return ", and what it caught before is exported to a file of its own" if -start_s > TOO_SHORT_FOR_A_WORD_S else ""


def _corrections(name: str, anchor: str, timing: Timing, anchor_s: float) -> Iterator[str]:
    """Starts are told from `anchor_s`, where the anchor starts."""
    start_s, before = timing.start_s - anchor_s, _before(timing.start_s)
    if timing.doubt in ("untimed", "stamp", "echo"):
        shared = f"no sound in common with {anchor} that could time it"
        if timing.doubt == "echo":
            shared = f"only a call's echo in common with {anchor}"
        where = "left where it is" if anchor_s else "taken to start at the same moment"
        if timing.start_s:
            by = "a file of the same length" if timing.doubt == "untimed" else "its time stamp"
            where = f"placed by {by}, and {_starts(start_s)}{before}"
        check = "they are of the same event" if timing.doubt == "untimed" else "they line up"
        yield f"{name} has {shared}, so it is {where}; check that {check}, or give its offset."
        return
    faults = [_starts(start_s)] if start_s else []
    if any(part.bends for part in (timing, *(cut.timing for cut in timing.cuts))):
        faults.append("drifts at a rate that changes")
    elif timing.drift_ppm:
        faults.append(
            f"drifts, its clock being {abs(timing.drift_ppm):.1f} ppm {'fast' if timing.drift_ppm > 0 else 'slow'}"
        )
    done = "has been brought into step"
    if timing.doubt == "roughly":
        done = "could be timed only roughly"
        yield f"{name} cannot be timed exactly, as its clock is unsteady or a talker moves; it may separate less well."
    elif timing.doubt == "partly":
        done = "could be timed only in part"
        yield f"For some of the time {name} and {anchor} share no sound that could time them, and may be out of step."
    elif timing.doubt == "leak":
        done = "has been timed by a leak that goes one way, so on a call it is out by the call's delay"
    if faults:
        yield f"{name} {' and '.join(faults)}; it {done}{'' if timing.doubt else f' with {anchor}'}{before}."
    yield from _pauses(name, anchor, timing, done)


def _pauses(name: str, anchor: str, timing: Timing, done: str) -> Iterator[str]:
    losses = []
    for cut in timing.cuts:
        extra_s = cut.timing.own_s(cut.resume_s) - timing.own_s(cut.stop_s)
        losses.append((cut, max(extra_s, cut.resume_s - cut.stop_s)))
        timing = cut.timing
    small_s = [lost_s for _, lost_s in losses if lost_s <= TOO_SHORT_FOR_A_WORD_S]
    least_s = _LEAST_CUT_TOLD_S
    if len(small_s) > _MOST_CUTS_TOLD:
        least_s = TOO_SHORT_FOR_A_WORD_S
        yield (
            f"{name} or {anchor} lost a little sound {len(small_s)} times, {duration_text(sum(small_s))} in all; "
            f"what follows each loss {done}."
        )
    for cut, lost_s in losses:
        if lost_s <= least_s:
            continue
        length = duration_text(lost_s, 4 if lost_s < 0.001 else 3)
        what = f"was paused, or lost sound, for {length} at about {duration_text(cut.stop_s, 1)}"
        if cut.resume_s > cut.stop_s:
            yield f"{name} {what}; it counts as silent there, and what follows {done}."
        else:
            fate = "exported to a file of its own" if lost_s > TOO_SHORT_FOR_A_WORD_S else "left out"
            yield (
                f"{anchor} {what}; results keep its time, so what {name} caught meanwhile is {fate}, "
                f"and what follows {done}."
            )

"""The check-up of a recording: which channels are of use, and what is wrong, in plain words."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from bssgui.audio.multitrack import Multitrack, Timing, files_of
from bssgui.audio.recording import Recording, require_within_limits
from bssgui.dsp.parallel import one_blas_thread
from bssgui.engine.checking.matching import LEAST_OVERLAP_S, Microphone
from bssgui.engine.checking.survey import Health, Relations, survey
from bssgui.engine.checking.sync import bring_into_step
from bssgui.errors import InputError

SHORTEST_S = 0.5
_FAINT = 1e-3  # of the loudest channel's level
_NEED = "separation needs two or more microphones in different places"


@dataclass(frozen=True)
class Finding:
    text: str
    severity: Literal["note", "warning"]
    channel: int | None = None


@dataclass(frozen=True)
class Checkup:
    recording: Recording
    """With its tracks brought into step."""
    channels: tuple[int, ...]
    """Those that are of use."""
    findings: tuple[Finding, ...] = ()
    refusal: str | None = None
    """Why it cannot be separated."""

    def to_json(self) -> dict[str, Any]:
        data = {
            "channels": list(self.channels),
            "findings": [asdict(f) for f in self.findings],
            "refusal": self.refusal,
        }
        if isinstance(self.recording, Multitrack) and len(self.recording.paths) > 1:
            return {**data, "timings": [timing.to_json() for timing in self.recording.timings]}
        return data

    @classmethod
    def from_json(cls, recording: Recording, data: dict[str, Any]) -> "Checkup":
        """The check-up that `to_json` gave, for the same files as they open, without measuring again."""
        if "timings" in data:
            recording = Multitrack(files_of(recording), [Timing.from_json(each) for each in data["timings"]])
        channels = tuple(int(channel) for channel in data["channels"])
        return cls(recording, channels, tuple(Finding(**each) for each in data["findings"]), data["refusal"])


@one_blas_thread()
def check(recording: Recording, progress: Callable[[float], None] | None = None) -> Checkup:
    """Examine a recording as it was opened. `progress` is told a rough share done, and may raise to cancel."""
    if not recording.n_samples or not recording.n_channels:
        raise InputError("The recording is empty.")
    require_within_limits("The recording", recording.sample_rate, recording.n_channels, recording.duration_s)
    ticks = itertools.count()

    def tick() -> None:
        # How much searching the tracks need is not known beforehand, so the share only approaches 1.
        if progress:
            count = next(ticks)
            progress(count / (count + 12 * len(files)))

    files = files_of(recording)
    healths = [health for file in files for health in survey(file, tick)]
    findings = [Finding(repair, "warning") for repair in recording.repairs]
    if len(files) > 1:
        recording = _in_step(files, healths, findings, tick)
    names = channel_names(recording)
    channels, refusal = _useful(recording, healths, findings, tick)
    for channel, health in enumerate(healths):
        if health.not_numbers:
            text = (
                f"{names[channel]} has samples that are not numbers or are impossibly large; they are read as silence."
            )
            findings.append(Finding(text, "warning", channel))
        if health.clipped_share and channel in channels:
            share = f"{health.clipped_share:.1%}" if health.clipped_share >= 0.001 else "under 0.1%"
            text = f"{names[channel]} is clipped in {share} of its samples, so loud moments will separate less well."
            findings.append(Finding(text, "warning", channel))
    findings.sort(key=lambda finding: (finding.severity != "warning", finding.channel or 0))
    return Checkup(recording, channels, tuple(findings), too_short(recording.duration_s) or refusal)


def too_short(length_s: float) -> str | None:
    if length_s < SHORTEST_S:
        return f"{length_s:.2f} s is too short to separate: at least {SHORTEST_S} s is needed."
    return None


def channel_names(recording: Recording) -> list[str]:
    """“Channel 2”, with the name of its file where there are several."""
    files = files_of(recording)
    sources = [f" ({file.paths[0].name})" if len(files) > 1 else "" for file in files for _ in range(file.n_channels)]
    return [f"Channel {number}{source}" for number, source in enumerate(sources, 1)]


def _doubtful(healths: Sequence[Health]) -> set[int]:
    """The channels that may hold only hiss or hum: those that stay level or faint while another hears speech."""
    loudest = max((health.loud for health in healths if not health.steady), default=0)
    return {n for n, health in enumerate(healths) if loudest and (health.steady or health.loud < _FAINT * loudest)}


def _useful(
    recording: Recording, healths: Sequence[Health], findings: list[Finding], tick: Callable[[], None]
) -> tuple[tuple[int, ...], str | None]:
    """The channels to separate, and the reason if they are too few. It adds a finding for each that is left out."""
    live = [channel for channel, health in enumerate(healths) if health.loud]
    if not live:
        return (), "The recording is silent, so there is nothing to separate."
    if recording.n_channels == 1:
        return (0,), f"The recording is mono, and {_NEED}."

    relations, doubtful, names = Relations(recording, tick), _doubtful(healths), channel_names(recording)
    sure = [channel for channel in live if channel not in doubtful]
    faults = {channel: "is silent" for channel in range(len(healths)) if channel not in live}
    kept: list[int] = []
    copies = False
    for channel in sorted(live, key=lambda channel: (channel in doubtful, bool(healths[channel].clipped_share))):
        if channel in doubtful and not any(relations.hears(channel, other) for other in sure):
            faults[channel] = "is dead: it holds only hiss or hum, as an unplugged input does"
        elif original := next(((o, sign) for o in kept if (sign := relations.copy_sign(channel, o))), None):
            faults[channel] = f"is {'a' if original[1] > 0 else 'an inverted'} copy of channel {original[0] + 1}"
            copies = True
        else:
            kept.append(channel)
    findings += [Finding(f"{names[n]} {fault}, so it is left out.", "warning", n) for n, fault in faults.items()]
    if len(kept) > 1:
        return tuple(sorted(kept)), None
    if copies:
        return tuple(kept), f"The recording is really mono: its channels are copies of the same sound, and {_NEED}."
    refusal = f"The recording is in effect mono: all but channel {kept[0] + 1} are silent or dead, and {_NEED}."
    return tuple(kept), refusal


def _in_step(
    files: Sequence[Recording], healths: Sequence[Health], findings: list[Finding], tick: Callable[[], None]
) -> Recording:
    """The files on one time axis. It adds findings on what was done to each."""
    firsts = [0, *itertools.accumulate(file.n_channels for file in files)]
    doubtful, microphones = _doubtful(healths), {}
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
            text = f"{name} ends {_length(short_s)} before the recording does, and counts as silent from there."
            findings.append(Finding(text, "note", firsts[number]))
    return recording


def _corrections(name: str, anchor: str, timing: Timing) -> Iterator[str]:
    faults = []
    if timing.start_s:
        faults.append(f"starts {_length(abs(timing.start_s))} {'late' if timing.start_s > 0 else 'early'}")
    if timing.drift_ppm:
        faults.append(
            f"drifts, its clock being {abs(timing.drift_ppm):.1f} ppm {'fast' if timing.drift_ppm > 0 else 'slow'}"
        )
    lost = ", without the part from before that starts" if timing.start_s < -1 else ""
    if faults:
        yield f"{name} {' and '.join(faults)}; it has been brought into step with {anchor}{lost}."
    for cut in timing.cuts:
        at, extra_s = _length(cut.stop_s, 1), cut.timing.own_s(cut.resume_s) - timing.own_s(cut.stop_s)
        if cut.resume_s > cut.stop_s:
            yield (
                f"{name} was paused, or lost sound, for {_length(cut.resume_s - cut.stop_s)} at about {at}; it counts "
                "as silent there, and what follows has been brought into step."
            )
        else:
            yield (
                f"{anchor} was paused, or lost sound, for {_length(extra_s)} at about {at}; results keep its time, so "
                f"what {name} caught meanwhile is left out, and what follows has been brought into step."
            )
        timing = cut.timing


def _length(time_s: float, decimals: int = 3) -> str:
    return f"{time_s:.{decimals}f} s" if time_s < 60 else f"{time_s // 60:.0f} min {time_s % 60:.1f} s"

"""The check-up of a recording: which channels are of use, and what is wrong, in plain words."""

import itertools
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from bssgui.audio.multitrack import files_of, side_by_side, timed_from_json, timing_to_json
from bssgui.audio.recording import Recording, require_within_limits
from bssgui.dsp.parallel import one_blas_thread
from bssgui.engine.checking.channels import useful_channels
from bssgui.engine.checking.findings import Finding, channel_names
from bssgui.engine.checking.in_step import channels_in_step, files_in_step
from bssgui.engine.checking.offsets import Offsets, by_number, require_overlap
from bssgui.engine.checking.survey import survey
from bssgui.engine.geometry import Geometry
from bssgui.errors import InputError

SHORTEST_S = 0.5

# Verdicts are known by their words, which is all that a saved project holds of them.
_LEFT_OUT = ", so it is left out."
_LEFT_OUT_FOR_A_WHILE = re.compile(r", so it is left out .+")
_COPY = re.compile(r"copy of channel (\d+)\b")
_NO_POSITION = " has no position"
_SILENT = "The recording is silent"


@dataclass(frozen=True)
class Checkup:
    recording: Recording
    """With its tracks brought into step."""
    channels: tuple[int, ...]
    """Those that are of use."""
    findings: tuple[Finding, ...] = ()
    refusal: str | None = None
    """Why it cannot be separated."""
    offsets_s: tuple[float | None, ...] = ()
    """By file, the start that the user has typed, or None. It is empty if none has been typed."""
    known_starts_s: tuple[float | None, ...] = ()
    """By file, the start that an earlier check-up measured, if it is known."""
    overruled: frozenset[int] = frozenset()
    """Those of `channels` that are there only because the user chose them."""
    _variants: dict[Hashable, Checkup] = field(default_factory=dict, init=False, repr=False, compare=False)
    """What the two methods below have given, so that the window, which asks often, gets the same object."""

    def with_positions(self, geometry: Geometry | None) -> Checkup:
        """As it stands once positions are known: a channel that has none is no microphone."""
        placed = geometry.placed(range(self.recording.n_channels)) if geometry else self.channels
        if set(self.channels) <= set(placed) or not self.can_be_overruled:
            return self
        return self._variants.setdefault(tuple(placed), self._of_placed(placed))

    def with_channels(self, channels: Sequence[int] | None, mend: bool = True) -> Checkup:
        """As it stands once the user has chosen the channels, or has asked for them to be used as recorded."""
        if (channels is None and mend) or not self.can_be_overruled:
            return self
        chosen, useful = self.channels if channels is None else tuple(channels), set(self.channels) - self.overruled
        # Voices are heard at the first channel by default, so that should be a microphone if any is.
        first = next((channel for channel in chosen if channel in useful), None)
        chosen = tuple(sorted(chosen, key=lambda channel: channel != first))
        findings = [_overruled(each, mend) if each.channel in chosen else each for each in self.findings]
        refusal = self.refusal if channels is None else None
        if self.refusal and not refusal:
            text = f"{self.refusal} You chose the channels, so it is separated all the same."
            findings.insert(0, Finding(text, "warning"))
        overruled = frozenset(chosen) - useful
        changed = replace(self, channels=chosen, findings=tuple(findings), refusal=refusal, overruled=overruled)
        return self._variants.setdefault((chosen, mend, refusal), changed)

    @property
    def can_be_overruled(self) -> bool:
        """False where no choice of channels would help: there is one, or all are silent, or it is too short."""
        silent = (self.refusal or "").startswith(_SILENT)
        return self.recording.n_channels > 1 and not silent and not too_short(self.recording.duration_s)

    @property
    def typed_s(self) -> dict[int, float]:
        """The offsets that the user has typed, by file number."""
        return {number: start_s for number, start_s in enumerate(self.offsets_s) if start_s is not None}

    @property
    def measured_s(self) -> tuple[float | None, ...]:
        """By file, where it starts unless an offset is typed; None where that is not known."""
        timings = enumerate(side_by_side(self.recording).timings)
        known_s = dict(enumerate(self.known_starts_s))
        return tuple(known_s.get(number) if number in self.typed_s else each.start_s for number, each in timings)

    @property
    def warnings(self) -> list[str]:
        return [finding.text for finding in self.findings if finding.severity == "warning"]

    @property
    def unfit_for_voices(self) -> dict[int, str]:
        """By channel, why no voice can be heard at it. A copy, or one that only lacks a position, does hear them."""
        return {
            each.channel: fault_in(each)
            for each in self.findings
            if each.channel is not None and each.text.endswith(_LEFT_OUT)
            if _original(each) is None and not fault_in(each).endswith(_NO_POSITION)
        }

    def refusal_with(self, how: str) -> str | None:
        """The refusal and, where the user can overrule it, `how`: such as "tick the channels"."""
        if self.refusal and self.can_be_overruled:
            return f"{self.refusal} To separate it all the same, {how}."
        return self.refusal

    def to_json(self) -> dict[str, Any]:
        data = {
            "channels": list(self.channels),
            "findings": [asdict(f) for f in self.findings],
            "refusal": self.refusal,
        }
        typed = {"offsets_s": list(self.offsets_s), "measured_s": list(self.measured_s)} if self.offsets_s else {}
        return data | timing_to_json(self.recording) | typed

    @classmethod
    def from_json(cls, recording: Recording, data: dict[str, Any]) -> Checkup:
        """The check-up that `to_json` gave, for the same files as they open, without measuring again."""
        channels, files = tuple(int(channel) for channel in data["channels"]), files_of(recording)
        findings = tuple(Finding(**each) for each in data["findings"])
        typed_s, known_s = (by_number(data[key], files) if key in data else () for key in ("offsets_s", "measured_s"))
        return cls(timed_from_json(recording, data), channels, findings, data["refusal"], typed_s, known_s)

    def _of_placed(self, placed: Sequence[int]) -> Checkup:
        findings, kept = list(self.findings), [channel for channel in self.channels if channel in placed]
        names = channel_names(self.recording)
        for channel in (channel for channel in self.channels if channel not in placed):
            findings = [each for each in findings if not (each.channel == channel and _is_verdict(each))]
            findings.append(Finding(f"{names[channel]}{_NO_POSITION}{_LEFT_OUT}", "warning", channel))
            # A microphone that gave way to its own copy in this channel comes back.
            copies = (each for each in findings if each.channel in placed and _original(each) == channel)
            if (copy := next(copies, None)) and copy.channel is not None:
                findings.remove(copy)
                kept.append(copy.channel)
        if len(kept) > 1:
            return replace(self, channels=tuple(sorted(kept)), findings=_ordered(findings))
        refusal = self.refusal or "Fewer than two of the channels that have a position are of use."
        return replace(self, channels=tuple(kept) or self.channels[:1], findings=_ordered(findings), refusal=refusal)


def fault_in(finding: Finding) -> str:
    """Its words without the full stop, and without what is done about it where that is the user's to choose."""
    return _LEFT_OUT_FOR_A_WHILE.sub("", finding.text.removesuffix(_LEFT_OUT)).removesuffix(".")


def _is_verdict(finding: Finding) -> bool:
    """Whether it says why a channel is left out, altogether or for a while."""
    return finding.text.endswith(_LEFT_OUT) or bool(_LEFT_OUT_FOR_A_WHILE.search(finding.text))


def _overruled(finding: Finding, mend: bool) -> Finding:
    """A finding on a channel that is used."""
    text = finding.text.replace(_LEFT_OUT, ", but you chose to use it.")
    return replace(
        finding, text=text if mend else _LEFT_OUT_FOR_A_WHILE.sub(", but you chose to use it as recorded.", text)
    )


def _original(finding: Finding) -> int | None:
    """The channel of which the finding's own is a copy."""
    copy = _COPY.search(finding.text)
    return int(copy[1]) - 1 if copy else None


def _ordered(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: (finding.severity != "warning", finding.channel or 0)))


@one_blas_thread()
def check(
    recording: Recording, progress: Callable[[float], None] | None = None, offsets_s: Offsets | None = None
) -> Checkup:
    """Examine a recording as it was opened. `progress` is told a rough share done, and may raise to cancel.

    `offsets_s` overrule the starts that would be measured.
    """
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
    starts_s = () if offsets_s is None else by_number(offsets_s, files)
    typed_s = {number: start_s for number, start_s in enumerate(starts_s) if start_s is not None}
    healths = [health for file in files for health in survey(file, tick)]
    findings = [Finding(repair, "warning") for repair in recording.repairs]
    findings += [Finding(note, "note") for file in files for note in file.notes]
    if len(files) > 1:
        recording = files_in_step(files, healths, findings, tick, typed_s)
        require_overlap(recording, typed_s)
    else:
        recording = files[0]
        findings += [Finding("Its channels are left as they were recorded, as you asked.", "note")] * len(typed_s)
    names = channel_names(recording)
    channels, refusal = useful_channels(recording, healths, findings, tick)
    recording = channels_in_step(recording, channels, findings, tick, typed_s)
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
    refusal = too_short(recording.duration_s) or refusal
    return Checkup(recording, channels, _ordered(findings), refusal, starts_s if typed_s else ())


def too_short(length_s: float) -> str | None:
    if length_s < SHORTEST_S:
        return f"{length_s:.2f} s is too short to separate: at least {SHORTEST_S} s is needed."
    return None

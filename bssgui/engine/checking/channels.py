"""Which channels are microphones in the room, and why the others are not."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import spread
from bssgui.dsp.parallel import map_slices
from bssgui.engine.checking.derived import derived_channels
from bssgui.engine.checking.findings import Finding, channel_names, duration_text
from bssgui.engine.checking.levels import VOICE_BANDS, Levels, windows
from bssgui.engine.checking.lone_sounds import Fault, LoneSounds, Noise, joined, lone_sounds
from bssgui.engine.checking.presence import find_voices
from bssgui.engine.checking.survey import WHOLE_UP_TO_S, Health, Relations
from bssgui.wording import listed

_FAINT = 1e-3  # of the loudest channel's level
_NEED = "separation needs two or more microphones in different places"
_SAMPLED_WINDOWS, _SAMPLED_S = 6, 15
_MOSTLY = 0.6
_ENOUGH_S = 3.0  # In less, a microphone may have had no chance to hear a vowel.
_TIMES_TOLD = 3


def doubtful_channels(healths: Sequence[Health]) -> set[int]:
    """The channels that may hold only hiss or hum: those that stay level or faint while another hears speech."""
    loudest = max((health.loud for health in healths if not health.steady), default=0)
    return {n for n, health in enumerate(healths) if loudest and (health.steady or health.loud < _FAINT * loudest)}


def useful_channels(
    recording: Recording, healths: Sequence[Health], findings: list[Finding], tick: Callable[[], None]
) -> tuple[tuple[int, ...], str | None]:
    """The channels to separate, and the reason if they are too few. It adds a finding for each that is left out."""
    if not any(health.loud for health in healths):
        return (), "The recording is silent, so there is nothing to separate."
    if recording.n_channels == 1:
        return (0,), f"The recording is mono, and {_NEED}."

    verdicts, names = _Verdicts(recording, healths, tick), channel_names(recording)
    verdicts.leave_out_what_hears_no_room()
    verdicts.leave_out_derived()
    copies = verdicts.leave_out_copies()
    faults = verdicts.leave_out_faulty()
    findings += [Finding(f"{names[n]} {why}, so it is left out.", "warning", n) for n, why in verdicts.reasons.items()]
    findings += [Finding(f"{names[n]} {text}", "warning", n) for n, text in _told(faults, recording)]
    kept = tuple(verdicts.kept)
    if len(kept) > 1:
        return kept, None
    if copies:
        return kept, f"The recording is really mono: its channels are copies of the same sound, and {_NEED}."
    if not kept:
        return (0,), "No channel of the recording is a microphone, so there is nothing to separate."
    others = "are silent or dead, or are no microphones"
    return kept, f"The recording is in effect mono: all but channel {kept[0] + 1} {others}, and {_NEED}."


class _Verdicts:
    """Each test looks only at the channels that the tests before it have kept."""

    def __init__(self, recording: Recording, healths: Sequence[Health], tick: Callable[[], None]) -> None:
        self._recording, self._healths, self._tick = recording, healths, tick
        self._relations, self._doubtful = Relations(recording, tick), doubtful_channels(healths)
        self.reasons = {channel: "is silent" for channel, health in enumerate(healths) if not health.loud}

    @property
    def kept(self) -> list[int]:
        return [channel for channel in range(len(self._healths)) if channel not in self.reasons]

    def leave_out_what_hears_no_room(self) -> None:
        """A microphone shares its sound with another, or else has a voice of its own."""
        for channel in self.kept:
            # Timecode leaks into the microphones beside it, so it is not saved by the sound that they share.
            if self._share_of_loud(channel, Levels.code) > _MOSTLY and not self._has_voice(channel):
                self.reasons[channel] = "holds timecode or a test tone, and is no microphone"
        sure = [channel for channel in self.kept if channel not in self._doubtful]
        alone = [n for n in self.kept if not any(self._relations.hears(n, other) for other in sure if other != n)]
        n_microphones = sum(n not in alone or any(each.has_voice(n) for each in self._levels) for n in sure)
        is_long_enough = self._recording.duration_s > _ENOUGH_S
        for channel in alone if sure else ():
            is_faint = self._healths[channel].loud < _FAINT * max(health.loud for health in self._healths)
            if self._share_of_loud(channel, Levels.clicks_of) > _MOSTLY and is_long_enough and not is_faint:
                reason = "holds only crackle, as a bad cable or connector gives"
            elif channel in self._doubtful:
                reason = "is dead: it holds only hiss or hum, as an unplugged input does"
            elif n_microphones > 1 and is_long_enough:
                reason = "holds only a noise of its own: it has no voice, and none of the sound that the others share"
            else:
                continue
            if not self._has_voice(channel):
                self.reasons[channel] = reason

    def leave_out_derived(self) -> None:
        self._tick()
        for channel, derived in derived_channels(self._recording, self.kept).items():
            sources = listed(str(source + 1) for source in derived.sources)
            if len(derived.sources) == 1:
                self.reasons[channel] = f"is a copy of channel {sources}, with another gain or a delay"
            elif derived.is_mix:
                self.reasons[channel] = f"is a mix of channels {sources}, and is no microphone"
            else:
                self.reasons[channel] = f"is processed sound made from channels {sources}, and is no microphone"

    def leave_out_copies(self) -> bool:
        """Whether there were any. Of a channel and its copy, the one in better health stays."""
        originals: list[int] = []
        before = self.kept
        for channel in sorted(before, key=lambda n: (n in self._doubtful, bool(self._healths[n].clipped_share))):
            if found := next(((o, sign) for o in originals if (sign := self._relations.copy_sign(channel, o))), None):
                self.reasons[channel] = f"is {'a' if found[1] > 0 else 'an inverted'} copy of channel {found[0] + 1}"
            else:
                originals.append(channel)
        return len(originals) < len(before)

    def leave_out_faulty(self) -> list[Fault]:
        """Leave out a microphone that is faulty for most of the time, if two remain. Returns the others' faults."""
        while len(self.kept) > 1:
            self._tick()
            found: dict[int, LoneSounds] = joined(lone_sounds(levels, self.kept) for levels in self._levels)
            worst = max(found, key=lambda channel: found[channel].faulty_share)
            if len(found) == 2 or found[worst].faulty_share < _MOSTLY:
                return [fault for each in found.values() for fault in each.faults]
            longest = max(found[worst].faults, key=lambda fault: fault.stop - fault.start)
            self.reasons[worst] = f"{longest.noise} for most of the time"
        return []

    @cached_property
    def _levels(self) -> list[Levels]:
        """Of all of a short recording, and of samples of a long one."""
        recording, channels = self._recording, self.kept
        ranges = windows(0, recording.n_samples, recording.sample_rate)
        if recording.duration_s > WHOLE_UP_TO_S:
            starts = [ranges[number][0] for number in spread(len(ranges), _SAMPLED_WINDOWS)]
            ranges = [(start, start + _SAMPLED_S * recording.sample_rate) for start in starts]
        self._tick()
        return map_slices(lambda one: Levels(recording, channels, *ranges[one.start]), len(ranges), 1)

    def _share_of_loud(self, channel: int, test: Callable[[Levels, int], np.ndarray]) -> float:
        """The share of a channel's louder frames that pass a test."""
        power = np.hstack([each.unit**2 * each.power_of(channel)[VOICE_BANDS].sum(0, float) for each in self._levels])
        passed = np.hstack([test(levels, channel) for levels in self._levels])
        return float(passed[power >= 0.1 * np.quantile(power, 0.95)].mean())

    def _has_voice(self, channel: int) -> bool:
        if any(levels.has_voice(channel) for levels in self._levels):
            return True
        # The survey has already searched the channels that it calls steady.
        unsearched = self._recording.duration_s > WHOLE_UP_TO_S and not self._healths[channel].steady
        return unsearched and bool(find_voices(self._recording, [channel], self._tick))


def _told(faults: Sequence[Fault], recording: Recording) -> Iterator[tuple[int, str]]:
    """For each channel and kind of fault, the rest of a sentence that begins with the channel's name."""
    kinds: dict[tuple[int, Noise], list[Fault]] = {}
    reached: dict[int, int] = {}
    for fault in faults:
        # Lost packets are told of as the file is read. What ends within the fault before it is a higher band of that.
        if fault.noise is not Noise.DROPOUT and fault.stop > reached.get(fault.channel, 0):
            kinds.setdefault((fault.channel, fault.noise), []).append(fault)
            reached[fault.channel] = fault.stop
    for (channel, noise), same in kinds.items():
        spans_s = [(fault.start / recording.sample_rate, fault.stop / recording.sample_rate) for fault in same]
        times = [
            f"from {duration_text(start_s, 1)} to {duration_text(stop_s, 1)}"
            if stop_s - start_s > 1
            else f"at {duration_text(start_s, 1)}"
            for start_s, stop_s in spans_s[:_TIMES_TOLD]
        ]
        if len(same) > _TIMES_TOLD or recording.duration_s > WHOLE_UP_TO_S:
            times.append("at other times" if len(same) > _TIMES_TOLD else "perhaps at other times")
        yield channel, f"{noise} {listed(times)}, so it is left out while it does."

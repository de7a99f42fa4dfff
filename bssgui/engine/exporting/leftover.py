"""What a microphone clearly heard and no exported track holds, such as a guest on a call who was not counted.

The tracks are heard at a few microphones only. Each other microphone, less the tracks that are heard at it, should have
nothing but an echo of what was exported. Where it has far more, that sound would otherwise be in no file.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter

import numpy as np
import soundfile

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Flags, Real, joined_ranges, stretches, widened
from bssgui.engine.checking.levels import VOICE_BANDS, Levels, windows
from bssgui.engine.checking.lone_sounds import TRAVEL, usual_ratios
from bssgui.engine.checking.survey import Relations
from bssgui.engine.fitting.blocks import Span

# These are ratios of powers.
_AUDIBLE, _ABOVE_FLOOR = 3.0, 30.0  # Over the steady noise: heard at all, and heard clearly.
_ABOVE_USUAL = 30.0
_FAINTEST = 1e-6  # Of the loudest that was exported.
_REMNANT = 0.25  # The most that a separation leaves of a voice at its own microphone.
_STEADY = 10.0  # Between a low and a high ratio of two microphones in one room. Two voices differ by far more.
_LEAK = 3e-3  # The most that a microphone in another room has of a track, through headphones.
_WEAKER, _WEAKER_BY_CHOICE = 10.0, 1000.0  # A sound may be so much weaker in the tracks, and still be in them.

_SHORTEST, _CALL_DELAY = 3, 16  # In frames.
_REACH_S, _FADE_S = 0.7, 0.02


class Leftover(Recording):
    """Its channels are each microphone of the span less the tracks that are heard at it, and then the tracks."""

    def __init__(self, span: Span, tracks: Sequence[soundfile.SoundFile], mics: Sequence[int], gain: float) -> None:
        """`tracks` are the open files, heard at `mics`, and written with that `gain`."""
        self._span, self._tracks, self._mics, self._gain = span, tracks, mics, np.float32(gain)
        self._at = np.equal.outer(span.channels, mics).astype(np.float32)
        self.sample_rate, self.n_samples = span.recording.sample_rate, span.recording.n_samples
        self.n_channels = len(span.channels) + len(tracks)

    def find(self, mic_was_chosen: bool, tick: Callable[[], None]) -> list[tuple[int, int, int]]:
        """The microphone, first sample and end of each stretch that is in no track."""
        span, reach = self._span, round(_REACH_S * self.sample_rate)
        found: list[tuple[int, int, int]] = []
        relations = Relations(span.recording, tick)
        hears = cache(lambda mic, other: mic != other and relations.hears(mic, other))
        coherent = np.array([[hears(mic, other) for other in self._mics] for mic in span.channels])
        for start, stop in windows(span.start, span.stop, self.sample_rate):
            tick()
            levels = Levels(self, range(self.n_channels), start, stop)
            found += self._in_window(levels, coherent, _WEAKER_BY_CHOICE if mic_was_chosen else _WEAKER)
        wider = sorted(
            (mic, max(span.start, start - reach), min(span.stop, stop + reach)) for mic, start, stop in found
        )
        return [
            (mic, start, stop)
            for mic, same in groupby(wider, itemgetter(0))
            for start, stop in joined_ranges(each[1:] for each in same)
        ]

    def sound(self, found: Sequence[tuple[int, int, int]], start: int, stop: int) -> Real:
        """(sample,): those stretches, with silence between them."""
        total = np.zeros(stop - start, np.float32)
        for mic, first, last in found:
            places = np.arange(max(start, first), min(stop, last))
            if len(places):
                fade = np.minimum(places - first + 1, last - places) / (_FADE_S * self.sample_rate)
                row = self._span.channels.index(mic)
                total[places - start] += self.channel(row, max(start, first), min(stop, last)) * fade.clip(max=1)
        return total

    def _in_window(self, levels: Levels, coherent: Flags, weaker: float) -> Iterator[tuple[int, int, int]]:
        """`coherent` is (mic, track): whether the microphone has a steady phase against the track's."""
        rest, tracks = np.split(levels.power[:, VOICE_BANDS], [len(self._span.channels)])
        exported, near, delayed = tracks.sum(axis=0), widened(tracks, TRAVEL), widened(tracks, _CALL_DELAY)
        by_mic = {mic: tracks[np.equal(self._mics, mic)].sum(axis=0) for mic in set(self._mics)}
        for row, mic in enumerate(self._span.channels):
            noise = levels.floor[row, VOICE_BANDS]
            follows = {other: _follows(rest[row], noise, at) for other, at in by_mic.items() if other != mic}
            in_the_room = coherent[row] | [follows.get(other, False) for other in self._mics]
            explained = np.maximum(_ABOVE_FLOOR * noise, _FAINTEST * exported.max())
            # A microphone that is turned up has more of every track.
            allowed = np.maximum(weaker, _ABOVE_USUAL * usual_ratios(rest[row], exported)[1])[:, None]
            explained = explained + _REMNANT * near[self._at[row] > 0].sum(axis=0)
            explained += allowed * near[in_the_room].sum(axis=0)
            if (elsewhere := ~in_the_room & (self._at[row] == 0)).any():
                far = delayed[elsewhere].sum(axis=0)
                explained += np.minimum(_LEAK, _ABOVE_USUAL * usual_ratios(rest[row], far)[2])[:, None] * far
            faults = [(fault.start, fault.stop) for fault in self._span.faults if fault.channel == mic]
            for first, last in stretches(np.mean(rest[row] > explained, axis=0) >= 0.5):
                start, stop = levels.samples_of(first, last)
                if last - first >= _SHORTEST and not any(begin < stop and start < end for begin, end in faults):
                    yield mic, start, stop

    def _read(self, start: int, stop: int) -> Real:
        for file in self._tracks:
            file.seek(start)
        tracks = np.stack([file.read(stop - start, "float32") for file in self._tracks]) / self._gain
        return np.vstack([self._span.recording.channels(self._span.channels, start, stop) - self._at @ tracks, tracks])


def _follows(power: Real, noise: Real, other: Real) -> bool:
    """Whether a power (band, frame) rises and falls with another, as bleed does even where echoes blur its phase."""
    low, usual, high = usual_ratios(power, other)
    over_noise = usual_ratios(power / noise * other, other)[1]
    return bool(np.median(high / low) < _STEADY and np.median(usual) > _LEAK / 3 and np.median(over_noise) > _AUDIBLE)

"""Sound that one microphone has and the others lack.

Sound in a room reaches every microphone, at a ratio of levels that varies little. What passes that ratio by far is
either the voice of someone with a microphone of their own, or a fault of that microphone: a thump, wind, a bad cable.
A pitch tells them apart. Where a microphone has a voice of its own, its breaths and whispers are lone sounds too, so
there only what no voice can make is a fault.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from bssgui.dsp.arrays import Flags, Real, stretches, widened
from bssgui.engine.checking.levels import BAND_EDGES_HZ, VOICE_BANDS, Levels

# These are ratios of powers to the microphone's usual ratio to the others.
_LONE, _STILL_LONE = 12.0, 4.0  # A fault passes the first, and lasts while it passes the second.
_NEARER_VOICE, _OWN_VOICE = 6.0, 60.0

_SURPRISE = 30.0
_ABOVE_FLOOR, _FAINT = 10.0, 0.05  # Of the steady noise, and of the loud moments.
_ELSEWHERE = 1e-3  # A microphone with less than this of the others' power is in another room.
TRAVEL = 2  # In frames: sound crosses a hall in this time.
_PROMINENT = 0.1  # Of a frame's power. No voice has so much in the lowest band.
_CRACKLE_REACH, _CRACKLE_SHARE = 15, 0.6
_SYLLABLE = 10  # In frames: how far from its vowel a consonant may lie.
_LEAST_NEARER_S = 0.6


class Noise(StrEnum):
    THUMP = "thumps or rumbles"
    CRACKLE = "crackles"
    DROPOUT = "drops out"
    OTHER = "has a noise that no other microphone hears"


@dataclass(frozen=True)
class Fault:
    """Where one channel is not to be trusted. Samples and channels are the recording's own."""

    channel: int
    start: int
    stop: int
    top_hz: float | None
    """None if it reaches all frequencies."""
    noise: Noise

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        top_hz = float(data["top_hz"]) if data["top_hz"] else None
        return cls(int(data["channel"]), int(data["start"]), int(data["stop"]), top_hz, Noise[data["noise"]])

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "noise": self.noise.name}


@dataclass
class LoneSounds:
    """Those of one microphone."""

    own_voice: list[tuple[int, int]] = field(default_factory=list)
    """From and to, in samples: the vowels of someone who is far nearer to it than to any other."""
    nearer_s: float = 0.0
    """How long the vowels of anyone somewhat nearer to it last."""
    never_speech: list[Fault] = field(default_factory=list)
    unpitched: list[Fault] = field(default_factory=list)
    """All of its lone sounds, which are faults unless they are part of a voice."""
    room_s: float = 0.0
    """How long the other microphones have more than their steady noise."""
    deaf_s: float = 0.0
    """How much of that time it has nothing."""
    spoilt_s: float = 0.0
    """How much of that time `unpitched` takes, with the moments between that are too short to be of use."""

    @property
    def has_voice(self) -> bool:
        return bool(self.own_voice) or self.nearer_s > _LEAST_NEARER_S

    @property
    def faults(self) -> list[Fault]:
        return self.never_speech if self.has_voice else self.unpitched

    @property
    def faulty_share(self) -> float:
        return 0.0 if self.has_voice else self.spoilt_s / (self.room_s or 1)

    @property
    def deaf_share(self) -> float:
        return self.deaf_s / (self.room_s or 1)


def joined(parts: Iterable[dict[int, LoneSounds]]) -> dict[int, LoneSounds]:
    """What `lone_sounds` found in several parts of a recording, as one."""
    whole: dict[int, LoneSounds] = {}
    for part in parts:
        for channel, found in part.items():
            total = whole.setdefault(channel, LoneSounds())
            for name, value in vars(found).items():
                setattr(total, name, getattr(total, name) + value)
    return whole


def lone_sounds(levels: Levels, channels: Sequence[int]) -> dict[int, LoneSounds]:
    """Compare two or more of the channels that `levels` has."""
    rows = levels.rows(channels)
    power, clicks = levels.power[rows], levels.clicks[rows]
    others, others_near = _loudest_other(power), _loudest_other(widened(power, TRAVEL))
    lone_clicks = clicks & (widened(clicks, 1).sum(axis=0) - 1 <= (len(rows) - 1) / 2)
    rise = (power / levels.floor[rows])[:, VOICE_BANDS].max(axis=1)
    room = _loudest_other(rise) > _ABOVE_FLOOR**2
    found, surprise = {}, levels.surprise(channels)
    for n, channel in enumerate(channels):
        microphone = _Microphone(levels, channel, others[n], others_near[n], lone_clicks[n])
        # While the others have not started, or are paused, all of its sound is lone, and nothing can be told from that.
        compared = ~widened(np.delete(levels.silent[rows], n, axis=0).all(axis=0), TRAVEL + 1)
        lone, unpitched = microphone.unpitched(surprise[n], compared)
        deaf = widened(rise[n], _SYLLABLE) < _ABOVE_FLOOR
        found[channel] = LoneSounds(
            own_voice=[levels.samples_of(start, stop) for start, stop in stretches(microphone.own_vowels)],
            nearer_s=float(microphone.nearer_vowels.sum() * levels.hop_s),
            never_speech=microphone.never_speech(),
            unpitched=unpitched + [Fault(channel, *each, None, Noise.DROPOUT) for each in levels.dropouts(channel)],
            room_s=float(room[n].sum() * levels.hop_s),
            deaf_s=float(np.sum(room[n] & deaf) * levels.hop_s),
            spoilt_s=float(np.sum(room[n] & ~widened(~widened(lone, _SYLLABLE), _SYLLABLE)) * levels.hop_s),
        )
    return found


def usual_ratios(power: Real, others: Real) -> Real:
    """(3, band): a low, the usual and a high ratio of two powers (band, frame), where the second is loud.

    All three are from the lower part of the ratios, which lone sounds do not reach.
    """
    n_loud = max(1, round(0.3 * power.shape[1]))
    loud = np.argpartition(others, -n_loud, axis=1)[:, -n_loud:]
    return np.quantile(np.take_along_axis(power / others, loud, axis=1), [0.1, 0.35, 0.6], axis=1)


def _loudest_other(power: Real) -> Real:
    """For each channel, which is the first axis, the greatest power among the others."""
    second, first = np.partition(power, -2, axis=0)[-2:]
    return np.where(power == first, second, first)


class _Microphone:
    """One channel beside the loudest of the others. Powers are (band, frame), and flags are by frame."""

    def __init__(self, levels: Levels, channel: int, others: Real, others_near: Real, lone_clicks: Flags) -> None:
        self._levels, self._channel, self._lone_clicks = levels, channel, lone_clicks
        self._power = power = levels.power_of(channel)
        self._floor = levels.floor[levels.rows([channel])[0]]
        low, usual, high = usual_ratios(power, others)
        self._excess = np.where(power > _ABOVE_FLOOR * self._floor, power / (usual[:, None] * others_near), 0)
        self._variation = np.maximum.accumulate(high / low)[:, None]
        # It hears the others' talkers faintly, so it may be waiting for a talker of its own.
        self._may_be_close = np.median(usual[VOICE_BANDS]) < 1 / _NEARER_VOICE
        # On a call there is nothing to stand in for it, and its thumps reach no other voice.
        self._hears_others = np.median(usual[VOICE_BANDS]) > _ELSEWHERE
        self._prominent = power > _PROMINENT * power.sum(axis=0)
        self._rumble = (self._excess[0] > _LONE) & self._prominent[0]
        # A creaky vowel is a train of clicks too, but leaves the microphone's treble at its usual ratio.
        creaky = widened(levels.vowels(channel, _dense(lone_clicks)), 2) & (self._excess[-1] < _STILL_LONE)
        self._crackle = _dense(lone_clicks & ~creaky) & widened(lone_clicks, 2)
        # A microphone strays from the others also where it comes or goes, but that is no noise.
        self._present = ~widened(_SURPRISE * power < usual[:, None] * others, TRAVEL + 1)

        # Pauses do not count, or a rare talker's every word would be louder than the usual.
        sounding = (power > _ABOVE_FLOOR * self._floor)[VOICE_BANDS].any(axis=0)
        calm = power[:, sounding & ~widened(self._rumble, 2)]
        self._loudest = np.quantile(calm, 0.95, axis=1, keepdims=True) if calm.size else self._floor

        self._nearness = np.median(self._excess[VOICE_BANDS], axis=0)
        nearer = self._nearness > _NEARER_VOICE
        self._vowels = levels.vowels(channel, nearer) & nearer
        self.nearer_vowels = self._vowels & ~widened(self._rumble, 1) & ~self._crackle
        louder = np.median((power / others)[VOICE_BANDS], axis=0) > _STILL_LONE
        self.own_vowels = self.nearer_vowels & louder & (self._nearness > _OWN_VOICE)

    def unpitched(self, surprise: Real, compared: Flags) -> tuple[Flags, list[Fault]]:
        """The frames with lone sound, and those as faults. The further apart the microphones, the more it takes."""
        if self._may_be_close:
            return self._thump[0] | self._crackle, self.never_speech()
        surprise = surprise * self._present * (self._power > _ABOVE_FLOOR * self._floor + _FAINT * self._loudest)
        affected = (np.maximum(self._excess, surprise) > _STILL_LONE) | self._crackle
        seeds = ((self._excess > _LONE * self._variation**2) & self._prominent).any(axis=0)
        # A cut in the recording surprises too, but is over at once.
        lasting = ~widened((surprise < _STILL_LONE).all(axis=0), 2)
        seeds |= (surprise > _SURPRISE).any(axis=0) & widened(lasting, 2)
        lone = widened(_grown(seeds & compared | self._crackle | self._thump[0], widened(affected.any(axis=0), 1)), 1)
        return lone, self._faults(lone)

    def never_speech(self) -> list[Fault]:
        crackle, spoken = self._crackle.copy(), widened(self._vowels, _SYLLABLE)
        for start, stop in stretches(crackle):
            crackle[start:stop] = spoken[start:stop].mean() < 0.5  # Otherwise it is a creaky voice.
        thump, drowned = self._thump[0] & ~crackle, self._thump[1]
        # A thump leaves the higher bands first, and the voice in them is kept from then on.
        by_band = [self._faults(thump & band, top_hz) for band, top_hz in zip(drowned, BAND_EDGES_HZ[1:], strict=True)]
        return sorted(chain(self._faults(crackle), *by_band), key=lambda fault: (fault.start, -fault.stop))

    @cached_property
    def _thump(self) -> tuple[Flags, Flags]:
        """The frames of a rumble that is louder than any voice here, and the bands in which it is so."""
        loudest = self._loudest
        drowned = np.logical_and.accumulate((self._excess > _STILL_LONE) & (self._power > 2 * loudest), axis=0)
        # The talker's own popping p's rumble too, but the other microphones hear those as well as they hear the voice.
        voice = np.median(self._nearness[self.nearer_vowels]) if self.nearer_vowels.any() else 0
        seeds = self._rumble & (self._power[:2].sum(axis=0) > loudest.sum()) & (self._excess[0] > _OWN_VOICE * voice)
        return _grown(seeds & self._hears_others, drowned[0]), drowned

    def _faults(self, frames: Flags, top_hz: float = np.inf) -> list[Fault]:
        faults = []
        for start, stop in stretches(widened(frames, 1)):
            n_rumbling, n_clicking = (np.count_nonzero(f[start:stop]) for f in (self._rumble, self._lone_clicks))
            noise = Noise.THUMP if n_rumbling > n_clicking else Noise.CRACKLE if n_clicking else Noise.OTHER
            first, last = self._levels.samples_of(start, stop)
            faults.append(Fault(self._channel, first, last, float(top_hz) if np.isfinite(top_hz) else None, noise))
        return [fault for fault in faults if fault.start < fault.stop]


def _dense(clicks: Flags) -> Flags:
    """The frames of any second that has clicks in most of them."""
    counts = np.convolve(clicks, np.ones(2 * _CRACKLE_REACH + 1))[_CRACKLE_REACH:-_CRACKLE_REACH]
    return widened(counts > _CRACKLE_SHARE * 2 * _CRACKLE_REACH, _CRACKLE_REACH)


def _grown(seeds: Flags, allowed: Flags) -> Flags:
    """The stretches of `allowed` frames that hold a seed."""
    numbers = np.cumsum(np.diff(allowed, prepend=False)) * allowed
    return allowed & np.isin(numbers, numbers[seeds])

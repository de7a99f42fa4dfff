"""The part of a recording that is separated, and how it is cut into blocks."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Flags, Real
from bssgui.dsp.stft import Framing
from bssgui.engine.checking.lone_sounds import Fault
from bssgui.engine.fitting.absences import StandIn

_WHOLE_S = (16.0, 90.0)  # the least and the most that is fitted at once
_WHOLE_SAMPLES = 18_000_000  # over all channels: this sets the memory of a fit
_BLOCK_S = 30.0
_CONTEXT_S = 0.75  # read on each side of a block, so that the frames at a join are whole
_FADE_S = 0.25


@dataclass(frozen=True)
class Block:
    """Its sound runs from `start` to `stop`; it is computed from `first` to `last`."""

    number: int
    start: int
    stop: int
    first: int
    last: int


@dataclass(frozen=True, eq=False)
class Span:
    recording: Recording
    channels: tuple[int, ...]
    start: int
    stop: int
    faults: tuple[Fault, ...] = ()

    @property
    def duration_s(self) -> float:
        return (self.stop - self.start) / self.recording.sample_rate

    @property
    def whole_s(self) -> float:
        """The longest stretch that is fitted in one piece."""
        return float(np.clip(_WHOLE_SAMPLES / (len(self.channels) * self.recording.sample_rate), *_WHOLE_S))

    @property
    def is_long(self) -> bool:
        return self.duration_s > self.whole_s

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        count = int(np.ceil(self.duration_s / min(_BLOCK_S, 0.6 * self.whole_s))) if self.is_long else 1
        joins = np.linspace(self.start, self.stop, count + 1).round().astype(int).tolist()
        context = round(_CONTEXT_S * self.recording.sample_rate)
        return tuple(
            Block(number, start, stop, max(self.start, start - context), min(self.stop, stop + context))
            for number, (start, stop) in enumerate(itertools.pairwise(joins))
        )

    def block_at(self, sample: int) -> Block:
        """The block that holds `sample`, or the nearest."""
        return next((block for block in self.blocks if sample < block.stop), self.blocks[-1])

    def own_frames(self, block: Block, framing: Framing) -> slice:
        """The frames of a block that no neighbour has a better claim to."""
        first, last = (-((block.first - sample) // framing.hop) for sample in (block.start, block.stop))
        return slice(first, last + (block.stop == self.stop))

    def read(self, start: int, stop: int) -> Real:
        """(mic, sample) of the chosen channels, with a stand-in for any that is absent or faulty for a while."""
        samples = self._stand_in.fill(self.recording.channels(self.channels, start, stop))
        return self._stand_in.mend(samples, start)

    def faulty(self, start: int, stop: int) -> Flags:
        """(sample,): where a microphone is mended. It then strays from the others, as if another talker spoke."""
        flags = np.zeros(stop - start, bool)
        for fault in self._stand_in.faults_in(start, stop):
            flags[max(0, fault.start - start) : fault.stop - start] = True
        return flags

    @cached_property
    def _stand_in(self) -> StandIn:
        read = partial(self.recording.channels, self.channels)
        faults = [replace(fault, channel=self.channels.index(fault.channel)) for fault in self.faults]
        return StandIn(read, self.start, self.stop, self.recording.sample_rate, faults)

    def heard(self, block: Block) -> tuple[int, int]:
        """The samples to which a block adds sound: its own, and half a crossfade into each neighbour."""
        return max(self.start, block.start - self._half_fade), min(self.stop, block.stop + self._half_fade)

    def pieces(self, start: int, stop: int) -> Iterator[tuple[Block, int, int]]:
        """A range cut so that each piece needs only its block and the one before, which is all that a fit keeps.

        That holds for half a crossfade beyond a piece too, which is further than an edit looks.
        """
        joins = [start, *(self.heard(block)[0] - self._half_fade for block in self.blocks[1:]), stop]
        for block, (first, last) in zip(self.blocks, itertools.pairwise(joins), strict=True):
            if max(first, start) < min(last, stop):
                yield block, max(first, start), min(last, stop)

    def faded(self, block: Block, samples: Real) -> Real:
        """Cut what was computed for a block down to `heard`, fading in place so that neighbours sum to one."""
        start, stop = self.heard(block)
        samples = samples[..., start - block.first : stop - block.first]
        length = 2 * self._half_fade
        ramp = (np.arange(length, dtype=np.float32) + 0.5) / length
        if block.start > self.start:
            samples[..., :length] *= ramp
        if block.stop < self.stop:
            samples[..., -length:] *= 1 - ramp
        return samples

    @property
    def _half_fade(self) -> int:
        return round(_FADE_S * self.recording.sample_rate / 2)

"""What is played: a range of a feed, once or in a loop."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bssgui.dsp.arrays import Real

Feed = Callable[[int, int], Real]
"""From `start` and `stop` to those samples, as (sample,) or (1 or 2, sample)."""

FADE_S = 0.005


def ramp(length: int) -> Real:
    return (np.sin(np.pi / 2 * (np.arange(length) + 0.5) / length) ** 2).astype(np.float32)


@dataclass(frozen=True)
class Programme:
    """What is played. Its samples are numbered on past `stop`, through every repeat of a loop."""

    feed: Feed
    sample_rate: int
    n_samples: int
    start: int
    stop: int
    loop: bool

    def wrapped(self, sample: int) -> int:
        if sample < self.stop:
            return sample
        return self.start + (sample - self.start) % (self.stop - self.start) if self.loop else self.stop

    def read(self, first: int, last: int) -> Real:
        """(2, sample). Each repeat of a loop fades in from what follows the loop's end, so that it does not click."""
        if last <= self.stop or not self.loop:
            return self._fed(first, last)
        length = self.stop - self.start
        fade = min(round(FADE_S * self.sample_rate), length)
        pieces = [self._fed(first, self.stop)] if first < self.stop else []
        repeats: dict[tuple[int, int], Real] = {}
        at = max(first, self.stop)
        while at < last:
            begin = (at - self.start) % length
            end = min(length, begin + last - at)
            if (begin, end) not in repeats:
                piece = repeats[begin, end] = self._fed(self.start + begin, self.start + end)
                if begin < fade:
                    after = self._fed(self.stop + begin, self.stop + min(end, fade))
                    head = piece[:, : after.shape[1]]
                    head[:] = after + (head - after) * ramp(fade)[begin:end]
            pieces.append(repeats[begin, end])
            at += end - begin
        return np.concatenate(pieces, axis=1)

    def _fed(self, first: int, last: int) -> Real:
        samples = np.zeros((2, last - first), np.float32)
        begin, end = max(first, 0), min(last, self.n_samples)
        if begin < end:
            samples[:, begin - first : end - first] = self.feed(begin, end)
        return samples

"""A multichannel recording that can be read anywhere without being held in memory."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bssgui.arguments import is_whole, refusal
from bssgui.dsp.arrays import Flags, Real
from bssgui.errors import InputError

MOST_CHANNELS = 64
MOST_HOURS = 12
LOWEST_RATE, HIGHEST_RATE = 4_000, 384_000

_SAMPLES_AT_ONCE = 1 << 18  # over all channels: few enough to be taken apart in cache
_LARGEST_SAMPLE = 1e16  # sums of squares of larger ones overflow single precision


class Recording(ABC):
    sample_rate: int
    n_channels: int
    n_samples: int
    name: str
    """A short title, which also starts the names of exported files."""
    paths: tuple[Path, ...] = ()
    """The files that it is read from, if any. A track that its recorder split into parts has several."""
    lossy: bool = False
    """Whether it went through a codec such as MP3 or AAC."""
    repairs: tuple[str, ...] = ()
    """Sentences on damage that was got round to open it."""
    notes: tuple[str, ...] = ()
    """Sentences on how it was put together, where nothing was wrong."""
    time_reference_s: float | None = None
    """The time of day of its first sample, in seconds after midnight, if the recorder stamped it (BWF)."""
    with_lead_in: Recording | None = None
    """For a video whose sound starts before its picture: the same, with that sound in front."""
    outdated: bool = False
    """Whether it is read as an earlier version read it, for a project that was made then."""

    @property
    def duration_s(self) -> float:
        return self.n_samples / self.sample_rate

    def read(self, start: int = 0, stop: int | None = None) -> Real:
        """Samples `start` to `stop` as a new float32 array (channel, sample), with zeros beyond either end.

        A sample that is `broken` reads as zero. Any thread may call it.
        """
        samples = self.read_as_stored(start, stop)
        if is_damaged(samples):
            samples[broken(samples)] = 0
        return samples

    def read_as_stored(self, start: int = 0, stop: int | None = None) -> Real:
        start, stop = self.sample_range(start, stop)
        samples = np.zeros((self.n_channels, stop - start), np.float32)
        first, last = max(start, 0), min(stop, self.n_samples)
        if first < last:
            with np.errstate(over="ignore", invalid="ignore"):
                samples[:, first - start : last - start] = self._read(first, last)
        return samples

    def sample_range(self, start: int, stop: int | None) -> tuple[int, int]:
        """With the end for None. One that runs backwards is empty."""
        stop = self.n_samples if stop is None else stop
        if not (is_whole(start) and is_whole(stop)):
            raise refusal((start, stop), "start and stop count samples, so they must be whole numbers")
        return int(start), int(max(start, stop))

    def channel(self, number: int, start: int, stop: int) -> Real:
        return self.channels([number], start, stop)[0]

    def channels(self, numbers: Sequence[int], start: int, stop: int) -> Real:
        """Some channels of `read`, without holding the others for more than a few seconds at a time."""
        samples, step = np.empty((len(numbers), stop - start), np.float32), _SAMPLES_AT_ONCE // self.n_channels
        for first in range(start, stop, step):
            piece = self.read(first, min(first + step, stop))
            for row, number in zip(samples, numbers, strict=True):
                row[first - start : first - start + step] = piece[number]
        return samples

    @abstractmethod
    def _read(self, start: int, stop: int) -> Real:
        """(channel, sample) for a range that lies within the recording."""


class ArrayRecording(Recording):
    """Samples (channel, sample) that are already in memory."""

    def __init__(self, samples: Real, sample_rate: int, name: str = "recording") -> None:
        self._samples = samples
        self.sample_rate = sample_rate
        self.n_channels, self.n_samples = samples.shape
        self.name = name

    def _read(self, start: int, stop: int) -> Real:
        return self._samples[:, start:stop]


def time_of_day_s(n_samples: int, sample_rate: int) -> float | None:
    """From a BWF time reference. Writers that have no clock leave it at 0."""
    return n_samples / sample_rate if 0 < n_samples < 2 * 86_400 * sample_rate else None


def broken(samples: Real) -> Flags:
    """The samples that are not numbers, or are as large as only the bytes of a damaged file make them."""
    return ~(np.abs(samples) <= _LARGEST_SAMPLE)


def is_damaged(samples: Real) -> bool:
    """Whether any is `broken`, found from the extremes alone."""
    return bool(broken(np.array([samples.min(initial=0), samples.max(initial=0)], float)).any())


def require_within_limits(name: str, sample_rate: int, n_channels: int, duration_s: float) -> None:
    if not LOWEST_RATE <= sample_rate <= HIGHEST_RATE:
        raise InputError(
            f"{name} has a sample rate of {sample_rate:,} Hz; bssgui takes {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz."
        )
    if n_channels > MOST_CHANNELS:
        raise InputError(f"{name} has {n_channels:,} channels; bssgui takes up to {MOST_CHANNELS}.")
    if duration_s > MOST_HOURS * 3600:
        raise InputError(f"{name} lasts longer than the {MOST_HOURS} hours that bssgui takes; cut it into parts.")

"""Reading references and estimates, and finding how they lie against each other in time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.fft

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import TINY, Real
from bssgui.dsp.parallel import map_slices, slices
from bssgui.dsp.resampling import resample
from bssgui.dsp.scores import TAPS
from bssgui.errors import InputError
from bssgui.methods.catalogue import MAX_SOURCES
from bssgui.wording import counted

MOST_VALUES = 250_000_000
"""Files × channels × samples, on either side: 1 GB."""
MOST_ESTIMATES = 64

_COMPARED_S = 30.0
_CLEAR = 10.0  # a correlation's peak over its chance level
_ABSORBED = TAPS // 2  # samples of delay that BSS Eval's filter takes in its stride
_FADE = 256  # samples
_MARGIN = 32  # samples by which that filter may need to look ahead of a direct path


class Match(NamedTuple):
    signal: int
    """Which of the fixed signals it is most like."""
    lag: int
    """How many samples later it is."""


def load_references(references: Sequence[Recording], recording: Recording) -> tuple[Real, tuple[str, ...]]:
    """The references (source, channel, sample) on the recording's time axis, and sentences on what was done to them.

    Each has all of the recording's channels, or each has one.
    """
    rate = recording.sample_rate
    n_channels = channels_of_references(references)
    if n_channels not in (1, recording.n_channels):
        raise InputError(
            f"The references have {n_channels} channels; they need the recording's {recording.n_channels}, or one."
        )
    require_room(len(references) * n_channels * recording.n_samples)
    images, notes = read_at(references, rate)
    loudest = int(np.argmax(sum(np.abs(image).sum(axis=1) for image in images)))
    mics = [loudest] if n_channels > 1 else range(recording.n_channels)
    require_room(len(mics) * recording.n_samples)
    heard = recording.channels(mics, 0, recording.n_samples)
    found = matches(heard, [image[loudest] for image in images], rate)
    for reference, image, match in zip(references, images, found, strict=True):
        if match is None and image[loudest].any():
            raise InputError(f"{reference.name} cannot be heard in {recording.name}; do they belong together?")
    lags = [-match.lag if match else None for match in found]  # of the recording
    # An image is a part of the recording and must fit it exactly. A mono reference may be the dry voice.
    moves = [lag or 0 for lag in lags] if n_channels > 1 else shifts(lags)[0]
    result = np.zeros((len(images), n_channels, recording.n_samples), np.float32)
    for reference, image, move, placed in zip(references, images, moves, result, strict=True):
        first, last = max(0, move), min(recording.n_samples, image.shape[1] + move)
        placed[:, first:last] = image[:, first - move : last - move]
        if move:
            notes.append(f"{reference.name} was moved {duration(move, rate)} {'later' if move > 0 else 'earlier'}.")
        if last - first < recording.n_samples:
            missing = duration(recording.n_samples - last + first, rate)
            notes.append(f"{reference.name} is taken to be silent for the {missing} of the recording that it lacks.")
    return result, tuple(notes)


def channels_of_references(references: Sequence[Recording]) -> int:
    if not 1 <= len(references) <= MAX_SOURCES:
        raise InputError(f"Give 1 to {MAX_SOURCES} references, one for each talker, not {len(references)}.")
    return common_channels(references, "references")


def common_channels(recordings: Sequence[Recording], kind: str) -> int:
    first = recordings[0]
    for other in recordings:
        if other.n_channels != first.n_channels:
            raise InputError(
                f"All {kind} need the same number of channels, but {first.name} has {first.n_channels} "
                f"and {other.name} has {other.n_channels}."
            )
    return first.n_channels


def require_room(n_values: float) -> None:
    if n_values > MOST_VALUES:
        raise InputError(f"Scoring takes up to {MOST_VALUES:,} samples over all files and channels; use an excerpt.")


def read_at(recordings: Sequence[Recording], sample_rate: int) -> tuple[list[Real], list[str]]:
    """Each one's samples (channel, sample) at one rate, and a note for each that had another."""
    require_room(sum(each.n_channels * each.duration_s * sample_rate for each in recordings))
    samples = [
        resample(each.read, 0, each.sample_rate / sample_rate, 0, round(each.duration_s * sample_rate))
        for each in recordings
    ]
    converted = [each for each in recordings if each.sample_rate != sample_rate]
    return samples, [f"{each.name} was converted from {each.sample_rate} to {sample_rate} Hz." for each in converted]


def matches(fixed: Real, moving: Sequence[Real], sample_rate: int) -> list[Match | None]:
    """For each of `moving` (sample,), the one of `fixed` (signal, sample) that shares most of its sound, if any does.

    They are compared where the moving one is loudest, so offsets of up to about 20 s are found.
    """
    length = min(round(_COMPARED_S * sample_rate), max(fixed.shape[1], *map(len, moving)))
    size = scipy.fft.next_fast_len(2 * length, real=True)
    starts = [_loudest_stretch(signal[: max(length, fixed.shape[1])], length) for signal in moving]
    peaks: dict[int, list[tuple[float, int]]] = {}
    for start in set(starts):
        numbers = [number for number, each in enumerate(starts) if each == start]
        for batch in slices(len(numbers), MAX_SOURCES):
            signals = [moving[number][start : start + length] for number in numbers[batch]]
            peaks |= zip(numbers[batch], _peaks(fixed[:, start : start + length], signals, size), strict=True)
    found: list[Match | None] = []
    for number in range(len(moving)):
        index, (clearness, peak) = max(enumerate(peaks[number]), key=lambda entry: entry[1][0])
        found.append(Match(index, peak - size * (peak > size // 2)) if clearness > _CLEAR else None)
    return found


def _peaks(fixed: Real, moving: Sequence[Real], size: int) -> list[list[tuple[float, int]]]:
    """For each of `moving`, with each of `fixed`: how clearly their circular correlation peaks, and where."""
    own = [_whitened(signal, size) for signal in moving]

    def against(one: slice) -> list[tuple[float, int]]:
        other = _whitened(fixed[one.start], size).conj()
        return [_peak(np.abs(scipy.fft.irfft(spectrum * other, size))) for spectrum in own]

    return [list(each) for each in zip(*map_slices(against, len(fixed), 1), strict=True)]


def _peak(likeness: Real) -> tuple[float, int]:
    likeness[0] *= 2  # what is in step must not be moved for an echo that is nearly as strong
    peak = int(likeness.argmax())
    # Where two loud syllables overlap, chance alone raises the correlation at all lags nearby.
    nearby = likeness.take(np.arange(peak - _ABSORBED, peak + _ABSORBED), mode="wrap")
    chance = max(float(np.linalg.norm(likeness)) / len(likeness) ** 0.5, 1.5 * float(np.median(nearby)), TINY)
    return float(likeness[peak]) / chance, peak


def shifts(lags: Sequence[int | None]) -> tuple[list[int], bool]:
    """How many samples to bring forward estimates that have these lags, and whether they are then exactly in step.

    Lags that differ only a little are paths through the room, as from dry references. They are left to BSS Eval's
    filter, which needs the estimates to be the later.
    """
    known = [lag for lag in lags if lag is not None] or [0]
    least, most = min(known), max(known)
    if least == most or most - least > _ABSORBED:
        return [least if lag is None else lag for lag in lags], True
    return [0 if least >= 0 and most <= _ABSORBED else least - _MARGIN] * len(lags), False


def duration(n_samples: int, sample_rate: int) -> str:
    count = abs(n_samples)
    return f"{counted(count, 'sample')} ({count / sample_rate:.3g} s)"


def _loudest_stretch(signal: Real, length: int) -> int:
    if len(signal) <= length:
        return 0
    starts = [*range(0, len(signal) - length, length // 2), len(signal) - length]
    return max(starts, key=lambda start: np.abs(signal[start : start + length]).sum())


def _whitened(signal: Real, size: int) -> np.ndarray:
    """A spectrum of nearly unit magnitude, from a signal whose ends are faded so that they are not what matches."""
    faded = signal / np.abs(signal).max(initial=np.finfo(np.float32).tiny)
    ramp = np.square(np.arange(min(_FADE, len(signal)), dtype=np.float32) / _FADE)
    faded[: len(ramp)] *= ramp
    faded[::-1][: len(ramp)] *= ramp
    spectrum = scipy.fft.rfft(faded, size)
    magnitude = np.abs(spectrum)
    spectrum *= 1 / (magnitude + (0.01 * magnitude.mean() + TINY))
    return spectrum

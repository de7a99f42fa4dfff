"""Band-limited reading of a signal between its samples."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.dsp.arrays import Index, Real

_PHASES = 4096  # positions are rounded to this fraction of a sample, an error 73 dB down at the top of the band
_HALF_TAPS = 24  # flat to 89% of the band
_KAISER_BETA = 8.0
_CHUNK = 2048  # outputs whose taps stay in cache


@lru_cache(maxsize=8)
def _kernels(bandwidth: float) -> Real:
    """(phase, tap): a windowed sinc for each fraction of a sample, passing that share of the band."""
    half = int(np.ceil(_HALF_TAPS / bandwidth))
    distance = np.arange(1 - half, half + 1) - np.arange(_PHASES + 1)[:, None] / _PHASES
    window = np.interp(distance, np.linspace(-half, half, 8193), np.kaiser(8193, _KAISER_BETA))
    return (bandwidth * np.sinc(bandwidth * distance) * window).astype(np.float32)


def resample(
    read: Callable[[int, int], Real],
    origin: float,
    step: float,
    start: int,
    stop: int,
    bend: Callable[[Index], Real] | None = None,
) -> Real:
    """Samples `start` to `stop` of the signal whose sample n lies at `origin + n * step` in another.

    `read(first, last)` gives (channel, sample) of that other, for any range. Each output depends on its own
    position alone, so consecutive calls join exactly. `bend(n)` is added to the positions, which must still rise.
    """
    if step == 1 and origin == int(origin) and not bend:
        return read(int(origin) + start, int(origin) + stop)
    kernels = _kernels(1.0 if step < 1.01 else round(0.92 / step, 4))
    n_taps = kernels.shape[1]

    def positions_of(numbers: Index) -> Real:
        return origin + numbers * step + (bend(numbers) if bend else 0)

    first, last = np.floor(positions_of(np.array([start, stop]))).astype(int).tolist()
    source = read(first + 1 - n_taps // 2, last + 1 + n_taps // 2)
    windows = sliding_window_view(source, n_taps, axis=1)
    result = np.empty((len(source), stop - start), np.float32)
    for begin in range(start, stop, _CHUNK):
        end = min(begin + _CHUNK, stop)
        positions = positions_of(np.arange(begin, end))
        whole = np.floor(positions)
        taps = kernels.take(np.rint((positions - whole) * _PHASES).astype(np.intp), axis=0)
        rows = whole.astype(np.intp) - first
        for channel, output in zip(windows, result, strict=True):
            np.einsum("st,st->s", channel[rows], taps, out=output[begin - start : end - start])
    return result

"""The time-frequency points of a recording as the spatial models read them: band by band, as outer products."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isqrt

import numpy as np

from bssgui.dsp.arrays import Complex, Index, Real
from bssgui.dsp.outer import outer_products
from bssgui.dsp.parallel import map_slices, slices
from bssgui.dsp.stft import Framing
from bssgui.dsp.whitening import whitener
from bssgui.methods.pacing import Work, finished

ROW_HZ = 31.25
"""Neighbouring frequencies share their activity in rows of about this width."""

_LOUD = 0.4  # the share of a frequency's points that count for less than half
_QUIET, _NOISE_RANGE = 0.2, 4.0  # steady noise reaches to this multiple of the power that this share lies below
_BAND_POINTS = 1 << 15  # few enough for a band's arrays to stay in cache
_BURST_VALUES = 30_000_000  # that are worked through between two chances to pause
_KEPT_BYTES = 320 << 20  # outer products that would take more are computed afresh in every sweep
_RELATIVE_FLOOR = 1e-5  # of a point's power, in every direction: keeps quadratic forms positive in single precision
_FLOOR = 1e-7  # of the mean power at that frequency


@dataclass(frozen=True, eq=False)
class Band:
    """Neighbouring frequencies, which are worked on together by one thread."""

    bins: slice
    bins_per_row: int
    products: Real
    """(bin, component², frame): each point's outer product."""
    power: Real
    """(bin, 1, frame), with a mean of about 1 at each frequency."""

    @property
    def n_components(self) -> int:
        return isqrt(self.products.shape[1])

    @cached_property
    def rows(self) -> Index:
        """The row of each bin."""
        return np.arange(self.bins.start, self.bins.stop) // self.bins_per_row

    @cached_property
    def loudness(self) -> Real:
        """(bin, 1, frame), from 0 to 1. Quiet points are mostly echo and noise, and say little of a direction."""
        return self.power / (self.power + quantile(self.power, _LOUD))

    @cached_property
    def quietness(self) -> Real:
        """(bin, 1, frame): near 1 where a point is faint enough to be steady noise, and falling fast above that."""
        return 1 / (1 + np.square(self.power / (_NOISE_RANGE * quantile(self.power, _QUIET))))

    def pooled(self, values: Real) -> Real:
        """The mean of (bin, class, frame) in each row: (row, class, frame)."""
        whole, rest = np.split(values, [len(values) - len(values) % self.bins_per_row])
        mean = np.full(self.bins_per_row, 1 / self.bins_per_row, np.float32)
        rows = (mean @ whole.reshape(-1, self.bins_per_row, values[0].size)).reshape(-1, *values.shape[1:])
        return np.concatenate([rows, rest.mean(axis=0, keepdims=True)]) if len(rest) else rows

    def scatter(self, weights: Real) -> Real:
        """The packed sums (bin, class, component²) of the outer products under `weights` (bin, class, frame)."""
        return weights @ self.products.swapaxes(1, 2)


class Points:
    """Spectra (bin, mic, frame) in the basis of `whitener` (bin, component, mic)."""

    def __init__(self, framing: Framing, spectra: Complex, whitener: Complex, *, keep: bool = True) -> None:
        self.framing, self.spectra, self.whitener = framing, spectra, whitener
        self.n_bins, self.n_components, self.n_frames = len(spectra), whitener.shape[1], spectra.shape[2]
        self.bins_per_row = _bins_per_row(framing)
        self.n_rows = n_rows(framing, self.n_bins)
        self._keep = keep and 4 * self.n_bins * self.n_components**2 * self.n_frames <= _KEPT_BYTES
        self._kept: dict[int, Band] = {}

    def sweep[T](self, work: Callable[[Band], T]) -> Work[list[T]]:
        """Call `work` on each band, and return the results from the lowest up."""
        cost = self.n_components * (self.n_components + 4) * (1 if self._kept else 4)
        return _in_bursts(lambda bins: work(self._band(bins)), self.framing, self.spectra, cost * self.n_frames)

    def bands[T](self, work: Callable[[slice], T]) -> list[T]:
        """Call `work` on each band's bins, without a pause or outer products."""
        return finished(_in_bursts(work, self.framing, self.spectra, 1))

    def _band(self, bins: slice) -> Band:
        if bins.start in self._kept:
            return self._kept[bins.start]
        products = outer_products(self.whitener[bins] @ self.spectra[bins])
        diagonal = products[:, : self.n_components]
        power = diagonal.mean(axis=1, keepdims=True) + np.float32(_FLOOR)
        diagonal += _RELATIVE_FLOOR * power + np.float32(_FLOOR)
        band = Band(bins, self.bins_per_row, products, power)
        if self._keep:
            self._kept[bins.start] = band
        return band


def whitened_points(framing: Framing, spectra: Complex, n_components: int) -> Work[Points]:
    """The points in the basis of their own strongest components."""
    _, n_mics, n_frames = spectra.shape
    cost = n_mics**2 * (n_frames + 300)
    parts = yield from _in_bursts(lambda bins: whitener(spectra[bins], n_components), framing, spectra, cost)
    return Points(framing, spectra, np.concatenate(parts))


def joined(results: Sequence[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    """Each of the arrays that a sweep's bands returned, joined along its first axis."""
    return [np.concatenate(parts) for parts in zip(*results, strict=True)]


def quantile(values: Real, share: float) -> Real:
    """The value that `share` of those on the last axis lie below. That axis is kept."""
    place = int(share * values.shape[-1])
    return np.partition(values, place)[..., place : place + 1]


def n_rows(framing: Framing, n_bins: int) -> int:
    return -(-n_bins // _bins_per_row(framing))


def _bins_per_row(framing: Framing) -> int:
    return max(1, round(ROW_HZ / framing.bin_hz))


def _in_bursts[T](work: Callable[[slice], T], framing: Framing, spectra: Complex, values_per_bin: int) -> Work[list[T]]:
    n_bins, _, n_frames = spectra.shape
    row = _bins_per_row(framing)
    width = row * max(1, _BAND_POINTS // (row * n_frames))
    bands = slices(n_bins, width)
    results: list[T] = []
    for burst in slices(len(bands), 2 * max(1, _BURST_VALUES // (2 * width * values_per_bin))):
        results += _on_all_cores(work, bands[burst])
        yield None
    return results


def _on_all_cores[T](work: Callable[[slice], T], bands: list[slice]) -> list[T]:
    return map_slices(lambda one: work(bands[one.start]), len(bands), 1)
